"""How an attempt ended, and where that leaves the job. The access point's word counts first."""

from __future__ import annotations

from collections.abc import Callable

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.job import Attempt, Job, JobState, Outcome
from condortop.core.evidence.schedd import STARTS
from condortop.core.evidence.span import Role, Span, all_of, first_of, last_of
from condortop.parsers.codes import is_by_condor_hold
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import ShapeName, shapes

Ending = tuple[Outcome, Record]
_BY_SHADOW_STATUS: dict[int, Outcome] = {
    100: "exited",
    101: "evicted",
    103: "exited",
    107: "evicted",
    111: "removed",
    112: "held",
    113: "removed",
    114: "held",
    115: "exited",
    116: "lost",
}
_REQUEUED = ("evicted", "lost", "refused", "shadow_exception")
_UNDELIVERED = shapes("fatal", "transfer-error", "output-stuck", "lease-over", "checkpoint-failed")
_KILLED_FOR_MEMORY = shapes("over-memory", "host-out-of-memory")
_ORDERS_TO_STOP = shapes("shutdown", "killing", "vacate", "holding", "removing")
_OWN_FAILURES = shapes("fatal", "start-failed", "script-failed", "container-failed")
_CLAIM_IN_ORDER = shapes("deactivate", "starter-exit", "starter-gone")
_WHILE_QUEUED: dict[ShapeName, JobState] = {"hold": "held", "aborted": "removed", "released": "idle"}
_KILLED, _NOT_STARTED = 102, 108
_STILL_IDLE = 300


def last_shadow(attempt: Attempt) -> tuple[list[Record], list[Record]]:
    """The SchedLog and ShadowLog marks of the shadow that saw the attempt last."""
    started = last_of(attempt.sched, *STARTS)
    sched = attempt.sched[attempt.sched.index(started) :] if started else attempt.sched
    for span in reversed(attempt.spans):
        if span.role is Role.RUN and span.pid in (None, attempt.shadow_pid):
            return sched, span.marks
    return sched, []


def preemption(attempt: Attempt) -> Record | None:
    """Where the startd began to take the slot from a job that still ran. Every claim ends through Preempting."""
    for record in attempt.startd:
        if record.kind in _CLAIM_IN_ORDER:
            return None
        if record.kind == "state" and record.get("new").startswith("Preempting"):
            return record if not record.get("old").endswith(("Idle", "Cleaning")) else None
    return None


def told_to_stop(attempt: Attempt) -> Record | None:
    """The starter's order to kill the job. After the job's exit, the same lines are routine."""
    reaped = attempt.reaped
    for record in attempt.starter:
        if record.kind in _ORDERS_TO_STOP:
            return record
        if record is reaped or record.kind in _OWN_FAILURES:
            break
    return None


def claim_forgotten(attempt: Attempt) -> Record | None:
    """Where a shadow that is still reconnecting found that the startd does not know the claim. It tries on in vain."""
    last = last_of(attempt.shadow, "session-rejected", "reconnected") if attempt.outcome == "running" else None
    return last if last and last.is_a("session-rejected") else None


def is_local(attempt: Attempt) -> bool:
    """Whether its starter ran it in the local universe, where every order comes from the schedd."""
    return any(record.get("universe") == "LOCAL" for record in all_of(attempt.starter, "job-id"))


def put_back(attempt: Attempt) -> Record | None:
    """Where a job that had exited was queued again, as by max_retries. An event log calls that an eviction."""
    for event in attempt.events:
        if event.is_a("evicted") and (event.get("code") or event.get("signal")):
            return event
    return first_of(attempt.shadow, "put-back")


def settle(attempt: Attempt, superseded: bool, submit_side_ends: Callable[[], float], clocks: Clocks) -> None:
    """Fill in the outcome. `submit_side_ends` gives the last time of which the access point's logs can speak."""
    ending = _submit_side(attempt, superseded, clocks)
    if not ending:
        ending = _execute_side(attempt)
        if ending and attempt.submit_side and clocks.time(ending[1]) <= submit_side_ends():
            ending = None
    if not ending:
        attempt.outcome = _without_ending(attempt, superseded)
        return
    attempt.outcome, attempt.ending = ending
    attempt.end = clocks.time(attempt.ending)
    if attempt.outcome == "exited":
        # A shadow's or starter's own exit status, such as 100, says only that the job exited.
        result = _termination(attempt.shadow, attempt.events, attempt.sched)
        _take_result(attempt, result or attempt.process.result or put_back(attempt))
    elif attempt.outcome == "held":
        attempt.hold_code = _hold_code(attempt)


