"""A span: the lines of one log that belong together, such as a shadow's run or an activation of a claim."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from condortop.parsers.record import REACH, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes

MOST_LINES = 50_000
_MOST_MARKS = 400
_UNMARKED = shapes(
    "",
    "banner-rule",
    "version",
    "rotation",
    "command-done",
    "own-address",
    "finished",
    "before-banner",
    "after-exit",
    "claim-request",
    "platform",
    "banner-pid",
    "slot-created",
    "slot-deleted",
    "activated",
    "out-of-jobs",
)


class Role(Enum):
    """What a span is the record of."""

    QUEUE = auto()
    """All that SchedLog says of a job."""
    RUN = auto()
    """One shadow's time with one job."""
    ACTIVATION = auto()
    """One activation of a claim, in StartLog."""
    REFUSAL = auto()
    """A startd turning a shadow away. It names no job."""
    STARTER_RUN = auto()
    """One starter, from its banner to its exit."""
    EVENTS = auto()
    """A job's events in one event log."""
    MATCHES = auto()
    """The negotiator's matches and rejections of a job."""
    ADS = auto()
    """All that one source of ads says of a job."""
    REMARKS = auto()
    """What any other kind of evidence says of a job. Each mark goes to the attempt of its time."""

    __hash__ = object.__hash__  # Enum's own is written in Python, and the join looks roles up for every span


def near(earlier: Record, later: Record) -> bool:
    return later.at - earlier.at <= REACH - 512


@dataclass(eq=False, slots=True)
class Span:
    origin: Origin
    role: Role
    first: Record
    last: Record
    job: str | None = None
    pid: int | None = None
    slot: str = ""
    owner: str = ""
    closed: bool = False
    marks: list[Record] = field(default_factory=list)
    """The records whose shape is known."""
    lines: list[Record] | None = None
    """All its records, kept only where a view shows them."""
    dropped: int = 0
    """How many lines were let go to bound memory."""

    def add(self, record: Record) -> bool:
        """True if the record is a mark."""
        self.last = record
        if self.lines is not None:
            self.lines.append(record)
            if len(self.lines) > MOST_LINES + MOST_LINES // 4:
                del self.lines[200 : 200 + MOST_LINES // 4]
                self.dropped += MOST_LINES // 4
        if record.shape is None or record.shape.name in _UNMARKED:
            return False
        self.marks.append(record)
        if len(self.marks) > _MOST_MARKS and self.role not in (Role.QUEUE, Role.EVENTS):  # those hold every attempt
            del self.marks[_MOST_MARKS // 2]
        return True

    def marks_so_far(self) -> list[Record]:
        """A list to keep, and not to change. Most spans are over, and so are spared a copy."""
        return self.marks if self.closed else list(self.marks)

    def find(self, *kinds: ShapeName) -> Record | None:
        return first_of(self.marks, *kinds)


def first_of(records: Sequence[Record], *kinds: ShapeName) -> Record | None:
    for record in records:
        if record.shape and record.shape.name in kinds:
            return record
    return None


def last_of(records: Sequence[Record], *kinds: ShapeName) -> Record | None:
    for record in reversed(records):
        if record.shape and record.shape.name in kinds:
            return record
    return None


def all_of(records: Sequence[Record], *kinds: ShapeName) -> list[Record]:
    found = []  # before Python 3.12, a loop is quicker than a comprehension for so few
    for record in records:
        if record.shape and record.shape.name in kinds:
            found.append(record)
    return found
