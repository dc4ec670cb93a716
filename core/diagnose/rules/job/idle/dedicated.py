"""A parallel job, which runs only on slots that name its schedd as their dedicated scheduler."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.rules.job.idle.questions import access_point, can_be_asked, waiting_jobs
from condortop.core.diagnose.rules.job.idle.slots import NO_SLOT_FITS
from condortop.core.diagnose.sentence import JOB, WAITS
from condortop.core.queries.idle import DEDICATED_CORES
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered
from condortop.core.wording import plural
from condortop.parsers.address import is_plain_name


def _scheduler(job: Job) -> str:
    name = job.ad.text("Scheduler")
    return name if name.startswith("DedicatedScheduler@") and is_plain_name(name) else ""


def _cores(job: Job) -> Question[int]:
    slots = f'DedicatedScheduler == "{_scheduler(job)}" && DynamicSlot =!= true'
    return DEDICATED_CORES.of(slots, host=access_point(job), subject=job.schedd)


def dedicated_questions(case: Case) -> Iterator[Question[int]]:
    return (_cores(job) for job in waiting_jobs(case) if _scheduler(job) and job.analysis and can_be_asked(job, case))


def too_few_slots(job: Job, case: Case) -> Cause | None:
    if not _scheduler(job) or not isinstance(cores := case.reply(_cores(job)), Answered):
        return None
    nodes = job.ad.number("MinHosts") or 1
    if cores.value >= nodes:
        return None
    have = f"those have only {plural(cores.value, 'core')} for {nodes:,} nodes" if cores.value else "there is none"
    detail = f"a parallel job needs slots that are dedicated to its schedd, and {have}"
    advice = (
        "If one machine is enough, submit it in the vanilla universe with `request_cpus`. If not, have an "
        f'administrator set `DedicatedScheduler = "{_scheduler(job)}"` on enough machines, add DedicatedScheduler to '
        "STARTD_ATTRS, and run `condor_reconfig` there."
    )
    return Cause("never-matched", NO_SLOT_FITS, advice, [], detail, gist=WAITS + " for dedicated slots")


def waits_for_its_slots(job: Job) -> Cause | None:
    """Other free slots, and failed claims on them, say nothing about such a job."""
    if not _scheduler(job):
        return None
    head = JOB + " must wait for the dedicated scheduler"
    detail = "a parallel job starts only once it has a dedicated slot for each of its nodes"
    advice = "Not checked: whether enough dedicated slots fit it, and who holds them."
    return Cause("waiting", head, advice, [], detail, INFO, gist=WAITS + " for dedicated slots")
