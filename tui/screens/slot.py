"""A slot: its states, runs and processes over its StartLog and StarterLog."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterable
from operator import attrgetter

from textual.containers import Container
from textual.widget import Widget

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.usage import cpus_requested, memory_requested
from condortop.core.diagnose.finding import INFO
from condortop.core.line import Line
from condortop.core.rows import PROCESSES, Request, SlotRow
from condortop.core.snapshot import Snapshot
from condortop.core.wording import lasted
from condortop.parsers.address import user_in
from condortop.parsers.record import START, STARTER
from condortop.tui.cursor import NO_STORY
from condortop.tui.keys import key
from condortop.tui.screens.story import StoryScreen, later_or_earlier
from condortop.tui.screens.view import share
from condortop.tui.text import Piece, Row
from condortop.tui.watch import Watch
from condortop.tui.widgets.banners import verdict
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.columns import busy, run_table, slot_state
from condortop.tui.widgets.graphs import Graphs
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.log_pane import slot_of
from condortop.tui.widgets.processes import ProcessTable
from condortop.tui.widgets.state_band import state_band

_SIDE_BY_SIDE = 160
_SEEN = attrgetter("seen")


class SlotScreen(StoryScreen):
    BINDING_GROUP_TITLE = "Slot"
    BINDINGS = [
        key("enter", "open", "Open the selected run's job", "job"),
        key("v", "findings", "Show the evidence and the advice", "why"),
        key("]", "event(1)", "Next claim event", "event"),
        key("[", "event(-1)", "Previous claim event", "event"),
        key("}", "run(1)", "Next run", "run"),
        key("{", "run(-1)", "Previous run", "run"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch, (START, STARTER))
        self.slots: list[SlotRow] = []
        self.runs = run_table(lambda: self.source.now, self.job_name)
        self.processes = ProcessTable(lambda: self.source.now)
        self.runs.number, self.processes.number = "3", "4"
        self.upper = Container(self.runs, self.processes, id="tables")
        self._live = False
        self._run_at_cursor = 0
        """The index of the run that the time cursor was last in."""

    def body(self) -> Iterable[Widget]:
        yield Block(self._verdict, "verdict")
        yield Block(self._band, "band", optional=True)
        yield self.upper
        yield from self.story_body()

    def tables(self) -> list[Listing]:
        return [self.runs, self.processes] if self._live else [self.runs]

    def machine_in_view(self) -> str:
        return self.slots[0].host if self.slots else ""

    def adopt(self, snapshot: Snapshot) -> None:
        # The question here is what the slot is doing, so the latest trouble comes first.
        self.findings = sorted(snapshot.findings, key=lambda finding: (finding.severity == INFO, -finding.time))
        if snapshot.slots is not self.slots:
            self.slots = snapshot.slots
            self.look.slots = len(self.slots) > 1
            self.runs.show(sorted((run for slot in self.slots for run in slot.runs), key=_SEEN))
            self._run_at_cursor = self.runs.at
        self.runs.forget()
        self.runs.nothing = f"No job ran here ({snapshot.window})." if snapshot.ready else "Reading…"
        self.processes.show(snapshot.processes)
        names = {slot.host for slot in self.slots}
        hosts = [host for host in snapshot.hosts if host.live and host.name in names]
        self._live = bool(hosts or snapshot.processes)
        if unlisted := [host.name for host in hosts if PROCESSES in host.missing]:
            self.processes.nothing = f"The processes on {', '.join(unlisted)} cannot be listed."
        else:
            self.processes.nothing = "No starter or job is running." if snapshot.ready else "Reading…"
        self.adopt_story(snapshot.stories[0] if snapshot.stories else NO_STORY, going_on=True)

    def settle(self) -> None:
        """The run list and the panes share the time cursor."""
        runs, line = self.runs, self.cursor.moment
        if runs.at != self._run_at_cursor and runs.selected:
            if start := self._start_of(runs.selected):
                self.cursor.go(start)
        elif self.cursor.following:
            running = (index for index in reversed(range(runs.count)) if runs.items[index].outcome == "running")
            runs.select(next(running, runs.count - 1))
        elif line and self.in_panes:
            runs.select(self._run_of(line))
        self._run_at_cursor = runs.at
        super().settle()

    def _run_of(self, line: Line) -> int:
        """The last run begun by then, on the line's own slot if it names one."""
        runs, slot = self.runs.items, slot_of(line)
        begun = bisect_right(runs, line.time, key=_SEEN)
        candidates = list(reversed(range(max(begun - 100, 0), begun)))
        if any(slot == row.name and row.runs for row in self.slots):
            candidates = [index for index in candidates if runs[index].slot == slot]
        # Several may begin within one second, and then their places in the file tell.
        for index in candidates[:4]:
            marks = runs[index].of(line.log)
            if any(mark.origin is line.record.origin and mark.position <= line.record.position for mark in marks):
                return index
        return candidates[0] if candidates else 0

    def _start_of(self, run: Attempt) -> Line | None:
        first_marks = [*run.startd, *run.starter][:3]
        found = next(filter(None, map(self.cursor.find, first_marks)), None)
        return found or self.cursor.line_at(run.seen)

    def lay_out(self, room: int) -> None:
        super().lay_out(room)
        tables = [table for table in self.tables() if not self.zoomed or table is self.active]
        beside = self.app.size.width >= _SIDE_BY_SIDE
        heights = self._heights(tables, room, beside)
        self.runs.display = self.runs in tables
        self.processes.display = self.processes in tables
        for table, height in zip(tables, heights, strict=True):
            table.styles.height = height
        self.upper.set_class(beside, "beside")
        self.upper.styles.height = max(heights, default=0) if beside else sum(heights)

    def _heights(self, tables: list[Listing], room: int, beside: bool) -> list[int]:
        if self.zoomed:
            return [room] * len(tables)
        wants, weights = [1 + max(table.count, 1) for table in tables], [2, 3]
        if self.active is self.processes:
            wants[-1] += 2  # for the selected command, whole
            weights[-1] = 5
        if beside:
            return [min(max(*wants, 5), room // 4)] * len(tables)
        return share(room * 2 // 5 if self._live else room // 4, wants, weights)

    def title_pieces(self) -> list[Piece]:
        title = [Piece(f"slot {self.source.scope}", "bold")]
        if len(self.slots) > 1:
            return [*title, Piece(busy(self.slots))]
        for slot in self.slots:
            state = slot_state(slot)
            held = f" for {lasted(self.source.now - slot.since)}" if slot.since else ""
            title += [
                Piece(state.text + held, state.ink),
                Piece(self.job_name(slot.job)),
                Piece(user_in(slot.owner)),
            ]
        return title

    def _verdict(self, width: int) -> list[Row]:
        return [] if self.zoomed else verdict(self.findings, width, self.app.size.height, timed=True)

    def _band(self, width: int) -> list[Row]:
        if not (self.snapshot and self.slots) or self.zoomed:
            return []
        # Not the newest snapshot's time, or a key would have to work out every band again.
        now, lines, run = self.snapshot.now, self.cursor.merged, self.runs.selected
        most = max((self.app.size.height - 18) // 4, 1)
        # Where not all fit, the selected run's slot comes first, then those that ran jobs.
        selected = run.slot if run else ""
        chosen = sorted(self.slots, key=lambda slot: (slot.name != selected, not slot.runs))[:most]
        slots = [slot for slot in self.slots if slot in chosen]
        start = lines[0].time if lines and lines[0].time else now - 3600
        moment = self.cursor.moment.time if self.cursor.moment and not self.cursor.following else None
        return state_band(slots, start, now, moment, width, self._graphs(run) if run else None)

    def _graphs(self, run: Attempt) -> Graphs | None:
        if not (self.snapshot and (samples := self.snapshot.samples(run))):
            return None
        request = self.snapshot.requests.get(run.label) or Request(cpus_requested(run), memory_requested(run))
        if not any(request):
            request = self.snapshot.slot_sizes.get((run.slot, run.job), request)
        return Graphs(samples, request, run.slot, height=min(max((self.app.size.height - 10) // 11, 1), 3))

    def open_selected(self) -> None:
        process, run = self.processes.selected, self.runs.selected
        if self.active is self.processes and process:
            self.to_job(process.job)
        elif run:
            line = self.cursor.line if self.in_panes and not self.cursor.following else None
            self.to_job(run.label, line.record if line else None)
        else:
            super().open_selected()

    def action_run(self, step: int) -> None:
        if 0 <= self.runs.at + step < self.runs.count:
            self.runs.move(step)
        else:
            self.say(f"There is no {later_or_earlier(step)} run")
