"""Putting all logs on one clock.

A live host tells its zone and time. Files do not, so their offsets are worked out from moments that two logs
both record, such as `was ACCEPTED` and `Remote job ID is`.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from condortop.core.correlate.names import Names
from condortop.core.evidence.ads import Dossier
from condortop.core.evidence.span import Role, Span, all_of
from condortop.core.host import Host
from condortop.parsers.address import address, split_slot, within
from condortop.parsers.record import AD, START, STARTER, Origin, Record
from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.stamps import HOUR

NOISE = 2
"""Seconds by which two records of one moment differ on agreeing clocks."""
_ZONE_STEP = 900
_WIDEST = 27 * HOUR
_ANCHORS: dict[Role, tuple[ShapeName, ...]] = {
    Role.RUN: ("accepted",),
    Role.QUEUE: ("shadow-started", "shadow-reused"),
    Role.EVENTS: ("executing",),
    Role.ADS: ("executing",),
    Role.MATCHES: ("matched",),
    Role.ACTIVATION: ("job-id",),
    Role.STARTER_RUN: ("banner",),
}
_EXACT = {
    frozenset(roles)
    for roles in ((Role.RUN, Role.ACTIVATION), (Role.RUN, Role.STARTER_RUN), (Role.ACTIVATION, Role.STARTER_RUN))
}


class Clock(NamedTuple):
    """Logs whose stamps need the same correction."""

    host: str
    absolute: bool
    execute_side: bool


class _Pair(NamedTuple):
    difference: float
    exact: bool
    known: Record
    other: Record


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
        self.steps: dict[Clock, list[tuple[float, float]]] = {}
        """From each stamp on, the seconds to add."""
        self.skews: list[Skew] = []
        self._by_origin: dict[Origin, list[tuple[float, float]]] = {}

    def clock(self, origin: Origin) -> Clock:
        absolute = origin.absolute or origin.kind == AD
        return Clock(origin.host, absolute, origin.kind in (START, STARTER) and self._hosts[origin.host].loose)

    def shift(self, origin: Origin, stamp: float) -> float:
        steps = self._by_origin.get(origin)
        if steps is None:
            steps = self._by_origin[origin] = self.steps.get(self.clock(origin), [(0, 0)])
        return steps[0][1] if len(steps) == 1 else steps[max(bisect_right(steps, (stamp, _WIDEST)) - 1, 0)][1]

    def time(self, record: Record) -> float:
        return record.time and record.time + self.shift(record.origin, record.time)

    def calibrate(self, spans_by_job: Iterable[Iterable[Span]], names: Names) -> None:
        clocks = {self.clock(log.origin) for host in self._hosts.values() for log in host.logs.values()}
        for clock in sorted(clocks):
            host = self._hosts[clock.host]
            if host.live or "skew" in host.facts:
                skew = host.skew if host.live else host.facts["skew"]
                self.steps[clock] = [(0, -round(skew) if abs(skew) > NOISE else 0)]
                self.skews.append(Skew(host.name, skew, []))
        if len(clocks) > 1 and clocks - set(self.steps):
            self._spread(clocks, self._pairs(spans_by_job, names))

    def _pairs(self, spans_by_job: Iterable[Iterable[Span]], names: Names) -> dict[tuple[Clock, Clock], list[_Pair]]:
        pairs: dict[tuple[Clock, Clock], list[_Pair]] = defaultdict(list)
        for spans in spans_by_job:
            anchors = [(self.clock(span.origin), span.role, *a) for span in spans for a in _anchors(span, names)][:60]
            for clock, role, record, slot, host in anchors:
                for other_clock, other_role, other, other_slot, other_host in anchors:
                    if (
                        clock == other_clock
                        or abs(other.time - record.time) > _WIDEST
                        or names.differ(host, other_host)
                    ):
                        continue
                    if slot and other_slot and not (within(slot, other_slot) or within(other_slot, slot)):
                        continue
                    if role != other_role:
                        exact = frozenset((role, other_role)) in _EXACT
                        pairs[clock, other_clock].append(_Pair(other.time - record.time, exact, record, other))
        return pairs

    def _spread(self, clocks: set[Clock], pairs: dict[tuple[Clock, Clock], list[_Pair]]) -> None:
        """From the clocks that are known to their neighbours, the best attested first."""
        votes = {edge: vote for edge, found in pairs.items() if (vote := _vote(found))}
        while unknown := clocks - set(self.steps):
            edges = [edge for edge in votes if edge[0] in self.steps and edge[1] in unknown]
            if not edges:
                root = min(
                    unknown, key=lambda c: (not c.absolute, c.execute_side or not self._hosts[c.host].submits, c)
                )
                self.steps[root] = [(0, 0)]
                continue
            edge = max(sorted(edges), key=lambda edge: (votes[edge][0].exact, len(votes[edge])))
            self._adopt(edge[1], votes[edge], pairs[edge])

    def _adopt(self, clock: Clock, agreeing: list[_Pair], pairs: list[_Pair]) -> None:
        middle = agreeing[len(agreeing) // 2]
        offset = middle.other.time - self.time(middle.known)
        skew = round(_beyond_zone(offset)) if middle.exact and abs(_beyond_zone(offset)) > NOISE + 1 else 0
        shift = -(round(offset - _beyond_zone(offset)) + skew)
        if skew:
            self.skews.append(Skew(clock.host, skew, [middle.known, middle.other], len({p.known for p in agreeing})))
        # Where only one of two hosts changes to or from summer time, the offset moves by an hour.
        best: dict[Record, int] = {}
        for pair in pairs:
            hours, rest = divmod(self.time(pair.known) - pair.other.time - shift + NOISE, HOUR)
            if pair.exact and rest <= 2 * NOISE and abs(hours) <= 1 and best.get(pair.other) != 0:
                best[pair.other] = int(hours)
        steps: list[tuple[float, float]] = []
        for record in sorted(best, key=lambda record: record.time):
            if not steps or steps[-1][1] != shift + best[record] * HOUR:
                steps.append((record.time - 5, shift + best[record] * HOUR))
        self.steps[clock] = steps or [(0, shift)]


def _anchors(span: Span, names: Names) -> Iterator[tuple[Record, str, str]]:
    """Records of an attempt's start, each with its slot and execute host."""
    if span.role == Role.STARTER_RUN and span.last.job:  # the local universe has no other host
        return
    marks = [mark for run in span.runs for mark in run.marks] if isinstance(span, Dossier) else span.marks
    for record in all_of(marks, *_ANCHORS.get(span.role, ())):
        if span.role in (Role.ACTIVATION, Role.STARTER_RUN):
            yield record, span.slot, span.origin.host
        else:
            slot, host = split_slot(record.get("slot"))
            startd = address(record.get("startd" if span.role == Role.MATCHES else "address"))
            yield record, slot, names.canonical(host, startd.alias, startd.ip)


