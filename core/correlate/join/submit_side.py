"""Attempts as the access point's daemons saw them: SchedLog, ShadowLog and the negotiator's matches."""

from __future__ import annotations

import math
from collections.abc import Callable
from operator import attrgetter

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.location import REQUESTS, locate
from condortop.core.correlate.join.sources import Sources
from condortop.core.correlate.timeline import Timeline
from condortop.core.evidence.schedd import STARTS
from condortop.core.evidence.span import Span, first_of, last_of
from condortop.parsers.address import address, split_slot, within
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import shapes

when_seen: Callable[[Attempt], float] = attrgetter("seen")
_LEAD_UP = shapes("birthdate", "claim-reused")
_SLOWEST_SHADOW = 5
"""Seconds between the schedd's line about a shadow and the shadow's own."""
_MOST_UNUSED_MATCHES = 200


def shadow_attempts(queues: list[Span], runs: list[Span], sources: Sources) -> list[Attempt]:
    """One for each shadow, but a shadow that only reconnects goes on with the attempt before."""
    by_host: dict[str, list[Attempt]] = {}
    stints: list[Attempt] = []
    for queue in queues:
        found = _stints(queue, sources.names.schedd(queue.origin), sources.clocks)
        by_host.setdefault(queue.origin.host, []).extend(found)
        stints += found
    timelines = {host: Timeline(found, when_seen) for host, found in by_host.items()}
    for run in runs:
        seen = sources.clocks.time(run.first)
        timeline = timelines.get(run.origin.host)
        stint = _stint_of(run, seen, timeline, sources.clocks) if timeline else None
        if stint is None:
            stint = Attempt(schedd=run.origin.host, shadow_pid=run.pid, seen=seen)
            stints.append(stint)
        stint.shadow, stint.seen = run.marks_so_far(), min(stint.seen, seen)
        stint.spans.append(run)
    attempts = _with_reconnections(stints)
    for attempt in attempts:
        locate(attempt, sources)
    return attempts


def _stints(queue: Span, schedd: str, clocks: Clocks) -> list[Attempt]:
    """A job's SchedLog marks, divided among its shadows."""
    stints: list[Attempt] = []
    by_pid: dict[int | None, Attempt] = {}
    """The latest stint of each shadow. Under None, the latest of all, which takes the lines that name no pid."""
    lead_up: list[Record] = []
    order: Record | None = None
    """A hold or removal that is in force. SchedLog names a scheduler universe job's pid only once it has ended."""
    for record in queue.marks:
        kind = record.kind
        if kind in ("hold", "aborted"):
            order = record
        elif kind in ("released", "birthdate"):
            order = None
        elif kind == "scheduler-exit" and order:
            lead_up, order = [*lead_up, order], None
        if kind in _LEAD_UP:
            lead_up.append(record)
            continue
        pid = record.number("pid")
        if kind in STARTS or (pid and pid not in by_pid):
            stints.append(Attempt(schedd=schedd, sched=lead_up, shadow_pid=pid, seen=clocks.time(record)))
            by_pid[pid] = by_pid[None] = stints[-1]
            lead_up = []
        if pid in by_pid:
            by_pid[pid].sched.append(record)
    return stints


def _stint_of(run: Span, seen: float, stints: Timeline[Attempt], clocks: Clocks) -> Attempt | None:
    best, least = None, math.inf
    for stint in stints.around(seen, _SLOWEST_SHADOW):
        if not stint.spans and abs(stint.seen - seen) < least and _fits(stint, run, seen, clocks):
            best, least = stint, abs(stint.seen - seen)
    return best


def _fits(stint: Attempt, run: Span, seen: float, clocks: Clocks) -> bool:
    if run.pid is None:
        return abs(stint.seen - seen) <= _SLOWEST_SHADOW
    if run.pid != stint.shadow_pid:
        return False
    # Pids come round again, so one holds only from its start line to its exit line.
    began = stint.seen if first_of(stint.sched, *STARTS) else -math.inf
    ended = last_of(stint.sched, "shadow-exit", "shadow-died")
    return began - _SLOWEST_SHADOW <= seen and (not ended or seen <= clocks.time(ended) + _SLOWEST_SHADOW)


def _with_reconnections(stints: list[Attempt]) -> list[Attempt]:
    if len(stints) < 2:
        return stints
    attempts: list[Attempt] = []
    latest: dict[str, Attempt] = {}
    for stint in sorted(stints, key=when_seen):
        before = latest.get(stint.schedd)
        if before and _reconnects(stint):
            before.sched += stint.sched
            before.shadow = before.shadow + stint.shadow
            before.spans += stint.spans
            before.shadow_pid = stint.shadow_pid
        else:
            attempts.append(stint)
            latest[stint.schedd] = stint
    return attempts


def _reconnects(stint: Attempt) -> bool:
    if stint.shadow:
        opening = first_of(stint.shadow, "reconnecting", "starter-lost", *REQUESTS)
        return opening is not None and opening.kind == "reconnecting"
    started = first_of(stint.sched, "shadow-started")
    # A restarted schedd knows the claim's address and owner, but not its slot.
    return started is not None and bool(started.get("owner")) and not started.get("slot")


def assign_matches(attempts: list[Attempt], matches: list[Record], clocks: Clocks) -> None:
    """Give each attempt the last match before it that can have led to it."""
    coming = sorted(matches, key=clocks.time)[::-1]
    unused: list[Record] = []
    for attempt in attempts:
        while coming and clocks.time(coming[-1]) <= attempt.seen + NOISE:
            unused.append(coming.pop())
        del unused[:-_MOST_UNUSED_MATCHES]
        attempt.match = next((record for record in reversed(unused) if _led_to(record, attempt)), None)
        if attempt.match:
            unused.remove(attempt.match)


def _led_to(match: Record, attempt: Attempt) -> bool:
    """The negotiator names a request's first job for every slot it hands out, whichever job then runs there."""
    if first_of(attempt.sched, "shadow-reused", "claim-reused"):
        return False
    started = first_of(attempt.sched + attempt.shadow, "shadow-started", "accepted")
    if started and address(started.get("address")).ip not in ("", address(match.get("startd")).ip):
        return False
    slot, _ = split_slot(match.get("slot"))
    return not slot or not attempt.slot or within(attempt.slot, slot)
