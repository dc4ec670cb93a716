"""What nearly every answer needs loaded or compiled. The model does it while it waits for the hosts."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.diagnose.rulebook import rulebook
from condortop.core.evidence.reader import OF_EVERY_RUN
from condortop.parsers.header import header
from condortop.parsers.record import SCHED, SHADOW, START, STARTER
from condortop.parsers.shapes.table import table_for


def warm_up() -> Iterator[object]:
    """In small steps, so that a host's answer need not wait. What is needed first comes first."""
    yield header("", "")
    for kind in SCHED, SHADOW, START, STARTER:
        yield header(kind, "")
        table = table_for(kind)
        for shape in table.shapes:
            if shape.name in OF_EVERY_RUN:
                yield table.find(shape.example)
    yield rulebook()
