"""What a view is about."""

from __future__ import annotations

from dataclasses import dataclass

from condortop.parsers.selectors import JobSelector, SlotSelector


@dataclass(frozen=True)
class Focus:
    """One job or cluster, one slot, one whole log, or with none of them the pool."""

    job: JobSelector | None = None
    slot: SlotSelector | None = None
    log: tuple[str, str] | None = None
    """Host and path."""
    since: float | None = None
    until: float | None = None

    @property
    def pool(self) -> bool:
        return not (self.job or self.slot or self.log)

    def covers(self, start: float, end: float, goes_on: bool = False) -> bool:
        return (goes_on or end >= (self.since or 0)) and (self.until is None or start <= self.until)
