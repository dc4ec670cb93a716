"""One line to type: a search, a filter, a job id, a file name, or the answer that a login needs."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.widgets import Input

from condortop.parsers.errors import UsageError
from condortop.tui.input import InputScreen
from condortop.tui.keys import key
from condortop.tui.text import Piece, Row, inked, paragraph, spread
from condortop.tui.widgets.canvas import Block


class LineInput(Input, inherit_bindings=False):
    """Its editing keys have priority, which keeps them in order with the characters and with Enter."""

    BINDINGS = [replace(binding, priority=True) for binding in Input.BINDINGS if isinstance(binding, Binding)]


class Question(InputScreen):
    """Stays open, showing the mistake, for as long as `check` raises UsageError."""

    BINDINGS = [key("enter", "accept", "Accept"), key("escape", "cancel", "Cancel")]

    def __init__(
        self,
        title: str,
        on_answer: Callable[[str], object],
        *,
        text: str = "",
        value: str = "",
        check: Callable[[str], object] = str,
        secret: bool = False,
        on_cancel: Callable[[], object] | None = None,
    ) -> None:
        super().__init__()
        self.heading, self.text = title, text
        self.input = LineInput(value, password=secret, compact=True, select_on_focus=False)
        self._on_answer, self._on_cancel, self._check = on_answer, on_cancel, check
        self._mistakes: dict[str, UsageError] = {}
        """By the text that was refused, so that a mistake shows until that text is changed."""
        self._above = Block(self.rows_above, "question")
        self._below = Block(self.rows_below, "complaint")

    def compose(self) -> ComposeResult:
        yield Vertical(self._above, self.input, self._below)

    def on_mount(self) -> None:
        self.set_focus(self.input)
        self.update()

    def update(self) -> None:
        for block in self._above, self._below:
            block.measure()
            block.redraw()

    def take_text(self, text: str) -> bool:
        first_line = text.splitlines()[:1]
        self.input.replace("".join(first_line), *self.input.selection)
        return True

    def rows_above(self, width: int) -> list[Row]:
        bar = spread([Piece(f" {self.heading}")], [Piece("Enter accept  Esc cancel ")], width)
        rows = [inked(bar, "active")]
        if self.text:
            rows += paragraph([Piece(" ")], self.text, "", width - 1, most=12)
        return rows

    def rows_below(self, width: int) -> list[Row]:
        mistake = self._mistakes.get(self.input.value)
        if mistake is None:
            return []
        rows: list[Row] = []
        text = str(mistake)
        if hasattr(mistake, "column") and hasattr(mistake, "expected"):
            rows.append([Piece(" " * min(mistake.column, width - 1) + "^", "error bold")])
            text = f"expected {mistake.expected}"
        return rows + paragraph([Piece(" ✗ ", "error")], text, "error", width - 1, most=4)

    def action_accept(self) -> None:
        answer = self.input.value
        try:
            self._check(answer)
        except UsageError as mistake:
            self._mistakes = {answer: mistake}
            self.input.cursor_position = getattr(mistake, "column", len(answer) + 1) - 1
            return
        self.dismiss()
        self._on_answer(answer)

    def action_cancel(self) -> None:
        self.dismiss()
        if self._on_cancel:
            self._on_cancel()


class BundleQuestion(Question):
    BINDINGS = [key("tab", "anonymize", "Anonymize")]

    def __init__(self, name: str, save: Callable[[str, bool], object], check: Callable[[str], object]) -> None:
        """`save` is given the file's name, and whether to anonymize."""
        super().__init__(
            "Save a bundle as",
            lambda typed: save(typed, self.anonymize),
            text="A bundle holds a report and the log lines behind it, with secrets masked.",
            value=name,
            check=check,
        )
        self.anonymize = False

    def rows_above(self, width: int) -> list[Row]:
        box = Piece(" [x] " if self.anonymize else " [ ] ", "bold", "anonymize")
        option = [box, Piece("anonymize users, hosts and addresses ", "", "anonymize"), Piece("(Tab)", "accent")]
        return [*super().rows_above(width), option]

    def action_anonymize(self) -> None:
        self.anonymize = not self.anonymize
