"""Jobs and attempts whose records are on the shelf.

They hold what is asked of every job in a pool. Whoever asks for more has the job joined again, and gets the same
answer as from any other job.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import fields
from itertools import compress
from operator import attrgetter, not_
from sys import intern
from typing import Any, TypeVar

from condortop.core.blocks import Blocks
from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.model import Model
from condortop.core.evidence.span import Span
from condortop.parsers.record import Record

T = TypeVar("T")
Values = tuple[Any, ...]
_PLAIN = ("str", "float", "float | None", "int | None", "Outcome", "JobState")


def _plain_fields(kind: type[Attempt | Job]) -> list[str]:
    return [field.name for field in fields(kind) if field.type in _PLAIN]


_WORKED_OUT = ("never_ran", "source")
"""Properties that need an attempt's records. Rules ask them of every attempt, so a worker sends their values."""
_OF_JOB, _OF_ATTEMPT = _plain_fields(Job), [*_plain_fields(Attempt), *_WORKED_OUT]
_JOB_VALUES, _ATTEMPT_VALUES = attrgetter(*_OF_JOB), attrgetter(*_OF_ATTEMPT)
_ON_THE_SHELF = [field.name for field in fields(Attempt) if field.name not in _OF_ATTEMPT]
_LOGS = ("sched", "shadow", "startd", "starter", "events")
_MARKS = attrgetter(*_LOGS)
_NO_MARKS: list[Record] = []
"""Where an attempt has none in a log, there is nothing to fetch."""


class ShelvedAttempt(Attempt):
    __slots__ = ("nameless_spans", "whole", *_WORKED_OUT)
    whole: ShelvedJob
    nameless_spans: Sequence[Span]

    def __getattr__(self, name: str) -> Any:
        """Python asks this only for what is not set."""
        if name not in _ON_THE_SHELF:
            raise AttributeError(name)
        self.whole.fetch()
        return getattr(self, name)


class ShelvedJob(Job):
    model: Model
    written: Blocks | None = None
    number = 0
    """The index of its JSON in `written`."""

    @property
    def json(self) -> str:
        return self.written[self.number].decode() if self.written else ""

    def __getattr__(self, name: str) -> Any:
        if name != "spans":
            raise AttributeError(name)
        self.fetch()
        return self.spans

    def fetch(self) -> None:
        for shelved, job in zip(self.model.jobs_with_id(self.id), self.model.join(self.id), strict=True):
            shelved.spans = job.spans
            for ours, theirs in zip(shelved.attempts, job.attempts, strict=True):
                for name in _ON_THE_SHELF:
                    setattr(ours, name, getattr(theirs, name))


def can_be_shelved(job: Job) -> bool:
    """Not if it has an ad, or a parallel job's other nodes. Those are few."""
    return not job.dossier and not any(attempt.nodes for attempt in job.attempts)


class Shelver:
    """Scheduler a job into plain values in a worker, and those into a shelved job here. It is made before the fork."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._nameless = [span for _, spans in model.nameless.items() for span in spans]
        self._numbers = {span: number for number, span in enumerate(self._nameless)}

    def values_of(self, job: Job) -> tuple[Values, list[Values]]:
        attempts = []
        for attempt in job.attempts:
            are_empty = tuple(map(not_, _MARKS(attempt)))
            nameless = tuple(map(self._numbers.__getitem__, attempt.nameless_spans))
            attempts.append((shared(_ATTEMPT_VALUES(attempt)), are_empty, nameless))
        return shared(_JOB_VALUES(job)), attempts

    def job_of(self, values: Values, attempts: list[Values]) -> ShelvedJob:
        job = _with_only(ShelvedJob, _OF_JOB, values)
        job.model, job.attempts = self._model, []
        for its_values, are_empty, nameless in attempts:
            attempt = _with_only(ShelvedAttempt, _OF_ATTEMPT, its_values)
            attempt.whole, attempt.ad_run, attempt.startd_run, attempt.nodes = job, None, None, ()
            attempt.nameless_spans = tuple(map(self._nameless.__getitem__, nameless))
            for log in compress(_LOGS, are_empty):
                setattr(attempt, log, _NO_MARKS)
            job.attempts.append(attempt)
        return job


def shared(values: Values) -> Values:
    """Equal texts become one object, and so are sent and kept once."""
    return tuple([intern(value) if type(value) is str else value for value in values])


def _with_only(kind: type[T], names: list[str], values: Values) -> T:
    """Not through `__init__`, which would also set what is on the shelf."""
    made = object.__new__(kind)
    for name, value in zip(names, values, strict=True):
        setattr(made, name, value)
    return made
