"""A DAG: why it failed or what it waits for, and its nodes with failures first."""

from __future__ import annotations

from collections.abc import Iterable

from textual.widget import Widget

from condortop.core.diagnose.finding import Finding
from condortop.core.snapshot import Snapshot
from condortop.core.views.dag import DagSnapshot, NodeRow
from condortop.parsers.labels import id_in
from condortop.tui.screens.lists import ListsScreen
from condortop.tui.screens.view import share
from condortop.tui.text import Piece, Row, paragraph
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.columns import why_column
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.table import Column, Table

_MARKS = {
    "done": Piece("✓", "good"),
    "succeeded": Piece("✓", "good"),
    "running": Piece("▶", "accent"),
    "unfinished": Piece("▶", "accent"),
    "failed": Piece("✗", "error"),
    "held": Piece("✗", "error"),
}
_NO_MARK = Piece("·", "muted")


def _state(row: NodeRow) -> Row:
    mark = _MARKS.get(row.state, _NO_MARK)
    return [mark, Piece(f" {row.state}", mark.ink)]


class DagScreen(ListsScreen):
    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        columns: list[Column[NodeRow]] = [
            Column("NODES", lambda row: row.name, widest=40),
            Column("STATE", _state),
            Column("TRIES", lambda row: str(row.tries or ""), lambda row: row.tries, figures=True),
            Column("JOB", lambda row: id_in(row.label)),
            why_column(lambda row: row.why),
        ]
        self.nodes = Table("nodes", columns, lambda row: row.name)

    def body(self) -> Iterable[Widget]:
        yield Block(self._headline, "verdict")
        yield self.notes()
        yield Block(self.filter_rows, "filter")
        yield from (self.problems, self.nodes)

    def lists(self) -> list[Listing]:
        return [self.problems, self.nodes] if self.problems.count else [self.nodes]

    def adopt(self, snapshot: Snapshot) -> None:
        assert isinstance(snapshot, DagSnapshot)
        active = self.active if self.nodes.count else None
        self.problems.show(snapshot.findings)
        self.nodes.show(snapshot.rows)
        if not snapshot.ready:
            self.nodes.nothing = "Reading…"
        else:
            self.nodes.nothing = snapshot.missing or ("No node passes the filter." if self.filter_text else "No node.")
        self.focused_list = 0
        if active:
            self.touch(active)

    def lay_out(self, room: int) -> None:
        self.problems.display = False
        if not self.problems.count:
            self.place([room], room)
            return
        width = self.app.size.width
        height = share(room, [self.problems.rows_wanted(width), self.nodes.count + 1], [2, 1])[0]
        height = min(max(height, self.problems.rows_needed(width)), room - 2)
        self.place([height, room - height], room)

    def title_pieces(self) -> list[Piece]:
        title = self.snapshot.title if isinstance(self.snapshot, DagSnapshot) else f"DAG {self.source.scope}"
        return [Piece(title, "bold")]

    def _headline(self, width: int) -> list[Row]:
        snapshot = self.snapshot
        if not isinstance(snapshot, DagSnapshot) or not snapshot.dag:
            return []
        mark = _MARKS.get(snapshot.dag.state, _NO_MARK)
        return paragraph([Piece(f" {mark.text} ", mark.ink)], snapshot.headline, "bold", width - 1)

    def selected_findings(self) -> list[Finding]:
        row = self.nodes.selected
        return [row.why] if row and row.why else []

    def open_selected(self) -> None:
        """A node's job, or where it has had none, the lines that tell why."""
        if self.active is self.problems:
            finding = self.problems.selected
            dagman = self.snapshot.dagman if isinstance(self.snapshot, DagSnapshot) else None
            if finding and finding.jobs and not (dagman and dagman.label in finding.jobs):
                self.to_job(finding.jobs[0])
            elif finding:
                self.show_findings([finding])
        elif (row := self.nodes.selected) and row.label:
            self.to_job(row.label)
        else:
            self.show_findings(self.selected_findings())
