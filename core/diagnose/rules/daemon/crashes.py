"""Daemons that crash, or stop on a fatal error."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, pattern_of, quote
from condortop.core.diagnose.finding import ERROR, WARNING, Finding, Incident
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.rules.daemon.all_at_once import Wipeout, wiped_out, wipeouts
from condortop.core.diagnose.rules.daemon.crash_words import REPORT, crash, exception, fatal_words, stacks
from condortop.core.diagnose.rules.daemon.deaths import LONGEST_BACKOFF, Death, deaths_by_daemon
from condortop.core.diagnose.rules.job.connection import is_out_of_touch
from condortop.core.evidence.leads import DAEMON_ENDS
from condortop.core.evidence.reader import DaemonReader
from condortop.core.need import Logs, Moved, Need, Time, at
from condortop.core.wording import plural
from condortop.parsers.address import host_in
from condortop.parsers.logs.notes import frames
from condortop.parsers.record import MASTER, SCHED, START, Record

declare_kind(
    "daemon-crash",
    Topic.DAEMON,
    "It died of a signal, was killed as hung, or restarted with no exit line. It tells how often, which jobs it "
    "affected, whether a process sent the signal, and [what came before](causes.md#patterns)",
    "Its stack dump, the master's lines and mail, a banner with no exit line before it",
    owner_can_fix=False,
)
declare_kind(
    "daemon-exception",
    Topic.DAEMON,
    "It stopped on a fatal error",
    '`ERROR "..." at line`, status 4 or 44',
    owner_can_fix=False,
)


_CUT_SHORT = ("evicted", "lost", "shadow_exception", "unknown")
_SEEN_BY_MASTER = ("died due to", "was killed", "exited with")


def _hit(case: Case, runs: Iterable[Attempt], host: str, daemon: str, times: list[float]) -> list[Attempt]:
    """Those of the runs that were under way at one of the daemon's deaths, whose times are in order."""
    if daemon not in ("schedd", "startd", "master"):
        return []
    loose, hit = case.model.names.is_loose(host), []
    for run in runs:
        executes = daemon != "schedd" and run.host == host
        if loose or executes or (daemon != "startd" and host_in(run.schedd) == host):
            index = bisect_left(times, run.seen)
            if index < len(times) and times[index] <= _until(run, case):
                hit.append(run)
    return hit


def _until(run: Attempt, case: Case) -> float:
    if run.end or run.outcome == "running":
        return (run.end or case.now) + (1 if run.failed else -1)
    return max([run.seen, *(case.time(span.last) for span in run.spans)]) + 60