def _beyond_zone(seconds: float) -> float:
    return (seconds + _ZONE_STEP / 2) % _ZONE_STEP - _ZONE_STEP / 2


def _vote(pairs: list[_Pair]) -> list[_Pair]:
    """The largest set of pairs that agree on an offset, if it can be believed."""
    exact = [pair for pair in pairs if pair.exact]
    # The other pairs lie a transfer or a negotiation apart: they can tell a zone, and no more.
    usable = exact or [pair for pair in pairs if abs(_beyond_zone(pair.difference)) < 120]
    usable.sort(key=lambda pair: pair.difference)
    differences, width = [pair.difference for pair in usable], NOISE if exact else 120
    ranges = [(bisect_left(differences, d - width), bisect_right(differences, d + width), d) for d in differences]
    if not ranges:
        return []
    low, high, _ = max(ranges, key=lambda r: (r[1] - r[0], -abs(round(_beyond_zone(r[2]))), -abs(r[2])))
    agreeing, left = usable[low:high], abs(_beyond_zone(differences[low]))
    moments = len({pair.known.time for pair in agreeing})
    if exact and moments < 3 and left > 5 and (len(agreeing) < len(usable) or left > 300):
        return []  # more likely two different attempts than a wrong clock
    # A reused shadow's line names no host, so one such pair may be of two schedds' jobs.
    placed = any("shadow-reused" not in (pair.known.kind, pair.other.kind) for pair in agreeing)
    return agreeing if placed or moments >= 3 else []
