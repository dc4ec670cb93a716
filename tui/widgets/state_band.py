"""A slot's states over time, as a band of blocks."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache

from condortop.core.rows import SlotRow, Spell
from condortop.tui.text import Piece, Row, fit, joined
from condortop.tui.widgets.graphs import LABEL_WIDTH, Graphs
from condortop.tui.widgets.time_axis import CURSOR, TimeAxis

# Each has a shape of its own, so that the band reads without colours too.
_LOOKS = {
    "Busy": Piece("▆", "good"),
    "Claimed/Idle": Piece("▂", "warning"),
    "Unclaimed": Piece("·", "muted"),
    "Matched": Piece("▁", "accent"),
    "Preempting": Piece("█", "error"),
    "Retiring": Piece("▄", "warning"),
    "Suspended": Piece("▒", "warning"),
    "Drained": Piece("▓", "warning"),
    "Owner": Piece("░", "muted"),
    "Backfill": Piece("▃", "muted"),
    "failed run": Piece("✗", "error"),
    "cursor": CURSOR,
}
_UNKNOWN = Piece(" ")


def _name(spell: Spell) -> str:
    if spell.state != "Claimed":
        return spell.state
    return spell.activity if spell.activity in _LOOKS else "Claimed/Idle"


@lru_cache(16)
def _names_by_cell(slot: SlotRow, axis: TimeAxis) -> list[str]:
    history = slot.history or [Spell(slot.since or axis.start, slot.state, slot.activity)]
    times = [spell.since for spell in history]
    names = []
    for cell in range(axis.cells):
        spells_begun = bisect_right(times, axis.time_at(cell + 0.5))
        names.append(_name(history[spells_begun - 1]) if spells_begun else "")
    # A run shorter than a cell would not show at all.
    runs = slot.runs[-4 * axis.cells :]
    marks = [(run.start, "Busy") for run in runs] + [(run.end, "failed run") for run in runs if run.failed]
    for time, name in marks:
        if time and time >= axis.start:
            names[axis.cell_of(time)] = name
    return names


def state_band(
    slots: list[SlotRow], since: float, now: float, moment: float | None, width: int, graphs: Graphs | None = None
) -> list[Row]:
    """A row for each slot and a run's graphs, over an axis with the legend. A click goes to where that state began."""
    label_width = max(max(len(slot.name) for slot in slots) + 4, LABEL_WIDTH if graphs else 0)
    axis = TimeAxis.over(since, now, width - label_width - 1)
    seen: set[str] = set()
    rows = []
    for slot in slots:
        names = list(_names_by_cell(slot, axis))
        if moment is not None:
            names[axis.cell_of(moment)] = "cursor"
        seen.update(names)
        looks = [_LOOKS.get(name, _UNKNOWN) for name in names]
        rows.append(fit([Piece(f"   {slot.name}")], label_width) + axis.band(looks))
        if graphs and graphs.slot == slot.name:
            rows += graphs.rows(axis, moment, label_width)
    legend = joined(Piece(f"{look.text} {name}", look.ink) for name, look in _LOOKS.items() if name in seen)
    return [*rows, [Piece("   "), *axis.labels(legend, width - 4)]]
