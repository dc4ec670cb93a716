"""The one time cursor that all panes of a story share."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from operator import attrgetter
from typing import NamedTuple

from condortop.core.line import BY_KEY, Line
from condortop.core.snapshot import ClaimEvent, Story
from condortop.core.story.builder import merged
from condortop.parsers.record import Record

_EVENT_KEY = attrgetter("line.key")
NO_STORY = Story([], [], {}, [])


def same(one: Record, other: Record) -> bool:
    """Two views may each have read the record for themselves."""
    return one.position == other.position and one.text == other.text and one.origin.host == other.origin.host


class SearchResult(NamedTuple):
    line: Line | None
    wrapped: bool
    """Whether the search went past the end and on from the other."""


class TimeCursor:
    """A moment, given by a line, and the lane in which the user moves. Each lane stands at its last line up to then."""

    def __init__(self, logs: tuple[str, ...]) -> None:
        self.logs = logs
        """The kind of log in each lane. The first lane also takes all other kinds."""
        self.story = NO_STORY
        self.events: list[ClaimEvent] = []
        self.merged: list[Line] = []
        """The lines in view, of all lanes."""
        self.lanes: list[list[Line]] = [[] for _ in logs]
        self.lane = 0
        self.moment: Line | None = None
        self.following = self.unfolded = False
        self.moved = False
        """Whether the user has put it somewhere."""
        self.unrelated: set[Line] = set()
        self._revealed: set[Line] = set()
        """Folded lines that are in view because a search or a piece of evidence led to them."""
        self._stand_ins: set[Line] = set()
        """Lines from ads and the like that the story itself lacks."""
        self._folded_stand_ins: set[Line] = set()
        """The story's own routine lines that are all that a lane has."""
        self._stand_in_lanes: dict[Record, int] = {}
        self._total_at_pause = 0
        self._events_by_line: dict[Line, ClaimEvent] = {}

    def adopt(self, story: Story, past: bool = False) -> None:
        """With `past`, the lines that it adds were fetched, and do not count as new."""
        if past or story.total < self.story.total:
            self._total_at_pause += story.total - self.story.total
        if story.events is not self.story.events:
            self.events = sorted(story.events, key=_EVENT_KEY)
            # Where one line witnesses several events, trouble wins.
            self._events_by_line = {event.line: event for event in sorted(self.events, key=attrgetter("trouble"))}
        self.story = story
        self._fill_lanes()
        if self.following and self.merged:
            self.moment = self.merged[-1]
        elif self.moment and self.merged:
            self._find_moment_again(self.moment)

    def set_stand_ins(self, story: Story, lines_by_log: dict[str, list[Line]]) -> None:
        """Fills lanes whose own log has no line. A record that suits several goes to the one nearest to the job."""
        self._stand_in_lanes = {
            line.record: lane for lane, log in enumerate(self.logs) for line in lines_by_log.get(log, ())
        }
        others = (lines for log, lines in story.unfolded_panes.items() if log not in self.logs)
        in_story = {line.record: line for line in chain(*others) if line.record in self._stand_in_lanes}
        self._folded_stand_ins = {line for line in in_story.values() if line.routine}
        self._stand_ins = {line for line in chain(*lines_by_log.values()) if line.record not in in_story}

    def has_stand_ins(self, lane: int) -> bool:
        return lane in self._stand_in_lanes.values()

    def _find_moment_again(self, moment: Line) -> None:
        """Keys change when a clock is corrected. A line that was dropped leaves the cursor on the nearest."""
        nearest = self.merged[self.index(self.merged)]
        if not same(nearest.record, moment.record):
            self.moment = self.find(moment.record) or nearest
            self._reveal(self.moment)

    def _fill_lanes(self) -> None:
        story = self.story
        self._revealed = {line for line in self._revealed if line.folded and _holds(story.lines, line)}
        if self.unfolded:
            lines, panes, extra = story.lines, story.unfolded_panes, self.unrelated
        else:
            lines, panes, extra = story.shown, story.panes, self.unrelated | self._revealed | self._folded_stand_ins
        added = sorted(extra | self._stand_ins, key=BY_KEY)
        self.merged = merged(lines, added)
        if self._stand_in_lanes:
            self.lanes = [
                [line for line in self.merged if self.lane_of(line) == lane] for lane in range(len(self.logs))
            ]
            return
        for lane in range(len(self.logs)):
            parts = [part for log, part in panes.items() if part and self._lane_of_log(log) == lane]
            own = parts[0] if len(parts) == 1 else sorted(chain(*parts), key=BY_KEY)
            self.lanes[lane] = merged(own, [line for line in added if self.lane_of(line) == lane])

    def _lane_of_log(self, log: str) -> int:
        return self.logs.index(log) if log in self.logs else 0

    def lane_of(self, line: Line) -> int:
        return self._stand_in_lanes.get(line.record, self._lane_of_log(line.log))

    def folded_in(self, lane: int | None) -> int:
        """How many lines are folded away in that lane, or with None in all."""
        if self.unfolded:
            return 0
        logs = [log for log in self.story.unfolded_panes if lane in (None, self._lane_of_log(log))]
        hidden = sum(len(self.story.unfolded_panes[log]) - len(self.story.panes.get(log, ())) for log in logs)
        return hidden - sum(line.log in logs for line in self._revealed | self._folded_stand_ins)

    def index(self, lines: list[Line]) -> int:
        """Of the last line up to the moment, or of the first if all come later."""
        if not self.moment:
            return 0
        return max(bisect_right(lines, self.moment.key, key=BY_KEY) - 1, 0)

    @property
    def line(self) -> Line | None:
        lines = self.lanes[self.lane]
        return lines[self.index(lines)] if lines else None

    @property
    def new(self) -> int:
        """Lines that came in since following was paused."""
        return max(self.story.total - self._total_at_pause, 0)

    def suggest(self, line: Line) -> None:
        """Puts it on a line for now; it still counts as not moved."""
        self._total_at_pause = self.story.total
        self._put(line)

    def go(self, line: Line) -> None:
        if self.following or not self.moved:
            self._total_at_pause = self.story.total
        self.moved = True
        self._put(line)

    def _put(self, line: Line) -> None:
        self.moment, self.lane, self.following = line, self.lane_of(line), False
        self._reveal(line)

    def _reveal(self, line: Line) -> None:
        if line.folded and not self.unfolded and line not in self._revealed:
            self._revealed.add(line)
            self._fill_lanes()

    def follow(self) -> None:
        self.following = True
        self.moment = self.merged[-1] if self.merged else None

    def toggle_folding(self) -> None:
        self.unfolded = not self.unfolded
        self._revealed = set()
        self._fill_lanes()
        if self.following:
            self.follow()
        elif self.merged:
            self.moment = self.line or self.merged[self.index(self.merged)]

    def find(self, record: Record) -> Line | None:
        position = record.position
        candidates = (line for line in chain(self.story.lines, self._stand_ins) if line.record.position == position)
        return next((line for line in candidates if same(line.record, record)), None)

    def line_at(self, time: float) -> Line | None:
        """The first line in view from that second on, or else the last."""
        if not self.merged:
            return None
        index = bisect_left(self.merged, (time // 1,), key=BY_KEY)
        return self.merged[min(index, len(self.merged) - 1)]

    def event_at(self, line: Line) -> ClaimEvent | None:
        return self._events_by_line.get(line)

    def events_passed(self) -> int:
        return bisect_right(self.events, self.moment.key, key=_EVENT_KEY) if self.moment else 0

    def next_event(self, step: int) -> Line | None:
        if not self.moment:
            return None
        last_before = bisect_left(self.events, self.moment.key, key=_EVENT_KEY) - 1
        index = self.events_passed() if step > 0 else last_before
        return self.events[index].line if 0 <= index < len(self.events) else None

    def next_line(self, step: int, wanted: Callable[[Line], bool], folded_too: bool = False) -> SearchResult:
        """The nearest such line in that direction."""
        lines = (
            merged(self.story.lines, sorted(self.unrelated | self._stand_ins, key=BY_KEY))
            if folded_too
            else self.merged
        )
        at = self.index(lines)
        if step > 0:
            ahead, behind = lines[at + 1 :], lines[: at + 1]
        else:
            ahead, behind = lines[:at][::-1], lines[at:][::-1]
        if found := next(filter(wanted, ahead), None):
            return SearchResult(found, wrapped=False)
        return SearchResult(next(filter(wanted, behind), None), wrapped=True)

    def show_unrelated(self, lines: list[Line]) -> None:
        """Takes other lines of one log, in file order. An empty list hides them again."""
        self.unrelated = set(_placed_among(self.story.lines, lines))
        self.adopt(self.story)


def _holds(lines: list[Line], line: Line) -> bool:
    index = bisect_left(lines, line.key, key=BY_KEY)
    return index < len(lines) and lines[index] is line


def _placed_among(story: list[Line], others: list[Line]) -> list[Line]:
    """Gives each of the others a key between those of the story's lines that lie around it in the file."""
    if not others:
        return []
    log = others[0].host, others[0].record.origin.path
    own = [line for line in story if (line.host, line.record.origin.path) == log]
    own.sort(key=attrgetter("record.position"))
    positions = [line.record.position for line in own]
    placed = []
    for number, line in enumerate(others, 1):
        after = bisect_left(positions, line.record.position)
        if after < len(own) and positions[after] == line.record.position:
            continue
        # The story's serial numbers are whole, so a fraction fits between any two and keeps the file's order.
        fraction = number / (len(others) + 1)
        key = (line.time // 1, -1, fraction)
        if after > 0:
            second, rank, serial = own[after - 1].key
            key = max(key, (second, rank, serial + fraction))
        if after < len(own):
            second, rank, serial = own[after].key
            key = min(key, (second, rank, serial - 1 + fraction))
        placed.append(replace(line, key=key))
    return placed
