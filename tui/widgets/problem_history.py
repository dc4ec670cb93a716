"""What a screen that stays open remembers of its problems: which are new, which grow, and which were put away."""

from __future__ import annotations

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from condortop.core.diagnose.finding import Finding

GROWTH_PERIOD = 300
_ABSENCE = 120
"""Seconds for which a problem must be gone to be new when it returns. One query that fails is not its end."""


@dataclass
class _Memory:
    latest: Finding
    seen_at: float
    is_new: bool
    hidden_as: Finding | None = None
    rises: list[tuple[float, int]] = field(default_factory=list)
    """When its count rose, and by how much."""


class ProblemHistory:
    def __init__(self) -> None:
        self._memories: dict[Hashable, _Memory] = {}

    def take(self, findings: Iterable[Finding], now: float, are_old: bool) -> None:
        """`are_old` while the past is being read: what turns up then has not just happened."""
        for finding in findings:
            memory = self._memories.setdefault(finding.identity, _Memory(finding, now, is_new=not are_old))
            memory.rises = [(time, rise) for time, rise in memory.rises if now - time < GROWTH_PERIOD]
            is_recent = not are_old and now - memory.seen_at < GROWTH_PERIOD
            if is_recent and (rise := finding.count - memory.latest.count) > 0:
                memory.rises.append((now, rise))
            if memory.hidden_as and _has_changed(memory.hidden_as, finding):
                memory.hidden_as, memory.is_new = None, not are_old
            memory.latest, memory.seen_at = finding, now
        # Last, as nothing is taken while another screen is on top.
        self._memories = {key: memory for key, memory in self._memories.items() if now - memory.seen_at < _ABSENCE}

    def _of(self, finding: Finding) -> _Memory:
        return self._memories.get(finding.identity) or _Memory(finding, 0, False)

    def is_new(self, finding: Finding) -> bool:
        return self._of(finding).is_new

    def is_hidden(self, finding: Finding) -> bool:
        return self._of(finding).hidden_as is not None

    def growth(self, finding: Finding) -> int:
        """By how much its count has risen within `GROWTH_PERIOD`."""
        return sum(rise for _, rise in self._of(finding).rises)

    def mark_seen(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._of(finding).is_new = False

    def hide(self, finding: Finding) -> None:
        self._of(finding).hidden_as = finding

    def show_all(self) -> None:
        for memory in self._memories.values():
            memory.hidden_as = None


def _has_changed(before: Finding, now: Finding) -> bool:
    """Not by its words, which may hold an age, and not by shrinking."""
    has_spread = not {*now.jobs, *now.hosts} <= {*before.jobs, *before.hosts}
    return now.count > before.count or now.severity != before.severity or has_spread
