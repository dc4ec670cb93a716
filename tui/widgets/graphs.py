"""A run's CPU and memory over time, against what it asked for."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Callable
from functools import lru_cache
from operator import attrgetter
from typing import NamedTuple

from condortop.core.rows import Request
from condortop.core.samples import Samples
from condortop.core.wording import size
from condortop.tui.text import Piece, Row, fit
from condortop.tui.widgets.time_axis import CURSOR, TimeAxis

LABEL_WIDTH = 24
_BLOCKS = " ▁▂▃▄▅▆▇█"
_SHORTEST_MEAN = 2.0
"""Seconds. CPU time is counted in ticks, so a shorter mean flickers."""
_TOO_MANY_CORES = 1.2
_TIME = attrgetter("time")


class _Graph(NamedTuple):
    name: str
    values: list[float | None]
    """One for each cell."""
    now: float | None
    """At the cursor, or else the latest."""
    requested: float | None
    too_much: float
    """Times the request."""
    words: Callable[[float], str]


class Graphs(NamedTuple):
    """The top of each is the request, or the peak if that is too much."""

    samples: Samples
    request: Request
    slot: str
    height: int
    """Of each."""
    at_cursor: bool = True
    """False to give the latest figures, wherever the cursor is."""

    def side_by_side(self, axis: TimeAxis, moment: float | None, width: int) -> Row:
        """In one row, each over the whole time of that axis."""
        half = width // 2
        shorter = TimeAxis.over(axis.start, axis.end, half - LABEL_WIDTH - 1)
        cpu, memory = self._replace(height=1).rows(shorter, moment, LABEL_WIDTH)
        return fit(cpu, half) + memory

    def rows(self, axis: TimeAxis, moment: float | None, label_width: int) -> list[Row]:
        samples, request, latest = self.samples, self.request, self.samples.latest
        cores, memory = _by_cell(samples, axis)
        cursor = None if moment is None or not self.at_cursor else axis.cell_of(moment)
        cores_now: float | None = samples.cores(latest.time - _SHORTEST_MEAN, latest.time)
        memory_now: float | None = latest.memory
        if cursor is None or memory[cursor] is None:
            cursor = None
        else:
            cores_now, memory_now = cores[cursor], memory[cursor]
        both = (
            _Graph("CPU", cores, cores_now, request.cpus, _TOO_MANY_CORES, lambda n: f"{n:.2f}".removesuffix(".00")),
            _Graph("MEM", memory, memory_now, request.memory, 1, lambda n: size(int(n))),
        )
        watched_from = axis.cell_of(samples.taken[0].time)
        return [row for graph in both for row in _rows(graph, axis, watched_from, cursor, label_width, self.height)]


@lru_cache(4)
def _by_cell(samples: Samples, axis: TimeAxis) -> tuple[list[float | None], list[float | None]]:
    """The mean of the cores and the peak of the memory. Before the first sample, only that mean is known."""
    taken = samples.taken
    cores: list[float | None] = [None] * axis.cells
    memory: list[float | None] = [None] * axis.cells
    if samples.latest.time < axis.start:
        return cores, memory
    for cell in range(axis.cell_of(samples.began), axis.cell_of(samples.latest.time) + 1):
        start, end = axis.time_at(cell), min(axis.time_at(cell + 1), samples.latest.time)
        cores[cell] = samples.cores(min(start, end - _SHORTEST_MEAN), end)
        if cell >= axis.cell_of(taken[0].time):
            first, last = bisect_left(taken, start, key=_TIME), bisect_left(taken, end, key=_TIME)
            memory[cell] = max(sample.memory for sample in taken[min(first, last) : last + 1])
    return cores, memory


def _rows(
    graph: _Graph, axis: TimeAxis, watched_from: int, cursor: int | None, label_width: int, height: int
) -> list[Row]:
    limit = graph.requested * graph.too_much if graph.requested else math.inf
    peak = max(filter(None, graph.values), default=0)
    top = graph.requested if graph.requested and peak <= limit else max(peak, 1)
    row_of_request = math.ceil(graph.requested / top * height) - 1 if graph.requested and height > 1 else None
    rows = []
    for level in reversed(range(height)):
        looks = []
        for cell, value in enumerate(graph.values):
            ink = "warning" if value and value > limit else "accent" if cell >= watched_from else "muted"
            eighths = max(min(round((value or 0) / top * height * 8) - level * 8, 8), 0)
            if level == 0 and value and value >= top / 100:
                eighths = max(eighths, 1)  # a little must not look like none
            if eighths:
                looks.append(Piece(_BLOCKS[eighths], ink))
            elif level == 0 and value is not None:
                looks.append(Piece("_", ink))
            else:
                looks.append(Piece("╌", "rule") if level == row_of_request and cell >= watched_from else Piece(" "))
        if cursor is not None:
            looks[cursor] = CURSOR
        rows.append(fit(_label(graph, limit) if level == 0 else [], label_width) + axis.band(looks))
    return rows


def _label(graph: _Graph, limit: float) -> Row:
    used = graph.now or 0
    label = [Piece(f"   {graph.name} ", "muted"), Piece(graph.words(used), "warning bold" if used > limit else "")]
    return [*label, Piece(f" of {graph.words(graph.requested)}", "muted")] if graph.requested else label
