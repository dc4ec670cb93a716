"""Lines of several logs, kept in one order as more come in."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from operator import attrgetter
from typing import NamedTuple

from condortop.core.correlate.claim_events import TROUBLE, claim_events
from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.job import Job
from condortop.core.give_way import give_way, giving_way
from condortop.core.line import BY_KEY, Key, Line
from condortop.core.scope import Scope
from condortop.core.snapshot import ClaimEvent, Story
from condortop.core.story.folding import RepeatFolding
from condortop.core.story.routine import is_routine
from condortop.parsers.record import Origin, Record

MOST_LINES = 50_000
"""A story that follows keeps this many."""
_EVENT_ORDER = attrgetter("time", "line.key")


class _LastLine(NamedTuple):
    """Where the last line of a log was put."""

    stamp: float | None = None
    """Its time on its host's clock."""
    time: float = 0.0
    second: float = 0.0
    rank: int = 0


class _SortedLines:
    """Lines in order, both merged and by kind of log. A list is replaced, never changed, as a snapshot may hold it."""

    def __init__(self) -> None:
        self.merged: list[Line] = []
        self.by_log: dict[str, list[Line]] = {}

    def add(self, fresh: list[Line]) -> None:
        fresh_by_log = defaultdict(list)
        for line in giving_way(fresh):
            fresh_by_log[line.record.origin.kind].append(line)
        self.merged = merged(self.merged, fresh)
        grown = {log: merged(self.by_log.get(log, []), lines) for log, lines in giving_way(fresh_by_log.items())}
        self.by_log = self.by_log | grown

    def drop_before(self, key: Key) -> None:
        self.merged = self.merged[bisect_left(self.merged, key, key=BY_KEY) :]
        self.by_log = {log: lines[bisect_left(lines, key, key=BY_KEY) :] for log, lines in self.by_log.items()}


class StoryBuilder:
    def __init__(self, clocks: Clocks, bounded: bool, scope: Scope, of_one_job: bool = False) -> None:
        self.clocks, self.bounded = clocks, bounded
        self.total = self.dropped = 0
        self._since, self._until = scope.since or 0, scope.until or math.inf
        self._of_one_job = of_one_job
        self._all, self._shown = _SortedLines(), _SortedLines()
        self._fresh: list[Line] = []
        self._folding = RepeatFolding()
        self._last: dict[Origin, _LastLine] = defaultdict(_LastLine)
        self._witnesses: dict[Record, Line] = {}
        """For each record that may be a claim event, the line that stands for it."""

    def add(self, record: Record, why: str, rank: int = 0, attempt: int | None = None, divider: str = "") -> None:
        """Takes each log's records in order. `rank` orders different logs within a second."""
        last = self._last[record.origin]
        time = last.time if record.time == last.stamp else self.clocks.time(record)
        if not self._since <= time <= self._until:
            return
        if record.time != last.stamp or rank > last.rank:
            # A log keeps its own order even if its clock steps back.
            second, rank = max((time // 1, rank), (last.second, last.rank))
            last = self._last[record.origin] = _LastLine(record.time, time, second, rank)
        self.total += 1
        line = Line(record, time, why, key=(last.second, last.rank, self.total), attempt=attempt, divider=divider)
        head = self._folding.fold(line)
        line.routine = head is line and not divider and is_routine(record, self._of_one_job)
        if record.shape:
            self._witnesses[record] = head
        self._fresh.append(line)

    def settle(self) -> list[Line]:
        """Puts the added lines in their places, and returns them."""
        fresh = sorted(self._fresh, key=BY_KEY)
        self._fresh = []
        self._all.add(fresh)
        self._shown.add([line for line in fresh if not line.folded])
        if self.bounded and len(self._all.merged) > MOST_LINES + MOST_LINES // 10:
            self._drop(len(self._all.merged) - MOST_LINES)
        return fresh

    def _drop(self, count: int) -> None:
        lines = self._all.merged
        for line in giving_way(lines[:count]):
            self._witnesses.pop(line.record, None)
        self._all.drop_before(lines[count].key)
        give_way()
        self._shown.drop_before(lines[count].key)
        self._folding = RepeatFolding()  # or new lines could fold into one that is gone
        self.dropped += count

    def story(self, jobs: Iterable[Job], empty: dict[str, str], job: Job | None = None) -> Story:
        """With those claim events of `jobs` that its lines witness."""
        events = sorted((event for each in giving_way(jobs) for event in self._events_of(each)), key=_EVENT_ORDER)
        self._unfold([event.line for event in events])
        return Story(
            lines=self._all.merged,
            shown=self._shown.merged,
            panes=self._shown.by_log,
            events=events,
            empty={log: reason for log, reason in empty.items() if not self._all.by_log.get(log)},
            total=self.total,
            dropped=self.dropped,
            job=job,
            unfolded_panes=self._all.by_log,
        )

    def _events_of(self, job: Job) -> Iterable[ClaimEvent]:
        for kind, record, attempt in claim_events(job):
            if line := self._witnesses.get(record):
                host, slot = (attempt.host, attempt.slot) if attempt else ("", "")
                yield ClaimEvent(math.floor(self.clocks.time(record)), kind, host, slot, line, kind in TROUBLE)

    def _unfold(self, witnesses: list[Line]) -> None:
        """A routine line matters after all where it is the only witness of a claim event."""
        routine = sorted({line for line in witnesses if line.routine}, key=BY_KEY)
        for line in routine:
            line.routine = False
        self._shown.add(routine)


def merged(lines: list[Line], fresh: list[Line]) -> list[Line]:
    """Both are in order. Only the end of `lines` is sorted again, as that is where fresh ones mostly go."""
    if not fresh:
        return lines
    start = bisect_left(lines, fresh[0].key, key=BY_KEY)
    together = lines + fresh
    together[start:] = sorted(together[start:], key=BY_KEY)
    return together
