"""Marks for lines that left a host's disk before they could be read."""

from __future__ import annotations

import time
from collections import deque
from typing import NamedTuple

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.host import LogInfo
from condortop.core.wording import clock
from condortop.parsers.record import Origin, Record
from condortop.parsers.shapes.shape import Shape

GAP = Shape("gap", "", "", "gap")
_PATIENCE = 1.0
"""How long a mark waits for the next line, whose time ends its span."""


class _Open(NamedTuple):
    noticed: float
    stamp: float
    position: int
    since: float


class Gaps:
    def __init__(self) -> None:
        self.marks: deque[Record] = deque(maxlen=100)
        self._open: dict[Origin, _Open] = {}
        self._last: dict[Origin, Record] = {}

    def open(self, log: LogInfo, clocks: Clocks) -> None:
        last = self._last.get(log.origin)
        stamp, position = (last.time, last.position + 1) if last else (log.last, 0)
        since = stamp and stamp + clocks.shift(log.origin, stamp)
        self._open.setdefault(log.origin, _Open(time.monotonic(), stamp, position, since))

    def passed(self, records: list[Record], clocks: Clocks) -> Record | None:
        """The mark that goes before these records, if any."""
        origin = records[0].origin
        self._last[origin] = records[-1]
        return self._mark(origin, clocks.time(records[0])) if origin in self._open else None

    def overdue(self) -> list[Record]:
        late = [origin for origin, gap in self._open.items() if time.monotonic() - gap.noticed > _PATIENCE]
        return [self._mark(origin, time.time()) for origin in late]

    def _mark(self, origin: Origin, until: float) -> Record:
        gap = self._open.pop(origin)
        text = f"gap: any lines from {clock(gap.since)} to {clock(until)} left the disk before they could be read"
        span = {"since": str(int(gap.since)), "until": str(int(until))}
        self.marks.append(Record(origin, origin.name, gap.position, 0, gap.stamp, text, shape=GAP, given=span))
        return self.marks[-1]
