"""The store of one host whose logs were shipped to OpenSearch."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from condortop.core.host import Host, LogInfo
from condortop.core.need import END_OF_LOG, MOST_LINES, Need, Place
from condortop.core.sources.store import Chunk, Listener, Reads, Store
from condortop.core.sources.stores.opensearch.catalog import ShippedLog
from condortop.core.sources.stores.opensearch.dispatcher import Task
from condortop.core.sources.stores.opensearch.documents import (
    OUT_OF_ORDER,
    SLACK,
    Chunker,
    Document,
    Key,
    in_file_order,
)
from condortop.core.sources.stores.opensearch.index import Index
from condortop.core.sources.stores.opensearch.searches import FOR_EVER, Selection

PATIENCE = 10
"""Seconds for which records wait for one before them. Each shard shows new records in its own time."""
_MANY_NEEDS = 16
_RECORDS_A_NEED = 100
"""Meeting one need costs about as much as reading so many records."""


@dataclass
class _Held:
    """What has come of one log."""

    documents: dict[Key, Document] = field(default_factory=dict)
    """Its excerpts; once it streams, the records that wait to be given."""
    unbroken: list[range] = field(default_factory=list)
    chunker: Chunker = field(default_factory=Chunker)
    asked: set[Selection] = field(default_factory=set)
    needs: int = 0
    limit: int = FOR_EVER
    """The last second from which needs are met. The stream takes over there."""
    start: int = 0
    version: int = -1
    """Of the log, when its stream last asked."""
    reading: bool = False
    waiting_since: float | None = None


class OpenSearchStore(Store):
    dates_chunks = True

    def __init__(self, index: Index, host: Host, reads: Reads, follow: bool) -> None:
        super().__init__(host, reads, follow)
        self._index = index
        self._held: dict[LogInfo, _Held] = defaultdict(_Held)
        self._listing = self._caught_up = False
        self._unanswered = 0
        self._listener: Listener | None = None

    @property
    def busy(self) -> bool:
        return not self.listed or (self._unanswered > 0 and not self._listener)

    def keep_up(self) -> None:
        if not self._listing:
            self._listing = True
            self._index.when_listed(self._take_listing)

    def _take_listing(self) -> None:
        self.logs = {path: log for path, log in self.host.logs.items() if self.reads(log)}
        if self.follow:
            for log in self.logs.values():
                self._held[log].limit = int(log.last)
        self.now, self.listed = self._index.now, True

    def ask(self, log: LogInfo, needs: Sequence[Need], exactly: bool) -> None:
        shipped, held = self._index.catalog.logs[log.origin], self._held[log]
        held.needs += len(needs)
        many = held.needs >= _MANY_NEEDS and sum(shipped.counts.values()) <= held.needs * _RECORDS_A_NEED
        if many and not exactly:
            needs = [Need(log.origin, most=None)]
        for need in needs:
            self._unanswered += 1
            self._index.start(self._meet(shipped, need))

    def holds_whole(self, log: LogInfo) -> bool:
        return Selection(0, FOR_EVER) in self._held[log].asked

    def _meet(self, log: ShippedLog, need: Need) -> Task[None]:
        searches, held = self._index.searches, self._held[log.info]
        low, high = yield from searches.seconds_of(log, need.start, need.end)
        selection = Selection(low, high, need.texts, need.context and bool(need.texts), need.most)
        if selection in held.asked or low > high or high < log.info.first or low > log.info.last:
            self._unanswered -= 1
        else:
            held.asked.add(selection)
            self._index.read(log, selection, partial(self._take_excerpts, log.info, selection))

    def _take_excerpts(self, log: LogInfo, selection: Selection, documents: list[Document], cut: bool) -> None:
        held = self._held[log]
        before = len(held.documents), len(held.unbroken)
        held.documents.update((document.key, document) for document in documents if document.second <= held.limit)
        if documents and not selection.texts and not cut:
            held.unbroken.append(range(selection.low, selection.high + 1))
        if before != (len(held.documents), len(held.unbroken)):
            self.changed.add(log.origin.path)
        if cut and documents and selection.most == MOST_LINES:
            self.cut.add(log.origin.name)
        self._unanswered -= 1

    def excerpts(self, log: LogInfo) -> Iterator[Chunk]:
        held = self._held[log]
        held.chunker = Chunker()
        for document in in_file_order(held.documents.values(), log.first):
            yield held.chunker.chunk(document, held.unbroken)

    def stream(self, starts: Mapping[str, Place], later: str, listener: Listener) -> None:
        """A log that appears later is given if the view reads its kind, which makes `later` needless here."""
        self._listener = listener
        for path, place in starts.items():
            held = self._held[self.logs[path]]
            held.documents, held.reading = {}, True
            self._unanswered += 1
            self._index.start(self._begin_stream(self._index.catalog.logs[self.logs[path].origin], place))
        if self.follow:
            self._index.watch(self._look)
        self._note_caught_up()

    def _begin_stream(self, log: ShippedLog, place: Place) -> Task[None]:
        held = self._held[log.info]
        held.start = held.limit
        if place != END_OF_LOG:
            held.start = yield from self._index.searches.second_of(log, place, -1)
        self._read_on(log)

    def _look(self) -> None:
        """The index has been listed anew."""
        for path, info in self.host.logs.items():
            if self.reads(info):
                self.logs[path] = info
                log, held = self._index.catalog.logs[info.origin], self._held[info]
                if not held.reading and (held.version != log.version or held.documents):
                    self._unanswered += 1
                    self._read_on(log)

    def _read_on(self, log: ShippedLog) -> None:
        held = self._held[log.info]
        last = held.chunker.last
        low = max(last.second - OUT_OF_ORDER, held.start) if last else held.start
        held.reading, held.version = True, log.version
        self._index.stream(log, low, partial(self._take_page, log.info))

    def _take_page(self, log: LogInfo, documents: list[Document], more: bool) -> None:
        held, listener = self._held[log], self._listener
        held.documents.update((document.key, document) for document in documents)
        if listener:
            self._give(log, listener, more)
        if not more:
            held.reading = False
            self._unanswered -= 1
            self._note_caught_up()

    def _give(self, log: LogInfo, listener: Listener, more: bool) -> None:
        held = self._held[log]
        last = held.chunker.last
        if last:
            held.documents[last.key] = last
        ordered = in_file_order(held.documents.values(), log.first)
        waiting = ordered[ordered.index(last) + 1 :] if last else ordered
        held.documents = {document.key: document for document in waiting}
        for document in waiting:
            if more and document.second >= waiting[-1].second - OUT_OF_ORDER:  # the next page may go before it
                break
            if last and last.second >= held.start and not document.follows(last, SLACK):
                if self._waits(log, document):
                    break
                if document.offset:
                    listener.gap(log)
            listener.chunk(log, held.chunker.chunk(document, [range(held.start, FOR_EVER)]), more=False)
            del held.documents[document.key]
            last, held.waiting_since = document, None

    def _waits(self, log: LogInfo, document: Document) -> bool:
        """Whether records before this one may yet come. After a rotation no offset tells, so the wait is short."""
        held = self._held[log]
        if not self.follow or not self._caught_up:
            return False
        held.waiting_since = held.waiting_since or time.monotonic()
        return time.monotonic() - held.waiting_since < (PATIENCE if document.offset else PATIENCE / 5)

    def _note_caught_up(self) -> None:
        if self._listener and not self._unanswered and not self._caught_up:
            self._caught_up = True
            self._listener.caught_up(lost=False)

    def close(self) -> None:
        self._listener = None
        self._index.unwatch(self._look)