def settle_node(node: Attempt, attempt: Attempt, clocks: Clocks) -> None:
    """A node of a parallel job ends with its attempt, unless it exited by itself."""
    node.schedd, node.job = attempt.schedd, attempt.job
    if node.reaped and not told_to_stop(node):
        node.outcome, node.ending, node.end = "exited", node.reaped, clocks.time(node.reaped)
        _take_result(node, node.process.result)
    else:
        node.outcome, node.ending, node.end = attempt.outcome, attempt.ending, attempt.end
        node.exit_code, node.signal, node.hold_code = attempt.exit_code, attempt.signal, attempt.hold_code


def _without_ending(attempt: Attempt, superseded: bool) -> Outcome:
    if attempt.submit_side:
        return "lost" if superseded else "running"
    is_ending = first_of(attempt.startd, "deactivate") or first_of(attempt.starter, *_OWN_FAILURES, "skipped")
    return "unknown" if superseded or is_ending or all(span.closed for span in attempt.spans) else "running"


def _termination(shadow: list[Record], events: list[Record], sched: list[Record]) -> Record | None:
    return first_of(shadow, "terminated") or first_of(events, "terminated") or first_of(sched, "scheduler-exit")


def _take_result(attempt: Attempt, result: Record | None) -> None:
    if result:
        attempt.exit_code, attempt.signal = result.number("code"), result.number("signal")
    if attempt.signal is not None:
        attempt.outcome = "signalled"


def _submit_side(attempt: Attempt, superseded: bool, clocks: Clocks) -> Ending | None:
    """The weightiest of the access point's words comes first."""
    sched, shadow = last_shadow(attempt)
    if record := _stopped_by_the_schedd(sched):
        return "held" if record.is_a("hold") else "removed", record
    if record := _termination(shadow, attempt.events, sched):
        return "exited", record
    if (record := put_back(attempt)) and not told_to_stop(attempt):
        return "exited", record

    status = first_of(sched, "shadow-exit", "local-exit") or first_of(shadow, "reported", "exit")
    accepted = bool(first_of(attempt.shadow, "accepted") or attempt.starter)
    if status and status.number("code") == _NOT_STARTED and not accepted and first_of(shadow, "delayed"):
        return "refused", first_of(shadow, "gave-up") or status  # even if the job was held meanwhile
    gone = status or first_of(sched, "shadow-died")
    # A hold or removal some time after the shadow has gone is the idle job's, not this attempt's.
    during = [record for record in sched if not gone or clocks.time(record) <= clocks.time(gone) + NOISE]
    said = shadow + during + attempt.events
    if record := first_of(said, "hold"):
        return "held", record
    if record := first_of(said, "aborted"):
        return "removed", record
    if record := first_of(sched, "shadow-hung", "shadow-died") or first_of(shadow, "crash"):
        # A schedd that shuts down kills its shadows, so that their jobs run on until it is back.
        runs_on = first_of(sched, "shadow-signalled") and not superseded and not _execute_side(attempt)
        return None if runs_on and record.kind == "shadow-died" else ("lost", record)
    if not accepted and (record := first_of(shadow, "refused", "gave-up")):
        return "refused", record
    if record := first_of(said, "reconnect-failed"):
        return "lost", record
    if record := first_of(shadow, "fatal") or first_of(attempt.events, "shadow-exception"):
        return "shadow_exception", record
    if status and status.number("code") is not None:
        return _by_status(status, accepted, has_whole_schedlog=first_of(sched, *STARTS) is not None), status
    if record := first_of(said, "evicted", "put-back"):
        return "evicted", record
    record = first_of(attempt.events, "exec-failed")
    return ("unknown", record) if record else None


def _stopped_by_the_schedd(sched: list[Record]) -> Record | None:
    """The hold or removal for which the schedd signalled a scheduler universe job. Its exit only follows from that."""
    gone = first_of(sched, "scheduler-exit")
    return last_of(sched[: sched.index(gone)], "hold", "aborted") if gone else None


def _by_status(status: Record, accepted: bool, has_whole_schedlog: bool) -> Outcome:
    code = status.number("code") or 0
    if code == _KILLED:  # on request; it was a removal only if SchedLog would have shown a hold
        return "removed" if has_whole_schedlog and status.is_a("shadow-exit", "local-exit") else "unknown"
    if code == _NOT_STARTED:
        return "evicted" if accepted else "refused"
    return _BY_SHADOW_STATUS.get(code, "shadow_exception")


