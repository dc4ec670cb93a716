"""The pool at a glance: problems, hosts and slots, recent jobs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING

from textual.widget import Widget

from condortop.core.scope import SlotScope
from condortop.parsers.user_input.selectors import SlotSelector
from condortop.tui.keys import key
from condortop.tui.screens.lists import ListsScreen
from condortop.tui.screens.view import share
from condortop.tui.text import Piece
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.columns import job_table, verdicts
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.slot_tree import SlotTree

if TYPE_CHECKING:
    from condortop.core.diagnose.finding import Finding
    from condortop.core.rows import HostRow
    from condortop.core.snapshot import Snapshot


class PoolScreen(ListsScreen):
    BINDING_GROUP_TITLE = "Pool"
    BINDINGS = [
        key("space", "fold", "Show or hide a host's slots"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.tree_of_slots = SlotTree(lambda: self.source.now, self.job_name)
        self.jobs = job_table("RECENT JOBS", lambda label: self._verdicts.get(label), self.job_name)
        self._verdicts: dict[str, Finding] = {}

    def body(self) -> Iterable[Widget]:
        yield self.notes()
        yield Block(self.filter_rows, "filter")
        yield from self.lists()

    def lists(self) -> list[Listing]:
        return [self.problems, self.tree_of_slots, self.jobs]

    def adopt(self, snapshot: Snapshot) -> None:
        self.problems.show(snapshot.findings)
        self.tree_of_slots.load(snapshot.hosts, snapshot.slots, snapshot.node_troubles)
        self._verdicts = verdicts(snapshot.findings)
        self.jobs.show(snapshot.jobs[::-1])
        for listing, what in zip(self.lists(), ("problem", "host", "job"), strict=True):
            if not snapshot.ready:
                listing.nothing = "Reading…"
            elif self.filter_text:
                listing.nothing = f"No {what} passes the filter."
            else:
                listing.nothing = f"No {what} was found. Read {snapshot.window}."

    def lay_out(self, room: int) -> None:
        width = self.app.size.width
        wants = [self.problems.rows_wanted(width), max(self.tree_of_slots.rows_wanted, 2), max(self.jobs.count, 1) + 1]
        troubled_nodes = self.snapshot is not None and bool(self.snapshot.node_troubles)
        heights = share(room, wants, [12, 8, 3] if troubled_nodes else [7, 10, 5])
        heights[0] = max(heights[0], min(self.problems.rows_needed(width), room - 4))
        heights[1] = min(heights[1], room - heights[0] - 2)
        self.tree_of_slots.make_room(room if self.zoomed else heights[1], width)
        heights[1] = min(heights[1], max(self.tree_of_slots.count, 1) + 1)
        heights[2] = room - heights[0] - heights[1]
        self.place(heights, room)

    def title_pieces(self) -> list[Piece]:
        title = [Piece("pool", "bold")]
        for state, count in (self.snapshot.counts if self.snapshot else {}).items():
            title.append(Piece(f"{count:,} {state}", "error" if state == "held" and count else ""))
        if self.snapshot and self.snapshot.counts and self.snapshot.counts_are_stale:
            title.append(Piece("stale", "warning"))
        return title

    def chosen_host(self) -> HostRow | None:
        node = self.tree_of_slots.selected
        return node.host if node and self.active is self.tree_of_slots else None

    def open_selected(self) -> None:
        finding, node, job = self.problems.selected, self.tree_of_slots.selected, self.jobs.selected
        since = self.source.scope.since
        if self.active is self.problems and finding:
            evidence = finding.evidence[0] if finding.evidence else None
            if finding.hosts:
                self.show_findings([finding])
            elif finding.slot and finding.host and len(finding.jobs) != 1:
                self.app.visit(SlotScope(SlotSelector(finding.slot, finding.host), since=since), evidence)
            elif not self.open_job_of(finding):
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

    def selected_findings(self) -> list[Finding]:
        host, job = self.chosen_host(), self.jobs.selected
        if host:
            return [finding for finding in self.problems.findings if host.name in (finding.host, *finding.hosts)]
        return [finding for finding in self.problems.findings if job and job.label in finding.jobs]

    def action_fold(self) -> None:
        self.focused_list = 1
        self.tree_of_slots.toggle()
