"""The pool at a glance: problems, hosts and slots, recent jobs."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, cast

from textual.widget import Widget

from condortop.core.scope import Scope, SlotScope
from condortop.parsers.user_input.selectors import SlotSelector
from condortop.tui.keys import key
from condortop.tui.screens.lists import ListsScreen
from condortop.tui.screens.view import share
from condortop.tui.text import Piece
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.columns import verdicts
from condortop.tui.widgets.like_jobs import LikeJobs
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.slot_tree import SlotTree

if TYPE_CHECKING:
    from condortop.core.diagnose.finding import Finding
    from condortop.core.rows import HostRow
    from condortop.core.snapshot import Snapshot
    from condortop.core.views.pool import PoolSnapshot

_ROOMY = 30
"""With fewer rows than this, problems get most of them."""


class PoolScreen(ListsScreen):
    BINDING_GROUP_TITLE = "Pool"
    BINDINGS = [
        key("U", "users", "Show the users: who has the pool, and who wastes it", "users"),
        key("x", "hide", "Hide the problem until it changes", "hide"),
        key("X", "unhide", "Show the hidden problems"),
        key("space", "fold", "Show or hide a host's slots, or like jobs", "unfold"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.tree_of_slots = SlotTree(lambda: self.source.now, self.job_name)
        self.jobs = LikeJobs("RECENT JOBS", lambda label: self._verdicts.get(label), self.job_name)
        self._verdicts: dict[str, Finding] = {}
        self._scope_read: Scope | None = None

    def body(self) -> Iterable[Widget]:
        yield self.notes()
        yield Block(self.filter_rows, "filter")
        yield from self.lists()

    def lists(self) -> list[Listing]:
        return [self.problems, self.tree_of_slots, self.jobs]

    def adopt(self, snapshot: Snapshot) -> None:
        snapshot = cast("PoolSnapshot", snapshot)  # the first frame is drawn before that class is loaded
        are_old = snapshot.scope != self._scope_read
        if snapshot.is_loaded:
            self._scope_read = snapshot.scope
        self.problems.history.take([*snapshot.findings, *snapshot.hidden_findings], snapshot.now, are_old)
        self.problems.now = snapshot.now if self.source.live and not snapshot.scope.until else None
        self.problems.show(snapshot.findings)
        self.tree_of_slots.load(snapshot.hosts, snapshot.slots, snapshot.node_troubles, snapshot.failing)
        self._verdicts = verdicts(snapshot.findings)
        self.jobs.show(snapshot.jobs[::-1])

    def settle(self) -> None:
        snapshot = self.snapshot
        for listing, what in zip(self.lists(), ("problem", "host", "job"), strict=True):
            if not (snapshot and snapshot.is_loaded):
                listing.nothing = "Reading…"
            elif listing is self.problems and self.problems.hidden:
                listing.nothing = "All problems are hidden."
            elif listing is self.problems and not self.filter_text:
                all_clear = " ".join(cast("PoolSnapshot", snapshot).without_findings())
                listing.nothing = f"{all_clear} Read {snapshot.window}."
            elif self.filter_text:
                listing.nothing = f"No {what} passes the filter."
            else:
                listing.nothing = f"No {what} was found. Read {snapshot.window}."

    def lay_out(self, room: int) -> None:
        width = self.app.size.width
        wants = [self.problems.rows_wanted(width), max(self.tree_of_slots.rows_wanted, 2), max(self.jobs.count, 1) + 1]
        heights = share(room, wants, [13, 5, 3] if room < _ROOMY else [12, 8, 4])
        heights[0] = max(heights[0], min(self.problems.rows_needed(width), room - 4))
        heights[1] = min(heights[1], room - heights[0] - 2)
        self.tree_of_slots.make_room(room if self.zoomed else heights[1], width)
        heights[1] = min(heights[1], max(self.tree_of_slots.count, 1) + 1)
        heights[2] = room - heights[0] - heights[1]
        self.problems.is_brief = wants[0] > (room if self.zoomed else heights[0])
        self.place(heights, room)

    def title_pieces(self) -> list[Piece]:
        title = [Piece("pool", "bold")]
        for state, count in (self.snapshot.counts if self.snapshot else {}).items():
            title.append(Piece(f"{count:,} {state}", "error" if state == "held" and count else ""))
        if self.snapshot and self.snapshot.counts and self.snapshot.counts_are_stale:
            title.append(Piece("stale", "warning"))
        if self.snapshot and self.snapshot.counts and cast("PoolSnapshot", self.snapshot).counts_each_id:
            title.append(Piece("with routed copies", "muted"))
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

    def is_worth_a_hint(self, action: str) -> bool:
        on_problems = self.active is self.problems
        useful = {"hide": on_problems and bool(self.problems.count), "fold": not on_problems, "sort": not on_problems}
        return useful.get(action, super().is_worth_a_hint(action))

    def before_input(self) -> None:
        self.problems.mark_seen()

    def action_fold(self) -> None:
        if self.active is self.jobs:
            self.jobs.toggle()
        else:
            self.touch(self.tree_of_slots)
            self.tree_of_slots.toggle()

    def action_hide(self) -> None:
        if self.snapshot and self.active is self.problems and self.problems.selected:
            self.problems.history.hide(self.problems.selected)
            self.problems.show(self.snapshot.findings)
            self.problems.move(0)  # or the cursor would go back to it when it returns
        else:
            self.say("Select a problem first")

    def action_unhide(self) -> None:
        self.problems.history.show_all()
        self.problems.show(self.snapshot.findings if self.snapshot else [])

    def action_users(self) -> None:
        from condortop.tui.screens.users import UsersScreen

        self.app.push_screen(UsersScreen(self.source))
