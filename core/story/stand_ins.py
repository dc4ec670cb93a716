"""For a pane whose own log has no line of the job: what the histories and the event log know of the same things."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.span import Role, all_of
from condortop.core.line import Line
from condortop.core.story.order import LAST_RANK
from condortop.parsers.record import AD, ERROR_FILE, SCHED, SHADOW, START, STARTER, Record
from condortop.parsers.shapes.names import ShapeName

_WOULD_LOG: dict[str, tuple[ShapeName, ...]] = {
    SCHED: ("submitted", "hold", "released", "aborted"),
    SHADOW: ("disconnected", "reconnected", "reconnect-failed", "shadow-exception", "terminated", "evicted"),
    START: ("executing", "suspended", "resumed", "evicted", "hold", "starter-exit", "startd-ad"),
    STARTER: ("transfer", "executing", "remote-error", "terminated", "error-line"),
}
_MOST_ATTEMPTS = 50


def stand_ins(job: Job, logs: Iterable[str], clocks: Clocks) -> dict[str, list[Line]]:
    """By log, in order of time. Logs with nothing to stand in are left out."""
    told: list[tuple[Record, int | None]] = []
    for index, attempt in list(enumerate(job.attempts))[-_MOST_ATTEMPTS:]:
        told += [(record, index) for record in _of_attempt(attempt)]
    placed = {record for attempt in job.attempts for record in attempt.events + attempt.of(AD)}
    unplaced = [record for record in job.marks(Role.EVENTS) or job.marks(Role.ADS) if record not in placed]
    told += [(record, None) for record in all_of(unplaced, *_WOULD_LOG[SCHED])]
    told.sort(key=lambda each: clocks.time(each[0]))
    lines = []
    for order, (record, its_attempt) in enumerate(told):
        time = clocks.time(record)
        lines.append(Line(record, time, f"from {record.file}", key=(time // 1, LAST_RANK, order), attempt=its_attempt))
    by_log = {log: [line for line in lines if line.record.kind in _WOULD_LOG.get(log, ())] for log in logs}
    return {log: its_lines for log, its_lines in by_log.items() if its_lines}


def _of_attempt(attempt: Attempt) -> Iterator[Record]:
    """An ad repeats the event log, so it is shown only where it adds to it."""
    yield from attempt.events
    said = {(event.kind, event.get("reason")) for event in attempt.events}
    for mark in attempt.of(AD):
        if (mark.kind, mark.get("reason")) not in said and (mark.kind != "executing" or not attempt.events):
            said.add((mark.kind, mark.get("reason")))
            yield mark
    if attempt.startd_run and not all_of(attempt.of(AD), "starter-exit"):
        yield attempt.startd_run.outline()
    if attempt.failed:
        yield from attempt.of(ERROR_FILE)
