"""A finding: what went wrong, what proves it, and what to do."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from condortop.core.diagnose.sentence import WAS, Subject, Words, pieces_of, render

if TYPE_CHECKING:
    from condortop.core.correlate.job import Attempt
    from condortop.core.diagnose.differences import Comparison
    from condortop.parsers.record import Record

ERROR, WARNING, INFO = "error", "warning", "info"
SEVERITIES = ERROR, WARNING, INFO
MOST_EVIDENCE = 200


@dataclass(frozen=True)
class Incident:
    """What befell one host. Findings of one sort, host and time are told as one; see `incidents.py`."""

    sort: Literal["", "killed", "refused"]
    """Empty for a finding that is joined to no other."""
    host: str
    periods: tuple[tuple[float, float], ...]
    executes: bool = False
    submits: bool = False
    """Whether it harms the runs on that host, and those that it submitted."""
    rank: int = 0
    """The finding with the lowest gives the sentence and the advice."""
    witness: str = ""
    """Whose log tells of it, such as "the collector on cm"."""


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
    gist: Words = ""
    """A few words that read after a number of jobs, for a tally. `gist_for` gives them as text."""
    hosts: list[str] = field(default_factory=list)
    """The nodes that take no jobs because of it."""
    since: float | None = None
    """When it began, if it is still going on and that is known."""
    evidence_only_dates_it: bool = False
    """Whether its evidence is just the last line before a silence, of which it says nothing."""
    lasting: bool = False
    """Whether it is a state that still holds, such as a drain. `time` is then when it began."""
    at_fault: str = ""
    """For a job with several ids or a pilot, the label of the one that it befell."""
    explains: list[Attempt] = field(default_factory=list)
    """The attempts whose own causes it makes needless; see `host_rule`."""
    incident: Incident | None = None
    comparison: Comparison | None = None
    """Where its failures point to one machine: that machine against those where such jobs succeed."""
    transforms: frozenset[str] = frozenset()
    """The schedd's transforms that it names."""
    settings: frozenset[str] = frozenset()
    """The knobs and slot attributes that it read from a machine's whole setup. An anonymized bundle keeps these."""
    around_guess: tuple[str, str] = ("", "")
    """The parts of the advice before and after its guess at the cause. A comparison of machines keeps only these."""
    about: Hashable = None
    """What tells it from others of its kind on its host, such as the daemon. It holds no count and no time."""
    namesakes: int = 0
    """How many findings before it had the same kind, host and `about`."""

    @property
    def identity(self) -> Hashable:
        """The same in the next snapshot, though the count, the times and the words have changed."""
        return self.kind, self.host, self.about, self.namesakes

    def gist_for(self, jobs: int) -> str:
        return render(self.gist, Subject(count=jobs)) or self.kind

    @property
    def label(self) -> str:
        """The gist for a cell of a table: "evicted" in place of "were evicted"."""
        pieces = [piece for piece in pieces_of(self.gist) if piece is not WAS]
        return "".join(render(piece, Subject()) for piece in pieces).strip()


def number_namesakes(findings: Iterable[Finding]) -> None:
    """Makes every identity unique. The order must not depend on counts, so this comes before sorting."""
    seen: Counter[Hashable] = Counter()
    for finding in findings:
        key = finding.kind, finding.host, finding.about
        finding.namesakes = seen[key]
        seen[key] += 1
