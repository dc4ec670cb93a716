"""The pool at a glance: problems, hosts and slots, recent jobs."""

from __future__ import annotations

from collections.abc import Iterable

from textual.widget import Widget

from condortop.core.diagnose.finding import Finding
from condortop.core.snapshot import HostRow, Snapshot
from condortop.core.views.slot import SlotScope
from condortop.parsers.selectors import SlotSelector
from condortop.tui.columns import job_table, verdicts
from condortop.tui.keys import key
from condortop.tui.screens.navigation import NavigatingScreen
from condortop.tui.screens.view import share
from condortop.tui.text import Piece, Row
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.problems import Problems
from condortop.tui.widgets.slot_tree import SlotTree
from condortop.tui.widgets.table import Table

_FILTER_HELP = (
    "Such as owner:bio exit:!0 host:ep* since:30m. Also slot: schedd: job: state: attempts: kind: or any word."
)


class PoolScreen(NavigatingScreen):
    BINDING_GROUP_TITLE = "Pool"
    BINDINGS = [
        key("enter", "open", "Open the problem, slot or job", "open"),
        key("v", "findings", "Why: evidence and advice", "why"),
        key("/,f", "filter", "Filter; Esc takes it off", "filter"),
        key("s", "sort", "Sort by the next column", "sort"),
        key("S", "reverse", "Reverse the order"),
        key("space", "fold", "Show or hide a host's slots"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.problems, self.tree_of_slots = Problems(), SlotTree(lambda: self.source.now)
        self.jobs = job_table("RECENT JOBS", lambda label: self._verdicts.get(label))
        self._verdicts: dict[str, Finding] = {}
        self.filter_text = watch.opening.filter_text
        for index, listing in enumerate(self.lists()):
            listing.number = str(index + 1)

    def body(self) -> Iterable[Widget]:
        yield Block(self._filter, "filter")
        yield from self.lists()

    def lists(self) -> list[Listing]:
        return [self.problems, self.tree_of_slots, self.jobs]

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return (action == "back" and bool(self.filter_text)) or super().check_action(action, parameters)

    def adopt(self, snapshot: Snapshot) -> None:
        self.problems.show(snapshot.findings)
        self.tree_of_slots.load(snapshot.hosts, snapshot.slots)
        self._verdicts = verdicts(snapshot.findings)
        self.jobs.show(snapshot.jobs[::-1])
        scope = "that the filter lets through" if self.filter_text else f"({snapshot.window})"
        for listing, what in zip(self.lists(), ("problem found", "host", "job"), strict=True):
            listing.nothing = f"No {what} {scope}." if snapshot.ready else "Reading…"

    def lay_out(self, room: int) -> None:
        width = self.app.size.width
        wants = [self.problems.rows_wanted(width), max(self.tree_of_slots.rows_wanted, 2), max(self.jobs.count, 1) + 1]
        heights = share(room, wants, [7, 10, 5])
        heights[0] = max(heights[0], min(self.problems.rows_needed(width), room - 4))
        heights[1] = min(heights[1], room - heights[0] - 2)
        self.tree_of_slots.make_room(room if self.zoomed else heights[1], width)
        heights[1] = min(heights[1], max(self.tree_of_slots.count, 1) + 1)
        heights[2] = room - heights[0] - heights[1]
        for listing, height in zip(self.lists(), heights, strict=True):
            listing.display = not self.zoomed or listing is self.active
            listing.styles.height = room if self.zoomed else max(height, 0)

    def title_pieces(self) -> list[Piece]:
        counts = self.snapshot.counts if self.snapshot else {}
        inks = {"running": "", "idle": "", "held": "error" if counts.get("held") else ""}
        return [Piece("pool", "bold"), *(Piece(f"{counts[n]:,} {n}", ink) for n, ink in inks.items() if n in counts)]

    def _filter(self, width: int) -> list[Row]:
        row = [
            Piece(" / ", "accent bold"),
            Piece(self.filter_text, "bold", "filter"),
            Piece("  Esc clears", "muted", "back"),
        ]
        return [row] if self.filter_text else []

    def chosen_host(self) -> HostRow | None:
        node = self.tree_of_slots.selected
        return node.host if node and self.active is self.tree_of_slots else None

    def open_selected(self) -> None:
        finding, node, job = self.problems.selected, self.tree_of_slots.selected, self.jobs.selected
        since = self.source.scope.since
        if self.active is self.problems and finding:
            evidence = finding.evidence[0] if finding.evidence else None
            owner = self.owner_of(evidence) if evidence else None
            if finding.slot and finding.host and len(finding.jobs) != 1:
                self.app.visit(SlotScope(SlotSelector(finding.slot, finding.host), since=since), evidence)
            elif owner and owner.label in finding.jobs:
                self.to_job(owner.label, evidence, owner)
            elif len(finding.jobs) == 1:
                self.to_job(finding.jobs[0], evidence)
            else:
                self.show_findings([finding])
        elif self.active is self.jobs and job:
            self.to_job(job.label, job=job)
        elif self.active is self.tree_of_slots and node:
            if node.slot:
                self.app.visit(SlotScope(SlotSelector(node.slot.name, node.slot.host), since=since))
            elif node.slots and not node.open:
                self.tree_of_slots.toggle()
            else:
                self.app.visit_hosts(self.source, node.host.name)

    def action_findings(self) -> None:
        findings, host, job = self.problems.findings, self.chosen_host(), self.jobs.selected
        if self.active is self.problems:
            self.show_findings(findings[self.problems.at : self.problems.at + 1])
        elif host:
            self.show_findings([finding for finding in findings if finding.host == host.name])
        else:
            self.show_findings([finding for finding in findings if job and job.label in finding.jobs])

    async def action_filter(self) -> None:
        from condortop.parsers.filters import parse_filter

        await self.app.ask("Filter", self._narrow, text=_FILTER_HELP, value=self.filter_text, check=parse_filter)

    def _narrow(self, text: str) -> None:
        from condortop.parsers.filters import parse_filter

        self.filter_text = text.strip()
        self.source.narrow(parse_filter(text))

    def action_back(self) -> None:
        if self.filter_text and not self.zoomed:
            self._narrow("")
        else:
            super().action_back()

    def _sortable(self) -> Table[object]:
        """Problems are always worst first, so from there the keys go to the hosts."""
        self.focused_list = max(self.focused_list, 1)
        assert isinstance(self.active, Table)
        return self.active

    def action_sort(self) -> None:
        table = self._sortable()
        column = 0 if table.sorted_by is None else table.sorted_by + 1
        table.sort(column if column < len(table.columns) else None)

    def action_reverse(self) -> None:
        table = self._sortable()
        table.sort(table.sorted_by, not table.flipped)

    def action_fold(self) -> None:
        self.focused_list = 1
        self.tree_of_slots.toggle()
