"""Where and when the access point says that an attempt ran."""

from __future__ import annotations

import math
import re
import sys
from collections.abc import Iterable

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.sources import Sources
from condortop.core.evidence.span import all_of, first_of, last_of
from condortop.parsers.address import address, split_slot, startd_name, user_in
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import FieldName, shapes

REQUESTS = shapes("accepted", "refused", "delayed")
_GIVES_ADDRESS = REQUESTS | shapes("executing", "transfer", "shadow-started", "claim-reused", "match-deleted")
_ERROR_FROM = re.compile(r"Error from ([^\s@]{1,200}@\S{1,400}):")


def locate(attempt: Attempt, sources: Sources) -> None:
    """Fill in the host, slot, owner and start from the access point's records."""
    sched, shadow, events = attempt.sched, attempt.shadow, attempt.events
    said = [*all_of(shadow, *REQUESTS), *all_of(events, "executing"), *shadow, *events, *sched]
    slot = first_value(said, "slot") or _slot_in_an_error(shadow)
    attempt.slot, host = split_slot(slot)
    attempt.startd_name = startd_name(slot)
    located = first_of(said, *_GIVES_ADDRESS)
    startd = address(located.get("address") if located else "")
    attempt.host = sources.names.canonical(host, startd.alias, startd.ip)
    if local := first_of(sched, "local-started", "local-exit", "scheduler-exit"):
        attempt.host, attempt.shadow_pid = local.origin.host, None
        if local.kind == "scheduler-exit":
            attempt.job_pid = local.number("pid")
        else:
            attempt.starter_pid = local.number("pid")
    attempt.owner = user(first_value(sched, "owner"))
    start = first_of(shadow, "accepted") or first_of(events, "transfer", "executing")
    if not start and not first_of(shadow, "reconnecting"):
        start = first_of(sched + shadow, "shadow-started", "shadow-reused", "local-started", "initializing")
    attempt.start = sources.clocks.time(start) if start else None


def first_value(records: Iterable[Record], field: FieldName) -> str:
    for record in records:
        if value := record.get(field):
            return value
    return ""


def user(submitter: str) -> str:
    """Parallel jobs are matched in the name of the dedicated scheduler, which is no job's owner."""
    return "" if submitter.startswith("DedicatedScheduler") else sys.intern(submitter)


def user_of(submitter: str) -> str:
    """`group_physics.alice@example.org` is alice, whichever accounting group she uses."""
    return user_in(submitter).rpartition(".")[2]


def _slot_in_an_error(shadow: list[Record]) -> str:
    for record in all_of(shadow, "hold", "fatal"):
        if found := _ERROR_FROM.search(record.get("reason")):
            return found[1]
    return ""


def last_word(attempt: Attempt) -> Record | None:
    """The record after which the access point has no more to say of an attempt."""
    return (
        last_of(attempt.shadow, "exit", "reported", "fatal")
        or last_of(attempt.sched, "shadow-exit", "shadow-died")
        or last_of(attempt.events, "terminated", "evicted", "hold", "shadow-exception", "reconnect-failed")
    )


def lifetime(attempt: Attempt, clocks: Clocks) -> tuple[float, float]:
    """From when to when it lived on the access point. An end that the logs do not show is infinite."""
    began = attempt.seen if attempt.start or first_of(attempt.sched, "shadow-started") else -math.inf
    over = last_word(attempt)
    return began, clocks.time(over) if over else math.inf


def seconds_outside(attempt: Attempt, time: float, clocks: Clocks) -> float:
    began, ended = lifetime(attempt, clocks)
    return max(began - time, time - ended, 0)


def was_refused(attempt: Attempt) -> bool:
    if not attempt.shadow:
        return any(record.get("code") == "108" for record in all_of(attempt.sched, "shadow-exit"))
    if first_of(attempt.shadow, "accepted"):
        return False
    return first_of(attempt.shadow, "refused", "gave-up", "delayed") is not None
