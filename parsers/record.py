"""One entry of a log: a header line with its continuation lines."""

from __future__ import annotations

from dataclasses import dataclass

from condortop.parsers.shapes.names import FieldName, ShapeName
from condortop.parsers.shapes.shape import Shape

SCHED, SHADOW, START, STARTER = "SchedLog", "ShadowLog", "StartLog", "StarterLog"
MASTER, NEGOTIATOR, EVENT, NOTES = "MasterLog", "NegotiatorLog", "EventLog", "Notes"
GRIDMANAGER, ROUTER = "GridmanagerLog", "JobRouterLog"
DAGMAN, DAG_FILE = "DagmanLog", "DagFile"
AD, ERROR_FILE = "Ad", "ErrorFile"
LEFT_OUT = "[... lines left out ...]"
"""A bundle has this line where it skips bytes."""
REACH = 4096
"""A line with no key of its own is only ever tied to a line within so much text.

A store brings as much around each line that it finds, which is why a search gives the same answer as reading all.
"""
GAP = 1 << 30
"""Added to `Record.at` where bytes were skipped, so that nothing seems near across them."""


@dataclass(eq=False, slots=True)
class Origin:
    """A log, with all its rotated files."""

    host: str
    path: str
    kind: str
    name: str
    absolute: bool = False
    """Whether its times hold without a guess at the zone."""
    open_ended_at: int = -1
    """The position of a last line that ends in a number with no line break after it, and is taken as whole."""


@dataclass(eq=False, slots=True)
class Record:
    """There may be millions. So the text is kept in two parts, each of which many records can share."""

    origin: Origin
    file: str
    position: int
    """Where it starts; grows through the log's files."""
    at_minus_position: int
    time: float
    """On its host's clock; 0 if unknown."""
    rest: str
    """Its text after the header."""
    header: str = ""
    pid: int | None = None
    job: str | None = None
    """The job that the header names."""
    slot: str | None = None
    shape: Shape | None = None
    given: dict[str, str] | None = None
    """Fields that the parser worked out, for records that no one pattern describes."""

    @property
    def text(self) -> str:
        return self.header + self.rest

    @text.setter
    def text(self, text: str) -> None:
        self.header, self.rest = text[: self.body], text[self.body :]

    @property
    def body(self) -> int:
        """Where the message starts in `text`."""
        return len(self.header)

    @body.setter
    def body(self, start: int) -> None:
        text = self.text
        self.header, self.rest = text[:start], text[start:]

    @property
    def at(self) -> int:
        """Bytes read before it. Differences say how near two records are, also across a rotation."""
        return self.position + self.at_minus_position

    @at.setter
    def at(self, at: int) -> None:
        self.at_minus_position = at - self.position

    @property
    def kind(self) -> ShapeName:
        return self.shape.name if self.shape else ""

    def is_a(self, *kinds: ShapeName) -> bool:
        """`kind in (...)`, with names that mypy checks."""
        return self.shape is not None and self.shape.name in kinds

    @property
    def message(self) -> str:
        return self.given.get("message", self.rest) if self.given else self.rest

    def get(self, field: FieldName) -> str:
        """A field of its shape, or "". Found anew each time, as most records are never asked."""
        if self.given is not None:
            return self.given.get(field, "")
        if (shape := self.shape) is None:
            return ""
        if (places := shape.places) is not None:
            return self.rest[places[field]] if field in places else ""
        found = shape.regex.match(self.rest) if field in shape.fields else None
        value = (found and found[field]) or ""
        return " ".join(value.split()) if "\n" in value else value

    def number(self, field: FieldName) -> int | None:
        value = self.get(field)
        return int(value) if value else None
