"""The ads of DAGs that have ended, and of their jobs that failed. No daemon's log says whose node a job is."""

from __future__ import annotations

import math
import time
from dataclasses import replace
from functools import partial

from condortop.core.correlate.job import Job
from condortop.core.fetch.queries.intake import Intake
from condortop.core.queries.history import HISTORY_BRIEFLY, MOST_SCANNED, written_before
from condortop.core.queries.reply import Answered, CutShort, Reply, whatever_came
from condortop.core.queries.schedd import MOST_ADS, in_ranges
from condortop.core.sources.runner import Runner
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import OF_MANY_JOBS

_QUERY = replace(HISTORY_BRIEFLY, what="which failed jobs were nodes of a DAG", pace=5, counts_jobs=False)
_OPTIONS = ("-attributes", ",".join(OF_MANY_JOBS), "-match", str(MOST_ADS), "-scanlimit", str(MOST_SCANNED))
_WRITTEN_WITHIN = 10
"""Seconds between a job's last line and its ad in the history, either way."""


class EndedDags:
    """Of one schedd. It asks only when a scheduler universe job has ended, and some job failed while that ran."""

    def __init__(self, runner: Runner, intake: Intake, schedd: str) -> None:
        self._runner, self._intake, self._schedd = runner, intake, schedd
        self._known_until = self._looked = -math.inf
        self._subject = _QUERY.of(host=schedd, subject="ended DAGs", listed=False)

    @property
    def wants_jobs(self) -> bool:
        return time.monotonic() - self._looked >= _QUERY.pace and self._runner.is_due(self._subject)

    def ask_about(self, jobs: list[Job]) -> None:
        self._looked = time.monotonic()
        ended = [job for job in jobs if job.schedd == self._schedd and job.state == "completed" and job.attempts]
        new = [job for job in ended if job.last > self._known_until and _was_of_the_scheduler(job)]
        if not new or not (client := self._runner.client_of(self._schedd)):
            return
        began = min(job.first for job in new)
        if failures := [job.last for job in ended if job.last >= began and job.attempts[-1].failed]:
            clusters = [job.order[0] for job in new]
            constraint = (
                f"JobUniverse == 7 && ({in_ranges('ClusterId', clusters)})"
                f" || ExitCode =!= 0 && ({in_ranges('DAGManJobId', clusters)})"
            )
            since = written_before(int(min(failures) + client.host.skew) - _WRITTEN_WITHIN)
            question = replace(self._subject, arguments=("-constraint", constraint, *_OPTIONS, "-since", since))
            self._runner.ask(question, partial(self._take, max(job.last for job in new)))

    def _take(self, latest: float, reply: Reply[list[Ad]]) -> None:
        self._intake.take_ads(self._schedd, whatever_came(reply, []), "condor_history")
        if isinstance(reply, Answered):
            self._known_until = reply.asked - _WRITTEN_WITHIN
        elif isinstance(reply, CutShort):  # it would be so again
            self._known_until = latest


def _was_of_the_scheduler(job: Job) -> bool:
    return any(record.is_a("scheduler-exit") for record in job.attempts[-1].sched)
