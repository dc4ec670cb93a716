"""A screen of log panes with one time cursor: what the job, slot and log screens share."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from textual.containers import Container
from textual.widget import Widget

from condortop.core.diagnose.finding import Finding
from condortop.core.line import Line
from condortop.core.scope import Scope
from condortop.core.snapshot import Story
from condortop.core.wording import plural
from condortop.parsers.record import Record
from condortop.tui.cursor import TimeCursor
from condortop.tui.keys import key
from condortop.tui.screens import pages
from condortop.tui.screens.navigation import NavigatingScreen
from condortop.tui.screens.sheet import Sheet
from condortop.tui.text import Piece, Row, paragraph
from condortop.tui.watch import Watch
from condortop.tui.widgets.canvas import Block
from condortop.tui.widgets.listing import Listing
from condortop.tui.widgets.log_pane import LogPane, Look
from condortop.tui.widgets.strips import detail

COLUMNS, GRID, LANES, TIMELINE = "columns", "grid", "lanes", "timeline"


class StoryScreen(NavigatingScreen):
    BINDING_GROUP_TITLE = "Lines"
    BINDINGS = [
        key("e", "error(1)", "Next error", "error"),
        key("E", "error(-1)", "Previous error"),
        key("/", "search", "Search all panes", "search"),
        key("n", "again(1)", "Next match"),
        key("N", "again(-1)", "Previous match"),
        key("l", "layout", "Next layout", "layout"),
        key("F", "follow", "Follow new lines, or pause", "follow"),
        key("u", "unrelated", "Show or hide unrelated lines nearby", "unrelated"),
        key("x", "unfold", "Unfold or fold banners and repeats"),
        key("w", "wrap", "Wrap long lines, or cut them", "wrap"),
        key("i", "inspect", "The whole line, as in its file"),
    ]

    def __init__(self, watch: Watch, logs: tuple[str, ...]) -> None:
        super().__init__(watch)
        self.cursor, self.look = TimeCursor(logs), Look()
        self.panes = [LogPane(self.cursor, self.look, lane) for lane in range(len(logs))]
        self.timeline = LogPane(self.cursor, self.look, None)
        self.grid = Container(*self.panes, self.timeline, id="panes")
        self.findings: list[Finding] = []
        self._evidence = watch.opening.evidence
        self._read: Scope | None = None
        self._chosen_layout: str | None = None
        self._wrapped: bool | None = None

    def tables(self) -> list[Listing]:
        """Lists beside the panes."""
        return []

    def lists(self) -> list[Listing]:
        return [*self.panes, *self.tables()]

    @property
    def layout_name(self) -> str:
        width, count = self.app.size.width, len(self.panes)
        fitting = COLUMNS if width >= 45 * count or count == 1 else GRID if width >= 100 else LANES
        return self._chosen_layout or fitting

    @property
    def in_panes(self) -> bool:
        return self.focused_list < len(self.panes)

    @property
    def merged(self) -> bool:
        return self.layout_name in (LANES, TIMELINE) and not self.zoomed

    @property
    def active(self) -> Listing:
        if not self.in_panes and self.tables():
            return super().active
        return self.timeline if self.merged else self.panes[self.cursor.lane]

    def story_body(self) -> Iterable[Widget]:
        yield self.grid
        yield Block(self._absences, "absences")
        yield Block(self._detail, "detail")

    def _detail(self, width: int) -> list[Row]:
        return detail(self.cursor, width, 3 if self.app.size.height > 30 else 2) if self.cursor.merged else []

    def _absences(self, width: int) -> list[Row]:
        """Without empty panes of their own, empty logs say why here."""
        cursor = self.cursor
        logs: dict[str, list[str]] = {}
        for log, lines in zip(cursor.logs, cursor.lanes, strict=True):
            if log in cursor.story.empty and cursor.merged and (self.merged or lines):
                logs.setdefault(cursor.story.empty[log], []).append(log)
        notes = (f"{', '.join(names)}: {why}" for why, names in logs.items())
        dropped = [f"{plural(cursor.story.dropped, 'older line')} let go; o fetches them"] * bool(cursor.story.dropped)
        lead = [Piece(" ∅ ", "muted")]
        return [row for note in (*notes, *dropped) for row in paragraph(lead, note, "muted", width - 1, 2)]

    def adopt_story(self, story: Story, going_on: bool) -> None:
        """Until the user moves, the cursor is at the evidence, or else at the end."""
        cursor, read = self.cursor, self.snapshot.scope if self.snapshot and self.snapshot.ready else None
        cursor.adopt(story, past=read is None or read != self._read)
        self._read = read
        if cursor.moved or not cursor.merged or not self.snapshot:
            return
        proofs = (
            [self._evidence] if self._evidence else [] if going_on or not self.findings else self.findings[0].evidence
        )
        if line := next(filter(None, map(cursor.find, proofs[:10])), None):
            cursor.reveal(line) if self._evidence else cursor.place(line)
        elif self._evidence:
            cursor.place(self._line_at(self.snapshot.line(self._evidence).time))
        elif not cursor.following:
            cursor.place(cursor.merged[-1])
            cursor.follow()

    def settle(self) -> None:
        cursor = self.cursor
        if self.merged and cursor.moment and (cursor.following or not cursor.lanes[cursor.lane]):
            cursor.lane = cursor.lane_of(cursor.moment)
        if self.in_panes or not self.tables():
            self.focused_list = cursor.lane

    def lay_out(self, room: int) -> None:
        layout, cursor = self.layout_name, self.cursor
        self.look.lanes = layout == LANES
        side_by_side = not self.merged and len(self.panes) > 1
        self.look.wrapped = side_by_side if self._wrapped is None else self._wrapped
        self.grid.set_classes("single" if self.zoomed or self.merged else f"{layout}{len(self.panes)}")
        if len(self.panes) == 4 and (self.grid.children[1] is self.panes[1]) == (layout == GRID):
            # A grid fills by rows, and has the access point on the left.
            self.grid.move_child(2, before=1)
        self.grid.display = self.in_panes or not self.zoomed
        self.timeline.display = self.merged
        waiting = "" if self.snapshot and self.snapshot.ready else "Reading…"
        missing = self.snapshot.missing if self.snapshot else ""
        for lane, pane in enumerate(self.panes):
            pane.display = not self.merged and (not self.zoomed or lane == cursor.lane)
            pane.number = str(lane + 1) * (len(self.panes) > 1)
            pane.nothing = cursor.story.empty.get(cursor.logs[lane]) or waiting or missing or "No lines."
            pane.sync()
        self.timeline.nothing = waiting or missing or "\n".join(dict.fromkeys(pane.nothing for pane in self.panes))
        self.timeline.sync()

    def state(self) -> Piece:
        new = self.cursor.new
        if self.cursor.following or (self.source.live and not self.cursor.merged):
            return Piece("● following", "good", "follow")
        if not (new or self.source.live):
            return Piece("")
        return Piece(f"‖ paused, {plural(new, 'new line')}" if new else "‖ paused", "warning" if new else "", "follow")

    def touch(self, listing: Listing) -> None:
        if isinstance(listing, LogPane):
            self.focused_list = self.cursor.lane = self.cursor.lane if listing.lane is None else listing.lane
        else:
            super().touch(listing)

    def go(self, line: Line | None, otherwise: str = "") -> None:
        if line:
            self.cursor.reveal(line)
            self.focused_list = self.cursor.lane
        elif otherwise:
            self.say(otherwise)

    def _line_at(self, moment: float) -> Line:
        lines = self.cursor.merged
        return lines[min(bisect_left(lines, moment // 1, key=lambda line: line.key[0]), len(lines) - 1)]

    def to_evidence(self, record: Record) -> None:
        if line := self.cursor.find(record):
            self.go(line)
        else:
            super().to_evidence(record)

    def open_selected(self) -> None:
        self.action_inspect()

    def action_pane(self, index: int) -> None:
        super().action_pane(index)
        if index < len(self.panes):
            self.cursor.lane = index
            if self.merged and not self.cursor.lanes[index]:
                self.say(f"{self.cursor.logs[index]}: {self.panes[index].nothing}")
            elif self.merged:
                self.go(self.cursor.line)

    def action_turn(self, step: int) -> None:
        count = len(self.lists())
        turns = ((self.focused_list + step * turn) % count for turn in range(1, count + 1))
        lanes = self.cursor.lanes
        self.action_pane(next((i for i in turns if not self.merged or i >= len(lanes) or lanes[i]), 0))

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

    def action_to_time(self, moment: float) -> None:
        self.go(self._line_at(moment) if self.cursor.merged else None)

    def action_event(self, step: int) -> None:
        self.go(self.cursor.next_event(step), f"No {'later' if step > 0 else 'earlier'} claim event")

    def action_to_event(self, index: int) -> None:
        self.go(next((event.line for event in self.cursor.events[index:]), None))

    def action_findings(self) -> None:
        self.show_findings(self.findings)

    def _seek(self, step: int, wanted: Callable[[Line], bool], none: str, folded_too: bool = False) -> None:
        line, round_the_end = self.cursor.next_line(step, wanted, folded_too)
        self.go(line, none)
        if line and round_the_end:
            self.say(f"Went on from the {'top' if step > 0 else 'end'}")

    def action_error(self, step: int) -> None:
        self._seek(step, lambda line: line.tone in ("error", "gap"), "No line is an error")

    async def action_search(self) -> None:
        def search(text: str) -> None:
            self.look.needle = text
            if text:
                self.action_again(1)

        await self.app.ask("Search", search)

    def action_again(self, step: int) -> None:
        needle = self.look.needle.lower()
        if not needle:
            self.say("Nothing to search for yet: press /")
            return
        missing = f"No line has “{self.look.needle}”"
        self._seek(step, lambda line: needle in line.record.text.lower(), missing, not self.cursor.unrelated)

    def action_layout(self) -> None:
        layouts = [COLUMNS, *[GRID] * (len(self.panes) == 4), LANES, TIMELINE]
        self._chosen_layout, self.zoomed = layouts[(layouts.index(self.layout_name) + 1) % len(layouts)], False
        self.say(f"Layout: {self._chosen_layout}")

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
            self.cursor.surround(lines)
            count = len(self.cursor.unrelated)
            self.say(f"{plural(count, 'unrelated line')}; u hides them" if count else "No unrelated line is near")

        if self.cursor.unrelated:
            self.cursor.surround([])
        elif line := self.cursor.line:
            self.go(line)
            self.source.view.around(line, partial(self.app.soon, show))

    def action_unfold(self) -> None:
        self.cursor.unfolded = not self.cursor.unfolded
        self.cursor.adopt(self.cursor.story)

    def action_wrap(self) -> None:
        self._wrapped = not self.look.wrapped

    def action_inspect(self) -> None:
        if line := self.cursor.line:
            self.app.push_screen(Sheet("Line", partial(pages.line_page, line), widest=200))

    def action_copy(self) -> None:
        if self.in_panes and self.cursor.line:
            self.copy(self.cursor.line.text)
        else:
            super().action_copy()
