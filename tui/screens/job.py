"""One job across the four logs, or the jobs to choose from."""

from __future__ import annotations

from collections.abc import Iterable

from textual.widget import Widget

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.finding import Finding
from condortop.core.snapshot import Snapshot
from condortop.core.views.slot import SlotScope
from condortop.core.wording import plural
from condortop.parsers.record import SCHED, SHADOW, START, STARTER
from condortop.parsers.selectors import SlotSelector
from condortop.tui.banners import verdict
from condortop.tui.columns import job_state, job_table, verdicts
from condortop.tui.cursor import NO_STORY
from condortop.tui.keys import action_name, key
from condortop.tui.screens import pages
from condortop.tui.screens.sheet import Sheet
from condortop.tui.screens.story import LINE_KEYS, StoryScreen, later_or_earlier
from condortop.tui.text import Piece, Row, fit
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.processes import ProcessTable
from condortop.tui.widgets.strips import attempt_rows, event_strip

_NEED_A_STORY = {
    *map(action_name, LINE_KEYS),
    *("event", "attempt", "processes", "pane", "turn", "zoom"),
}


class JobScreen(StoryScreen):
    BINDING_GROUP_TITLE = "Job"
    BINDINGS = [
        key("enter", "open", "Open the selected job or line"),
        key("v", "findings", "Why: evidence and advice", "why"),
        key("]", "event(1)", "Next claim event", "event"),
        key("[", "event(-1)", "Previous claim event", "event"),
        key("}", "attempt(1)", "Next attempt", "attempt"),
        key("{", "attempt(-1)", "Previous attempt", "attempt"),
        key("a", "ask", "Ask condor_q or condor_history", "ask"),
        key("s", "slot", "Open the attempt's slot"),
        key("p", "processes", "Show or hide its processes"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch, (SCHED, SHADOW, START, STARTER))
        self.job: Job | None = None
        self.chooser = job_table("JOB", lambda label: self._verdicts.get(label))
        self.processes = ProcessTable(lambda: self.source.now, with_host=True)
        self._verdicts: dict[str, Finding] = {}
        self._meant = watch.opening.job
        self._with_processes: bool | None = None

    @property
    def choosing(self) -> bool:
        """Several jobs match; the selected one shows below their list."""
        return self.chooser.count > 1

    @property
    def attempt_index(self) -> int | None:
        line = self.cursor.line
        if not (self.job and self.job.attempts and line):
            return None
        begun = [index for index, attempt in enumerate(self.job.attempts) if attempt.seen <= line.time]
        return line.attempt if line.attempt is not None else max(begun, default=0)

    def body(self) -> Iterable[Widget]:
        yield self.chooser
        yield Block(self._verdict, "verdict")
        yield Block(self._attempts, "attempts", optional=True)
        yield Block(lambda width: event_strip(self.cursor, width), "events", optional=True)
        yield self.processes
        yield from self.story_body()

    def tables(self) -> list[Listing]:
        by_itself = bool(self.processes.items) and self.app.size.height >= 30
        wanted = by_itself if self._with_processes is None else self._with_processes
        return [self.processes] if wanted and not self.choosing else []

    @property
    def active(self) -> Listing:
        return self.chooser if self.choosing else super().active

    def touch(self, listing: Listing) -> None:
        if listing is not self.chooser:
            super().touch(listing)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (self.choosing and action in _NEED_A_STORY) and super().check_action(action, parameters)

    def adopt(self, snapshot: Snapshot) -> None:
        # Once the user is reading one job, another host's answer does not bring up the list.
        meant = self._meant or (self.job if self.cursor.moved and not self.choosing else None)
        jobs = snapshot.jobs
        if meant and (namesakes := [job for job in jobs if job.label == meant.label]):
            jobs = [min(namesakes, key=lambda job: abs(job.first - meant.first))]
        self._verdicts = verdicts(snapshot.findings)
        self.chooser.show(jobs)
        self._show(snapshot, self.chooser.selected)

    def settle(self) -> None:
        if self.snapshot and self.job is not self.chooser.selected:
            self.cursor.moved = False
            self._show(self.snapshot, self.chooser.selected)
        super().settle()

    def _show(self, snapshot: Snapshot, job: Job | None) -> None:
        self.job, self.findings = job, snapshot.findings
        if job and len(snapshot.jobs) > 1:
            self.findings = [finding for finding in snapshot.findings if job.label in finding.jobs]
        self.processes.show([process for process in snapshot.processes if job and process.job == job.label])
        self.processes.nothing = "None of its processes is running, or these hosts give no process list."
        story = next((story for story in snapshot.stories if job and story.job is job), NO_STORY)
        self.adopt_story(story, going_on=bool(job and job.state == "running"))

    def lay_out(self, room: int) -> None:
        super().lay_out(room)
        listed = self.choosing and self.cursor.story is NO_STORY
        self.grid.display &= not listed
        self.chooser.display = self.choosing
        self.chooser.styles.height = min(self.chooser.count + 1, room if listed else room // 2)
        alone = self.zoomed and not self.in_panes
        self.processes.display = bool(self.tables()) and (alone or not self.zoomed)
        self.processes.styles.height = room if alone else min(max(self.processes.count, 1) + 1, room // 3)

    def title_pieces(self) -> list[Piece]:
        job, asked = self.job, Piece(f"job {self.source.scope}", "bold")
        if self.choosing:
            return [asked, Piece(f"{self.chooser.count:,} jobs match: Enter opens one", "warning")]
        if not job:
            return [asked]
        attempts = Piece(plural(len(job.attempts), "attempt"))
        return [Piece(f"job {job.label}", "bold"), Piece(job.owner.partition("@")[0]), job_state(job), attempts]

    def _verdict(self, width: int) -> list[Row]:
        if not self.job or self.zoomed:
            return []
        rows = [fit([Piece("─ ", "rule"), Piece(f"{self.job.label} ", "bold")], width, "─", "rule")] * self.choosing
        if self.findings or not (self.snapshot and self.snapshot.ready):
            waiting = self.job.state in ("idle", "held") and self.source.live
            unasked = waiting and self.snapshot and self.job.label not in self.snapshot.answers
            return rows + verdict(self.findings, width, self.app.size.height, "a asks HTCondor" if unasked else "")
        if self.job.state in ("idle", "held", "unknown"):
            return [
                *rows,
                [Piece(" ? ", "warning"), Piece("The logs read do not say more; a asks HTCondor.", "", "ask")],
            ]
        return [*rows, [Piece(" ✓ ", "good"), Piece("The logs read show nothing wrong.")]]

    def _attempts(self, width: int) -> list[Row]:
        if not self.job or self.zoomed:
            return []
        return attempt_rows(self.job, self.attempt_index, self.source.now, width, max(self.app.size.height // 8, 1))

    def open_selected(self) -> None:
        if self.choosing and (job := self.chooser.selected):
            self.to_job(job.label, job=job)
        else:
            super().open_selected()

    def action_attempt(self, step: int) -> None:
        current, count = self.attempt_index, len(self.job.attempts) if self.job else 0
        if current is not None and 0 <= current + step < count:
            self.action_to_attempt(current + step)
        else:
            self.say(f"There is no {later_or_earlier(step)} attempt")

    def action_to_attempt(self, index: int) -> None:
        self.go(next((line for line in self.cursor.merged if line.attempt == index), None), "It has no line in view")

    def action_ask(self) -> None:
        job = self.chooser.selected
        label = job.label if job else str(self.source.scope)
        self.source.view.ask(label)
        self.app.push_screen(
            Sheet(
                f"HTCondor on {label}",
                lambda width: pages.answer_page(self.snapshot.answers.get(label) if self.snapshot else None, width),
            )
        )

    def action_slot(self) -> None:
        job, index, line = self.chooser.selected, self.attempt_index, self.cursor.line
        attempt: Attempt | None = job.attempts[-1 if index is None else index] if job and job.attempts else None
        if not (attempt and attempt.slot and self.snapshot):
            self.say("The logs name no slot for it")
            return
        start = attempt.start or attempt.seen
        old = self.source.live and start < self.source.now - 1800
        scope = SlotScope(SlotSelector(attempt.slot, attempt.host), since=start - 1800 if old else None)
        self.app.visit(scope, line.record if line and not self.cursor.following else None)

    def action_processes(self) -> None:
        self._with_processes = not self.tables()
