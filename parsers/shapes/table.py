"""Finding a message's shape."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache

from condortop.parsers.record import MASTER, NEGOTIATOR, SCHED, SHADOW, START, STARTER, Record
from condortop.parsers.shapes import daemon, master, negotiator, schedd, shadow, startd, starter
from condortop.parsers.shapes.shape import Shape

OWN_SHAPES = {
    SCHED: schedd.SHAPES,
    SHADOW: shadow.SHAPES,
    START: startd.SHAPES,
    STARTER: starter.SHAPES,
    MASTER: master.SHAPES,
    NEGOTIATOR: negotiator.SHAPES,
}
_KEY = 4


class Table:
    """Shapes by their first letters, which every wording of one row must share with its example."""

    def __init__(self, shapes: Iterable[Shape]) -> None:
        self._by_opening: dict[str, list[Shape]] = {}
        for shape in shapes:
            self._by_opening.setdefault(shape.example[:_KEY], []).append(shape)

    def find(self, text: str, body: int = 0) -> Shape | None:
        candidates = self._by_opening.get(text[body : body + _KEY], ())
        return next((shape for shape in candidates if shape.regex.match(text, body)), None)

    def describe(self, records: Iterable[Record]) -> None:
        """`find` for many records, without a call for each."""
        by_opening = self._by_opening
        for record in records:
            text, body = record.text, record.body
            for shape in by_opening.get(text[body : body + _KEY], ()):
                if shape.regex.match(text, body):
                    record.shape = shape
                    break
            else:
                if daemon.NO_SPACE in text:
                    record.shape = daemon.DISK_FULL


@cache
def table_for(kind: str) -> Table:
    return Table([*OWN_SHAPES.get(kind, ()), *daemon.SHAPES])
