"""What a view is about. The scopes lie apart from their views, so that naming one loads none of the model."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from condortop.parsers.address import host_in
from condortop.parsers.user_input.selectors import JobSelector, SlotSelector


@dataclass(frozen=True, kw_only=True)
class Scope:
    """A subclass adds what it is about, such as a job id. Its `str` names it in a word."""

    since: float | None = None
    until: float | None = None

    screen: ClassVar[str]
    """The screen that shows it, as `tui/screens/choice.py` names it."""
    about_jobs: ClassVar[bool] = False
    """Whether it names jobs. They are looked for in all that the logs hold, and not only in the recent past."""
    about_many_jobs: ClassVar[bool] = False
    """Whether what befalls its jobs' clusters as a whole bears on it."""
    about_pool: ClassVar[bool] = False
    """Whether all that any host logs bears on it."""

    @property
    def named_host(self) -> str:
        """A host that it names, which is read when no source is given."""
        return ""

    def names_job(self, job_id: str) -> bool:
        """Whether it asks for a job with this id, which need not exist."""
        return False

    def covers(self, start: float, end: float, goes_on: bool = False) -> bool:
        began_in_time = self.until is None or start <= self.until
        return began_in_time and (goes_on or end >= (self.since or 0))


@dataclass(frozen=True)
class JobScope(Scope):
    job: JobSelector

    screen = "job"
    about_jobs = True

    def __str__(self) -> str:
        return str(self.job)

    def names_job(self, job_id: str) -> bool:
        return self.job.has(job_id)

    @property
    def named_host(self) -> str:
        return host_in(self.job.schedd)


class ClusterScope(JobScope):
    screen = "cluster"
    about_many_jobs = True


@dataclass(frozen=True)
class DagScope(Scope):
    job: JobSelector | None = None
    """Its DAGMan job. None for the DAG whose files are the sources."""

    screen = "dag"
    about_jobs = about_many_jobs = True

    def __str__(self) -> str:
        return str(self.job or "dag")


@dataclass(frozen=True)
class UserScope(Scope):
    user: str

    screen = "many"
    about_jobs = True
    about_many_jobs = True

    def __str__(self) -> str:
        return self.user


@dataclass(frozen=True)
class SlotScope(Scope):
    slot: SlotSelector

    screen = "slot"

    def __str__(self) -> str:
        return str(self.slot)

    @property
    def named_host(self) -> str:
        return self.slot.host


@dataclass(frozen=True)
class LogScope(Scope):
    host: str
    path: str

    screen = "log"

    def __str__(self) -> str:
        return f"log-{self.host}"


class PoolScope(Scope):
    screen = "pool"
    about_pool = True

    def __str__(self) -> str:
        return "pool"
