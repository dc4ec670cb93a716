"""Workers join the jobs on the shelf and find their causes. They send back all but the records."""

from __future__ import annotations

from dataclasses import fields
from itertools import chain, count
from operator import attrgetter
from typing import NamedTuple

from condortop.core.blocks import Blocks
from condortop.core.bulk.shelved import Shelver, Values, can_be_shelved, shared
from condortop.core.bulk.workers import in_workers
from condortop.core.correlate.job import Job
from condortop.core.correlate.shelf import Common, CommonNumbers, Row, Shelf, records_of, rows_of
from condortop.core.diagnose.attempts import causes_of_all
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.rulebook import rulebook
from condortop.core.export import document

_IDS_A_STEP = 50
"""Jobs go through each step together, which is quicker than taking each job through all steps."""
_STEPS_A_TASK = 12
"""Neighbouring ids share blocks of the shelf. With shorter tasks, every worker would open the same blocks."""
_CAUSE_VALUES = attrgetter(*(field.name for field in fields(Cause)))

_SentCause = tuple[Values, int | None, list[int], list[Row]]
"""Its fields, the number of its attempt, and its evidence: each record's log, and the records."""
_SentJob = tuple[tuple[Values, list[Values]], list[_SentCause]]


class _Sent(NamedTuple):
    jobs: dict[str, list[_SentJob]]
    """By id."""
    commons: list[Common]
    written: Blocks | None
    """The JSON of these jobs, in the same order."""


def _in_lots(ids: list[str], size: int) -> list[list[str]]:
    return [ids[start : start + size] for start in range(0, len(ids), size)]


class Joiner:
    def __init__(self, case: Case, shelf: Shelf, as_json: bool) -> None:
        """The case need hold no jobs, as a job's own causes do not depend on the others."""
        self._case, self._model, self._shelf, self._as_json = case, case.model, shelf, as_json
        self._shelver = Shelver(case.model)
        self._origins = list(case.model.readers)
        self._numbers = {origin: number for number, origin in enumerate(self._origins)}

    def join_all(self) -> None:
        """The model itself joins those that cannot be shelved."""
        rulebook()  # loaded once, and not by each worker
        # Some spans never went to the shelf, and a worker's evidence may be a copy of their records.
        for spans in *self._model.spans.values(), *(spans for _, spans in self._model.nameless.items()):
            self._shelf.use(spans)
        tasks = _in_lots(list(self._model.spans), _IDS_A_STEP * _STEPS_A_TASK)
        for _, sent in in_workers(self._work, tasks):
            numbers = count()
            for job_id, jobs in sent.jobs.items():
                self._model.put_jobs(job_id, [self._received(job, next(numbers), sent) for job in jobs])

    def _work(self, ids: list[str]) -> _Sent:
        """In a worker."""
        jobs: dict[str, list[_SentJob]] = {}
        commons, written = CommonNumbers(), Blocks() if self._as_json else None
        for some in _in_lots(ids, _IDS_A_STEP):
            jobs |= self._join(some, commons, written)
        return _Sent(jobs, list(commons), written)

    def _join(self, ids: list[str], commons: CommonNumbers, written: Blocks | None) -> dict[str, list[_SentJob]]:
        joined = {job_id: self._model.join(job_id, to_keep=False) for job_id in ids}
        joined = {job_id: jobs for job_id, jobs in joined.items() if all(map(can_be_shelved, jobs))}
        all_jobs = list(chain.from_iterable(joined.values()))
        causes_of_all(all_jobs, self._case)
        if written is not None:
            for told in [document.job(job, self._model.clocks) for job in all_jobs]:
                written.add(document.as_text(told).encode())
        return {job_id: [self._to_send(job, commons) for job in jobs] for job_id, jobs in joined.items()}

    def _to_send(self, job: Job, commons: CommonNumbers) -> _SentJob:
        causes = []
        for cause in job.causes or ():
            attempt = job.attempts.index(cause.attempt) if cause.attempt else None
            logs, rows = [self._numbers[record.origin] for record in cause.evidence], rows_of(cause.evidence, commons)
            cause.attempt, cause.evidence = None, []
            causes.append((shared(_CAUSE_VALUES(cause)), attempt, logs, rows))
        return self._shelver.values_of(job), causes

    def _received(self, sent_job: _SentJob, number: int, sent: _Sent) -> Job:
        values, causes = sent_job
        job = self._shelver.job_of(*values)
        job.written, job.number = sent.written, number
        job.causes = [self._cause(cause, job, sent.commons) for cause in causes] if causes else ()
        return job

    def _cause(self, sent: _SentCause, job: Job, commons: list[Common]) -> Cause:
        values, attempt, logs, rows = sent
        cause = Cause(*values)
        cause.attempt = None if attempt is None else job.attempts[attempt]
        cause.evidence = [
            self._shelf.the_one(*records_of([row], self._origins[log], commons))
            for log, row in zip(logs, rows, strict=True)
        ]
        return cause
