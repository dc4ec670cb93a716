"""A span of time laid over a row of cells."""

from __future__ import annotations

from itertools import groupby
from typing import NamedTuple

from condortop.core.wording import clock
from condortop.tui.text import Piece, Row, spread, width_of

CURSOR = Piece("┃", "bold")
_DAY = 86400


class TimeAxis(NamedTuple):
    start: int
    end: int
    cells: int

    @classmethod
    def over(cls, start: float, end: float, cells: int) -> TimeAxis:
        """At least one second long and one cell wide."""
        return cls(int(start), max(int(end), int(start) + 1), max(cells, 1))

    def cell_of(self, time: float) -> int:
        cell = int((time - self.start) * self.cells / (self.end - self.start))
        return max(min(cell, self.cells - 1), 0)

    def time_at(self, cell: float) -> float:
        return self.start + cell * (self.end - self.start) / self.cells

    def band(self, looks: list[Piece]) -> Row:
        """Joins a look for each cell into a row. A click goes to the time at which that look begins."""
        row, cell = [], 0
        for look, stretch in groupby(looks):
            length = len(list(stretch))
            row.append(Piece(look.text * length, look.ink, f"to_time({round(self.time_at(cell))})"))
            cell += length
        return row

    def labels(self, legend: Row, width: int) -> Row:
        """The first and last time with the legend between them, or the legend alone if there is no room."""
        dated = self.end - self.start > _DAY
        left = Piece(f"{clock(self.start, dated)} ", "muted")
        right = Piece(f" {clock(self.end, dated)}", "muted")
        spare = width - width_of([left, right, *legend])
        if spare < 0:
            return legend
        return spread([left, Piece(" " * (spare // 2)), *legend], [right], width)
