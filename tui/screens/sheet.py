"""A page of text over a screen: help, findings, a whole line, HTCondor's answer."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from textual.app import ComposeResult

from condortop.tui.input import InputScreen
from condortop.tui.keys import key
from condortop.tui.text import Piece, Row, inked, plain, spread
from condortop.tui.widgets.listing import Listing


class Entry(NamedTuple):
    rows: list[Row]
    opens: Callable[[], object] | None = None
    """If given, its first row begins with three spaces, for the pointer."""


def entries(rows: list[Row]) -> list[Entry]:
    return [Entry([row]) for row in rows]


class Page(Listing):
    """Has a cursor only if something on it opens; otherwise it just scrolls."""

    def __init__(self, title: str) -> None:
        super().__init__("page")
        self.caption = title
        self.entries: list[Entry] = []

    @property
    def count(self) -> int:
        return len(self.entries)

    def heading(self, width: int) -> Row:
        keys = [Piece("y copy  ", "", "copy"), Piece("Esc close ", "", "dismiss")]
        if self.active:
            keys.insert(0, Piece("Enter open  "))
        if self._items_by_row and self._items_by_row[-1] < self.count - 1:
            keys.insert(0, Piece("↓ more  ", "", "page(1)"))
        return inked(spread([Piece(f" {self.caption}")], keys, width), "active")

    def item(self, index: int, width: int, height: int) -> list[Row]:
        first, *rest = self.entries[index].rows
        if index == self.at and self.entries[index].opens:
            first = [Piece(" ▸ "), first[0]._replace(text=first[0].text[3:]), *first[1:]]
        return [self.marked(row, index, width) for row in (first, *rest)]

    def move(self, step: int) -> None:
        """On to the next entry that opens, if that is in view."""
        target = self.at + step
        if self.active and abs(step) == 1:
            ahead = range(target, self.count if step > 0 else -1, step)
            target = next((i for i in ahead if self.entries[i].opens and i in self._items_by_row), target)
        self.select(target)

    def _scroll(self, tall: Callable[[int], int], height: int) -> None:
        if self.active:
            super()._scroll(tall, height)
        else:
            self.top = self.at = min(self.at, max(self.count - height, 0))


class Sheet(InputScreen):
    BINDINGS = [
        key("escape,q,v,a,t,i,D,?", "dismiss", "Close"),
        key("enter", "open", "Open"),
        key("j,down", "move(1)", "Down"),
        key("k,up", "move(-1)", "Up"),
        key("pagedown,space,ctrl+f", "page(1)", "Page down"),
        key("pageup,ctrl+b", "page(-1)", "Page up"),
        key("g,home", "end(False)", "Top"),
        key("G,end", "end(True)", "Bottom"),
        key("y", "copy", "Copy"),
    ]

    def __init__(
        self, title: str, content: Callable[[int], list[Entry]], widest: int = 140, at_end: bool = False
    ) -> None:
        super().__init__()
        self._opens_at_end = at_end
        self.page, self._content, self._widest = Page(title), content, widest

    def compose(self) -> ComposeResult:
        yield self.page

    def on_mount(self) -> None:
        self.update()
        self.page.at = next((index for index, entry in enumerate(self.page.entries) if entry.opens), 0)
        if self._opens_at_end:
            self.page.end(last=True)

    def update(self) -> None:
        """Called again whenever the screen below it has news."""
        page, (width, height) = self.page, self.app.size
        width = min(width, self._widest)
        page.entries = self._content(width - 3)
        page.active = any(entry.opens for entry in page.entries)
        page.select(page.at)
        page.styles.width = width
        page.styles.height = min(sum(len(entry.rows) for entry in page.entries) + 3, height)
        page.redraw()

    def action_move(self, step: int) -> None:
        self.page.move(step)

    def action_page(self, pages: int) -> None:
        self.page.page(pages)

    def action_end(self, last: bool) -> None:
        self.page.end(last)

    def action_open(self) -> None:
        self.open_selected()

    def open_selected(self) -> None:
        """On a page with nothing to open, it just closes."""
        if not self.page.active:
            self.dismiss()
        elif opens := self.page.entries[self.page.at].opens:
            self.dismiss()
            opens()

    def action_copy(self) -> None:
        rows = (plain(row).removeprefix(" ").rstrip() for entry in self._content(10_000) for row in entry.rows)
        self.app.copy_to_clipboard("\n".join(rows))
        self.page.caption = self.page.caption.removesuffix(" (copied)") + " (copied)"

    def click_outside(self) -> None:
        self.dismiss()
