"""A job's claim events. Where several logs record one happening, the nearest witness stands for it."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Attempt, Hop, Job
from condortop.core.correlate.join.outcome import last_shadow, preemption, put_back, requeued
from condortop.core.evidence.span import Role, all_of, first_of, last_of
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import FieldName, ShapeName

Witnessed = tuple[str, Record, Attempt | None]
TROUBLE = frozenset(
    ("claim-refused", "activation-refused", "preempting", "disconnected", "held", "removed", "requeued")
)
_WHILE_IDLE: dict[str, ShapeName] = {"held": "hold", "removed": "aborted"}
_SUSPENSIONS: dict[ShapeName, FieldName] = {"suspended": "new", "resumed": "old"}


def claim_events(job: Job) -> Iterator[Witnessed]:
    if not job.hops:
        yield from _under_one_id(job)
    told: set[str] = set()
    for hop in reversed(job.hops):
        # A hold or a removal is passed along the chain, and each schedd logs it.
        events = [event for event in _under_one_id(hop.job) if event[2] or event[0] not in told]
        told |= _WHILE_IDLE.keys() & {kind for kind, _, _ in events}
        yield from events
        if witness := _hand_over(hop):
            yield "handed-over", witness, None


def _hand_over(hop: Hop) -> Record | None:
    """By default the router logs a copy only when that ends, so there the copy's first line stands for it."""
    if not hop.witness or hop.witness.is_a("grid-submitted"):
        return hop.witness
    return next(iter(hop.job.marks(Role.QUEUE)), hop.witness)


def _under_one_id(job: Job) -> Iterator[Witnessed]:
    if not job.attempts:
        yield from (("matched", record, None) for record in all_of(job.marks(Role.MATCHES), "matched")[-1:])
    yield from (("claim-refused", record, None) for record in all_of(job.marks(Role.QUEUE), "claim-refused"))
    for attempt in job.attempts:
        for kind, records in _of_attempt(attempt, attempt is not job.attempts[-1]):
            yield from ((kind, record, attempt) for record in records if record)
    # Holds and removals of a job that was not running.
    told = {
        record
        for attempt in job.attempts
        if attempt.outcome in ("held", "removed")
        for record in attempt.sched + attempt.events
    }
    for kind, shape in _WHILE_IDLE.items():
        records = all_of(job.marks(Role.EVENTS), shape) or all_of(job.marks(Role.QUEUE), shape)
        yield from ((kind, record, None) for record in records if record not in told)


def _of_attempt(attempt: Attempt, superseded: bool) -> Iterator[tuple[str, list[Record | None] | list[Record]]]:
    sched, shadow, startd, starter, events = (
        attempt.sched,
        attempt.shadow,
        attempt.startd,
        attempt.starter,
        attempt.events,
    )
    outcome = attempt.outcome
    yield "matched", [attempt.match or first_of(startd, "matched")]
    yield "claimed", [first_of(startd, "owner") or first_of(sched, "claim-reused")]
    yield "shadow-started", all_of(sched, "shadow-started", "shadow-reused") or all_of(shadow, "initializing")
    if outcome == "refused":
        yield "activation-refused", [attempt.ending]
    else:
        activated = first_of(startd, "job-id") or first_of(shadow, "accepted") or first_of(starter, "banner")
        yield "activated", [activated or first_of(events, "transfer", "executing")]
    yield "job-started", [attempt.spawned or first_of(events, "executing")]
    states = all_of(startd, "state")
    for kind, side in _SUSPENSIONS.items():
        changes = [r for r in states if r.get(side) == "Suspended" and r.get("which") == "activity"]
        yield kind, all_of(starter, kind) or changes or all_of(events, kind)
    if outcome not in ("exited", "signalled"):
        yield "preempting", [preemption(attempt)]
    yield "disconnected", list(_disconnections(shadow)) or all_of(events, "disconnected")
    yield "reconnected", all_of(shadow, "reconnected") or all_of(events, "reconnected")
    yield "job-ended", [attempt.reaped or (attempt.ending if outcome in ("exited", "signalled") else None)]
    yield "deactivated", [first_of(startd, "deactivate") or first_of(shadow, "deactivating")]
    last_sched, last_run = last_shadow(attempt)
    if outcome in ("held", "removed"):
        yield outcome, [attempt.ending]
    elif requeued(attempt) or put_back(attempt) or (superseded and outcome == "evicted" and shadow):
        back = first_of(last_sched, "marked-idle") or first_of(last_sched, "shadow-exit", "shadow-died")
        yield "requeued", [back or last_of(last_run, "exit") or attempt.ending]
    released = next(
        (
            record
            for record in states
            if record.get("old").startswith("Preempting/") and not record.get("new").startswith("Preempting")
        ),
        None,
    )
    yield "released", [released or (last_of(last_sched, "match-deleted") if outcome != "running" else None)]


def _disconnections(shadow: list[Record]) -> Iterator[Record]:
    """A shadow that a restarted schedd spawned begins disconnected, without ever losing the starter."""
    connected = True
    for record in all_of(shadow, "starter-lost", "reconnecting", "reconnected"):
        if connected and record.kind != "reconnected":
            yield record
        connected = record.kind == "reconnected"
