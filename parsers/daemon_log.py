"""A daemon's log to records."""

from __future__ import annotations

import re
from collections.abc import Iterable

from condortop.parsers.header import header
from condortop.parsers.record import GAP, LEFT_OUT, START, Origin, Record
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.splitter import Splitter
from condortop.parsers.stamps import StampReader

# A crash handler writes these with no header, and in ShadowLog the line above is anyone's.
_SIGNAL, _DUMP = "Caught signal ", "Stack dump for process "
# HTCondor 24 and 25.0 write a banner's pid line in two pieces, and other shadows get in between.
_FIRST_PIECE, _SECOND_PIECE = re.compile(r"\*\* PID = \d+"), " RealUID = "
_SAME_WRITE = 60
"""Seconds that may lie between the stamps of two records that ran into each other."""
_PIECES_APART = 1 << 14
_IN_HEADER = " \t(+-U0123456789"
"""What a longer header may go on with: more space, an option or an id, a zone, a year."""


class DaemonLogSplitter(Splitter):
    def __init__(self, origin: Origin, stamps: StampReader, table: ShapeTable | None = None) -> None:
        super().__init__(origin, stamps, table)
        self._header = header(origin.kind, stamps.own_format).match
        # A slot's name or the rest of a site's own stamp may begin with any letter.
        self._repeats_headers = origin.kind != START and not stamps.own_format
        self._stamp = ""
        self._zone: str | None = None
        self._second: float | None = None
        self._time = 0.0

    def _lines(self, position: int, lines: Iterable[tuple[str, int]]) -> None:
        # Every line of every log passes here, hence the locals and the inlining. Most repeat the header above.
        match, ready, origin, file, shift = self._header, self._ready, self.origin, self.file, self._at_minus_position
        head, body = "", 0
        for line, size in lines:
            if not (head and line.startswith(head) and line[body : body + 1] not in _IN_HEADER):
                found, head = match(line), ""
                if found:
                    stamp, fraction, zone, writer, job, shadow, slot = found.groups()
                    if stamp != self._stamp or zone != self._zone:
                        self._stamp, self._zone, self._second = stamp, zone, self.stamps.read(stamp, zone)
                if not found or self._second is None:
                    if line == LEFT_OUT:
                        self._close()
                        shift = self._at_minus_position = shift + GAP
                    else:
                        self._headerless(position, line)
                    position += size + 1
                    continue
                time = self._time = self._second + float("." + fraction) if fraction else self._second
                pid, body, opening = int(shadow or writer) if shadow or writer else None, found.end(), stamp[:5]
                if line[body - 1] == " " and (slot or self._repeats_headers):
                    head = line[:body]
            if self._open:
                ready.append(self._open)
            record = self._open = Record(origin, file, position, position + shift, time, line, body, pid, job, slot)
            if line.find(opening, body) > 0:
                self._unglue(record, opening)
                head = ""
            position += size + 1
        self._stop_waiting(position)

    def _stop_waiting(self, position: int) -> None:
        while self._unfinished and position - self._unfinished[0].position > _PIECES_APART:
            del self._unfinished[0]

    def _headerless(self, position: int, line: str) -> None:
        self._stop_waiting(position)
        last = self._open
        if line.startswith(_SECOND_PIECE) and self._unfinished:
            self._unfinished.pop(0).text += line
        elif not line.strip():
            return
        elif self._is_indented_record(line):
            self._lines(position + 1, [(line[1:], 0)])
        elif last is None or line.startswith(_SIGNAL) or (line.startswith(_DUMP) and not _awaits_dump(last)):
            self._start(position, self._time, line)
        else:
            self._continue(last, line)

    def _is_indented_record(self, line: str) -> bool:
        """A message that ends in a line break and a tab, as a job transform's does, leaves the tab before the next."""
        found = self._header(line, 1) if line.startswith("\t") else None
        time = self.stamps.read(found[1], found[3]) if found else None
        return time is not None and time > self._time - _SAME_WRITE

    def _unglue(self, record: Record, opening: str) -> None:
        """Split off a record that another process wrote before this one's line was finished."""
        line, time = record.text, record.time
        start = line.find(opening, record.body)
        while start > 0:
            before = line[start - 1]
            unfinished = before.isalnum() or before in ").!" or line.startswith("Rejected ", record.body)
            found = self._header(line, start) if unfinished else None
            stamp = self.stamps.read(found[1], found[3]) if found and found.end() > found.end(1) else None
            if stamp and abs(stamp - time) < _SAME_WRITE:
                if line.count(opening, start) > 20:  # no honest line; spare the recursion
                    return
                record.text = line[:start]
                if _FIRST_PIECE.fullmatch(record.text, record.body):
                    self._unfinished.append(record)
                self._lines(record.position + start, [(line[start:], 0)])
                return
            start = line.find(opening, start + 1)


def _awaits_dump(record: Record) -> bool:
    return record.text.startswith(_SIGNAL) and _DUMP not in record.text
