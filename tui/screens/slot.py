"""A slot: its states, runs and processes over its StartLog and StarterLog."""

from __future__ import annotations

from collections.abc import Iterable

from textual.containers import Container
from textual.widget import Widget

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.finding import INFO
from condortop.core.line import Line
from condortop.core.snapshot import SlotRow, Snapshot
from condortop.core.wording import lasted
from condortop.parsers.record import START, STARTER
from condortop.tui.banners import verdict
from condortop.tui.columns import busy, run_table, slot_state
from condortop.tui.cursor import NO_STORY
from condortop.tui.keys import key
from condortop.tui.screens.story import StoryScreen
from condortop.tui.screens.view import share
from condortop.tui.text import Piece, Row
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.processes import ProcessTable
from condortop.tui.widgets.state_band import state_band

_SIDE_BY_SIDE = 160


class SlotScreen(StoryScreen):
    BINDING_GROUP_TITLE = "Slot"
    BINDINGS = [
        key("enter", "open", "Open the selected run's job", "job"),
        key("v", "findings", "Why: evidence and advice", "why"),
        key("]", "event(1)", "Next claim event", "event"),
        key("[", "event(-1)", "Previous claim event", "event"),
        key("}", "run(1)", "Next run", "run"),
        key("{", "run(-1)", "Previous run", "run"),
    ]

    def __init__(self, watch: Watch) -> None:
        super().__init__(watch, (START, STARTER))
        self.slots: list[SlotRow] = []
        self.runs = run_table(lambda: self.source.now)
        self.processes = ProcessTable(lambda: self.source.now)
        self.runs.number, self.processes.number = "3", "4"
        self.upper = Container(self.runs, self.processes, id="tables")
        self._live = False
        self._run_index = 0

    def body(self) -> Iterable[Widget]:
        yield Block(self._verdict, "verdict")
        yield Block(self._band, "band", optional=True)
        yield self.upper
        yield from self.story_body()

    def tables(self) -> list[Listing]:
        return [self.runs, self.processes] if self._live else [self.runs]

    def adopt(self, snapshot: Snapshot) -> None:
        # The question here is what the slot is doing, so the latest trouble comes first.
        self.findings = sorted(snapshot.findings, key=lambda finding: (finding.severity == INFO, -finding.time))
        if snapshot.slots is not self.slots:
            self.slots, self.look.slots = snapshot.slots, len(snapshot.slots) > 1
            chosen = self.runs.at != self._run_index
            self.runs.show(sorted((run for slot in self.slots for run in slot.runs), key=lambda run: run.seen))
            self._run_index = -1 if chosen else self.runs.at
        self.runs.forget()
        self.runs.nothing = f"No job ran here ({snapshot.window})." if snapshot.ready else "Reading…"
        self.processes.show(snapshot.processes)
        hosts = [host for host in snapshot.hosts if host.live and any(host.name == slot.host for slot in self.slots)]
        self._live = bool(hosts or snapshot.processes)
        lacks = "; ".join(lack for host in hosts for lack in host.lacks if "process" in lack)
        self.processes.nothing = lacks or "No starter or job is running."
        self.adopt_story(snapshot.stories[0] if snapshot.stories else NO_STORY, going_on=True)

    def settle(self) -> None:
        """The run list and the panes share the cursor."""
        runs, line = self.runs, self.cursor.moment
        if runs.at != self._run_index and runs.selected:
            if start := self._start_of(runs.selected):
                self.cursor.go(start)
        elif self.cursor.following:
            going = (index for index in reversed(range(runs.count)) if runs.items[index].outcome == "running")
            runs.select(next(going, runs.count - 1))
        elif line and self.in_panes:
            runs.select(self._run_at(line))
        self._run_index = runs.at
        super().settle()

    def _run_at(self, line: Line) -> int:
        """The last run begun by then, on the line's own slot if it names one."""
        runs, slot = self.runs.items, line.record.slot or line.record.origin.name.partition(".")[2]
        begun = (index for index in reversed(range(len(runs))) if runs[index].seen <= line.time)
        own = self.look.slots and any(slot == row.name and row.runs for row in self.slots)
        candidates = [index for _, index in zip(range(100), begun, strict=False) if not own or runs[index].slot == slot]
        # Several may begin within one second.
        marks = ((i, r) for i in candidates[:4] for r in runs[i].startd + runs[i].starter)
        passed = (i for i, r in marks if r.origin is line.record.origin and r.position <= line.record.position)
        return next(passed, candidates[0] if candidates else 0)

    def _start_of(self, run: Attempt) -> Line | None:
        found = next(filter(None, map(self.cursor.find, (run.startd + run.starter)[:3])), None)
        return found or self.cursor.line_at(run.seen)

    def lay_out(self, room: int) -> None:
        super().lay_out(room)
        tables = [table for table in self.tables() if not self.zoomed or table is self.active]
        beside = self.app.size.width >= _SIDE_BY_SIDE
        wants = [1 + max(table.count, 1) + 2 * (table is self.processes is self.active) for table in tables]
        if self.zoomed:
            heights = [room] * len(tables)
        elif beside:
            heights = [min(max(*wants, 5), room // 4)] * len(tables)
        else:
            heights = share(
                room * 2 // 5 if self._live else room // 4, wants, [2, 5 if self.active is self.processes else 3]
            )
        self.runs.display, self.processes.display = self.runs in tables, self.processes in tables
        for table, height in zip(tables, heights, strict=True):
            table.styles.height = height
        self.upper.set_class(beside, "beside")
        self.upper.styles.height = max(heights, default=0) if beside else sum(heights)

    def title_pieces(self) -> list[Piece]:
        title = [Piece(f"slot {self.source.scope}", "bold")]
        if len(self.slots) > 1:
            return [*title, Piece(busy(self.slots))]
        for slot in self.slots:
            state = slot_state(slot)
            held = f" for {lasted(self.source.now - slot.since)}" if slot.since else ""
            title += [Piece(state.text + held, state.ink), Piece(slot.job), Piece(slot.owner.partition("@")[0])]
        return title

    def _verdict(self, width: int) -> list[Row]:
        return [] if self.zoomed else verdict(self.findings, width, self.app.size.height, timed=True)

    def _band(self, width: int) -> list[Row]:
        if not self.slots or self.zoomed:
            return []
        now, lines, run = self.source.now, self.cursor.merged, self.runs.selected
        most = max((self.app.size.height - 18) // 4, 1)
        slots = sorted(self.slots, key=lambda slot: (not (run and run.slot == slot.name), not slot.runs))[:most]
        slots = [slot for slot in self.slots if slot in slots]
        start = lines[0].time if lines and lines[0].time else now - 3600
        moment = self.cursor.moment.time if self.cursor.moment and not self.cursor.following else None
        return state_band(slots, start, now, moment, width)

    def open_selected(self) -> None:
        process, run = self.processes.selected, self.runs.selected
        if self.active is self.processes and process:
            self.to_job(process.job)
        elif run:
            line = self.cursor.line
            self.to_job(run.label, line.record if line and self.in_panes and not self.cursor.following else None)
        else:
            super().open_selected()

    def action_run(self, step: int) -> None:
        if 0 <= self.runs.at + step < self.runs.count:
            self.runs.move(step)
        else:
            self.say(f"No {'later' if step > 0 else 'earlier'} run")
