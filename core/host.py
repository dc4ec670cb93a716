"""What is known of a source: its connection, its clock, its logs."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Literal, Protocol, TypedDict

from condortop.core.schedd import Schedd
from condortop.core.skipped import skipped_text
from condortop.parsers.logs.error_line import JobFile
from condortop.parsers.logs.identify import slot_by_name
from condortop.parsers.record import SCHED, SHADOW, START, STARTER, Origin
from condortop.parsers.stamps import LocalZone, Zone
from condortop.remote.frames import LogState, ProcessRow, Seconds, Survey

CONNECTING, OK, LOST, FAILED, STANDBY, OFFERED = "connecting", "ok", "lost", "failed", "standby", "offered"
"""`lost` is being retried. `standby` is connected when needed, `offered` once the user agrees."""


class ErrorFiles(Protocol):
    """The jobs' error files in a submit folder or a bundle."""

    def of(self, job_id: str, log_paths: list[str], failed: bool, has_ended: bool) -> JobFile | None:
        """`log_paths` are those of the logs that tell of the job. The flags are of its last run."""

    def of_no_job(self) -> list[str]:
        """The names of those that are not empty, and whose job is in no log."""


class _SortOfErrorLine(TypedDict, total=False):
    is_fatal: bool
    in_output: bool


class SavedErrorFile(_SortOfErrorLine):
    """A bundle keeps only the line that a finding quotes, or why there is none."""

    job: str
    path: str
    problem: str
    line: str
    is_error: bool
    written: Seconds


class SavedAnalysis(TypedDict):
    jobs: list[str]
    text: str
    largest: dict[str, int]


class SavedReply(TypedDict):
    question: list[str]
    """Its host, then its command."""
    outcome: str
    output: str
    why: str
    host: str
    asked: Seconds


class SavedState(TypedDict):
    job: str
    state: Literal["idle", "running", "completed", "held", "removed", "unknown"]


class SavedQueues(TypedDict):
    counts: dict[str, int]
    states: list[SavedState]
    """Of the jobs that the logs show otherwise."""


class SavedUnchecked(TypedDict):
    what: str
    host: str
    why: str
    silent: str
    counts_jobs: bool


class Facts(Survey, total=False):
    """What a host's probe said of it. A bundle saves these, and adds what its excerpts cannot say."""

    folders: list[str]
    errors: list[str]
    now: Seconds
    name: str
    loose: bool
    skew: Seconds
    latest: Seconds
    """No stamp in its logs is later. This gives the year to stamps that have none."""
    spans: dict[str, tuple[Seconds, Seconds]]
    """By log: the first and last stamp of the whole log that an excerpt was taken from."""
    is_excerpt: bool
    """Whether someone had picked its lines, as in a mail. A bundle is small either way."""
    was_live: bool
    """Whether a bundle was saved from the running host, so that its logs are complete up to `now`."""
    kinds: dict[str, str]
    """By file name: the kind of evidence that a bundle saved there."""
    processes: list[ProcessRow]
    focus: dict[str, Any]
    """What the bundle was saved for."""
    answers: list[dict[str, Any]]
    """What HTCondor's tools said of the bundle's jobs."""
    error_files: list[SavedErrorFile]
    analyses: list[SavedAnalysis]
    replies: list[SavedReply]
    """To the rules' questions."""
    unchecked: list[SavedUnchecked]
    queues: SavedQueues
    collector: str
    """Whose slots are among the replies."""


@dataclass(eq=False, slots=True)
class LogInfo:
    origin: Origin
    state: LogState
    end: int = 0
    whole: int = 0
    """The end of its last whole line."""
    first: float = 0.0
    last: float = 0.0
    """The stamps that the log still covers, on its host's clock."""
    yearless: bool = False
    east: int | None = None
    """The zone that its stamps state, if they do."""
    structured: bool = False
    """An event log in XML or JSON."""
    slot: str = field(init=False)
    """The slot that a StarterLog is named for, or ""."""

    def __post_init__(self) -> None:
        self.slot = slot_by_name(self.origin.name) if self.origin.kind == STARTER else ""

    @classmethod
    def without_files(cls, origin: Origin) -> LogInfo:
        """For a store that does not keep a log as files. `extend` says how much it holds."""
        return cls(origin, {"path": origin.path, "count": 1, "error": "", "deleted": False, "skipped": [], "files": []})

    def extend(self, first: float, last: float, size: int) -> None:
        """It has records from these times too, and now holds about so much text."""
        self.first, self.last = min(self.first or first, first), max(self.last, last)
        name = self.origin.name
        self.state["files"] = [
            {"name": name, "number": 1, "size": size, "mtime": last, "inode": 0, "head": 0, "crc": 0}
        ]

    @property
    def size(self) -> int:
        return sum(file["size"] for file in self.state["files"])


