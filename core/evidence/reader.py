"""The first stage of correlation: one log, in file order, to spans."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from condortop.core.correlate.span import Span
from condortop.parsers.address import Address, address
from condortop.parsers.record import GAP, Origin, Record

Wanted = Callable[[str], bool]
"""Whether a view shows the lines of the job with this id."""

_NOTED = frozenset((
    "fatal", "crash", "disk-full", "permission-denied", "authentication-failed", "child-hung",
    "claim-refused", "claim-unanswered", "unsatisfied", "unknown-claim", "wrong-claim-id",
    "shadow-limit", "shadow-died", "shadow-hung", "too-many-exceptions", "user-log-failed",
    "daemon-exit", "daemon-died", "daemon-stopped", "obituary-sent", "restarting",
    "backtrace", "obituary", "dheapmon",
))  # fmt: skip
_FACTS = frozenset(("version", "platform", "own-address", "banner-pid"))
MOST_NOTES = 200
MOST_RESTARTS = 50


class Reader:
    """Keeps what any log can say. A subclass ties lines to jobs."""

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        self.origin = origin
        self.wanted = wanted
        self.touched: dict[Span, None] = {}
        """Spans with new marks, until the model takes them."""
        self.notes: dict[str, deque[Record]] = {}
        """Records that matter to a finding, whoever's they are, by shape."""
        self.counts: Counter[str] = Counter()
        self.facts: dict[str, Record] = {}
        self.addresses: set[Address] = set()

    def feed(self, records: list[Record]) -> None:
        read = self.read
        for record in records:
            kind = record.shape.name if record.shape else ""
            if kind in _NOTED:
                self.notes.setdefault(kind, deque(maxlen=MOST_NOTES)).append(record)
                self.counts[kind] += 1
            elif kind in _FACTS:
                if kind == "own-address" and len(self.addresses) < 8:
                    self.addresses.add(address(record.get("address")))
                self.facts[kind] = record
            read(record, kind)

    def read(self, record: Record, kind: str) -> None:
        """Take the next record, of this shape."""

    def forget(self, span: Span) -> None:
        """Let go of a span that the model has dropped."""

    def skip_ahead(self) -> None:
        """What follows comes after a stretch in which only the wanted jobs' lines were read."""

    def noted(self, *kinds: str) -> list[Record]:
        return sorted((record for kind in kinds for record in self.notes.get(kind, ())), key=lambda r: r.position)

    def empty_span(self, role: int, first: Record, job: str | None, pid: int | None = None, slot: str = "") -> Span:
        """A span to which `first` has yet to be added."""
        span = Span(self.origin, role, first, first, None, pid, slot, lines=[] if self.wanted else None)
        self.touched[span] = None
        if job:
            self.name(span, job)
        return span

    def open_span(
        self, role: int, records: Sequence[Record], job: str | None, pid: int | None = None, slot: str = ""
    ) -> Span:
        span = self.empty_span(role, records[0], job, pid, slot)
        for record in records:
            span.add(record)
        return span

    def name(self, span: Span, job: str) -> None:
        span.job = job
        self.touched[span] = None
        if self.wanted and not self.wanted(job):
            span.lines = None

    def add(self, span: Span, record: Record) -> None:
        if span.add(record):
            self.touched[span] = None


@dataclass
class Restart:
    """A daemon's banner, and how the life before it ended."""

    banner: Record
    before: list[Record]
    """The last lines of that life; empty if the log does not reach back to it."""

    @property
    def clean(self) -> bool:
        """A daemon that is told to stop may be killed before its exit line, and a master restarts by exec."""
        last = {record.kind for record in self.before[-30:]}
        meant = last & {"shutdown", "parent-gone", "exec-self"} and not last & {"crash", "fatal"}
        return not last or "exit" in last or bool(meant)


class DaemonReader(Reader):
    """For a log that one long-lived daemon writes."""

    remembered = 150
    """Lines kept from before a crash, in which to look for what the crashes have in common."""

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self.restarts: deque[Restart] = deque(maxlen=MOST_RESTARTS)
        self.recent: deque[Record] = deque(maxlen=self.remembered)

    def feed(self, records: list[Record]) -> None:
        start = 0
        for index, record in enumerate(records):
            if record.shape and record.shape.name == "banner":
                self.recent.extend(records[start:index])
                start = index
                self._restarted(record)
        self.recent.extend(records[start:])
        super().feed(records)

    def _restarted(self, banner: Record) -> None:
        before = list(self.recent)
        self.recent.clear()
        following = banner
        # The new process says a few things before its banner.
        while before and before[-1].kind not in ("exit", "crash", "fatal"):
            if before[-1].pid != banner.pid or before[-1].time < banner.time - 1:
                break
            following = before.pop()
        adjoins = before and following.at - before[-1].at < GAP
        restart = Restart(banner, before if adjoins else [])
        if restart.clean:
            restart.before = restart.before[-30:]
        self.restarts.append(restart)
