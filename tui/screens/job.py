"""One job across the four logs, or the jobs to choose from."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from textual.widget import Widget

from condortop.core.correlate.job import Job
from condortop.core.correlate.usage import cpus_requested, memory_requested
from condortop.core.diagnose.finding import Finding
from condortop.core.export.chain import Stop, chain_of
from condortop.core.rows import Request
from condortop.core.scope import SlotScope
from condortop.core.snapshot import Snapshot
from condortop.core.story.stand_ins import stand_ins
from condortop.core.wording import plural
from condortop.parsers.address import user_in
from condortop.parsers.labels import job_label
from condortop.parsers.record import AD, ERROR_FILE, SCHED, SHADOW, START, STARTER, Record
from condortop.parsers.user_input.selectors import SlotSelector
from condortop.tui.cursor import NO_STORY
from condortop.tui.keys import action_name, key
from condortop.tui.screens.job_pages import ad_page, error_file_page, output_page
from condortop.tui.screens.sheet import Entry, Sheet
from condortop.tui.screens.story import LINE_KEYS, StoryScreen, later_or_earlier
from condortop.tui.text import Piece, Row, fit, paragraph
from condortop.tui.watch import Watch
from condortop.tui.widgets.attempts import AttemptBars
from condortop.tui.widgets.banners import verdict
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.chain import chain_row
from condortop.tui.widgets.columns import job_state, job_table, verdicts
from condortop.tui.widgets.graphs import Graphs
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.processes import ProcessTable
from condortop.tui.widgets.strips import event_strip

_NEED_A_STORY = {
    *map(action_name, LINE_KEYS),
    *("event", "attempt", "processes", "pane", "turn", "zoom"),
}
_PROCESSES_FROM = 30
"""The height of terminal from which a running job's processes show unasked."""
_TALL = 45


