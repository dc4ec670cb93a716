"""A job and its attempts: what the join makes of spans."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from condortop.core.correlate.job_process import JobProcess, job_process
from condortop.core.evidence.ad_runs import AdRun
from condortop.core.evidence.ads import Dossier
from condortop.core.evidence.dagman import NodeSpan
from condortop.core.evidence.error_file import ErrorFile
from condortop.core.evidence.span import Role, Span, all_of, first_of
from condortop.parsers.address import is_pilot_name, short
from condortop.parsers.labels import cluster_in, job_label
from condortop.parsers.logs.event_details import dag_node
from condortop.parsers.record import EVENT, SCHED, SHADOW, START, STARTER, Origin, Record
from condortop.parsers.tools.analysis import Analysis
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.grid_ids import GridJob

Outcome = Literal[
    "running", "exited", "signalled", "held", "removed", "evicted", "refused", "shadow_exception", "lost", "unknown"
]
JobState = Literal["idle", "running", "completed", "held", "removed", "unknown"]
Via = Literal["grid", "router"]
_PARALLEL = ("PARALLEL", "MPI")
_NO_AD = Ad({})
_NO_OTHERS: Mapping[str, list[Record]] = {}
_FIELD_OF = {SCHED: "sched", SHADOW: "shadow", START: "startd", STARTER: "starter", EVENT: "events"}


class NodeEnd(NamedTuple):
    record: Record
    code: int | None
    signal: int | None
    number: str = ""
    place: str = ""


@dataclass(eq=False, slots=True, kw_only=True)
class Attempt:
    """One try at running a job on a slot."""

    schedd: str = ""
    job: str = ""
    sched: list[Record] = field(default_factory=list)
    shadow: list[Record] = field(default_factory=list)
    startd: list[Record] = field(default_factory=list)
    starter: list[Record] = field(default_factory=list)
    events: list[Record] = field(default_factory=list)
    others: Mapping[str, list[Record]] = field(default_factory=lambda: _NO_OTHERS)
    """Its marks in every other kind of evidence, by `Evidence.log`."""
    spans: list[Span] = field(default_factory=list)

    host: str = ""
    slot: str = ""
    owner: str = ""
    start: float | None = None
    end: float | None = None
    shadow_pid: int | None = None
    starter_pid: int | None = None
    job_pid: int | None = None
    outcome: Outcome = "unknown"
    exit_code: int | None = None
    signal: int | None = None
    hold_code: int | None = None
    success_code: int = 0
    """The job's `success_exit_code`, which only its ad tells."""
    clock_change: float | None = 0
    """By how much a change of summer time puts its stamps too far apart. None if that cannot be told."""
    ending: Record | None = None
    """The record that decides the outcome."""
    match: Record | None = None
    """The negotiator's line that led to it."""
    seen: float = 0.0
    """The time of its first record, which is known even where its start is not."""
    ad_run: AdRun | None = None
    """As its epoch ad tells it, or the job's own ad if it is the last."""
    startd_run: AdRun | None = None
    """As the startd's history tells it."""
    nodes: tuple[Attempt, ...] = ()
    """A parallel job's runs on its other slots. The host, slot and pids above are those of its first node."""
    is_paired_by_its_end: bool = False
    """Only the time at which they end ties its execute side's lines to it."""
    startd_name: str = ""
    """`glidein_41_7` in `slot1@glidein_41_7@ep1`. Empty for a host's own startd."""
    pilot: Attempt | None = None
    """The run of the job that its startd is, if that was found."""
    pilots_originals: tuple[Job, ...] = ()
    """The jobs that its pilot carries on, the nearest first."""
    node_ends: tuple[NodeEnd, ...] = ()
    """How a parallel job's other nodes ended by themselves. Only its last attempt has them."""
    _process: tuple[list[Record], JobProcess] | None = field(default=None, init=False, repr=False)

    @property
    def ad(self) -> Ad:
        """Empty if none was read."""
        run = self.ad_run or self.startd_run
        return run.ad if run else _NO_AD

    def of(self, log: str) -> list[Record]:
        """Its marks in one kind of evidence."""
        return getattr(self, _FIELD_OF[log]) if log in _FIELD_OF else self.others.get(log, [])

    def put(self, log: str, records: list[Record]) -> None:
        """Replace its marks in one kind of evidence."""
        if log in _FIELD_OF:
            setattr(self, _FIELD_OF[log], records)
        else:
            self.others = {**self.others, log: records}

    def add(self, record: Record) -> None:
        log = record.origin.kind
        if log in (SHADOW, START, STARTER) or not (marks := self.of(log)):
            self.put(log, [*self.of(log), record])  # the old list may be a span's own
        else:
            marks.append(record)

    @property
    def other_marks(self) -> list[Record]:
        return [record for records in self.others.values() for record in records] if self.others else []

    @property
    def label(self) -> str:
        return job_label(self.schedd, self.job)

    @property
    def place(self) -> str:
        place = "@".join(filter(None, (self.slot, self.startd_name, short(self.host)))) or "an unknown slot"
        return f"{place} and {len(self.nodes):,} more" if self.nodes else place

    @property
    def whole_startd_name(self) -> str:
        return f"{self.startd_name}@{self.host}" if self.startd_name else self.host

    @property
    def in_pilot(self) -> bool:
        """A machine's own startd may have a name too."""
        if not self.startd_name:
            return False
        return bool(self.pilot or self.site or is_pilot_name(self.startd_name))

    @property
    def site(self) -> str:
        """Where its pilot says that it runs."""
        site = self.ad.text("MachineAttrGLIDEIN_Site0") or self.ad.text("JOB_GLIDEIN_Site")
        return "" if site.startswith("$$(") or site == "Unknown" else site

    @property
    def slot_holder(self) -> str:
        """What tells its slot from others of that name: every pilot on a host has a slot1_1, as the host has."""
        return self.source if self.in_pilot else self.host

    @property
    def failed(self) -> bool:
        if self.outcome == "exited":
            return self.exit_code not in (None, self.success_code)
        return self.outcome not in ("running", "unknown", "removed")

    @property
    def succeeded(self) -> bool:
        """Not the opposite of `failed`: SchedLog says that a job exited, and not how."""
        return self.outcome == "exited" and self.exit_code is not None and not self.failed

    @property
    def failed_nodes(self) -> list[NodeEnd]:
        """Where node 0 succeeded, which is all that HTCondor goes by."""
        ends = self.node_ends if self.succeeded else ()
        return [end for end in ends if end.signal is not None or end.code not in (None, 0, self.success_code)]

    @property
    def untroubled(self) -> bool:
        return not self.failed and not first_of(self.shadow, "starter-lost", "reconnecting")

    @property
    def seconds(self) -> float | None:
        return self._seconds_until(self.end)

    def seconds_by(self, now: float) -> float | None:
        """The one duration that every screen and report gives for it, also while it runs."""
        return self._seconds_until(now if self.outcome == "running" else self.end)

    def _seconds_until(self, end: float | None) -> float | None:
        return end - self.start - self.clock_change if self.start and end and self.clock_change is not None else None

    @property
    def submit_side(self) -> bool:
        return bool(self.sched or self.shadow or self.events or self.ad_run)

    @property
    def origin(self) -> Origin | None:
        """The log whose stamps time it. None if only ads know it."""
        records = self.shadow or self.events or self.sched or self.startd or self.starter
        return records[0].origin if records else None

    @property
    def process(self) -> JobProcess:
        starter = self.starter
        if self._process is None or self._process[0] is not starter:
            self._process = starter, job_process(starter)
        return self._process[1]

    @property
    def spawned(self) -> Record | None:
        """Where the job's own process began; scripts and ssh-to-job add others."""
        return self.process.spawned

    @property
    def reaped(self) -> Record | None:
        """Where it ended, after any checkpoints."""
        return self.process.reaped

    @property
    def never_ran(self) -> bool:
        """Whether it ended before the job's program began."""
        if self.starter:
            return not self.spawned
        return self.outcome == "refused" or (self.start is None and bool(self.events))

    @property
    def source(self) -> str:
        """The source whose logs hold its slot. Where that is a file, `host` may have a better name."""
        for span in self.spans:
            if span.slot:
                return span.origin.host
        return self.whole_startd_name

    @property
    def nameless_spans(self) -> Sequence[Span]:
        return [span for span in self.spans if not span.job]

    @property
    def is_parallel(self) -> bool:
        return any(record.get("universe") in _PARALLEL for record in all_of(self.starter, "job-id"))

    @property
    def runs(self) -> tuple[Attempt, ...]:
        """One for each slot that it took."""
        return self, *self.nodes

    def span(self, role: Role) -> Span | None:
        return next((span for span in self.spans if span.role == role), None)


