"""A slot's states over time, a cell for each stretch."""

from __future__ import annotations

from bisect import bisect_right
from itertools import groupby

from condortop.core.snapshot import SlotRow, Spell
from condortop.core.wording import clock
from condortop.tui.text import Row, Span, fit, joined, spread, width_of

_LOOKS = {
    "Busy": Span("▆", "good"),
    "Claimed/Idle": Span("▂", "warning"),
    "Unclaimed": Span("·", "muted"),
    "Preempting": Span("P", "error"),
    "Retiring": Span("R", "warning"),
    "Suspended": Span("S", "warning"),
    "Matched": Span("M", "accent"),
    "Owner": Span("o", "muted"),
    "Drained": Span("D", "warning"),
    "Backfill": Span("b", "muted"),
    "failed run": Span("✗", "error"),
    "cursor": Span("┃", "bold"),
}


def _name(spell: Spell) -> str:
    if spell.state != "Claimed":
        return spell.state
    return spell.activity if spell.activity in _LOOKS else "Claimed/Idle"


def state_band(slots: list[SlotRow], start: float, end: float, moment: float | None, width: int) -> list[Row]:
    """A row for each slot, over an axis with the legend. A click goes to that time."""
    label = max(len(slot.name) for slot in slots) + 4
    cells = max(width - label - 1, 1)
    step = max(end - start, 1) / cells
    seen: set[str] = set()

    def cell(when: float) -> int:
        return max(min(int((when - start) / step), cells - 1), 0)

    rows = []
    for slot in slots:
        history = slot.history or [Spell(slot.since or start, slot.state, slot.activity)]
        spells = (bisect_right(history, start + (x + 0.5) * step, key=lambda spell: spell.since) for x in range(cells))
        names = [_name(history[index - 1]) if index else "" for index in spells]
        # A run shorter than a cell would not show at all.
        for run in slot.runs[-4 * cells :]:
            if run.start and run.start >= start and names[cell(run.start)] != "failed run":
                names[cell(run.start)] = "Busy"
            if run.failed and run.end and run.end >= start:
                names[cell(run.end)] = "failed run"
        if moment is not None:
            names[cell(moment)] = "cursor"
        seen.update(names)
        row, x = fit([Span(f"   {slot.name}")], label), 0
        for name, stretch in groupby(names):
            look, count = _LOOKS.get(name, Span(" ")), len(list(stretch))
            row.append(Span(look.text * count, look.ink, f"to_time({start + x * step})"))
            x += count
        rows.append(row)
    legend = joined(Span(f"{look.text} {name}", look.ink) for name, look in _LOOKS.items() if name in seen)
    dated = end - start > 86400
    left, right = Span(f"   {clock(start, dated)} ", "muted"), Span(f" {clock(end, dated)} ", "muted")
    if width_of([left, right, *legend]) > width:
        return [*rows, [Span("   "), *legend]]
    margin = Span(" " * ((width - width_of([left, right, *legend])) // 2))
    return [*rows, spread([left, margin, *legend], [right], width)]
