"""A daemon's log to records."""

from __future__ import annotations

import re

from condortop.parsers.header import header
from condortop.parsers.logs.line_forms import UNSURE, line_forms
from condortop.parsers.logs.splitter import Splitter
from condortop.parsers.record import GAP, LEFT_OUT, Origin, Record
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.stamps import DAY, StampReader

# A crash handler writes these with no header, and in ShadowLog the line above is anyone's.
_SIGNAL, _DUMP = "Caught signal ", "Stack dump for process "
# HTCondor 24 and 25.0 write a banner's pid line in two pieces, and other shadows get in between.
_FIRST_PIECE, _SECOND_PIECE = re.compile(r"\*\* PID = \d+"), " RealUID = "
_SAME_WRITE = 60
"""Seconds that may lie between the stamps of two records that ran into each other."""
_PIECES_APART = 1 << 14
_OPEN_NUMBER = r"(?i)((?:status|signal|code|reason)[ =])(2[0-5]|1\d|[1-9])"
"""A number that decides a verdict, and is still under 256 with another digit. A full disk leaves 4 of 44."""
_CUT_SHORT = r"\1[cut short after \2]"
_ENDS_OPEN, _NUMBER_AFTER = re.compile(_OPEN_NUMBER + r"\Z"), re.compile(r"(?i)(?:status|signal|code|reason)[ =](?=\d)")
_BLOCK = 512
_LONGEST_FULL = 90 * DAY
_MOST_GLUED = 20
"""No honest line has more records in it, and each costs a recursion."""


