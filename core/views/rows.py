"""A row for each host and each slot."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.collector import Census
from condortop.core.evidence.reader import DaemonReader
from condortop.core.evidence.startd import StartdReader
from condortop.core.give_way import giving_way
from condortop.core.host import OK, Host, LogInfo
from condortop.core.process import Process
from condortop.core.rows import LONG_LIVED_DAEMONS, PROCESSES, DaemonRow, HostRow, LogRow, SlotRow, Spell
from condortop.core.views.view import View
from condortop.core.wording import natural
from condortop.parsers.address import host_in, short, user_in
from condortop.parsers.logs.identify import DAEMONS

_MINUTES = 30
_MOST_RUNS = 200


def host_rows(view: View, jobs: list[Job], now: float) -> list[HostRow]:
    runs: dict[str, list[Attempt]] = defaultdict(list)
    shadows: Counter[str] = Counter()
    for job in giving_way(jobs):
        for attempt in job.attempts:
            # A local or scheduler job says nothing of its access point as a node.
            if attempt.slot or attempt.host != host_in(attempt.schedd) or attempt.shadow:
                for run in attempt.runs:
                    runs[run.host].append(run)
        if job.state == "running" and job.attempts and job.attempts[-1].shadow_pid is not None:
            shadows[job.schedd] += 1
    readers: dict[str, list[DaemonReader]] = defaultdict(list)
    for reader in view.model.readers_of(DaemonReader):
        readers[reader.origin.host].append(reader)
    rows = []
    for name, host in view.hosts.items():
        row = _host_row(view, host, now)
        # The process list is of the present.
        listed = None if view.scope.until or host.status != OK else view.session.process_lists[name].processes
        if versions := [reader.versions[-1] for reader in readers[name] if reader.versions]:
            row.version = max(versions, key=lambda record: record.time).get("version")
        row.daemons = [_daemon_row(reader, listed) for reader in readers[name] if reader.origin.kind in DAEMONS]
        if listed is not None and host.facts.get("sees_daemons"):
            row.running = frozenset(name for name in LONG_LIVED_DAEMONS if _pids_of(name, listed))
        if row.submits:
            row.shadows = shadows[name] if listed is None else sum(process.role == "shadow" for process in listed)
        _count_runs(row, runs[name], now)
        rows.append(row)
    return rows


def _host_row(view: View, host: Host, now: float) -> HostRow:
    feed, client = view.feeds.get(host.name), view.session.clients[host.name]
    return HostRow(
        name=host.name,
        status=host.status,
        error=host.error,
        why_down=client.why_down.without_advice if client.why_down else None,
        live=host.live,
        shipped=host.shipped,
        loose=host.loose,
        given=client.source.given,
        reading=host.status == OK and (not feed or feed.busy or (feed.streaming and not feed.current)),
        transport=host.transport,
        heard=host.heard,
        lag=host.lag,
        zone=_zone(host, now),
        skew=next((skew.seconds for skew in view.model.clocks.skews if skew.host == host.name), host.skew),
        missing=_missing(view, host) if host.status == OK else [],
        submits=host.submits,
        executes=host.executes,
        logs=[_log_row(view, log) for _, log in sorted(host.logs.items()) if log.size],
        shadow_limit=_shadow_limit(host),
        samples={} if view.scope.until else view.session.process_lists[host.name].samples,
    )


def _zone(host: Host, now: float) -> str:
    if not host.zone_known:
        return ""
    east = int(host.zone.offset(now)) // 60
    hours, minutes = divmod(abs(east), 60)
    return f"UTC{'-' if east < 0 else '+'}{hours:02}:{minutes:02}"


def _missing(view: View, host: Host) -> list[str]:
    listing = view.session.process_lists[host.name]
    missing = []
    if host.live and listing.answered and listing.processes is None:
        missing.append(PROCESSES)
    if host.facts.get("only_files"):
        missing.append("HTCondor's tools and settings")
    if not host.zone_known:
        missing.append("zone")
    return missing


def _log_row(view: View, log: LogInfo) -> LogRow:
    first, last = (stamp and stamp + view.model.clocks.shift(log.origin, stamp) for stamp in (log.first, log.last))
    return LogRow(log.origin.kind, log.origin.name, log.origin.path, log.size, first, last)


def _shadow_limit(host: Host) -> int | None:
    """The default is an expression such as MIN({24102, 10000})."""
    limit = re.fullmatch(r"(?i)(?:min\(\{)?([\d, ]{1,60})(?:\}\))?", host.knob("MAX_JOBS_RUNNING"))
    return min(map(int, re.findall(r"\d+", limit[1])), default=None) if limit else None


def _pids_of(daemon: str, processes: list[Process]) -> list[int]:
    return [p.pid for p in processes if p.role == "daemon" and f"condor_{daemon}" in p.command and p.state != "Z"]


def _daemon_row(reader: DaemonReader, processes: list[Process] | None) -> DaemonRow:
    name, said = DAEMONS[reader.origin.kind], reader.facts.get("banner-pid")
    found = _pids_of(name, processes or [])
    pid = said.number("pid") if said else None
    if found and pid not in found:
        pid = found[0]
    restarts = [restart for restart in reader.restarts if restart.before]
    crashes = sum(not restart.clean for restart in restarts)
    return DaemonRow(name, pid, len(restarts), crashes, None if processes is None else bool(found))


def _count_runs(row: HostRow, runs: list[Attempt], now: float) -> None:
    row.runs, row.failed, row.starts = len(runs), sum(run.failed for run in runs), [0] * _MINUTES
    lengths = sorted(seconds for run in runs if (seconds := run.seconds) is not None)
    if lengths:
        row.median_seconds = (lengths[len(lengths) // 2] + lengths[(len(lengths) - 1) // 2]) / 2
    for run in giving_way(runs):
        if run.start and (ago := max(int(now - run.start) // 60, 0)) < _MINUTES:
            row.starts[-1 - ago] += 1


def slot_rows(view: View, jobs: list[Job], processes: list[Process], census: Census | None) -> list[SlotRow]:
    rows = {
        (row.host, row.name): row for reader in view.model.readers_of(StartdReader) for row in _logged(view, reader)
    }
    attempts = [run for job in giving_way(jobs) for attempt in job.attempts for run in attempt.runs if run.slot]
    for attempt in giving_way(sorted(attempts, key=lambda attempt: attempt.seen)):
        if (source := attempt.source) in view.hosts:
            rows.setdefault((source, attempt.slot), SlotRow(source, attempt.slot)).runs.append(attempt)
    for row in rows.values():
        del row.runs[:-_MOST_RUNS]
        if row.runs and row.runs[-1].outcome == "running" and row.state in ("", "Claimed", "Preempting"):
            row.job, row.owner = row.runs[-1].label, row.owner or user_in(row.runs[-1].owner)
    if census:
        _add_ads(view, rows, census)
    for process in processes:
        if process.role == "job" and (used := rows.get((process.host, process.slot))):
            used.cpu, used.memory = (used.cpu or 0) + process.cpu, (used.memory or 0) + process.memory
    return sorted(rows.values(), key=lambda row: (natural(row.host), natural(row.name)))


def _logged(view: View, reader: StartdReader) -> Iterator[SlotRow]:
    """Its slots as StartLog has them."""
    clocks, origin = view.model.clocks, reader.origin
    banner, end = reader.facts.get("banner"), reader.facts.get("exit")
    if end and banner and (end.position < banner.position or reader.is_of_an_earlier_process(end)):
        end = None
    last_fix = max((r.position for r in (banner, reader.facts.get("slots-restored")) if r), default=-1)
    broken = {record.slot for record in reader.noted("slot-broken") if record.position > last_fix}
    for name, slot in reader.slots.items():
        row = SlotRow(origin.host, name, slot.state, slot.activity, owner=user_in(slot.owner))
        row.broken = name in broken
        if end and slot.state != "Delete":
            row.state, row.activity, row.owner, row.since = "Delete", "", "", clocks.time(end)
        elif slot.changed:
            row.since = clocks.time(slot.changed)
        if not view.scope.about_pool:  # only a slot's own screen draws the history
            row.history = [Spell(t + clocks.shift(origin, t), state, activity) for t, state, activity in slot.history]
        yield row


def _add_ads(view: View, rows: dict[tuple[str, str], SlotRow], census: Census) -> None:
    """The collector speaks for a slot of which the logs in view say nothing."""
    names = view.model.names
    for ad in census.ads:
        host = names.source(ad.machine)
        if host is None:
            continue
        row = rows.setdefault((host, ad.slot), SlotRow(host, ad.slot))
        row.broken = row.broken or bool(ad.broken_reason)
        if not row.state or row.since is None:
            row.state, row.activity, row.from_collector = ad.state, ad.activity, True
            row.since = ad.entered and ad.entered - view.hosts[host].skew
            row.owner = row.owner or ad.owner
            schedd, _, rest = ad.global_job_id.partition("#")
            if rest and not row.job:
                is_source = names.source(host_in(schedd))
                row.job = f"{names.schedd_called(schedd) if is_source else short(schedd)}#{rest.partition('#')[0]}"
