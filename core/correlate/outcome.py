"""How an attempt ended, and where that leaves the job. The access point's word counts first."""

from __future__ import annotations

from condortop.core.correlate.clocks import NOISE, Clocks
from condortop.core.correlate.job import Attempt, Job, JobState, Outcome
from condortop.core.evidence.schedd import STARTS
from condortop.core.evidence.span import Role, Span, all_of, first_of, last_of
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import ShapeName, shapes

Ending = tuple[Outcome, Record]
_BY_SHADOW_STATUS: dict[int, Outcome] = {
    100: "exited",
    101: "evicted",
    103: "exited",
    107: "evicted",
    108: "refused",
    111: "removed",
    112: "held",
    113: "removed",
    114: "held",
    115: "exited",
    116: "lost",
}
_REQUEUED = ("evicted", "lost", "refused", "shadow_exception")
_UNDELIVERED = shapes("fatal", "transfer-error", "output-stuck", "lease-over")
_STILL_IDLE = 300


def last_shadow(attempt: Attempt) -> tuple[list[Record], list[Record]]:
    """The SchedLog and ShadowLog marks of the shadow that saw the attempt last."""
    starts = [index for index, record in enumerate(attempt.sched) if record.kind in STARTS]
    runs = [span for span in attempt.spans if span.role == Role.RUN and span.pid in (None, attempt.shadow_pid)]
    return attempt.sched[starts[-1] if starts else 0 :], runs[-1].marks if runs else []


def preemption(attempt: Attempt) -> Record | None:
    """Where the startd began to take the slot from a job that still ran. Every claim ends through Preempting."""
    for record in attempt.startd:
        if record.kind in ("deactivate", "starter-exit", "starter-gone"):
            return None
        if record.kind == "state" and record.get("new").startswith("Preempting"):
            return record if not record.get("old").endswith(("Idle", "Cleaning")) else None
    return None


def told_to_stop(attempt: Attempt) -> Record | None:
    """The starter's order to kill the job. After the job's exit, the same lines are routine."""
    stop = first_of(attempt.starter, "shutdown", "killing", "vacate", "holding", "reaped", "fatal", "start-failed")
    return stop if stop and stop.kind in ("shutdown", "killing", "vacate", "holding") else None


def settle(attempt: Attempt, superseded: bool, submit_side_ends: float, clocks: Clocks) -> None:
    """Fill in the outcome. `submit_side_ends` is the last time of which the access point's logs can speak."""
    ending = _submit_side(attempt, clocks)
    seen_there = _execute_side(attempt)
    if not ending and seen_there and (not attempt.submit_side or clocks.time(seen_there[1]) > submit_side_ends):
        ending = seen_there
    if not ending:
        stale = not attempt.submit_side and all(span.closed for span in attempt.spans)
        attempt.outcome = (
            "unknown" if stale else ("lost" if attempt.submit_side else "unknown") if superseded else "running"
        )
        return
    attempt.outcome, attempt.ending = ending
    attempt.end = clocks.time(attempt.ending)
    if attempt.outcome == "exited":
        results = [*all_of(attempt.shadow + attempt.events, "terminated"), *all_of(attempt.sched, "scheduler-exit")]
        if result := results[0] if results else attempt.reaped:
            attempt.exit_code, attempt.signal = result.number("code"), result.number("signal")
        if attempt.signal is not None:
            attempt.outcome = "signalled"
    elif attempt.outcome == "held":
        attempt.hold_code = _hold_code(attempt)


def _submit_side(attempt: Attempt, clocks: Clocks) -> Ending | None:
    sched, shadow = last_shadow(attempt)
    status = first_of(sched, "shadow-exit", "local-exit") or first_of(shadow, "reported", "exit")
    gone = status or first_of(sched, "shadow-died")
    # A hold or removal some time after the shadow has gone is the idle job's, not this attempt's.
    during = [record for record in sched if not gone or clocks.time(record) <= clocks.time(gone) + NOISE]
    said = shadow + during + attempt.events
    code = status.number("code") if status else None
    accepted = first_of(attempt.shadow, "accepted") or attempt.starter
    candidates: tuple[tuple[Outcome, Record | None], ...] = (
        ("exited", first_of(shadow + attempt.events, "terminated") or first_of(sched, "scheduler-exit")),
        ("exited", first_of(shadow, "put-back") if attempt.reaped and not told_to_stop(attempt) else None),
        ("held", first_of(said, "hold")),
        ("removed", first_of(said, "aborted")),
        ("lost", first_of(sched, "shadow-hung", "shadow-died") or first_of(shadow, "crash")),
        ("refused", None if accepted else first_of(shadow, "refused", "gave-up")),
        ("lost", first_of(said, "reconnect-failed")),
        ("shadow_exception", first_of(shadow, "fatal") or first_of(attempt.events, "shadow-exception")),
    )
    for outcome, record in candidates:
        if record:
            return outcome, record
    if status and code == 102:  # killed on request; only SchedLog tells a hold from a removal
        return "removed" if first_of(sched, "shadow-exit", "local-exit") else "unknown", status
    if status and code is not None:
        outcome = _BY_SHADOW_STATUS.get(code, "shadow_exception")
        return "evicted" if outcome == "refused" and accepted else outcome, status
    evicted = first_of(said, "evicted", "put-back")
    return ("evicted", evicted) if evicted else None


