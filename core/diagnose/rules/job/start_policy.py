"""A scheduler or local universe job that the schedd's own policy does not start. It needs no slot or negotiator."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, quote
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.sentence import IS, JOB
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.queries.start_policy import JOB_IDS_WHERE, SCHEDD_KNOB
from condortop.parsers.tools.job_ad import LOCAL_UNIVERSE, SCHEDULER_UNIVERSE

_KNOBS = {SCHEDULER_UNIVERSE: "START_SCHEDULER_UNIVERSE", LOCAL_UNIVERSE: "START_LOCAL_UNIVERSE"}
_PATIENCE = 10
"""Seconds within which a schedd starts a job that it allows."""


def _waiting_universe(job: Job) -> int | None:
    universe = job.ad.number("JobUniverse") if job.state == "idle" else None
    return universe if universe in _KNOBS else None


def _policy(schedd: str, universe: int) -> Question[str]:
    return SCHEDD_KNOB.of(_KNOBS[universe], host=schedd)


def _held_back(schedd: str, universe: int, policy: str) -> Question[frozenset[str]]:
    """condor_q sees only the job, so a part about the schedd's own ad is undefined there, and accuses no job."""
    of_the_job = re.sub(r"(?i)\bTARGET\.", "", policy)
    waited = f"JobUniverse == {universe} && JobStatus == 1 && time() - EnteredCurrentStatus > {_PATIENCE}"
    constraint = f"{waited} && ({of_the_job}) =?= false"
    return JOB_IDS_WHERE.of(constraint, host=schedd, subject=_KNOBS[universe], version=policy)


def _asks(case: Case) -> Iterator[Question[Any]]:
    for schedd, universe in {(job.schedd, universe) for job in case.jobs if (universe := _waiting_universe(job))}:
        yield _policy(schedd, universe)
        if isinstance(policy := case.reply(_policy(schedd, universe)), Answered) and policy.value:
            yield _held_back(schedd, universe, policy.value)


@job_rule("never-matched", asks=_asks)
def held_back_by_the_schedd(job: Job, case: Case) -> Iterator[Cause]:
    universe = _waiting_universe(job)
    if not universe or not job.dossier or not job.dossier.job_ad:
        return
    policy = case.reply(_policy(job.schedd, universe))
    if not isinstance(policy, Answered):
        return
    if job.id in whatever_came(case.reply(_held_back(job.schedd, universe, policy.value)), frozenset()):
        knob = _KNOBS[universe]
        said = replace(job.dossier.job_ad, file="condor_config_val -schedd", rest=f"{knob} = {policy.value}")
        yield Cause(
            "never-matched",
            JOB + " " + IS + " held back by the schedd",
            f"Change the job so that it meets the expression, or have an administrator change {knob} on {policy.host}.",
            [replace(said, given={"message": said.text})],
            f"{knob} is `{quote(policy.value)}`, which is false here",
            gist=f"do not meet {knob}",
            signature=knob,
        )
