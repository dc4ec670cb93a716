"""A heading over a list of any length, with a cursor. An item may take several rows."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import cache

from condortop.tui.text import Piece, Row, fit, inked, paragraph, spread
from condortop.tui.widgets.canvas import Canvas


class Listing(Canvas):
    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.at = self.top = self.shift = 0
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
        """All that an item's rows depend on, if they may be kept for the next draw. Not asked of the cursor's."""
        return None

    def select(self, index: int) -> None:
        self.at = max(min(index, self.count - 1), 0)

    def move(self, step: int) -> None:
        self.select(self.at + step)

    def page(self, pages: float) -> None:
        self.move(round(pages * max(len(set(self._items_by_row)) - 1, 2)))

    def end(self, last: bool) -> None:
        self.select(self.count - 1 if last else 0)

    def pan(self, step: int) -> None:
        """Sideways, where there is more to see."""

    def bar(self, title: Row, width: int) -> Row:
        place = f" {self.at + 1:,}/{self.count:,} " if self.count else ""
        row = spread(
            [Piece(f" {self.number} " if self.number else " ", "muted"), *title], [Piece(place, "muted")], width
        )
        return inked(row, "active" if self.active else "bar")

    def marked(self, row: Row, index: int, width: int) -> Row:
        return inked(fit(row, width), "cursor") if index == self.at and self.active else row

    def draw(self, width: int, height: int) -> list[Row]:
        rows: list[Row] = []
        before, self._kept_rows, self._items_by_row = self._kept_rows, {}, []

        @cache
        def item(index: int) -> list[Row]:
            likeness = None if index == self.at else self.likeness(index)
            drawn = before.get((likeness, width, height)) or self.item(index, width, height - 1)
            if likeness is not None:
                self._kept_rows[likeness, width, height] = drawn
            return drawn

        if not self.count:
            return [self.heading(width), *paragraph([Piece(" ")], self.nothing, "muted", width - 1)]
        self._scroll(lambda index: len(item(index)), height - 1)
        for index in range(self.top, self.count):
            if len(rows) >= height - 1:
                break
            rows += item(index)
            self._items_by_row += [index] * len(item(index))
        return [self.heading(width), *rows[: height - 1]]

    def _scroll(self, tall: Callable[[int], int], height: int) -> None:
        """As little as keeps the cursor and its neighbours in view; after a leap, it is put in the middle."""

        def first_above(index: int, room: int) -> int:
            room -= tall(index)
            while index and (room := room - tall(index - 1)) >= 0:
                index -= 1
            return index

        last = self.count - 1
        highest = min(first_above(min(self.at + 1, last), height), self.at)
        if not highest - 3 <= self.top <= self.at + 3:
            self.top = first_above(self.at, height // 2 + 1)
        self.top = max(min(self.top, self.at - 1), highest)
        if last - self.top < height:
            self.top = min(self.top, first_above(last, height))

    def click(self, x: int, y: int) -> None:
        """Row 0 is the heading."""
        if 1 <= y <= len(self._items_by_row):
            self.select(self._items_by_row[y - 1])
