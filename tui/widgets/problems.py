"""Findings, worst first, each with its sentence."""

from __future__ import annotations

from collections.abc import Hashable

from condortop.core.diagnose.finding import ERROR, Finding
from condortop.core.diagnose.kind import owner_can_fix
from condortop.core.diagnose.sentence import WAS, Subject, Words, render
from condortop.core.wording import clock, lasted
from condortop.tui.text import Piece, Row, fit, inked, joined, paragraph, spread, width_of
from condortop.tui.widgets.columns import JobName, severity
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.problem_history import GROWTH_PERIOD, ProblemHistory

_TIMES_FROM, _KINDS_FROM = 110, 160
"""Widths at which there is room for those columns."""
_MORE_THAN_FIT = 60
_VERBS: dict[str, Words] = {"held": WAS + " held", "removed": WAS + " removed", "job-failed": "failed"}
"""For the kinds whose gist may be a quoted reason or error, which has no verb."""


class Problems(Listing):
    whole_items = True

    def __init__(self, job_name: JobName = str) -> None:
        super().__init__("problems")
        self._job_name = job_name
        self.findings: list[Finding] = []
        self.hidden = 0
        self.history = ProblemHistory()
        self.now: float | None = None
        """Set where problems can still grow."""
        self.is_brief = False
        """Whether all but the selected one are shortened."""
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
        self.findings = [finding for finding in findings if not self.history.is_hidden(finding)]
        self.hidden = len(findings) - self.count
        kept = (index for index, finding in enumerate(self.findings) if finding.identity == self._kept)
        super().select(next(kept, self.at))

    def select(self, index: int) -> None:
        super().select(index)
        self._kept = self.selected.identity if self.selected else None

    def mark_seen(self) -> None:
        """Those that are out of view stay new."""
        self.history.mark_seen(self.findings[index] for index in self._items_by_row if index < self.count)

    def rows_wanted(self, width: int) -> int:
        """To show them all whole."""
        rows = sum(len(self._rows(finding, width)) for finding in self.findings[:_MORE_THAN_FIT])
        return 1 + (rows or max(len(self.rows_when_empty(width)), 1))

    def rows_needed(self, width: int) -> int:
        """To show the selected one."""
        return 1 + (len(self._rows(self.selected, width)) if self.selected else 1)

    def heading(self, width: int) -> Row:
        new = sum(map(self.history.is_new, self.findings))
        title = [
            Piece("PROBLEMS", "bold"),
            Piece(f"{new:,} new" if new else "", "accent bold"),
            Piece(f"{self.hidden:,} hidden: X shows" if self.hidden else "", "muted", "unhide"),
        ]
        return self.bar(joined(title), width)

    def item(self, index: int, width: int, height: int) -> list[Row]:
        rows = self._rows(self.findings[index], width, briefly=self.is_brief and index != self.at)
        if index == self.at and self.active:
            rows[0][0] = Piece(" ▸ ")
            return [inked(fit(row, width), "cursor") for row in rows]
        return rows

    def _rows(self, finding: Finding, width: int, briefly: bool = False) -> list[Row]:
        mark = severity(finding)
        lead = [Piece("   "), Piece(f"{mark.text} ", mark.ink)]
        if width >= _TIMES_FROM:
            lead.append(Piece(f"{clock(finding.time):8} ", "muted"))
        if width >= _KINDS_FROM:
            lead.append(Piece(f"{finding.kind:<23} ", mark.ink))
        if self.history.is_new(finding):
            lead.append(Piece("NEW ", "accent bold"))
        trend = self._trend(finding, briefly)
        is_long = width_of([*lead, Piece(finding.summary), *trend]) >= width
        rows = paragraph(lead, self._in_short(finding) if briefly and is_long else finding.summary, "", width - 1)
        if trend and width_of(rows[-1] + trend) >= width:
            rows.append([])
        if trend:
            rows[-1] = spread(rows[-1], trend, width - 1)
        return rows

    def _in_short(self, finding: Finding) -> str:
        """A sentence is never cut, as its cause comes last. The pool's own errors must still say where."""
        count, is_the_pools = len(finding.jobs), finding.severity == ERROR and not owner_can_fix(finding.kind)
        gist_says_where = finding.kind == "black-hole" and finding.severity == ERROR
        if not (count and finding.gist) or finding.hosts or (is_the_pools and not gist_says_where):
            return finding.summary
        who = f"Job {self._job_name(finding.jobs[0])}" if count == 1 else f"{count:,} jobs"
        if isinstance(finding.gist, str) and finding.kind in _VERBS:
            who += f" {render(_VERBS[finding.kind], Subject(count=count))}:"
        return f"{who} {finding.gist_for(count)}."

    def _trend(self, finding: Finding, briefly: bool) -> Row:
        """For one that recurs: how much it has just grown, or for how long it has not."""
        if self.now is None:
            return []
        if growth := self.history.growth(finding):
            return [Piece(f" ↑ {growth:,}" + ("" if briefly else f" in {GROWTH_PERIOD // 60} min"), "warning bold")]
        quiet = self.now - finding.time
        if finding.count > 1 and finding.time and not finding.lasting and quiet >= GROWTH_PERIOD and not briefly:
            minutes = lasted(quiet) if quiet >= 3600 else f"{quiet // 60:.0f} min"
            return [Piece(f" no more for {minutes}", "muted")]
        return []
