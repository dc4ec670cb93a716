"""Each log is read by a worker, which sends back its reader and its spans, most of them packed."""

from __future__ import annotations

import io
import pickle
from collections.abc import Sequence
from dataclasses import fields
from operator import attrgetter
from typing import Any, NamedTuple

from condortop.core.bulk.workers import in_workers
from condortop.core.correlate.model import Model
from condortop.core.correlate.shelf import Packed, Shelf
from condortop.core.evidence.reader import Reader
from condortop.core.evidence.span import Span
from condortop.core.fetch.logs.feed import Feed
from condortop.core.host import LogInfo
from condortop.core.need import Place
from condortop.parsers.record import Record

_SPANS_AT_ONCE = 4000
_RECORD_VALUES = attrgetter(*(field.name for field in fields(Record)))


class Task(NamedTuple):
    feed: Feed
    log: LogInfo
    start: Place


class _Read(NamedTuple):
    reader: bytes
    packed: Packed
    last: float
    """The latest stamp."""


def read_in_workers(model: Model, tasks: Sequence[Task]) -> None:
    """A log that changes while it is read is left to its feed, which knows what to say about that."""
    largest_first = sorted(tasks, key=lambda task: -task.log.size)
    results = in_workers(lambda task: _read(task, model), largest_first)
    by_log = {task.log: read for task, read in results}
    shelf = model.shelf = Shelf()
    for feed, log, _ in tasks:
        if read := by_log.pop(log):
            _take_over(log, read, model, shelf)
            feed.read_elsewhere.add(log)


def _read(task: Task, model: Model) -> _Read | None:
    """In a worker."""
    reader, packed = model.reader(task.log.origin), Packed()
    due = _SPANS_AT_ONCE

    def pack_now_and_then() -> None:
        nonlocal due
        if len(reader.touched) >= due:
            _pack_finished(reader, packed)
            due = 2 * len(reader.touched) + _SPANS_AT_ONCE

    is_whole = task.feed.read_at_once(task.log, task.start, pack_now_and_then)
    del model.readers[task.log.origin]
    if not is_whole:
        return None
    reader.finish()
    _pack_finished(reader, packed)
    pickler = _NotingPickler()
    pickler.dump(reader)
    pickler.dump((list(pickler.spans), list(pickler.records)))
    return _Read(pickler.file.getvalue(), packed, task.log.last)


def _pack_finished(reader: Reader, packed: Packed) -> None:
    """A span that the reader still points to may grow, or be compared with a job's. Any other is finished."""
    spans, reader.touched = reader.touched, {}
    finder = _SpanFinder()
    finder.dump(reader)
    for span in spans:
        if span.job and span not in finder.spans:
            packed.add(span.job, span)
        else:
            reader.touched[span] = None


class _SpanFinder(pickle.Pickler):
    """Finds the spans that an object points to, however deep. Pickling is Python's way to walk an object."""

    def __init__(self) -> None:
        self.spans: set[Span] = set()
        super().__init__(io.BytesIO())

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Span):
            self.spans.add(value)
        return (tuple, ()) if isinstance(value, Span | Record) else NotImplemented


class _NotingPickler(pickle.Pickler):
    """Notes the spans and records that it writes. Objects keep their identity from one `dump` to the next."""

    def __init__(self) -> None:
        self.file = io.BytesIO()
        self.spans: list[Span] = []
        self.records: list[Record] = []
        super().__init__(self.file)

    def reducer_override(self, value: object) -> Any:
        if isinstance(value, Record):
            self.records.append(value)
            return Record, _RECORD_VALUES(value)
        if isinstance(value, Span):
            self.spans.append(value)
        return NotImplemented


def _take_over(log: LogInfo, read: _Read, model: Model, shelf: Shelf) -> None:
    unpickler = pickle.Unpickler(io.BytesIO(read.reader))
    reader: Reader = unpickler.load()
    spans, records = unpickler.load()
    for each in reader, *spans, *records:
        each.origin = log.origin  # and not its copy
    for record in records:
        shelf.the_one(record)
    shelf.put(log.origin, read.packed)
    model.adopt(reader, read.packed.jobs)
    log.last = read.last
