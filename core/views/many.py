"""What the views of many jobs share: a tally first, then one finding a cause, then the jobs with failures first."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.export import document, report
from condortop.core.snapshot import Snapshot
from condortop.core.summary.tally import Tally, failures_first, standing, tally_of
from condortop.core.summary.traits import with_traits
from condortop.core.wording import job_ranges

if TYPE_CHECKING:
    from condortop.parsers.user_input.filters import Term

MOST_REPORT_LINES = 100
_FEWEST_JOB_LINES = 14


@dataclass(frozen=True, kw_only=True)
class ManyJobsSnapshot(Snapshot):
    """A subclass gives `title`, and may add to the report with `overview`."""

    tally: Tally
    """Of all its jobs, whatever the filter."""
    failures_first: list[Job] = field(default_factory=list)
    """Its jobs in the order in which they are listed."""
    first_tally: str = ""
    """What a screen can say until it has jobs."""

    @property
    def title(self) -> str:
        """Such as "Cluster 3 of alice"."""
        raise NotImplementedError

    @property
    def headline(self) -> str:
        """The answer in one sentence."""
        stale = " (stale)" if self.counts_are_stale else ""
        return f"{self.tally}{stale}." if self.tally.counts else f"No job was found{stale}."

    @cached_property
    def causes(self) -> list[Finding]:
        """The findings, without the notes that only follow from another, such as the hold after a failure."""
        verdicts = self.tally.verdicts

        def only_follows(finding: Finding) -> bool:
            explained = all(verdicts.get(label, finding) is not finding for label in finding.jobs)
            return finding.severity == INFO and bool(finding.jobs) and explained

        return [finding for finding in self.findings if not only_follows(finding)]

    def overview(self) -> Iterator[str]:
        """What the report shows between the findings and the jobs."""
        return iter(())

    def text(self) -> Iterator[str]:
        """It never passes 100 lines, however many jobs and causes there are."""
        head, overview = [f"{self.title}: {self.headline}"], list(self.overview())
        room = MOST_REPORT_LINES - _height([*head, *overview, *report.closing_section(self)])
        findings = self._findings_within(room - min(_FEWEST_JOB_LINES, len(self.jobs) + 4))
        yield from head + findings + overview
        yield from self.job_list(room - _height(findings))

    def _findings_within(self, room: int) -> list[str]:
        """As much evidence as fits. If even none is too much, the last findings are only counted."""
        for evidence in 3, 1, 0:
            blocks = [self._finding(finding, evidence) for finding in self.causes[:room]]
            if len(blocks) == len(self.causes) and sum(map(_height, blocks)) <= room:
                return [line for block in blocks for line in block]
        lines: list[str] = []
        shown = 0
        while _height(lines + blocks[shown]) <= room - 2:
            lines += blocks[shown]
            shown += 1
        return [*lines, f"\n{len(self.causes) - shown:,} more findings are left out; --json has all."]

    def _finding(self, finding: Finding, evidence: int) -> list[str]:
        lines = ["\n" + report.finding_text(finding)]
        if len(finding.jobs) > 1:
            lines.append(f"  Jobs: {job_ranges([self.job_name(label) for label in finding.jobs])}")
        for record in finding.evidence[:evidence]:
            lines.append("  | " + " ".join(report.evidence_text(record, self).split()))
        if finding.advice:
            lines.append(f"  Next: {finding.advice}")
        return lines

    def job_list(self, room: int) -> Iterator[str]:
        shown = self.failures_first[: room - 3]
        if len(shown) < len(self.jobs):
            shown = [job for job in shown if standing(job) != "succeeded"]
        if not shown:
            return
        if len(shown) < len(self.jobs):
            yield f"\nJobs, failures first ({len(shown):,} of {len(self.jobs):,}; --json has all)"
        else:
            yield "\nJobs, failures first"
        rows = []
        for job in shown:
            verdict = self.tally.verdicts.get(job.label)
            row = report.job_row(job, self)
            rows.append([*row, verdict.gist_for(1) if verdict and verdict.gist_for(1) != row[-1] else ""])
        yield from report.headed_table((*report.JOB_HEADINGS, "WHY"), rows)

    def json_fields(self) -> document.Json:
        reasons = [{"jobs": r.jobs, "kind": r.finding.kind, "gist": r.finding.gist_for(2)} for r in self.tally.reasons]
        tally = {"summary": self.headline, "counts": self.tally.counts, "reasons": reasons}
        return {"tally": tally, "counts_stale": self.counts_are_stale}


def _height(lines: list[str]) -> int:
    return sum(line.count("\n") + 1 for line in lines)


def summed_up(case: Case, findings: list[Finding], terms: Sequence[Term]) -> dict[str, Any]:
    """The time, jobs, findings and tally of a `ManyJobsSnapshot`."""
    jobs, findings = case.jobs, with_traits(findings, case)
    tally = tally_of(case, findings)
    if terms:
        from condortop.core.summary.filtering import Filter

        chosen = Filter(terms, findings, case.now)
        jobs = chosen.jobs(jobs)
        findings = chosen.findings_with(jobs)
    return {"now": case.now, "jobs": jobs, "findings": findings, "tally": tally, "failures_first": failures_first(jobs)}
