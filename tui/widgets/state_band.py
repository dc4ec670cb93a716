"""A slot's states over time, a cell for each stretch."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache
from itertools import groupby

from condortop.core.snapshot import SlotRow, Spell
from condortop.core.wording import clock
from condortop.tui.text import Piece, Row, fit, joined, spread, width_of

_LOOKS = {
    "Busy": Piece("▆", "good"),
    "Claimed/Idle": Piece("▂", "warning"),
    "Unclaimed": Piece("·", "muted"),
    "Preempting": Piece("P", "error"),
    "Retiring": Piece("R", "warning"),
    "Suspended": Piece("S", "warning"),
    "Matched": Piece("M", "accent"),
    "Owner": Piece("o", "muted"),
    "Drained": Piece("D", "warning"),
    "Backfill": Piece("b", "muted"),
    "failed run": Piece("✗", "error"),
    "cursor": Piece("┃", "bold"),
}


def _name(spell: Spell) -> str:
    if spell.state != "Claimed":
        return spell.state
    return spell.activity if spell.activity in _LOOKS else "Claimed/Idle"


def _cell(when: float, start: int, end: int, cells: int) -> int:
    return max(min(int((when - start) * cells / (end - start)), cells - 1), 0)


@lru_cache(16)
def _states(slot: SlotRow, start: int, end: int, cells: int) -> list[str]:
    history = slot.history or [Spell(slot.since or start, slot.state, slot.activity)]
    times = [spell.since for spell in history]
    spells = (bisect_right(times, start + (x + 0.5) * (end - start) / cells) for x in range(cells))
    names = [_name(history[index - 1]) if index else "" for index in spells]
    # A run shorter than a cell would not show at all.
    runs = slot.runs[-4 * cells :]
    marks = [(run.start, "Busy") for run in runs] + [(run.end, "failed run") for run in runs if run.failed]
    for when, name in marks:
        if when and when >= start:
            names[_cell(when, start, end, cells)] = name
    return names


def state_band(slots: list[SlotRow], since: float, now: float, moment: float | None, width: int) -> list[Row]:
    """A row for each slot, over an axis with the legend. A click goes to where that state began."""
    label = max(len(slot.name) for slot in slots) + 4
    start, end, cells = int(since), max(int(now), int(since) + 1), max(width - label - 1, 1)
    seen: set[str] = set()
    rows = []
    for slot in slots:
        names = list(_states(slot, start, end, cells))
        if moment is not None:
            names[_cell(moment, start, end, cells)] = "cursor"
        seen.update(names)
        row, x = fit([Piece(f"   {slot.name}")], label), 0
        for name, stretch in groupby(names):
            look, count = _LOOKS.get(name, Piece(" ")), len(list(stretch))
            row.append(Piece(look.text * count, look.ink, f"to_time({start + x * (end - start) // cells})"))
            x += count
        rows.append(row)
    legend = joined(Piece(f"{look.text} {name}", look.ink) for name, look in _LOOKS.items() if name in seen)
    dated = end - start > 86400
    left, right = Piece(f"   {clock(start, dated)} ", "muted"), Piece(f" {clock(end, dated)} ", "muted")
    if width_of([left, right, *legend]) > width:
        return [*rows, [Piece("   "), *legend]]
    margin = Piece(" " * ((width - width_of([left, right, *legend])) // 2))
    return [*rows, spread([left, margin, *legend], [right], width)]
