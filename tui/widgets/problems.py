"""Findings, worst first, each with its whole sentence."""

from __future__ import annotations

from collections.abc import Hashable
from typing import TYPE_CHECKING

from condortop.core.wording import clock
from condortop.tui.text import Piece, Row, fit, inked, paragraph
from condortop.tui.widgets.columns import severity
from condortop.tui.widgets.listing import Listing

if TYPE_CHECKING:
    from condortop.core.diagnose.finding import Finding

_TIMES_FROM, _KINDS_FROM = 110, 160
"""Widths at which there is room for those columns."""
_MORE_THAN_FIT = 60


class Problems(Listing):
    whole_items = True

    def __init__(self) -> None:
        super().__init__("problems")
        self.findings: list[Finding] = []
        self._kept: Hashable | None = None

    @property
    def count(self) -> int:
        return len(self.findings)

    @property
    def selected(self) -> Finding | None:
        return self.findings[self.at] if self.findings else None

    @property
    def selected_text(self) -> str:
        return f"{self.selected.summary} {self.selected.advice}" if self.selected else ""

    def show(self, findings: list[Finding]) -> None:
        """Once the cursor has been moved, it stays on its finding."""
        self.findings = findings
        kept = (index for index, finding in enumerate(findings) if _identity(finding) == self._kept)
        super().select(next(kept, self.at))

    def select(self, index: int) -> None:
        super().select(index)
        self._kept = _identity(self.selected) if self.selected else None

    def rows_wanted(self, width: int) -> int:
        """To show them all."""
        return 1 + max(sum(len(_rows(finding, width)) for finding in self.findings[:_MORE_THAN_FIT]), 1)

    def rows_needed(self, width: int) -> int:
        """To show the selected one."""
        return 1 + (len(_rows(self.selected, width)) if self.selected else 1)

    def heading(self, width: int) -> Row:
        return self.bar([Piece("PROBLEMS", "bold")], width)

    def item(self, index: int, width: int, height: int) -> list[Row]:
        rows = _rows(self.findings[index], width)
        if index == self.at and self.active:
            rows[0][0] = Piece(" ▸ ")
            return [inked(fit(row, width), "cursor") for row in rows]
        return rows


def _rows(finding: Finding, width: int) -> list[Row]:
    mark = severity(finding)
    lead = [Piece("   "), Piece(f"{mark.text} ", mark.ink)]
    if width >= _TIMES_FROM:
        lead.append(Piece(f"{clock(finding.time):8} ", "muted"))
    if width >= _KINDS_FROM:
        lead.append(Piece(f"{finding.kind:<23} ", mark.ink))
    return paragraph(lead, finding.summary, "", width - 1)


def _identity(finding: Finding) -> Hashable:
    return finding.kind, finding.host, finding.slot, *finding.jobs[:1]