class JobScreen(StoryScreen):
    BINDING_GROUP_TITLE = "Job"
    BINDINGS = [
        key("enter", "open", "Open the selected job, or show the whole line"),
        key("v", "findings", "Show the evidence and the advice", "why"),
        key("t", "error_file", "Show the end of the job's error file", "stderr"),
        key("O", "output", "Follow the running job's output and error", "output"),
        key("a", "ad", "Show the job's ad", "ad"),
        key("d", "dag", "Open the DAG that the job belongs to", "DAG"),
        key("L", "fetch_logs", "Get the node's logs with condor_fetchlog", "fetch logs"),
        key("]", "event(1)", "Next claim event", "event"),
        key("[", "event(-1)", "Previous claim event", "event"),
        key("}", "attempt(1)", "Next attempt", "attempt"),
        key("{", "attempt(-1)", "Previous attempt", "attempt"),
        key(">", "hop(1)", "Open the job that carried this one on, or its pilot", "hop"),
        key("<", "hop(-1)", "Open the job that this one carried on", "hop"),
        key("s", "slot", "Open the attempt's slot"),
        key("p", "processes", "Show or hide the job's processes"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch, (SCHED, SHADOW, START, STARTER))
        self.job: Job | None = None
        self.chooser = job_table("JOB", lambda label: self._verdicts.get(label), self.job_name)
        self.processes = ProcessTable(lambda: self.source.now, with_host=True)
        self._verdicts: dict[str, Finding] = {}
        self._bars: AttemptBars | None = None
        self._with_processes: bool | None = None

    @property
    def choosing(self) -> bool:
        """Several jobs match; the selected one shows below their list."""
        return self.chooser.count > 1

    @property
    def attempt_index(self) -> int | None:
        """Of the attempt that the cursor is in. With no line to be on, the last."""
        if not (self.job and self.job.attempts):
            return None
        attempts, line = self.job.attempts, self.cursor.line
        if line is None:
            return len(attempts) - 1
        if line.attempt is not None and line.attempt < len(attempts):
            return line.attempt
        return max((index for index, attempt in enumerate(attempts) if attempt.seen <= line.time), default=0)

    def body(self) -> Iterable[Widget]:
        yield self.chooser
        yield Block(self._chain, "chain", optional=True)
        yield Block(self._verdict, "verdict")
        yield self.notes()
        yield Block(self._attempts, "attempts", optional=True)
        yield Block(lambda width: event_strip(self.cursor, width), "events", optional=True)
        yield self.processes
        yield from self.story_body()

    def tables(self) -> list[Listing]:
        wanted = self._with_processes
        if wanted is None:
            # The graphs take their place, unless something is wrong with one.
            telling = [process for process in self.processes.items if process.mark or not self._graphs()]
            wanted = bool(telling) and self.app.size.height >= _PROCESSES_FROM
        return [self.processes] if wanted and not self.choosing else []

    @property
    def active(self) -> Listing:
        return self.chooser if self.choosing else super().active

    def touch(self, listing: Listing) -> None:
        if listing is not self.chooser:
            super().touch(listing)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "hop":
            return bool(self._stops()) and not self.choosing
        if action == "dag":
            return bool(self.job and self.job.dag)
        if action == "output":
            return self._is_running_live
        if action == "fetch_logs":
            return bool(self.snapshot and self.snapshot.can_fetch)
        return not (self.choosing and action in _NEED_A_STORY) and super().check_action(action, parameters)

    @property
    def _is_running_live(self) -> bool:
        return bool(self.job and self.job.state == "running" and self.source.live and not self.source.scope.until)

    def is_worth_a_hint(self, action: str) -> bool:
        job = self.job
        useful = {
            "findings": bool(self.findings),
            "error_file": bool(job and job.error_file and job.error_file.path) and not self._is_running_live,
            "ad": bool(job and job.dossier) or self.source.live,
            "attempt": bool(job and len(job.attempts) > 1),
        }
        return useful.get(action, super().is_worth_a_hint(action))

    def why_empty(self, log: str) -> str:
        reason = super().why_empty(log)
        if reason and self.can_fetch(log):
            return f"{reason} Press L to get it with condor_fetchlog."
        return reason

    def adopt(self, snapshot: Snapshot) -> None:
        # Once the user is reading one job, another host's answer does not bring up the list.
        meant = self.source.opening.job
        if not meant and self.cursor.moved and not self.choosing:
            meant = self.job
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
        shown_before = self.job
        if job is not shown_before:
            self._bars = AttemptBars(job, snapshot.clocks) if job and job.attempts else None
        self.job, self.findings = job, snapshot.findings
        if job and len(snapshot.jobs) > 1:
            self.findings = snapshot.findings_of(job)
        self.processes.show(snapshot.processes_of(job) if job else [])
        none = "No process of this job is running on a host that lists its processes."
        self.processes.nothing = none if snapshot.ready else "Reading…"
        story = next((story for story in snapshot.stories if job and story.job is job), NO_STORY)
        if job is not shown_before or story.empty != self.cursor.story.empty:
            self.cursor.set_stand_ins(story, stand_ins(job, story.empty, snapshot.clocks) if job else {})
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
        attempts = Piece(plural(len(job.attempts), "attempt") if job.attempts else "")
        node = Piece(job.place_in_dag if job.node else "", "accent")
        return [
            Piece(f"job {self.job_name(job.label)}", "bold"),
            node,
            Piece(user_in(job.owner)),
            job_state(job),
            attempts,
        ]

    def action_dag(self) -> None:
        if self.job and self.job.dag:
            self.to_job(job_label(self.job.schedd, self.job.dag))

    def _stops(self) -> list[Stop]:
        return chain_of(self.job, self.findings) if self.job else []

    def _chain(self, width: int) -> list[Row]:
        stops = [] if self.zoomed or self.choosing else self._stops()
        return [chain_row(stops, self.job.label, width)] if stops and self.job else []

    def action_hop(self, step: int) -> None:
        labels = [stop.label for stop in self._stops() if stop.label][::step]
        onward = labels[labels.index(self.job.label) + 1 :] if self.job and self.job.label in labels else labels
        if onward:
            self.to_job(onward[0])
        else:
            self.say(f"There is no {later_or_earlier(step)} job to open")

    def action_to_hop(self, index: int) -> None:
        for stop in self._stops()[index : index + 1]:
            self.to_job(stop.label)

    def _verdict(self, width: int) -> list[Row]:
        if not (self.job and self.snapshot) or self.zoomed:
            return []
        rows = []
        if self.choosing:
            rows.append(
                fit([Piece("─ ", "rule"), Piece(f"{self.job_name(self.job.label)} ", "bold")], width, "─", "rule")
            )
        if self.findings or not self.snapshot.is_loaded:
            return rows + verdict(self.findings, width, self.app.size.height)
        if self.job.state in ("idle", "held", "unknown"):
            return rows + paragraph([Piece(" ? ", "warning")], "Nothing that was read says why.", "", width - 1)
        return rows + paragraph([Piece(" ✓ ", "good")], "Nothing that was read shows a problem.", "", width - 1)

    def _attempts(self, width: int) -> list[Row]:
        current = self.attempt_index
        if not self._bars or current is None or self.zoomed:
            return []
        moment = self.cursor.moment.time if self.cursor.moment else None
        graphs = self._graphs()
        is_short = self.app.size.height < _PROCESSES_FROM
        most = self.app.size.height // 8 - (2 if graphs and not is_short else 0)
        return self._bars.rows(current, moment, self.source.now, width, max(most, 1), graphs, is_short)

    def _graphs(self) -> Graphs | None:
        index = self.attempt_index
        run = self.job.attempts[index] if self.job and index is not None else None
        if not (run and self.snapshot and (samples := self.snapshot.samples(run))):
            return None
        request = Request(cpus_requested(run), memory_requested(run))
        height = 1 if self.app.size.height < _TALL else 2
        return Graphs(samples, request, run.slot, height, at_cursor=not self.cursor.following)

    def to_evidence(self, record: Record) -> None:
        in_panes = self.cursor.find(record) is not None
        of_this_job = self.job is not None and record.job == self.job.id
        if self.job and record.origin.kind == ERROR_FILE and any(record.job == part.id for part in self.job.parts):
            self.action_error_file()
        elif of_this_job and record.origin.kind == AD and not in_panes:
            self.action_ad()
        else:
            super().to_evidence(record)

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
        self.go(
            next((line for line in self.cursor.merged if line.attempt == index), None),
            "The logs have no line of that attempt",
        )

    def action_ad(self) -> None:
        label = self.job.label if self.job else str(self.source.scope)

        def page(width: int) -> list[Entry]:
            return ad_page(self.snapshot.answers.get(label) if self.snapshot else None, width)

        self.source.view.ask(label)
        self.app.push_screen(Sheet(f"The ad of job {self.job_name(label)}", page))

    def action_error_file(self) -> None:
        file = self.job.error_file if self.job else None
        if file and file.path:
            self.app.push_screen(Sheet(f"The end of {file.path}", partial(error_file_page, file), 200, at_end=True))
        elif file:
            self.say(file.problem)
        elif not (self.snapshot and self.snapshot.ready):
            self.say("Still reading")
        elif self.job and self.job.dossier:
            self.say("The error file was not read. That needs a login on the access point, and a job that has run.")
        else:
            self.say("The error file was not read, as only the job's ad names it, and no ad was found.")

    def action_output(self) -> None:
        assert self.job
        view, label = self.source.view, self.job.label

        def page(width: int) -> list[Entry]:
            ends = self.snapshot.output if self.snapshot else []
            return output_page(ends, self._is_running_live, width, self.app.size.height - 3)

        view.follow_output(label)
        sheet = Sheet(f"What job {self.job_name(label)} is writing", page, 200)
        self.app.push_screen(sheet, lambda _: view.follow_output(""))

    def action_fetch_logs(self) -> None:
        self.source.view.fetch_logs()

    def machine_in_view(self) -> str:
        job, index = self.job, self.attempt_index
        return super().machine_in_view() or (job.attempts[index].host if job and index is not None else "")

    def action_slot(self) -> None:
        job, index, line = self.job, self.attempt_index, self.cursor.line
        attempt = job.attempts[index] if job and index is not None else None
        if not (attempt and attempt.slot and self.snapshot):
            self.say("The logs name no slot for this job")
            return
        start = attempt.start or attempt.seen
        old = self.source.live and start < self.source.now - 1800
        scope = SlotScope(
            SlotSelector(attempt.slot, attempt.whole_startd_name if attempt.in_pilot else attempt.host),
            since=start - 1800 if old else None,
        )
        self.app.visit(scope, line.record if line and not self.cursor.following else None)

    def action_processes(self) -> None:
        self._with_processes = not self.tables()