def _execute_side(attempt: Attempt) -> Ending | None:
    reaped, stop = attempt.reaped, told_to_stop(attempt)
    starter_exit = first_of(attempt.startd, "starter-exit")
    over = starter_exit or first_of(attempt.startd, "starter-gone") or first_of(attempt.starter, "exit")
    if checkpoint := first_of(attempt.starter, "checkpoint-stop"):
        return "evicted", checkpoint
    if reaped and not stop:
        # If the result never reached the access point, the run does not count as it ended here.
        after = attempt.starter[attempt.starter.index(reaped) :]
        if first_of(after, *_KILLED_FOR_MEMORY):
            return "evicted", reaped  # only the schedd knows whether it was then held or queued again
        return "unknown" if first_of(after, *_UNDELIVERED) else "exited", reaped
    if stop and stop.is_a("holding", "removing") and is_local(attempt):
        return "held" if stop.is_a("holding") else "removed", reaped or stop
    if stop and attempt.is_parallel and not preemption(attempt):
        return "unknown", reaped or over or stop  # the shadow stops the other nodes whenever the first one ends
    if evicted := stop or preemption(attempt) or (None if over else _claim_dropped(attempt)):
        return "evicted", reaped or over or evicted
    if starter_exit and starter_exit.get("signal"):
        return "lost", starter_exit
    over = over or first_of(attempt.starter, "fatal", "crash")
    return ("unknown", over) if over else None


def _claim_dropped(attempt: Attempt) -> Record | None:
    causes = all_of(attempt.startd, "cause")
    return next((record for record in causes if "no longer recognized" in record.get("reason")), None)


def _hold_code(attempt: Attempt) -> int | None:
    for record in all_of(attempt.shadow + attempt.events + attempt.sched, "hold") + all_of(attempt.starter, "vacate"):
        code = record.number("hold")
        if not code and is_by_condor_hold(record.get("reason")):
            return 1
        if code is not None and code < 1000:  # from 1000 on, a code means a requeue
            return code
    return None


def still_rejected(matches: Span, log_ends: float) -> bool:
    """Whether the negotiator was still turning the job down when its log ended. Removal leaves no line."""
    verdict = last_of(matches.marks, "matched", "rejected")
    if verdict is None or verdict.kind == "matched":
        return False
    times = [record.time for record in all_of(matches.marks, "rejected")]
    patience = 3 * (times[-1] - times[-2]) + 20 if len(times) > 1 else _STILL_IDLE
    return log_ends - verdict.time <= patience


def state(job: Job, rejected: bool, clocks: Clocks) -> JobState:
    """Where the last attempt left the job, and then what the queue did with it."""
    last = job.attempts[-1] if job.attempts else None
    now: JobState = "idle" if rejected else "unknown"
    since = 0.0
    if last:
        now = _state_after(last)
        since = last.seen if last.outcome == "refused" else last.end or last.seen
    if now in ("completed", "running"):
        return now
    for record in sorted(job.marks(Role.QUEUE, Role.EVENTS, Role.MATCHES), key=clocks.time):
        if record.kind in _WHILE_QUEUED:
            if clocks.time(record) >= since and now != "removed":
                now = _WHILE_QUEUED[record.kind]
        elif record.kind == "submitted" and not last:
            now = "idle"
        elif record.kind == "matched" and last and now == "held" and clocks.time(record) > since + 30:
            now = "idle"  # it was released, which SchedLog need not say
    return now


def requeued(attempt: Attempt) -> bool:
    """From 23 the schedd may turn a shadow's eviction into a hold, so ShadowLog alone does not prove a requeue."""
    proven = attempt.sched or attempt.events or (attempt.shadow and attempt.outcome != "evicted")
    return attempt.outcome in _REQUEUED and bool(proven)


def _state_after(attempt: Attempt) -> JobState:
    if attempt.outcome in ("exited", "signalled"):
        if not attempt.submit_side:  # the access point may have held it or queued it again
            return "unknown"
        return "idle" if put_back(attempt) else "completed"
    if attempt.outcome == "running" or attempt.outcome == "held" or attempt.outcome == "removed":
        return attempt.outcome
    return "idle" if requeued(attempt) else "unknown"
