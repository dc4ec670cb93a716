"""The pool's findings, worst first."""

from __future__ import annotations

from condortop.core.diagnose.finding import Finding
from condortop.core.wording import clock
from condortop.tui.columns import severity
from condortop.tui.text import Piece, Row, fit, inked, paragraph
from condortop.tui.widgets.listing import Listing


class Problems(Listing):
    """The selected one is always whole; the others get a row each unless there is room for all."""

    def __init__(self) -> None:
        super().__init__("problems")
        self.findings: list[Finding] = []
        self._kept: tuple[str, str | None, str | None, list[str]] | None = None
        self._roomy = False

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
        self.findings = findings
        kept = (index for index, finding in enumerate(findings) if _identity(finding) == self._kept)
        self.at = max(min(next(kept, self.at), len(findings) - 1), 0)

    def select(self, index: int) -> None:
        super().select(index)
        self._kept = _identity(self.selected) if self.selected else None

    def rows_wanted(self, width: int) -> int:
        return 1 + max(sum(len(self._rows(finding, width, 99)) for finding in self.findings[:60]), 1)

    def rows_needed(self, width: int) -> int:
        return 1 + (len(self._rows(self.selected, width, 99)) if self.selected else 1)

    def heading(self, width: int) -> Row:
        return self.bar([Piece("PROBLEMS", "bold")], width)

    def draw(self, width: int, height: int) -> list[Row]:
        self._roomy = self.rows_wanted(width) <= height
        return super().draw(width, height)

    def item(self, index: int, width: int, height: int) -> list[Row]:
        rows = self._rows(self.findings[index], width, 99 if self._roomy or index == self.at else 1)
        if index == self.at and self.active:
            rows[0][0] = Piece(" ▸ ")
            return [inked(fit(row, width), "cursor") for row in rows]
        return rows

    @staticmethod
    def _rows(finding: Finding, width: int, most: int) -> list[Row]:
        mark = severity(finding)
        lead = [Piece("   "), Piece(f"{mark.text} ", mark.ink)]
        lead += [Piece(f"{clock(finding.time):8} ", "muted")] * (width >= 110)
        lead += [Piece(f"{finding.kind:<23} ", mark.ink)] * (width >= 160)
        return paragraph(lead, finding.summary, "", width - 1, most) if most > 1 else [[*lead, Piece(finding.summary)]]


def _identity(finding: Finding) -> tuple[str, str | None, str | None, list[str]]:
    return finding.kind, finding.host, finding.slot, finding.jobs[:1]
