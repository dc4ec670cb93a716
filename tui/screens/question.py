"""One line to type: a search, a filter, a job id, a file name, or the answer that a login needs."""

from __future__ import annotations

from collections.abc import Callable

from textual.app import ComposeResult
from textual.containers import Vertical
from textual.screen import ModalScreen
from textual.widgets import Input

from condortop.parsers.errors import UsageError
from condortop.tui.keys import key
from condortop.tui.text import Piece, Row, inked, paragraph, spread
from condortop.tui.widgets.canvas import Block


class Question(ModalScreen["str | None"], inherit_bindings=False):
    """Stays open, showing the mistake, for as long as `check` raises UsageError. Esc answers None."""

    BINDINGS = [key("escape", "dismiss", "Cancel")]

    def __init__(
        self, title: str, text: str = "", value: str = "", check: Callable[[str], object] = str, secret: bool = False
    ) -> None:
        super().__init__()
        self.heading, self.text, self._check = title, text, check
        self.input = Input(value, password=secret, compact=True, select_on_focus=False)
        self._mistake: UsageError | None = None
        self._above, self._below = Block(self._question, "question"), Block(self._complaint, "complaint")

    def compose(self) -> ComposeResult:
        yield Vertical(self._above, self.input, self._below)

    def on_mount(self) -> None:
        self.set_focus(self.input)
        self.update()

    def on_resize(self) -> None:
        self.update()

    def update(self) -> None:
        for block in self._above, self._below:
            block.measure()
            block.redraw()

    def _question(self, width: int) -> list[Row]:
        bar = inked(spread([Piece(f" {self.heading}")], [Piece("Enter accept  Esc cancel ")], width), "active")
        return [bar, *(paragraph([Piece(" ")], self.text, "", width - 1, 12) if self.text else [])]

    def _complaint(self, width: int) -> list[Row]:
        if self._mistake is None:
            return []
        column = getattr(self._mistake, "column", 0)
        text = f"expected {self._mistake.expected}" if hasattr(self._mistake, "expected") else str(self._mistake)
        pointer = [[Piece(" " * min(column, width - 1) + "^", "error bold")]] if column else []
        return pointer + paragraph([Piece(" ✗ ", "error")], text, "error", width - 1, 4)

    def on_input_changed(self) -> None:
        self._mistake = None
        self.update()

    def on_input_submitted(self, message: Input.Submitted) -> None:
        try:
            self._check(message.value)
        except UsageError as mistake:
            self._mistake = mistake
            self.input.cursor_position = getattr(mistake, "column", len(message.value) + 1) - 1
            self.update()
        else:
            self.dismiss(message.value)


class BundleQuestion(Question):
    BINDINGS = [key("tab", "anonymize", "Anonymize")]

    def __init__(self, name: str, check: Callable[[str], object]) -> None:
        super().__init__("Save a bundle as", "A report and the log excerpts, with secrets masked.", name, check)
        self.anonymize = False

    def _question(self, width: int) -> list[Row]:
        box = Piece(f" [{'x' if self.anonymize else ' '}] ", "bold", "anonymize")
        option = [box, Piece("anonymize users, hosts and addresses ", "", "anonymize"), Piece("(Tab)", "accent")]
        return [*super()._question(width), option]

    def action_anonymize(self) -> None:
        self.anonymize = not self.anonymize
        self.update()
