"""The hour that a log holds twice when clocks go back in autumn.

In a host's known zone, a log that visibly steps back is read rightly from the start. Two other cases are left:
logs from an unknown zone, and a log so quiet that it shows no step.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from condortop.core.correlate.timeline import Timeline
from condortop.core.evidence.span import Span
from condortop.parsers.record import Origin, Record
from condortop.parsers.stamps import HOUR

_SAME_MOMENT = 5


@dataclass
class Repeat:
    """One log's repeated hour. A record is in its second pass from a position on, or in a quiet log from a stamp on."""

    start: float
    """The hour's first stamp."""
    unknown_zone: bool
    """If so, the stamps after the hour have not been moved on. The earlier ones are moved back to make room."""
    position: float = math.inf
    stamp: float = math.inf

    def holds(self, stamp: float) -> bool:
        return self.start <= stamp < self.start + HOUR

    def shift(self, stamp: float) -> float:
        """For the first pass."""
        return -HOUR if self.unknown_zone and stamp < self.start + HOUR else 0

    def time(self, position: int, stamp: float) -> float:
        again = self.holds(stamp) and (position >= self.position or stamp >= self.stamp)
        return stamp + self.shift(stamp) + (HOUR if again else 0)


def settle_quiet_logs(
    jobs: Iterable[Iterable[Span]], repeats: Mapping[Origin, Repeat], time_of: Callable[[Record], float]
) -> None:
    """Put a quiet log's record in the second pass if the job's other logs have one then, and none in the first."""
    any_unknown_zone = any(repeat.unknown_zone for repeat in repeats.values())
    for spans in jobs:
        unsure = [span for span in spans if _is_unsure(span, repeats.get(span.origin))]
        if not unsure:
            continue
        # Until the hour is settled, the offset of a host in yet another zone is not to be trusted within it.
        sure = {span for span in spans if span.origin in repeats or not any_unknown_zone}.difference(unsure)
        times = Timeline((time_of(record) for span in sure for record in span.marks), float)
        for span in unsure:
            repeat = repeats[span.origin]
            for record in span.marks:
                if repeat.holds(record.time) and _is_an_hour_early(time_of(record), times):
                    repeat.stamp = min(repeat.stamp, record.time - _SAME_MOMENT)


def _is_unsure(span: Span, repeat: Repeat | None) -> bool:
    if repeat is None or repeat.position < math.inf:
        return False
    if span.first.time >= repeat.start + HOUR or span.last.time < repeat.start:
        return False
    return any(repeat.holds(record.time) for record in span.marks)


def _is_an_hour_early(time: float, others: Timeline[float]) -> bool:
    if others.between(time - _SAME_MOMENT, time + _SAME_MOMENT):
        return False
    return bool(others.between(time + HOUR - _SAME_MOMENT, time + HOUR + _SAME_MOMENT))
