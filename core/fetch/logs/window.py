"""What to fetch for the pool or a slot: the recent past, and the beginnings of what is still going on."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from condortop.core.evidence.kinds import evidence_of
from condortop.core.evidence.leads import Running, Window
from condortop.core.host import Host, LogInfo
from condortop.core.need import END_OF_LOG, START_OF_LOG, Moved, Need, Place, Stamp, latest
from condortop.core.scope import Scope
from condortop.parsers.record import MASTER, START
from condortop.parsers.stamps import DAY, HOUR

RECENT = HOUR
RECENT_LINES = 30_000
"""About how much of a live host's log is read when no `--since` is given."""
_STATE_LINES = 2000
_STEP_BACK = 5
"""Seconds by which the stamps of a log that many processes write can be out of order."""


def window_start(scope: Scope, host: Host, log: LogInfo, now: float, tail: int = 0) -> Place:
    """With `tail`, the recent past is that many lines and not the last hour."""
    if scope.since and not log.structured and "focus" not in host.facts:  # a bundle holds only what was needed
        # The zone of files is not known until they are read.
        margin = _STEP_BACK if host.zone_known else DAY + 3 * HOUR
        return Stamp(scope.since + host.skew - margin)
    if scope.since or not host.reads_recent:
        return START_OF_LOG
    if tail or log.structured:
        return Moved(END_OF_LOG, -(tail or RECENT_LINES))
    start = Stamp(min(now, scope.until or now) - RECENT - _STEP_BACK)
    if scope.until:
        return start
    return latest(start, Moved(END_OF_LOG, -RECENT_LINES))


def machine_state(logs: list[LogInfo], now: float) -> Iterator[Need]:
    """What tells whether a machine takes jobs, for a view that does not read its recent past."""
    logs, start = [log for log in logs if log.origin.kind in (START, MASTER)], Moved(END_OF_LOG, -_STATE_LINES)
    yield from before_window(logs, lambda _: start, (), now)
    yield from (Need(log.origin, start) for log in logs)


def before_window(
    logs: list[LogInfo], start: Callable[[LogInfo], Place], processes: Sequence[Running], opened: float
) -> Iterator[Need]:
    """What each kind of evidence needs from before a window that opens at this time."""
    older = [process for process in processes if process.started < opened + 60]
    slots = sorted(({log.slot for log in logs} | {process.slot for process in processes}) - {""})
    for log in logs:
        window = Window(start(log), older, slots)
        if window.start != START_OF_LOG:
            yield from evidence_of(log.origin.kind).leads.before_window(log, window)
