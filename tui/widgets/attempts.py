"""A job's attempts, each with a bar of its phases on one time axis."""

from __future__ import annotations

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.phases import Phase, PhaseName, phases_of
from condortop.core.correlate.usage import usage_of
from condortop.core.wording import clock, lasted
from condortop.tui.text import Piece, Row, fit, joined, spread, width_of
from condortop.tui.widgets.columns import age, ending, run_mark
from condortop.tui.widgets.graphs import Graphs
from condortop.tui.widgets.time_axis import CURSOR, TimeAxis

_LOOKS: dict[PhaseName, Piece] = {
    "queued": Piece("·", "muted"),
    "input": Piece("▃", "accent"),
    "run": Piece("▆"),  # in the ink of the attempt's outcome
    "output": Piece("▂", "accent"),
}
_NO_PHASE_KNOWN = Piece("─", "muted")
_BLANK = Piece(" ")
_NARROWEST_BAR = 18
_TIMES_FROM, _DATES_FROM = 100, 150
"""Widths at which there is room for when an attempt started."""


class AttemptBars:
    def __init__(self, job: Job, clocks: Clocks) -> None:
        self.job = job
        self._phases = phases_of(job, clocks)
        times = [time for attempt in job.attempts for time in (attempt.seen, attempt.start, attempt.end)]
        times += [time for phases in self._phases for phase in phases for time in (phase.start, phase.end)]
        self._first = min(filter(None, times), default=0)
        self._last = max(filter(None, times), default=0)

    def rows(
        self,
        current: int,
        moment: float | None,
        now: float,
        width: int,
        most: int,
        graphs: Graphs | None = None,
        is_short: bool = False,
    ) -> list[Row]:
        """Up to `most` attempts around the current one, and under them its graphs, its figures and the axis.

        On a screen that `is_short`, the graphs take the one row of the figures.
        """
        attempts = self.job.attempts
        first = max(min(current - most // 2, len(attempts) - most), 0)
        shown = range(first, min(first + most, len(attempts)))
        labels = self._labels(shown, current, now, width)
        cells = width - width_of(labels[0]) - 1
        if cells < _NARROWEST_BAR or not self._first:
            return labels
        last = max(now, self._last) if attempts[-1].outcome == "running" else self._last
        axis = TimeAxis.over(self._first, last, cells)
        rows = []
        for index, label in zip(shown, labels, strict=True):
            looks = _bar(attempts[index], self._phases[index], axis)
            if moment:
                looks[axis.cell_of(moment)] = CURSOR
            rows.append(label + axis.band(looks))
        if graphs and is_short:
            return [*rows, graphs.side_by_side(axis, moment, width)]
        if graphs:
            rows += graphs.rows(axis, moment, width_of(labels[0]))
        return rows + self._caption(current, axis, now, width, with_usage=not graphs)

    def _labels(self, shown: range, current: int, now: float, width: int) -> list[Row]:
        """All are equally wide."""
        attempts = self.job.attempts
        total = f"/{len(attempts)}" if len(attempts) > len(shown) else ""
        digits = len(str(len(attempts)))
        place_width = max(len(attempts[index].place) for index in shown)
        labels = []
        for index in shown:
            attempt = attempts[index]
            facts = [f"{index + 1:>{digits}}{total}", attempt.place.ljust(place_width)]
            if width >= _DATES_FROM:
                facts.append(clock(attempt.start, date=True).rjust(19))
            elif width >= _TIMES_FROM:
                facts.append(clock(attempt.start).rjust(8))
            facts.append(age(attempt.seconds_by(now)).rjust(6))
            pointer, ink = (" ▸ ", "bold") if index == current else ("   ", "")
            labels.append([Piece(pointer + "  ".join(facts) + "  ", ink), *_ending(attempt, max(width // 4, 24))])
        widest = max(map(width_of, labels)) + 2
        return [
            [piece._replace(action=f"to_attempt({index})") for piece in fit(label, widest)]
            for index, label in zip(shown, labels, strict=True)
        ]

    def _caption(self, index: int, axis: TimeAxis, now: float, width: int, with_usage: bool) -> list[Row]:
        """The attempt's seconds in each phase, which are also the legend, and what it used."""
        attempt = self.job.attempts[index]
        legend = [Piece("   ")]
        for phase in self._phases[index]:
            look, length = _look(phase, attempt), (phase.end or now) - phase.start
            if length >= 1 or phase.name == "run":
                legend += [look, Piece(f" {phase.name} {lasted(length)}  ", "muted")]
        usage = [Piece(usage_of(self.job, index).words() if with_usage else "", "muted")]
        room = width - axis.cells - 1
        ends = axis.labels([], axis.cells)
        if width_of(legend + usage) < room:
            return [fit(legend + usage, room) + ends]
        if width_of(legend + usage) <= width:
            # The axis has only its end, or nothing, where the figures reach under it.
            end = ends[-1:] if width_of(legend + usage + ends[-1:]) < width else []
            return [spread(legend + usage, [*end, Piece(" ")], width)]
        return [legend, [Piece("   "), *usage]]


def _ending(attempt: Attempt, room: int) -> Row:
    whole, mark = ending(attempt), run_mark(attempt)
    if width_of(whole) <= room:
        return whole
    return joined([mark, Piece(attempt.outcome.replace("_", " "), mark.ink)], " ")


def _look(phase: Phase, attempt: Attempt) -> Piece:
    look = _LOOKS[phase.name]
    return look._replace(ink=run_mark(attempt).ink) if phase.name == "run" else look


def _bar(attempt: Attempt, phases: list[Phase], axis: TimeAxis) -> list[Piece]:
    looks = [_BLANK] * axis.cells

    def draw(look: Piece, start: float, end: float | None) -> None:
        """At least one cell, however short."""
        first = axis.cell_of(start)
        after = axis.cells if end is None or end >= axis.end else max(axis.cell_of(end), first + 1)
        looks[first:after] = [look] * (after - first)

    began = attempt.start or attempt.seen
    draw(_NO_PHASE_KNOWN, began, None if attempt.outcome == "running" else attempt.end or began)
    # The run goes last, so that no short phase beside it takes its only cell.
    for phase in sorted(phases, key=lambda phase: phase.name == "run"):
        if phase.seconds != 0 or phase.name == "run":
            draw(_look(phase, attempt), phase.start, phase.end)
    return looks
