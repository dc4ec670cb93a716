"""A cluster's procs in rows, one mark each."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable
from itertools import groupby

from condortop.core.correlate.job import Job
from condortop.core.summary.tally import Standing, Tally, standing
from condortop.tui.text import Piece, Row, width_of
from condortop.tui.widgets.listing import Listing

_MARKS: dict[Standing, Piece] = {
    "succeeded": Piece("✓", "good"),
    "running": Piece("▶", "accent"),
    "idle": Piece("·", "warning"),
    "removed": Piece("-", "muted"),
    "unknown": Piece("?", "muted"),
    "failed": Piece("✗", "error bold"),
    "held": Piece("H", "error bold"),
}
_ROW_LENGTHS = (150, 100, 50, 20, 10)
_LEAD = 10
"""Cells before a row's first mark."""


class ProcMap(Listing):
    """Its items are rows. Left and right move the cursor from proc to proc."""

    def __init__(self) -> None:
        super().__init__("procs")
        self._procs: dict[int, Job] = {}
        self._numbers: list[int] = []
        self._passing: set[Job] = set()
        self._tally: Tally | None = None
        self._row_length = 50
        self._starts: list[int] = []
        """The first proc number of each row. Rows with no proc are left out."""
        self._proc = 0
        self._moved = False
        self._showings = 0

    @property
    def count(self) -> int:
        return len(self._starts)

    @property
    def selected(self) -> Job | None:
        return self._procs.get(self._proc)

    @property
    def selected_text(self) -> str:
        return self.selected.id if self.selected else ""

    def show(self, procs: dict[int, Job], passing: list[Job], tally: Tally) -> None:
        """Procs that the filter leaves out are dimmed. Until it is moved, the cursor is on the first failure."""
        self._procs, self._numbers, self._passing, self._tally = procs, sorted(procs), set(passing), tally
        self._showings += 1
        if not self._moved:
            self._proc = next((proc for proc in self._numbers if standing(procs[proc]) in ("failed", "held")), 0)
        self._arrange()

    def fit_to(self, width: int) -> None:
        length = next((length for length in _ROW_LENGTHS if _LEAD + length * 1.1 <= width), _ROW_LENGTHS[-1])
        if length != self._row_length:
            self._row_length = length
            self._arrange()

    def _arrange(self) -> None:
        self._starts = sorted({proc - proc % self._row_length for proc in self._numbers})
        self._go_to(bisect_left(self._numbers, self._proc))

    def _go_to(self, index: int) -> None:
        if self._numbers:
            self._proc = self._numbers[max(min(index, len(self._numbers) - 1), 0)]
            self.at = bisect_left(self._starts, self._proc - self._proc % self._row_length)

    def _choose(self, proc: int) -> None:
        """That proc, or the nearest in its row."""
        index = bisect_left(self._numbers, proc)
        in_row = index < len(self._numbers) and self._numbers[index] // self._row_length == proc // self._row_length
        self._moved = True
        self._go_to(index if in_row else index - 1)

    def select(self, index: int) -> None:
        super().select(index)
        if self._starts:
            self._choose(self._starts[self.at] + self._proc % self._row_length)

    def pan(self, step: int) -> None:
        self._moved = True
        self._go_to(bisect_left(self._numbers, self._proc) + step)

    def click(self, x: int, y: int) -> None:
        super().click(x, y)
        if y and self._starts:
            cells = max(x - _LEAD, 0)
            self._choose(self._starts[self.at] + min(cells - cells // 11, self._row_length - 1))

    def heading(self, width: int) -> Row:
        title = [Piece("PROCS", "bold")]
        job = self.selected
        if self.active and job and self._tally:
            verdict = self._tally.verdicts.get(job.label)
            why = f": {verdict.gist_for(1)}" if verdict else ""
            title.append(Piece(f"  {job.id} {standing(job)}{why}"))
        elif self._tally:
            for name in self._tally.counts:
                entry = [Piece("  "), _MARKS[name], Piece(f" {name}", "muted")]
                if width_of(title + entry) < width - 14:
                    title += entry
        return self.bar(title, width)

    def likeness(self, index: int) -> Hashable:
        return self._starts[index], self._row_length, self._showings

    def item(self, index: int, width: int, height: int) -> list[Row]:
        start = self._starts[index]
        marks: Row = []
        for proc in range(start, start + self._row_length):
            marks.append(self._mark(proc))
            if proc % 10 == 9:
                marks.append(Piece(" ", marks[-1].ink.removesuffix(" match")))
        runs = groupby(marks, lambda mark: mark.ink)
        lead = Piece(f"{start:>{_LEAD - 2}}  ", "muted")
        return [[lead, *(Piece("".join(mark.text for mark in same), ink) for ink, same in runs)]]

    def _mark(self, proc: int) -> Piece:
        job = self._procs.get(proc)
        if not job:
            return Piece(" ")
        mark = _MARKS[standing(job)]
        ink = mark.ink if job in self._passing else "rule"
        return Piece(mark.text, f"{ink} match" if self.active and proc == self._proc else ink)
