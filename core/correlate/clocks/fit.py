"""Putting all logs on one clock.

A live host tells its zone and time. Files do not, so their offsets are worked out from moments that two logs
both record.
"""

from __future__ import annotations

import heapq
import math
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache

from condortop.core.correlate.clocks.anchors import (
    NOISE,
    WIDEST,
    Clock,
    JobSpans,
    Pair,
    beyond_zone,
    exact_starts,
    pairs_by_edge,
    vote,
)
from condortop.core.correlate.clocks.repeated_hour import Repeat, settle_quiet_logs
from condortop.core.correlate.clocks.set_since import shifted_activations
from condortop.core.correlate.clocks.summer_time import nights_of_change
from condortop.core.correlate.host_names import Names
from condortop.core.evidence.span import Span
from condortop.core.host import Host
from condortop.parsers.record import AD, START, STARTER, Origin, Record
from condortop.parsers.stamps import DAY, HOUR, hour_of, local_wall

__all__ = ["NOISE", "Clocks", "Skew"]

Steps = list[tuple[float, float]]
"""From each stamp on, the seconds to add."""
_Start = tuple[float, str]
"""When an attempt began on its log's own clock, and its job."""
_AS_IT_IS: Steps = [(0, 0)]
_BEFORE_A_START = 5
_SHORTEST_IN_DOUBT = 60
"""Stamps closer than this are taken to be of one pass through a repeated hour, so that quick failures are known."""
_WITHIN_NOISE = range(-NOISE, NOISE + 1)


@dataclass
class Skew:
    """What is left of a host's offset after the zone."""

    host: str
    seconds: float
    evidence: list[Record]
    pairs: int = 0


