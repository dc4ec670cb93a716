"""A cluster whose job factory (late materialization) has stopped making jobs."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from condortop.core.correlate.job import Job
from condortop.core.correlate.model import Model
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import ERROR, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.sentence import render
from condortop.core.diagnose.subject import subject_of_cluster
from condortop.core.evidence.span import Role, all_of
from condortop.core.need import Logs, Need, at
from condortop.parsers.record import EVENT, SCHED, Record
from condortop.parsers.shapes.names import shapes

declare_kind(
    "factory-paused",
    Topic.MANY_JOBS,
    "The schedd materializes no more jobs of a cluster",
    "SchedLog, an event log in the classic format, or `condor_q -factory`",
    owner_can_fix=True,
)


_SHAPES = shapes("factory-failed", "factory-paused", "factory-resumed", "factory-refused")
_TEXTS = (
    *("failed to create ClassAd for Job", "Failing Materialize", "job factory", "digest for factory"),
    "CommitTransaction() failed for cluster",
)
_INVALID, _HELD = -1, 1
"""The pause codes that are a problem. The others mean that it has no more items, or was removed."""
_FAILED_JOB = re.compile(r"failed to create ClassAd for Job \d+\.(\d+) : ")


class Pause(NamedTuple):
    schedd: str
    cluster: str
    code: int
    reason: str
    proc: str = ""
    """The job that it could not make."""


def _needs(case: Case) -> Iterator[Need]:
    if case.scope.about_many_jobs or not case.jobs:
        yield Need(Logs(SCHED), texts=_TEXTS, most=2000)
        yield Need(Logs(EVENT), texts=("Job Materialization",), most=2000)
        for reader in case.readers:
            for cluster, refusal in {each.get("cluster"): each for each in reader.noted("factory-refused")}.items():
                yield Need(reader.origin, at(refusal), texts=(f"Trying to Materializing new job {cluster}.",), most=1)


@host_rule("factory-paused", rank=Rank.FAULT, reads=_SHAPES, needs=_needs)
def paused_factories(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    by_cluster: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for reader in case.readers:
        for record in reader.noted(*_SHAPES):
            by_cluster[record.origin.host, record.get("cluster")].append(record)
    clusters = {job.cluster for job in case.jobs} if case.scope.about_many_jobs else set()
    for (_, cluster), records in by_cluster.items():
        last = max(reversed(records), key=case.time)
        # The same pause may be in SchedLog and the event log. The line that gives a reason is the one to quote.
        evidence = [record for record in records if case.time(last) - case.time(record) <= 2]
        evidence.sort(key=lambda record: not record.get("reason"))
        told = evidence[0]
        code = _INVALID if told.kind == "factory-failed" else told.number("code") or _HELD
        pause = Pause(_schedd_of(case, told), cluster, code, told.get("reason"), told.get("proc"))
        in_view = case.about_pool or cluster in clusters or case.scope.names_job(f"{cluster}.{pause.proc or 0}")
        finding = finding_of_pause(pause, case) if in_view and last.kind != "factory-resumed" else None
        if finding and last.is_a("factory-refused"):
            finding = _refused(case, last, pause)
        if finding and case.covers(case.time(last)):
            finding.evidence, finding.time = evidence, case.time(last)
            yield finding


def _refused(case: Case, refusal: Record, pause: Pause) -> Finding | None:
    """The factory is not paused and writes no event. It tries again when one of its jobs leaves, if any is left."""
    tries = case.model.reader(refusal.origin).noted("materializing")
    if any(each.get("cluster") == pause.cluster and each.position > refusal.position for each in tries):
        return None
    summary = f"The factory of cluster {pause.cluster} makes no more jobs, because the schedd refused the next one"
    advice = (
        "That is the reason of a submit requirement or a limit on the access point. Once it is met, remove the "
        "cluster and submit the remaining rows again."
    )
    return Finding("factory-paused", ERROR, f"{summary}: {quote(pause.reason)}.", advice, since=case.time(refusal))


def was_never_made(job: Job, model: Model) -> bool:
    """SchedLog names each job that a factory tries to make. A refusal undoes all those of that pass."""
    tries = all_of(job.marks(Role.QUEUE), "materializing") if job.state == "unknown" else []
    if not tries or job.attempts or job.dossier:
        return False
    last, proc = tries[-1], job.id.partition(".")[2]
    return any(
        each.get("cluster") == last.get("cluster") and (each.is_a("factory-refused") or each.get("proc") == proc)
        for each in model.reader(last.origin).noted("factory-refused", "factory-failed")
        if each.position > last.position and each.time - last.time <= 1
    )


def _schedd_of(case: Case, record: Record) -> str:
    origin = record.origin
    second = [schedd for schedd in case.model.hosts[origin.host].second_schedds if schedd.log == origin.name]
    return second[0].label if second else origin.host


def finding_of_pause(pause: Pause, case: Case) -> Finding | None:
    if pause.code not in (_INVALID, _HELD):
        return None
    failed_job = _FAILED_JOB.match(pause.reason)
    proc = failed_job[1] if failed_job else pause.proc
    # The event log has "|" for each line break.
    reason = quote(re.sub(r"Submit:-?\d+:|\|(?=\s|$)", " ", _FAILED_JOB.sub("", pause.reason)))
    summary = f"The factory of cluster {pause.cluster} is paused and materializes no more jobs"
    if proc:
        summary += f". It could not make job {pause.cluster}.{proc}"
    summary += f": {reason}." if reason else "."
    if proc or pause.code == _INVALID:
        advice = "Fix the submit file or that row of its items, then submit the remaining rows again."
        return Finding("factory-paused", ERROR, summary, advice)
    release = render(Command("condor_release", JOB_IDS), subject_of_cluster(case, pause.schedd, pause.cluster))
    return Finding("factory-paused", WARNING, summary, f"{release} resumes it.")
