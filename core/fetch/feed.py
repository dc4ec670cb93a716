"""One view's reading of one host: excerpts of the past first, then a stream."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Protocol

from condortop.core.fetch.want import END, Place, Want
from condortop.core.host import OK, LogInfo
from condortop.core.sources.peer import Frame, Peer
from condortop.parsers.daemon_log import DaemonLogSplitter
from condortop.parsers.event_log import EventLogSplitter
from condortop.parsers.notes import NotesSplitter
from condortop.parsers.record import EVENT, NOTES, Record
from condortop.parsers.splitter import Splitter
from condortop.parsers.stamps import DAY

_SPLITTERS: dict[str, type[Splitter]] = {EVENT: EventLogSplitter, NOTES: NotesSplitter}
_SAME_FILE = 1 << 39


class Sink(Protocol):
    def restart(self, log: LogInfo) -> None:
        """The log is about to be given again from its start."""

    def records(self, log: LogInfo, records: list[Record]) -> None: ...

    def gap(self, log: LogInfo) -> None:
        """A file went before all of it could be read."""


class Reading:
    """One log's bytes on their way to records."""

    def __init__(self, log: LogInfo, peer: Peer) -> None:
        self.log, self.peer = log, peer
        self.excerpts: list[tuple[Frame, bytes]] = []
        self.reset()

    def reset(self) -> None:
        self.splitter = _SPLITTERS.get(self.log.origin.kind, DaemonLogSplitter)(
            self.log.origin, self.peer.stamp_reader(0)
        )
        self.end = 0
        """After the furthest byte so far."""
        self.in_gap = False

    def flush(self, final: bool) -> list[Record]:
        """An event says itself where it ends; a daemon's record is taken as whole when nothing follows."""
        return self.splitter.flush(final) if final or self.log.origin.kind != EVENT else []

    def feed(self, frame: Frame, data: bytes) -> list[Record]:
        at = frame["at"]
        if 0 < self.end - at < _SAME_FILE:  # excerpts overlap
            data, at = data[self.end - at :], self.end
        if not data:
            return []
        self.splitter.stamps.latest = self.peer.host.facts.get("latest") or frame["mtime"] + 2 * DAY
        adjoins = 0 <= self.end - (frame.get("after") or END) < _SAME_FILE
        self.end, self.in_gap = max(self.end, at + len(data)), False
        return self.splitter.feed(str(frame["file"]), at, data, adjoins)


def _parts(frame: Frame, data: bytes) -> Iterator[tuple[Frame, bytes]]:
    """The excerpts of a frame that has several, each given by its distance from the first and its size."""
    taken = 0
    for distance, size in frame["parts"]:
        after = None if distance else frame.get("after")
        yield {**frame, "at": frame["at"] + distance, "after": after}, data[taken : taken + size]
        taken += size


