"""What a view is about. Each kind of scope is a module of `views/`."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

from condortop.core.evidence.kinds import KINDS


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
    logs: ClassVar[frozenset[str]] = frozenset(kind.log for kind in KINDS)
    """The kinds of log that it needs."""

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
