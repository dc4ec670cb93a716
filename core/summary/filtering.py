"""Which jobs, slots, hosts and findings a filter keeps."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase

from condortop.core.correlate.job import Job
from condortop.core.diagnose.finding import Finding
from condortop.core.rows import HostRow, SlotRow
from condortop.core.summary.tally import standing
from condortop.parsers.address import short
from condortop.parsers.user_input.filters import Term
from condortop.parsers.user_input.selectors import duration

Fields = dict[str, list[str]]


class Filter:
    def __init__(self, terms: Sequence[Term], findings: list[Finding], now: float) -> None:
        self.terms, self.findings, self.now = terms, findings, now
        self._findings_of: dict[str, list[Finding]] = defaultdict(list)
        for finding in findings:
            for label in finding.jobs:
                self._findings_of[label].append(finding)

    def jobs(self, jobs: Iterable[Job]) -> list[Job]:
        return [job for job in jobs if all(self._job_has(job, term) for term in self.terms)]

    def pool(
        self, jobs: list[Job], slots: list[SlotRow], hosts: list[HostRow]
    ) -> tuple[list[Job], list[SlotRow], list[HostRow], list[Finding]]:
        """Where a term is not about a slot, a host or a finding itself, one of its jobs must be kept."""
        jobs = self.jobs(jobs)
        labels, schedds = {job.label for job in jobs}, {job.schedd for job in jobs}
        slots = [
            row
            for row in slots
            if self._keeps(
                {"host": _host(row.host), "slot": _slot(row.name)},
                any(run.label in labels for run in row.runs),
                {"owner": [row.owner], "": [row.state, row.activity]},
            )
        ]
        findings = self.findings_with(jobs)
        used = {row.host for row in slots} | {finding.host for finding in findings if finding.lasting}
        hosts = [
            row for row in hosts if row.name in used or self._keeps({"host": _host(row.name)}, row.name in schedds, {})
        ]
        return jobs, slots, hosts, findings

    def keeps_node(self, name: str, state: str, through_job: bool) -> bool:
        """For a DAG's node, which may have had no job."""
        return self._keeps({"state": [state]}, through_job, {"": [name]})

    def findings_with(self, kept: list[Job]) -> list[Finding]:
        """The findings that match by themselves, or through one of the jobs that were kept."""
        labels = {job.label for job in kept}
        findings = []
        for finding in self.findings:
            own = {"kind": [finding.kind], "severity": [finding.severity]}
            if finding.host:
                own["host"] = _host(finding.host)
            time = self.now if finding.lasting else finding.time
            if self._keeps(own, not labels.isdisjoint(finding.jobs), {"": [finding.summary]}, time):
                findings.append(finding)
        return findings

    def _keeps(self, own: Fields, through_job: bool, also: Fields, time: float | None = None) -> bool:
        def holds(term: Term) -> bool:
            if term.key in own:
                return _named(term, own)
            if term.key == "since" and time:
                return self._recent(term, time)
            return through_job or (not term.negated and _named(term, {**own, **also}))

        placed = "host" in own or through_job or all(term.key != "host" for term in self.terms)
        return placed and all(map(holds, self.terms))

    def _recent(self, term: Term, time: float) -> bool:
        return any(self.now - time <= (duration(value) or 0) for value in term.values) != term.negated

    def _job_has(self, job: Job, term: Term) -> bool:
        last = job.attempts[-1] if job.attempts else None
        if term.key == "since":
            return self._recent(term, self.now if job.state == "running" else job.last)
        if term.key == "attempts":
            return _numbered(term, len(job.attempts))
        if term.key == "exit":  # a job that has not exited has no status, not even one other than 0
            if last and last.signal is not None:
                return term.negated
            return last is not None and last.exit_code is not None and _numbered(term, last.exit_code)
        findings = self._findings_of.get(job.label, [])
        fields: Fields = {
            "owner": [job.owner],
            "schedd": _host(job.schedd),
            "job": [job.id, job.cluster, job.label],
            "state": _states(job),
            "kind": [finding.kind for finding in findings],
            "severity": [finding.severity for finding in findings],
            "host": [name for attempt in job.attempts for run in attempt.runs for name in _host(run.host)],
            "slot": [name for attempt in job.attempts for run in attempt.runs for name in _slot(run.slot)],
        }
        return _named(term, fields)


def _states(job: Job) -> list[str]:
    if job.state != "completed":
        return [job.state]
    if (stands := standing(job)) == "succeeded":
        return [job.state, "done"]
    return [job.state, "failed"] if stands == "failed" else [job.state]


def _host(name: str) -> list[str]:
    return [name, short(name)]


def _slot(name: str) -> list[str]:
    return [name, name.partition("_")[0]]


def _named(term: Term, fields: Fields) -> bool:
    texts = fields.get(term.key, []) if term.key else [text for texts in fields.values() for text in texts]
    patterns = [value.lower() if term.key else f"*{value.lower()}*" for value in term.values]
    return any(fnmatchcase(text.lower(), pattern) for text in texts for pattern in patterns) != term.negated


def _numbered(term: Term, number: int) -> bool:
    def fits(value: str) -> bool:
        bound = int(value.lstrip("<>"))
        if value[0] == "<":
            return number < bound
        if value[0] == ">":
            return number > bound
        return number == bound

    return any(map(fits, term.values)) != term.negated
