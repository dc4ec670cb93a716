"""Columns over a list of any length; only the visible cells are worked out."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from condortop.core.wording import natural
from condortop.tui.text import Piece, Row, fit, inked, paragraph, plain, width_of
from condortop.tui.widgets.listing import Listing

Item = TypeVar("Item")
_MARGIN = 3
"""Cells before the first column, for the pointer."""
_NARROWEST_CUT = 14
"""A column of text is cut to fit if it keeps this many cells; otherwise it is left out."""
_WIDE = 120


class _Cell(NamedTuple):
    pieces: tuple[Piece, ...]
    width: int


@dataclass
class Column(Generic[Item]):
    title: str
    cell: Callable[[Item], str | Piece | Row]
    order: Callable[[Item], Any] | None = None
    """Its sort key, where its text will not do."""
    figures: bool = False
    """Aligned right, and sorted largest first."""
    widest: int = 28
    instead: Callable[[Item], Row] | None = None
    """For a sentence: the few words that show where it does not fit. The selected row has it whole below."""
    optional: bool = False
    """Whether it is left out while it is empty."""

    def row(self, item: Item) -> Row:
        cell = self.cell(item)
        if isinstance(cell, str):
            return [Piece(cell)]
        return [cell] if isinstance(cell, Piece) else cell


class Table(Listing, Generic[Item]):
    """The first column's title names the table. Columns that do not fit are reached by panning."""

    def __init__(
        self,
        id: str,
        columns: list[Column[Item]],
        identity: Callable[[Item], Hashable],
        when_narrow: list[Column[Item]] | None = None,
    ) -> None:
        """`when_narrow` has columns of the same titles, with those that matter most first."""
        super().__init__(id)
        self.columns, self.identity = columns, identity
        self._when_wide, self._when_narrow = columns, when_narrow or columns
        self.items: Sequence[Item] = ()
        self.sorted_by: int | None = None
        self.flipped = False
        self._given: Sequence[Item] = ()
        self._kept: Hashable | None = None
        self._widths = [len(column.title) for column in columns]
        self._placed: dict[int, int] = {}
        """The width of each column that is in view, by its index."""
        self._gap = 1
        self._cells_of = lru_cache(500)(self._work_out)

    @property
    def count(self) -> int:
        return len(self.items)

    @property
    def selected(self) -> Item | None:
        return self.items[self.at] if self.items else None

    @property
    def selected_text(self) -> str:
        item = self.selected
        if item is None:
            return ""
        texts = [plain(column.row(item)).strip() for column in self.columns]
        return "  ".join(text for text in texts if text)

    def show(self, items: Sequence[Item]) -> None:
        """Once the cursor has been moved, it stays on its item."""
        self._given, self.items = items, self.arranged(items)
        self.forget()
        if self._kept is not None:
            self.at = next((i for i, item in enumerate(self.items) if self.identity(item) == self._kept), self.at)
        super().select(self.at)

    def forget(self) -> None:
        """Has the cells worked out again, as when they show an age."""
        self._cells_of.cache_clear()

    def arranged(self, items: Sequence[Item]) -> Sequence[Item]:
        if self.sorted_by is None:
            return items[::-1] if self.flipped else items
        column = self.columns[self.sorted_by]
        order = column.order or (lambda item: natural(plain(column.row(item))))
        return sorted(items, key=order, reverse=column.figures != self.flipped)

    def select(self, index: int) -> None:
        super().select(index)
        self._kept = self.identity(self.items[self.at]) if self.items else None

    def sort(self, column: int | None, flipped: bool = False) -> None:
        self.sorted_by, self.flipped, self._kept, self.at = column, flipped, None, 0
        if not column:
            self.shift = 0
        elif column not in self._placed:
            self.shift = column - 1
        self.show(self._given)

    @property
    def _more_to_the_right(self) -> bool:
        return len(self.columns) - 1 not in self._placed

    def pan(self, step: int) -> None:
        if step < 0 or self._more_to_the_right:
            self.shift = max(min(self.shift + step, len(self.columns) - 2), 0)

    def draw(self, width: int, height: int) -> list[Row]:
        self._use(self._when_wide if width >= _WIDE else self._when_narrow)
        self._measure_columns(height)
        self._place_columns(width - _MARGIN)
        return super().draw(width, height)

    def _use(self, columns: list[Column[Item]]) -> None:
        if columns is self.columns:
            return
        titles = [column.title for column in columns]
        if self.sorted_by is not None:
            self.sorted_by = titles.index(self.columns[self.sorted_by].title)
        self.columns, self.shift, self._widths = columns, 0, [len(title) for title in titles]
        self.forget()

    def _measure_columns(self, height: int) -> None:
        near = [self._cells_of(index) for index in range(max(self.at - height, 0), min(self.at + height, self.count))]
        for index, column in enumerate(self.columns):
            widest_cell = max((cells[index].width for cells in near), default=0)
            needed = max(len(column.title), min(widest_cell, column.widest))
            if column.optional and not widest_cell and index != self.sorted_by:
                self._widths[index] = 0
            # Some slack keeps columns put while rows come and go.
            elif not needed <= self._widths[index] <= needed + 3:
                self._widths[index] = needed

    def _place_columns(self, room: int) -> None:
        """Columns stand two cells apart, unless more shows with one."""
        tight, loose = self._places(room, 1), self._places(room, 2)
        is_as_good = all(loose.get(index, 0) >= min(width, self._widths[index] + 1) for index, width in tight.items())
        self._placed, self._gap = (loose, 2) if is_as_good else (tight, 1)

    def _places(self, room: int, gap: int) -> dict[int, int]:
        """The first column always shows. A last column of text takes all that is left."""
        placed = {}
        for index in (0, *range(1 + self.shift, len(self.columns))):
            column, wanted = self.columns[index], self._widths[index]
            if not wanted:
                continue
            if index == self.sorted_by:
                wanted += 1  # for the arrow
            may_be_cut = index == 0 or (room >= _NARROWEST_CUT and not column.figures)
            if wanted > room and not may_be_cut:
                break
            if column is self.columns[-1] and not column.figures:
                wanted = room
            placed[index] = min(wanted, room)
            room -= wanted + gap
        return placed

    def _work_out(self, index: int) -> tuple[_Cell, ...]:
        rows = (column.row(self.items[index]) for column in self.columns)
        return tuple(_Cell(tuple(row), width_of(row)) for row in rows)

    def likeness(self, index: int) -> Hashable:
        return self._cells_of(index), self._gap, *self._placed.items()

    def _line_up(self, content_of: Callable[[int], Row]) -> Row:
        row: Row = []
        for index, room in self._placed.items():
            content = content_of(index)
            if self.columns[index].figures:
                content = [Piece(" " * (room - width_of(content))), *content]
            row += [*fit(content, room), Piece(" " * self._gap)]
        return row

    def _title(self, index: int) -> Row:
        column = self.columns[index]
        text = column.title
        if index == self.sorted_by:
            text += "▼" if column.figures != self.flipped else "▲"
        return [Piece(text, "muted" if index else "bold")]

    def heading(self, width: int) -> Row:
        titles = [piece for piece in self._line_up(self._title) if piece.text]
        while len(titles) > 1 and not titles[-1].text.strip():
            titles.pop()
        more = "‹" if self.shift else ""
        if self._more_to_the_right:
            more += "›"
        position = f" {self.at + 1:,}/{self.count:,} "
        if self.count >= self.size.height and _MARGIN + width_of(titles) + len(more + position) < width:
            more += position
        row = fit([Piece(f" {self.number or ' '} ", "muted"), *titles], width - len(more))
        return inked([*row, Piece(more, "muted")], "active" if self.active else "bar")

    def item(self, index: int, width: int, height: int) -> list[Row]:
        cells, selected = self._cells_of(index), index == self.at and self.active

        def fits(column: int) -> bool:
            return cells[column].width <= self._placed.get(column, 0)

        def content(column: int) -> Row:
            instead = self.columns[column].instead
            if instead and not fits(column):
                return instead(self.items[index])
            return list(cells[column].pieces)

        rows = [[Piece(" ▸ " if selected else "   "), *self._line_up(content)]]
        for number, column in enumerate(self.columns):
            if selected and column.instead and not fits(number):
                below = paragraph([Piece("     ")], plain(cells[number].pieces).strip(), "", width - 1)
                if len(rows) + len(below) <= height:
                    rows += below
        return [self.marked(row, index, width) for row in rows]

    def click(self, x: int, y: int) -> None:
        """A click on a column's title sorts by it, and a second click reverses the order."""
        if y != 0:
            super().click(x, y)
            return
        right_edge = _MARGIN
        for index, room in self._placed.items():
            right_edge += room + self._gap
            if x < right_edge:
                self.sort(index, flipped=index == self.sorted_by and not self.flipped)
                return
