"""What is asked about idle jobs: once for a schedd, or for a group of jobs that are alike."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.queries.daemons import NEGOTIATOR_INTERVAL, NEGOTIATORS, Negotiator
from condortop.core.queries.idle import (
    FITTING_SLOTS,
    LIMIT_HOLDERS,
    REFUSING_SLOTS,
    SCHEDD_AD,
    SHARES,
    SIZES,
    FittingSlot,
    LimitHolder,
    RefusingSlot,
    ScheddAd,
    Share,
)
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered
from condortop.parsers.address import host_in
from condortop.parsers.record import Record
from condortop.parsers.tools.analysis import Analysis
from condortop.parsers.tools.job_ad import waits_for_a_slot
from condortop.parsers.tools.requirements import as_constraint

MOST_GROUPS = 3
"""For so many, the collector is asked who holds their slots. It goes through all its ads for each."""


def waiting_jobs(case: Case) -> list[Job]:
    idle = (part for job in case.jobs if job.state == "idle" for part in job.parts)
    return [job for job in idle if job.state == "idle" and waits_for_a_slot(job.ad)]


def one_of_each_group(case: Case) -> list[tuple[Job, Analysis]]:
    groups = {(job.schedd, each.job): (job, each) for job in waiting_jobs(case) if (each := job.analysis)}
    return list(groups.values())


def as_evidence(analysis: Analysis, job_ad: Record, case: Case) -> Record:
    stamp = case.now - case.model.clocks.shift(job_ad.origin, case.now)
    said = {"message": f"Analysis of job {analysis.job}: {'; '.join(analysis.key_lines)}"}
    return replace(job_ad, file="condor_q -better-analyze", time=stamp, rest="\n".join(analysis.key_lines), given=said)


def access_point(job: Job) -> str:
    return host_in(job.schedd)


def can_be_asked(job: Job, case: Case) -> bool:
    """Now, or when a bundle was saved."""
    host = case.model.hosts.get(access_point(job))
    return bool(host and host.is_or_was_live)


def negotiators(job: Job) -> Question[list[Negotiator]]:
    return NEGOTIATORS.of(host=access_point(job))


def interval(job: Job) -> Question[float | None]:
    """The rule about unresponsive daemons asks this, unless the negotiator's log shows it in a long cycle."""
    return NEGOTIATOR_INTERVAL.of(host=access_point(job))


def schedd_ad(job: Job) -> Question[list[ScheddAd]]:
    name = re.sub(r"[^\w.@-]", "", job.ad.text("GlobalJobId").partition("#")[0])
    return SCHEDD_AD.of(f'Name == "{name}"', host=access_point(job), subject=job.schedd)


def shares(job: Job) -> Question[list[Share]]:
    return SHARES.of(host=access_point(job))


def fitting_slots(job: Job, analysis: Analysis, *arguments: str) -> Question[list[FittingSlot]]:
    """Its reply is found without the arguments."""
    return FITTING_SLOTS.of(*arguments, host=access_point(job), subject=f"{job.schedd} {analysis.job}")


def refusing_slots(job: Job, analysis: Analysis, *arguments: str) -> Question[list[RefusingSlot]]:
    """Its reply is found without the arguments."""
    return REFUSING_SLOTS.of(*arguments, host=access_point(job), subject=f"{job.schedd} {analysis.job}", listed=False)


def limit_holders(job: Job) -> Question[list[LimitHolder]]:
    return LIMIT_HOLDERS.of(host=access_point(job), listed=False)


def questions(case: Case) -> Iterator[Question[Any]]:
    sizes: Counter[tuple[str, str]] = Counter()
    firsts: dict[tuple[str, str], tuple[Job, Analysis]] = {}
    for job in waiting_jobs(case):
        if (analysis := job.analysis) and can_be_asked(job, case):
            sizes[job.schedd, analysis.job] += 1
            firsts.setdefault((job.schedd, analysis.job), (job, analysis))
    room = MOST_GROUPS
    for group, _ in sizes.most_common():
        job, analysis = firsts[group]
        yield negotiators(job)
        if job.ad.text("ConcurrencyLimits"):
            yield limit_holders(job)
        if room and analysis.unwilling and not analysis.matching and (fits := as_constraint(analysis.text)):
            room -= 1
            yield refusing_slots(job, analysis, fits, "-constraint", as_constraint(analysis.text, add_disk_test=False))
        may_match = analysis.matching or (analysis.largest and not analysis.tries_draining)
        if not may_match or not isinstance(case.reply(negotiators(job)), Answered):
            continue
        yield from (schedd_ad(job), shares(job))
        if room and (fits := as_constraint(analysis.text)):
            room -= 1
            is_free = f'State == "Unclaimed" && {fits}'
            would_fit = f"Offline =!= true && {as_constraint(analysis.text, if_empty=True)}"
            yield fitting_slots(job, analysis, is_free, *SIZES, "-constraint", would_fit)