class Clocks:
    def __init__(self, hosts: Mapping[str, Host]) -> None:
        self._hosts = hosts
        self.steps: dict[Clock, Steps] = {}
        self.skews: list[Skew] = []
        self.set_since: set[Span] = set()
        """The activations from before a live host's clock was set."""
        self._repeats: dict[Origin, Repeat] = {}
        self._constant: dict[Origin, float] = {}
        """The shift of each log that has the same one throughout, as nearly all have."""

    def clock(self, origin: Origin) -> Clock:
        absolute = origin.absolute or origin.kind == AD
        return Clock(origin.host, absolute, origin.kind in (START, STARTER) and self._hosts[origin.host].loose)

    def offset(self, origin: Origin, stamp: float) -> float:
        """The seconds that put a log's clock on the common one, leaving a repeated hour aside."""
        steps = self.steps.get(self.clock(origin), _AS_IT_IS)
        if len(steps) == 1 and origin not in self._repeats:
            self._constant[origin] = steps[0][1]
        return _step_at(steps, stamp)

    def shift(self, origin: Origin, stamp: float) -> float:
        """The seconds to add to a stamp. One that a log holds twice is taken as the first."""
        if origin in self._constant:
            return self._constant[origin]
        back = self._repeats[origin].shift(stamp) if origin in self._repeats else 0
        return back + self.offset(origin, stamp + back)

    def time(self, record: Record) -> float:
        """0 if the record has none."""
        shift = self._constant.get(record.origin)
        if shift == 0 or not record.time:
            return record.time
        if shift is not None:
            return record.time + shift
        local = self._local(record)
        return local + self.offset(record.origin, local)

    def knows_zone(self, origin: Origin) -> bool:
        host = self._hosts.get(origin.host)
        return host is None or host.live or host.zone_known or self.clock(origin).absolute

    def may_hide_a_change(self, origin: Origin, start: float, end: float) -> bool:
        """Whether a log's clock may have gone to or from summer time between two times, and not have shown it."""
        if end - start < _SHORTEST_IN_DOUBT or self.knows_zone(origin):
            return False
        first, last = (local_wall(time - self.shift(origin, time)) for time in (start, end))
        repeat = self._repeats.get(origin)
        shown = local_wall(repeat.start) if repeat and repeat.unknown_zone else math.inf
        return any(abs(night - shown) > DAY for night in nights_of_change(first, last))

    def may_be_an_hour_later(self, record: Record) -> bool:
        """Whether its stamp is of the repeated hour, and is taken as the first for want of a sign of the second."""
        repeat = self._repeats.get(record.origin)
        return bool(repeat and repeat.position == math.inf and repeat.holds(record.time) and record.time < repeat.stamp)

    def _local(self, record: Record) -> float:
        """On its host's clock, had that never been set back."""
        repeat = self._repeats.get(record.origin)
        return repeat.time(record.position, record.time) if repeat else record.time

    def calibrate(self, jobs: JobSpans, names: Names, set_back: Iterable[Record] = ()) -> None:
        """`set_back` holds the first record after each log that steps back as clocks do in autumn."""
        self._fit(jobs, names)
        self._find_repeats(list(set_back))
        if self._repeats:
            self._constant.clear()
            settle_quiet_logs(map(list, jobs.values()), self._repeats, self._time_by_first_fit)
            self._fit(jobs, names)
        if sum(host.live for host in self._hosts.values()) > 1:
            self._undo_settings(jobs, names)

    def _undo_settings(self, jobs: JobSpans, names: Names) -> None:
        """For as long as each run lasted, its execute host's clock is moved to the access point's."""
        found = [each for spans in jobs.values() for each in shifted_activations(spans, self._hosts, names, self.time)]
        for span, ahead in sorted(found, key=lambda each: each[0].first.time):
            self.set_since.add(span)
            steps = self.steps[self.clock(span.origin)]
            start, end, usual = span.first.time - _BEFORE_A_START, span.last.time + _BEFORE_A_START, steps[0][1]
            if steps[-1][0] > start:  # the run before is still going on
                end = max(end, steps.pop()[0])
            steps += [(start, usual - ahead), (end, usual)]
        self._constant.clear()

    def _time_by_first_fit(self, record: Record) -> float:
        return self._local(record) + self.offset(record.origin, record.time)

    def _find_repeats(self, set_back: list[Record]) -> None:
        """A step in one log holds for every host whose clock shows the same time."""
        shown = {record.origin: record for record in set_back}
        latest = {self._wall_offset(each.origin, each.time): each for each in sorted(set_back, key=self._local)}
        for host in self._hosts.values():
            logs = [log for log in host.logs.values() if log.east is None and log.first]
            known = host.zone.repeated(min(log.first for log in logs), max(log.last for log in logs)) if logs else None
            for origin in (log.origin for log in logs):
                if own := shown.get(origin):
                    self._repeats[origin] = Repeat(hour_of(own.time), unknown_zone=True, position=own.position)
                elif start := self._shared_hour(origin, latest):
                    self._repeats[origin] = Repeat(start, unknown_zone=True)
                elif known:
                    self._repeats[origin] = Repeat(known, unknown_zone=False)

    def _shared_hour(self, origin: Origin, set_back: dict[int, Record]) -> float | None:
        host = self._hosts[origin.host]
        if host.live or origin.absolute != host.zone_known:  # its stamps need no zone
            return None
        for wall_offset, record in set_back.items():
            if self._wall_offset(origin, record.time) == wall_offset:
                return hour_of(record.time)
        return None

    def _wall_offset(self, origin: Origin, stamp: float) -> int:
        """The quarter hours by which a log's stamps are ahead of the common clock in UTC."""
        return round((self._hosts[origin.host].zone.offset(stamp) - self.offset(origin, stamp)) / (HOUR / 4))

    def _fit(self, jobs: JobSpans, names: Names) -> None:
        self.steps, self.skews = {}, []
        clocks = {self.clock(log.origin) for host in self._hosts.values() for log in host.logs.values()}
        for clock in sorted(clocks):
            host = self._hosts[clock.host]
            if host.live or "skew" in host.facts:
                skew = host.skew if host.live else host.facts["skew"]
                self.steps[clock] = [(0, -round(skew) if abs(skew) > NOISE else 0)]
                self.skews.append(Skew(host.name, skew, []))
        if len(clocks) > 1 and not clocks <= self.steps.keys():
            self._spread(clocks, jobs, names)
        self._constant.clear()

    def _spread(self, clocks: set[Clock], jobs: JobSpans, names: Names) -> None:
        """From the clocks that are known to their neighbours, the best attested first."""
        clock_of = cache(self.clock)
        exact: dict[Clock, list[_Start]] = defaultdict(list)
        for job_id, spans in jobs.items():
            for span in spans:
                for start in exact_starts(span):
                    exact[clock_of(span.origin)].append((self._local(start), job_id))

        neighbours: dict[Clock, dict[Clock, list[Pair]]] = defaultdict(dict)
        for (one, other), pairs in pairs_by_edge(jobs, clock_of, self._local, names).items():
            neighbours[one][other] = pairs
            neighbours[other][one] = [pair.reversed() for pair in pairs]

        @cache
        def moments(clock: Clock) -> set[tuple[str, int]]:
            return {(job, int(stamp + _step_at(self.steps[clock], stamp))) for stamp, job in exact[clock]}

        best: list[tuple[bool, int, Clock, Clock, list[Pair]]] = []

        def offer_neighbours(known: Clock) -> None:
            for other, pairs in neighbours[known].items():
                if other in clocks and other not in self.steps and (agreeing := vote(pairs)):
                    heapq.heappush(best, (not agreeing[0].exact, -len(agreeing), known, other, agreeing))

        for known in list(self.steps):
            offer_neighbours(known)
        roots = iter(sorted(clocks, key=self._rank_as_root))
        while len(self.steps) < len(clocks):
            if best:
                _, _, known, clock, agreeing = heapq.heappop(best)
                if clock in self.steps:
                    continue
                shift = self._agreed_shift(clock, agreeing)
                self.steps[clock] = self._summer_steps(shift, exact[clock], moments(known))
            else:
                clock = next(root for root in roots if root not in self.steps)
                self.steps[clock] = _AS_IT_IS
            offer_neighbours(clock)

    def _rank_as_root(self, clock: Clock) -> tuple[bool, bool, Clock]:
        """With no clock to go by, stamps that state their zone are trusted first, and then an access point's."""
        return not clock.absolute, clock.execute_side or not self._hosts[clock.host].submits, clock

    def _agreed_shift(self, clock: Clock, agreeing: list[Pair]) -> float:
        middle = agreeing[len(agreeing) // 2]
        offset = self._local(middle.other) - self.time(middle.known)
        zone, skew = round(offset - beyond_zone(offset)), round(beyond_zone(offset))
        if not middle.exact or abs(beyond_zone(offset)) <= NOISE + 1:
            return -zone
        moments = len({pair.known for pair in agreeing})
        self.skews.append(Skew(clock.host, skew, [middle.known, middle.other], moments))
        return -(zone + skew)

    def _summer_steps(self, shift: float, own: list[_Start], known: set[tuple[str, int]]) -> Steps:
        """Where only one of two hosts changes to or from summer time, the offset between them moves by an hour."""
        steps: Steps = []
        for stamp, job in sorted(own):
            for each in shift, shift - HOUR, shift + HOUR:
                second = int(stamp + each)
                if (job, second) in known or any((job, second + noise) in known for noise in _WITHIN_NOISE):
                    if not steps or steps[-1][1] != each:
                        steps.append((stamp - _BEFORE_A_START, each))
                    break
        return steps or [(0, shift)]


def _step_at(steps: Steps, stamp: float) -> float:
    return steps[max(bisect_right(steps, (stamp, WIDEST)) - 1, 0)][1]
