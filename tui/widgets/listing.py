"""A heading over a list of any length, with a cursor. An item may take several rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache

from condortop.tui.text import Piece, Row, fit, inked, paragraph, spread
from condortop.tui.widgets.canvas import Canvas


class Listing(Canvas):
    whole_items = False
    """Whether an item that does not fit at the bottom is left out, instead of cut."""

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.at = self.top = 0
        """The selected item, and the first in view."""
        self.shift = 0
        """How far it is panned to the right."""
        self.active = False
        self.number = ""
        """The key that makes it the active one."""
        self.nothing = ""
        """What it says while it has no item."""
        self._items_by_row: list[int] = []
        self._kept_rows: dict[Hashable, list[Row]] = {}

    @property
    def count(self) -> int:
        raise NotImplementedError

    def heading(self, width: int) -> Row:
        raise NotImplementedError

    def item(self, index: int, width: int, height: int) -> list[Row]:
        raise NotImplementedError

    def likeness(self, index: int) -> Hashable | None:
        """All that an unselected item's rows depend on, so that they can be kept. None to draw them each time."""
        return None

    def select(self, index: int) -> None:
        self.at = max(min(index, self.count - 1), 0)

    def move(self, step: int) -> None:
        self.select(self.at + step)

    def page(self, pages: int) -> None:
        items_in_view = len(set(self._items_by_row))
        self.move(pages * max(items_in_view - 1, 2))

    def end(self, last: bool) -> None:
        self.select(self.count - 1 if last else 0)

    def pan(self, step: int) -> None:
        """Sideways, where there is more to see."""

    def bar(self, title: Row, width: int) -> Row:
        number = Piece(f" {self.number} " if self.number else " ", "muted")
        position = Piece(f" {self.at + 1:,}/{self.count:,} " if self.count else "", "muted")
        return inked(spread([number, *title], [position], width), "active" if self.active else "bar")

    def marked(self, row: Row, index: int, width: int) -> Row:
        return inked(fit(row, width), "cursor") if index == self.at and self.active else row

    def rows_when_empty(self, width: int) -> list[Row]:
        return paragraph([Piece(" ")], self.nothing, "muted", width - 1)

    def draw(self, width: int, height: int) -> list[Row]:
        kept_before, self._kept_rows, self._items_by_row = self._kept_rows, {}, []
        if not self.count:
            return [self.heading(width), *self.rows_when_empty(width)]
        room = height - 1

        @cache
        def item(index: int) -> list[Row]:
            likeness = None if index == self.at else self.likeness(index)
            if likeness is None:
                return self.item(index, width, room)
            key = likeness, width, room
            self._kept_rows[key] = kept_before.get(key) or self.item(index, width, room)
            return self._kept_rows[key]

        self._scroll(lambda index: len(item(index)), room)
        rows: list[Row] = []
        for index in range(self.top, self.count):
            if len(rows) >= room:
                break
            if self.whole_items and rows and len(rows) + len(item(index)) > room:
                rows.append([Piece(f"   ↓ {self.count - index:,} more", "muted")])
                break
            rows += item(index)
            self._items_by_row += [index] * len(item(index))
        return [self.heading(width), *rows[:room]]

    def _scroll(self, height_of: Callable[[int], int], room: int) -> None:
        """As little as keeps the cursor and its neighbours in view. After a leap, the cursor is put in the middle."""

        def top_for(bottom: int, rows: int) -> int:
            """The first item in view if that one ends so many rows."""
            top, used = bottom, height_of(bottom)
            while top > 0 and used + height_of(top - 1) <= rows:
                top -= 1
                used += height_of(top)
            return top

        last = self.count - 1
        least_top = min(top_for(min(self.at + 1, last), room), self.at)
        leapt = not least_top - 3 <= self.top <= self.at + 3
        if leapt:
            self.top = top_for(self.at, room // 2 + 1)
        self.top = max(min(self.top, self.at - 1), least_top)
        if last - self.top < room:  # leave no empty rows below while there are items above
            self.top = min(self.top, top_for(last, room))

    def click(self, x: int, y: int) -> None:
        """Row 0 is the heading."""
        if 1 <= y <= len(self._items_by_row):
            self.select(self._items_by_row[y - 1])
