"""The view of one daemon's whole log."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.export.report import lines_section
from condortop.core.fetch.logs.window import window_start
from condortop.core.host import OK, LogInfo
from condortop.core.scope import LogScope
from condortop.core.snapshot import Snapshot
from condortop.core.views import missing_lines
from condortop.core.views.rows import host_rows
from condortop.core.views.tail import Tail
from condortop.core.views.view import View, shows
from condortop.parsers.record import Origin, Record

_TAIL_LINES = 8000


class LogSnapshot(Snapshot):
    def text(self) -> Iterator[str]:
        return lines_section(self.stories[0], self)


@shows(LogScope)
class LogView(View):
    scope: LogScope

    def prepare(self) -> None:
        self.host, self.path = self.scope.host, self.scope.path
        self._tail = Tail(self)

    def reads(self, log: LogInfo) -> bool:
        return (log.origin.host, log.origin.path) == (self.host, self.path)

    def advance(self) -> bool:
        feed, host = self.feeds.get(self.host), self.hosts[self.host]
        if feed and feed.listed and not feed.streaming:
            feed.stream(lambda log: window_start(self.scope, host, log, feed.store.now, _TAIL_LINES), "")
        return host.status != OK or bool(feed and feed.current)

    def take(self, origin: Origin, records: list[Record]) -> None:
        self.changed = True
        self._tail.extend(records, "")

    def snapshot(self) -> Snapshot:
        log, now = self.hosts[self.host].logs.get(self.path), self.now()
        empty = {log.origin.kind: missing_lines.of_log(self, self.host, log.origin.kind, 0, log.slot)} if log else {}
        return LogSnapshot(
            **self.common_fields(),
            now=now,
            window=missing_lines.window(self, missing_lines.recent(self, _TAIL_LINES)),
            hosts=host_rows(self, [], now),
            jobs=[],
            findings=[],
            stories=[self._tail.story([], empty)],
        )
