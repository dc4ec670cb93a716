"""What is known of each host and slot, and what the tools say of a job. Rules read these, and snapshots hold them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from condortop.core.correlate.job import Attempt
from condortop.core.samples import Samples
from condortop.parsers.record import Record

LONG_LIVED_DAEMONS = ("master", "startd", "schedd", "collector", "negotiator")
"""Those that are looked for in a host's process list. The master is first, as it starts the others."""


class Spell(NamedTuple):
    """A slot's state from a time on."""

    since: float
    state: str
    activity: str


@dataclass(eq=False, slots=True)
class SlotRow:
    host: str
    name: str
    state: str = ""
    """Empty where neither the logs nor the collector say; `Delete` for a dynamic slot that is gone."""
    activity: str = ""
    since: float | None = None
    job: str = ""
    owner: str = ""
    cpu: float | None = None
    memory: int | None = None
    runs: list[Attempt] = field(default_factory=list)
    """Oldest first."""
    history: list[Spell] = field(default_factory=list)
    """Filled in a view of a slot alone."""
    from_collector: bool = False
    """Whether the state is condor_status's, as the logs in view do not give it."""
    broken: bool = False
    """A broken slot says that it is Unclaimed, but matches no job."""

    @property
    def state_text(self) -> str:
        if self.state == "Delete":
            return "gone"
        if self.broken and not self.busy:
            return "broken"
        return "/".join(filter(None, (self.state, self.activity))) or "not known"

    @property
    def busy(self) -> bool:
        """Whether a job is on it, even one that is retiring or being vacated."""
        return self.state in ("Claimed", "Preempting") and self.activity != "Idle"


class Request(NamedTuple):
    """What a run may use."""

    cpus: int | None = None
    memory: int | None = None
    """In bytes."""


class OutputEnd(NamedTuple):
    """The last lines of a running job's output or error."""

    stream: str
    """`Output` or `Error`."""
    host: str = ""
    path: str = ""
    lines: Sequence[str] = ()
    problem: str = ""
    """Why there are none, in sentences."""
    pending: bool = False


class LogRow(NamedTuple):
    kind: str
    name: str
    path: str
    size: int
    first: float
    last: float


class Change(NamedTuple):
    """Something that was done to the daemons of one or more hosts."""

    time: float
    kind: str
    """`start`, `restart`, `stop`, `upgrade`, `reconfig`, `drain` or `drain-end`."""
    hosts: list[str]
    summary: str
    record: Record
    """The first line that tells of it."""


PROCESSES = "processes"


class DaemonRow(NamedTuple):
    name: str
    pid: int | None
    restarts: int
    crashes: int
    running: bool | None
    """None where there is no process list."""


@dataclass(eq=False, slots=True)
class HostRow:
    name: str
    status: str
    """One of those in `host.py`."""
    error: str | None = None
    why_down: str | None = None
    """Why it cannot be reached, without what to do about that."""
    live: bool = False
    shipped: bool = False
    """Whether its logs are read from a central store."""
    loose: bool = False
    """Whether its name is only that of a file."""
    given: bool = True
    """False if only a log or the collector named it."""
    reading: bool = False
    """Whether the view still waits for its past."""
    transport: str = ""
    heard: float = 0.0
    """When it last sent anything: while it is lost, the age of its data."""
    lag: float = 0.0
    version: str = ""
    zone: str = ""
    skew: float = 0.0
    missing: list[str] = field(default_factory=list)
    """What cannot be had from it, such as `PROCESSES`."""
    submits: bool = False
    executes: bool = False
    logs: list[LogRow] = field(default_factory=list)
    daemons: list[DaemonRow] = field(default_factory=list)
    running: frozenset[str] | None = None
    """The daemons in its process list, where that list can be trusted to hold them all."""
    runs: int = 0
    failed: int = 0
    median_seconds: float | None = None
    starts: list[int] = field(default_factory=list)
    """Starts in each of the last 30 minutes."""
    shadows: int | None = None
    shadow_limit: int | None = None
    samples: Mapping[int, Samples] = field(default_factory=dict)
    """Of its runs, for `samples_of`."""


@dataclass
class Answer:
    """What HTCondor's own tools say of a job."""

    job: str
    pending: bool = True
    source: str = ""
    """`condor_q` or `condor_history`."""
    ad: dict[str, str] = field(default_factory=dict)
    """The attributes that bear on why."""
    analysis: str = ""
    """`condor_q -better-analyze`, for an idle job."""
    error: str = ""
