"""Attempts as the execute point saw them: an activation in StartLog with its starter's run."""

from __future__ import annotations

import math
from collections import defaultdict
from operator import attrgetter

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.nameless import HostAndSlot
from condortop.core.correlate.join.sources import Sources
from condortop.core.correlate.timeline import Timeline
from condortop.core.evidence.span import Role, Span, first_of
from condortop.parsers.address import address, split_slot

_SLOWEST_BANNER = 60
_JOB = attrgetter("job")


def execute_attempts(activations: list[Span], starters: list[Span], sources: Sources) -> list[Attempt]:
    if not activations and not starters:
        return []
    clocks = sources.clocks
    by_host: dict[str, list[Span]] = defaultdict(list)
    for starter in starters:
        by_host[starter.origin.host].append(starter)
    named = {host: Timeline(spans, lambda span: clocks.time(span.first)) for host, spans in by_host.items()}
    taken: set[Span | None] = set()
    runs = []
    for activation in activations:
        start, end = _when_its_starter_began(activation, clocks)
        host = activation.origin.host
        candidates = named[host].between(start, end) if host in named else []
        candidates = [span for span in candidates if span not in taken]
        for place in _places(activation):
            for span in sources.nameless.begun(place, clocks, start, end):
                if span.role is Role.STARTER_RUN:
                    candidates.append(span)
        closest = _closest(activation, candidates, clocks)
        taken.add(closest)
        runs.append(attempt_of(activation, closest, clocks))
    runs += [attempt_of(_fragment_of(each, sources), each, clocks) for each in starters if each not in taken]
    for run in runs:
        run.schedd = _submitter(run, sources)
    return runs


def attempt_of(activation: Span | None, starter: Span | None, clocks: Clocks) -> Attempt:
    spans = [span for span in (activation, starter) if span]
    opening = (activation and activation.find("job-id")) or (starter and starter.find("banner"))
    return Attempt(
        startd=activation.marks_so_far() if activation else [],
        starter=starter.marks_so_far() if starter else [],
        spans=spans,
        host=spans[0].origin.host,
        slot=spans[0].slot or spans[-1].slot,
        owner=spans[0].owner,
        starter_pid=spans[-1].pid or spans[0].pid,
        start=clocks.time(opening) if opening else None,
        seen=clocks.time(opening or spans[-1].first),
    )


def _places(activation: Span) -> list[HostAndSlot]:
    """Where its starter may be: in the slot's own StarterLog, or in one whose name gives no slot."""
    host = activation.origin.host
    return [(host, activation.slot), (host, "")] if activation.slot else [(host, "")]


def _when_its_starter_began(activation: Span, clocks: Clocks) -> tuple[float, float]:
    opening = activation.find("job-id")
    earliest = clocks.time(opening) - NOISE if opening else -math.inf
    latest = clocks.time(activation.last) + NOISE if activation.closed else math.inf
    return earliest, latest


def _fragment_of(starter: Span, sources: Sources) -> Span | None:
    """The tail of a starter's activation, whose line with the job's id is not in the log."""
    clocks = sources.clocks
    began, ended = clocks.time(starter.first), clocks.time(starter.last)
    until = ended + _SLOWEST_BANNER if starter.closed else math.inf
    for span in sources.nameless.begun((starter.origin.host, starter.slot), clocks, end=until):
        if span.role is Role.ACTIVATION and span.pid and span.pid == starter.pid:
            earliest, latest = _when_its_starter_began(span, clocks)
            if earliest <= began <= latest:
                return span
    return None


def _closest(activation: Span, starters: list[Span], clocks: Clocks) -> Span | None:
    best, least = None, math.inf
    for starter in starters:
        distance = _distance(activation, starter, clocks)
        if distance < least:
            best, least = starter, distance
    return best


def _distance(activation: Span, starter: Span, clocks: Clocks) -> float:
    """How well a starter that began at the right time fits: 0 by pid, more by time alone, infinite not at all."""
    if starter.slot and activation.slot not in ("", starter.slot):
        return math.inf
    opening = activation.find("job-id")
    if activation.pid and starter.pid:
        if activation.pid != starter.pid:
            return math.inf
        long_gone = starter.closed and clocks.time(starter.last) < clocks.time(activation.first) - _SLOWEST_BANNER
        return math.inf if long_gone and not opening else 0
    delay = clocks.time(starter.first) - clocks.time(opening) if opening else 0
    if starter.job:
        return 1 + abs(delay)
    # With neither pid nor job to go by, only a banner that follows at once on the same slot will do.
    if opening and starter.slot == activation.slot and starter.find("banner") and -1 <= delay < _SLOWEST_BANNER:
        return _SLOWEST_BANNER + abs(delay)
    return math.inf


def _submitter(run: Attempt, sources: Sources) -> str:
    """The access point that the execute side names."""
    if any(map(_JOB, run.starter)) and first_of(run.starter, "job-id"):
        return run.host  # only a local-universe starter has the job's id in its headers
    return sources.names.canonical(*submitter_names(run))


def submitter_names(run: Attempt) -> list[str]:
    """The names and the address by which the execute side knows the access point, the most trusted first."""
    named = first_of(run.starter, "submit-host")
    global_id = first_of(run.startd, "global-id")
    shadow = first_of(run.starter, "shadow-address") or first_of(run.startd, "activate", "alive-refused")
    peer = address(shadow.get("address") if shadow else "")
    schedd = split_slot(global_id.get("schedd"))[1] if global_id else ""
    return list(filter(None, (named.get("host") if named else "", schedd, peer.alias, peer.ip)))
