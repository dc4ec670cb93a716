"""Columns over a list of any length; only the visible cells are worked out."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Generic, TypeVar

from condortop.tui.text import Piece, Row, fit, plain, width_of
from condortop.tui.widgets.listing import Listing

Item = TypeVar("Item")


@dataclass
class Column(Generic[Item]):
    title: str
    cell: Callable[[Item], str | Piece | Row]
    order: Callable[[Item], Any] | None = None
    """Its sort key, where its text will not do."""
    figures: bool = False
    """Aligned right, and sorted largest first."""
    widest: int = 28

    def row(self, item: Item) -> Row:
        cell = self.cell(item)
        return [Piece(cell)] if isinstance(cell, str) else [cell] if isinstance(cell, Piece) else cell


class Table(Listing, Generic[Item]):
    """The first column's title names the table. Columns that do not fit are reached by panning."""

    def __init__(self, id: str, columns: list[Column[Item]], identity: Callable[[Item], Hashable]) -> None:
        super().__init__(id)
        self.columns, self.identity = columns, identity
        self.items: Sequence[Item] = ()
        self.sorted_by: int | None = None
        self.flipped = False
        self._given: Sequence[Item] = ()
        self._kept: Hashable | None = None
        self._widths = [len(column.title) for column in columns]
        self._placed: list[tuple[int, int]] = []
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
        return "" if item is None else "  ".join(filter(None, (plain(c.row(item)).strip() for c in self.columns)))

    def show(self, items: Sequence[Item]) -> None:
        """Once the cursor has been moved, it stays on its item."""
        self._given, self.items = items, self.arranged(items)
        self.forget()
        if self._kept is not None:
            self.at = next((i for i, item in enumerate(self.items) if self.identity(item) == self._kept), self.at)
        self.at = max(min(self.at, self.count - 1), 0)

    def forget(self) -> None:
        """Has the cells worked out again, as when they show an age."""
        self._cells_of.cache_clear()

    def arranged(self, items: Sequence[Item]) -> Sequence[Item]:
        if self.sorted_by is None:
            return items[::-1] if self.flipped else items
        column = self.columns[self.sorted_by]
        order = column.order or (lambda item: plain(column.row(item)))
        return sorted(items, key=order, reverse=column.figures != self.flipped)

    def select(self, index: int) -> None:
        super().select(index)
        self._kept = self.identity(self.items[self.at]) if self.items else None

    def sort(self, column: int | None, flipped: bool = False) -> None:
        self.sorted_by, self.flipped, self._kept, self.at = column, flipped, None, 0
        if column and column not in dict(self._placed):
            self.shift = column - 1
        elif not column:
            self.shift = 0
        self.show(self._given)

    def pan(self, step: int) -> None:
        if step < 0 or len(self.columns) - 1 not in dict(self._placed):
            self.shift = max(self.shift + step, 0)

    def draw(self, width: int, height: int) -> list[Row]:
        near = [self._cells_of(i) for i in range(max(self.at - height, 0), min(self.at + height, self.count))]
        for index, column in enumerate(self.columns):
            needed = max([len(column.title), *(min(cells[index][1], column.widest) for cells in near)])
            # Some slack keeps columns put while rows come and go.
            if not needed <= self._widths[index] <= needed + 3:
                self._widths[index] = needed
        self._placed, room = [], width - 3
        self._gap = 2 if sum(self._widths) + 2 * len(self._widths) <= room else 1
        for index in (0, *range(1 + self.shift, len(self.columns))):
            wanted = self._widths[index] + (index == self.sorted_by)
            if index == len(self.columns) - 1 and room >= min(wanted, 14):
                wanted = wanted if self.columns[index].figures else room
            elif wanted > room and index and (room < 14 or self.columns[index].figures):
                break
            self._placed.append((index, min(wanted, room)))
            room -= wanted + self._gap
        return super().draw(width, height)

    def _work_out(self, index: int) -> tuple[tuple[tuple[Piece, ...], int], ...]:
        """An item's cells, each with its width."""
        cells = (column.row(self.items[index]) for column in self.columns)
        return tuple((tuple(cell), width_of(cell)) for cell in cells)

    def likeness(self, index: int) -> Hashable:
        return self._cells_of(index), self._gap, *self._placed

    def _cells(self, cell: Callable[[int], Row]) -> Row:
        row: Row = []
        for index, room in self._placed:
            content = cell(index)
            lead = [Piece(" " * max(room - width_of(content), 0))] if self.columns[index].figures else []
            row += [*fit(lead + content, room), Piece(" " * self._gap)]
        return row

    def heading(self, width: int) -> Row:
        def title(index: int) -> Row:
            column = self.columns[index]
            arrow = "▼" if column.figures != self.flipped else "▲"
            return [Piece(column.title + arrow * (index == self.sorted_by), "muted" if index else "bold")]

        ink = "active" if self.active else "bar"
        cells = [piece for piece in self._cells(title) if piece.text]
        more = "‹" * bool(self.shift) + "›" * (len(self.columns) - 1 not in dict(self._placed))
        more += f" {self.at + 1:,}/{self.count:,} " if self.count >= self.size.height else ""
        while len(cells) > 1 and (not cells[-1].text.strip()):
            cells.pop()
        if width_of(cells) + len(more) + 4 > width:
            more = more.split(" ")[0]
        row = fit([Piece(f" {self.number or ' '} ", "muted"), *cells], width - len(more))
        return [Piece(piece.text, f"{piece.ink} {ink}") for piece in (*row, Piece(more, "muted"))]

    def item(self, index: int, width: int, height: int) -> list[Row]:
        cells = self._cells(lambda column: list(self._cells_of(index)[column][0]))
        return [self.marked([Piece(" ▸ " if index == self.at and self.active else "   "), *cells], index, width)]

    def click(self, x: int, y: int) -> None:
        """A click on a column's title sorts by it, and a second click reverses the order."""
        if y != 0:
            super().click(x, y)
            return
        right_edge = 3
        for index, room in self._placed:
            right_edge += room + self._gap
            if x < right_edge:
                self.sort(index, flipped=index == self.sorted_by and not self.flipped)
                return
