"""The view of one daemon's whole log."""

from __future__ import annotations

from condortop.core.fetch.window import window_start
from condortop.core.host import OK, LogInfo
from condortop.core.snapshot import Snapshot
from condortop.core.views import absence
from condortop.core.views.rows import host_rows
from condortop.core.views.tail import Tail
from condortop.core.views.view import View
from condortop.parsers.record import Origin, Record


class LogView(View):
    def prepare(self) -> None:
        assert self.focus.log
        self.host, self.path = self.focus.log
        self._tail = Tail(self)

    def reads(self, log: LogInfo) -> bool:
        return (log.origin.host, log.origin.path) == self.focus.log

    def advance(self) -> bool:
        feed, host = self.feeds.get(self.host), self.hosts[self.host]
        if feed and feed.listed and not feed.streaming:
            feed.stream(lambda log: window_start(self.focus, host, log, feed.peer.now), "")
        return host.status != OK or bool(feed and feed.current)

    def take(self, origin: Origin, records: list[Record]) -> None:
        self.changed = True
        self._tail.extend(records, "")

    def snapshot(self) -> Snapshot:
        log, now = self.hosts[self.host].logs.get(self.path), self.now()
        empty = {log.origin.kind: absence.of_log(self, self.host, log.origin.kind, 0, log.slot)} if log else {}
        window = absence.window(self.focus, absence.recent(self))
        hosts, stories = host_rows(self, [], now), [self._tail.story([], empty)]
        return Snapshot(self.focus, self.model.clocks, now, self.ready, self.follow, window, hosts, [], [], stories)
