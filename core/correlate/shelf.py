"""Spans that are finished, packed small until they are wanted."""

from __future__ import annotations

import marshal
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from operator import attrgetter
from typing import Any

from condortop.core.blocks import Blocks
from condortop.core.correlate.clocks.anchors import ExactStart, exact_starts
from condortop.core.evidence.span import Role, Span
from condortop.parsers.record import Origin, Record
from condortop.parsers.shapes.shape import Shape

Row = tuple[Any, ...]
"""A record's own fields, and the number of its `Common`."""
Common = tuple[str, int, int, str | None, Shape | None]
"""What many records of a log share: the file, `at` minus `position`, `body`, the slot and the shape."""
_ROLES = list(Role)
_SPANS_A_LOG = 1 << 32
_CONTENT = attrgetter("time", "text", "kind", "given")
"""Several records can be made of one ad, and they share its position."""
_PLAIN_MARSHAL = 2
"""The last version that does not look for repeated objects, which takes a third of its time."""


class CommonNumbers(dict[Common, int]):
    """Gives each `Common` the next number when it is first looked up."""

    def __missing__(self, common: Common) -> int:
        number = self[common] = len(self)
        return number


def rows_of(records: Iterable[Record], numbers: CommonNumbers) -> list[Row]:
    return [
        (r.position, r.time, r.text, r.pid, r.job, r.given, numbers[r.file, r.at - r.position, r.body, r.slot, r.shape])
        for r in records
    ]


def records_of(rows: Iterable[Row], origin: Origin, commons: Sequence[Common]) -> list[Record]:
    records, new = [], object.__new__
    for row in rows:
        r = new(Record)  # twice as fast as calling Record
        r.position, r.time, r.text, r.pid, r.job, r.given, number = row
        r.file, shift, r.body, r.slot, r.shape = commons[number]
        r.origin, r.at = origin, r.position + shift
        records.append(r)
    return records


class Packed:
    """Spans of one log."""

    def __init__(self) -> None:
        self._jobs = bytearray()
        self.blocks = Blocks()
        self.commons = CommonNumbers()
        self._start_spans, self._start_positions, self._start_stamps = array("q"), array("q"), array("d")

    def add(self, job: str, span: Span) -> None:
        """Its `lines` are not kept."""
        records = list(span.marks)
        for end in span.first, span.last:
            if end not in records:
                records.append(end)
        places = records.index(span.first), records.index(span.last), len(span.marks)
        facts = job, span.pid, span.slot, span.owner, span.closed
        values = _ROLES.index(span.role), facts, places, rows_of(records, self.commons)
        number = self.blocks.add(marshal.dumps(values, _PLAIN_MARSHAL))
        self._jobs += f"{job}\0".encode()
        for start in exact_starts(span):
            self._start_spans.append(number)
            self._start_positions.append(start.position)
            self._start_stamps.append(start.time)

    @property
    def jobs(self) -> list[str]:
        """The job id of each span."""
        return self._jobs.decode().split("\0")[:-1]

    def exact_starts(self, origin: Origin) -> Iterator[ExactStart]:
        jobs = map(self.jobs.__getitem__, self._start_spans)
        return zip(repeat(origin), jobs, self._start_positions, self._start_stamps)


class Shelf:
    def __init__(self) -> None:
        self._logs: list[tuple[Origin, Packed, list[Common]]] = []
        self._places: dict[str, list[int]] = defaultdict(list)
        """By job id. Each holds the number of a log and that of a span in it."""
        self._in_use: dict[Origin, dict[int, Record]] = defaultdict(dict)
        """For each log and position, the one copy of that record that may be kept."""

    def put(self, origin: Origin, packed: Packed) -> None:
        for place, job_id in enumerate(packed.jobs, len(self._logs) * _SPANS_A_LOG):
            self._places[job_id].append(place)
        self._logs.append((origin, packed, list(packed.commons)))

    def logs_of(self, job_id: str) -> list[Origin]:
        return [self._logs[place // _SPANS_A_LOG][0] for place in self._places.get(job_id, ())]

    def exact_starts(self) -> Iterator[ExactStart]:
        for origin, packed, _ in self._logs:
            yield from packed.exact_starts(origin)

    def the_one(self, record: Record) -> Record:
        """Rules tell records apart by identity, so of a line's copies only the first may be used."""
        first = self._in_use[record.origin].setdefault(record.position, record)
        return first if first is record or _CONTENT(first) == _CONTENT(record) else record

    def use(self, spans: Iterable[Span]) -> None:
        """Replace each record of these spans with `the_one` of its line."""
        for span in spans:
            span.first, span.last = self.the_one(span.first), self.the_one(span.last)
            span.marks = list(map(self.the_one, span.marks))

    def copies(self, job_id: str) -> list[Span]:
        """A job's spans, made anew. They are for work whose result does not hold on to them."""
        return [self._unpack(place) for place in self._places.get(job_id, ())]

    def spans(self, job_id: str) -> list[Span]:
        """The same, with records that are safe to keep and to compare."""
        spans = self.copies(job_id)
        self.use(spans)
        return spans

    def _unpack(self, place: int) -> Span:
        log, number = divmod(place, _SPANS_A_LOG)
        origin, packed, commons = self._logs[log]
        role, facts, (first, last, marks), rows = marshal.loads(packed.blocks[number])
        job, pid, slot, owner, closed = facts
        records = records_of(rows, origin, commons)
        return Span(origin, _ROLES[role], records[first], records[last], job, pid, slot, owner, closed, records[:marks])
