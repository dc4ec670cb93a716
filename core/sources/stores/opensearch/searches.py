"""Needs as searches. Every place becomes a whole second, and errs towards bringing more."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from condortop.core.need import After, At, Before, Earliest, Edge, Latest, Moved, Place, Stamp, Time
from condortop.core.sources.stores.opensearch import words
from condortop.core.sources.stores.opensearch.catalog import ShippedHost, ShippedLog
from condortop.core.sources.stores.opensearch.dispatcher import Json, Task, together
from condortop.core.sources.stores.opensearch.documents import Document
from condortop.core.sources.stores.opensearch.settings import Fields
from condortop.parsers.record import REACH
from condortop.remote.errors import SourceError

FOR_EVER = 1 << 33
PAGE = 5000
_GLANCE = 8
"""The first page where one record is looked for. A hit may fail our own check, so one would not do."""
_MOST_COUNTED = 500
"""A move by more lines than this goes by the log's usual pace."""
_SAME_FILE = 900
"""Seconds within which records with near offsets are taken to be near each other."""
_ROTATION = 5
_WINDOWS_A_SEARCH = 80

DocumentsByLog = dict[ShippedLog, list[Document]]


class Selection(NamedTuple):
    """Records from one second to another, both included."""

    low: int
    high: int
    texts: tuple[str, ...] = ()
    context: bool = False
    most: int | None = None


