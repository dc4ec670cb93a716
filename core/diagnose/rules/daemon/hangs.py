"""Which daemons are up and not working: those that are stopped, or were asked and gave no answer."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.rules.daemon.hung.central_manager import (
    central_questions,
    hung_collectors,
    hung_negotiators,
)
from condortop.core.diagnose.rules.daemon.hung.hang import (
    Hang,
    hang_of,
    stopped_on,
)
from condortop.core.diagnose.rules.daemon.hung.startd import hung_startds, startd_questions
from condortop.core.diagnose.rules.job.idle.questions import (
    can_be_asked,
    waiting_jobs,
)
from condortop.core.queries.query import Question
from condortop.parsers.address import host_in


def hung_daemons(case: Case) -> list[Hang]:
    if case.scope.until:
        return []
    waiting = _waiting(case)
    schedds, collectors = list(_schedds(case)), list(hung_collectors(case, waiting))
    negotiators = list(hung_negotiators(case, waiting))
    if collectors or any(hang.process for hang in schedds):
        negotiators = [hang for hang in negotiators if hang.is_stopped]  # it blocks on them
    return [*schedds, *collectors, *negotiators, *hung_startds(case, waiting)]


def questions(case: Case) -> Iterator[Question[Any]]:
    waiting = _waiting(case)
    yield from central_questions(case, waiting)
    yield from startd_questions(case, waiting)


def _waiting(case: Case) -> list[Job]:
    return [job for job in waiting_jobs(case) if can_be_asked(job, case)] if case.about_jobs else []


def _schedds(case: Case) -> Iterator[Hang]:
    silent = {each.host: each.why for each in case.model.replies.unchecked if each.silent == "schedd"}
    in_view = {job.schedd for job in case.jobs} if case.about_jobs else set()
    stopped = {host: "" for host in stopped_on(case, "schedd") if case.about_pool or host in in_view}
    for schedd, why in (stopped | silent).items():
        unfinished = [job for job in case.jobs if job.schedd == schedd and job.state not in ("completed", "removed")]
        yield hang_of(case, "schedd", host_in(schedd), why, unfinished, schedd)
