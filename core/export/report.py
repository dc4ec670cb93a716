"""A snapshot as plain text, for `--batch` and for bundles, and the sections that scopes make theirs of."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.phases import phases_of
from condortop.core.correlate.usage import usage_of
from condortop.core.diagnose.cause import listed
from condortop.core.diagnose.finding import Finding
from condortop.core.export.chain import chain_of, chain_text
from condortop.core.host import OK, STANDBY
from condortop.core.line import Line
from condortop.core.process import Process
from condortop.core.rows import Answer, HostRow, SlotRow
from condortop.core.snapshot import Snapshot, Story
from condortop.core.wording import clock, event_name, harmless, lasted, plural, result, size
from condortop.parsers.record import GRIDMANAGER, NEGOTIATOR, ROUTER, Record
from condortop.parsers.tools.job_ad import in_words

_MOST_JOBS = _MOST_CHANGES = 50
_MOST_EVIDENCE = 5
_MOST_PROBLEMS = 10
_SHORTER = {NEGOTIATOR: "Negot.Log", GRIDMANAGER: "Gridm.Log", ROUTER: "RouterLog"}
JOB_HEADINGS = ("JOB", "OWNER", "STATE", "TRIES", "LAST", "SLOT", "RESULT")


def report(snapshot: Snapshot) -> Iterator[str]:
    yield from map(harmless, snapshot.text())
    yield from map(harmless, closing_section(snapshot))


def closing_section(snapshot: Snapshot) -> Iterator[str]:
    """What was not read, and how far back the rest was."""
    failing = [host for host in snapshot.sources if host.error and host.status != STANDBY]
    problems = [f"  {host.name}: {host.error}" for host in failing if host.name not in snapshot.no_login]
    if problems:
        yield "\nNot read"
        yield from problems[:_MOST_PROBLEMS]
        if len(problems) > _MOST_PROBLEMS:
            yield f"  and {len(problems) - _MOST_PROBLEMS:,} more sources, which --check lists"
    if snapshot.unchecked:
        yield "\nNot checked"
        yield from (f"  {each}" for each in snapshot.unchecked[:_MOST_PROBLEMS])
        if len(snapshot.unchecked) > _MOST_PROBLEMS:
            yield f"  and {len(snapshot.unchecked) - _MOST_PROBLEMS:,} more, which --json lists"
    if snapshot.notes:
        yield "\nNotes"
        yield from (f"  {note}" for note in snapshot.notes[:_MOST_PROBLEMS])
    local = time.localtime(snapshot.now)
    zone = time.strftime("%Z (UTC%z)", local) if local.tm_gmtoff else "UTC"
    yield f"\nRead {snapshot.window}. Times are in {zone}."


def table(rows: Iterable[Sequence[object]], indent: str = "  ") -> Iterator[str]:
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        yield (indent + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True))).rstrip()


def headed_table(headings: Sequence[str], rows: Sequence[Sequence[object]]) -> Iterator[str]:
    """Columns that have nothing in them are left out, and so is a table without rows."""
    filled = [index for index in range(len(headings)) if any(row[index] != "" for row in rows)]
    if filled:
        yield from table([row[index] for index in filled] for row in (headings, *rows))


def line_text(line: Line, with_host: bool = True) -> str:
    lead = clock(line.time)
    if with_host:
        lead += f" {line.host:<6}"
    lead += f" {_SHORTER.get(line.log, line.log):<10} "
    slot = f"{line.record.slot}: " if line.record.slot and line.attempt is None else ""
    repeats = f" (x{line.repeats})" if line.repeats > 1 else ""
    return f"{lead}{slot}{line.brief}{repeats}".replace("\n", "\n" + " " * len(lead))


def evidence_text(record: Record, snapshot: Snapshot) -> str:
    return line_text(snapshot.line(record), _names_hosts(snapshot))


def _names_hosts(snapshot: Snapshot) -> bool:
    """The name of the one file that was pasted would only fill every line."""
    return len(snapshot.sources) > 1 or not all(host.loose for host in snapshot.sources)


def finding_text(finding: Finding) -> str:
    return f"{finding.severity.upper()} {finding.kind}: {finding.summary}"


def job_row(job: Job, snapshot: Snapshot) -> list[str]:
    last = job.attempts[-1] if job.attempts else None
    ran = [last.place, result(last)] if last else ["", ""]
    # A pasted hold, unlike a whole ad, does not say whether the job ran.
    may_have_run = job.state == "held" and job.ad.text("HoldReason") and not job.ad.text("QDate")
    tries = "?" if may_have_run and not last else str(job.tries)
    return [snapshot.job_name(job.label), job.owner, job.state, tries, clock(job.last), *ran]


def job_section(story: Story, findings: list[Finding], snapshot: Snapshot) -> Iterator[str]:
    assert story.job
    job = story.job
    owner = f" of {job.owner}" if job.owner else ""
    shown = f" ({len(job.attempts):,} shown)" if job.unseen_attempts else ""
    yield f"Job {snapshot.job_name(job.label)}{owner}: {job.state}, {plural(job.tries, 'attempt')}{shown}"
    if job.node:
        yield f"  It is the job of {job.place_in_dag}."
    if stops := chain_of(job, findings):
        yield f"  {chain_text(stops)}"
    yield from _attempts(job, snapshot)
    yield from findings_section(findings, snapshot)
    if job.label in snapshot.answers:
        yield from answer_section(snapshot.answers[job.label])
    yield from processes_section(snapshot.processes_of(job), snapshot.now)
    yield from lines_section(story, snapshot)


def _attempts(job: Job, snapshot: Snapshot) -> Iterator[str]:
    """Each with a second line, where it is known, on where its time went and what it used."""
    rows = table(
        [n, attempt.place, clock(attempt.start, date=True), _length(attempt.seconds_by(snapshot.now)), result(attempt)]
        for n, attempt in enumerate(job.attempts, 1)
    )
    for index, (row, phases) in enumerate(zip(rows, phases_of(job, snapshot.clocks), strict=True)):
        yield row
        times = ", ".join(f"{phase.name} {lasted(phase.seconds)}" for phase in phases if phase.seconds is not None)
        if details := "; ".join(filter(None, (times, usage_of(job, index).words()))):
            yield f"     {details}"


def _length(seconds: float | None) -> str:
    return "" if seconds is None else lasted(seconds)


def hosts_section(snapshot: Snapshot) -> Iterator[str]:
    """A file's name is not a host, so it is listed only if it could not be read."""
    troubles = snapshot.node_troubles
    hosts = [host for host in snapshot.hosts if not host.loose or host.status != OK]
    if hosts:
        yield "\nHosts"
    rows = [_host(host, troubles.get(host.name)) for host in hosts]
    yield from headed_table(("HOST", "STATUS", "VERSION", "RUNS", "FAILED", "MEDIAN", "SHADOWS"), rows)


