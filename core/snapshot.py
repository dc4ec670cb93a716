"""What a view publishes. The screens and the printed output show nothing else, so they cannot disagree.

Times are seconds since the epoch on one clock. No list is changed after it is published.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.processes import samples_of
from condortop.core.diagnose.differences import Comparison
from condortop.core.diagnose.finding import Finding
from condortop.core.host import Facts
from condortop.core.line import Line
from condortop.core.process import Process
from condortop.core.queries.replies import Unchecked
from condortop.core.rows import Answer, Change, HostRow, OutputEnd, Request, SlotRow
from condortop.core.samples import Samples
from condortop.core.scope import Scope
from condortop.parsers.labels import split_label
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
    comparison: Comparison | None = None
    """Of the host that `View.compare` named."""
    requests: dict[str, Request] = field(default_factory=dict)
    """In a view of a slot, by job label."""
    slot_sizes: dict[tuple[str, str], Request] = field(default_factory=dict)
    """In a slot's view: what its runs were given, by the slot's name and the job's id."""
    output: list[OutputEnd] = field(default_factory=list)
    """Of the running job that `View.follow_output` named."""
    counts: dict[str, int] = field(default_factory=dict)
    """Jobs that are `running`, `idle` and `held`. Empty where that is not known."""
    answers: dict[str, Answer] = field(default_factory=dict)
    """By label, for the jobs whose ads the user has asked to see."""
    notes: list[str] = field(default_factory=list)
    """What evidence could not be had, and why. Each is a sentence or two."""
    unchecked: list[Unchecked] = field(default_factory=list)
    """The queries that gave no full reply."""
    replies: Facts = field(default_factory=Facts)
    """For a bundle: those, and the replies that the rules read."""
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
    awaits_first_replies: bool = False
    """A view that follows is ready before the daemons have answered its queries."""

    @property
    def is_loaded(self) -> bool:
        """Only then does the lack of a finding mean anything."""
        return self.ready and not self.awaits_first_replies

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
    def counts_are_stale(self) -> bool:
        """Whether `counts`, or a tally, rests on a query that gave no full reply."""
        return any(each.counts_jobs for each in self.unchecked)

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

    def findings_of(self, job: Job) -> list[Finding]:
        """Jobs that had one id share a label, so then the evidence tells whose a finding is."""
        own = [finding for finding in self.findings if job.label in finding.jobs]
        namesakes = [other for other in self.jobs if other.label == job.label and other is not job]
        theirs = {record for other in namesakes for record in other.all_marks}
        return [each for each in own if theirs.isdisjoint(each.evidence) or set(each.evidence) & job.all_marks]

    def processes_of(self, job: Job) -> list[Process]:
        """Among jobs that had one id, a process is of the last that began before it."""
        starts = [other.first for other in self.jobs if other.label == job.label]
        since = job.first - NOISE if job.first > min(starts, default=math.inf) else 0
        until = min((start for start in starts if start > job.first), default=math.inf) - NOISE
        return [each for each in self.processes if each.job in job.labels and since <= each.started < until]

    def samples(self, run: Attempt) -> Samples | None:
        return next((samples_of(run, host.samples) for host in self.sources if host.name == run.host), None)

    def host_name(self, host: str) -> str:
        """Empty where it is only a file's name."""
        return "" if host in self._file_names else host

    def job_name(self, label: str) -> str:
        """The label, unless only a file's name stands for its schedd."""
        schedd, job_id = split_label(label)
        return job_id if schedd in self._file_names else label

    def line(self, record: Record) -> Line:
        """For a finding's evidence."""
        return Line(record, self.clocks.time(record))
