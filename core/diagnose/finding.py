"""A finding: what went wrong, what proves it, and what to do."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from condortop.core.correlate.job import Attempt
    from condortop.parsers.record import Record

ERROR, WARNING, INFO = "error", "warning", "info"
SEVERITIES = ERROR, WARNING, INFO
MOST_EVIDENCE = 200


@dataclass(eq=False)
class Finding:
    kind: str
    severity: str
    summary: str
    advice: str
    evidence: list[Record] = field(default_factory=list)
    """The most telling record first."""
    count: int = 1
    host: str | None = None
    slot: str | None = None
    jobs: list[str] = field(default_factory=list)
    """Labels such as `ap1#12.0`."""
    time: float = 0.0
    """When it last happened, on the common clock."""
    gist: str = ""
    """A few words that read after a number of jobs, for a tally."""
    hosts: list[str] = field(default_factory=list)
    """The nodes that take no jobs because of it."""
    lasting: bool = False
    """Whether it is a state that still holds, such as a drain. `time` is then when it began."""
    explains: list[Attempt] = field(default_factory=list)
    """The attempts whose own causes it makes needless; see `host_rule`."""