def _host(host: HostRow, trouble: Finding | None) -> list[object]:
    runs: list[object] = ["", "", ""]
    if host.runs:
        runs = [host.runs, f"{host.failed / host.runs:.0%}", _length(host.median_seconds)]
    shadows = "" if host.shadows is None else str(host.shadows)
    if shadows and host.shadow_limit:
        shadows += f"/{host.shadow_limit}"
    return [host.name, trouble.gist if trouble else host.status, host.version, *runs, shadows]


def changes_section(snapshot: Snapshot) -> Iterator[str]:
    changes = snapshot.changes
    if len(changes) > _MOST_CHANGES:
        yield f"\nChanges (the last {_MOST_CHANGES} of {len(changes):,}; --json has all)"
    elif changes:
        yield "\nChanges"
    yield from table(
        [clock(change.time, date=True), listed(map(snapshot.host_name, change.hosts)), change.summary]
        for change in changes[-_MOST_CHANGES:]
    )


def slots_table(slots: list[SlotRow], snapshot: Snapshot) -> Iterator[str]:
    return table(
        [
            "@".join(filter(None, (row.name, snapshot.host_name(row.host)))),
            row.state_text,
            _length(snapshot.now - row.since if row.since else None),
            snapshot.job_name(row.job),
            row.owner,
            "".join(map(_run_mark, row.runs[-30:])),
        ]
        for row in slots
    )


def _run_mark(run: Attempt) -> str:
    if run.outcome == "running":
        return ">"
    return "x" if run.failed else "." if run.succeeded else "?"


def jobs_section(snapshot: Snapshot) -> Iterator[str]:
    jobs = snapshot.jobs
    if len(jobs) > _MOST_JOBS:
        yield f"\nJobs (the last {_MOST_JOBS} of {len(jobs):,}; --json has all)"
    elif jobs:
        yield "\nJobs"
    yield from headed_table(JOB_HEADINGS, [job_row(job, snapshot) for job in jobs[-_MOST_JOBS:]])


def findings_section(findings: list[Finding], snapshot: Snapshot) -> Iterator[str]:
    for finding in findings:
        yield "\n" + finding_text(finding)
        for record in finding.evidence[:_MOST_EVIDENCE]:
            yield from ("  | " + row for row in evidence_text(record, snapshot).split("\n")[:_MOST_EVIDENCE])
        if finding.advice:
            yield f"  Next: {finding.advice}"


def answer_section(answer: Answer) -> Iterator[str]:
    error = f": {answer.error}" if answer.error else ""
    yield f"\nFrom {answer.source or 'HTCondor'}{error}"
    yield from table([name, "=", in_words(name, value)] for name, value in answer.ad.items())
    if answer.analysis:
        yield f"\nFrom condor_q -better-analyze\n{answer.analysis}"


def processes_section(processes: list[Process], now: float) -> Iterator[str]:
    if processes:
        yield "\nProcesses"
        yield from table(
            [p.host, p.pid, p.user, p.role, f"{p.cpu:.0f}%", size(p.memory), lasted(now - p.started), _command(p)]
            for p in processes
        )


def _command(process: Process) -> str:
    return process.command[:80] + (f"  ({process.mark})" if process.mark else "")


def lines_section(story: Story, snapshot: Snapshot) -> Iterator[str]:
    yield f"\nLines ({story.dropped:,} older ones are left out)" if story.dropped else "\nLines"
    logs_by_reason: dict[str, list[str]] = defaultdict(list)
    for log, reason in story.empty.items():
        logs_by_reason[reason].append(log)
    yield from (f"  {', '.join(logs)}: {reason}" for reason, logs in logs_by_reason.items())
    events: dict[Line, list[str]] = {}
    for event in story.events:
        events.setdefault(event.line, []).append(event_name(event.kind))
    day, with_host = "", _names_hosts(snapshot)
    for line in story.lines:
        if not line.repeats:
            continue
        if line.time and day != (day := clock(line.time, date=True)[:10]):
            yield f"== {day}"
        if line.divider and line.log == "StartLog":
            yield f"== job {line.divider}"
        if line in events:
            yield f"-- {', '.join(events[line])}"
        yield line_text(line, with_host)
