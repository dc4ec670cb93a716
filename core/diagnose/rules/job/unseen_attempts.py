"""A job that was started more often than its logs and histories still show."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.sentence import JOB
from condortop.core.wording import moment, plural
from condortop.parsers.tools.job_ad import date

_KIND = declare_kind(
    "restarted",
    Topic.ENDING,
    "The job had earlier attempts that nothing else shows. It gives what the job's ad remembers of them",
    "`NumJobStarts`, `NumVacatesByReason` and `LastHoldReason`",
    owner_can_fix=False,
)
_ADVICE = (
    "The job's event log, if it has one, tells how each attempt ended. So do the daemons' logs of that time, and "
    "`condor_history -epochs` where JOB_EPOCH_HISTORY is set."
)


@job_rule(_KIND)
def unseen_attempts(job: Job, case: Case) -> Iterator[Cause]:
    record = job.dossier.job_ad if job.dossier else None
    if not record or not job.unseen_attempts:
        return
    lines = job.ad.lines("NumJobStarts", "NumVacatesByReason", "LastVacateTime", "LastHoldReason")
    yield Cause(
        _KIND,
        JOB + " had earlier attempts, which are not in what was read",
        _ADVICE,
        [replace(record, rest=lines, given=None)],
        "; ".join([f"the ad counts {plural(job.tries, 'start')}", *_remembered(job, case)]),
        INFO,
        aside=True,
        gist="had earlier attempts",
        signature="",
    )


def _remembered(job: Job, case: Case) -> Iterator[str]:
    """An ad keeps its last vacate and its last hold, which may be those of an attempt that is shown."""
    if counts := re.findall(r"(\w{1,64}) = (\d{1,9})", job.ad.text("NumVacatesByReason")):
        yield "it was vacated for " + listed(f"{reason} ({plural(int(count), 'time')})" for reason, count in counts)
    elif vacated := date(job.ad, "LastVacateTime"):
        yield f"it was last vacated at {moment(vacated, case.now)}"
    if reason := job.ad.text("LastHoldReason"):
        yield f"it was last released from a hold for: {quote(reason)}"
