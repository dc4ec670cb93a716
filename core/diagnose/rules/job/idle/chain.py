"""The rule for idle jobs: the first link between the queue and a slot that is broken.

A daemon that does not answer is a broken link too. Its own finding then takes the place of these causes.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.job.idle import (
    conditions,
    cycles,
    dedicated,
    hidden,
    questions,
    schedd,
    share,
    slots,
    transforms,
    turn,
)
from condortop.core.diagnose.rules.job.matching import last_rejections, rejection
from condortop.core.diagnose.sentence import IS, JOB, WAITS
from condortop.core.evidence.span import Role
from condortop.core.need import Need
from condortop.core.queries.query import Question
from condortop.core.queries.reply import whatever_came
from condortop.parsers.record import Record
from condortop.parsers.tools.analysis import NOT_MATCHED, Analysis
from condortop.parsers.tools.job_ad import status_of, waits_for_a_slot

declare_kind(
    "waiting",
    Topic.GETTING_A_SLOT,
    "The job is just [waiting its turn](causes.md#idle-jobs), or the schedd has put it in cool down",
    "`condor_q -better-analyze`; `in cool down`",
    owner_can_fix=False,
)


def _needs(case: Case) -> Iterator[Need]:
    yield from schedd.recent_failures(case)
    yield from transforms.transform_lines(case)


def _asks(case: Case) -> Iterator[Question[Any]]:
    yield from questions.questions(case)
    yield from transforms.transform_questions(case)
    yield from hidden.constraint_questions(case)
    yield from conditions.condition_questions(case)
    yield from dedicated.dedicated_questions(case)


@job_rule("never-matched", "waiting", needs=_needs, asks=_asks)
def idle(job: Job, case: Case) -> Iterator[Cause]:
    # The queue counts a job as running from the moment that the schedd tries to start its shadow.
    if job.state == "running" and job.attempts and not job.attempts[-1].slot:
        yield from filter(None, [schedd.cannot_start_shadows(job, case, cycles.patience(job, case))])
    if job.state not in ("idle", "unknown"):
        return
    dossier = job.dossier
    job_ad = dossier.job_ad if dossier and job.state == "idle" and status_of(job.ad) else None
    if dossier and job_ad and (analysis := dossier.analysis):
        cause = _first_broken_link(job, analysis, case)
        cause.evidence.insert(0, questions.as_evidence(analysis, job_ad, case))
        yield cause
    elif unanalysed := _without_an_analysis(job, job_ad, case):
        yield unanalysed


def _first_broken_link(job: Job, analysis: Analysis, case: Case) -> Cause:
    """What can never be met is told first, as the job would still not run once the other links held."""
    shares = whatever_came(case.reply(questions.shares(job)), [])
    return (
        _not_matched_here(analysis)
        or (None if analysis.matching else schedd.missed_its_time(job, case.now))
        or slots.no_match(job, analysis, case)
        or dedicated.too_few_slots(job, case)
        or share.limit_too_low(analysis, job.ad)
        or schedd.at_its_limit(job, case)
        or schedd.cannot_start_shadows(job, case, cycles.patience(job, case))
        or schedd.out_of_reach(job, case)
        or _no_negotiator(analysis)
        or cycles.no_cycle(job, case)
        or share.at_the_ceiling(job, shares)
        or share.over_the_quota(job, shares)
        or share.limit_reached(analysis, job.ad, whatever_came(case.reply(questions.limit_holders(job)), []))
        or dedicated.waits_for_its_slots(job)
        or turn.waits_its_turn(job, analysis, case)
    )


def _not_matched_here(analysis: Analysis) -> Cause | None:
    if NOT_MATCHED not in analysis.text:
        return None
    head = "This analysis does not show why " + JOB + " " + IS + " idle"
    detail = "a grid universe job goes to its `grid_resource`, and not to this pool's slots"
    advice = "Give the job's event log, or the access point's GridmanagerLog, to see what that resource answered."
    return Cause("waiting", head, advice, [], detail, INFO, gist=IS + " idle")


def _no_negotiator(analysis: Analysis) -> Cause | None:
    if not analysis.lacks_negotiator:
        return None
    head = JOB + " cannot be matched, because the collector lists no negotiator"
    advice = "Have an administrator start it, with `condor_on -negotiator` on the central manager."
    return Cause("never-matched", head, advice, [], gist=WAITS + " for a negotiator")


def _without_an_analysis(job: Job, job_ad: Record | None, case: Case) -> Cause | None:
    rejected = last_rejections(job, case)
    if not job_ad:
        return rejected
    if missed := schedd.missed_its_time(job, case.now) if waits_for_a_slot(job.ad) else None:
        said = replace(job_ad, rest=job.ad.lines("DeferralTime", "DeferralWindow"), given=None)
        missed.evidence = [*(rejected.evidence if rejected else ()), said]
        return missed
    # A saved ad has only the negotiator's last word. NegotiatorLog, where it names the job, has all of them.
    reason = job.ad.text("LastRejMatchReason")
    if reason and not job.attempts and not job.marks(Role.MATCHES):
        said = replace(job_ad, rest=job.ad.lines("LastRejMatchReason"), given=None)
        rejected = rejection(job, reason, [said], case)
    missing = turn.not_checked(job, None, case)
    unchecked = f"Not checked: {listed(missing, len(missing))}."
    if rejected:
        rejected.advice += f" {unchecked}"
        return transforms.mention_transforms(rejected, job, case)
    if job.attempts or job.hops or not waits_for_a_slot(job.ad) or questions.can_be_asked(job, case):
        return None
    said = replace(job_ad, rest=job.ad.lines("JobStatus"), given=None)
    advice = f"{unchecked} Run condortop on the access point, or with it as a source, to have them checked."
    head = "These files do not show why " + JOB + " " + IS + " idle"
    return Cause("waiting", head, advice, [said], "", INFO, gist=IS + " idle")