def _signs_of_death(case: Case) -> Iterator[Need]:
    """On the hosts of the runs: the daemons' ends meanwhile, their last lines, and what the master saw."""
    by_host: dict[str, list[Attempt]] = defaultdict(list)
    loose = [name for name, host in case.model.hosts.items() if host.loose]
    for run in case.attempts:
        for host in {run.host, host_in(run.schedd), *loose} - {""}:
            by_host[host].append(run)
    for host, runs in by_host.items():
        start = Time(min(run.seen for run in runs) // 60 * 60 - 60)
        end = Time(max(_until(run, case) for run in runs) // 60 * 60 + LONGEST_BACKOFF)
        yield Need(Logs(MASTER, host), start, end, (*DAEMON_ENDS, *_SEEN_BY_MASTER), context=True)
        # A run's own lines in these two logs bring the daemon's end with them.
        if not all(run.sched for run in runs):
            yield Need(Logs(SCHED, host), start, end, DAEMON_ENDS, context=True)
        if not all(run.startd for run in runs):
            yield Need(Logs(START, host), start, end, DAEMON_ENDS, context=True)
    for reader in case.model.readers_of(DaemonReader):
        if reader.origin.host in by_host:
            for banner in (at(restart.banner) for restart in reader.restarts if not restart.clean):
                yield Need(reader.origin, Moved(banner, -reader.remembered), Moved(banner, 32))


@host_rule("daemon-crash", "daemon-exception", rank=Rank.FAULT, needs=_signs_of_death)
def daemon_deaths(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    found = deaths_by_daemon(case)
    notes = [record for reader in case.readers for record in reader.noted("backtrace", "obituary")]
    together = list(wipeouts(case, found))
    yield from _of_whole_hosts(case, together)
    told = {death for each in together for death in each.deaths.values()}
    for (host, daemon), deaths in found.items():
        if not case.has_daemon(host, daemon):
            continue
        alike: dict[str, list[Death]] = defaultdict(list)
        for death in deaths:
            if case.covers(death.time) and death not in told:
                alike[pattern_of(fatal_words(death)) if death.exception else ""].append(death)
        for error, group in alike.items():
            hit = _hit(case, case.attempts, host, daemon, [death.time for death in group])
            if case.about_jobs:
                group = [d for d in group if any(run.seen <= d.time <= _until(run, case) for run in hit)]
            if group:
                mailed = [n for n in notes if n.origin.host == host and n.get("daemon") in ("", f"condor_{daemon}")]
                who = f"The {daemon}{_on(case, host, mailed)}"
                finding = exception(who, group) if error else crash(case, who, group, mailed)
                finding.host, finding.count, finding.time = host, len(group), group[-1].time
                finding.jobs, finding.about = list(dict.fromkeys(run.label for run in hit)), (daemon, error)
                finding.incident = _incident(host, {daemon}, [death.time for death in group])
                _add_harm(case, finding, hit)
                yield finding
    if not found and notes and case.about_pool:
        yield _from_mail(case, notes)


def _of_whole_hosts(case: Case, together: list[Wipeout]) -> Iterator[Finding]:
    by_host: dict[str, list[tuple[Wipeout, list[Attempt]]]] = defaultdict(list)
    # All the attempts in view are gone through once for each host, however often it went down.
    ever_hit = {
        host: _hit(case, case.attempts, host, "master", sorted(each.time for each in together if each.host == host))
        for host in {each.host for each in together}
    }
    for each in together:
        if case.covers(each.time) and any(case.has_daemon(each.host, daemon) for daemon in each.deaths):
            runs = [
                run for daemon in each.deaths for run in _hit(case, ever_hit[each.host], each.host, daemon, [each.time])
            ]
            if runs or not case.about_jobs:
                by_host[each.host].append((each, runs))
    for host, found in by_host.items():
        times, hit = [each for each, _ in found], list(dict.fromkeys(run for _, runs in found for run in runs))
        finding = wiped_out(case, times)
        daemons = {daemon for each in times for daemon in each.deaths}
        incident = _incident(host, daemons, [each.time for each in times])
        finding.incident = replace(incident, sort="killed", rank=1) if len(times) == 1 else incident
        _add_harm(case, finding, hit)
        yield finding


def _incident(host: str, daemons: set[str], times: list[float]) -> Incident:
    executes, submits = (not daemons.isdisjoint(("master", daemon)) for daemon in ("startd", "schedd"))
    return Incident("", host, tuple((time, time) for time in times), executes, submits)


def _on(case: Case, host: str, mailed: list[Record]) -> str:
    return case.on(host) or next((case.on(note.get("host")) for note in mailed if note.kind == "obituary"), "")


def _add_harm(case: Case, finding: Finding, hit: list[Attempt]) -> None:
    lost, apart = sum(run.outcome in _CUT_SHORT for run in hit), list(filter(is_out_of_touch, hit))
    if finding.incident and finding.incident.executes:  # starters die with their startd, long before the queue knows
        lost += sum(run.host == finding.incident.host for run in apart)
    if case.about_jobs and not lost:
        finding.severity = WARNING
        finding.summary += "" if apart else " The run went on."
    elif hit and not case.about_jobs:
        finding.advice += f" It affected {plural(len(hit), 'run')}, of which {lost or 'none'} ended early."


def _from_mail(case: Case, notes: list[Record]) -> Finding:
    obituaries = [note for note in notes if note.is_a("obituary")]
    advice = f"{REPORT} {stacks(notes)}".rstrip()
    finding = Finding("daemon-crash", WARNING, "The mail quotes a backtrace.", advice, notes, host=notes[0].origin.host)
    if obituaries:
        last = obituaries[-1]
        who = last.get("daemon").removeprefix("condor_") + case.on(last.get("host"))
        finding.summary = f"The master's mail says that the {who} {quote(last.get('how'))}."
        finding.severity, finding.count = ERROR, len(obituaries)
        if re.search(r"status 44?\b", last.get("how")):
            finding.kind, finding.advice = "daemon-exception", "Add the daemon's log to the sources to see the error."
    elif stack := frames(notes[-1].text):
        finding.summary = f"The mail quotes a backtrace that ends in {quote(stack[0], 60)}."
    return finding