class DaemonLogSplitter(Splitter):
    def __init__(self, origin: Origin, stamps: StampReader, table: ShapeTable | None = None) -> None:
        super().__init__(origin, stamps, table)
        self._header = header(origin.kind, stamps.own_format).match
        self._forms = line_forms(origin.kind, stamps.own_format, self.table)
        self._stamp = self._zone = ""
        self._second: float | None = None
        self._time = 0.0

    def _lines(self, position: int, lines: list[str], sizes: list[int]) -> None:
        # Every line of every log passes here, hence the locals and the inlining. Most repeat the header above.
        ready, origin, file, shift = self._ready, self.origin, self.file, self._at_minus_position
        head, head_ends, new, last = "", 0, object.__new__, self._open
        texts: dict[str, str] = {}
        pids: dict[str, int] = {}
        share = texts.setdefault  # so that equal texts are kept once
        for line, size, form in zip(lines, sizes, self._forms.of(lines), strict=True):
            if form:
                body, parts, shape, may_be_glued = form
                if body != head_ends or not line.startswith(head):
                    stamp, fraction, zone, writer, named_job, shadow, named_slot = parts(line)
                    if stamp != self._stamp or zone != self._zone:
                        self._stamp, self._zone, self._second = stamp, zone, self.stamps.read(stamp, zone)
                    if self._second is None:
                        form, head_ends = None, 0
                    else:
                        time = self._time = self._second + float("." + fraction) if fraction else self._second
                        digits = shadow or writer
                        pid = (pids.get(digits) or pids.setdefault(digits, int(digits))) if digits else None
                        job = share(named_job, named_job) if named_job else None
                        slot = share(named_slot, named_slot) if named_slot else None
                        head = line[:body]
                        head, head_ends = share(head, head), body
            if not form:
                self._open = last
                self._headerless(position, line)
                shift, head_ends, last = self._at_minus_position, 0, self._open
                position += size + 1
                continue
            if last is not None:
                ready.append(last)
            last = new(Record)  # twice as fast as calling Record
            last.origin, last.file, last.position = origin, file, position
            rest = line[body:]
            last.at_minus_position, last.time, last.rest = shift, time, share(rest, rest) if shape else rest
            last.header, last.pid, last.job = head, pid, job
            last.slot, last.shape, last.given = slot, shape, None
            if may_be_glued:
                self._open = last
                self._unglue(last, stamp[:5])
                head_ends, last = 0, self._open
            position += size + 1
        self._open = last
        self._stop_waiting(position)

    def _end_last_line(self) -> None:
        """A paste often has no last line break, and is whole. A full disk ends a file at the end of a block."""
        if _ENDS_OPEN.search(line := self._partial.decode("latin-1")):
            if self.is_original or (self._next or 0) % _BLOCK == 0:
                self._partial = _ENDS_OPEN.sub(_CUT_SHORT, line).encode("latin-1")
            else:
                self.origin.open_ended_at = self._partial_start
        self._end_line()

    def _finish(self, records: list[Record]) -> None:
        if self.table.site_patterns:
            unsure = [record for record in records if record.shape is UNSURE or record.shape is None]
        else:
            unsure = [record for record in records if record.shape is UNSURE]
        for record in unsure:
            record.shape = None
        super()._finish(unsure)

    def _stop_waiting(self, position: int) -> None:
        while self._unfinished and position - self._unfinished[0].position > _PIECES_APART:
            del self._unfinished[0]

    def _headerless(self, position: int, line: str) -> None:
        if line == LEFT_OUT:
            self._close()
            self._at_minus_position += GAP
            return
        self._stop_waiting(position)
        last = self._open
        if line.startswith(_SECOND_PIECE) and self._unfinished:
            self._unfinished.pop(0).rest += line
        elif not line.strip():
            return
        elif self._is_indented_record(line):
            self._lines(position + 1, [line[1:]], [0])
        elif last is None or line.startswith(_SIGNAL) or (line.startswith(_DUMP) and not _awaits_dump(last)):
            self._start(position, self._time, line).shape = UNSURE
        else:
            self._continue(last, line)
            last.shape = UNSURE

    def _is_indented_record(self, line: str) -> bool:
        """A message that ends in a line break and a tab, as a job transform's does, leaves the tab before the next."""
        found = self._header(line, 1) if line.startswith("\t") else None
        time = self.stamps.read(found[1], found[3]) if found else None
        return time is not None and time > self._time - _SAME_WRITE

    def _unglue(self, record: Record, opening: str) -> None:
        """Split off a record that another process wrote before this one's line was finished."""
        line, time = record.text, record.time
        if start := self._after_a_cut_number(record):
            record.text, record.shape = _ENDS_OPEN.sub(_CUT_SHORT, line[:start]), UNSURE
            self._lines(record.position + start, [line[start:]], [0])
            return
        start = line.find(opening, record.body)
        while start > 0:
            before = line[start - 1]
            unfinished = before.isalnum() or before in ").!" or line.startswith("Rejected ", record.body)
            found = self._header(line, start) if unfinished else None
            stamp = self.stamps.read(found[1], found[3]) if found and found.end() > found.end(1) else None
            if stamp and abs(stamp - time) < _SAME_WRITE:
                if line.count(opening, start) > _MOST_GLUED:
                    return
                record.text, record.shape = line[:start], UNSURE
                if _FIRST_PIECE.fullmatch(record.text, record.body):
                    self._unfinished.append(record)
                self._lines(record.position + start, [line[start:]], [0])
                return
            start = line.find(opening, start + 1)

    def _after_a_cut_number(self, record: Record) -> int:
        """Where a record begins that ran on from a status once the disk had room, perhaps days later. Else 0."""
        numbers = list(_NUMBER_AFTER.finditer(line := record.text, record.body))
        for number in numbers if len(numbers) <= _MOST_GLUED else ():
            for start in range(number.end() + 1, number.end() + 4):
                found = self._header(line, start) if line[start - 1 : start].isdecimal() else None
                stamp = self.stamps.read(found[1], found[3]) if found and found.end() > found.end(1) else None
                if stamp and -_SAME_WRITE < stamp - record.time < _LONGEST_FULL:
                    return start
        return 0


def _awaits_dump(record: Record) -> bool:
    return record.text.startswith(_SIGNAL) and _DUMP not in record.text
