"""Keys and clicks, each handled to its end before the next."""

from __future__ import annotations

from textual import events
from textual.app import App
from textual.errors import NoWidget
from textual.screen import Screen
from textual.widget import AwaitMount

from condortop.tui.terminal import TerminalDriver
from condortop.tui.widgets.canvas import Canvas
from condortop.tui.widgets.listing import Listing

_WHEEL_STEPS = {events.MouseScrollDown: 3, events.MouseScrollUp: -3}


class InputScreen(Screen[None], inherit_bindings=False):
    """What the app asks of any screen. Keys and clicks only change its state; `update` then draws from that."""

    def update(self) -> None:
        raise NotImplementedError

    def before_input(self) -> None:
        """The user is there, and has seen what it shows."""

    def take_text(self, text: str) -> bool:
        """Offers it a typed character or a paste. True if it took it, so that it is no command."""
        return False

    def touch(self, listing: Listing) -> None:
        """The user clicked or scrolled one of its lists."""

    def open_selected(self) -> None:
        """The user pressed Enter, or double-clicked an item."""

    def click_outside(self) -> None:
        """The user clicked where it has no widget."""

    def on_resize(self) -> None:
        self.update()


class OrderedInputApp(App[None], inherit_bindings=False):
    """Handles all input in its own message queue, on the screen that is on top at that moment.

    Textual hands each event to a widget's own queue. By the time the widget acts, a quick second key may have closed
    its screen or hidden its list. So no widget here handles events, and every binding has priority.
    """

    terminal: TerminalDriver | None = None
    """None when it runs headless."""
    _last_click: tuple[Canvas, int, int] | None = None
    _last_click_time = 0.0

    @property
    def top_screen(self) -> InputScreen:
        assert isinstance(self.screen, InputScreen)
        return self.screen

    def before_input(self) -> None:
        raise NotImplementedError

    def after_input(self) -> None:
        raise NotImplementedError

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, (events.Key, events.Paste, events.MouseEvent)) or event.is_forwarded:
            await super().on_event(event)
            return
        if isinstance(event, (events.MouseMove, events.MouseUp)):
            return
        if self.terminal and self.terminal.interrupted:
            self.exit()  # as in a shell, Ctrl-C does not wait for what was typed before it
            return
        if not self.screen.is_mounted:
            await AwaitMount(self.screen, [self.screen])
        self.before_input()
        self.top_screen.before_input()
        if isinstance(event, events.MouseEvent):
            await self._take_mouse(event)
        elif isinstance(event, events.Paste):
            self.top_screen.take_text(event.text)
        elif not (event.is_printable and self.top_screen.take_text(event.character or "")):
            await super().on_event(event)
        self.after_input()

    async def _take_mouse(self, event: events.MouseEvent) -> None:
        screen = self.top_screen
        try:
            widget, _ = screen.get_widget_at(event.x, event.y)
        except NoWidget:  # the screen is not laid out yet, or the terminal has just shrunk
            return
        if isinstance(event, events.MouseDown):
            if isinstance(widget, Canvas):
                await self._click(widget, event)
            elif widget is screen:
                screen.click_outside()
        elif isinstance(widget, Listing) and type(event) in _WHEEL_STEPS:
            widget.move(_WHEEL_STEPS[type(event)])
            screen.touch(widget)

    async def _click(self, canvas: Canvas, event: events.MouseDown) -> None:
        screen = self.top_screen
        x, y = event.x - canvas.content_region.x, event.y - canvas.content_region.y
        soon_after = event.time - self._last_click_time <= self.CLICK_CHAIN_TIME_THRESHOLD
        double = soon_after and self._last_click == (canvas, x, y)
        self._last_click, self._last_click_time = (canvas, x, y), event.time
        if action := canvas.action_at(x, y):
            await self.run_action(action, screen)
        elif isinstance(canvas, Listing):
            if double and y > 0:
                self._last_click = None
                screen.open_selected()  # the first click chose the item, and may have scrolled it away from here
            else:
                canvas.click(x, y)
                screen.touch(canvas)
