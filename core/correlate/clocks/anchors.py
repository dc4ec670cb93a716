"""Moments that two logs both record, such as `was ACCEPTED` and `Remote job ID is`, and the offset they agree on."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

from condortop.core.correlate.host_names import Names
from condortop.core.evidence.ads import Dossier
from condortop.core.evidence.span import Role, Span, all_of
from condortop.parsers.address import address, split_slot, within
from condortop.parsers.record import Origin, Record
from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.stamps import HOUR

NOISE = 2
"""Seconds by which two records of one moment differ on agreeing clocks."""
WIDEST = 27 * HOUR
EXACT = (Role.RUN, Role.ACTIVATION, Role.STARTER_RUN)
"""These record a start in the same second. The others lie a transfer or a negotiation away from it."""
_ANCHORS: dict[Role, tuple[ShapeName, ...]] = {
    Role.RUN: ("accepted",),
    Role.QUEUE: ("shadow-started", "shadow-reused"),
    Role.EVENTS: ("executing",),
    Role.ADS: ("executing",),
    Role.MATCHES: ("matched",),
    Role.ACTIVATION: ("job-id",),
    Role.STARTER_RUN: ("banner",),
}
_ZONE_STEP = 900
_LOOSELY = 120
_ENOUGH_PAIRS = 1000
_FEW_ANCHORS = 60
_LATEST_ANCHORS = 10


class Clock(NamedTuple):
    """Logs whose stamps need the same correction."""

    host: str
    absolute: bool
    execute_side: bool


Edge = tuple[Clock, Clock]
JobSpans = Mapping[str, Collection[Span]]
"""By job id."""


class Anchor(NamedTuple):
    clock: Clock
    role: Role
    record: Record
    time: float
    slot: str
    host: str
    """Where the attempt ran."""
    is_exact: bool


class Pair(NamedTuple):
    difference: float
    exact: bool
    known: Record
    other: Record

    def reversed(self) -> Pair:
        return Pair(-self.difference, self.exact, self.other, self.known)


def starts(span: Span) -> list[Record]:
    """A span's records of an attempt's start."""
    if span.role is Role.STARTER_RUN and span.last.job:  # the local universe has no other host
        return []
    marks = [mark for run in span.runs for mark in run.marks] if isinstance(span, Dossier) else span.marks
    return all_of(marks, *_ANCHORS.get(span.role, ()))


def exact_starts(span: Span) -> list[Record]:
    return starts(span) if span.role in EXACT else []


def pairs_by_edge(
    jobs: JobSpans,
    clock_of: Callable[[Origin], Clock],
    time_of: Callable[[Record], float],
    names: Names,
) -> dict[Edge, list[Pair]]:
    """For each two clocks, in their sorted order, a bounded sample of the records that may be of one moment."""
    pairs: dict[Edge, list[Pair]] = defaultdict(list)
    sampled: set[frozenset[Origin]] = set()
    for spans in reversed(list(jobs.values())):  # the latest jobs make the sample
        logs = frozenset(span.origin for span in spans)
        if logs in sampled:
            continue
        edges = combinations(sorted(set(map(clock_of, logs))), 2)
        if all(len(pairs.get(edge, ())) >= _ENOUGH_PAIRS for edge in edges):
            sampled.add(logs)
            continue
        anchors = [anchor for span in spans for anchor in _anchors(span, clock_of(span.origin), time_of, names)]
        for group in _comparable_groups(anchors, names):
            for one, other in combinations(sorted(group, key=lambda anchor: anchor.clock), 2):
                if one.clock != other.clock and _may_be_one_moment(one, other, names):
                    exact = one.is_exact and other.is_exact
                    pairs[one.clock, other.clock].append(Pair(other.time - one.time, exact, one.record, other.record))
    return pairs


def _anchors(span: Span, clock: Clock, time_of: Callable[[Record], float], names: Names) -> Iterator[Anchor]:
    records = starts(span)
    is_exact = span.role in EXACT
    if not records and span.role is Role.STARTER_RUN and not span.last.job:  # its banner was rotated away
        records, is_exact = all_of(span.marks, "job-id"), False
    for record in records:
        slot, host = span.slot, span.origin.host
        if span.role not in (Role.ACTIVATION, Role.STARTER_RUN):
            slot, named = split_slot(record.get("slot"))
            startd = address(record.get("startd" if span.role is Role.MATCHES else "address"))
            host = names.canonical(named, startd.alias, startd.ip)
        yield Anchor(clock, span.role, record, time_of(record), slot, host, is_exact)


def _comparable_groups(anchors: list[Anchor], names: Names) -> Iterable[list[Anchor]]:
    """Of a job with many attempts, only the latest on each host are compared with each other."""
    if len(anchors) <= _FEW_ANCHORS:
        return [anchors]
    by_log: dict[tuple[str, Clock, Role], list[Anchor]] = defaultdict(list)
    for anchor in anchors:
        host = "" if names.loose_sources else anchor.host
        by_log[host, anchor.clock, anchor.role].append(anchor)
    by_host: dict[str, list[Anchor]] = defaultdict(list)
    for (host, _, _), found in by_log.items():
        by_host[host] += sorted(found, key=lambda anchor: anchor.time)[-_LATEST_ANCHORS:]
    return by_host.values()


def _may_be_one_moment(one: Anchor, other: Anchor, names: Names) -> bool:
    if one.role is other.role or abs(other.time - one.time) > WIDEST:
        return False
    if names.differ(one.host, other.host):
        # A pilot invents its name. Then only the same slot and the same second, but for the zone, will do.
        unknown = not (names.source(one.host) and names.source(other.host))
        to_the_second = one.is_exact and other.is_exact and abs(beyond_zone(other.time - one.time)) <= NOISE
        return unknown and to_the_second and one.slot == other.slot
    return not (one.slot and other.slot) or within(one.slot, other.slot) or within(other.slot, one.slot)


def beyond_zone(seconds: float) -> float:
    """What is left of an offset after the nearest zone."""
    return (seconds + _ZONE_STEP / 2) % _ZONE_STEP - _ZONE_STEP / 2


def vote(pairs: list[Pair]) -> list[Pair]:
    """The largest set of pairs that agree on an offset, if it can be believed."""
    exact = [pair for pair in pairs if pair.exact]
    # The other pairs can tell a zone, and no more.
    usable = exact or [pair for pair in pairs if abs(beyond_zone(pair.difference)) < _LOOSELY]
    if not usable:
        return []
    usable.sort(key=lambda pair: pair.difference)
    differences = [pair.difference for pair in usable]
    width = NOISE if exact else _LOOSELY

    def near(difference: float) -> slice:
        return slice(bisect_left(differences, difference - width), bisect_right(differences, difference + width))

    def merit(difference: float) -> tuple[int, int, float]:
        """The most votes; then the nearest to a whole zone; then the smallest."""
        found = near(difference)
        return found.stop - found.start, -abs(round(beyond_zone(difference))), -abs(difference)

    agreeing = usable[near(max(dict.fromkeys(differences), key=merit))]
    if len({pair.known.time for pair in agreeing}) >= 3:
        return agreeing
    skew = abs(beyond_zone(agreeing[0].difference))
    if exact and skew > 5 and (len(agreeing) < len(usable) or skew > 300):
        return []  # more likely two different attempts than a wrong clock
    # A reused shadow's line names no host, so one such pair may be of two schedds' jobs.
    placed = any("shadow-reused" not in (pair.known.kind, pair.other.kind) for pair in agreeing)
    return agreeing if placed else []