class Searches:
    def __init__(self, fields: Fields, expensive_queries: bool) -> None:
        self._fields, self._expensive_queries = fields, expensive_queries

    def seconds_of(self, log: ShippedLog, start: Place, end: Place) -> Task[tuple[int, int]]:
        low, high = yield from together([self.second_of(log, start, -1), self.second_of(log, end, 1)])
        return low, high

    def second_of(self, log: ShippedLog, place: Place, side: int) -> Task[int]:
        """The first second of a start (`side` is -1), or the last second of an end (1)."""
        lag = log.owner.lag if side > 0 else 0
        match place:
            case Edge.START:
                return 0
            case Edge.END:
                return FOR_EVER
            case At():
                return int(place.stamp) + lag
            case Stamp() | Time():
                return math.ceil(place.seconds) - 1 + lag if side > 0 else int(place.seconds)
            case Latest() | Earliest():
                seconds = yield from together([self.second_of(log, each, side) for each in place.places])
                return max(seconds) if isinstance(place, Latest) else min(seconds)
        anchor = yield from self.second_of(log, place.place, side)
        match place:
            case Before():
                return (yield from self._nth(log, anchor if side > 0 else anchor - 1, -1, place.texts))
            case After():
                return (yield from self._nth(log, anchor + 1 if side > 0 else anchor, 1, place.texts))
            case Moved() if abs(place.lines) > _MOST_COUNTED:
                pace = (log.info.last + 1 - log.info.first) / sum(log.counts.values())
                second = int(min(max(anchor, log.info.first), log.info.last) + place.lines * pace)
                return second if second > log.info.first else 0
            case Moved():
                step = 1 if place.lines > 0 else -1
                return (yield from self._nth(log, anchor + step if step == side else anchor, place.lines, ()))

    def _nth(self, log: ShippedLog, start: int, count: int, texts: tuple[str, ...]) -> Task[int]:
        """The second of the record that is so many on from a second, or back if below 0. Else the log's edge."""
        backwards = count < 0
        selection = Selection(0, start, texts) if backwards else Selection(start, FOR_EVER, texts)
        found: list[Document] = []

        def take(page: DocumentsByLog) -> bool:
            found.extend(page.get(log, ()))
            return len(found) < abs(count)

        if selection.high >= log.info.first and selection.low < FOR_EVER:
            yield from self.pages([log], selection, take, backwards, size=_GLANCE if texts else abs(count))
        if len(found) < abs(count):
            return 0 if backwards else FOR_EVER
        return found[abs(count) - 1].second

    def pages(
        self,
        logs: Sequence[ShippedLog],
        selection: Selection,
        take: Callable[[DocumentsByLog], bool],
        backwards: bool = False,
        size: int | None = None,
    ) -> Task[bool]:
        """Gives each page to `take` for as long as that returns True. Returns whether all were given."""
        filters = [*self._of_logs(logs), self._between(selection.low, selection.high)]
        if selection.texts:
            filters.append(words.query(self._fields.message, selection.texts, self._expensive_queries))
        body = self._body({"bool": {"filter": filters}}, backwards, size or PAGE)
        while True:
            (answer,) = yield [body]
            hits = _hits(answer)
            goes_on = take(self._documents(hits, logs, selection.texts))
            if len(hits) < body["size"]:
                return True
            if not goes_on:
                return False
            body = {**body, "search_after": hits[-1]["sort"], "size": min(body["size"] * 16, PAGE)}

    def read(self, logs: Sequence[ShippedLog], selection: Selection) -> Task[tuple[DocumentsByLog, bool]]:
        """The records, and whether the middle was left out because there were too many."""
        found: DocumentsByLog = defaultdict(list)
        most = selection.most or FOR_EVER
        left = 0

        def take(page: DocumentsByLog) -> bool:
            nonlocal left
            for log, documents in page.items():
                found[log] += documents
                left -= len(documents)
            return left > 0

        left = half = (most + 1) // 2
        size = min(max(half, _GLANCE), PAGE)
        whole = yield from self.pages(logs, selection, take, size=size)
        if not whole and most > 1:
            left = half
            reached = max(documents[-1].second for documents in found.values())
            whole = yield from self.pages(logs, selection._replace(low=reached), take, backwards=True, size=size)
        if selection.context:
            whole = (yield from self._add_context(found, most // 64)) and whole
        return found, not whole

    def _add_context(self, found: DocumentsByLog, most_windows: int) -> Task[bool]:
        windows = [window for log, documents in found.items() for window in self._windows(log, documents)]
        fits = len(windows) <= most_windows + 2
        if not fits:
            windows = windows[: most_windows // 2 + 1] + windows[-most_windows // 2 - 1 :]
        bodies = [
            self._body({"bool": {"should": windows[first : first + _WINDOWS_A_SEARCH]}}, False, PAGE)
            for first in range(0, len(windows), _WINDOWS_A_SEARCH)
        ]
        logs = list(found)
        while bodies:
            answers = yield bodies
            pages = [(body, _hits(answer)) for body, answer in zip(bodies, answers, strict=True)]
            for _, hits in pages:
                for log, documents in self._documents(hits, logs, ()).items():
                    found[log] += documents
            bodies = [{**body, "search_after": hits[-1]["sort"]} for body, hits in pages if len(hits) == PAGE]
        return fits

    def _windows(self, log: ShippedLog, hits: list[Document]) -> Iterator[Json]:
        """For each bunch of hits, the records within reach of them, also across a rotation."""
        bunches: list[list[Document]] = []
        for hit in sorted(hits):
            last = bunches[-1][-1] if bunches else None
            if last and 0 <= hit.offset - last.offset <= 2 * REACH and hit.second - last.second <= _SAME_FILE:
                bunches[-1].append(hit)
            else:
                bunches.append([hit])
        for first, last in ((bunch[0], bunch[-1]) for bunch in bunches):
            near = [
                self._between(first.second - _SAME_FILE, last.second + _SAME_FILE),
                {
                    "range": {
                        self._fields.offset: {"gte": first.offset - REACH, "lte": last.offset + len(last.text) + REACH}
                    }
                },
            ]
            in_next_file = [
                self._between(last.second, last.second + _ROTATION),
                {"range": {self._fields.offset: {"lte": REACH}}},
            ]
            either = [{"bool": {"filter": near}}, {"bool": {"filter": in_next_file}}]
            if first.offset < REACH:
                either.append(self._between(first.second - _ROTATION, first.second))
            yield {"bool": {"filter": self._of_logs([log]), "should": either, "minimum_should_match": 1}}

    def newest_of_each(self, logs: Sequence[ShippedLog]) -> Task[dict[ShippedHost, list[Document]]]:
        """One record of each host that has any of these logs."""
        newest = self._body({"bool": {"filter": self._of_logs(logs)}}, True, 1)
        query = newest.pop("query")
        # Not `collapse`, which fails if any index under the pattern lacks the field.
        by_host = {"field": self._fields.host, "size": len({log.owner for log in logs})}
        hosts = {"terms": by_host, "aggs": {"newest": {"top_hits": newest}}}
        (answer,) = yield [{"size": 0, "query": query, "aggs": {"hosts": hosts}}]
        hits = [hit for bucket in answer["aggregations"]["hosts"]["buckets"] for hit in _hits(bucket["newest"])]
        return {log.owner: documents for log, documents in self._documents(hits, logs, ()).items()}

    def _of_logs(self, logs: Iterable[ShippedLog]) -> list[Json]:
        hosts, paths = {log.owner.name for log in logs}, {path for log in logs for path in log.counts}
        return [{"terms": {self._fields.host: sorted(hosts)}}, {"terms": {self._fields.path: sorted(paths)}}]

    def _between(self, low: int, high: int) -> Json:
        limits = {"gte": max(low, 0) * 1000, "lt": (high + 1) * 1000, "format": "epoch_millis"}
        return {"range": {self._fields.time: limits}}

    def _body(self, query: Json, backwards: bool, size: int) -> Json:
        """Many records share a time, so paging by time alone would lose some.

        A pattern may also match an index of something else, which can be sorted only with `unmapped_type`.
        """
        fields, order = self._fields, "desc" if backwards else "asc"
        sort: list[Json] = [{fields.time: {"order": order, "numeric_type": "date", "unmapped_type": "date"}}]
        for name, kind in (fields.offset, "long"), (fields.host, "keyword"), (fields.path, "keyword"):
            sort.append({name: {"order": order, "unmapped_type": kind}})
        return {"query": query, "sort": sort, "size": size, "_source": [fields.message]}

    def _documents(self, hits: list[Json], logs: Sequence[ShippedLog], texts: tuple[str, ...]) -> DocumentsByLog:
        by_place = {(log.owner.name, path): log for log in logs for path in log.counts}
        found: DocumentsByLog = defaultdict(list)
        for hit in hits:
            milliseconds, offset, host, path = hit["sort"]
            text = _value(hit.get("_source", {}), self._fields.message)
            if not isinstance(text, str):
                raise SourceError(f"the field {self._fields.message} is missing in a record of {path} on {host}")
            log = by_place.get((host, path))
            if log and (not texts or words.holds(texts)(text)):
                file = path.replace("\\", "/").rpartition("/")[2]
                data = text.rstrip("\n").encode(errors="replace")
                found[log].append(Document(milliseconds // 1000, offset, data, file))
        return found


def _hits(answer: Json) -> list[Json]:
    return list(answer.get("hits", {}).get("hits", ()))


def _value(source: Any, name: str) -> object:
    """A name such as event.original may stand for nested objects, or be one key."""
    if not isinstance(source, dict):
        return None
    if name in source:
        return source[name]
    outer, _, rest = name.partition(".")
    return _value(source.get(outer), rest)
