"""A message shape: one row of a daemon's table."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.shapes.openings import openings

_PLACEHOLDERS = {
    "<job>": r"(?P<job>\d{1,12}\.\d{1,9})",
    "<pid>": r"(?P<pid>\d{1,10})",
    "<code>": r"(?P<code>-?\d{1,12})",
    "<signal>": r"(?P<signal>-?\d{1,12})",
    "<count>": r"(?P<count>\d{1,12})",
    "<address>": r'"?(?P<address><[^>]*>)"?(?:#\S*)?',
    "<slot>": r"(?P<slot>[^\s<\"]+)",
    "<reason>": r"(?P<reason>(?s:.*))",
}
_PLACEHOLDERS["<match>"] = rf"(?:{_PLACEHOLDERS['<slot>']} )?{_PLACEHOLDERS['<address>']}(?: for (?P<owner>[^\s,)]+))?"
_CLASS_OR_SPACES = re.compile(r"\\.|\[(?:\\.|[^\]\\])*\]| +\??")
_PLAIN_WORD = re.compile(r"[\w:]+(?= )")
_Spans = tuple[tuple[str, int, int], ...]
"""Each field with its start and end."""


@dataclass(eq=False)
class Shape:
    name: ShapeName
    """What it means. Several wordings may share a name."""
    pattern: str
    """Matched at the start of the message, after placeholders are filled in. A space matches any white space."""
    example: str
    tone: Literal["", "error", "routine", "gap"] = ""
    """`error`, or `routine` for a line that only sounds like one."""

    def __post_init__(self) -> None:
        self.places: dict[str, slice] | None = None
        """Where its fields lie in a record's message, if that is known without matching."""

    @cached_property
    def fields(self) -> frozenset[str]:
        return frozenset(self.regex.groupindex)

    @cached_property
    def source(self) -> str:
        """The pattern as a plain regular expression."""
        pattern = re.sub(r"(?<!\?P)<\w+>", lambda found: _PLACEHOLDERS[found[0]], self.pattern)
        return _CLASS_OR_SPACES.sub(_white_space, pattern)

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.source)

    @cached_property
    def openings(self) -> tuple[str, ...]:
        """Every message of this shape begins with one of these."""
        word = _PLAIN_WORD.match(self.pattern)
        return (word[0],) if word and "|" not in self.pattern else tuple(openings(self.source))

    def placed_as_in(self, message: str) -> Shape:
        """This shape, for the lines whose fields lie just where this one's do."""
        found = self.regex.match(message)
        return _placed(self, tuple((field, *found.span(field)) for field in self.regex.groupindex) if found else ())


class _PlacedShape(Shape):
    def __init__(self, shape: Shape, spans: _Spans) -> None:
        self.name, self.pattern, self.example, self.tone = shape.name, shape.pattern, shape.example, shape.tone
        self.places = {field: slice(start, end) for field, start, end in spans}


@lru_cache(maxsize=4000)
def _placed(shape: Shape, spans: _Spans) -> Shape:
    return _PlacedShape(shape, spans)


def _white_space(found: re.Match[str]) -> str:
    """A space takes a whole run of white space. Beside `.*` it would else try every way to share a long run."""
    if not found[0].startswith(" "):
        return found[0]
    pattern = found.string
    opening = "" if pattern[found.start() - 1].isalnum() else r"(?<!\s)"
    closing = "" if pattern[found.end() : found.end() + 1].isalnum() else r"(?!\s)"
    run = rf"{opening}\s+{closing}"
    return f"(?:{run})?" if found[0].endswith("?") else run


def error(name: ShapeName, pattern: str, example: str) -> Shape:
    """A shape whose lines are shown as errors."""
    return Shape(name, pattern, example, "error")
