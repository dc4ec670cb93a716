"""The jobs of a cluster that its factory (late materialization) has yet to put in the queue."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.sentence import render
from condortop.core.diagnose.subject import subject_of_cluster
from condortop.core.queries.query import Question
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.schedd import FACTORY_PROGRESS
from condortop.core.wording import plural

_KIND = declare_kind(
    "factory-limited",
    Topic.MANY_JOBS,
    "Some jobs of a cluster are not in the queue yet, as under `max_materialize` or `max_idle`",
    "`condor_q -factory`",
    owner_can_fix=True,
)
_LIMITS = {"JobMaterializeLimit": "max_materialize", "JobMaterializeMaxIdle": "max_idle"}
_NO_LIMIT = 2**31 - 1
_MOST_CLUSTERS = 5


def _questions(case: Case) -> dict[tuple[str, str], Question[list[dict[str, str]]]]:
    """By schedd and cluster, for the unfinished clusters whose last job was not seen."""
    if not case.about_jobs or not case.scope.about_many_jobs or case.scope.until:
        return {}
    unfinished, whole = {}, set()
    for job in case.jobs:
        key, total = (job.schedd, job.cluster), job.ad.number("TotalSubmitProcs") or 0
        if job.order[1] + 1 == total:
            whole.add(key)
        elif total and job.state in ("idle", "running", "held"):
            unfinished[key] = total
    keys = islice((key for key in unfinished if key not in whole), _MOST_CLUSTERS)
    return {(schedd, cluster): FACTORY_PROGRESS.of(cluster, host=schedd) for schedd, cluster in keys}


@host_rule(_KIND, asks=lambda case: _questions(case).values())
def jobs_yet_to_be_made(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for (schedd, cluster), question in _questions(case).items():
        for row in whatever_came(case.reply(question), []):
            numbers = {name: int(value) for name, value in row.items() if value.isdecimal()}
            total = numbers.get("TotalSubmitProcs", 0)
            left = total - numbers.get("JobMaterializeNextProcId", total)
            if left <= 0 or row["JobMaterializePaused"] not in ("", "0"):
                continue
            limits = {name: numbers[name] for name in _LIMITS if numbers.get(name, _NO_LIMIT) < _NO_LIMIT}
            summary = f"Cluster {cluster} has {plural(total, 'job')}, of which the schedd has yet to queue {left:,}"
            settings = listed(f"`{_LIMITS[name]}` is {value:,}" for name, value in limits.items())
            advice: str = "It adds them as others start or leave the queue. Held jobs keep their places."
            if limits:
                subject = subject_of_cluster(case, schedd, cluster)
                edits = (render(Command("condor_qedit", JOB_IDS, name, "NUMBER"), subject) for name in limits)
                advice += f" To queue more at once, run {listed(edits)}. That counts once the next job ends."
            summary += f": {settings}." if limits else "."
            yield Finding(_KIND, INFO, summary, advice, lasting=True, about=(schedd, cluster))
