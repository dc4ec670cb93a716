"""How many of a set of jobs succeeded, and how many did not for each cause."""

from __future__ import annotations

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.sentence import Subject, Words, render

if TYPE_CHECKING:
    from condortop.core.correlate.job import Job
    from condortop.core.diagnose.case import Case

Standing = Literal["succeeded", "running", "idle", "removed", "unknown", "failed", "held"]
"""A job's state, with `completed` told apart by how it ended."""
STANDINGS: tuple[Standing, ...] = get_args(Standing)
MARKS: dict[Standing, str] = dict(zip(STANDINGS, ".>_-?xH", strict=True))
"""For a map of procs in plain text."""
_WORST_FIRST: tuple[Standing, ...] = ("held", "failed", "idle", "removed", "unknown", "running", "succeeded")
_MOST_REASONS = 6


def standing(job: Job) -> Standing:
    if job.state != "completed":
        return job.state
    if job.attempts and job.attempts[-1].failed_nodes:
        return "failed"
    if not job.attempts or job.attempts[-1].succeeded:
        return "succeeded"
    return "failed" if job.attempts[-1].failed else "unknown"


def failures_first(jobs: list[Job]) -> list[Job]:
    """Otherwise in the order given."""
    return sorted(jobs, key=lambda job: _WORST_FIRST.index(standing(job)))


class CountedReason(NamedTuple):
    jobs: int
    finding: Finding


@dataclass(frozen=True)
class Tally:
    counts: dict[Standing, int]
    """In the order of `STANDINGS`, without those that no job has."""
    reasons: list[CountedReason]
    """The commonest first. A job counts once, under its verdict."""
    verdicts: dict[str, Finding]
    """By label: why a job failed, is held, was removed or waits."""

    @property
    def counts_text(self) -> str:
        return ", ".join(f"{count:,} {name}" for name, count in self.counts.items())

    @property
    def reasons_text(self) -> str:
        by_gist = Counter[Words]()  # one error may have held some jobs and ended others
        for reason in self.reasons:
            by_gist[reason.finding.gist or reason.finding.kind] += reason.jobs
        commonest = by_gist.most_common()
        parts = [f"{jobs:,} {render(words, Subject(count=jobs))}" for words, jobs in commonest[:_MOST_REASONS]]
        if others := commonest[_MOST_REASONS:]:
            parts.append(f"{sum(jobs for _, jobs in others):,} for other reasons")
        return ", ".join(parts)

    def __str__(self) -> str:
        return f"{self.counts_text}: {self.reasons_text}" if self.reasons else self.counts_text


def tally_of(case: Case, findings: list[Finding]) -> Tally:
    standings = [standing(job) for job in case.jobs]
    findings_of: dict[str, list[Finding]] = defaultdict(list)
    for finding in findings:
        for label in finding.jobs:
            findings_of[label].append(finding)
    verdicts = {}
    for job, stands in zip(case.jobs, standings, strict=True):
        if stands not in ("succeeded", "running") and job.label in findings_of:
            verdicts[job.label] = _verdict(job, findings_of[job.label], case)
        elif hidden := [finding for finding in findings_of.get(job.label, ()) if finding.kind == "hidden-failure"]:
            verdicts[job.label] = hidden[0]
    counted = Counter(standings)
    commonest = Counter(verdicts.values()).most_common()
    return Tally(
        counts={name: counted[name] for name in STANDINGS if counted[name]},
        reasons=[CountedReason(jobs, finding) for finding, jobs in commonest],
        verdicts=verdicts,
    )


def _verdict(job: Job, findings: list[Finding], case: Case) -> Finding:
    """What last went wrong. A job that was evicted and then crashed counts as a crash."""
    if len(findings) == 1:
        return findings[0]
    last = job.attempts[-1] if job.attempts else None
    if explaining := next((finding for finding in findings if last in finding.explains), None):
        return explaining
    from condortop.core.diagnose.attempts import causes_of_all  # a screen loads this module before any rule

    causes = [cause for cause in causes_of_all([job], case) if not cause.aside]
    causes.sort(key=lambda cause: (cause.severity != INFO, cause.time))
    return next((finding for finding in findings if causes and finding.kind == causes[-1].kind), findings[0])
