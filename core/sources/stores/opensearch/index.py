"""One index, as the stores of all its hosts share it. What many of them ask alike is searched for once."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Callable

from condortop.core.need import MOST_LINES
from condortop.core.sources.stores.opensearch.catalog import Catalog, ShippedHost, ShippedLog
from condortop.core.sources.stores.opensearch.dispatcher import Dispatcher, Task
from condortop.core.sources.stores.opensearch.documents import Document
from condortop.core.sources.stores.opensearch.searches import FOR_EVER, DocumentsByLog, Searches, Selection
from condortop.core.sources.stores.opensearch.settings import Fields
from condortop.parsers.record import MASTER, NEGOTIATOR, SCHED, SHADOW, START

Receiver = Callable[[list[Document], bool], None]
Readers = list[tuple[ShippedLog, Receiver]]
_FRESH = 5
"""Seconds for which a listing does for a view that opens."""
_LATEST_ARRIVAL = 900
"""A record that is shipped later than this after its time is noticed only when its log gets another."""
_HOSTS_A_SAMPLE = 5000


class Index:
    def __init__(
        self,
        fields: Fields,
        expensive_queries: bool,
        dispatcher: Dispatcher,
        on_hosts: Callable[[list[ShippedHost]], None],
    ) -> None:
        self.catalog, self.searches = Catalog(fields, expensive_queries), Searches(fields, expensive_queries)
        self.start = dispatcher.start
        self._dispatcher, self._on_hosts = dispatcher, on_hosts
        dispatcher.before_sending = self._start_shared
        self._reads: dict[Selection, Readers] = defaultdict(list)
        self._streams: dict[int, Readers] = defaultdict(list)
        self._watchers: list[Callable[[], None]] = []
        self._after_listing: list[Callable[[], None]] = []
        self._listing = False
        self._listed = 0.0

    @property
    def now(self) -> float:
        """The time of the newest record, unless a wrong clock has put that in the future."""
        clock = time.time()
        if any(log.info.first <= clock for log in self.catalog.logs.values()):
            return min(self.catalog.newest, clock)
        return self.catalog.newest

    def when_listed(self, then: Callable[[], None]) -> None:
        if self._listed and time.monotonic() - self._listed < _FRESH:
            then()
        else:
            self._after_listing.append(then)
            self.list_anew()

    def watch(self, look: Callable[[], None]) -> None:
        """`look` is called after each listing."""
        self._watchers.append(look)

    def unwatch(self, look: Callable[[], None]) -> None:
        self._watchers = [each for each in self._watchers if each != look]

    @property
    def watched(self) -> bool:
        return bool(self._watchers)

    def list_anew(self) -> None:
        if not self._listing:
            self._listing = True
            self.start(self._list())

    def _list(self) -> Task[None]:
        since = 0
        if self.catalog.logs:  # the same start for a while, so that a log's count changes only with new records
            since = int(self.now // _LATEST_ARRIVAL - 1) * _LATEST_ARRIVAL
        hosts = yield from self.catalog.update(since)
        for first in range(0, len(hosts), _HOSTS_A_SAMPLE):
            yield from self._learn_zones(hosts[first : first + _HOSTS_A_SAMPLE])
        self._listing, self._listed = False, time.monotonic()
        self._on_hosts(hosts)
        waiting, self._after_listing = self._after_listing, []
        for then in *waiting, *self._watchers:
            then()

    def _learn_zones(self, hosts: list[ShippedHost]) -> Task[None]:
        kinds = SCHED, SHADOW, START, MASTER, NEGOTIATOR
        logs = [self.catalog.logs[log.origin] for each in hosts for log in each.host.logs_of(*kinds)]
        if logs:
            newest = yield from self.searches.newest_of_each(logs)
            for host, documents in newest.items():
                host.learn_zone(documents, self.catalog.fields.time)

    def read(self, log: ShippedLog, selection: Selection, receiver: Receiver) -> None:
        """The receiver gets the records, and whether some were left out."""
        self._reads[selection].append((log, receiver))
        self._dispatcher.send_soon()

    def stream(self, log: ShippedLog, low: int, receiver: Receiver) -> None:
        """The receiver gets each page from this second on, and whether another follows."""
        self._streams[low].append((log, receiver))
        self._dispatcher.send_soon()

    def _start_shared(self) -> None:
        reads, self._reads = self._reads, defaultdict(list)
        streams, self._streams = self._streams, defaultdict(list)
        for selection, readers in reads.items():
            # A limit of its own is meant for one log, and another log must not use it up.
            if selection.most in (None, MOST_LINES):
                self.start(self._read(selection, readers))
            else:
                for reader in readers:
                    self.start(self._read(selection, [reader]))
        for low, readers in streams.items():
            self.start(self._stream(low, readers))

    def _read(self, selection: Selection, readers: Readers) -> Task[None]:
        found, cut = yield from self.searches.read([log for log, _ in readers], selection)
        self._hand_out(found, readers, cut)

    def _stream(self, low: int, readers: Readers) -> Task[None]:
        def take(page: DocumentsByLog) -> bool:
            self._hand_out(page, [reader for reader in readers if reader[0] in page], True)
            return True

        yield from self.searches.pages([log for log, _ in readers], Selection(low, FOR_EVER), take)
        self._hand_out({}, readers, False)

    def _hand_out(self, found: DocumentsByLog, readers: Readers, flag: bool) -> None:
        for log, receiver in readers:
            documents = found.get(log, [])
            log.owner.learn_zone(documents, self.catalog.fields.time)
            receiver(documents, flag)
