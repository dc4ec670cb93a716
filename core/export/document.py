"""A snapshot as JSON (docs/json.md)."""

from __future__ import annotations

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta, timezone
from functools import cache, lru_cache
from time import localtime
from typing import Any

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.job import Attempt, Hop, Job
from condortop.core.correlate.phases import PHASE_NAMES, Phase, phases_of
from condortop.core.correlate.usage import Usage, usage_of
from condortop.core.diagnose.finding import MOST_EVIDENCE, Finding
from condortop.core.line import Line
from condortop.core.process import Process
from condortop.core.rows import Change, HostRow, SlotRow
from condortop.core.snapshot import ClaimEvent, Snapshot, Story

SCHEMA = 1
Json = dict[str, Any]
as_text = json.JSONEncoder(check_circular=False).encode


@lru_cache(maxsize=1024)
def iso(time: float | None) -> str | None:
    if not time:
        return None
    moment = datetime.fromtimestamp(time, _zone(localtime(time).tm_gmtoff))
    return moment.isoformat("T", "milliseconds" if time % 1 else "seconds")


@cache
def _zone(east: int) -> timezone:
    return timezone(timedelta(seconds=east))


def document(snapshot: Snapshot) -> Json:
    whole: Json = json.loads("".join(document_text(snapshot)))
    return whole


def document_text(snapshot: Snapshot) -> Iterator[str]:
    """The document in pieces, so that a pool's jobs are never all held as JSON at once."""
    for number, (key, value) in enumerate(_with_lazy_jobs(snapshot).items()):
        yield (", " if number else "{") + f"{json.dumps(key)}: "
        if isinstance(value, Iterator):
            yield "["
            for index, text in enumerate(value):
                yield (", " if index else "") + text
            yield "]"
        else:
            yield json.dumps(value)
    yield "}\n"


def _with_lazy_jobs(snapshot: Snapshot) -> Json:
    whole: Json = {
        "schema": SCHEMA,
        "window": snapshot.window,
        "sources": [source(host) for host in snapshot.sources],
        "jobs": _job_texts(snapshot),
        "findings": [finding(each, snapshot) for each in snapshot.findings],
    }
    whole |= snapshot.json_fields()
    whole["unchecked"] = [
        {"what": each.what, "host": each.host or None, "why": each.why} for each in snapshot.unchecked
    ]
    if snapshot.notes:
        whole["notes"] = snapshot.notes
    if snapshot.answers:
        whole["answers"] = [asdict(answer) for answer in snapshot.answers.values()]
    if snapshot.processes or any(host.live for host in snapshot.hosts):
        whole["processes"] = [process(each) for each in snapshot.processes]
    return whole


def _job_texts(snapshot: Snapshot) -> Iterator[str]:
    stories = {story.job: story for story in snapshot.stories}
    for each in snapshot.jobs:
        yield as_text(job(each, snapshot.clocks, stories.get(each)))


def source(host: HostRow) -> Json:
    """What to do about a host that cannot be reached is left out, unless the user named that host."""
    error = host.error if host.given else host.why_down or host.error
    return {"name": host.name, "status": host.status, "error": error}


def job(job: Job, clocks: Clocks, story: Story | None = None) -> Json:
    phases = phases_of(job, clocks)
    told: Json = {
        "job": job.id,
        "schedd": job.schedd or None,
        "owner": job.owner or None,
        "state": job.state,
        "attempts": [attempt(each, phases[n], usage_of(job, n)) for n, each in enumerate(job.attempts)],
    }
    told["hops"] = list(map(hop, job.hops))
    if node := job.node:
        told |= {"node": node, "dag": job.dag or None}
    if story:
        told["events"] = [event(each) for each in story.events]
        told["lines"] = [line(each) for each in story.lines]
        told["lines_left_out"] = story.dropped
    return told


def hop(hop: Hop) -> Json:
    schedd = "" if hop.batch_system else hop.job.schedd
    texts = {"schedd": schedd, "job": hop.job.id, "via": hop.via, "route": hop.route, "batch_system": hop.batch_system}
    return {key: text or None for key, text in texts.items()}


def attempt(attempt: Attempt, phases: list[Phase], usage: Usage) -> Json:
    seconds = {phase.name: round(phase.seconds) for phase in phases if phase.seconds is not None}
    return {
        "host": attempt.host or None,
        "slot": attempt.slot or None,
        "startd": attempt.whole_startd_name or None,
        "pilot": attempt.pilot.label if attempt.pilot else None,
        "start": iso(attempt.start),
        "end": iso(attempt.end),
        "shadow_pid": attempt.shadow_pid,
        "starter_pid": attempt.starter_pid,
        "job_pid": attempt.job_pid,
        "outcome": attempt.outcome,
        "exit_code": attempt.exit_code,
        "signal": attempt.signal,
        "hold_code": attempt.hold_code,
        "seconds": {name: seconds.get(name) for name in PHASE_NAMES},
        "usage": usage._asdict(),
        "slots": [{"host": run.host or None, "slot": run.slot or None} for run in attempt.runs],
    }


def event(event: ClaimEvent) -> Json:
    return {"time": iso(event.time), "kind": event.kind, "host": event.host or None, "slot": event.slot or None}


def line(line: Line) -> Json:
    place = {"time": iso(line.time), "host": line.host, "log": line.log, "file": line.file}
    if line.tone == "gap":
        return {"type": "gap", **place, **{end: iso(line.record.number(end)) for end in ("since", "until")}}
    return {**place, "text": line.text, "why": line.why} if line.why else {**place, "text": line.text}


def finding(finding: Finding, snapshot: Snapshot) -> Json:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "summary": finding.summary,
        "advice": finding.advice,
        "count": finding.count,
        "time": iso(finding.time),
        "since": iso(finding.since),
        "host": finding.host or None,
        "slot": finding.slot or None,
        "jobs": finding.jobs,
        "nodes": finding.hosts,
        "evidence": [line(snapshot.line(record)) for record in finding.evidence[:MOST_EVIDENCE]],
    }


def change(change: Change, snapshot: Snapshot) -> Json:
    told = {"time": iso(change.time), "kind": change.kind, "hosts": change.hosts, "summary": change.summary}
    return {**told, "evidence": [line(snapshot.line(change.record))]}


def slot(row: SlotRow) -> Json:
    texts = {"slot": row.name, "state": row.state, "activity": row.activity, "job": row.job, "owner": row.owner}
    return {"host": row.host, **{key: text or None for key, text in texts.items()}, "since": iso(row.since)}


def process(process: Process) -> Json:
    return {
        "host": process.host,
        "pid": process.pid,
        "ppid": process.ppid,
        "user": process.user,
        "command": process.command,
        "role": process.role,
        "slot": process.slot or None,
        "job": process.job or None,
        "state": process.state,
        "started": iso(int(process.started)),
        "cpu": round(process.cpu, 1),
        "memory": process.memory,
        "mark": process.mark or None,
    }
