"""Putting a log's records back in the order of its files. A store has only each record's time and offset."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable
from typing import NamedTuple

from condortop.core.sources.store import Chunk

OUT_OF_ORDER = 2
"""Seconds by which a stamp can step back in a log that many processes write."""


class Document(NamedTuple):
    """One record. Offsets begin again at each rotation, so it takes both numbers to tell it from the others."""

    second: int
    offset: int
    text: bytes
    file: str

    @property
    def key(self) -> tuple[int, int]:
        return self.second, self.offset

    @property
    def starts(self) -> tuple[int, int]:
        """Where it may begin. Filebeat gives that, but rsyslog gives the end of its first line, except at 0."""
        first_line = len(self.text.partition(b"\n")[0]) + 1
        return self.offset, max(self.offset - first_line, 0)

    def follows(self, earlier: Document, slack: int = 0) -> bool:
        """A shipper drops carriage returns and blank lines, so a record can be shorter than it was."""
        slack += earlier.text.count(b"\n") + 3
        pairs = zip(earlier.starts, self.starts, strict=True)
        return any(0 <= start - (before + len(earlier.text) + 1) <= slack for before, start in pairs)


def in_file_order(documents: Iterable[Document], first_second: float) -> list[Document]:
    """By time and offset, except where offsets show that a record followed another. What was shipped twice comes once.

    That matters in the second of a rotation, and where a stamp steps back.
    """
    ordered = sorted({document.key: document for document in documents}.values())
    following: dict[tuple[int, int], Document] = {}
    for index, document in enumerate(ordered):
        if index and document.follows(ordered[index - 1]) and ordered[index - 1].key not in following:
            following[ordered[index - 1].key] = document
            continue
        for second in range(document.second - OUT_OF_ORDER, document.second + OUT_OF_ORDER + 1):
            below = bisect_left(ordered, (second, document.offset)) - 1
            if below >= 0 and ordered[below].second == second and document.follows(ordered[below]):
                following.setdefault(ordered[below].key, document)
                break
    followers = {document.key for document in following.values()}

    def rotated_first(document: Document) -> tuple[int, bool, int]:
        opens_a_file = document.offset == 0 and document.second > first_second
        return document.second, opens_a_file, document.offset

    result = []
    for leader in sorted((document for document in ordered if document.key not in followers), key=rotated_first):
        result.append(leader)
        while result[-1].key in following:
            result.append(following[result[-1].key])
    return result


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
