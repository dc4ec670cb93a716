"""The lines around one, whoever's they are."""

from __future__ import annotations

from collections.abc import Callable

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.fetch.logs.feed import Feed
from condortop.core.host import OK, LogInfo
from condortop.core.line import Line
from condortop.core.need import Moved, Need, at
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.record import Record

_LINES = 32


class Around:
    """A small reading of its own, so that these lines stay out of the view's model."""

    def __init__(self, client: ProbeClient, line: Line, on_lines: Callable[[list[Line]], None]) -> None:
        self._own, self._on_lines = line.record, on_lines
        self._feed = Feed(client, self, lambda log: log.origin is self._own.origin, follow=False)
        self._records: list[Record] = []

    def step(self, clocks: Clocks) -> bool:
        """True once the lines have been handed over."""
        feed, own = self._feed, self._own
        feed.keep_up()
        for log in feed.logs:
            feed.ask(log, [Need(own.origin, Moved(at(own), -_LINES), Moved(at(own), _LINES))], exactly=True)
        if feed.busy and feed.client.host.status == OK:
            return False
        feed.read_excerpts()
        others = [record for record in self._records if record.position != own.position]
        self._on_lines([Line(record, clocks.time(record), "only near it in the file") for record in others])
        return True

    def restart(self, log: LogInfo) -> None:
        self._records = []

    def records(self, log: LogInfo, records: list[Record]) -> None:
        self._records += records

    def gap(self, log: LogInfo) -> None:
        """Only a stream has gaps."""
