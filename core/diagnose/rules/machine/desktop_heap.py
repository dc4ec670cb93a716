"""Windows out of desktop heap: new processes die before their first instruction. No log line names it."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof
from condortop.core.diagnose.finding import ERROR, WARNING, Finding
from condortop.core.diagnose.grouping import run_seconds
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.rules.daemon.backlog import shadows_at
from condortop.core.diagnose.subject import job_words
from condortop.core.evidence.span import first_of, last_of
from condortop.core.wording import plural
from condortop.parsers.codes import DLL_INIT_FAILED, exit_text
from condortop.parsers.labels import cluster_in
from condortop.parsers.record import Record

declare_kind(
    "desktop-heap",
    Topic.HOST,
    "Windows has no heap for another desktop. Always inferred",
    "Status 128 or 0xC0000142 within 3 s, of a Windows job or a shadow; a dheapmon table with 32 or more logon "
    "desktops",
    owner_can_fix=False,
)


_STATUSES = (128, DLL_INIT_FAILED)
_INSTANT = 3
_LEAK = 32
"""More per-logon desktops than a machine of that time had slots."""
_REMEDY = (
    "The third SharedSection value in HKLM\\System\\CurrentControlSet\\Control\\Session Manager\\SubSystems\\Windows "
    "sizes the heap. The System event log (source Win32k) and dheapmon confirm it."
)


def _leaked(table: Record) -> int:
    """Windows' own service desktops are those of logons 3e4 to 3e7."""
    return len(re.findall(r"Service-0x\w+-(?!3e[4-7]\$)\w+\$", table.text))


def _platforms(case: Case) -> tuple[set[str], set[str]]:
    """The hosts that run Windows, and those that surely do not."""
    banners = [banner for reader in case.readers if (banner := reader.facts.get("platform"))]
    windows = {banner.origin.host for banner in banners if re.search("(?i)(?<!dar)win", banner.get("platform"))}
    return windows, {banner.origin.host for banner in banners}.difference(windows, case.model.names.loose_sources)


def _on_windows(attempt: Attempt, hosts: set[str], others: set[str]) -> bool:
    if attempt.exit_code == DLL_INIT_FAILED or attempt.host in hosts:
        return True
    if attempt.source in others:
        return False
    command = first_of(attempt.starter, "exec")
    if command and ":" in command.text[command.body :]:
        return bool(re.match(r"\"?[A-Za-z]:[\\/]", command.get("reason")))
    return bool(attempt.starter) and attempt.starter[0].origin.host in hosts


def _shadow_never_began(run: Attempt) -> bool:
    if run.starter_pid or (run.seconds or 0) > _INSTANT or first_of(run.shadow, "accepted"):
        return False
    status = last_of(run.sched, "shadow-exit")
    return status is not None and status.number("code") in _STATUSES


def _table_words(tables: list[Record]) -> str:
    worst, least = tables[-1], tables[0]
    healthy = f" (against {least.get('desktops')} in the other table)" if _leaked(least) < _LEAK else ""
    return f"dheapmon shows {worst.get('desktops')} desktops{healthy}, {_leaked(worst)} of them left by logons"


@host_rule("desktop-heap", rank=Rank.FAULT, outranks=("black_holes",), replaces=("job-failed", "shadow-exceptions"))
def desktop_heaps(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    tables = sorted((record for reader in case.readers for record in reader.notes.get("dheapmon", ())), key=_leaked)
    tables = tables if tables and _leaked(tables[-1]) >= _LEAK else []
    jobs: dict[str, list[Attempt]] = defaultdict(list)
    shadows: dict[str, list[Attempt]] = defaultdict(list)
    windows, others = _platforms(case) if causes else (set(), set())
    for cause in causes:
        run = cause.attempt
        if run and cause.kind == "job-failed" and run.exit_code in _STATUSES:
            if (tables or _on_windows(run, windows, others)) and (run_seconds(run) or 0) <= _INSTANT:
                jobs[run.host].append(run)
        elif run and cause.kind == "shadow-exceptions" and not cause.aside and _shadow_never_began(run):
            shadows[run.schedd].append(run)
    for host, runs in jobs.items():
        yield _of_jobs(case, host, runs, tables)
    for schedd, runs in shadows.items():
        yield _of_shadows(case, schedd, runs)
    if tables and not jobs and not shadows and case.about_pool:
        summary = f"Windows is leaking desktops, which exhausts the desktop heap: {_table_words(tables)}."
        yield Finding("desktop-heap", WARNING, summary, f"A reboot frees them. {_REMEDY}", tables[::-1])


def _of_jobs(case: Case, host: str, runs: list[Attempt], tables: list[Record]) -> Finding:
    sure = bool(tables) or len({cluster_in(run.job) for run in runs}) > 1 or len(runs) > 2
    verb = "has probably" if sure else "may have"
    who = job_words(runs[0].label, case) if len(runs) == 1 and runs[0].job else plural(len(runs), "run")
    basis = f"and {_table_words(tables)}" if tables else "which is how a process exits when it gets no desktop"
    status = exit_text(runs[-1].exit_code or 0)
    summary = f"Windows{case.on(host)} {verb} run out of desktop heap: {who} exited at once with {status}, {basis}."
    advice = f"This is inferred, as a program can return that status too. A reboot frees leaked desktops. {_REMEDY}"
    finding = _finding(host, runs, summary, advice, tables[::-1])
    if not sure:
        finding.severity, finding.explains = WARNING, []
    return finding


def _of_shadows(case: Case, schedd: str, runs: list[Attempt]) -> Finding:
    running, last = shadows_at(case, schedd, runs[-1].seen), last_of(runs[-1].sched, "shadow-exit")
    summary = f"Windows{case.on(schedd)} has probably run out of desktop heap: "
    summary += f"{plural(len(runs), 'shadow')} exited at once"
    if last:
        summary += f" with {exit_text(last.number('code') or 0)}"
    if running > 1:
        summary += f" while {running} others ran"
    advice = "This is inferred. The default heap fits about 100 shadows. Enlarge it, or lower MAX_JOBS_RUNNING."
    return _finding(schedd, runs, f"{summary}.", f"{advice} {_REMEDY}", [])


def _finding(host: str, runs: list[Attempt], summary: str, advice: str, tables: list[Record]) -> Finding:
    lines = proof(*(record for run in runs[::-1] for record in (run.reaped or run.ending, run.spawned)))
    return Finding(
        kind="desktop-heap",
        severity=ERROR,
        summary=summary,
        advice=advice,
        evidence=[*lines[:2], *tables, *lines[2:]],
        count=len(runs),
        host=host or None,
        jobs=list(dict.fromkeys(run.label for run in runs if run.job)),
        time=runs[-1].seen,
        explains=runs,
    )
