"""How a kind of evidence says what to fetch: where a job's lines lie in it, and what they lead to."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

from condortop.core.evidence.span import Span
from condortop.core.host import Host, LogInfo
from condortop.core.need import END_OF_LOG, START_OF_LOG, Moved, Need, Place, before
from condortop.parsers.user_input.selectors import JobSelector

BANNER = "STARTING UP"
DAEMON_ENDS = (BANNER, "Stack dump for", 'ERROR "')
_SAMPLE_LINES = 2000


class Sighting(NamedTuple):
    """An attempt that the access point puts on a host, whose own logs have not named the job."""

    slot: str
    began: float
    ended: float
    refused: bool


class Running(Protocol):
    """A process on a host."""

    pid: int
    role: str
    slot: str
    started: float


class Window(NamedTuple):
    """The part of a log that a view of the pool or a slot reads."""

    start: Place
    older: Sequence[Running]
    """The host's processes that began before it."""
    slots: Sequence[str]


class Leads:
    """A kind of evidence overrides what applies to it. By default a job's lines are those that hold its id."""

    outline: tuple[str, ...] = ()
    """Texts of the lines that tell how any job's run began and ended. With none, that takes every line."""

    def of_job_in(self, logs: list[LogInfo], host: Host, job: JobSelector) -> Iterable[Need]:
        """Where to look first, among a host's logs of this kind."""
        return [need for log in logs for need in self.of_job(log, host, job)]

    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterable[Need]:
        """The same for one log."""
        return [Need(log.origin, texts=(id_text(job),), context=True)]

    def of_span(self, span: Span, host: Host) -> Iterable[Need]:
        """The rest of one of a job's spans, and what it leads to on the same host."""
        return ()

    def of_sighting(self, log: LogInfo, sighting: Sighting) -> Iterable[Need]:
        """The lines of an attempt that only a slot and a time lead to."""
        return ()

    def of_clock(self, log: LogInfo) -> Iterable[Need]:
        """Lines from which a host's zone and names can be told, where its store does not give them."""
        return ()

    def before_window(self, log: LogInfo, window: Window) -> Iterable[Need]:
        """The beginnings of what still goes on. A three-day job logs nothing in the last hour."""
        return ()


class NoLeads(Leads):
    """For a log that names no job. It is read only where a rule needs it."""

    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterable[Need]:
        return ()


def id_text(job: JobSelector) -> str:
    if job.proc is None:
        return f"{job.cluster}."
    return f"{job.cluster}.{job.proc}"


def clock_sample(log: LogInfo, job_starts: str) -> list[Need]:
    """The last starts of any jobs, which other logs record too, and the daemon's own address."""
    address = ("command socket at", "Command Socket at")
    return [
        Need(log.origin, start=Moved(END_OF_LOG, -_SAMPLE_LINES), texts=(job_starts,)),
        Need(log.origin, end=Moved(START_OF_LOG, _SAMPLE_LINES), texts=address, most=1),
    ]


def last_version(log: LogInfo, window: Window) -> Need:
    """The version and platform in a daemon's last banner."""
    return Need(log.origin, before(window.start, "** $CondorVersion"), window.start, ("** $Condor",))


def this_life(log: LogInfo, window: Window, *texts: str) -> Need:
    """The lines since the daemon last started that hold these texts, or tell of a reconfig or its end."""
    texts = (*texts, *DAEMON_ENDS, "Got SIG", "EXITING WITH STATUS", "Configuration Error")
    return Need(log.origin, before(window.start, BANNER), window.start, texts, most=_SAMPLE_LINES)
