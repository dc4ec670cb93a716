"""Bytes to records, however the bytes arrive."""

from __future__ import annotations

import re

from condortop.parsers.record import GAP, Origin, Record
from condortop.parsers.secrets import mask_records
from condortop.parsers.shapes.table import ShapeTable, table_for
from condortop.parsers.stamps import StampReader

LONGEST_RECORD = 65536
CUT_MARK = " [... cut: longer than 64 KiB]"
COLOUR = re.compile(r"\x1b\[[0-9;]*[mK]")
_STRAY = "\ufeff\ufffd\x1a"


class Splitter:
    """Cuts one log into lines; a subclass groups them into records."""

    def __init__(self, origin: Origin, stamps: StampReader, table: ShapeTable | None = None) -> None:
        self.table = table or table_for(origin.kind)
        self.origin = origin
        self.stamps = stamps
        self.file = ""
        self.is_original = False
        """Whether the bytes are known to be as the daemon wrote them, and no paste or edited copy."""
        self._next: int | None = None
        self._partial = b""
        self._partial_start = 0
        self._at_minus_position = 0
        self._open: Record | None = None
        self._ready: list[Record] = []
        self._unfinished: list[Record] = []
        """Records whose end may come further on. They are kept back, with all that follow them."""

    def feed(self, file: str, position: int, data: bytes, adjoins: bool = False) -> list[Record]:
        """The records that are now complete. `adjoins` says that a new file follows the last byte fed."""
        if position != self._next:
            self._end_last_line()
            at = (self._next or 0) + self._at_minus_position
            self._at_minus_position = at + (0 if adjoins else GAP) - position
            self._close()
        self.file, self._next = file, position + len(data)
        if self._partial:
            rest, newline, data = data.partition(b"\n")
            self._partial = _enough(self._partial + rest)
            if not newline:
                return self._take()
            self._end_line()
            position += len(rest) + 1
        whole, newline, partial = data.rpartition(b"\n")
        if newline:
            self._decode(position, whole)
        self._partial, self._partial_start = _enough(partial), position + len(data) - len(partial)
        return self._take()

    def flush(self, final: bool = False) -> list[Record]:
        """The last record, as nothing follows it for now. With `final`, a half-written line too."""
        if final:
            self._end_last_line()
        self._close()
        self._unfinished.clear()
        return self._take()

    def _end_last_line(self) -> None:
        """End a line whose line break never came."""
        self._end_line()

    def _end_line(self) -> None:
        if self._partial:
            self._decode(self._partial_start, self._partial)
            self._partial = b""

    def _decode(self, position: int, data: bytes) -> None:
        text = data.replace(b"\0", b"").decode("utf-8", "replace")
        lines = text.split("\n")
        sizes = list(map(len, lines if len(text) == len(data) else data.split(b"\n")))
        if "\r" in text or "\x1a" in text or "\x1b" in text or not text.isascii():
            lines = [without_markup(line).rstrip("\r").lstrip(_STRAY) for line in lines]
        if max(sizes) > LONGEST_RECORD:
            lines = [line[: LONGEST_RECORD // 4] + CUT_MARK if len(line) > LONGEST_RECORD else line for line in lines]
        self._lines(position, lines, sizes)

    def _lines(self, position: int, lines: list[str], sizes: list[int]) -> None:
        """`sizes` are the lines' bytes in the file."""
        raise NotImplementedError

    def _start(self, position: int, time: float, line: str) -> Record:
        self._close()
        self._open = Record(self.origin, self.file, position, self._at_minus_position, time, line)
        return self._open

    def _continue(self, record: Record, line: str) -> None:
        if len(record.rest) < LONGEST_RECORD:
            record.rest += "\n" + line
        elif not record.rest.endswith(CUT_MARK):
            record.rest += CUT_MARK

    def _close(self) -> None:
        if self._open:
            self._ready.append(self._open)
            self._open = None

    def _finish(self, records: list[Record]) -> None:
        mask_records(records)
        self._describe(records)

    def _describe(self, records: list[Record]) -> None:
        """Give masked records their shapes."""
        for record in records:
            record.shape = self.table.shape_or_sites(record.text, record.body) or record.shape

    def _take(self) -> list[Record]:
        ready, self._ready = self._ready, []
        if self._unfinished and self._unfinished[0] in ready:
            first = ready.index(self._unfinished[0])
            ready, self._ready = ready[:first], ready[first:]
        self._finish(ready)
        return ready


def without_markup(text: str) -> str:
    """What a terminal or a web page adds to text that is copied from it."""
    return COLOUR.sub("", text).replace("\xa0", " ")


def _enough(line: bytes) -> bytes:
    """As much of a line as tells whether it is too long. A crash can leave megabytes of NULs before a record."""
    return (line.replace(b"\0", b"") or line[:1])[: 4 * LONGEST_RECORD + 4]
