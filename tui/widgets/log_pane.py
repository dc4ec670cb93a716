"""A story's lines: those of one log, or of all in time order."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass, replace

from condortop.core.line import Line
from condortop.core.wording import clock, plural
from condortop.parsers.record import SCHED, SHADOW, START, STARTER
from condortop.tui.cursor import KEY, TimeCursor
from condortop.tui.text import Piece, Row, fit, flat, highlighted, inked, joined, wrap
from condortop.tui.widgets.listing import Listing

_SPEAKERS = {SCHED: "Schedd", SHADOW: "Shadow", START: "Startd", STARTER: "Starter"}
_MOST_ROWS = 12


@dataclass
class Look:
    """How a screen's panes draw their lines."""

    wrapped: bool = False
    lanes: bool = False
    needle: str = ""
    slots: bool = False
    """Whether the lines are of several slots."""


class LogPane(Listing):
    def __init__(self, cursor: TimeCursor, look: Look, lane: int | None) -> None:
        super().__init__("timeline" if lane is None else f"pane{lane + 1}")
        self.story_cursor, self.look, self.lane = cursor, look, lane
        self.lines: list[Line] = []
        self._source_width = 0

    @property
    def count(self) -> int:
        return len(self.lines)

    def sync(self) -> None:
        cursor = self.story_cursor
        lines = cursor.merged if self.lane is None else cursor.lanes[self.lane]
        if lines is not self.lines and self.top < len(self.lines):
            self.top = bisect_left(lines, self.lines[self.top].key, key=KEY)
        self.shift *= not self.look.wrapped
        self.lines, self.at = lines, cursor.index(lines)

    def select(self, index: int) -> None:
        super().select(index)
        if self.lines:
            self.story_cursor.go(self.lines[self.at])

    def move(self, step: int) -> None:
        if step < 0 or not self.story_cursor.following:
            super().move(step)

    def pan(self, step: int) -> None:
        self.shift = max(self.shift + 16 * step, 0)

    def heading(self, width: int) -> Row:
        cursor = self.story_cursor
        if self.lane is not None:
            title = [Piece(self._log(self.lane), "bold"), Piece(f" {self._host(self.lane)}")]
        elif self.look.lanes:
            hosts = sum(len(log + self._host(lane)) + 5 for lane, log in enumerate(cursor.logs)) <= width - 8
            title = joined(
                Piece(f"{lane + 1} {log} {self._host(lane) * hosts}".rstrip(), "bold", f"pane({lane})")
                for lane, log in enumerate(cursor.logs)
            )
        else:
            title = [Piece("Timeline", "bold"), Piece(f" of {', '.join(cursor.logs)}")]
        return self.bar(title, width)

    def _log(self, lane: int) -> str:
        lines = self.story_cursor.lanes[lane]
        log = self.story_cursor.logs[lane]
        return log or (lines[0].record.origin.name if lines else "Log")

    def _host(self, lane: int) -> str:
        cursor = self.story_cursor
        lines = cursor.story.panes.get(cursor.logs[lane]) if cursor.logs[lane] else cursor.lanes[lane]
        return lines[cursor.index(lines)].host if lines else ""

    def draw(self, width: int, height: int) -> list[Row]:
        if self.lane is None and not self.look.lanes:
            near = self.lines[max(self.at - height, 0) : self.at + height]
            self._source_width = max([self._source_width, *(min(len(_source(line)), width // 3) for line in near)])
        rows = super().draw(width, height)
        if self.lines and rows[1:] and not rows[1][0].text.strip():
            # Times are given where they change, so the first row may lack its own.
            rows[1] = [Piece(self._stamp(self.lines[self.top]), "muted"), *rows[1][1:]]
        return rows

    def likeness(self, index: int) -> Hashable:
        line, look, cursor = self.lines[index], self.look, self.story_cursor
        settings = look.wrapped, look.lanes, look.needle, look.slots, self.shift, self._source_width, cursor.unfolded
        return line, line.repeats, index and self.lines[index - 1], self._mark(line), self._divider(index), settings

    def item(self, index: int, width: int, height: int) -> list[Row]:
        line, before = self.lines[index], self.lines[index - 1] if index else None
        here = index == self.at
        divider = self._divider(index)
        mark, ink = self._mark(line)
        timed = here or divider or not before or int(before.time) != int(line.time)
        moment = self.story_cursor.moment
        reached = here and moment is not None and line.key <= moment.key
        pointer = "▸" if here and self.active else "›" if reached else " "
        lead = [
            Piece(self._stamp(line) if timed else " " * 8, "muted"),
            Piece(pointer, "bold"),
            *self._label(line, width),
        ]
        hang = [Piece(" " * 9), *self._rails(line, width)]
        indent = sum(len(piece.text) for piece in lead) + 2
        room, text = width - indent, self._text(line)
        whole = here and self.active and not self.shift
        if not (whole or (self.look.wrapped and self.story_cursor.unfolded)):
            text = _opening(text, 2 if mark in "◆✗" else 1)
        if whole or self.look.wrapped:
            parts = wrap(text, room, max(min(_MOST_ROWS, height // 3), 1), hang=1)
        else:
            parts = [flat(text[self.shift : self.shift + width])]
        rows = [
            [*(fit(hang, indent) if number else [*lead, Piece(f"{mark} ", ink)]), *self._marked(part, ink)]
            for number, part in enumerate(parts)
        ]
        if here and (self.active or reached):
            rows = [inked(fit(row, width), "cursor" if self.active else "moment") for row in rows]
        rule = [Piece("─", "rule"), Piece(f" {divider} ", "accent")]
        return [fit(rule, width, "─", "rule"), *rows] if divider else rows

    def _marked(self, text: str, ink: str) -> Row:
        return highlighted(Piece(text, ink), self.look.needle)

    @staticmethod
    def _stamp(line: Line) -> str:
        return clock(line.time).ljust(8)

    def _text(self, line: Line) -> str:
        folded = line.repeats > 1 and not self.story_cursor.unfolded
        text = line.brief if folded or line.repeats <= 1 else replace(line, repeats=1).brief
        if self.lane is not None and self.story_cursor.logs[self.lane] not in ("", line.log):
            text = f"{line.log.removesuffix('Log')}: {text}"
        slot = line.record.slot or line.record.origin.name.partition(".")[2]
        if slot and (self.look.slots or line in self.story_cursor.unrelated) and not text.startswith(slot):
            text = f"{slot}: {text}"
        elif line.record.job and not self.story_cursor.story.job:
            text = f"({line.record.job}) {text}"
        return f"x{line.repeats:,} {text}" if folded else text

    def _mark(self, line: Line) -> tuple[str, str]:
        if line in self.story_cursor.unrelated:
            return "·", "muted"
        if line.tone == "gap":
            return "≠", "warning bold"
        if line.tone == "error":
            return "✗", "error"
        if event := self.story_cursor.event_at(line):
            return "◆", "warning" if event.trouble else "accent"
        return " ", "muted" if line.tone == "routine" or line.record.kind == "banner-rule" else ""

    def _rails(self, line: Line, width: int) -> Row:
        if self.lane is not None or not self.look.lanes:
            return []
        step = 1 if width < 100 else width // 16
        return [Piece("│".ljust(step) * self.story_cursor.lane_of(line), "rule")]

    def _label(self, line: Line, width: int) -> Row:
        if self.lane is not None:
            return []
        if not self.look.lanes:
            return [*fit([Piece(_source(line), "muted")], self._source_width), Piece(" ")]
        speaker = _SPEAKERS.get(line.log) or line.log.removesuffix("Log")
        lane = self.story_cursor.lane_of(line)
        return [*self._rails(line, width), Piece(speaker.ljust(10 - lane if width < 100 else 7) + " ", "muted")]

    def _divider(self, index: int) -> str:
        line, job = self.lines[index], self.story_cursor.story.job
        words = [f"job {line.divider}"] if line.divider else []
        if job and line.attempt is not None and 1 < len(job.attempts) > line.attempt:
            earlier = (other.attempt for other in reversed(self.lines[max(index - 50, 0) : index]))
            if next((attempt for attempt in earlier if attempt is not None), None) != line.attempt:
                words.append(f"attempt {line.attempt + 1} on {job.attempts[line.attempt].place}")
        before = self.lines[index - 1].time if index else 0
        if before and line.time and before != line.time and clock(before, True)[:10] != clock(line.time, True)[:10]:
            words.append(clock(line.time, True)[:10])
        return ", ".join(words)


def _opening(text: str, most: int) -> str:
    """The first lines of a record, as one."""
    lines = text.split("\n")
    more = f" (+{plural(len(lines) - most, 'line')})" if lines[most:] else ""
    return " ".join(line.strip() for line in lines[:most]) + more if lines[1:] else text


def _source(line: Line) -> str:
    return flat(f"{line.host} {line.record.origin.name}")
