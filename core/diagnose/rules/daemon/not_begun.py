"""Jobs that condor_q shows as running, while they still wait for the schedd."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import OF_WAITING, Cause, quote
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.daemon.backlog import ADVICE
from condortop.core.diagnose.sentence import ITS, JOB, WAITS
from condortop.core.queries.query import Question
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.start_policy import SCHEDD_KNOB
from condortop.parsers.record import Record
from condortop.parsers.tools.job_ad import date

_KIND = "waiting"
_VANILLA, _RUNNING = 5, 2
_PATIENCE = 10
"""Seconds within which a schedd starts a shadow, unless something holds it back."""
_QUEUE_LIMITS = {"Input": "MAX_CONCURRENT_UPLOADS", "Output": "MAX_CONCURRENT_DOWNLOADS"}


def _queued_ad(job: Job) -> Record | None:
    record = job.dossier.job_ad if job.dossier and job.state == "running" else None
    return record if record and record.file == "condor_q" else None


def _lacks_a_shadow(job: Job, case: Case) -> bool:
    """The schedd marks a job as running when it puts it in line for a shadow, and dates the run when that starts."""
    ad, since = job.ad, date(job.ad, "EnteredCurrentStatus")
    if not job.dossier or not since or (ad.number("JobUniverse"), ad.number("JobStatus")) != (_VANILLA, _RUNNING):
        return False
    has_begun = ad.text("RemoteHost") or any(run.outcome == "running" for run in job.attempts)
    return not has_begun and not job.hops and not ad.text("RoutedToJobId") and case.now - since > _PATIENCE


def _queued_transfer(job: Job) -> str:
    if job.ad.text("TransferQueued") != "true":
        return ""
    return next((way for way in _QUEUE_LIMITS if job.ad.text(f"Transferring{way}") == "true"), "")


def _setting(job: Job, case: Case) -> str:
    """The one that paces what the job waits for."""
    if not _queued_ad(job):
        return ""
    return "JOB_START_DELAY" if _lacks_a_shadow(job, case) else _QUEUE_LIMITS.get(_queued_transfer(job), "")


def _value(job: Job, setting: str) -> Question[str]:
    return SCHEDD_KNOB.of(setting, host=job.schedd, listed=False)


def _asks(case: Case) -> Iterator[Question[str]]:
    return (_value(job, setting) for job in case.jobs if (setting := _setting(job, case)))


@job_rule(_KIND, asks=_asks)
def waits_for_the_schedd(job: Job, case: Case) -> Iterator[Cause]:
    record, setting = _queued_ad(job), _setting(job, case)
    if not record or not setting:
        return
    if setting in _QUEUE_LIMITS.values():
        what, shown = f"{_queued_transfer(job).lower()} transfer", "TransferQueued"
        advice = (
            "Other jobs' transfers are ahead of it, and `condor_q -allusers -io` shows which. If one of them hangs, "
            f"hold that job. If they are only many, an administrator can raise {setting}."
        )
    else:
        what, shown, advice = "shadow", "EnteredCurrentStatus", f"{ADVICE} A delay that has begun runs its course."
    value = whatever_came(case.reply(_value(job, setting)), "")
    yield Cause(
        _KIND,
        JOB + " " + WAITS + " for the schedd to start " + ITS + f" {what}",
        advice,
        [replace(record, rest=job.ad.lines("JobStatus", shown), given=None)],
        f"{setting} is {quote(value)}" if value not in ("", "0") else "",
        INFO,
        gist=WAITS + " for " + ITS + f" {what}",
        in_place_of=OF_WAITING,
    )
