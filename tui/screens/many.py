"""Many jobs: the tally, one problem a cause, and the jobs with failures first."""

from __future__ import annotations

from collections.abc import Iterable

from textual.widget import Widget

from condortop.core.correlate.job import Job
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.snapshot import Snapshot
from condortop.core.views.many import ManyJobsSnapshot
from condortop.tui.screens.lists import ListsScreen
from condortop.tui.screens.view import share
from condortop.tui.text import Piece, Row, paragraph
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.columns import outcome_table, verdicts
from condortop.tui.widgets.listing import Listing


class ManyScreen(ListsScreen):
    """Shows any `ManyJobsSnapshot`. A subclass may put a list of its own, such as a map, in `overview`."""

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch)
        self.overview: Listing | None = None
        self.jobs = outcome_table(lambda label: self._verdicts.get(label), self.job_name, lambda: self.source.now)
        self._verdicts: dict[str, Finding] = {}
        self._arrived = False

    def body(self) -> Iterable[Widget]:
        yield Block(self._headline, "verdict")
        yield self.notes()
        yield Block(self.filter_rows, "filter")
        yield from filter(None, (self.problems, self.overview, self.jobs))

    def lists(self) -> list[Listing]:
        """Empty lists are left out, but for the jobs."""
        return [listing for listing in (self.problems, self.overview) if listing and listing.count] + [self.jobs]

    def adopt(self, snapshot: Snapshot) -> None:
        if not isinstance(snapshot, ManyJobsSnapshot):
            return
        active = self.active
        self.problems.show(snapshot.causes)
        self._verdicts = verdicts(snapshot.findings) | snapshot.tally.verdicts
        self.jobs.show(snapshot.failures_first)
        self.adopt_overview(snapshot)
        if not snapshot.ready:
            self.jobs.nothing = "Reading…"
        else:
            self.jobs.nothing = snapshot.missing or ("No job passes the filter." if self.filter_text else "No job.")
        # The keys begin on the first list, and then stay with theirs while others come and go.
        self.focused_list = 0
        if self._arrived:
            self.touch(active)
        self._arrived = snapshot.ready

    def adopt_overview(self, snapshot: ManyJobsSnapshot) -> None:
        """Fills `overview`."""

    def selected_job(self) -> Job | None:
        return self.jobs.selected

    def lay_out(self, room: int) -> None:
        lists, width = self.lists(), self.app.size.width
        for listing in filter(None, (self.problems, self.overview)):
            listing.display = False
        wants = [max(listing.count, 2) + 1 if listing is self.jobs else listing.count + 1 for listing in lists]
        weights = [2 if listing is self.overview else 5 for listing in lists]
        if lists[0] is self.problems:
            wants[0], weights[0] = self.problems.rows_wanted(width), 10
        heights = share(room, wants, weights)
        if lists[0] is self.problems and heights[0] < self.problems.rows_needed(width):
            heights[0] = min(self.problems.rows_needed(width), room - 2 * len(lists[1:]))
            heights[1:] = share(room - heights[0], wants[1:], weights[1:])
        heights[-1] = room - sum(heights[:-1])
        self.problems.is_brief = wants[0] > (room if self.zoomed else heights[0])
        self.place(heights, room)

    def title_pieces(self) -> list[Piece]:
        if isinstance(self.snapshot, ManyJobsSnapshot):
            title = self.snapshot.title
            return [Piece(title[0].lower() + title[1:] if title[1:2].islower() else title, "bold")]
        return [Piece(str(self.source.scope), "bold")]

    def _headline(self, width: int) -> list[Row]:
        snapshot = self.snapshot
        if not isinstance(snapshot, ManyJobsSnapshot) or snapshot.missing:
            return []
        if not (snapshot.ready or snapshot.jobs):
            first = snapshot.first_tally
            return paragraph([Piece(" … ", "muted")], first, "bold", width - 1) if first else []
        if not snapshot.ready:
            return paragraph([Piece(" … ", "muted")], f"So far: {snapshot.headline}", "bold", width - 1)
        counts = snapshot.tally.counts
        if "held" in counts or "failed" in counts:
            mark = Piece(" ✗ ", "error")
        elif snapshot.tally.reasons or any(finding.severity != INFO for finding in snapshot.findings):
            mark = Piece(" ! ", "warning")
        elif not snapshot.is_loaded:
            mark = Piece(" … ", "muted")
        else:
            mark = Piece(" ✓ ", "good") if set(counts) == {"succeeded"} else Piece(" ▶ ", "accent")
        return paragraph([mark], snapshot.headline, "bold", width - 1)

    def selected_findings(self) -> list[Finding]:
        job = self.selected_job()
        if not (job and self.snapshot):
            return []
        return [finding for finding in self.snapshot.findings if job.label in finding.jobs]

    def open_selected(self) -> None:
        finding, job = self.problems.selected, self.selected_job()
        if self.active is not self.problems:
            if job:
                self.to_job(job.label, job=job)
        elif finding and not self.open_job_of(finding):
            if finding.jobs:
                self.to_job(finding.jobs[0])
            else:
                self.show_findings([finding])
