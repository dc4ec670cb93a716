"""What the screens of problems and tables share: the filter, sorting, and the way from a problem to its job."""

from __future__ import annotations

from typing import TYPE_CHECKING

from condortop.tui.keys import key
from condortop.tui.screens.navigation import NavigatingScreen
from condortop.tui.text import Piece, Row
from condortop.tui.watch import Watch
from condortop.tui.widgets.problems import Problems
from condortop.tui.widgets.table import Table

if TYPE_CHECKING:
    from condortop.core.diagnose.finding import Finding

_FILTER_HELP = (
    "Such as owner:bio exit:!0 host:ep* since:30m. "
    "Also slot: schedd: job: state: attempts: kind: severity: or any word."
)
SORT_KEYS = [key("s", "sort", "Sort by the next column", "sort"), key("S", "reverse", "Reverse the order")]


class SortingScreen(NavigatingScreen):
    def _sortable(self) -> Table[object]:
        """Problems are always worst first, so from there the keys go to the first table."""
        tables = [listing for listing in self.lists() if isinstance(listing, Table)]
        table = self.active if isinstance(self.active, Table) else tables[0]
        self.touch(table)
        return table

    def action_sort(self) -> None:
        table = self._sortable()
        column = 0 if table.sorted_by is None else table.sorted_by + 1
        table.sort(column if column < len(table.columns) else None)

    def action_reverse(self) -> None:
        table = self._sortable()
        table.sort(table.sorted_by, not table.flipped)


class ListsScreen(SortingScreen):
    BINDING_GROUP_TITLE = "Lists"
    BINDINGS = [
        key("enter", "open", "Open the selected problem, job or slot", "open"),
        key("v", "findings", "Why: evidence and advice", "why"),
        key("/,f", "filter", "Filter; Esc takes it off", "filter"),
        *SORT_KEYS,
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.problems = Problems(self.job_name)
        self.filter_text = watch.opening.filter_text

    def selected_findings(self) -> list[Finding]:
        """Those of the selected row of a table."""
        raise NotImplementedError

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return (action == "back" and bool(self.filter_text)) or super().check_action(action, parameters)

    def filter_rows(self, width: int) -> list[Row]:
        if not self.filter_text:
            return []
        text = Piece(self.filter_text, "bold", "filter")
        return [[Piece(" / ", "accent bold"), text, Piece("  Esc clears", "muted", "back")]]

    def place(self, heights: list[int], room: int) -> None:
        """Gives the lists these heights, or the active one all the room if it is zoomed."""
        for number, (listing, height) in enumerate(zip(self.lists(), heights, strict=True), 1):
            listing.number = str(number)
            listing.display = not self.zoomed or listing is self.active
            listing.styles.height = room if self.zoomed else max(height, 0)

    def open_job_of(self, finding: Finding) -> bool:
        """Opens the job whose line proves it, or its only job. False if there is no such job."""
        evidence = finding.evidence[0] if finding.evidence else None
        owner = self.owner_of(evidence) if evidence else None
        if owner and owner.label in finding.jobs:
            self.to_job(owner.label, evidence, owner)
        elif len(finding.jobs) == 1:
            self.to_job(finding.jobs[0], evidence)
        else:
            return False
        return True

    def action_findings(self) -> None:
        if self.active is not self.problems:
            self.show_findings(self.selected_findings())
        else:
            self.show_findings([self.problems.selected] if self.problems.selected else [])

    async def action_filter(self) -> None:
        from condortop.parsers.user_input.filters import parse_filter

        await self.app.ask("Filter", self._narrow, text=_FILTER_HELP, value=self.filter_text, check=parse_filter)

    def _narrow(self, text: str) -> None:
        from condortop.parsers.user_input.filters import parse_filter

        self.filter_text = text.strip()
        self.source.narrow(parse_filter(text))

    def action_back(self) -> None:
        if self.filter_text and not self.zoomed:
            self._narrow("")
        else:
            super().action_back()
