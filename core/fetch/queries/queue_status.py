"""What a queue says of the present. No log tells of a submission or a condor_rm."""

from __future__ import annotations

import math
import time
from collections import Counter
from dataclasses import replace
from weakref import WeakKeyDictionary

from condortop.core.correlate.job import Job, JobState
from condortop.core.fetch.queries.intake import Intake
from condortop.core.give_way import giving_way
from condortop.core.queries.query import PACE
from condortop.core.queries.reply import Answered, Reply, whatever_came
from condortop.core.queries.schedd import LINK_COLUMNS, STATUSES, TOTALS, in_ranges
from condortop.core.sources.runner import Runner
from condortop.parsers.tools.classad import Ad, number_in

COUNTED = ("running", "idle", "held")
_STATES: dict[str, JobState] = {"1": "idle", "2": "running", "3": "removed", "4": "completed", "5": "held"}
_ENDED = ("completed", "removed")


class QueueStatus:
    """One schedd's totals, and the status of those of its jobs that the logs show as unfinished."""

    def __init__(self, runner: Runner, intake: Intake, schedd: str) -> None:
        self._runner, self._intake, self._schedd = runner, intake, schedd
        self._looked = -math.inf
        """When the logs last showed no unfinished job to ask about."""
        self._totals: dict[str, int] = {}
        self._logged_then: Counter[str] | None = None
        self._asked = 0.0
        self._ids: set[str] = set()
        self._states: dict[str, JobState] = {}
        self._corrected: WeakKeyDictionary[Job, Job] = WeakKeyDictionary()

    def ask_for_totals(self) -> None:
        def take(reply: Reply[dict[str, int]]) -> None:
            self._totals, self._logged_then = whatever_came(reply, {}), None

        self._runner.ask(TOTALS.of(host=self._schedd), take)

    @property
    def wants_jobs(self) -> bool:
        rested = time.monotonic() - self._looked >= PACE
        return rested and self._runner.is_due(STATUSES.of(host=self._schedd, subject="unfinished"))

    def ask_about(self, jobs: list[Job]) -> None:
        parts = (part for job in jobs if job.state not in _ENDED for part in job.parts)
        unfinished = [job for job in parts if job.schedd == self._schedd and job.state not in _ENDED]

        def take(reply: Reply[list[dict[str, str]]]) -> None:
            if isinstance(reply, Answered):  # only a whole reply shows that a job has left
                # The other statuses, transferring output and suspended, are those of a job on its slot.
                rows = {f"{row['ClusterId']}.{row['ProcId']}": row for row in reply.value}
                self._states = {job_id: _STATES.get(row["JobStatus"], "running") for job_id, row in rows.items()}
                self._ids, self._asked = {job.id for job in unfinished}, reply.asked
                self._note([row for job_id, row in rows.items() if job_id in self._ids])

        if unfinished:
            # The logs often name only a few jobs of a large cluster.
            clusters, procs = zip(*(job.order[:2] for job in unfinished), strict=True)
            constraint = f"({in_ranges('ClusterId', clusters)}) && ({in_ranges('ProcId', procs)})"
            question = STATUSES.of(constraint, host=self._schedd, subject="unfinished")
            self._runner.keep_only(self, [question])
            self._runner.ask(question, take)
        else:
            self._runner.keep_only(self, [])
            self._looked = time.monotonic()

    def _note(self, rows: list[dict[str, str]]) -> None:
        """What no log tells: how large a cluster is, and to which id a job that has not ended was handed on."""
        sizes = {row["ClusterId"]: number_in(row["TotalSubmitProcs"]) for row in rows}
        self._intake.model.cluster_sizes[self._schedd] = {cluster: int(size) for cluster, size in sizes.items() if size}
        if linked := [row for row in rows if any(row[name] for name in LINK_COLUMNS)]:
            self._intake.take_ads(self._schedd, map(_links_of, linked), "condor_q")

    def corrected(self, job: Job) -> Job:
        """The job as the queue has it, unless the logs have said something since."""
        if job.state in _ENDED or job.last > self._asked or job.id not in self._ids:
            return job
        state = self._states.get(job.id)
        if state is None:
            # A job that waits or is held can leave the queue only by being removed.
            state = "removed" if job.state in ("held", "idle") else "unknown"
        # The logs tell of a start or an eviction sooner than the last answer could.
        if state == job.state or (state, job.state) == ("idle", "running"):
            return job
        if state == "running" and (job.attempts or job.state != "unknown"):  # SchedLog may not show DAGMan start
            return job
        if job not in self._corrected or self._corrected[job].state != state:
            self._corrected[job] = replace(job, state=state)
        return self._corrected[job]

    def counts(self, logged: Counter[str], settled: bool) -> Counter[str]:
        """The totals, moved on by what the logs have said since they were given."""
        if not self._totals:
            return logged
        if settled and self._logged_then is None:
            self._logged_then = logged
        then = logged if self._logged_then is None else self._logged_then
        return Counter({state: max(self._totals.get(state, 0) + logged[state] - then[state], 0) for state in COUNTED})


def _links_of(row: dict[str, str]) -> Ad:
    """It gives no status, as it stays in the model after the job has left the queue."""
    numbers = {name: row[name] for name in ("ClusterId", "ProcId", "EnteredCurrentStatus") if row[name]}
    texts = {name: row[name].replace('"', '\\"') for name in ("GlobalJobId", *LINK_COLUMNS) if row[name]}
    return Ad({**numbers, "JobStatus": "undefined", **{name: f'"{text}"' for name, text in texts.items()}})


def queue_counts(jobs: list[Job], queues: dict[str, QueueStatus], settled: bool) -> dict[str, int]:
    """How many jobs are running, idle and held. `jobs` are as the logs have them."""
    logged: dict[str, Counter[str]] = {schedd: Counter() for schedd in queues}
    for job in giving_way(jobs):
        logged.setdefault(job.schedd, Counter())[job.state] += 1
    total: Counter[str] = Counter()
    for schedd, counts in logged.items():
        total += queues[schedd].counts(counts, settled) if schedd in queues else counts
    return {state: total[state] for state in COUNTED}
