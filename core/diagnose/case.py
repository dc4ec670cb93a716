"""All that findings are made from."""

from __future__ import annotations

from dataclasses import dataclass, field

from condortop.core.correlate.job import Job
from condortop.core.correlate.model import Model
from condortop.core.focus import Focus
from condortop.core.snapshot import Answer, Process, SlotRow


@dataclass
class Case:
    model: Model
    focus: Focus
    jobs: list[Job]
    """Those in view. The model also holds their neighbours."""
    now: float
    """On the common clock. For files, the time of their last line."""
    slot_host: str = ""
    """The source that holds the slot in view."""
    slots: list[SlotRow] = field(default_factory=list)
    """In the pool's and a slot's view; they include what only the collector knows."""
    processes: list[Process] = field(default_factory=list)
    answers: dict[str, Answer] = field(default_factory=dict)
    """By job label."""
