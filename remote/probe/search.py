"""Finding places in a log: by text, and by time.

A spot is a position, or one of
  {"time": [epoch, wall]}               the first record stamped then or later
  {"before": spot, "texts": [...]}      the last record before it with one of these texts, else the log's start
  {"after": spot, "texts": [...]}       the first such record from it on, else the log's end
  {"past": spot}                        the end of the record there
  {"from": spot, "bytes": n}            so many bytes on or back
  {"latest": [spots]}, {"earliest": [spots]}
"""

import re
import time
from calendar import timegm
from typing import Any, Dict, Iterator, List, Optional, Sequence, Tuple, Union

from .log import File, Log

Spot = Union[int, Dict[str, Any]]
CHUNK = 1 << 19
_GLANCE = 1 << 13
_LONGEST_RECORD = 1 << 16
_MONTHS = b"JanFebMarAprMayJunJulAugSepOctNovDec"
# 1.0 is not in 21.0, 1.05 or 10.1.0.7.
_DIGIT_BEFORE = re.compile(rb"\d\.?$")
_DIGIT_AFTER = re.compile(rb"\.?\d")


class Stamps:
    """The client's stamp patterns. Their groups are y, m or b, d, H, M, S, or else epoch."""

    def __init__(self, patterns: Sequence[str], prefix: str) -> None:
        self._patterns, self._prefix = patterns, prefix
        plain = re.sub(r"\(\?P<\w+>", "(?:", "|".join(patterns))
        self.header = re.compile("(?m)^(?:\ufeff)?(?:{})?({})(?![0-9:])".format(prefix, plain).encode())

    def is_before(self, stamp: bytes, epoch: float, wall: float) -> bool:
        found = next(filter(None, (re.fullmatch(pattern.encode(), stamp) for pattern in self._patterns)))
        fields = found.groupdict()
        if "epoch" in fields:
            return int(fields["epoch"]) < epoch
        month = _MONTHS.index(fields["b"]) // 3 + 1 if "b" in fields else min(max(int(fields["m"]), 1), 12)
        rest = [int(fields[name]) for name in "dHMS"]
        if "y" in fields:
            year = int(fields["y"])
            return timegm((year if year > 99 else 2000 + year, month, *rest)) < wall
        year = time.gmtime(wall).tm_year
        return min((timegm((year + off, month, *rest)) - wall for off in (-1, 0, 1)), key=abs) < 0


