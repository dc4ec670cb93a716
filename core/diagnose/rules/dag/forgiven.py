"""A job may fail and its node succeed. That failure needs no fixing."""

from __future__ import annotations

from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.sentence import ITS, Words
from condortop.core.evidence.span import Role, all_of, last_of
from condortop.parsers.record import Record

_ADVICE = "DAGMan counts the node as done, so nothing needs to be run again."


def with_forgiveness(causes: list[Cause], case: Case) -> list[Cause]:
    failed = {cause.label for cause in causes if cause.kind == "job-failed"}
    jobs = [job for job in case.jobs if job.label in failed and job.state == "completed"] if failed else []
    forgiven = {job.label: why for job in jobs if (why := _by_its_script(job) or _by_its_dag(job, case))}
    return [
        _as_a_note(cause, *forgiven[cause.label]) if cause.kind == "job-failed" and cause.label in forgiven else cause
        for cause in causes
    ]


def _by_its_script(job: Job) -> tuple[Words, Record] | None:
    done = [record for record in all_of(job.marks(Role.REMARKS), "node-script-done") if record.get("which") == "POST"]
    ended = done[-1] if done else last_of(job.marks(Role.EVENTS), "post-script")
    if ended and (done or ended.number("code") == 0):
        return ITS + " node's POST script forgave that", ended
    return None


def _by_its_dag(job: Job, case: Case) -> tuple[Words, Record] | None:
    """The exit status will not do, as a FINAL node can make a success of a DAG with failed nodes."""
    for dagman in case.model.jobs_with_id(job.dag) if job.dag else ():
        run = dagman.attempts[-1] if dagman.attempts and dagman.schedd == job.schedd else None
        if run and run.succeeded and run.ending and dagman.ad.number("DAG_NodesFailed") == 0:
            return ITS + " DAG succeeded with no failed node", run.ending
    return None


def _as_a_note(cause: Cause, how: Words, said: Record) -> Cause:
    head = cause.head + ", but " + how
    return replace(
        cause,
        head=head,
        key=(cause.kind, head, cause.key[2]),
        advice=_ADVICE,
        evidence=proof(*cause.evidence[:1], said, *cause.evidence),
        severity=INFO,
        gist="failed harmlessly in a DAG",
        in_cluster=None,
    )
