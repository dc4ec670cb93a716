"""Finding a message's shape."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache, cached_property

from condortop.parsers.digits import tells_digits_apart
from condortop.parsers.shapes import (
    complaints,
    daemon,
    gridmanager,
    job_router,
    master,
    negotiator,
    schedd,
    shadow,
    startd,
    starter,
)
from condortop.parsers.shapes.names import FIELD_NAMES
from condortop.parsers.shapes.shape import Shape

OWN_SHAPES = {
    "SchedLog": schedd.SHAPES,
    "ShadowLog": shadow.SHAPES,
    "StartLog": startd.SHAPES,
    "StarterLog": starter.SHAPES,
    "MasterLog": master.SHAPES,
    "NegotiatorLog": negotiator.SHAPES,
    "GridmanagerLog": gridmanager.SHAPES,
    "JobRouterLog": job_router.SHAPES,
}
_SITE_MESSAGE = Shape("site-message", "", "", "error")
_KEY = 8
_MOST_OPENINGS = 20_000
_DIGIT = re.compile("[0-9]")
_GROUP = re.compile(r"\(\?P<(\w+)>")


class ShapeTable:
    """Shapes, in the order in which they are tried, indexed by the letters with which their patterns can begin."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        self.shapes = tuple(shapes)
        self._by_opening: dict[str, tuple[Shape, ...]] = {}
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

    def shape_of(self, text: str, body: int) -> Shape | None:
        """The same, but any other message that tells of a full disk has that shape."""
        return self.find(text, body) or (daemon.DISK_FULL if daemon.NO_SPACE in text[body:] else None)

    def minds_digits(self, text: str, body: int) -> bool:
        """Whether this message with other digits might have another shape."""
        opening = _DIGIT.split(text[body : body + _KEY])[0]
        return any(_can_open(shape, opening) for shape in self._minding_digits)

    @cached_property
    def _minding_digits(self) -> list[Shape]:
        return [shape for shape in self.shapes if tells_digits_apart(shape.pattern)]

    def shape_or_sites(self, text: str, body: int) -> Shape | None:
        """`shape_of`, or else that of a message which a site's own rule looks for."""
        if shape := self.shape_of(text, body):
            return shape
        return _SITE_MESSAGE if any(pattern.search(text[body:]) for pattern in self.site_patterns) else None


def _can_open(shape: Shape, letters: str) -> bool:
    return any(letters.startswith(opening[: len(letters)]) for opening in shape.openings)


@cache
def table_for(kind: str) -> ShapeTable:
    last = complaints.SHAPES if kind in ("ShadowLog", "StarterLog") else []
    return ShapeTable([*OWN_SHAPES.get(kind, ()), *daemon.SHAPES, *last])
