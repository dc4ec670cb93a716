"""The row that shows the ids that a job went by."""

from __future__ import annotations

from collections.abc import Sequence

from condortop.core.export.chain import Stop
from condortop.tui.text import Piece, Row, fit, joined


def chain_row(stops: Sequence[Stop], shown: str, width: int) -> Row:
    """`shown` is the label of the id that the screen is about. A click on another opens it."""
    pieces = []
    for index, stop in enumerate(stops):
        ink = "warning" if stop.at_fault else "accent" if stop.label else "muted"
        text = f"!{stop.text}" if stop.at_fault else stop.text
        if stop.label == shown:
            pieces.append(Piece(f"[{text}]", f"{ink} bold"))
        else:
            pieces.append(Piece(text, ink, f"to_hop({index})" if stop.label else ""))
    return fit([Piece(" → ", "muted"), *joined(pieces, " > ")], width)
