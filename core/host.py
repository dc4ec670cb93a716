"""What is known of a source: its connection, its clock, its logs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from condortop.parsers.identify import slot_by_name
from condortop.parsers.record import SCHED, SHADOW, START, STARTER, Origin
from condortop.parsers.stamps import LocalZone, Zone

CONNECTING, OK, LOST, FAILED, STANDBY, OFFERED = "connecting", "ok", "lost", "failed", "standby", "offered"
"""`lost` is being retried. `standby` is connected when needed, `offered` once the user agrees."""


@dataclass(eq=False)
class LogInfo:
    origin: Origin
    state: dict[str, Any]
    """The probe's own record of the log's files, handed back after a reconnection."""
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

    @property
    def size(self) -> int:
        return sum(file["size"] for file in self.state["files"])

    @property
    def slot(self) -> str:
        return slot_by_name(self.origin.name) if self.origin.kind == STARTER else ""


@dataclass(eq=False)
class Host:
    name: str
    live: bool = False
    loose: bool = False
    """Files that were not sorted by host: they may be of several machines, and the name is only a label."""
    status: str = CONNECTING
    error: str | None = None
    transport: str = ""
    heard: float = 0.0
    """When it last sent anything."""
    lag: float = 0.0
    facts: dict[str, Any] = field(default_factory=dict)
    zone: Zone = field(default_factory=LocalZone)
    zone_known: bool = False
    skew: float = 0.0
    """How far its clock is ahead of ours."""
    logs: dict[str, LogInfo] = field(default_factory=dict)

    def logs_of(self, *kinds: str) -> list[LogInfo]:
        return [log for _, log in sorted(self.logs.items()) if log.origin.kind in kinds]

    def knob(self, name: str) -> str:
        return str(self.facts.get("knobs", {}).get(name, ""))

    @property
    def submits(self) -> bool:
        return bool(self.logs_of(SCHED, SHADOW))

    @property
    def executes(self) -> bool:
        return bool(self.logs_of(START)) or any(log.slot for log in self.logs.values())