class Searcher:
    """Searches one log, up to a fixed end."""

    def __init__(self, log: Log, stamps: Stamps, end: int) -> None:
        self.log, self.stamps, self.end = log, stamps, min(end, log.end)
        self._chunk, self._chunk_start = b"", 0

    def locate(self, spot: Spot) -> int:
        if isinstance(spot, int):
            return min(spot, self.end)
        if "time" in spot:
            return min(self._at_time(*spot["time"]), self.end)
        if "latest" in spot:
            return max(map(self.locate, spot["latest"]))
        if "earliest" in spot:
            return min(map(self.locate, spot["earliest"]))
        if "past" in spot:
            return min(self.record_end(self.locate(spot["past"]) + 1), self.end)
        if "from" in spot:
            return min(self.log.step(self.locate(spot["from"]), spot["bytes"]), self.end)
        texts = [text.encode() for text in spot["texts"]]
        if "after" in spot:
            hit = next(self.hits(texts, self.locate(spot["after"]), self.end, _GLANCE * 4), self.end)
        else:
            hit = self._last(texts, self.locate(spot["before"]))
        return self.record_start(hit)

    def hits(self, texts: List[bytes], start: int, end: int, size: int = CHUNK) -> Iterator[int]:
        """Positions of the texts, in order. Reads grow from `size`, as a near hit is the usual one."""
        for file, low, high in self.log.between(start, end):
            while low < high:
                yield from self._in_chunk(texts, file, low, min(low + size, high))
                low, size = low + size, min(size * 2, CHUNK)

    def _last(self, texts: List[bytes], end: int) -> int:
        size = _GLANCE * 4
        for file, low, high in reversed(self.log.between(0, end)):
            while high > low:
                found = self._in_chunk(texts, file, max(high - size, low), high)
                if found:
                    return found[-1]
                high, size = high - size, min(size * 2, CHUNK)
        return 0

    def _read_chunk(self, file: File, offset: int, size: int) -> bytes:
        self._chunk, self._chunk_start = self.log.read(file, offset, size), file.start + offset
        return self._chunk

    def _read(self, file: File, offset: int, size: int) -> bytes:
        """From the last chunk if it can, as the edges of each hit are looked for there."""
        position, size = file.start + offset - self._chunk_start, min(size, file.size - offset)
        if position >= 0 and position + size <= len(self._chunk):
            return self._chunk[position : position + size]
        return self.log.read(file, offset, size)

    def _in_chunk(self, texts: List[bytes], file: File, low: int, high: int) -> List[int]:
        lead = min(low, 2)
        data = self._read_chunk(file, low - lead, high - low + lead + max(map(len, texts)) + 2)
        found = set()
        for text in texts:
            # For a text as short as a job's id, rfind is nearly twice as fast as find.
            at = data.rfind(text, lead, lead + high - low + len(text) - 1)
            while at >= 0:
                longer_before = text[:1].isdigit() and _DIGIT_BEFORE.search(data[max(at - 2, 0) : at])
                longer_after = text[-1:].isdigit() and _DIGIT_AFTER.match(data, at + len(text))
                if not longer_before and not longer_after:
                    found.add(self._chunk_start + at)
                at = data.rfind(text, lead, at + len(text) - 1)
        return sorted(found)

    def around(self, hits: Iterator[int], reach: int) -> Iterator[Tuple[int, int]]:
        """Ranges of whole records within `reach` bytes of a hit, merged where they touch."""
        start = end = -1
        for hit in hits:
            low, high = self.log.step(hit, -reach) if reach else hit, min(self.log.step(hit, reach + 1), self.end)
            if high <= end:
                continue
            first = self.record_start(low) if low > end else low
            if first > end:
                if end >= 0:
                    yield start, end
                start = first
            end = self.record_end(high)
        if end >= 0:
            yield start, end

    def record_start(self, where: int) -> int:
        """The start of the record that holds this position."""
        for file, offset, _ in self.log.between(where, where + 1):
            for size in _GLANCE // 8, _LONGEST_RECORD:
                low = max(offset - size, 0)
                data = self._read(file, low, offset - low + 64)
                newline = data.rfind(b"\n", 0, offset - low)
                while newline >= 0 and not self.stamps.header.match(data, newline + 1):
                    newline = data.rfind(b"\n", 0, newline)
                if newline >= 0 or not low:
                    return file.start + low + newline + 1
            return file.start + low + data.rfind(b"\n", 0, offset - low) + 1
        return where

    def record_end(self, where: int) -> int:
        """The first start of a record at or after this position, or the end of its file."""
        for file, offset, _ in self.log.between(where, where + 1):
            found = self._next_stamp(file, offset)
            if found or file.size - offset < _LONGEST_RECORD:
                return min(file.start + found[0] if found else file.end, self.end)
            return where + self.log.read(file, offset, _GLANCE).find(b"\n") + 1
        return where

    def _next_stamp(self, file: File, offset: int) -> Optional[Tuple[int, bytes]]:
        lead = min(offset, 1)
        for size in _GLANCE // 8, _LONGEST_RECORD:
            data = self._read(file, offset - lead, size)
            found = self.stamps.header.search(data, max(data.find(b"\n"), lead) if lead else 0)
            if found and (found.end() < len(data) or len(data) < size):
                return offset - lead + found.start(), found.group(1)
        return None

    def _at_time(self, epoch: float, wall: float) -> int:
        def early(file: File, offset: int) -> bool:
            found = self._next_stamp(file, offset)
            return found is not None and self.stamps.is_before(found[1], epoch, wall)

        file = next((file for file in reversed(self.log.files) if early(file, 0)), None)
        if file is None:
            return 0
        low, high = 0, file.size
        while high - low > _GLANCE:
            middle = (low + high) // 2
            low, high = (middle, high) if early(file, middle) else (low, middle)
        lead = min(low, 1)
        above = b""
        for found in self.stamps.header.finditer(self.log.read(file, low - lead, high - low + 64), lead):
            if found.group(1) != above and not self.stamps.is_before(found.group(1), epoch, wall):
                return file.start + low - lead + found.start()
            above = found.group(1)
        return self.record_end(file.start + high)

    def edges(self) -> Dict[str, Any]:
        """Its first and last stamped lines, and where its last whole line ends."""
        if not self.log.files:
            return {}
        oldest, newest = self.log.files[0], self.log.files[-1]
        tail = self._read_chunk(newest, max(newest.size - _GLANCE, 0), _GLANCE)
        first = (self._next_stamp(oldest, 0) or (0, b""))[0]
        last = self.record_start(newest.end - 1) - newest.start
        texts = {"first": self._read(oldest, first, 64), "last": self._read(newest, last, 64)}
        whole = newest.end - len(tail.rpartition(b"\n")[2])
        return dict({name: text.decode("utf-8-sig", "replace") for name, text in texts.items()}, whole=whole)
