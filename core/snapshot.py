"""What a view publishes. The screens and the printed output show nothing else, so they cannot disagree.

Times are seconds since the epoch on one clock. No list is changed after it is published.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from condortop.core.correlate.clocks import Clocks
from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.finding import Finding
from condortop.core.line import Line
from condortop.core.scope import Scope
from condortop.parsers.record import Record


class ClaimEvent(NamedTuple):
    time: float
    kind: str
    host: str
    slot: str
    line: Line
    """Its witness. It is never folded away."""
    trouble: bool


@dataclass(frozen=True)
class Story:
    """The lines of a job, a slot or a log. Every list is sorted by `Line.key`."""

    lines: list[Line]
    shown: list[Line]
    """Those that are left after folding repeats and routine lines."""
    panes: dict[str, list[Line]]
    """`shown`, by kind of log."""
    events: list[ClaimEvent]
    empty: dict[str, str] = field(default_factory=dict)
    """For each of the view's logs that has no line, why."""
    total: int = 0
    """Lines taken in so far; it only grows while following."""
    dropped: int = 0
    """Old lines let go to bound memory."""
    job: Job | None = None
    unfolded_panes: dict[str, list[Line]] = field(default_factory=dict)
    """`lines`, by kind of log."""


@dataclass(eq=False)
class Process:
    host: str
    pid: int
    ppid: int
    user: str
    state: str
    """As `ps` gives it: R, S, D, T or Z."""
    started: float
    cpu_seconds: float
    memory: int
    """Resident bytes."""
    command: str
    cpu: float = 0.0
    """Percent of a core since the last look."""
    role: str = ""
    """`daemon`, `shadow`, `starter`, `job` or `leaked`."""
    slot: str = ""
    job: str = ""
    """A label such as `ap1#12.0`."""
    depth: int = 0
    """Lists of processes are in tree order."""
    mark: str = ""
    """What is wrong with it, in a few words. For a leak, also how sure that is."""


class Spell(NamedTuple):
    """A slot's state from a time on."""

    since: float
    state: str
    activity: str


@dataclass(eq=False)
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

    @property
    def busy(self) -> bool:
        """Whether a job is on it, even one that is retiring or being vacated."""
        return self.state in ("Claimed", "Preempting") and self.activity != "Idle"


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


class DaemonRow(NamedTuple):
    name: str
    pid: int | None
    restarts: int
    crashes: int
    running: bool | None
    """None where there is no process list."""


@dataclass(eq=False)
class HostRow:
    name: str
    status: str
    """One of those in `host.py`."""
    error: str | None = None
    live: bool = False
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
    lacks: list[str] = field(default_factory=list)
    """What cannot be had from it, such as processes."""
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


@dataclass(frozen=True)
class Snapshot:
    """Each scope has a subclass, which adds its own fields and says how it is printed."""

    scope: Scope
    clocks: Clocks
    now: float
    """For files, the time of their last line."""
    ready: bool
    """Whether every host has answered or failed."""
    following: bool
    window: str
    """How far back it looks, in words."""
    hosts: list[HostRow]
    jobs: list[Job]
    """For a job or cluster by id; otherwise the most recent last."""
    findings: list[Finding]
    """Worst first. With a job in view, the first is the verdict."""
    stories: list[Story] = field(default_factory=list)
    """One for a slot or a log. One for each job, in the same order, unless a screen has more than 8 to list."""
    slots: list[SlotRow] = field(default_factory=list)
    processes: list[Process] = field(default_factory=list)
    counts: dict[str, int] = field(default_factory=dict)
    """Jobs that are `running`, `idle` and `held`. Empty where that is not known."""
    answers: dict[str, Answer] = field(default_factory=dict)
    """By label, for the jobs whose ads the user has asked to see."""
    notes: list[str] = field(default_factory=list)
    """What evidence could not be had, and why. Each is a sentence or two."""
    no_login: list[str] = field(default_factory=list)
    """The nodes that only a log named, and that could not be reached. A note names them, so nothing else should."""
    can_fetch: bool = False
    """Whether `View.fetch_logs` has a node to ask."""
    changes: list[Change] = field(default_factory=list)
    """Oldest first."""
    missing: str = ""
    """Once ready: why the job or slot was not found."""
    hidden_hosts: list[HostRow] = field(default_factory=list)
    """Those that the filter leaves out."""

    @property
    def screen(self) -> str:
        return self.scope.screen

    def text(self) -> Iterator[str]:
        """The body of the text report."""
        raise NotImplementedError

    def json_fields(self) -> dict[str, Any]:
        """What it adds to the JSON document, or replaces there."""
        return {}

    def saved_as(self) -> dict[str, str]:
        """The arguments of `scope_of` on which its bundle opens."""
        return {}

    @property
    def ambiguous(self) -> bool:
        """Whether what is `missing` would be found if it were named in full."""
        return False

    @property
    def sources(self) -> list[HostRow]:
        return self.hosts + self.hidden_hosts

    @cached_property
    def _file_names(self) -> set[str]:
        return {host.name for host in self.sources if host.loose}

    @cached_property
    def node_troubles(self) -> dict[str, Finding]:
        """By host, the first finding that says why it takes no jobs."""
        return {host: finding for finding in reversed(self.findings) for host in finding.hosts}

    def host_name(self, host: str) -> str:
        """Empty where it is only a file's name."""
        return "" if host in self._file_names else host

    def job_name(self, label: str) -> str:
        """The label, unless only a file's name stands for its schedd."""
        schedd, _, job_id = label.rpartition("#")
        return job_id if schedd in self._file_names else label

    def line(self, record: Record) -> Line:
        """For a finding's evidence."""
        return Line(record, self.clocks.time(record))
