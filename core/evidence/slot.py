"""A slot's state over time, as StartLog tells it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from condortop.core.evidence.span import Span
from condortop.parsers.record import Record

LONG_IDLE = 60
"""Seconds of Claimed/Idle beyond the pause between two jobs."""
_MOST_CHANGES = 300


class StateChange(NamedTuple):
    time: float
    state: str
    activity: str


@dataclass
class IdleSpell:
    """A long time in Claimed/Idle."""

    slot: str
    began: Record
    ended: Record | None
    owner: str
    previous: Span | None
    """The claim's activation before it, if there was one."""


@dataclass(eq=False, slots=True)
class Slot:
    name: str
    state: str = ""
    activity: str = ""
    changed: Record | None = None
    owner: str = ""
    history: list[StateChange] = field(default_factory=list)
    """Not a deque, which takes 760 bytes even for one change."""
    activation: Span | None = None
    """The span that takes the slot's lines now: it outlasts its job until the next job or claim."""
    before_change: Span | None = None
    """The activation as it was at the last change of state. The next job names itself before the slot turns busy."""
    released: float | None = None
    """When the activation's claim ended."""
    pending: list[Record] | None = None
    """The lines of a claim or a request that has not yet named its job."""
    for_child: Record | None = None
    """A partitionable slot's last line that was really about one of its dynamic slots."""

    holds_data: bool = False
    """Whether it was made to hold a cluster's common files. Such a slot takes over a claim, so it logs no owner."""

    @property
    def is_held(self) -> bool:
        """Whether a known job's claim has it."""
        return self.activation is not None and self.activation.job is not None and self.released is None

    @property
    def claimed_idle(self) -> bool:
        return self.state == "Claimed" and self.activity == "Idle"

    def change(self, record: Record) -> None:
        which, new = record.get("which"), record.get("new")
        if which == "activity":
            self.activity = new
            self.state = self.state or ("Claimed" if new in ("Busy", "Retiring", "Suspended", "Cleaning") else "")
        else:
            self.state, _, activity = new.partition("/")
            self.activity = activity or self.activity or "Idle"
        self.changed, self.before_change = record, self.activation
        self._add_to_history(record)

    def delete(self, record: Record) -> None:
        """Newer versions delete a dynamic slot without logging a change of state."""
        self.state, self.activity, self.changed = "Delete", "", record
        self._add_to_history(record)

    def _add_to_history(self, record: Record) -> None:
        self.history.append(StateChange(record.time, self.state, self.activity))
        if len(self.history) > _MOST_CHANGES:
            del self.history[0]
