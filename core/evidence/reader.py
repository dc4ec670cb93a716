"""The first stage of correlation: one log, in file order, to spans."""

from __future__ import annotations

import sys
from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from condortop.core.evidence.span import Role, Span, first_of
from condortop.parsers.address import Address, address
from condortop.parsers.record import GAP, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.stamps import hour_of, local_wall, may_repeat

Wanted = Callable[[str], bool]
"""Whether a view shows the lines of the job with this id."""

OF_EVERY_RUN = shapes(
    "", "banner-rule", "banner-pid", "own-address", "version", "platform", "rotation", "command", "command-name",
    "command-done", "birthdate", "shadow-started", "shadow-reused", "claim-reused", "shadow-exit", "out-of-jobs",
    "match-deleted", "initializing", "switching", "accepted", "terminated", "reported", "deactivating",
    "match-notice", "matched", "request-accepted", "owner", "slot-created", "slot-deleted", "activate", "job-id",
    "global-id", "other-job", "activated", "starter-gone", "state", "deactivate", "starter-exit", "shadow-address",
    "submit-host", "account", "exec", "spawned", "reaped", "killing", "before-banner", "after-exit", "finished",
    "submitted", "executing", "transfer", "claim-request", "no-transform-applied",
)  # fmt: skip
"""Shapes that every healthy run logs. To spare memory, these alone are not noted; their spans have them."""
MOST_NOTES = 200
MOST_RESTARTS = 50
LAST_LINES = 30
"""So many lines at the end of a daemon's life tell how it ended."""
QUOTED_LINES = 8
"""So many lines that lead up to a death are shown as evidence."""
_MOST_WHOLE_LIVES = 16
_MOST_ADDRESSES = 8
_OUT_OF_ORDER = 120
"""Seconds by which the lines of processes that share a log may step back."""


class Reader:
    """Keeps what any log can say. A subclass ties lines to jobs."""

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        self.origin = origin
        self.wanted = wanted
        self.touched: dict[Span, None] = {}
        """Spans with new marks, until the model takes them."""
        self.links: set[tuple[str, str]] = set()
        """Pairs of ids of which one job may carry the other on, until the model takes them."""
        self.notes: dict[ShapeName, list[Record]] = {}
        """The latest records of each shape, whichever job they are about."""
        self.counts: Counter[ShapeName] = Counter()
        self.facts: dict[ShapeName, Record] = {}
        """The last record of each shape. A StarterLog keeps only that of its platform."""
        self.addresses: set[Address] = set()
        self.set_back: Record | None = None
        """The first record after the log's clock went back an hour, where its zone does not account for that."""
        self._stamp = 0.0

    def feed(self, records: list[Record]) -> None:
        read, facts, stamp = self.read, self.facts, self._stamp
        for record in records:
            if record.time != stamp:
                if record.time < stamp - _OUT_OF_ORDER:
                    self._stepped_back(stamp, record)
                stamp = self._stamp = record.time
            if record.shape is None:
                read(record, "")
                continue
            kind = record.shape.name
            facts[kind] = record
            if kind not in OF_EVERY_RUN:
                self._note(record, kind)
            elif kind == "own-address" and len(self.addresses) < _MOST_ADDRESSES:
                self.addresses.add(address(record.get("address")))
            read(record, kind)

    def _stepped_back(self, stamp: float, record: Record) -> None:
        if hour_of(stamp) == hour_of(record.time) and may_repeat(local_wall(record.time)):
            self.set_back = record

    def _note(self, record: Record, kind: ShapeName) -> None:
        notes = self.notes.setdefault(kind, [])  # not a deque, which takes 600 bytes even for one record
        notes.append(record)
        del notes[:-MOST_NOTES]
        self.counts[kind] += 1

    def read(self, record: Record, kind: ShapeName) -> None:
        """Take the next record, of this shape."""

    def forget(self, span: Span) -> None:
        """Let go of a span that the model has dropped."""

    def skip_ahead(self) -> None:
        """What follows comes after a stretch in which only the wanted jobs' lines were read."""

    def noted(self, *kinds: ShapeName) -> list[Record]:
        """The latest records of these shapes, in file order."""
        if not OF_EVERY_RUN.isdisjoint(kinds):
            raise ValueError(f"{sorted(OF_EVERY_RUN.intersection(kinds))} are kept in spans, not noted")
        return sorted((record for kind in kinds for record in self.notes.get(kind, ())), key=lambda r: r.position)

    def empty_span(self, role: Role, first: Record, job: str | None, pid: int | None = None, slot: str = "") -> Span:
        """A span to which `first` has yet to be added."""
        span = Span(self.origin, role, first, first, None, pid, slot, lines=[] if self.wanted else None)
        self.touched[span] = None
        if job:
            self.name(span, job)
        return span

    def open_span(
        self, role: Role, records: Sequence[Record], job: str | None, pid: int | None = None, slot: str = ""
    ) -> Span:
        span = self.empty_span(role, records[0], job, pid, slot)
        for record in records:
            span.add(record)
        return span

    def name(self, span: Span, job: str) -> None:
        span.job = sys.intern(job)  # each log names it anew
        self.touched[span] = None
        if self.wanted and not self.wanted(job):
            span.lines = None

    def add(self, span: Span, record: Record) -> None:
        if span.add(record):
            self.touched[span] = None


