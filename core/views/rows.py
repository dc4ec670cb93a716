"""A row for each host and each slot."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import TYPE_CHECKING

from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.reader import DaemonReader
from condortop.core.evidence.startd import StartdReader
from condortop.core.host import OK, Host
from condortop.core.snapshot import DaemonRow, HostRow, LogRow, Process, SlotRow, Spell
from condortop.core.wording import natural
from condortop.parsers.address import short, split_slot
from condortop.parsers.identify import DAEMONS

if TYPE_CHECKING:
    from condortop.core.views.view import View

_MINUTES = 30
_MOST_RUNS = 200


def host_rows(view: View, jobs: list[Job], now: float) -> list[HostRow]:
    runs: dict[str, list[Attempt]] = defaultdict(list)
    for job in jobs:
        for attempt in job.attempts:
            runs[attempt.host].append(attempt)
    readers: dict[str, list[DaemonReader]] = defaultdict(list)
    for reader in view.model.readers_of(DaemonReader):
        readers[reader.origin.host].append(reader)
    shadows: dict[str, int] = defaultdict(int)
    for job in jobs:
        shadows[job.schedd] += job.state == "running" and job.attempts[-1].shadow_pid is not None
    rows = []
    for name, host in view.hosts.items():
        row, listed = _host_row(view, host, now), view.session.process_lists[name].processes
        versions = [reader.facts["version"] for reader in readers[name] if "version" in reader.facts]
        row.version = max(versions, key=lambda record: record.time).get("version") if versions else ""
        row.daemons = [_daemon_row(r, listed) for r in readers[name] if r.origin.kind in DAEMONS]
        if row.submits:
            row.shadows = sum(p.role == "shadow" for p in listed) if listed is not None else shadows[name]
        _count_runs(row, runs[name], now)
        rows.append(row)
    return rows


def _host_row(view: View, host: Host, now: float) -> HostRow:
    feed, listing, shift = view.feeds.get(host.name), view.session.process_lists[host.name], view.model.clocks.shift
    logs = [
        LogRow(
            log.origin.kind,
            log.origin.name,
            path,
            log.size,
            *(t and t + shift(log.origin, t) for t in (log.first, log.last)),
        )
        for path, log in sorted(host.logs.items())
        if log.state["files"]
    ]
    east = int(host.zone.offset(now)) // 60
    lacks = ["processes"] * (host.live and listing.answered and listing.processes is None)
    lacks += ["HTCondor's tools and settings"] * ("SFTP" in host.transport) + ["zone"] * (not host.zone_known)
    # The default is an expression such as MIN({24102, 10000}).
    limit = re.fullmatch(r"(?i)(?:min\(\{)?([\d, ]{1,60})(?:\}\))?", host.knob("MAX_JOBS_RUNNING"))
    return HostRow(
        host.name,
        host.status,
        host.error,
        host.live,
        view.session.peers[host.name].source.given,
        host.status == OK and (not feed or feed.busy or (feed.streaming and not feed.current)),
        host.transport,
        host.heard,
        host.lag,
        zone=f"UTC{'-' if east < 0 else '+'}{abs(east) // 60:02}:{abs(east) % 60:02}" if host.zone_known else "",
        skew=next((skew.seconds for skew in view.model.clocks.skews if skew.host == host.name), host.skew),
        lacks=lacks if host.status == OK else [],
        submits=host.submits,
        executes=host.executes,
        logs=logs,
        shadow_limit=min(map(int, re.findall(r"\d+", limit[1])), default=None) if limit else None,
    )


def _daemon_row(reader: DaemonReader, processes: list[Process] | None) -> DaemonRow:
    name, said = DAEMONS[reader.origin.kind], reader.facts.get("banner-pid")
    found = [p.pid for p in processes or () if p.role == "daemon" and f"condor_{name}" in p.command and p.state != "Z"]
    logged = said.number("pid") if said else None
    restarts = [restart for restart in reader.restarts if restart.before]
    crashes = sum(not restart.clean for restart in restarts)
    pid = logged if logged in found or not found else found[0]
    return DaemonRow(name, pid, len(restarts), crashes, None if processes is None else bool(found))


def _count_runs(row: HostRow, runs: list[Attempt], now: float) -> None:
    row.runs, row.failed, row.starts = len(runs), sum(run.failed for run in runs), [0] * _MINUTES
    lengths = sorted(seconds for run in runs if (seconds := run.seconds) is not None)
    row.median_seconds = (lengths[len(lengths) // 2] + lengths[(len(lengths) - 1) // 2]) / 2 if lengths else None
    for run in runs:
        if run.start and (ago := max(int(now - run.start) // 60, 0)) < _MINUTES:
            row.starts[-1 - ago] += 1


def slot_rows(view: View, jobs: list[Job], processes: list[Process], ads: list[dict[str, str]]) -> list[SlotRow]:
    rows: dict[tuple[str, str], SlotRow] = {}
    clocks = view.model.clocks
    for reader in view.model.readers_of(StartdReader):
        host = reader.origin.host
        for name, slot in reader.slots.items():
            changes = () if view.scope.about_pool else slot.history  # only a slot's own screen draws them
            history = [Spell(t + clocks.shift(reader.origin, t), state, activity) for t, state, activity in changes]
            since = clocks.time(slot.changed) if slot.changed else None
            owner = slot.owner.partition("@")[0]
            rows[host, name] = SlotRow(host, name, slot.state, slot.activity, since, owner=owner, history=history)
    for attempt in sorted((a for job in jobs for a in job.attempts if a.slot), key=lambda attempt: attempt.seen):
        source = next((span.origin.host for span in attempt.spans if span.slot), attempt.host)
        if source in view.hosts:
            rows.setdefault((source, attempt.slot), SlotRow(source, attempt.slot)).runs.append(attempt)
    for row in rows.values():
        del row.runs[:-_MOST_RUNS]
        if row.runs and row.runs[-1].outcome == "running" and row.state in ("", "Claimed", "Preempting"):
            row.job, row.owner = row.runs[-1].label, row.owner or row.runs[-1].owner.partition("@")[0]
    _add_ads(view, rows, ads)
    for process in processes:
        if process.role == "job" and (used := rows.get((process.host, process.slot))):
            used.cpu, used.memory = (used.cpu or 0) + process.cpu, (used.memory or 0) + process.memory
    return sorted(rows.values(), key=lambda row: (natural(row.host), natural(row.name)))


def _add_ads(view: View, rows: dict[tuple[str, str], SlotRow], ads: list[dict[str, str]]) -> None:
    """The collector speaks for a slot until its log says something later."""
    names = view.model.names
    for ad in ads:
        host, name = names.source(ad["Machine"]), split_slot(ad["Name"])[0]
        entered = float(ad["EnteredCurrentActivity"]) if ad["EnteredCurrentActivity"].isdecimal() else None
        if host is None:
            continue
        row = rows.setdefault((host, name), SlotRow(host, name))
        if not row.state or row.since is None:
            row.state, row.activity, row.from_collector = ad["State"], ad["Activity"], True
            row.since = entered and entered - view.hosts[host].skew
        if (row.state, row.activity) == (ad["State"], ad["Activity"]) and row.from_collector:
            schedd, _, rest = ad["GlobalJobId"].partition("#")
            running = f"{names.source(schedd) or short(schedd)}#{rest.partition('#')[0]}" if rest else ""
            row.job, row.owner = row.job or running, row.owner or ad["RemoteOwner"].partition("@")[0]
