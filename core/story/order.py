"""The order of a job's lines within one second.

Logs give whole seconds, and most of an attempt's start happens within one. So each line gets a rank from its attempt
and from its step in that attempt, and a cause sorts before its effect in another log.
"""

from __future__ import annotations

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.join.outcome import told_to_stop
from condortop.parsers.record import EVENT, SCHED, SHADOW, START, STARTER, Record
from condortop.parsers.shapes.names import ShapeName, shapes

_ORDERED_TO_STOP: frozenset[ShapeName] = frozenset()
"""Stands in `_STEPS` for the shapes of `_STOPPING` where the job was still running, so that they caused its end."""
_STOPPING = shapes("deactivating", "deactivate", "shutdown")

# The steps of an attempt, in the order in which they cause each other.
_STEPS = (
    (START, shapes("match-notice", "matched", "request-accepted", "owner")),
    (SCHED, shapes("birthdate", "claim-reused", "shadow-started", "shadow-reused", "local-started")),
    (SHADOW, shapes("banner-rule", "switching", "initializing")),
    (START, shapes("activate", "job-id", "activate-refused")),
    (SHADOW, shapes("accepted", "refused", "delayed")),
    (STARTER, shapes("banner-rule", "banner")),
    (EVENT, shapes("transfer")),
    (STARTER, shapes("spawned")),
    (EVENT, shapes("executing")),
    (SHADOW, _ORDERED_TO_STOP),
    (START, _ORDERED_TO_STOP),
    (START, shapes("cause")),
    (STARTER, _ORDERED_TO_STOP),
    (STARTER, shapes("killing", "vacate", "holding", "removing")),
    (STARTER, shapes("reaped", "fatal", "start-failed")),
    (SHADOW, shapes("deactivating")),
    (START, shapes("deactivate")),
    (STARTER, shapes("shutdown", "exit")),
    (START, shapes("starter-exit", "starter-gone")),
    (SHADOW, shapes("terminated", "evicted", "hold", "fatal", "reported", "exit")),
    (EVENT, shapes("terminated", "evicted", "hold", "shadow-exception", "aborted")),
    (SCHED, shapes("shadow-exit", "shadow-died", "local-exit", "match-deleted")),
)
_RANKS_AN_ATTEMPT = len(_STEPS) + 1
LAST_RANK = 1 << 30
"""For what only reports on the daemons' doings afterwards, as DAGMan and the ads do."""
_STEP_OF_SHAPE = {(log, name): step for step, (log, names) in enumerate(_STEPS, 1) for name in names}
_STEP_OF_STOP = {log: step for step, (log, names) in enumerate(_STEPS, 1) if names is _ORDERED_TO_STOP}
_FIRST_STEP = {log: _STEP_OF_SHAPE[log, "banner-rule"] for log in (SHADOW, STARTER)}


def rank_in_attempt(record: Record, attempt: Attempt, index: int, rank_before: int) -> int:
    """`index` is the attempt's. `rank_before` is that of the log's previous line, and a log never goes back."""
    before_activation = rank_before % _RANKS_AN_ATTEMPT < _STEP_OF_SHAPE[START, "activate"]
    step = _step(record, attempt)
    if record.is_a("cause") and before_activation:
        step = 0  # a change of state while the claim is set up, not the cause of the job's end
    return max(rank_before, index * _RANKS_AN_ATTEMPT + step)


def rank_of_match(job: Job, time: float) -> int:
    """The negotiator's match comes just before the attempt that it leads to."""
    earlier_attempts = sum(attempt.seen < time - 1 for attempt in job.attempts)
    return earlier_attempts * _RANKS_AN_ATTEMPT


def _step(record: Record, attempt: Attempt) -> int:
    log = record.origin.kind
    if record.kind in _STOPPING and told_to_stop(attempt):
        return _STEP_OF_STOP.get(log, 0)
    return _STEP_OF_SHAPE.get((log, record.kind), _FIRST_STEP.get(log, 0))
