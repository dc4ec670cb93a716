"""A store: where one host's logs are kept, as one view reads them. It turns needs into chunks of text."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import ClassVar, NamedTuple, Protocol

from condortop.core.host import Host, LogInfo
from condortop.core.need import Need, Place

Reads = Callable[[LogInfo], bool]
"""Whether a view reads a log at all."""


class Chunk(NamedTuple):
    """A piece of a log. A log's chunks come in order, and none repeats another's text."""

    file: str
    position: int
    """Grows through the log. Its meaning is the store's own, and it comes back to the store in `At`."""
    data: bytes
    adjoins: bool
    """Whether nothing lies between it and the chunk before, although their positions do not meet."""
    written: float
    """When the file was last written to, which gives a year to stamps that have none."""


class Listener(Protocol):
    """Takes what a store streams."""

    def chunk(self, log: LogInfo, chunk: Chunk, more: bool) -> None:
        """`more` says that the next chunk is on its way."""

    def gap(self, log: LogInfo) -> None:
        """Some of the log went before it could be read."""

    def caught_up(self, lost: bool) -> None:
        """All that the logs held has been given, or else the connection was `lost`."""


class Store(ABC):
    """All methods are called in the model's thread, and return at once. A failure goes to `host.failure`."""

    dates_chunks: ClassVar[bool] = False
    """Whether `Chunk.written` is the time of the chunk's own records. That settles the hour that comes twice."""

    def __init__(self, host: Host, reads: Reads, follow: bool) -> None:
        self.host, self.reads, self.follow = host, reads, follow
        self.listed = False
        self.now = 0.0
        """The present on the host's clock, as of the listing."""
        self.logs: dict[str, LogInfo] = {}
        """Those that the view reads, by path, once they are listed. Needs are met from what they held then."""
        self.changed: set[str] = set()
        """The paths of the logs that have new excerpts. Whoever reads those empties it."""
        self.cut: set[str] = set()
        """The names of the logs in which more was found than a need may bring."""

    @property
    @abstractmethod
    def busy(self) -> bool:
        """Whether the listing or a need is unanswered."""

    def awaits(self, path: str) -> bool:
        """Whether more of this log is still to come."""
        return self.busy

    @abstractmethod
    def keep_up(self) -> None:
        """Called when any host comes or goes: list the logs, or take up again what a lost connection left."""

    @abstractmethod
    def ask(self, log: LogInfo, needs: Sequence[Need], exactly: bool) -> None:
        """The needs hold `Stamp` in place of `Time`. Unless `exactly`, the store may bring more if that is cheaper."""

    def holds_whole(self, log: LogInfo) -> bool:
        """Whether all of the log has been asked for, so that no need can add to it."""
        return False

    @abstractmethod
    def excerpts(self, log: LogInfo) -> Iterator[Chunk]:
        """All that the needs have brought of a log."""

    @abstractmethod
    def stream(self, starts: Mapping[str, Place], later: str, listener: Listener) -> None:
        """Give each log from its place on, after its excerpts. If following, go on as it grows.

        `later` is a pattern for the names of logs that are to be given too if they appear.
        """

    @abstractmethod
    def close(self) -> None: ...
