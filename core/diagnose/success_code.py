"""No log tells a job's `success_exit_code`, so without an ad a status alone does not prove a failure."""

from __future__ import annotations

from condortop.core.correlate.job import Job
from condortop.core.correlate.join.outcome import put_back
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.rules.job.failures import error_line
from condortop.parsers.address import host_in

_OWN_STATUSES = range(1, 126)
"""Those above are the shell's."""


def add_doubt(findings: list[Finding], case: Case) -> None:
    failures = [finding for finding in findings if finding.kind == "job-failed"]
    jobs = {job.label: job for job in case.jobs} if failures else {}
    for finding in failures:
        statuses = {_doubtful_status(jobs[label], case) for label in finding.jobs if label in jobs}
        if len(statuses) == 1 and (status := statuses.pop()):
            finding.advice += f" If the submit file has `success_exit_code = {status}`, nothing failed; no log tells."


def _doubtful_status(job: Job, case: Case) -> int | None:
    """A retry or an error line shows a failure, and a DAG gives its own verdict."""
    host = case.model.hosts.get(host_in(job.schedd))
    history_was_asked = not case.about_jobs and host and (host.live or host.facts.get("was_live"))
    if history_was_asked or not job.attempts or job.node or any(part.dossier for part in job.parts):
        return None
    last = job.attempts[-1]
    is_scheduler_job = last.ending and last.ending.is_a("scheduler-exit")
    if last.exit_code not in _OWN_STATUSES or is_scheduler_job or error_line(last) or any(map(put_back, job.attempts)):
        return None
    return last.exit_code
