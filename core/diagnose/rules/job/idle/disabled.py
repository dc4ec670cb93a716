"""A user whom the schedd has disabled. Queued jobs still run, but a DAG or a factory can add no more."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from condortop.core.correlate.dag_paths import is_dagman
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.queries.idle import DISABLED_USERS
from condortop.core.queries.query import Question
from condortop.core.queries.reply import whatever_came
from condortop.parsers.address import host_in, user_in

KIND = declare_kind(
    "user-disabled",
    Topic.GETTING_A_SLOT,
    "The schedd takes no new jobs from the user in view, or the owner of an idle job or an unfinished DAG",
    "`condor_qusers`",
    owner_can_fix=False,
)


def _disabled(schedd: str) -> Question[dict[str, str]]:
    return DISABLED_USERS.of(host=schedd, listed=False)  # older versions have no such tool, and no disabled users


def _concerned(case: Case) -> list[Job]:
    queued = (job for job in case.jobs if job.dossier) if case.about_jobs else ()
    return [job for job in queued if job.state == "idle" or (job.state == "running" and is_dagman(job))]


def _by_user(case: Case) -> dict[tuple[str, str], list[str]]:
    """The labels of the jobs concerned, by schedd and user. A user who cannot submit may well have none."""
    by_user: dict[tuple[str, str], list[str]] = defaultdict(list)
    if case.user:
        by_user.update({(name, case.user): [] for name, host in case.model.hosts.items() if host.submits})
    for job in _concerned(case):
        by_user[job.schedd, user_in(job.owner)].append(job.label)
    return by_user


def _asks(case: Case) -> Iterator[Question[dict[str, str]]]:
    return map(_disabled, {schedd for schedd, _ in _by_user(case)})


@host_rule(KIND, asks=_asks)
def disabled_users(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for (schedd, user), labels in _by_user(case).items():
        reason = whatever_came(case.reply(_disabled(schedd)), {}).get(user)
        if reason is None:
            continue
        host = host_in(schedd)
        enable = Command("condor_qusers", *case.model.hosts[host].schedd_options(schedd), "-enable", user)
        summary = f"User {user} is disabled{case.on(host)}, so no new job or DAG node can be submitted"
        summary += f": {quote(reason)}." if reason else "."
        advice = (
            f"Jobs that are in the queue still run. An administrator enables the user with {enable}{case.on(host)}."
        )
        yield Finding(KIND, WARNING, summary, advice, host=host, jobs=labels, lasting=True, gist="of a disabled user")
