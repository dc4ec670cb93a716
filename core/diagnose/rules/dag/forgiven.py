"""A job may fail and its node succeed. That failure needs no fixing."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from condortop.core.correlate.dags import SEEN_BY_DAGMAN
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.rules.job.failures import FIX_THE_PROGRAM
from condortop.core.diagnose.rules.job.idle.questions import access_point, can_be_asked
from condortop.core.diagnose.sentence import ITS, Words
from condortop.core.evidence.dagman import NodeSpan
from condortop.core.evidence.span import Role, all_of, last_of
from condortop.core.queries.dags import NODE_JOBS, RUNNING_DAGS
from condortop.core.queries.history import written_before
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.schedd import in_ranges
from condortop.parsers.record import Record
from condortop.parsers.stamps import HOUR
from condortop.parsers.tools.classad import number_in

_SUCCEEDED = "A later run succeeded, so nothing needs to be run again."
_ADVICE = "DAGMan counts the node as done, so nothing needs to be run again."


class _Forgiven(NamedTuple):
    how: Words
    said: Record | None = None
    advice: str = _ADVICE


def with_forgiveness(causes: list[Cause], case: Case) -> list[Cause]:
    failed = {cause.label for cause in causes if cause.kind == "job-failed"}
    jobs = [job for job in case.jobs if job.label in failed and job.state == "completed"] if failed else []
    forgiven = {
        job.label: why for job in jobs if (why := _by_its_script(job) or _by_its_log(job) or _by_its_dag(job, case))
    }
    unknown = [job for job in jobs if job.label not in forgiven and (job.dag or not job.dossier)]
    for schedd in {job.schedd for job in unknown}:
        forgiven.update(_by_running_dags(schedd, [job for job in unknown if job.schedd == schedd], case))
    return [
        _as_a_note(cause, *forgiven[cause.label]) if cause.kind == "job-failed" and cause.label in forgiven else cause
        for cause in causes
    ]


def with_later_successes(causes: list[Cause], case: Case) -> list[Cause]:
    """The run did fail, so it stays a warning, and advice on its own error still holds."""
    failed = {cause.label for cause in causes if cause.kind == "job-failed"}
    done = {job.label for job in case.jobs if job.label in failed and job.attempts and job.attempts[-1].succeeded}

    def eased(cause: Cause) -> Cause:
        advice = _SUCCEEDED if cause.advice == FIX_THE_PROGRAM else f"{_SUCCEEDED} " + cause.advice
        return replace(cause, advice=advice, key=(cause.kind, cause.head, f"{cause.key[2]} succeeded later"))

    return [eased(cause) if cause.kind == "job-failed" and cause.label in done else cause for cause in causes]


def _by_its_log(job: Job) -> _Forgiven | None:
    for span in job.spans:
        node = span.run.nodes.get(span.node) if isinstance(span, NodeSpan) and span.run else None
        if node and node.state == "done" and node.retries:
            return _Forgiven(ITS + " node succeeded when DAGMan retried it", node.last)
    return None


def _by_running_dags(schedd: str, jobs: list[Job], case: Case) -> Iterator[tuple[str, _Forgiven]]:
    """From the schedd alone, which knows nothing of scripts."""
    if not can_be_asked(jobs[0], case):
        return
    dags = whatever_came(case.ask(RUNNING_DAGS.of(host=schedd, listed=False)), {})
    if not (jobs := [job for job in jobs if dags and job.order[0] > min(dags)]):
        return
    since = written_before(int(min(job.last for job in jobs) + case.model.hosts[access_point(jobs[0])].skew) - HOUR)
    options = "-constraint", in_ranges("DAGManJobId", dags), "-since", since
    ended = whatever_came(case.ask(NODE_JOBS.of(*options, host=schedd, subject="node jobs", listed=False)), [])
    by_id, tries = {each.id: each for each in ended}, defaultdict(list)
    for each in sorted(ended, key=lambda each: each.cluster):
        tries[each.dag, each.node].append(each)
    for job in jobs:
        if not (own := by_id.get(job.id)):
            continue
        first, last = tries[own.dag, own.node][0].cluster, tries[own.dag, own.node][-1].cluster
        codes = {each.exit_code for each in tries[own.dag, own.node] if each.cluster == last}
        reported = dags.get(int(number_in(own.dag) or 0), 0)
        if last > own.cluster and codes == {"0"}:
            how = "the job of " + ITS + " node succeeded when DAGMan retried it"
            yield job.label, _Forgiven(how, advice="The retry took its place, so nothing needs to be run again.")
        elif first == last and reported > (number_in(own.ended) or math.inf) + SEEN_BY_DAGMAN:
            advice = "DAGMan has forgiven the failure or is retrying the node, so nothing needs to be run again."
            yield job.label, _Forgiven(ITS + " DAG runs on with no failed node", advice=advice)


def _by_its_script(job: Job) -> _Forgiven | None:
    done = [record for record in all_of(job.marks(Role.REMARKS), "node-script-done") if record.get("which") == "POST"]
    ended = done[-1] if done else last_of(job.marks(Role.EVENTS), "post-script")
    if ended and (done or ended.number("code") == 0):
        return _Forgiven(ITS + " node's POST script forgave that", ended)
    return None


def _by_its_dag(job: Job, case: Case) -> _Forgiven | None:
    """The exit status will not do, as a FINAL node can make a success of a DAG with failed nodes."""
    for dagman in case.model.jobs_with_id(job.dag) if job.dag else ():
        run = dagman.attempts[-1] if dagman.attempts and dagman.schedd == job.schedd else None
        if run and run.succeeded and run.ending and dagman.ad.number("DAG_NodesFailed") == 0:
            return _Forgiven(ITS + " DAG succeeded with no failed node", run.ending)
    return None


def _as_a_note(cause: Cause, how: Words, said: Record | None, advice: str) -> Cause:
    head = cause.head + ", but " + how
    return replace(
        cause,
        head=head,
        key=(cause.kind, head, cause.key[2]),
        advice=advice,
        evidence=proof(*cause.evidence[:1], said, *cause.evidence),
        severity=INFO,
        gist="failed harmlessly in a DAG",
        in_cluster=None,
    )
