"""What to fetch for the pool or a slot: the recent past, and the beginnings of what is still going on."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.span import REACH
from condortop.core.fetch.trace import BANNER
from condortop.core.fetch.want import END, Place, Want, after, at_time, before, latest, moved
from condortop.core.host import Host, LogInfo
from condortop.core.scope import Scope
from condortop.core.snapshot import Process
from condortop.parsers.record import MASTER, SCHED, SHADOW, START, STARTER
from condortop.parsers.stamps import DAY, HOUR

RECENT = HOUR
RECENT_BYTES = 4 << 20
"""How much of a live host's log is read when no `--since` is given."""
_MOST_OLD_SHADOWS = 200
_MOST_ORPHANS = 10


def window_start(scope: Scope, host: Host, log: LogInfo, now: float, tail: int = 0) -> Place:
    """With `tail`, the recent past is that many bytes and not the last hour."""
    if log.structured:
        return moved(END, -RECENT_BYTES) if host.live and not scope.since else 0
    if scope.since:
        # The zone of files is not known until they are read.
        return at_time(host, log, scope.since + host.skew, -5 if host.zone_known else -DAY - 3 * HOUR)
    if not host.live:
        return 0
    if tail:
        return moved(END, -tail)
    stamp = min(now, scope.until or now) - RECENT
    start = at_time(host, log, stamp, -5)
    return start if scope.until else latest(start, moved(END, -RECENT_BYTES))


def before_window(
    scope: Scope, host: Host, logs: list[LogInfo], processes: list[Process], now: float
) -> Iterator[Want]:
    """A three-day job, or a slot that has been idle all weekend, logs nothing in the last hour."""
    if not (host.live or scope.since):
        return
    opened = scope.since or now - RECENT
    old = [process for process in processes if process.started < opened + 60]
    slots = {log.slot for log in host.logs_of(STARTER)} | {process.slot for process in processes}
    for log in logs:
        start, kind = window_start(scope, host, log, now), log.origin.kind
        if kind == START:
            for slot in sorted(slots | {slot.partition("_")[0] for slot in slots}):
                yield from _last_change(log, slot, start) if slot else ()
        elif kind == STARTER:
            yield Want(log, moved(before(start, BANNER), -128), start, most=RECENT_BYTES // 16)
            for orphan in [process for process in old if not process.role][-_MOST_ORPHANS:]:
                then = at_time(host, log, orphan.started + host.skew, 1)
                yield Want(
                    log, moved(before(then, BANNER), -128), {"earliest": [after(then, BANNER), start]}, most=REACH * 16
                )
        elif kind == SHADOW:
            for shadow in [process for process in old if process.role == "shadow"][:_MOST_OLD_SHADOWS]:
                line = before(start, f") ({shadow.pid}): Request to run on", f") ({shadow.pid}): Reconnect SUCCESS")
                yield Want(log, line, moved(line, 1))
        if kind in (SCHED, START, MASTER):
            yield Want(log, before(start, "** $CondorVersion"), start, ("** $Condor",), reach=0)


def _last_change(log: LogInfo, slot: str, start: Place) -> Iterator[Want]:
    owner = before(start, f" {slot}: Remote owner is")
    yield Want(log, owner, start, (f" {slot}: Remote owner is",), reach=0)
    since = latest(before(start, f" {slot}: Got activate_claim"), owner, before(start, f" {slot}: Changing state: "))
    yield Want(log, since, start, (f" {slot}: ", BANNER), reach=0, most=RECENT_BYTES // 16)
