"""A story's lines: those of one log, or of all in time order."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Hashable
from dataclasses import dataclass, replace

from condortop.core.line import BY_KEY, Line
from condortop.core.wording import clock, plural
from condortop.parsers.record import ERROR_FILE, GRIDMANAGER, ROUTER, SCHED, SHADOW, START, STARTER
from condortop.tui.cursor import TimeCursor
from condortop.tui.text import Piece, Row, fit, flat, highlighted, inked, joined, width_of, wrap
from condortop.tui.widgets.listing import Listing

_SPEAKERS = {SCHED: "Schedd", SHADOW: "Shadow", START: "Startd", STARTER: "Starter", ERROR_FILE: "Stderr"}
_SPEAKERS |= {GRIDMANAGER: "Gridmgr", ROUTER: "Router"}
_MOST_ROWS = 12
"""Of one line."""
_STAMP_WIDTH = 8
_WIDE_LANES = 100
"""The width from which lanes are spread out."""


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
        """With no lane it shows the lines of all."""
        super().__init__("timeline" if lane is None else f"pane{lane + 1}")
        self.time_cursor, self.look, self.lane = cursor, look, lane
        self.lines: list[Line] = []
        self.can_be_fetched = False
        """Whether its log is missing, and a key would get it."""
        self._source_width = 0

    @property
    def count(self) -> int:
        return len(self.lines)

    def sync(self) -> None:
        """Takes the cursor's lines and position, and keeps the same line at the top."""
        cursor = self.time_cursor
        lines = cursor.merged if self.lane is None else cursor.lanes[self.lane]
        if lines is not self.lines and self.top < len(self.lines):
            self.top = bisect_left(lines, self.lines[self.top].key, key=BY_KEY)
        if self.look.wrapped:
            self.shift = 0
        self.lines, self.at = lines, cursor.index(lines)

    def select(self, index: int) -> None:
        super().select(index)
        if self.lines:
            self.time_cursor.go(self.lines[self.at])

    def move(self, step: int) -> None:
        if step < 0 or not self.time_cursor.following:
            super().move(step)

    def pan(self, step: int) -> None:
        self.shift = max(self.shift + 16 * step, 0)

    def heading(self, width: int) -> Row:
        if self.lane is not None:
            title = [Piece(self._log(self.lane), "bold"), Piece(f" {self._host(self.lane)}")]
            if self.time_cursor.has_stand_ins(self.lane):
                offer = " (L fetches it)" if self.can_be_fetched else ""
                title.append(Piece(f"is missing{offer}; from other sources", "muted"))
        elif self.look.lanes:
            title = self._lane_titles(with_hosts=True)
            if width_of(title) > width - 10:
                title = self._lane_titles(with_hosts=False)
        else:
            title = [Piece("Timeline", "bold"), Piece(f" of {', '.join(self.time_cursor.logs)}")]
        folded = self.time_cursor.folded_in(self.lane)
        note = Piece(f"  {folded:,} folded", "muted", "unfold")
        if folded and width_of([*title, note]) <= width - 10:
            title.append(note)
        return self.bar(title, width)

    def _lane_titles(self, with_hosts: bool) -> Row:
        titles = []
        for lane, log in enumerate(self.time_cursor.logs):
            host = self._host(lane) if with_hosts else ""
            titles.append(Piece(f"{lane + 1} {log} {host}".rstrip(), "bold", f"pane({lane})"))
        return joined(titles)

    def _log(self, lane: int) -> str:
        if log := self.time_cursor.logs[lane]:
            return log
        lines = self.time_cursor.lanes[lane]
        return lines[0].record.origin.name if lines else "Log"

    def _host(self, lane: int) -> str:
        """That of the lane's own log at the cursor. The lane may hold lines of other logs too."""
        cursor = self.time_cursor
        log = cursor.logs[lane]
        lines = cursor.story.unfolded_panes.get(log) if log else cursor.lanes[lane]
        return lines[cursor.index(lines)].host if lines else ""

    def draw(self, width: int, height: int) -> list[Row]:
        if self.lane is None and not self.look.lanes:
            near = self.lines[max(self.at - height, 0) : self.at + height]
            widest = max((len(line.source) for line in near), default=0)
            self._source_width = min(max(self._source_width, widest), width // 3)
        rows = super().draw(width, height)
        if self.lines and len(rows) > 1 and not rows[1][0].text.strip():
            # Times are given only where they change, so the first row may lack its own.
            rows[1] = [_stamp(self.lines[self.top]), *rows[1][1:]]
        return rows

    def likeness(self, index: int) -> Hashable:
        line, look = self.lines[index], self.look
        settings = look.wrapped, look.lanes, look.needle, look.slots, self.shift, self._source_width
        before = self.lines[index - 1] if index else None
        return line, line.repeats, before, self._mark(line), self._divider(index), self.time_cursor.unfolded, settings

    def item(self, index: int, width: int, height: int) -> list[Row]:
        line, divider = self.lines[index], self._divider(index)
        selected = index == self.at and self.active
        moment = self.time_cursor.moment
        at_moment = index == self.at and moment is not None and line.key <= moment.key
        pointer = " "
        if selected:
            pointer = "▸"
        elif at_moment:
            pointer = "›"

        new_second = index == 0 or int(self.lines[index - 1].time) != int(line.time)
        stamp = _stamp(line) if new_second or divider or index == self.at else Piece(" " * _STAMP_WIDTH)
        mark = self._mark(line)
        lead = [stamp, Piece(pointer, "bold"), *self._label(line, width), Piece(f"{mark.text} ", mark.ink)]
        indent = width_of(lead)
        first, *rest = self._parts(line, selected, width - indent, height)
        rows = [[*lead, *highlighted(Piece(first, mark.ink), self.look.needle)]]
        for part in rest:
            hang = fit([Piece(" " * (_STAMP_WIDTH + 1)), *self._rails(line, width)], indent)
            rows.append([*hang, *highlighted(Piece(part, mark.ink), self.look.needle)])

        if selected or at_moment:
            rows = [inked(fit(row, width), "cursor" if selected else "moment") for row in rows]
        if divider:
            rows.insert(0, fit([Piece("─", "rule"), Piece(f" {divider} ", "accent")], width, "─", "rule"))
        return rows

    def _parts(self, line: Line, selected: bool, room: int, height: int) -> list[str]:
        """Its text, a part for each row. The selected line is always whole."""
        text = self._text(line)
        whole = selected and not self.shift
        if not (whole or (self.look.wrapped and self.time_cursor.unfolded)):
            telling = line.tone == "error" or self.time_cursor.event_at(line)
            text = _opening(text, 2 if telling else 1)
        if whole or self.look.wrapped:
            return wrap(text, room, most=max(min(_MOST_ROWS, height // 3), 1), hang=1)
        return [flat(text[self.shift : self.shift + 2 * max(room, 1)])]

    def _text(self, line: Line) -> str:
        cursor = self.time_cursor
        stands_for_more = line.repeats > 1 and not cursor.unfolded
        text = line.brief
        if line.repeats > 1 and cursor.unfolded:
            text = replace(line, repeats=1).brief
        if self.lane is not None and cursor.logs[self.lane] not in ("", line.log):
            text = text if text.startswith("JobRouter") else f"{_speaker(line)}: {text}"
        slot = slot_of(line)
        if slot and (self.look.slots or line in cursor.unrelated) and not text.startswith(slot):
            text = f"{slot}: {text}"
        elif line.record.job and not cursor.story.job:
            text = f"({line.record.job}) {text}"
        return f"x{line.repeats:,} {text}" if stands_for_more else text

    def _mark(self, line: Line) -> Piece:
        """Its ink is that of the whole line."""
        if line in self.time_cursor.unrelated:
            return Piece("·", "muted")
        if line.tone == "gap":
            return Piece("≠", "warning bold")
        if line.tone == "error":
            return Piece("✗", "error")
        if event := self.time_cursor.event_at(line):
            return Piece("◆", "warning" if event.trouble else "accent")
        if line.folded or line.record.is_a("banner-rule"):
            return Piece(" ", "muted")
        return Piece(" ")

    def _rails(self, line: Line, width: int) -> Row:
        """A rail for each lane to the left of the line's own."""
        if self.lane is not None or not self.look.lanes:
            return []
        step = 1 if width < _WIDE_LANES else width // 16
        return [Piece("│".ljust(step) * self.time_cursor.lane_of(line), "rule")]

    def _label(self, line: Line, width: int) -> Row:
        """Whose line it is, where the pane has those of several logs."""
        if self.lane is not None:
            return []
        if not self.look.lanes:
            return [*fit([Piece(line.source, "muted")], self._source_width), Piece(" ")]
        # Narrow lanes keep all texts in one column.
        room = 10 - self.time_cursor.lane_of(line) if width < _WIDE_LANES else 7
        return [*self._rails(line, width), Piece(_speaker(line).ljust(room) + " ", "muted")]

    def _divider(self, index: int) -> str:
        """What begins with that line: a job, an attempt or a day."""
        line, job = self.lines[index], self.time_cursor.story.job
        words = [f"job {line.divider}"] if line.divider else []
        attempts = job.attempts if job and len(job.attempts) > 1 else []
        if line.attempt is not None and line.attempt < len(attempts) and line.attempt != self._attempt_before(index):
            words.append(f"attempt {line.attempt + 1} on {attempts[line.attempt].place}")
        before = self.lines[index - 1].time if index else 0
        if before and line.time and before != line.time and _day(before) != _day(line.time):
            words.append(_day(line.time))
        return ", ".join(words)

    def _attempt_before(self, index: int) -> int | None:
        earlier = (line.attempt for line in reversed(self.lines[max(index - 50, 0) : index]))
        return next((attempt for attempt in earlier if attempt is not None), None)


def slot_of(line: Line) -> str:
    """The slot that the line names, or else the one in its StarterLog's name."""
    if line.record.slot or line.log != STARTER:
        return line.record.slot or ""
    return line.record.origin.name.partition(".")[2]


def _speaker(line: Line) -> str:
    return _SPEAKERS.get(line.log) or line.log.removesuffix("Log")


def _stamp(line: Line) -> Piece:
    return Piece(clock(line.time).ljust(_STAMP_WIDTH), "muted")


def _day(time: float) -> str:
    return clock(time, date=True)[:10]


def _opening(text: str, most: int) -> str:
    """The first lines of a record, as one."""
    lines = text.split("\n")
    if len(lines) == 1:
        return text
    opening = " ".join(line.strip() for line in lines[:most])
    return f"{opening} (+{plural(len(lines) - most, 'line')})" if len(lines) > most else opening
