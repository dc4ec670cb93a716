"""Lines of several logs, kept in one order as more come in."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter

from condortop.core.correlate.claim_events import TROUBLE, claim_events
from condortop.core.correlate.clocks import Clocks
from condortop.core.correlate.job import Job
from condortop.core.line import Line
from condortop.core.scope import Scope
from condortop.core.snapshot import ClaimEvent, Story
from condortop.core.story.folding import RepeatFolding
from condortop.parsers.record import Origin, Record

MOST_LINES = 50_000
"""A story that follows keeps this many."""
_KEY = attrgetter("key")


class StoryBuilder:
    def __init__(self, clocks: Clocks, bounded: bool, scope: Scope) -> None:
        self.clocks, self.bounded = clocks, bounded
        self._since, self._until = scope.since or 0, scope.until or math.inf
        self.total = self.dropped = 0
        self._lines: list[Line] = []
        self._shown: list[Line] = []
        self._panes: dict[str, list[Line]] = {}
        self._fresh: list[Line] = []
        self._folding = RepeatFolding()
        self._reached: dict[Origin, tuple[float, float, float, int]] = {}
        """For each log's last line: its stamp, its time, and the second and rank at which it was put."""
        self._witnesses: dict[Record, Line] = {}

    def add(self, record: Record, why: str, rank: int = 0, attempt: int | None = None, divider: str = "") -> None:
        """Takes each log's records in order. `rank` orders different logs within a second."""
        stamp, time, second, order = self._reached.get(record.origin) or (None, 0.0, 0.0, 0)
        if record.time != stamp:
            time = self.clocks.time(record)
        if not self._since <= time <= self._until:
            return
        if record.time != stamp or rank > order:
            second, order = max((time // 1, rank), (second, order))  # a log keeps its order if its clock steps back
            self._reached[record.origin] = record.time, time, second, order
        self.total += 1
        line = Line(record, time, why, (second, order, 0, self.total), attempt, 1, divider)
        head = self._folding.fold(line)
        if record.shape:
            self._witnesses[record] = head
        self._fresh.append(line)

    def settle(self) -> list[Line]:
        """Put what was added in its place, and give it."""
        fresh, self._fresh = sorted(self._fresh, key=_KEY), []
        shown = [line for line in fresh if line.repeats]
        by_log = defaultdict(list)
        for line in shown:
            by_log[line.record.origin.kind].append(line)
        self._lines, self._shown = _merged(self._lines, fresh), _merged(self._shown, shown)
        self._panes = {**self._panes, **{log: _merged(self._panes.get(log, []), new) for log, new in by_log.items()}}
        if self.bounded and len(self._lines) > MOST_LINES * 5 // 4:
            self._drop(len(self._lines) - MOST_LINES)
        return fresh

    def _drop(self, count: int) -> None:
        for line in self._lines[:count]:
            self._witnesses.pop(line.record, None)
        self._lines, self.dropped, self._folding = self._lines[count:], self.dropped + count, RepeatFolding()
        cut = self._lines[0].key
        self._shown = self._shown[bisect_left(self._shown, cut, key=_KEY) :]
        self._panes = {log: lines[bisect_left(lines, cut, key=_KEY) :] for log, lines in self._panes.items()}

    def story(self, jobs: Iterable[Job], empty: dict[str, str], job: Job | None = None) -> Story:
        """With the claim events of these jobs that its lines witness."""
        events = []
        for each in jobs:
            for kind, record, attempt in claim_events(each):
                if line := self._witnesses.get(record):
                    host, slot = (attempt.host, attempt.slot) if attempt else ("", "")
                    time = math.floor(self.clocks.time(record))
                    events.append(ClaimEvent(time, kind, host, slot, line, kind in TROUBLE))
        events.sort(key=lambda event: (event.time, event.line.key))
        empty = {log: reason for log, reason in empty.items() if not self._panes.get(log)}
        return Story(self._lines, self._shown, self._panes, events, empty, self.total, self.dropped, job)


def _merged(lines: list[Line], fresh: list[Line]) -> list[Line]:
    if not fresh:
        return lines
    start = bisect_left(lines, fresh[0].key, key=_KEY)
    return lines[:start] + sorted(lines[start:] + fresh, key=_KEY)
