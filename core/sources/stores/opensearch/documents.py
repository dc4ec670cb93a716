"""Putting a log's records back in the order of its files. A store has only each record's time and offset."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import groupby, product
from typing import NamedTuple

from condortop.core.sources.store import Chunk

OUT_OF_ORDER = 2
"""Seconds by which a stamp can step back in a log that many processes write."""
SLACK = 64
"""Bytes by which a record may be shorter in the index than in its file."""
Key = tuple[int, int, bytes]


class Document(NamedTuple):
    """One record. Offsets begin again at each rotation."""

    second: int
    offset: int
    text: bytes
    file: str

    @property
    def key(self) -> Key:
        """The same for a record that was shipped again under the name of a rotated file."""
        return self.second, self.offset, self.text

    @property
    def starts(self) -> tuple[int, int]:
        """Where it may begin. Filebeat gives that, but rsyslog mostly gives the end of its first line."""
        first_line = len(self.text.partition(b"\n")[0]) + 1
        return self.offset, max(self.offset - first_line, 0)

    def follows(self, earlier: Document, slack: int = 0) -> bool:
        """A shipper drops carriage returns and blank lines, so a record can be shorter than it was."""
        slack += earlier.text.count(b"\n") + 3
        pairs = product(earlier.starts, self.starts)
        return any(0 <= start - (before + len(earlier.text) + 1) <= slack for before, start in pairs)


def in_file_order(documents: Iterable[Document], first_second: float) -> list[Document]:
    """By time and offset, except at a rotation and where a stamp steps back. What was shipped twice comes once."""
    by_time = sorted({document.key: document for document in documents}.values())
    ordered: list[Document] = []
    for second, group in groupby(by_time, key=lambda document: document.second):
        records = list(group)
        if records[0].offset == 0 and second > first_second:
            records = _old_file_first(records)
        for document in records:
            place = len(ordered)
            while place and _was_written_first(document, ordered[place - 1]):
                place -= 1
            ordered.insert(place, document)
    return ordered


def _old_file_first(records: list[Document]) -> list[Document]:
    """In the second of a rotation, the new file's records are those that go on from offset 0 without a break."""
    count = 1
    while count < len(records) and records[count].follows(records[count - 1], SLACK):
        count += 1
    return records[count:] + records[:count]


def _was_written_first(document: Document, other: Document) -> bool:
    """An offset that is a little lower is of the same file. One that is far lower is of the next."""
    return document.second - other.second <= OUT_OF_ORDER and other.offset / 2 < document.offset < other.offset


class Chunker:
    """Makes chunks of one log's documents, given in order. A position is a second, a file within it, and an offset."""

    def __init__(self) -> None:
        self.last: Document | None = None
        self._second = self._rotations = 0

    def _position(self, document: Document) -> int:
        if document.second > self._second:
            self._second, self._rotations = document.second, 0
        elif self.last and document.offset < self.last.offset:
            self._rotations += 1
        return (self._second << 8 | self._rotations) << 40 | document.offset

    def chunk(self, document: Document, unbroken: Iterable[range]) -> Chunk:
        """`unbroken` holds the stretches of seconds of which no record is left out."""
        last, position = self.last, self._position(document)
        self.last = document
        adjoins = last is not None and (
            document.follows(last) or any(last.second in seconds and document.second in seconds for seconds in unbroken)
        )
        return Chunk(document.file, position, document.text + b"\n", adjoins, document.second)
