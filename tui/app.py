"""The terminal UI: a stack of screens over one session."""

from __future__ import annotations

import asyncio
import gc
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.app import App, SystemCommand
from textual.binding import Binding
from textual.dom import DOMNode
from textual.events import Callback
from textual.screen import Screen

from condortop.core.scope import Scope
from condortop.core.views.pool import PoolScope
from condortop.parsers.errors import UsageError
from condortop.tui.keys import groups, spelled
from condortop.tui.palette import THEMES, Palette
from condortop.tui.screens.choice import screen_class
from condortop.tui.screens.sheet import Sheet
from condortop.tui.screens.view import ViewScreen
from condortop.tui.text import flat
from condortop.tui.watch import Opening, Watch
from condortop.tui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from textual.actions import ActionParseResult

    from condortop.core.correlate.job import Job
    from condortop.core.session import Session
    from condortop.parsers.filters import Term
    from condortop.parsers.record import Record

_REST = 0.12
"""Seconds from one drawing to the next that no key asked for."""


class CondorTop(App[None], inherit_bindings=False):
    TITLE = "condortop"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    BINDINGS = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, session: Session, scope: Scope, filter_text: str = "", theme: str | None = None) -> None:
        if theme is not None and theme not in THEMES:
            raise UsageError(f"there is no theme {theme!r}; try one of {', '.join(sorted(THEMES))}")
        super().__init__(ansi_color="NO_COLOR" in os.environ or None)
        self.session, self._scope, self._filter_text = session, scope, filter_text
        self._terms: list[Term] = []
        if filter_text:
            from condortop.parsers.filters import parse_filter

            self._terms = parse_filter(filter_text)
        for own in "dark", "light":
            self.register_theme(THEMES[own])
        # Under NO_COLOR, only a theme in the terminal's own colours leaves its background alone.
        if chosen := "ansi-dark" if self.no_color else theme:
            self.theme = chosen
        self.palette = Palette(self.current_theme, self.get_css_variables())
        self._acted = self._drawn = 0.0
        self._stale = threading.Event()
        self._one_prompt = threading.Lock()
        self._over: Future[None] = Future()
        session.ssh.prompter, session.on_failure = self._prompt, partial(self.soon, _throw)

    def get_default_screen(self) -> Screen[None]:
        return self._screen_for(self._scope, Opening(filter_text=self._filter_text), self._terms)

    def _screen_for(self, scope: Scope, opening: Opening, terms: Iterable[Term] = ()) -> ViewScreen:
        return screen_class(scope)(Watch(self.session, scope, self._wake, list(terms), opening))

    def on_load(self) -> None:
        for number in signal.SIGTERM, signal.SIGHUP:
            asyncio.get_running_loop().add_signal_handler(number, self.exit, None, 128 + number)

    def on_ready(self) -> None:
        self.session.start()
        self.redraw()
        self.set_interval(1, self._resume_collecting)
        self.set_interval(60, self._collect)
        self.theme_changed_signal.subscribe(self, self._repaint)

    def _resume_collecting(self) -> None:
        """In a flood even a young collection takes 40 ms, so keys put them off, within a bound."""
        if time.monotonic() - self._acted > 1 or gc.get_count()[0] > 500_000:
            gc.enable()

    def _collect(self) -> None:
        """A full collection walks every line held, so it waits for a pause in the typing."""
        if time.monotonic() - self._acted > 10:
            gc.collect()

    def on_unmount(self) -> None:
        gc.enable()
        self.release_prompts()

    def _repaint(self, _: object) -> None:
        self.palette = Palette(self.current_theme, self.get_css_variables())
        for screen in self.screen_stack:
            for canvas in screen.query(Canvas):
                canvas.refresh()

    def soon(self, function: Callable[..., None], *arguments: object) -> None:
        """Calls it on the UI's thread, from any other, without waiting."""
        self.post_message(Callback(partial(function, *arguments)))

    def _wake(self) -> None:
        if not self._stale.is_set():
            self._stale.set()
            if self.is_running:
                self.soon(self._pace)

    def _pace(self) -> None:
        """While the user types, news waits its turn, so that in a flood a key seldom finds the screen busy."""
        rest = min(self._drawn + _REST, self._acted + 2) - time.monotonic()
        if self._stale.is_set() and rest > 0:
            self.set_timer(rest, self._pace)
        elif self._stale.is_set():
            self.redraw()

    @property
    def top_view(self) -> ViewScreen | None:
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, ViewScreen)), None)

    def redraw(self) -> None:
        """The top screen, and what shows from under it."""
        self._stale.clear()
        self._drawn = time.monotonic()
        if view := self.top_view:
            view.update()
        if self.screen_stack and isinstance(self.screen, Sheet):
            self.screen.update()

    async def run_action(
        self,
        action: str | ActionParseResult,
        default_namespace: DOMNode | None = None,
        namespaces: Any = None,
    ) -> bool:
        """Actions only change state; all that follows from it is drawn here."""
        self._acted = time.monotonic()
        gc.disable()
        if isinstance(self.screen, ViewScreen):
            self.screen.hush()
        handled = await super().run_action(action, default_namespace, namespaces)
        self.redraw()
        return handled

    def visit(self, scope: Scope, evidence: Record | None = None, job: Job | None = None) -> None:
        screen = self._screen_for(scope, Opening(evidence, job))
        self.push_screen(screen, lambda _: screen.source.view.close())

    def visit_hosts(self, watch: Watch, host: str = "") -> None:
        from condortop.tui.screens.hosts import HostsScreen

        self.push_screen(HostsScreen(watch, host))

    def visit_pool(self) -> None:
        from condortop.tui.screens.pool import PoolScreen

        if not any(isinstance(screen, PoolScreen) for screen in self.screen_stack):
            self.visit(PoolScope())
        while not isinstance(self.screen, PoolScreen):
            self.screen.dismiss()

    async def ask(self, title: str, then: Callable[[str], object], **options: Any) -> None:
        from condortop.tui.screens.question import Question

        def answered(text: str | None) -> None:
            if text is not None:
                then(text)
                self.redraw()

        await self.push_screen(Question(title, **options), answered)

    def _prompt(self, host: str, question: str, secret: bool) -> str | None:
        """Blocks the login's thread until the user answers or the UI ends."""
        from condortop.tui.screens.question import Question

        answer: Future[Any] = Future()

        def put() -> None:
            self.push_screen(Question(f"Logging in to {host}", question, secret=secret), answer.set_result)

        with self._one_prompt:
            if not self._over.done():
                self.soon(put)
            wait([answer, self._over], return_when=FIRST_COMPLETED)
        return answer.result() if answer.done() else None

    def release_prompts(self) -> None:
        if not self._over.done():
            self._over.set_result(None)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        for title, bindings in groups(screen):
            for binding in bindings if title != "Moving" else ():
                if "command_palette" not in binding.action:
                    run = partial(self.run_action, binding.action, screen)
                    yield SystemCommand(flat(binding.tooltip), f"Key: {' or '.join(spelled(binding))}", run)
        yield SystemCommand("Theme", "Choose a light or dark theme", self.action_change_theme)


def _throw(error: BaseException) -> None:
    """Ends the UI with the traceback: screens that no longer change would pass for a quiet pool."""
    raise error


def run(session: Session, scope: Scope, filter_text: str = "", theme: str | None = None) -> int:
    """Shows the screens until the user quits, closes the session, and returns the exit status."""
    sys.setswitchinterval(0.0005)  # on its way to the screen, a key waits for the model's thread a dozen times
    gc.set_threshold(2000, 10, 1 << 30)  # full collections are left to `_collect`
    try:
        app = CondorTop(session, scope, filter_text, theme)
        try:
            app.run()
        finally:
            app.release_prompts()
        return app.return_code or 0
    finally:
        session.close()
