"""A schedd that is slow to start the shadows of its claims."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof, quote
from condortop.core.diagnose.finding import INFO, MOST_EVIDENCE, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.needs import outlines
from condortop.core.diagnose.registry import host_rule, job_rule
from condortop.core.evidence.reader import Reader
from condortop.core.evidence.span import first_of
from condortop.core.need import Logs, Need
from condortop.core.wording import lasted, plural
from condortop.parsers.record import SCHED, Record

KIND = declare_kind(
    "shadow-backlog",
    Topic.GETTING_A_SLOT,
    "Claims waited 30 s or more for a shadow. It gives the number of shadows and the pace of starts",
    "`Remote owner is` to `Started shadow`; `Reached MAX_JOBS_RUNNING` outside a shutdown",
    owner_can_fix=False,
)


_LONG_WAIT = 30
_LOOK_BACK = 600
ADVICE = (
    "A schedd starts JOB_START_COUNT shadows every JOB_START_DELAY seconds, up to MAX_JOBS_RUNNING. Lower the delay, "
    "or raise one of the other two. If all three allow more, the schedd is overloaded or short of memory."
)


class _Wait(NamedTuple):
    seconds: float
    claimed: Record
    started: Record


def _long_wait(attempt: Attempt, clocks: Clocks) -> _Wait | None:
    """From the claim to its shadow."""
    started = first_of(attempt.sched, "shadow-started")
    claimed = first_of(attempt.sched, "claim-reused") or first_of(attempt.startd, "owner")
    if not started or not claimed:
        return None
    seconds = clocks.time(started) - clocks.time(claimed)
    # StartLog must agree on its own clock, or a wrong clock would read as a wait.
    if seconds >= _LONG_WAIT and claimed.is_a("owner"):
        activated = first_of(attempt.startd, "activate", "job-id")
        seconds = min(seconds, activated.time - claimed.time) if activated else seconds
    return _Wait(seconds, claimed, started) if seconds >= _LONG_WAIT else None


def _other_shadows(case: Case) -> Iterator[Need]:
    """The shadows that the schedd started while a claim waited for its own."""
    late = [attempt for attempt in case.attempts if _long_wait(attempt, case.model.clocks)]
    return outlines([(Logs(SCHED, attempt.sched[0].origin.host), attempt.seen) for attempt in late], _LOOK_BACK)


@job_rule(KIND)
def late_shadows(job: Job, case: Case) -> Iterator[Cause]:
    """`backlogs` gathers these into one finding for each schedd."""
    for attempt in job.attempts:
        if wait := _long_wait(attempt, case.model.clocks):
            yield Cause(KIND, "", "", [wait.started, wait.claimed], aside=True, attempt=attempt)


@host_rule(KIND, replaces=(KIND,), needs=_other_shadows)
def backlogs(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    by_schedd: dict[str, dict[Attempt, _Wait]] = defaultdict(dict)
    for cause in causes:
        if cause.kind == KIND and cause.attempt and (wait := _long_wait(cause.attempt, case.model.clocks)):
            by_schedd[cause.attempt.schedd][cause.attempt] = wait
    limits = {reader.origin.host: _limits(reader, records) for reader, records in case.noted("shadow-limit")}
    for schedd, waits in by_schedd.items():
        host = next(iter(waits.values())).started.origin.host
        yield _backlog(case, schedd, waits, limits.pop(host, []))
    for host, records in limits.items():
        if records:
            yield Finding(
                kind=KIND,
                severity=WARNING,
                summary=f"The schedd{case.on(host)} held back new shadows: {quote(records[-1].message)}.",
                advice="Raise MAX_JOBS_RUNNING. If the limit is swap, RESERVED_SWAP = 0 turns that guard off.",
                evidence=records,
                count=len(records),
                host=host,
                time=case.time(records[-1]),
            )


def _limits(reader: Reader, records: list[Record]) -> list[Record]:
    """A schedd that shuts down sets MAX_JOBS_RUNNING to 0, and then reports that it has reached it."""
    real, stopping = [], False
    for record in sorted(records + reader.noted("shutdown", "banner"), key=lambda record: record.position):
        if not record.is_a("shadow-limit"):
            stopping = record.is_a("shutdown")
        elif not stopping:
            real.append(record)
    return real


def _backlog(case: Case, schedd: str, waits: dict[Attempt, _Wait], limits: list[Record]) -> Finding:
    longest = max(waits.values(), key=lambda wait: wait.seconds)
    host, time = longest.started.origin.host, case.time(longest.started)
    facts = [f"{plural(shadows_at(case, schedd, time) + 1, 'shadow')} ran"]
    if pace := _pace(case, schedd, time - longest.seconds, time):
        delay = case.model.hosts[host].knob("JOB_START_DELAY")
        setting = "" if delay in ("", "0") else f" (JOB_START_DELAY is {quote(delay)})"
        facts.append(f"one started every {lasted(pace)}{setting}")
    if limits:
        facts.append(f'it logged "{quote(limits[-1].message)}"')
    claims = "a claim waited" if len(waits) == 1 else f"{len(waits):,} claims waited up to"
    others = [record for wait in list(waits.values())[-MOST_EVIDENCE:] for record in (wait.started, wait.claimed)]
    return Finding(
        kind=KIND,
        severity=INFO if case.about_jobs or len(waits) == 1 else WARNING,
        summary=f"The schedd{case.on(schedd)} fell behind on starting shadows: {claims} {lasted(longest.seconds)} for "
        f"one, while {listed(facts)}.",
        advice=ADVICE,
        evidence=proof(longest.started, longest.claimed, *limits[-2:], *others),
        count=len(waits),
        host=host,
        jobs=list(dict.fromkeys(attempt.label for attempt in waits)),
        time=max(case.time(wait.started) for wait in waits.values()),
        explains=list(waits),
    )


def _pace(case: Case, schedd: str, start: float, end: float) -> float:
    """The usual seconds between two starts of a shadow, or 0 if that is under a second."""
    runs = [run for run in case.neighbours if run.schedd == schedd and start <= run.seen <= end]
    starts = sorted(run.seen for run in runs if first_of(run.sched, "shadow-started"))
    gaps = sorted(later - earlier for earlier, later in pairwise(starts))
    usual = gaps[len(gaps) // 2] if gaps else 0
    return usual if usual >= 1 else 0


def shadows_at(case: Case, schedd: str, time: float) -> int:
    """How many of the schedd's shadows were running then."""
    begun = [run for run in case.neighbours if run.shadow_pid and run.schedd == schedd and run.seen < time]
    return sum(run.outcome == "running" or (run.end or 0) > time for run in begun)