class Feed:
    def __init__(self, peer: Peer, sink: Sink, reads: Callable[[LogInfo], bool], follow: bool) -> None:
        self.peer, self.sink, self.reads, self.follow = peer, sink, reads, follow
        self.listed = self.streaming = self.current = False
        self.cut: set[str] = set()
        """Logs of which a search found more than it may bring."""
        self.began = time.time()
        self._readings: dict[str, Reading] = {}
        self._limits: dict[str, int] = {}
        self._asked: set[str] = set()
        self._unanswered: dict[str, Want] = {}
        self._changed: set[str] = set()
        self._starts: dict[str, Place] = {}
        self._later = ""
        self._greeting = 0
        self._stream: int | None = None
        self._fresh = False
        """Whether the stream has caught up, so that what comes was just written."""

    @property
    def busy(self) -> bool:
        return not self.listed or bool(self._unanswered)

    @property
    def logs(self) -> list[LogInfo]:
        return [reading.log for reading in self._readings.values()]

    def keep_up(self) -> None:
        """Begin once the host has said hello, and take up again after each reconnection."""
        peer = self.peer
        if peer.host.status != OK or self._greeting == peer.greetings:
            return
        self._greeting = peer.greetings
        if not self.listed and time.monotonic() - peer.listed < 1:
            self._on_list({}, b"")
        elif not self.listed:
            peer.request("list", self._on_list)
        for want in self._unanswered.values():
            self._ask(want)
        if self.streaming:
            self._request_stream()

    def _on_list(self, frame: Frame, _: bytes) -> None:
        if not frame.get("error"):
            self.peer.now = frame.get("now", self.peer.now)
            for path, log in self.peer.host.logs.items():
                if self.reads(log):
                    self._readings[path], self._limits[path] = (
                        Reading(log, self.peer),
                        log.whole if self.follow else log.end,
                    )
            self._changed = set(self._readings)
            self.listed, self.began = True, time.time()

    def fetch(self, wants: Iterable[Want]) -> bool:
        """Ask for those not asked before; False if there are none."""
        for want in wants:
            if want.key not in self._asked and want.log.origin.path in self._readings:
                self._asked.add(want.key)
                self._unanswered[want.key] = want
                self._ask(want)
        return bool(self._unanswered)

    def _ask(self, want: Want) -> None:
        path = want.log.origin.path
        fields = {name: getattr(want, name) for name in ("start", "end", "texts", "reach", "most")}
        self.peer.request("read", partial(self._on_excerpt, want), path=path, limit=self._limits[path], **fields)

    def _on_excerpt(self, want: Want, frame: Frame, data: bytes) -> None:
        path = want.log.origin.path
        if frame["type"] == "data":
            excerpts, at = self._readings[path].excerpts, frame["at"]
            if "parts" in frame:
                excerpts += _parts(frame, data)
                self._changed.add(path)
            elif not any(
                known["at"] <= at and at + len(data) <= known["at"] + len(had) for known, had in excerpts[-200:]
            ):
                excerpts.append((frame, data))
                self._changed.add(path)
        elif not frame.get("lost"):
            self._unanswered.pop(want.key, None)
            if frame.get("error"):
                self.peer.host.error = f"cannot read {path}: {frame['error']}"
            elif frame.get("cut") and want.most == Want._field_defaults["most"]:
                self.cut.add(want.log.origin.name)

    def read_excerpts(self) -> bool:
        """Give the sink each log that has new excerpts, from its start. False if there is none."""
        changed, self._changed = self._changed, set()
        for reading in (self._readings[path] for path in sorted(changed)):
            reading.reset()
            self.sink.restart(reading.log)
            for frame, data in sorted(reading.excerpts, key=lambda excerpt: excerpt[0]["at"]):
                self.sink.records(reading.log, reading.feed(frame, data))
            self.sink.records(reading.log, reading.flush(final=not self.follow))
        return bool(changed)

    def stream(self, start: Callable[[LogInfo], Place], later: str) -> None:
        """Read each log on from a place. `later` matches the names of logs to be read if they appear."""
        self._starts = {path: start(reading.log) for path, reading in self._readings.items()}
        self._starts = {path: self._limits[path] if place == END else place for path, place in self._starts.items()}
        self._later, self.streaming = later if self.follow else "", True
        for reading in self._readings.values():
            reading.excerpts = []
        self._request_stream()

    def _request_stream(self) -> None:
        logs = {path: (place, self._limits.get(path, END)) for path, place in self._starts.items()}
        self._stream = self.peer.request("follow", self._on_stream, logs=logs, live=self.follow, later=self._later)

    def _on_stream(self, frame: Frame, data: bytes) -> None:
        if frame["type"] == "done":
            if frame.get("error") and not frame.get("lost"):
                self.peer.fail(f"cannot follow its logs: {frame['error']}")
            for reading in self._readings.values() if not self.follow else ():
                self.sink.records(reading.log, reading.flush(final=True))
            self._fresh = not frame.get("lost")
            self.current = self.current or self._fresh
            return
        log = self.peer.host.logs[frame["path"]]
        if not self.reads(log):
            return
        reading = self._readings.get(frame["path"]) or self._readings.setdefault(frame["path"], Reading(log, self.peer))
        if frame["type"] == "gap":
            if not reading.in_gap:  # each new probe finds the same gap
                reading.in_gap = True
                self.sink.records(log, reading.flush(final=True))
                self.sink.gap(log)
            return
        reading.splitter.stamps.written = frame["mtime"] if self._fresh else 0
        records = reading.feed(frame, data)
        if self.follow and not frame["more"]:
            records += reading.flush(final=False)
        self._starts[frame["path"]] = reading.end
        self.sink.records(log, records)

    def close(self) -> None:
        self._unanswered.clear()
        if self._stream is not None:
            self.peer.unfollow(self._stream)