class RemarkReader(Reader):
    """For evidence in which each record of interest names its job: one span for each job."""

    role = Role.REMARKS

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._by_job: dict[str | None, Span] = {}

    def read(self, record: Record, kind: ShapeName) -> None:
        job = record.job or record.get("job")
        if job and record.time:
            self.remark(job, record)

    def remark(self, job: str, record: Record) -> None:
        if record.is_a("submitted") or job not in self._by_job:  # a second submission is of another job with this id
            self._by_job[job] = self.empty_span(self.role, record, job)
        self.add(self._by_job[job], record)

    def forget(self, span: Span) -> None:
        if self._by_job.get(span.job) is span:
            del self._by_job[span.job]


@dataclass
class Restart:
    """A daemon's banner, and how the life before it ended."""

    banner: Record
    before: list[Record]
    """The last lines of that life; empty if the log does not reach back to it."""

    @property
    def clean(self) -> bool:
        """A daemon that is told to stop may be killed before its exit line, and a master restarts by exec."""
        last = {record.kind for record in self.before[-LAST_LINES:]}
        meant = last & {"shutdown", "parent-gone", "exec-self"} and not last & {"crash", "fatal"}
        return not last or "exit" in last or bool(meant)

    @cached_property
    def crashed(self) -> bool:
        """Whether it ended neither cleanly nor on a fatal error."""
        return not self.clean and not first_of(self.before[-LAST_LINES:], "fatal")


class DaemonReader(Reader):
    """For a log that one long-lived daemon writes."""

    remembered = 150
    """Lines kept from before a crash, in which to look for what the crashes have in common."""

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self.restarts: list[Restart] = []
        self.versions: list[Record] = []
        """The version line of each start."""
        self.recent: deque[Record] = deque(maxlen=self.remembered)

    def feed(self, records: list[Record]) -> None:
        start = 0
        for index, record in enumerate(records):
            if record.shape and record.shape.name == "banner":
                self.recent.extend(records[start:index])
                start = index
                self._restarted(record)
            elif record.shape and record.shape.name == "version":
                self.versions.append(record)
                del self.versions[:-MOST_RESTARTS]
        self.recent.extend(records[start:])
        super().feed(records)

    def is_of_an_earlier_process(self, end: Record) -> bool:
        """A daemon whose master died lives on for a while, and may log its exit after its successor's banner."""
        banner, own = self.facts.get("banner"), self.facts.get("banner-pid")
        if not banner or not own or not banner.position < own.position < end.position:
            return False
        return end.get("pid") not in ("", own.get("pid"))

    def _restarted(self, banner: Record) -> None:
        before = list(self.recent)
        self.recent.clear()
        following = banner
        # The new process says a few things before its banner.
        while before and not before[-1].is_a("exit", "crash", "fatal", "exec-self"):
            if before[-1].pid != banner.pid or before[-1].time < banner.time - 1:
                break
            following = before.pop()
        adjoins = before and following.at - before[-1].at < GAP
        restart = Restart(banner, before if adjoins else [])
        if restart.clean:
            restart.before = restart.before[-LAST_LINES:]
        self.restarts.append(restart)
        del self.restarts[:-MOST_RESTARTS]
        if restart.crashed and not self.wanted:  # a job in view may have met any crash, however long ago
            self._shorten_an_old_life()

    def _shorten_an_old_life(self) -> None:
        """Only the latest crashes are compared with each other. Of an earlier life, the two ends are enough."""
        crashes = [restart for restart in self.restarts if restart.crashed]
        if len(crashes) > _MOST_WHOLE_LIVES:
            restart = crashes[-_MOST_WHOLE_LIVES - 1]
            life = restart.before
            would_lose_evidence = first_of(life[: QUOTED_LINES - LAST_LINES], "fatal", "crash")
            if len(life) > 1 + LAST_LINES and not would_lose_evidence:
                restart.before = [life[0], *life[-LAST_LINES:]]
