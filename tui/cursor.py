"""The one time cursor that all panes of a story share."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable
from dataclasses import replace
from itertools import chain
from operator import attrgetter

from condortop.core.line import Line
from condortop.core.snapshot import ClaimEvent, Story
from condortop.parsers.record import Record

KEY = attrgetter("key")
_EVENT_KEY = attrgetter("line.key")
NO_STORY = Story([], [], {}, [])


def same(one: Record, other: Record) -> bool:
    """Two views may each have read the record for themselves."""
    return one.position == other.position and one.text == other.text and one.origin.host == other.origin.host


class TimeCursor:
    """A moment, given by a line, and the lane in which the user moves. Each lane stands at its last line up to then."""

    def __init__(self, logs: tuple[str, ...]) -> None:
        self.logs = logs
        """The kind of log in each lane. The first lane also takes all other kinds."""
        self.story = NO_STORY
        self.events: list[ClaimEvent] = []
        self.merged: list[Line] = []
        self.lanes: list[list[Line]] = [[] for _ in logs]
        self.lane = 0
        self.moment: Line | None = None
        self.following = self.unfolded = self.moved = False
        self.unrelated: set[Line] = set()
        self._total_at_pause = 0
        self._event_by_line: dict[Line, ClaimEvent] = {}

    def adopt(self, story: Story, past: bool = False) -> None:
        """With `past`, the lines that it adds were fetched, and do not count as new."""
        if past or story.total < self.story.total:
            self._total_at_pause += story.total - self.story.total
        self.story, self.events = story, sorted(story.events, key=_EVENT_KEY)
        self._event_by_line = {event.line: event for event in sorted(self.events, key=attrgetter("trouble"))}
        if self.unfolded or self.unrelated:
            lines = story.lines if self.unfolded else story.shown
            self.merged = sorted(chain(lines, self.unrelated), key=KEY) if self.unrelated else lines
            self.lanes = [[] for _ in self.logs]
            for line in self.merged:
                self.lanes[self.lane_of(line)].append(line)
        else:
            self.merged = story.shown
            self.lanes = [story.panes.get(log, []) for log in self.logs]
            if others := [lines for log, lines in story.panes.items() if lines and log not in self.logs]:
                alone = len(others) == 1 and not self.lanes[0]
                self.lanes[0] = others[0] if alone else sorted(chain(self.lanes[0], *others), key=KEY)
        if self.following and self.merged:
            self.moment = self.merged[-1]
        elif self.moment and self.merged and not same(self.merged[self.index(self.merged)].record, self.moment.record):
            # Keys change when a clock is corrected; a line that was dropped leaves the cursor at the oldest.
            self.moment = self.find(self.moment.record) or self.merged[self.index(self.merged)]

    def lane_of(self, line: Line) -> int:
        return self.logs.index(line.log) if line.log in self.logs else 0

    def index(self, lines: list[Line]) -> int:
        """Of the last line up to the moment, or of the first if all come later."""
        if not self.moment:
            return 0
        low, high = bisect_left(lines, self.moment.key, key=KEY), bisect_right(lines, self.moment.key, key=KEY)
        return next((i for i in range(low, high) if same(lines[i].record, self.moment.record)), max(high - 1, 0))

    @property
    def line(self) -> Line | None:
        lines = self.lanes[self.lane]
        return lines[self.index(lines)] if lines else None

    @property
    def new(self) -> int:
        """Lines that came in since following was paused."""
        return max(self.story.total - self._total_at_pause, 0)

    def place(self, line: Line) -> None:
        """Without taking it for the user's choice."""
        self.moment, self.lane, self.following = line, self.lane_of(line), False
        self._total_at_pause = self.story.total

    def go(self, line: Line) -> None:
        if self.following or not self.moved:
            self._total_at_pause = self.story.total
        self.moment, self.lane, self.following, self.moved = line, self.lane_of(line), False, True

    def follow(self) -> None:
        self.following = True
        self.moment = self.merged[-1] if self.merged else None

    def find(self, record: Record) -> Line | None:
        lines = self.story.lines
        return next((li for li in lines if li.record.position == record.position and same(li.record, record)), None)

    def reveal(self, line: Line) -> None:
        """Goes to a line, unfolding if it is hidden."""
        self.go(line)
        if not line.repeats and not self.unfolded:
            self.unfolded = True
            self.adopt(self.story)

    def event_at(self, line: Line) -> ClaimEvent | None:
        return self._event_by_line.get(line)

    def events_passed(self) -> int:
        return bisect_right(self.events, self.moment.key, key=_EVENT_KEY) if self.moment else 0

    def next_event(self, step: int) -> Line | None:
        events = self.events
        if not self.moment:
            return None
        index = self.events_passed() if step > 0 else bisect_left(events, self.moment.key, key=_EVENT_KEY) - 1
        return events[index].line if 0 <= index < len(events) else None

    def next_line(
        self, step: int, wanted: Callable[[Line], bool], folded_too: bool = False
    ) -> tuple[Line | None, bool]:
        """The nearest such line in that direction, and whether the search went round the end."""
        lines = self.story.lines if folded_too else self.merged
        at = self.index(lines)
        ahead, behind = (lines[at + 1 :], lines[: at + 1]) if step > 0 else (lines[:at][::-1], lines[at:][::-1])
        found = next(filter(wanted, ahead), None)
        return (found, False) if found else (next(filter(wanted, behind), None), True)

    def surround(self, lines: list[Line]) -> None:
        """Shows a log's unrelated lines, each between the story's own lines that it lies between in the file."""
        log = (lines[0].host, lines[0].record.origin.path) if lines else None
        own = [line for line in self.story.lines if (line.host, line.record.origin.path) == log] if log else []
        own.sort(key=attrgetter("record.position"))
        positions = [line.record.position for line in own]
        self.unrelated = set()
        for line in lines:
            position = line.record.position
            after = bisect_left(positions, position)
            if positions[after : after + 1] == [position]:
                continue
            key = (float(int(line.time)), -1, 0.0, position)
            if after:
                key = max(key, (*own[after - 1].key, position))  # type: ignore[assignment]
            if after < len(own):
                key = min(key, (*own[after].key[:3], own[after].key[3] - 1, position))  # type: ignore[assignment]
            self.unrelated.add(replace(line, key=key, repeats=1, attempt=None, divider=""))
        self.adopt(self.story)
