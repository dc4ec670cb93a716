"""A scheduler or local universe job that the schedd's own policy does not start. It needs no slot or negotiator."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.job.idle.cycles import waited
from condortop.core.diagnose.rules.job.idle.questions import access_point
from condortop.core.diagnose.sentence import IS, ITS, JOB, WAITS, ByCount
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.queries.start_policy import JOB_IDS_WHERE, RUNNING_OWNERS, SCHEDD_KNOB
from condortop.core.wording import plural
from condortop.parsers.address import user_in
from condortop.parsers.record import Record
from condortop.parsers.tools.job_ad import LOCAL_UNIVERSE, SCHEDULER_UNIVERSE

_KNOBS = {SCHEDULER_UNIVERSE: "START_SCHEDULER_UNIVERSE", LOCAL_UNIVERSE: "START_LOCAL_UNIVERSE"}
_TOTALS = {SCHEDULER_UNIVERSE: "TotalSchedulerJobsRunning", LOCAL_UNIVERSE: "TotalLocalJobsRunning"}
_PER_OWNER = "MAX_RUNNING_SCHEDULER_JOBS_PER_OWNER"
_HELD_BACK = JOB + " " + IS + " held back by the schedd"
_PATIENCE = 10
"""Seconds within which a schedd starts a job that it allows."""
_OVERDUE = 120


def _waiting_universe(job: Job) -> int | None:
    universe = job.ad.number("JobUniverse") if job.state == "idle" else None
    return universe if universe in _KNOBS else None


def _policy(schedd: str, universe: int) -> Question[str]:
    return SCHEDD_KNOB.of(_KNOBS[universe], host=schedd)


def _most_per_owner(schedd: str) -> Question[str]:
    return SCHEDD_KNOB.of(_PER_OWNER, host=schedd)


def _running(schedd: str, universe: int) -> Question[list[str]]:
    return RUNNING_OWNERS.of(f"JobUniverse == {universe} && JobStatus == 2", host=schedd, subject=_KNOBS[universe])


def _counted(policy: str) -> list[int]:
    """The universes whose running jobs it counts."""
    return [universe for universe, total in _TOTALS.items() if total.lower() in policy.lower()]


def _totals(schedd: str, policy: str, case: Case) -> dict[str, int] | None:
    """Those that the policy names. None until all are known."""
    totals = {}
    for universe in _counted(policy):
        if not isinstance(running := case.reply(_running(schedd, universe)), Answered):
            return None
        totals[_TOTALS[universe]] = len(running.value)
    return totals


def _held_back(schedd: str, universe: int, policy: str, totals: dict[str, int]) -> dict[str, Question[frozenset[str]]]:
    """By the policy's value. condor_q sees only the job, so the schedd's counts are written into the expression."""
    of_the_job = re.sub(r"(?i)\bTARGET\.", "", policy)
    for name, count in totals.items():
        of_the_job = re.sub(rf"(?i)\b(MY\.)?{name}\b", str(count), of_the_job)
    overdue = f"JobUniverse == {universe} && JobStatus == 1 && time() - EnteredCurrentStatus > {_PATIENCE}"
    return {
        value: JOB_IDS_WHERE.of(
            f"{overdue} && (!!({of_the_job})) =?= {value}",
            host=schedd,
            subject=f"{_KNOBS[universe]} {value}",
            version=of_the_job,
        )
        for value in ("false", "undefined")
    }


def _asks(case: Case) -> Iterator[Question[Any]]:
    for schedd, universe in {(job.schedd, universe) for job in case.jobs if (universe := _waiting_universe(job))}:
        yield _policy(schedd, universe)
        if universe == SCHEDULER_UNIVERSE:
            yield from (_most_per_owner(schedd), _running(schedd, universe))
        if policy := whatever_came(case.reply(_policy(schedd, universe)), ""):
            yield from (_running(schedd, each) for each in _counted(policy))
            if (totals := _totals(schedd, policy, case)) is not None:
                yield from _held_back(schedd, universe, policy, totals).values()


@job_rule("never-matched", asks=_asks)
def held_back_by_the_schedd(job: Job, case: Case) -> Iterator[Cause]:
    universe = _waiting_universe(job)
    if not universe or not job.dossier or not (ad := job.dossier.job_ad):
        return
    cause = _by_the_policy(job, ad, universe, case)
    cause = cause or (_by_the_owners_limit(job, ad, case) if universe == SCHEDULER_UNIVERSE else None)
    if cause := cause or _despite_the_policy(job, ad, universe, case):
        yield cause


def _by_the_policy(job: Job, ad: Record, universe: int, case: Case) -> Cause | None:
    knob, policy = _KNOBS[universe], whatever_came(case.reply(_policy(job.schedd, universe)), "")
    if not policy or (totals := _totals(job.schedd, policy, case)) is None:
        return None
    for value, question in _held_back(job.schedd, universe, policy, totals).items():
        if job.id not in whatever_came(case.reply(question), frozenset()):
            continue
        change = f"have an administrator change {knob}{case.on(access_point(job))}."
        advice = f"Change the job so that it meets the expression, or {change}"
        detail = f"{knob} is `{quote(policy)}`, which is false here"
        if value == "undefined":
            detail = f"{knob} is `{quote(policy)}`, which the job's ad leaves undefined"
            advice += " Not checked: whether it names an attribute of the schedd that makes it true."
        if totals:
            detail += ", as " + listed([f"{name} is {count:,}" for name, count in totals.items()])
            advice = f"Wait for one of the jobs that it counts to end, or {change}"
        evidence, gist = [_setting(ad, knob, policy)], ByCount("does", "do") + f" not meet {knob}"
        return Cause("never-matched", _HELD_BACK, advice, evidence, detail, gist=gist, signature=knob)
    return None


def _by_the_owners_limit(job: Job, ad: Record, case: Case) -> Cause | None:
    most = whatever_came(case.reply(_most_per_owner(job.schedd)), "")
    running = whatever_came(case.reply(_running(job.schedd, SCHEDULER_UNIVERSE)), []).count(user_in(job.owner))
    if not most.isdecimal() or running < int(most):
        return None
    detail = f"{_PER_OWNER} is {most}, and the user runs {plural(running, 'such job')}"
    advice = "It starts when one of those ends. " if int(most) else ""
    advice += f"An administrator can raise the limit{case.on(access_point(job))}."
    evidence, gist = [_setting(ad, _PER_OWNER, most)], WAITS + f" on {_PER_OWNER}"
    return Cause("never-matched", _HELD_BACK, advice, evidence, detail, gist=gist, signature=_PER_OWNER)


def _despite_the_policy(job: Job, ad: Record, universe: int, case: Case) -> Cause | None:
    """The schedd tests Requirements against its own ad, and logs a failure only with D_FULLDEBUG."""
    knob, policy = _KNOBS[universe], whatever_came(case.reply(_policy(job.schedd, universe)), "")
    totals = _totals(job.schedd, policy, case) if policy else None
    if totals is None or job.ad.text("DeferralTime") or waited(job, case) < _OVERDUE:
        return None
    replies = (case.reply(question) for question in _held_back(job.schedd, universe, policy, totals).values())
    if not all(isinstance(reply, Answered) for reply in replies):
        return None
    head = JOB + " " + IS + f" still idle, although {knob} allows " + ITS + " start"
    requirements = job.ad.text("Requirements")
    detail = f"Requirements is `{quote(requirements, 300)}`" if requirements else ""
    advice = (
        "Such a job runs on the access point, and its `requirements` must be true of the schedd's own ad. That was not "
        "tested. If they ask for something of an execute machine, run "
        + Command("condor_qedit", JOB_IDS, "Requirements", "true")
        + ", and take that out of the submit file or APPEND_REQUIREMENTS."
    )
    evidence = [replace(ad, rest=job.ad.lines("JobUniverse", "Requirements"), given=None)]
    return Cause("never-matched", head, advice, evidence, detail, gist=IS + " not started by the schedd", signature="")


def _setting(ad: Record, knob: str, value: str) -> Record:
    said = replace(ad, file="condor_config_val -schedd", rest=f"{knob} = {value}")
    return replace(said, given={"message": said.text})
