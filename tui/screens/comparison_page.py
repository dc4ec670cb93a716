"""The sheet that shows all that differs between one host and others."""

from __future__ import annotations

from itertools import groupby
from typing import TYPE_CHECKING

from condortop.core.diagnose.cause import listed
from condortop.tui.screens.sheet import Entry, entries
from condortop.tui.text import Piece, Row, paragraph

if TYPE_CHECKING:
    from condortop.core.diagnose.differences import Comparison, Difference

_MARGIN = [Piece(" ")]
_LEFT_OUT = "Names, addresses, times and loads are left out, and secrets are masked. A default counts as not set."


def comparison_page(comparison: Comparison | None, width: int) -> list[Entry]:
    if not comparison or (comparison.pending and not comparison.compared):
        return entries([[Piece(" … asking the machines", "muted")]])
    if not comparison.others and not comparison.missing:
        return entries([[Piece(" No other execute machine is known to compare it with.")]])
    rows: list[Row] = []
    if comparison.compared:
        said = f"Compared with {listed(comparison.others)} in {listed(comparison.compared, 4)}. {_LEFT_OUT}"
        rows += paragraph(_MARGIN, said, "muted", width)
    elif not comparison.missing:
        rows += paragraph(_MARGIN, "Only live machines can be compared.", "", width)
    for line in comparison.missing:
        rows += paragraph([Piece(" ! ", "warning")], line, "warning", width)
    if comparison.compared and not comparison.differences:
        rows += [[], [Piece(" Nothing differs.")]]
    for title, group in groupby(sorted(comparison.differences, key=_is_shared), _section):
        rows += [[], [Piece(f" {title}", "bold")]]
        for difference in group:
            rows += _difference(comparison, difference, width)
    return entries(rows)


def _is_shared(difference: Difference) -> bool:
    return not (difference.weight or difference.is_unique)


def _section(difference: Difference) -> str:
    if _is_shared(difference):
        return "The same on at least one of the others"
    return "Could make jobs fail" if difference.weight else f"Other differences in {difference.area}"


def _difference(comparison: Comparison, difference: Difference, width: int) -> list[Row]:
    ink = "warning" if difference.weight else ""
    values = [(comparison.host, difference.own, ink)]
    values += [(", ".join(hosts), value, "") for value, hosts in difference.holders.items()]
    hosts_width = min(max(len(comparison.host), len(", ".join(comparison.others))), width // 3)
    name_width = max(len(each.name) for each in comparison.differences)
    is_wide = name_width + hosts_width < width // 2
    rows: list[Row] = [] if is_wide else paragraph([Piece("  ")], difference.name, "accent", width)
    for number, (hosts, value, ink) in enumerate(values):
        name = f"  {('' if number else difference.name).ljust(name_width)}  " if is_wide else "    "
        lead = [Piece(name, "accent"), Piece(f"{hosts.ljust(hosts_width)}  ", "muted")]
        rows += paragraph(lead, value or "not set", ink if value else "muted", width, most=200)
    return rows
