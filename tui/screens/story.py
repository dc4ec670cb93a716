"""A screen of log panes with one time cursor: what the job, slot and log screens share."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from textual.widget import Widget

from condortop.core.diagnose.finding import Finding
from condortop.core.line import Line
from condortop.core.scope import Scope
from condortop.core.snapshot import Story
from condortop.core.wording import plural
from condortop.parsers.record import START, STARTER, Record
from condortop.tui.cursor import TimeCursor
from condortop.tui.keys import key
from condortop.tui.screens.navigation import NavigatingScreen
from condortop.tui.text import Piece, Row, note_rows
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.log_pane import LogPane, Look
from condortop.tui.widgets.panes import Panes
from condortop.tui.widgets.strips import detail

LINE_KEYS = [
    key("x", "unfold", "Unfold or fold routine lines", "unfold"),
    key("/", "search", "Search all panes, folded lines too", "search"),
    key("n", "again(1)", "Next match"),
    key("N", "again(-1)", "Previous match"),
    key("e", "error(1)", "Next error"),
    key("E", "error(-1)", "Previous error"),
    key("F", "follow", "Follow new lines, or pause"),
    key("l", "layout", "Next layout of the panes"),
    key("u", "unrelated", "Show or hide other jobs' lines nearby"),
    key("w", "wrap", "Wrap long lines, or cut them"),
    key("i", "inspect", "Show the whole line, as in its file"),
]


def later_or_earlier(step: int) -> str:
    return "later" if step > 0 else "earlier"


class StoryScreen(NavigatingScreen):
    BINDING_GROUP_TITLE = "Lines"
    BINDINGS = [*LINE_KEYS]

    def __init__(self, watch: Watch, logs: tuple[str, ...]) -> None:
        super().__init__(watch)
        self.cursor, self.look = TimeCursor(logs), Look()
        self.grid = Panes(self.cursor, self.look)
        self.panes = self.grid.each
        self.findings: list[Finding] = []
        self._scope_read: Scope | None = None
        """That of the last snapshot, if its past had been read."""

    def tables(self) -> list[Listing]:
        """Lists beside the panes."""
        return []

    def lists(self) -> list[Listing]:
        return [*self.panes, *self.tables()]

    @property
    def in_panes(self) -> bool:
        return self.focused_list < len(self.panes)

    @property
    def merged(self) -> bool:
        return self.grid.in_one(self.zoomed)

    @property
    def active(self) -> Listing:
        if not self.in_panes and self.tables():
            return super().active
        return self.grid.timeline if self.merged else self.panes[self.cursor.lane]

    def story_body(self) -> Iterable[Widget]:
        yield self.grid
        yield Block(self._absences, "absences", optional=True)
        yield Block(self._detail, "detail", optional=True)

    def _detail(self, width: int) -> list[Row]:
        if not self.cursor.merged:
            return []
        return detail(self.cursor, width, height=min(max(self.app.size.height // 13, 1), 3))

    def can_fetch(self, log: str) -> bool:
        return log in (START, STARTER) and self.snapshot is not None and self.snapshot.can_fetch

    def why_empty(self, log: str) -> str:
        return self.cursor.story.empty.get(log, "")

    def _absences(self, width: int) -> list[Row]:
        """Why a log has no lines, where no empty pane of its own says so."""
        cursor, story = self.cursor, self.cursor.story
        logs_by_reason = defaultdict(list)
        for lane, log in enumerate(cursor.logs):
            told_in_notes = cursor.has_stand_ins(lane) and self.snapshot and self.snapshot.notes
            if log in story.empty and cursor.merged and (self.merged or cursor.lanes[lane]) and not told_in_notes:
                logs_by_reason[self.why_empty(log)].append(log)
        notes = [f"{', '.join(logs)}: {reason}" for reason, logs in logs_by_reason.items()]
        if story.dropped:
            notes.append(f"{plural(story.dropped, 'older line')} dropped to save memory. Press o to read them.")
        return note_rows(notes, width)

    def adopt_story(self, story: Story, going_on: bool) -> None:
        scope = self.snapshot.scope if self.snapshot and self.snapshot.ready else None
        self.cursor.adopt(story, past=scope is None or scope != self._scope_read)
        self._scope_read = scope
        self.grid.nothing_found = bool(self.snapshot and self.snapshot.missing)
        if not self.cursor.moved and self.cursor.merged:
            self._place_cursor(going_on)

    def _place_cursor(self, going_on: bool) -> None:
        """At the evidence that the screen was opened for, else at the verdict's, else following the end."""
        cursor, opened_for = self.cursor, self.source.opening.evidence
        if opened_for and self.snapshot:
            if line := cursor.find(opened_for):
                cursor.go(line)
            elif line := cursor.line_at(self.snapshot.line(opened_for).time):
                cursor.suggest(line)
            return
        evidence = self.findings[0].evidence[:10] if self.findings and not going_on else []
        if line := next(filter(None, map(cursor.find, evidence)), None):
            cursor.suggest(line)
        elif not cursor.following:
            cursor.suggest(cursor.merged[-1])
            cursor.follow()

    def settle(self) -> None:
        cursor = self.cursor
        if self.merged and cursor.moment and (cursor.following or not cursor.lanes[cursor.lane]):
            cursor.lane = cursor.lane_of(cursor.moment)
        if self.in_panes or not self.tables():
            self.focused_list = cursor.lane

    def lay_out(self, room: int) -> None:
        self.grid.display = self.in_panes or not self.zoomed
        self.grid.lay_out(self.zoomed)
        for_all = self.snapshot.missing if self.snapshot and self.snapshot.ready else "Reading…"
        for lane, pane in enumerate(self.panes):
            own = self.why_empty(self.cursor.logs[lane])
            if self.cursor.folded_in(lane):
                own = "All of its lines are routine. Press x to show them."
            pane.can_be_fetched = self.can_fetch(self.cursor.logs[lane])
            pane.nothing = own or for_all or "No lines."
        self.grid.timeline.nothing = for_all or "\n".join(dict.fromkeys(pane.nothing for pane in self.panes))

    def state(self) -> Piece:
        cursor = self.cursor
        if cursor.new and not cursor.following:
            return Piece(f"‖ paused, {plural(cursor.new, 'new line')}: F follows", "warning", "follow")
        if cursor.following or (self.source.live and not cursor.merged):
            return Piece("● following", "good", "follow")
        if cursor.moved and self.source.live:
            return Piece("‖ paused", "", "follow")
        return super().state()

    def touch(self, listing: Listing) -> None:
        if not isinstance(listing, LogPane):
            super().touch(listing)
            return
        if listing.lane is not None:
            self.cursor.lane = listing.lane
        self.focused_list = self.cursor.lane

    def go(self, line: Line | None, otherwise: str = "") -> None:
        if line:
            self.cursor.go(line)
            self.focused_list = self.cursor.lane
        elif otherwise:
            self.say(otherwise)

    def to_evidence(self, record: Record) -> None:
        if line := self.cursor.find(record):
            self.go(line)
        else:
            super().to_evidence(record)

    def open_selected(self) -> None:
        self.action_inspect()

    def action_pane(self, index: int) -> None:
        super().action_pane(index)
        if index >= len(self.panes):
            return
        self.cursor.lane = index
        if self.merged:
            self.go(self.cursor.line, f"{self.cursor.logs[index]}: {self.panes[index].nothing}")

    def action_turn(self, step: int) -> None:
        """Where all logs share one pane, it skips those with no lines."""
        count, lanes = len(self.lists()), self.cursor.lanes
        for turn in range(1, count + 1):
            index = (self.focused_list + step * turn) % count
            if not self.merged or index >= len(lanes) or lanes[index]:
                self.action_pane(index)
                return

    def action_pan(self, step: int) -> None:
        if self.in_panes and self.look.wrapped:
            self.action_pane(max(min(self.cursor.lane + step, len(self.panes) - 1), 0))
        else:
            super().action_pan(step)

    def action_end(self, last: bool) -> None:
        if self.in_panes and not self.zoomed and self.cursor.merged:
            self.go(self.cursor.merged[-1 if last else 0])
        else:
            super().action_end(last)
        if last and self.in_panes:
            self.cursor.follow()

    def action_to_time(self, time: float) -> None:
        self.go(self.cursor.line_at(time))

    def action_event(self, step: int) -> None:
        self.go(self.cursor.next_event(step), f"There is no {later_or_earlier(step)} claim event")

    def action_to_event(self, index: int) -> None:
        if index < len(self.cursor.events):
            self.go(self.cursor.events[index].line)

    def action_findings(self) -> None:
        self.show_findings(self.findings)

    def _seek(self, step: int, wanted: Callable[[Line], bool], otherwise: str, folded_too: bool = False) -> None:
        found = self.cursor.next_line(step, wanted, folded_too)
        self.go(found.line, otherwise)
        if found.line and found.wrapped:
            self.say(f"Continued from the {'top' if step > 0 else 'end'}")

    def action_error(self, step: int) -> None:
        self._seek(step, lambda line: line.tone in ("error", "gap"), "No line is marked as an error")

    async def action_search(self) -> None:
        def search(text: str) -> None:
            self.look.needle = text
            if text:
                self.action_again(1)

        await self.app.ask("Search", search)

    def action_again(self, step: int) -> None:
        needle = self.look.needle.lower()
        if needle:
            missing = f"No line has “{self.look.needle}”"
            self._seek(step, lambda line: needle in line.record.text.lower(), missing, folded_too=True)
        else:
            self.say("Press / to search first")

    def action_layout(self) -> None:
        self.grid.next_layout()
        self.zoomed = False
        self.say(f"Layout: {self.grid.layout_name}")

    def action_follow(self) -> None:
        if self.cursor.following:
            self.go(self.cursor.moment)
        else:
            self.cursor.follow()
            self.cursor.moved = True

    def action_older(self) -> None:
        story = self.cursor.story
        if story.dropped and story.lines:
            self.app.visit(replace(self.source.scope, until=story.lines[0].time))
        else:
            super().action_older()

    def action_unrelated(self) -> None:
        def show(lines: list[Line]) -> None:
            self.cursor.show_unrelated(lines)
            if count := len(self.cursor.unrelated):
                self.say(f"Showing {plural(count, 'unrelated line')}. Press u to hide them.")
            else:
                self.say("There is no unrelated line nearby")

        if self.cursor.unrelated:
            self.cursor.show_unrelated([])
        elif line := self.cursor.line:
            self.go(line)
            self.source.view.around(line, partial(self.app.soon, show))

    def action_unfold(self) -> None:
        self.cursor.toggle_folding()
        if self.cursor.unfolded:
            self.say("Showing every line. Press x to fold the routine ones again.")

    def action_wrap(self) -> None:
        self.grid.toggle_wrapping()

    def action_inspect(self) -> None:
        if line := self.cursor.line:
            self.show_line(line)

    def action_copy(self) -> None:
        if self.in_panes and self.cursor.line:
            self.copy(self.cursor.line.text)
        else:
            super().action_copy()
