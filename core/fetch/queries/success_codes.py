"""Which of the jobs that seem to have failed met their `success_exit_code`. No log tells, only a job's ad."""

from __future__ import annotations

import math
import time
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.fetch.queries.intake import Intake
from condortop.core.queries.history import HISTORY_BRIEFLY, MOST_SCANNED, written_before
from condortop.core.queries.reply import Answered, Reply, whatever_came
from condortop.core.queries.schedd import MOST_ADS
from condortop.core.sources.runner import Runner
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import ESSENTIAL, status_of

_QUERY = replace(HISTORY_BRIEFLY, what="whether failed jobs met their success_exit_code", pace=5, counts_jobs=False)
_OPTIONS = (
    *("-constraint", "JobSuccessExitCode != 0 && ExitCode == JobSuccessExitCode"),
    *("-attributes", ",".join(ESSENTIAL), "-match", str(MOST_ADS), "-scanlimit", str(MOST_SCANNED)),
)
_WRITTEN_WITHIN = 10
"""Seconds between a job's last line and its ad in the history, either way."""


class SuccessCodes:
    """Of one schedd. Its history is read only back to the first such job that is new, and only if there is one."""

    def __init__(self, runner: Runner, intake: Intake, schedd: str) -> None:
        self._runner, self._intake, self._schedd = runner, intake, schedd
        self._known_until = self._looked = -math.inf
        self._subject = _QUERY.of(host=schedd, subject="success codes")

    @property
    def wants_jobs(self) -> bool:
        return time.monotonic() - self._looked >= _QUERY.pace and self._runner.is_due(self._subject)

    def ask_about(self, jobs: list[Job]) -> None:
        self._looked = time.monotonic()
        ends = [job.last for job in jobs if job.last > self._known_until and self._seems_failed(job)]
        if ends and (client := self._runner.client_of(self._schedd)):
            since = written_before(int(min(ends) + client.host.skew) - _WRITTEN_WITHIN)
            self._runner.ask(replace(self._subject, arguments=(*_OPTIONS, "-since", since)), self._take)

    def _seems_failed(self, job: Job) -> bool:
        last = job.attempts[-1] if job.attempts and job.schedd == self._schedd else None
        return last is not None and last.outcome == "exited" and last.failed and status_of(job.ad) != "completed"

    def _take(self, reply: Reply[list[Ad]]) -> None:
        self._intake.take_ads(self._schedd, whatever_came(reply, []), "condor_history")
        if isinstance(reply, Answered):
            self._known_until = reply.asked - _WRITTEN_WITHIN
