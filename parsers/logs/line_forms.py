"""What follows from the form of a daemon's line, which is its text with all digits made alike.

A log has millions of lines, but only hundreds of forms. So headers, shapes, fields and secrets are found once a form.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cache
from operator import itemgetter

from condortop.parsers.header import header
from condortop.parsers.secrets import may_hold_a_secret
from condortop.parsers.shapes.shape import Shape
from condortop.parsers.shapes.table import ShapeTable

UNSURE = Shape("", "", "unsure")
"""Stands for the shape of a record that must be masked and described by itself."""
_ALIKE = bytes.maketrans(b"0123456789", b"1" * 10)
"""Ones, as a stamp in seconds since the epoch begins with one."""
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 500, 4000

HeaderParts = Callable[[str], tuple[str, ...]]
"""Takes the groups of `header` from a line. Those that it lacks are empty."""
Form = tuple[int, HeaderParts, Shape | None, bool]
"""Where the message starts, the header's parts, the shape, and whether the message may hold another stamp."""


class LineForms(dict[bytes, Form | None]):
    def __init__(self, kind: str, own_format: str, table: ShapeTable) -> None:
        self._header, self._table = header(kind, own_format).match, table

    def of(self, lines: list[str]) -> Iterator[Form | None]:
        """None for a line without a header."""
        return map(self.__getitem__, "\n".join(lines).encode().translate(_ALIKE).split(b"\n"))

    def __missing__(self, key: bytes) -> Form | None:
        if len(key) > _LONGEST_REMEMBERED:
            return self._form(key.decode(), is_worth_a_look=False)
        if len(self) >= _MOST_REMEMBERED:
            self.clear()
        form = self[key] = self._form(key.decode(), is_worth_a_look=True)
        return form

    def _form(self, line: str, is_worth_a_look: bool) -> Form | None:
        found = self._header(line)
        if not found:
            return None
        body = found.end()
        is_sure = is_worth_a_look and not self._table.minds_digits(line, body) and not may_hold_a_secret(line)
        shape = self._table.shape_of(line, body) if is_sure else UNSURE
        if shape and is_sure:
            shape = shape.placed_as_in(line[body:])
        return body, _parts(found.regs[1:]), shape, found[1][:5] in line[body:]


@cache
def _parts(spans: tuple[tuple[int, int], ...]) -> HeaderParts:
    return itemgetter(*(slice(start, end) for start, end in spans))


line_forms = cache(LineForms)