def _execute_side(attempt: Attempt) -> Ending | None:
    reaped, stop = attempt.reaped, told_to_stop(attempt)
    starter_exit = first_of(attempt.startd, "starter-exit")
    over = starter_exit or first_of(attempt.startd, "starter-gone") or first_of(attempt.starter, "exit")
    if reaped and not stop:
        # If the result never reached the access point, the run does not count as it ended here.
        after = attempt.starter[attempt.starter.index(reaped) :]
        return "unknown" if first_of(after, *_UNDELIVERED) else "exited", reaped
    dropped = (r for r in all_of(attempt.startd, "cause") if not over and "no longer recognized" in r.get("reason"))
    if evicted := stop or preemption(attempt) or next(dropped, None):
        return "evicted", reaped or over or evicted
    if starter_exit and starter_exit.get("signal"):
        return "lost", starter_exit
    over = over or first_of(attempt.starter, "fatal", "crash")
    return ("unknown", over) if over else None


def _hold_code(attempt: Attempt) -> int | None:
    for record in all_of(attempt.shadow + attempt.events + attempt.sched, "hold") + all_of(attempt.starter, "vacate"):
        code = 1 if record.get("reason").startswith("via condor_hold") else record.number("hold")
        if code is not None and code < 1000:  # from 1000 on, a code means a requeue
            return code
    return None


def still_rejected(matches: Span, log_ends: float) -> bool:
    """Whether the negotiator was still turning the job down when its log ended. Removal leaves no line."""
    rejections = [record.time for record in all_of(matches.marks, "rejected")][-2:]
    patience = 3 * (rejections[-1] - rejections[0]) + 20 if len(rejections) == 2 else _STILL_IDLE
    return last_of(matches.marks, "matched", "rejected") is last_of(matches.marks, "rejected") and (
        bool(rejections) and log_ends - rejections[-1] <= patience
    )


def state(job: Job, rejected: bool, clocks: Clocks) -> JobState:
    last = job.attempts[-1] if job.attempts else None
    now: JobState = "idle" if rejected else "unknown"
    since = 0.0
    if last:
        now, since = _state_after(last), last.end or last.seen
    if now in ("completed", "running"):
        return now
    later: dict[ShapeName, JobState] = {
        "hold": "held",
        "aborted": "removed",
        "released": "idle",
        "submitted": "idle",
        "matched": "idle",
    }
    for record in sorted(job.marks(Role.QUEUE, Role.EVENTS, Role.MATCHES), key=clocks.time):
        if record.kind in ("hold", "aborted", "released"):
            now = later[record.kind] if clocks.time(record) >= since and now != "removed" else now
        elif (record.kind in later and last and now == "held" and clocks.time(record) > since + 30) or (
            record.kind == "submitted" and not last
        ):
            now = "idle"
    return now


def requeued(attempt: Attempt) -> bool:
    """From 23 the schedd may turn a shadow's eviction into a hold, so ShadowLog alone does not prove a requeue."""
    proven = attempt.sched or attempt.events or (attempt.shadow and attempt.outcome != "evicted")
    return attempt.outcome in _REQUEUED and bool(proven)


def _state_after(attempt: Attempt) -> JobState:
    if attempt.outcome in ("exited", "signalled"):
        return "idle" if first_of(attempt.shadow, "put-back") else "completed"
    if attempt.outcome == "running" or attempt.outcome == "held" or attempt.outcome == "removed":
        return attempt.outcome
    return "idle" if requeued(attempt) else "unknown"
