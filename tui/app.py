"""The terminal UI: a stack of screens over one session."""

from __future__ import annotations

import asyncio
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any

from textual.binding import Binding
from textual.events import Callback
from textual.screen import Screen

from condortop.core.garbage import no_collections
from condortop.core.give_way import key_painted
from condortop.core.scope import PoolScope, Scope
from condortop.parsers.errors import UsageError
from condortop.tui.input import InputScreen
from condortop.tui.logins import LoginPrompts
from condortop.tui.palette import THEMES, Palette
from condortop.tui.screens.choice import screen_class
from condortop.tui.screens.navigator import Navigator
from condortop.tui.screens.view import ViewScreen
from condortop.tui.signals import SignalWatch
from condortop.tui.terminal import TerminalDriver
from condortop.tui.watch import Opening, Watch
from condortop.tui.widgets.canvas import Canvas

if TYPE_CHECKING:
    from condortop.core.correlate.job import Job
    from condortop.core.session import Session
    from condortop.parsers.record import Record
    from condortop.parsers.user_input.filters import Term

_REST, _REST_WHILE_TYPING = 0.05, 0.4
"""Seconds from drawing one snapshot to drawing the next."""
_NEXT_KEY = 0.25
"""Seconds after a key in which the next one may be on its way."""


class CondorTop(Navigator):
    TITLE = "condortop"
    CSS_PATH = "app.tcss"
    AUTO_FOCUS = None
    ENABLE_COMMAND_PALETTE = False  # Textual's reads keys out of order; `screens/commands.py` takes its place
    BINDINGS = [Binding("ctrl+c", "quit", show=False, priority=True)]

    def __init__(self, session: Session, scope: Scope, filter_text: str = "", theme: str | None = None) -> None:
        if theme is not None and theme not in THEMES:
            raise UsageError(f"there is no theme {theme!r}; try one of {', '.join(sorted(THEMES))}")
        super().__init__(TerminalDriver, ansi_color="NO_COLOR" in os.environ or None)
        self.session, self._scope, self._filter_text = session, scope, filter_text
        self._terms: list[Term] = []
        self._watches: list[Watch] = []
        if filter_text:
            from condortop.parsers.user_input.filters import parse_filter

            self._terms = parse_filter(filter_text)
        for own in "dark", "light":
            self.register_theme(THEMES[own])
        # Under NO_COLOR, only a theme in the terminal's own colours leaves its background alone.
        if self.no_color:
            self.theme = "ansi-dark"
        elif theme:
            self.theme = theme
        self.palette = Palette(self.current_theme, self.get_css_variables())
        self.logins = LoginPrompts(partial(self.soon, self._open))
        self._input_at = self._news_drawn_at = 0.0
        self._news = threading.Event()
        """Set while a snapshot waits to be drawn."""
        session.ssh.prompter = self.logins.ask
        session.on_failure = partial(self.soon, _throw)

    def get_default_screen(self) -> Screen[None]:
        return self._screen_for(self._scope, Opening(filter_text=self._filter_text), self._terms)

    def _screen_for(self, scope: Scope, opening: Opening, terms: Iterable[Term] = ()) -> ViewScreen:
        watch = Watch(self.session, scope, self._wake, list(terms), opening)
        self._watches.append(watch)
        return screen_class(watch.screen)(watch)

    def _change_screen_if_due(self) -> None:
        """The first screen cannot be replaced, so it is covered."""
        screen = self.top_view
        if screen is not self.screen or not screen or not screen.is_mounted or not screen.owns_view:
            return
        wanted = screen_class(screen.source.screen)
        if type(screen) is not wanted:
            successor = wanted(screen.source)
            if screen is self.screen_stack[0]:
                self.push_screen(successor)
            else:
                self.switch_screen(successor)

    def is_first(self, watch: Watch) -> bool:
        return watch is self._watches[0]

    def _close_unseen_views(self) -> None:
        seen = [screen.source for screen in self.screen_stack if isinstance(screen, ViewScreen)]
        for watch in self._watches[1:]:
            if watch not in seen:
                watch.view.close()
                self._watches.remove(watch)

    def on_ready(self) -> None:
        self.call_after_refresh(self._start_reading)
        if self.terminal:
            self.set_interval(1, self.terminal.check_terminal)
        self.theme_changed_signal.subscribe(self, self._repaint)

    def _start_reading(self) -> None:
        """Only now that the first frame is up. The hosts are logged in to while the model loads."""
        with no_collections():
            self.session.start()
            self._watches[0].open()
        self._draw_news()

    def on_unmount(self) -> None:
        self.logins.end()

    def action_use_theme(self, name: str) -> None:
        self.theme = name

    def _repaint(self, _: object) -> None:
        self.palette = Palette(self.current_theme, self.get_css_variables())
        for screen in self.screen_stack:
            for canvas in screen.query(Canvas):
                canvas.refresh()

    def soon(self, function: Callable[..., None], *arguments: object) -> None:
        self.post_message(Callback(partial(function, *arguments)))

    def _wake(self) -> None:
        """A view has a new snapshot. Called on the model's thread."""
        if not self._news.is_set():
            self._news.set()
            if self.is_running:
                self.soon(self._pace)

    def _pace(self) -> None:
        """While the user types, news waits for the moment after a key, when the next is least likely to come."""
        if not self._news.is_set():
            return
        view = self.top_view
        due = self._news_drawn_at + _REST
        if view and view.snapshot and view.snapshot.ready:
            due = max(due, self._input_at + _NEXT_KEY)
        if (wait := due - time.monotonic()) > 0:
            self.set_timer(wait, self._pace)
        else:
            self._draw_news()

    def _draw_news(self) -> None:
        self._news.clear()
        self._news_drawn_at = time.monotonic()
        if view := self.top_view:
            view.take_news()
        self.redraw()

    @property
    def top_view(self) -> ViewScreen | None:
        return next((screen for screen in reversed(self.screen_stack) if isinstance(screen, ViewScreen)), None)

    def redraw(self) -> None:
        """The top screen, and what shows from under it."""
        self._close_unseen_views()
        if self.screen_stack:
            self._change_screen_if_due()
        if view := self.top_view:
            view.update()
        if self.screen_stack and self.screen is not view:
            self.top_screen.update()

    def before_input(self) -> None:
        self._input_at = time.monotonic()
        if isinstance(self.screen, ViewScreen):
            self.screen.hush()

    def after_input(self) -> None:
        self.redraw()
        # Twice, as the first call can reach the screen before its widgets have asked to be painted.
        self.call_after_refresh(self.call_after_refresh, self._after_painting)

    def _after_painting(self) -> None:
        if self._news.is_set() and time.monotonic() - self._news_drawn_at > _REST_WHILE_TYPING:
            self._draw_news()
            self.call_after_refresh(key_painted)
        else:
            key_painted()

    def visit(self, scope: Scope, evidence: Record | None = None, job: Job | None = None) -> None:
        screen = self._screen_for(scope, Opening(evidence, job))
        screen.source.open()
        self.push_screen(screen)

    def visit_hosts(self, watch: Watch, host: str = "") -> None:
        from condortop.tui.screens.hosts import HostsScreen

        self.push_screen(HostsScreen(watch, host))

    def visit_pool(self) -> None:
        from condortop.tui.screens.pool import PoolScreen

        if not any(isinstance(screen, PoolScreen) for screen in self.screen_stack):
            self.visit(PoolScope())
        while not isinstance(self.screen, PoolScreen):
            self.screen.dismiss()

    async def ask(self, title: str, on_answer: Callable[[str], object], **options: Any) -> None:
        from condortop.tui.screens.question import Question

        await self.push_screen(Question(title, on_answer, **options))

    def say(self, text: str, ink: str) -> None:
        if view := self.top_view:
            view.say(text, ink)

    def _open(self, make_screen: Callable[[], InputScreen]) -> None:
        self.push_screen(make_screen())

    def action_command_palette(self) -> None:
        from condortop.tui.screens.commands import CommandQuestion

        self.push_screen(CommandQuestion(self.top_screen))


def _throw(error: BaseException) -> None:
    """Ends the UI with the traceback: screens that no longer change would pass for a quiet pool."""
    raise error


def run(session: Session, scope: Scope, signals: SignalWatch, filter_text: str = "", theme: str | None = None) -> int:
    """Shows the screens until the user quits or a signal comes, closes the session, and returns the exit status."""
    sys.setswitchinterval(0.0005)  # how long a key may wait, each time, for a thread that has not given way yet
    app = CondorTop(session, scope, filter_text, theme)

    async def show() -> None:
        signals.end_screen = partial(asyncio.get_running_loop().call_soon_threadsafe, app.exit)
        try:
            if not signals.status:
                await app.run_async()
        finally:
            signals.end_screen = None

    try:
        asyncio.run(show())
    finally:
        app.logins.end()
        session.close()
    return signals.status or app.return_code or 0
