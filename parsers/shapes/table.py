"""Finding a message's shape."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache

from condortop.parsers.record import MASTER, NEGOTIATOR, SCHED, SHADOW, START, STARTER, Record
from condortop.parsers.shapes import complaints, daemon, master, negotiator, schedd, shadow, startd, starter
from condortop.parsers.shapes.names import FIELD_NAMES
from condortop.parsers.shapes.shape import Shape

OWN_SHAPES = {
    SCHED: schedd.SHAPES,
    SHADOW: shadow.SHAPES,
    START: startd.SHAPES,
    STARTER: starter.SHAPES,
    MASTER: master.SHAPES,
    NEGOTIATOR: negotiator.SHAPES,
}
_SITE_MESSAGE = Shape("site-message", "", "", "error")
_UNSEEN = Shape("", "", "")
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 200, 5000
_KEY = 8
_MOST_OPENINGS = 20_000
_GROUP = re.compile(r"\(\?P<(\w+)>")


class ShapeTable:
    """Shapes, in the order in which they are tried, indexed by the letters with which their patterns can begin."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        self.shapes = tuple(shapes)
        self._by_opening: dict[str, tuple[Shape, ...]] = {}
        self._seen: dict[str, Shape | None] = {}
        self._by_letter: dict[str, list[Shape]] = {}
        self.site_patterns: list[re.Pattern[str]] = []
        """What a site's own rules look for. A line that holds one, and has no shape, is a `site-message`."""
        for shape in self.shapes:
            if unknown := set(_GROUP.findall(shape.pattern)) - FIELD_NAMES:
                raise ValueError(f"the shape {shape.name!r} has the field {unknown.pop()!r}, which FieldName lacks")

    def _candidates(self, opening: str) -> tuple[Shape, ...]:
        """The shapes that a message with these first letters can have."""
        if len(self._by_opening) > _MOST_OPENINGS:
            self._by_opening.clear()
        letter = opening[:1]
        if letter not in self._by_letter:
            self._by_letter[letter] = [shape for shape in self.shapes if _can_open(shape, letter)]
        found = self._by_opening[opening] = tuple(s for s in self._by_letter[letter] if _can_open(s, opening))
        return found

    def find(self, text: str, body: int = 0) -> Shape | None:
        opening = text[body : body + _KEY]
        candidates = self._by_opening.get(opening)
        if candidates is None:
            candidates = self._candidates(opening)
        for shape in candidates:
            if shape.regex.match(text, body):
                return shape
        return None

    def describe(self, records: Iterable[Record]) -> None:
        """`find` for many records. Most messages have been seen before, word for word."""
        seen = self._seen
        for record in records:
            message = record.text[record.body :]
            shape = seen.get(message, _UNSEEN)
            if shape is _UNSEEN:
                shape = self.find(record.text, record.body)
                if shape is None and daemon.NO_SPACE in message:
                    shape = daemon.DISK_FULL
                if len(message) <= _LONGEST_REMEMBERED:
                    seen[message] = shape
            if shape:
                record.shape = shape
            elif self.site_patterns and any(pattern.search(message) for pattern in self.site_patterns):
                record.shape = _SITE_MESSAGE
        if len(seen) > _MOST_REMEMBERED:
            seen.clear()


def _can_open(shape: Shape, letters: str) -> bool:
    return any(letters.startswith(opening[: len(letters)]) for opening in shape.openings)


@cache
def table_for(kind: str) -> ShapeTable:
    last = complaints.SHAPES if kind in (SHADOW, STARTER) else []
    return ShapeTable([*OWN_SHAPES.get(kind, ()), *daemon.SHAPES, *last])
