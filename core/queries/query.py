"""A query is declared once. With its arguments and a host, it is a question."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Mapping, Sequence, Sized
from dataclasses import dataclass, field
from typing import Generic, Literal, NamedTuple, TypeVar

from condortop.core.queries.reply import Answered, CutShort, Refused

T = TypeVar("T")
Daemon = Literal["", "schedd", "collector", "negotiator", "startd", "master"]

PACE = 30
"""The usual seconds between two askings."""
MOST_BYTES = 30 << 20
"""Of one file. It must fit in one frame."""
ANY_HOST = ""
"""Any source that is in the pool. The runner chooses."""
THIS_MACHINE = "."
"""Where condortop runs, which need not be a source."""


def _one_after_another(arguments: Sequence[tuple[str, ...]]) -> list[str]:
    return [word for words in arguments for word in words]


@dataclass(frozen=True, eq=False, kw_only=True)
class BaseQuery:
    what: str
    """For the list of what was not checked, such as "the queue's totals"."""
    daemon: Daemon = ""
    """The one that has not answered if the query fails."""
    seconds: float = 5
    pace: float = math.inf
    """Seconds after which a view that follows asks again."""
    soonest: float = 0
    """The same for a question whose `version` has changed."""
    batch: int = 1
    """So many questions for one host go into one request."""
    counts_jobs: bool = False
    """Whether the counts of jobs are stale without it."""
    is_kept: bool = True
    """False for a large reply that only the asker's callback takes. A rule cannot read such a one."""


@dataclass(frozen=True, eq=False, kw_only=True)
class Query(BaseQuery, Generic[T]):
    """One of HTCondor's tools. The runner adds `-name` for a second schedd, and `-pool` where the user gave one."""

    command: tuple[str, ...]
    parse: Callable[[str], T]
    """Secrets are masked already. The text may come from a stranger's bundle. A batch shares one value."""
    tidy: Callable[[str], str] = str
    """Puts the output in a form whose secrets can be found, before they are masked."""
    options: Callable[[Sequence[tuple[str, ...]]], list[str]] = _one_after_another
    """What follows `command`, given the arguments of each question in a batch."""
    most: int | None = None
    """The limit that the command sets on its rows or ads. A value of this length is cut short."""
    means_empty: tuple[str, ...] = ()
    """The tool's complaints that only say that there is nothing."""
    plainer: Mapping[str, str] = field(default_factory=dict)
    """Words in the tool's complaint, and what to say instead."""

    def of(
        self, *arguments: str, host: str = ANY_HOST, subject: str = "", version: Hashable = None, listed: bool = True
    ) -> Question[T]:
        """An argument that comes from a log or an ad must have been checked, so that it cannot pass for an option."""
        return Question(self, host, arguments, subject, version, listed)

    @property
    def reaches_the_collector(self) -> bool:
        """A tool that is given a daemon's name asks the collector for its address."""
        return self.command[0] == "condor_status" or "-name" in self.command

    def refusal(self, complaint: str) -> Refused | None:
        if any(words in complaint for words in self.means_empty):
            return None
        return Refused(next((why for words, why in self.plainer.items() if words in complaint), complaint))

    def reply(self, output: str, host: str, asked: float) -> Answered[T] | CutShort[T]:
        value = self.parse(output)
        if self.most and isinstance(value, Sized) and len(value) >= self.most:
            return CutShort(value, f"only the first {self.most:,} were read")
        return Answered(value, host, asked)


class OwnedFile(NamedTuple):
    """A file that a job's ad names. The probe reads it only if it is a regular file of the job's owner."""

    path: str
    owner: str
    most: int
    """How many bytes of its end to bring."""
    jobs: tuple[str, ...] = ()
    """For an event log: only the events of these jobs (`12.0`) and clusters (`12`)."""
    start: int | None = None
    """To bring `most` bytes from this offset instead."""


class FileEnd(NamedTuple):
    data: bytes
    """Secrets are not masked yet."""
    size: int
    """Of the whole file."""
    mtime: float
    """On its host's clock."""


@dataclass(frozen=True, eq=False, kw_only=True)
class FileQuery(BaseQuery):
    """A job's own file. Its bytes go to whoever asked, and are neither kept nor saved in a bundle."""

    seconds: float = 15
    batch: int = 2000
    is_kept: bool = False

    def of(
        self, file: OwnedFile, *, host: str, subject: str = "", version: Hashable = None, listed: bool = True
    ) -> Question[FileEnd]:
        return Question(self, host, (file.path, file.owner), subject, version, listed, file)


@dataclass(frozen=True)
class Question(Generic[T]):
    query: BaseQuery
    host: str
    """The source on which it runs, or the label of a schedd there."""
    arguments: tuple[str, ...]
    subject: str = ""
    """What it is about, where the arguments change. A new reply takes the place of the last on that subject."""
    version: Hashable = None
    """It is asked again, before its pace, when this changes."""
    listed: bool = True
    """False where the answer loses nothing without it, so that a failure is not listed as unchecked."""
    file: OwnedFile | None = None
    about: str = ""
    """The host to list it under, where that is not the one on which it runs."""

    @property
    def key(self) -> Hashable:
        return self.query, self.host, self.subject or self.arguments
