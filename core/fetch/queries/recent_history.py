"""What the pool's view asks a history about jobs that have just ended."""

from __future__ import annotations

import math
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from condortop.core.correlate.job import Job
from condortop.core.fetch.queries.intake import Intake
from condortop.core.queries.history import HISTORY_BRIEFLY, MOST_SCANNED, written_before
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, CutShort, Reply, whatever_came
from condortop.core.queries.schedd import MOST_ADS, in_ranges
from condortop.core.sources.runner import Runner
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import ESSENTIAL, OF_MANY_JOBS, status_of

_QUERY = replace(HISTORY_BRIEFLY, pace=5, counts_jobs=False)
_SUCCESS_CODES = replace(_QUERY, what="whether failed jobs met their success_exit_code")
_ENDED_DAGS = replace(_QUERY, what="which failed jobs were nodes of a DAG")
_WRITTEN_WITHIN = 10
"""Seconds between a job's last line and its ad in the history, either way."""


class RecentHistory:
    """Of one schedd. It is read only back to the first new job that calls for it, and only if there is one."""

    def __init__(self, runner: Runner, intake: Intake, question: Question[list[Ad]]) -> None:
        self._runner, self._intake, self._question, self._schedd = runner, intake, question, question.host
        self._known_until = self._looked = -math.inf

    @property
    def wants_jobs(self) -> bool:
        return time.monotonic() - self._looked >= _QUERY.pace and self._runner.is_due(self._question)

    def ask_about(self, jobs: list[Job]) -> None:
        self._looked = time.monotonic()
        self._consider([job for job in jobs if job.schedd == self._schedd and job.attempts])

    def _consider(self, jobs: list[Job]) -> None:
        """Call `_ask` if any of these, the schedd's jobs that ran, needs its ad."""
        raise NotImplementedError

    def _ask(self, constraint: str, attributes: Sequence[str], earliest: float, latest: float) -> None:
        """For the ads of jobs that ended in that span."""
        if client := self._runner.client_of(self._schedd):
            since = written_before(int(earliest + client.host.skew) - _WRITTEN_WITHIN)
            arguments = (
                *("-constraint", constraint, "-attributes", ",".join(attributes)),
                *("-match", str(MOST_ADS), "-scanlimit", str(MOST_SCANNED), "-since", since),
            )
            self._runner.ask(replace(self._question, arguments=arguments), partial(self._take, latest))

    def _take(self, latest: float, reply: Reply[list[Ad]]) -> None:
        self._intake.take_ads(self._schedd, whatever_came(reply, []), "condor_history")
        if isinstance(reply, Answered):
            self._known_until = reply.asked - _WRITTEN_WITHIN
        elif isinstance(reply, CutShort):  # it would be so again
            self._known_until = latest


class SuccessCodes(RecentHistory):
    """Which of the jobs that seem to have failed met their `success_exit_code`. No log tells, only a job's ad."""

    def __init__(self, runner: Runner, intake: Intake, schedd: str) -> None:
        super().__init__(runner, intake, _SUCCESS_CODES.of(host=schedd, subject="success codes"))

    def _consider(self, jobs: list[Job]) -> None:
        if ends := [job.last for job in jobs if job.last > self._known_until and _seems_failed(job)]:
            self._ask("JobSuccessExitCode != 0 && ExitCode == JobSuccessExitCode", ESSENTIAL, min(ends), max(ends))


class EndedDags(RecentHistory):
    """The ads of DAGs that have ended, and of their jobs that failed. No daemon's log says whose node a job is."""

    def __init__(self, runner: Runner, intake: Intake, schedd: str) -> None:
        super().__init__(runner, intake, _ENDED_DAGS.of(host=schedd, subject="ended DAGs", listed=False))

    def _consider(self, jobs: list[Job]) -> None:
        ended = [job for job in jobs if job.state == "completed"]
        dags = [job for job in ended if job.last > self._known_until and _was_of_the_scheduler(job)]
        began = min((dag.first for dag in dags), default=math.inf)
        if failures := [job.last for job in ended if job.last >= began and job.attempts[-1].failed]:
            clusters = [dag.order[0] for dag in dags]
            constraint = (
                f"JobUniverse == 7 && ({in_ranges('ClusterId', clusters)})"
                f" || ExitCode =!= 0 && ({in_ranges('DAGManJobId', clusters)})"
            )
            self._ask(constraint, OF_MANY_JOBS, min(failures), max(dag.last for dag in dags))


def _seems_failed(job: Job) -> bool:
    last = job.attempts[-1]
    return last.outcome == "exited" and last.failed and status_of(job.ad) != "completed"


def _was_of_the_scheduler(job: Job) -> bool:
    return any(record.is_a("scheduler-exit") for record in job.attempts[-1].sched)
