"""The planner takes needs, finds the logs that they mean, and asks each host's store for those that are new."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache, partial

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.model import Model
from condortop.core.fetch.logs.feed import Feed, Sink
from condortop.core.host import OK, LogInfo
from condortop.core.need import After, Before, Earliest, Latest, Logs, Moved, Need, Place, Stamp, Time
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.store import Reads
from condortop.parsers.record import Origin


class Planner:
    def __init__(
        self, clients: Mapping[str, ProbeClient], model: Model, sink: Sink, reads: Reads, follow: bool
    ) -> None:
        self._clients, self._model = clients, model
        self._new_feed = partial(Feed, sink=sink, reads=reads, follow=follow)
        self.feeds: dict[str, Feed] = {}
        self.news = 0
        """Grows whenever evidence comes by another way than a store, such as an ad."""

    def keep_up(self) -> None:
        """Open the hosts that have been reached, and take up again with those that are back."""
        for name, client in self._clients.items():
            if name not in self.feeds and client.host.status == OK:
                self.feeds[name] = self._new_feed(client)
        for feed in self.feeds.values():
            feed.keep_up()

    def reopen(self, name: str) -> None:
        """Read a host anew."""
        self.feeds[name].close()
        self.feeds[name] = self._new_feed(self._clients[name])
        self.feeds[name].keep_up()

    def replan(self) -> None:
        """The model has been told something that may lead to new needs."""
        self.news += 1

    def ask(self, needs: Iterable[Need], exactly: bool = False, clocks: Clocks | None = None) -> None:
        """What was asked before costs nothing. A host that is not yet listed, or already streams, is passed over.

        Unless `exactly`, a store may bring more. `clocks` stand in for the model's.
        """
        clocks = clocks or self._model.clocks
        logs_meant = cache(self._logs_meant)
        by_log: dict[LogInfo, list[Need]] = defaultdict(list)
        for need in needs:
            for log in logs_meant(need.logs):
                start, end = on_own_clock(need.start, log, clocks), on_own_clock(need.end, log, clocks)
                by_log[log].append(Need(log.origin, start, end, need.texts, need.context, need.most))
        for log, its_needs in by_log.items():
            self.feeds[log.origin.host].ask(log, its_needs, exactly)

    def _logs_meant(self, logs: Logs | Origin) -> list[LogInfo]:
        names = [logs.host] if logs.host else self.feeds
        meant = []
        for feed in filter(None, map(self.feeds.get, names)):
            if feed.streaming:
                continue
            if isinstance(logs, Logs):
                found = [log for log in feed.logs if log.origin.kind == logs.kind]
            else:
                found = list(filter(None, [feed.store.logs.get(logs.path)]))
            meant += [log for log in found if not feed.store.holds_whole(log)]
        return meant

    def close(self) -> None:
        for feed in self.feeds.values():
            feed.close()


def on_own_clock(place: Place, log: LogInfo, clocks: Clocks) -> Place:
    """The same place with each `Time` made a `Stamp` of this log."""
    match place:
        case Time(seconds, clock_of):
            if clock_of and clocks.clock(clock_of) == clocks.clock(log.origin):
                return Stamp(seconds)
            if clock_of:
                seconds += clocks.shift(clock_of, seconds)
            return Stamp(seconds - clocks.shift(log.origin, seconds))
        case Before() | After() | Moved():
            return replace(place, place=on_own_clock(place.place, log, clocks))
        case Latest() | Earliest():
            return replace(place, places=tuple(on_own_clock(each, log, clocks) for each in place.places))
    return place
