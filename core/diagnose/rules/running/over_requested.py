"""Jobs that ask for far more memory or cores than they use."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.correlate.phases import phases_on_the_slot
from condortop.core.correlate.usage import Usage, usage_of
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.new_request import HEADROOM, enough_for, submit_line
from condortop.core.diagnose.registry import host_rule
from condortop.core.wording import plural, size

declare_kind(
    "over-requested",
    Topic.MANY_JOBS,
    "Three or more jobs of a cluster or a program succeeded, and none needed over a third of the memory or half of "
    "the cores that it asked for. Memory counts only if 1 GB a job would be saved",
    "The usage in their ads or events",
    owner_can_fix=True,
)

_FEWEST_JOBS = 3
_MB = 1 << 20
_SMALLEST_REQUEST, _WORTH_SAVING = 128, 1024
"""In MB. A startd rounds every request up to the first."""
_SHORT_RUN = 300
"""A starter samples a job's memory so seldom that it may miss the peak of a run of fewer seconds."""


@host_rule("over-requested")
def over_requested(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    if not case.about_jobs or len(case.jobs) < _FEWEST_JOBS:
        return iter(())
    ended = [job for job in case.jobs if job.attempts and job.attempts[-1].outcome != "running"]
    version = len(case.jobs), len(ended), sum(bool(job.dossier) + len(job.attempts[-1].events) for job in ended)
    # Later steps add to a finding, so each snapshot gets its own.
    found = case.remembered("over-requested", version, lambda: list(_findings(case)))
    return (replace(finding) for finding in found)


def _findings(case: Case) -> Iterator[Finding]:
    """A workflow makes each job a cluster of its own, so jobs of one program and one request belong together."""
    alike: dict[tuple[str, ...], list[Job]] = defaultdict(list)
    for job in case.jobs:
        is_alone = job.ad.number("TotalSubmitProcs") == 1
        program = job.ad.text("Cmd"), job.ad.text("RequestMemory"), job.ad.text("RequestCpus")
        if job.attempts:
            alike[program if is_alone else (job.schedd, str(job.order[0]))].append(job)
    for jobs in alike.values():
        succeeded = [job for job in jobs if job.attempts[-1].succeeded]
        if len(succeeded) >= _FEWEST_JOBS:
            yield from filter(None, (_memory(jobs, succeeded), _cores(succeeded, case)))


def _last_usage(job: Job) -> Usage:
    return usage_of(job, len(job.attempts) - 1)


def _memory(jobs: list[Job], succeeded: list[Job]) -> Finding | None:
    """The peak is that of every run, as one that failed or goes on may have needed more."""
    peak, asked, measured = 0.0, math.inf, set()
    for job in jobs:
        for index in range(len(job.attempts)):
            usage = usage_of(job, index)
            if usage.memory and usage.memory_requested:
                peak, asked = max(peak, usage.memory / _MB), min(asked, usage.memory_requested / _MB)
                measured.add(job)
                if 3 * peak > asked or asked - enough_for(peak, _SMALLEST_REQUEST) < _WORTH_SAVING:
                    return None
    succeeded = [job for job in succeeded if job in measured]
    if len(succeeded) < _FEWEST_JOBS:
        return None
    advice = f"{submit_line('Memory', enough_for(peak, _SMALLEST_REQUEST))} would do, and let more jobs run at once."
    if all((job.attempts[-1].seconds or 0) < _SHORT_RUN for job in succeeded):
        advice += " HTCondor can miss the peak of runs as short as these, so try it on a few jobs first."
    return _finding(succeeded, f"{size(asked * _MB)} of memory", size(peak * _MB), advice, "memory")


def _cores(succeeded: list[Job], case: Case) -> Finding | None:
    peak, asked, measured = 0.0, math.inf, []
    for job in succeeded:
        usage, seconds = _last_usage(job), _program_seconds(job, case)
        if usage.cpus_requested and usage.cpu_seconds is not None and seconds >= 5:
            peak, asked = max(peak, usage.cpu_seconds / seconds), min(asked, usage.cpus_requested)
            measured.append(job)
        if usage.cpus_requested == 1 or 2 * _enough_cores(peak) > asked:
            return None
    if len(measured) < _FEWEST_JOBS:
        return None
    advice = f"`request_cpus = {_enough_cores(peak)}` would do, and let more jobs run at once."
    return _finding(measured, plural(int(asked), "core"), f"{peak:.1f} on average over a run", advice, "cores")


def _enough_cores(used: float) -> int:
    """A program that keeps one core busy needs one."""
    return max(1, round(HEADROOM * used), math.ceil(used - 0.1))


def _program_seconds(job: Job, case: Case) -> float:
    """Without the transfers, in which no job uses its cores."""
    phases = phases_on_the_slot(job.attempts[-1], case.model.clocks)
    return sum(phase.seconds or 0 for phase in phases if phase.name == "run")


def _finding(jobs: list[Job], asked: str, used: str, advice: str, resource: str) -> Finding:
    clusters = {job.order[0] for job in jobs}
    whose = f" of cluster {jobs[0].order[0]}" if len(clusters) == 1 else f" in {len(clusters):,} clusters"
    return Finding(
        kind="over-requested",
        severity=INFO,
        summary=f"{plural(len(jobs), 'job')}{whose} asked for {asked} each, and used at most {used}.",
        advice=advice,
        evidence=proof(*(job.attempts[-1].ending for job in jobs[:3])),
        count=len(jobs),
        jobs=[job.label for job in jobs],
        time=max(job.last for job in jobs),
        gist=f"asked for too much {resource}" if resource == "memory" else "asked for too many cores",
    )