@dataclass(eq=False)
class Job:
    schedd: str
    id: str
    attempts: list[Attempt] = field(default_factory=list)
    spans: list[Span] = field(default_factory=list)
    """Those that are about the job as a whole: SchedLog, the event log, the negotiator."""
    state: JobState = "unknown"
    owner: str = ""
    first: float = 0.0
    last: float = 0.0
    is_superseded: bool = False
    """Its id has gone to a later job, as the queue was wiped."""
    dossier: Dossier | None = None
    error_file: ErrorFile | None = None
    """None unless it has been looked for."""
    hops: Sequence[Hop] = ()
    """All the ids that it went by, if more than one. Its attempts and spans are then those of them all."""
    causes: Sequence[Any] | None = field(default=None, init=False, repr=False)
    """Where the rules keep what they found. The join makes a new Job when its lines change, so this is never stale."""

    @property
    def ad(self) -> Ad:
        """Empty if none was read."""
        return self.dossier.ad if self.dossier else _NO_AD

    @property
    def label(self) -> str:
        return job_label(self.schedd, self.id)

    @property
    def labels(self) -> list[str]:
        return [hop.label for hop in self.hops] or [self.label]

    @property
    def parts(self) -> list[Job]:
        """One job for each of its ids that any evidence tells of."""
        return [hop.job for hop in self.hops if hop.known] or [self]

    @property
    def is_copy(self) -> bool:
        """Whether it only carries on a job that was read too."""
        return bool(self.hops) and self.parts[0].label != self.label

    def is_carried_on_by(self, attempt: Attempt) -> bool:
        """False for a run of another copy of its original, such as the one that took its place."""
        own = next((hop for hop in self.hops if hop.label == self.label), None)
        return not own or any(hop.label == attempt.label for hop in (own, *own.later(self.hops)))

    @property
    def node(self) -> str:
        """Its node's name, if it is a DAG's."""
        if self.dossier and (name := self.ad.text("DAGNodeName")):
            return name
        for span in self.spans:
            if isinstance(span, NodeSpan) and span.node:
                return span.node
        return next(filter(None, map(dag_node, self.marks(Role.EVENTS))), "")

    @property
    def dag(self) -> str:
        """The id of the DAGMan job that submitted it."""
        if (cluster := self.ad.number("DAGManJobId")) is not None:
            return f"{cluster}.0"
        return next((span.run.job for span in self.spans if isinstance(span, NodeSpan) and span.run), "")

    @property
    def place_in_dag(self) -> str:
        return f"node {self.node} of DAG {self.dag}" if self.dag else f"node {self.node}"

    @property
    def analysis(self) -> Analysis | None:
        return self.dossier.analysis if self.dossier else None

    @property
    def account(self) -> str:
        """The Unix user to whom its files on the access point must belong."""
        return self.ad.text("OsUser") or self.ad.text("Owner")

    @property
    def cluster(self) -> str:
        return cluster_in(self.id)

    @property
    def order(self) -> tuple[int, int, str, float]:
        cluster, _, proc = self.id.partition(".")
        return int(cluster), int(proc), self.schedd, self.first

    @property
    def unseen_attempts(self) -> int:
        """Starts that only its ad counts, as after the logs have rotated. NumShadowStarts counts reconnects too."""
        if self.hops:
            return sum(hop.job.unseen_attempts for hop in self.hops)
        # The ad of a job that was handed on has its copy's count.
        if not self.dossier or not self.attempts or self.ad.text("RoutedToJobId") or self.ad.text("GridJobId"):
            return 0
        return max((self.ad.number("NumJobStarts") or 0) - len(self.attempts), 0)

    @property
    def tries(self) -> int:
        return len(self.attempts) + self.unseen_attempts

    @property
    def untroubled(self) -> bool:
        return len(self.attempts) == 1 and self.attempts[0].untroubled

    @property
    def all_marks(self) -> set[Record]:
        spans = self.spans + [span for attempt in self.attempts for span in attempt.spans]
        return {record for span in spans for record in span.marks}

    def marks(self, *roles: Role) -> list[Record]:
        marks = []
        for span in self.spans:
            if span.role in roles:
                marks += span.marks
        return marks


@dataclass(eq=False)
class Hop:
    """One id that a job went by, and the link that leads to it. The first id has no link."""

    job: Job
    """As the evidence under this id alone tells it."""
    before: Hop | None = None
    via: Via | None = None
    witness: Record | None = None
    route: str = ""
    named: GridJob | None = None
    """As the job before names it, with what it takes to ask its schedd."""

    @property
    def label(self) -> str:
        return self.job.label

    @property
    def known(self) -> bool:
        """False where only a link names it."""
        return bool(self.job.spans or self.job.attempts)

    @property
    def batch_system(self) -> str:
        """Such as `slurm`, where the id is not HTCondor's."""
        return self.named.batch_system if self.named else ""

    def later(self, hops: Sequence[Hop]) -> list[Hop]:
        """Those of its chain that carry it on, at any remove."""
        found: list[Hop] = []
        for hop in hops:
            if hop.before is self or hop.before in found:
                found.append(hop)
        return found
