"""One view's reading of one host: excerpts of the past first, then a stream. Chunks come in and records go out."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Protocol

from condortop.core.evidence.kinds import evidence_of
from condortop.core.host import LogInfo
from condortop.core.need import Need, Place
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.store import Chunk, Reads
from condortop.core.sources.stores.probe_store import ProbeStore
from condortop.parsers.record import EVENT, Record
from condortop.parsers.stamps import DAY


class Sink(Protocol):
    def restart(self, log: LogInfo) -> None:
        """The log is about to be given again from its start."""

    def records(self, log: LogInfo, records: list[Record]) -> None: ...

    def gap(self, log: LogInfo) -> None:
        """A file went before all of it could be read."""


class _Reading:
    """One log's chunks on their way to records."""

    def __init__(self, log: LogInfo, client: ProbeClient) -> None:
        self.log, self.client = log, client
        self.splitter = evidence_of(log.origin.kind).new_splitter(log.origin, client.stamp_reader(0))
        self.splitter.is_original = client.host.live
        self.in_gap = False

    def feed(self, chunk: Chunk, dated: bool) -> list[Record]:
        """`dated` says that the chunk's records are about as old as its file."""
        self.splitter.stamps.written = chunk.written if dated else 0
        self.splitter.stamps.latest = self.client.host.facts.get("latest") or chunk.written + 2 * DAY
        self.in_gap = False
        return self.splitter.feed(chunk.file, chunk.position, chunk.data, chunk.adjoins)

    def flush(self, final: bool) -> list[Record]:
        """An event says itself where it ends; a daemon's record is taken as whole when nothing follows."""
        if final or self.log.origin.kind != EVENT:
            return self.splitter.flush(final)
        return []


class Feed:
    def __init__(self, client: ProbeClient, sink: Sink, reads: Reads, follow: bool) -> None:
        self.client, self.sink, self.follow = client, sink, follow
        central = client.source.central
        self.store = central.store(client.host, reads, follow) if central else ProbeStore(client, reads, follow)
        self.streaming = self.current = False
        self.began = time.time()
        self.parsing: LogInfo | None = None
        """The log whose excerpts are being given to the sink."""
        self.parsed: dict[str, int] = {}
        """Bytes of each log's excerpts that have been."""
        self._readings: dict[str, _Reading] = {}
        self._asked: set[Need] = set()
        self._fresh = False
        """Whether the stream has caught up, so that what comes was just written."""

    @property
    def listed(self) -> bool:
        return self.store.listed

    @property
    def busy(self) -> bool:
        return self.store.busy

    @property
    def answered(self) -> bool:
        """Whether all that was asked for has come, and has been given to the sink."""
        return not self.store.busy and not self.store.changed

    @property
    def logs(self) -> list[LogInfo]:
        return list(self.store.logs.values())

    def keep_up(self) -> None:
        self.store.keep_up()

    def ask(self, log: LogInfo, needs: Iterable[Need], exactly: bool) -> None:
        """Pass on those that were not asked before."""
        if new := [need for need in dict.fromkeys(needs) if need not in self._asked]:
            self._asked.update(new)
            self.store.ask(log, new, exactly)

    def read_excerpts(self) -> bool:
        """Give the sink each log that has new excerpts, from its start. False if there is none."""
        return self._read(sorted(self.store.changed))

    def read_ahead(self) -> bool:
        """The same while the store is busy, for the logs of which no more is to come."""
        return self._read(sorted(path for path in self.store.changed if not self.store.awaits(path)))

    def _read(self, changed: list[str]) -> bool:
        self.store.changed.difference_update(changed)
        for path in changed:
            log = self.parsing = self.store.logs[path]
            self.parsed[path] = 0
            reading = self._readings[path] = _Reading(log, self.client)
            self.sink.restart(log)
            for chunk in self.store.excerpts(log):
                self.sink.records(log, reading.feed(chunk, self.store.dates_chunks))
                self.parsed[path] += len(chunk.data)
            self.sink.records(log, reading.flush(final=not self.follow))
        self.parsing = None
        return bool(changed)

    def glance(self, log: LogInfo, most: int) -> Iterator[Record]:
        """The first records among a log's excerpts so far. The sink gets none of them."""
        reading = _Reading(log, self.client)
        chunks = self.store.excerpts(log)
        return islice((record for chunk in chunks for record in reading.feed(chunk, dated=False)), most)

    def stream(self, start: Callable[[LogInfo], Place], later: str) -> None:
        """Read each log on from a place. `later` matches the names of logs to be read if they appear."""
        self.streaming = True
        self._asked.clear()  # a host that streams is asked nothing more
        starts = {path: start(log) for path, log in self.store.logs.items()}
        self.store.stream(starts, later if self.follow else "", self)

    def _reading(self, log: LogInfo) -> _Reading:
        if log.origin.path not in self._readings:
            self._readings[log.origin.path] = _Reading(log, self.client)
        return self._readings[log.origin.path]

    def chunk(self, log: LogInfo, chunk: Chunk, more: bool) -> None:
        reading = self._reading(log)
        records = reading.feed(chunk, self._fresh or self.store.dates_chunks)
        if self.follow and not more:
            records += reading.flush(final=False)
        self.sink.records(log, records)

    def gap(self, log: LogInfo) -> None:
        reading = self._reading(log)
        if not reading.in_gap:  # the same gap is found again after each reconnection
            reading.in_gap = True
            self.sink.records(log, reading.flush(final=True))
            self.sink.gap(log)

    def caught_up(self, lost: bool) -> None:
        if not self.follow:
            for reading in self._readings.values():
                self.sink.records(reading.log, reading.flush(final=True))
        self._fresh = not lost
        self.current = self.current or self._fresh

    def close(self) -> None:
        self.store.close()
