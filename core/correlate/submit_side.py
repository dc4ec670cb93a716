"""Attempts as the access point saw them: SchedLog, ShadowLog and the event log."""

from __future__ import annotations

from condortop.core.correlate.clocks import NOISE, Clocks
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.names import Names
from condortop.core.evidence.schedd import STARTS
from condortop.core.evidence.span import Span, first_of, last_of
from condortop.parsers.address import address, split_slot, within
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import shapes

REQUESTS = shapes("accepted", "refused", "delayed")
_LEAD_UP = shapes("birthdate", "claim-reused")
_EVENT_ENDINGS = shapes("evicted", "terminated", "shadow-exception", "aborted", "hold", "reconnect-failed")
_EVENTS_OF_A_RUN = shapes(
    "executing",
    "evicted",
    "terminated",
    "shadow-exception",
    "remote-error",
    "disconnected",
    "reconnect-failed",
)


def shadow_attempts(queues: list[Span], runs: list[Span], names: Names, clocks: Clocks) -> list[Attempt]:
    """One for each shadow, but a shadow that only reconnects goes on with the attempt before."""
    stints = [stint for queue in queues for stint in _stints(queue, names.schedd(queue.origin), clocks)]
    for run in runs:
        seen = clocks.time(run.first)
        fitting = [
            stint
            for stint in stints
            if stint.sched
            and not stint.spans
            and stint.sched[0].origin.host == run.origin.host
            and _fits(stint, run, seen)
        ]
        stint = min(fitting, key=lambda stint: abs(stint.seen - seen), default=None)
        if stint is None:
            stints.append(stint := Attempt(run.origin.host, shadow_pid=run.pid, seen=seen))
        stint.shadow, stint.seen = list(run.marks), min(stint.seen, seen)
        stint.spans.append(run)
    attempts: list[Attempt] = []
    for stint in sorted(stints, key=lambda stint: stint.seen):
        before = next((attempt for attempt in reversed(attempts) if attempt.schedd == stint.schedd), None)
        if before and _reconnects(stint):
            before.sched += stint.sched
            before.shadow += stint.shadow
            before.spans += stint.spans
            before.shadow_pid = stint.shadow_pid
        else:
            attempts.append(stint)
    return attempts


def _stints(queue: Span, schedd: str, clocks: Clocks) -> list[Attempt]:
    stints: list[Attempt] = []
    lead_up: list[Record] = []
    for record in queue.marks:
        if record.kind in _LEAD_UP:
            lead_up.append(record)
            continue
        pid = record.number("pid")
        stint = next((s for s in reversed(stints) if pid is None or s.shadow_pid == pid), None)
        if record.kind in STARTS or (pid and not stint):
            stints.append(stint := Attempt(schedd, sched=lead_up, shadow_pid=pid, seen=clocks.time(record)))
            lead_up = []
        if stint:
            stint.sched.append(record)
    return stints


def _fits(stint: Attempt, run: Span, seen: float) -> bool:
    if run.pid is None:
        return abs(stint.seen - seen) <= 5
    # Pids come round again, so one holds only from its start line to its exit line.
    started, ended = first_of(stint.sched, *STARTS), last_of(stint.sched, "shadow-exit", "shadow-died")
    after_start = not started or seen >= stint.seen - 5
    before_end = not ended or seen <= stint.seen + ended.time - (started or stint.sched[0]).time + 5
    return stint.shadow_pid == run.pid and after_start and before_end


def _reconnects(stint: Attempt) -> bool:
    if stint.shadow:
        opening = first_of(stint.shadow, "reconnecting", "starter-lost", *REQUESTS)
        return opening is not None and opening.kind == "reconnecting"
    started = first_of(stint.sched, "shadow-started")
    # A restarted schedd knows the claim's address and owner, but not its slot.
    return started is not None and bool(started.get("owner")) and not started.get("slot")


def event_attempts(events: Span, clocks: Clocks) -> list[Attempt]:
    attempts: list[Attempt] = []
    over = True
    for record in events.marks:
        kind = record.kind
        rerun = record.get("input") or (kind == "executing" and attempts and first_of(attempts[-1].events, "executing"))
        # One failure can be logged thrice: as an error, as an eviction or exception, and as the hold.
        sequel = attempts and kind in _EVENT_ENDINGS and record.time - attempts[-1].events[-1].time <= 3
        # A shadow that could not reconnect logs the eviction only once it has given the startd up.
        sequel = sequel or (attempts and kind == "evicted" and attempts[-1].events[-1].kind == "reconnect-failed")
        if rerun or (over and kind in _EVENTS_OF_A_RUN and not sequel):
            attempts.append(Attempt(seen=clocks.time(record)))
            over = False
        if attempts and (sequel or not over):
            attempts[-1].events.append(record)
            over = over or kind in _EVENT_ENDINGS
    return attempts


def assign_matches(attempts: list[Attempt], matches: list[Record], clocks: Clocks) -> None:
    for attempt in attempts if matches else ():
        earlier = [record for record in matches if clocks.time(record) <= attempt.seen + NOISE]
        attempt.match = next((record for record in reversed(earlier) if _led_to(record, attempt)), None)
        matches = [record for record in matches if record is not attempt.match]


def _led_to(match: Record, attempt: Attempt) -> bool:
    """The negotiator names a request's first job for every slot it hands out, whichever job then runs there."""
    if first_of(attempt.sched, "shadow-reused", "claim-reused"):
        return False
    slot, started = (
        split_slot(match.get("slot"))[0],
        first_of(attempt.sched + attempt.shadow, "shadow-started", "accepted"),
    )
    same_host = not started or address(started.get("address")).ip in ("", address(match.get("startd")).ip)
    return same_host and (not slot or not attempt.slot or within(attempt.slot, slot))