@dataclass(eq=False)
class Host:
    name: str
    live: bool = False
    loose: bool = False
    """Files that were not sorted by host: they may be of several machines, and the name is only a label."""
    shipped: bool = False
    """Its logs are read from a central store. They grow, but there is no machine to ask."""
    recent_only: bool = False
    """That store is too large to read whole, so a view of the pool or a slot reads its last hour."""
    job_files: ErrorFiles | None = None
    """For a submit folder or a bundle, which hold jobs' error files."""
    status: str = CONNECTING
    failure: str | None = None
    """Why it cannot be read, or not all of it."""
    is_unreachable: bool = False
    """Whether its last connection failed or broke. A refused login is not that."""
    transport: str = ""
    heard: float = 0.0
    """When it last sent anything."""
    lag: float = 0.0
    facts: Facts = field(default_factory=Facts)
    zone: Zone = field(default_factory=LocalZone)
    zone_known: bool = False
    zone_in_doubt: bool = False
    """Whether its zone was worked out from when its records were shipped, which a steady delay would falsify."""
    skew: float = 0.0
    """How far its clock is ahead of ours."""
    logs: dict[str, LogInfo] = field(default_factory=dict)
    skipped: list[str] = field(default_factory=list)
    """The files and folders that were left out when it was opened, each with the reason."""
    _by_slot: dict[str, list[LogInfo]] = field(default_factory=dict, init=False, repr=False)
    _indexed: int = field(default=0, init=False, repr=False)
    _schedd_logs_among: tuple[int, bool] = field(default=(0, False), init=False, repr=False)

    @property
    def error(self) -> str | None:
        """The failure, and the first few things that were skipped."""
        skipped = skipped_text(self.all_skipped) if self.status != CONNECTING else None
        return ". ".join(filter(None, (self.failure, skipped))) or None

    @property
    def all_skipped(self) -> list[str]:
        return [*self.skipped, *(remark for log in self.logs.values() for remark in log.state["skipped"])]

    @property
    def grows(self) -> bool:
        """Whether these are the logs of a running pool, and not saved ones."""
        return self.live or self.shipped

    @property
    def reads_recent(self) -> bool:
        """Whether a view of the pool or a slot reads only the last hour, unless told otherwise."""
        return self.live or self.recent_only

    def logs_of(self, *kinds: str) -> list[LogInfo]:
        found = [log for log in self.logs.values() if log.origin.kind in kinds]
        return sorted(found, key=lambda log: log.origin.path)

    def starter_logs(self, slot: str) -> list[LogInfo]:
        """Those named for a slot. A node can have thousands, so they are indexed whenever one has been added."""
        if self._indexed != len(self.logs):
            self._indexed, self._by_slot = len(self.logs), {}
            for log in self.logs_of(STARTER):
                self._by_slot.setdefault(log.slot, []).append(log)
        return self._by_slot.get(slot, [])

    @property
    def is_or_was_live(self) -> bool:
        """Now, or when its bundle was saved."""
        return self.live or self.facts.get("was_live", False)

    def knob(self, name: str) -> str:
        knobs: Mapping[str, object] = self.facts.get("knobs", {})
        return str(knobs.get(name, ""))

    @property
    def second_schedds(self) -> list[Schedd]:
        """Those beside the default one: as its configuration has them, or else as the names of its logs suggest."""
        known = [Schedd(self.name, **schedd) for schedd in self.facts.get("second_schedds", ())]
        logs = [log.origin.name for log in self.logs_of(SCHED)]
        if known or len(logs) < 2:
            return known
        return [Schedd.writing(self.name, log) for log in logs if log != SCHED]

    @property
    def schedd_labels(self) -> list[str]:
        """Its schedds, as they are written before a job's id."""
        return [self.name, *(schedd.label for schedd in self.second_schedds)] if self.submits else []

    def schedd_options(self, label: str) -> list[str]:
        """What makes condor_q or condor_history, run on this host, ask this schedd. The default one needs nothing."""
        for schedd in self.second_schedds:
            if schedd.label == label:
                return ["-name", schedd.name or label]
        return []

    @property
    def submits(self) -> bool:
        """Views ask this of every host at every step, so its logs are looked through only when one has been added."""
        if self._schedd_logs_among[0] != len(self.logs):
            self._schedd_logs_among = len(self.logs), bool(self.logs_of(SCHED, SHADOW))
        return self._schedd_logs_among[1] or self.has_a_queue

    @property
    def has_a_queue(self) -> bool:
        """Whether a schedd can be asked here, also by someone who may not read its logs."""
        return self.facts.get("tools", False) and _lists_a_schedd(self.knob("DAEMON_LIST"))

    @property
    def executes(self) -> bool:
        return bool(self.logs_of(START)) or any(log.slot for log in self.logs.values())


@lru_cache(maxsize=100)
def _lists_a_schedd(daemon_list: str) -> bool:
    return "SCHEDD" in re.findall(r"\w+", daemon_list.upper())
