"""The real app under Pilot, read as a user reads it: from the composed screen."""

import asyncio
import re
import time
from contextlib import asynccontextmanager
from dataclasses import replace
from functools import cache
from types import SimpleNamespace

from textual import events
from textual.geometry import Size
from textual.keys import _character_to_key

from condortop.core.session import Session
from condortop.core.sources.demo import RECORDING
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from condortop.core.views.progress import Progress
from condortop.tui.app import CondorTop
from condortop.tui.screens.view import ViewScreen
from tests.support.logs import snapshot_of

SMALL, MEDIUM, WIDE = (80, 24), (120, 40), (200, 50)
PREEMPTED = "ap1#8.0"
"""In the demo: evicted from slot4@ep2 by rank, then run there again."""


def key_event(key):
    return events.Key(_character_to_key(key), key) if len(key) == 1 else events.Key(key, None)


def mouse(kind, x, y):
    return kind(None, x, y, 0, 0, 1, False, False, False)


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def screen(self):
        return self.app.screen

    @property
    def line(self):
        return self.screen.cursor.line

    def strips(self):
        return self.screen._compositor.render_strips()

    @property
    def rows(self):
        return [strip.text for strip in self.strips()]

    @property
    def text(self):
        return "\n".join(self.rows)

    @property
    def words(self):
        """The text without its wrapping and frames."""
        return " ".join(self.text.replace("│", " ").split())

    def where(self, text):
        return next((row.index(text), y) for y, row in enumerate(self.rows) if text in row)

    async def press(self, *keys):
        self.send(*keys)
        await self.painted()

    async def resize(self, size):
        await self.press(events.Resize(Size(*size), Size(*size)))
        await self.until(lambda: self.screen.size == size and len(self.rows) == size[1])

    async def painted(self):
        """Waits until the input so far is handled and laid out. Unlike Pilot's pause, it does not watch the CPU."""
        handled = asyncio.Event()
        if self.app.call_later(handled.set):
            while not handled.is_set() and self.app.return_code is None and self.app.is_running:
                await asyncio.sleep(0.001)
        for _ in range(2):
            if self.app.return_code is None and self.app.is_running:
                await self.pilot.pause(0)

    async def click(self, text, times=1):
        for _ in range(times):
            self.send(mouse(events.MouseDown, *self.where(text)))
        await self.painted()

    def send(self, *inputs):
        """All at once, as a terminal hands over what was typed ahead. Pilot would wait after each."""
        for each in inputs:
            self.app.post_message(key_event(each) if isinstance(each, str) else each)

    async def until(self, condition):
        deadline = time.monotonic() + 30
        while not (re.search(condition, self.words) if isinstance(condition, str) else condition()):
            assert time.monotonic() < deadline, f"waited in vain for {condition} on:\n{self.text}"
            await asyncio.sleep(0.01)
        await self.painted()

    async def ready(self, kind=ViewScreen):
        await self.until(lambda: isinstance(self.screen, kind) and self.screen.snapshot and self.screen.snapshot.ready)


async def cancel_after_a_crash(app, test):
    """Textual waits for ever to shut down a screen whose `on_mount` raised. After other crashes it raises in time."""
    while app.return_code != 1:
        await asyncio.sleep(0.1)
    await asyncio.sleep(3)
    test.cancel()


@asynccontextmanager
async def showing(session, size=SMALL, job=None, slot=None, ready=True, **options):
    app = CondorTop(session, scope_of(job, slot), **options)
    watchdog = asyncio.create_task(cancel_after_a_crash(app, asyncio.current_task()))
    try:
        async with app.run_test(size=size) as pilot:
            driver = Driver(pilot)
            if ready:
                await driver.ready()
            yield driver
    except asyncio.CancelledError:
        assert not watchdog.done(), "the app crashed; its traceback is in the captured stderr"
        raise
    finally:
        watchdog.cancel()
        session.close()


def demo(size=SMALL, part=RECORDING, **options):
    return folder(part, size, **options)


def folder(path, size=SMALL, **options):
    return showing(Session(open_sources([str(path)], Ssh()), Ssh(), follow=True), size, **options)


def recorded(job=None, slot=None):
    return _recorded(job, slot)


@cache
def _recorded(job, slot):
    return snapshot_of(open_sources([str(RECORDING)], Ssh()), job, slot)


class Stage:
    """A session that publishes what a test gives it: the states that only live hosts get into."""

    def __init__(self, snapshot=None):
        self.ssh, self.snapshot, self.calls = Ssh(), snapshot, []
        self.progress = Progress("working out the answer")

    def open(self, scope, on_snapshot, terms=()):
        self.scope, self._on_snapshot = scope, on_snapshot
        if self.snapshot:
            self.publish()
        return SimpleNamespace(
            close=lambda: self.calls.append("close"), ask=self.calls.append, progress=lambda: self.progress
        )

    def publish(self, **changes):
        self.snapshot = replace(self.snapshot, scope=self.scope, following=True, **changes)
        self._on_snapshot(self.snapshot)

    def connect(self, name):
        self.calls.append(f"connect {name}")

    def start(self):
        self.calls.append("start")

    def close(self):
        pass


def staged(size=SMALL, job=None, slot=None, **changes):
    return showing(Stage(replace(recorded(job, slot), **changes)), size, job, slot)
