"""The store of logs that are files. A probe searches them where they lie, here or on a host."""

from __future__ import annotations

import time
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from condortop.core.host import OK, LogInfo
from condortop.core.need import MOST_LINES, After, At, Before, Earliest, Edge, Latest, Moved, Need, Place, Stamp, Time
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.store import Chunk, Listener, Reads, Store
from condortop.parsers.record import REACH
from condortop.parsers.stamps import HOUR, may_repeat
from condortop.remote.frames import Data, Done, Reply

if TYPE_CHECKING:
    from condortop.remote.probe.search import Spot

END = 1 << 62
LINE = 128
"""The bytes that a line is taken to have, where a need counts lines."""
NEED_COST = 16 << 10
"""Meeting one need costs about as much as reading so many bytes."""
_MANY_NEEDS = 16
_SAME_FILE = 1 << 39


class _Piece(NamedTuple):
    at: int
    data: bytes
    frame: Data


class _Excerpts:
    """The pieces of one log that have come, and the ranges that they cover."""

    def __init__(self) -> None:
        self.pieces: list[_Piece] = []
        self._starts: list[int] = []
        self._ends: list[int] = []

    def add(self, piece: _Piece) -> bool:
        """False if it holds nothing new."""
        start, end = piece.at, piece.at + len(piece.data)
        first, past = bisect_left(self._ends, start), bisect_right(self._starts, end)
        if first < past:
            if self._starts[first] <= start and end <= self._ends[first]:
                return False
            start, end = min(start, self._starts[first]), max(end, self._ends[past - 1])
        self._starts[first:past], self._ends[first:past] = [start], [end]
        self.pieces.append(piece)
        return True

    @property
    def size(self) -> int:
        return sum(self._ends) - sum(self._starts)


def _may_hold(log: LogInfo, need: Need) -> bool:
    """False if the log ends before the need's time, or begins after it. A node can have thousands of stale logs."""
    margin = HOUR + 60  # for the hour that comes twice, and for stamps out of order
    if isinstance(need.start, Stamp) and log.last and log.last < need.start.seconds - margin:
        return False
    return not (isinstance(need.end, Stamp) and log.first > need.end.seconds + margin)


class ProbeStore(Store):
    def __init__(self, client: ProbeClient, reads: Reads, follow: bool) -> None:
        super().__init__(client.host, reads, follow)
        self.client = client
        self._limits: dict[str, int] = {}
        """Where each log ended when it was listed."""
        self._excerpts: dict[str, _Excerpts] = {}
        self._given: dict[str, int] = {}
        """After the furthest byte of each log that has been given as a chunk."""
        self._asked: Counter[str] = Counter()
        self._whole: set[str] = set()
        self._unanswered: dict[Need, LogInfo] = {}
        self._last_asked: dict[str, Need] = {}
        self._greeting = 0
        self._starts: dict[str, Spot] = {}
        self._older: dict[str, int] = {}
        """How far the file before the newest has been streamed. A daemon may still be writing to it."""
        self._later = ""
        self._listener: Listener | None = None
        self._stream: int | None = None

    @property
    def busy(self) -> bool:
        return not self.listed or bool(self._unanswered)

    def awaits(self, path: str) -> bool:
        """A probe answers in the order in which it is asked."""
        return self._last_asked.get(path) in self._unanswered

    def keep_up(self) -> None:
        client = self.client
        if self.host.status != OK or self._greeting == client.greetings:
            return
        self._greeting = client.greetings
        if not self.listed and time.monotonic() - client.listed < 1:
            self._take_listing()
        elif not self.listed:
            client.ask("list", self._on_list)
        for need, log in self._unanswered.items():
            self._request(log, need)
        if self._listener:
            self._request_stream(self._listener)

    def _on_list(self, frame: Done) -> None:
        if not frame.get("error"):
            self.client.now = frame.get("now", self.client.now)
            self._take_listing()

    def _take_listing(self) -> None:
        for path, log in self.host.logs.items():
            if self.reads(log):
                self.logs[path] = log
                self._limits[path] = log.whole if self.follow else log.end
        self.now, self.listed = self.client.now, True

    def ask(self, log: LogInfo, needs: Sequence[Need], exactly: bool) -> None:
        path = log.origin.path
        needs = [need for need in needs if _may_hold(log, need)]
        self._asked[path] += len(needs)
        everything = Need(log.origin, most=None)
        # One search of a small log is cheaper than parsing it. One range of it is not.
        several = self._asked[path] >= _MANY_NEEDS or any(not need.texts for need in needs)
        is_cheaper = several and log.size <= self._asked[path] * NEED_COST
        if everything in needs or (is_cheaper and not exactly):
            held = self._excerpts[path].size if path in self._excerpts else 0
            needs = [everything] if held < log.size else []
            self._whole.add(path)
        for need in needs:
            self._unanswered[need] = log
            self._last_asked[path] = need
            self._request(log, need)

    def holds_whole(self, log: LogInfo) -> bool:
        return log.origin.path in self._whole

    def _request(self, log: LogInfo, need: Need) -> None:
        most = END if need.most is None else (need.most - 1) * LINE + 1
        self.client.request(
            "read",
            partial(self._on_excerpt, log, need),
            path=log.origin.path,
            limit=self._limits[log.origin.path],
            start=self._spot(log, need.start, -1),
            end=self._spot_past(log, need.end, 1),
            texts=need.texts,
            reach=REACH if need.context else 0,
            most=most,
        )

    def _spot(self, log: LogInfo, place: Place, side: int) -> Spot:
        """A place as the probe takes it. `side` is -1 in a start and 1 in an end, and says which way to err."""
        match place:
            case Edge.START:
                return 0
            case Edge.END:
                return END
            case At():
                return place.position
            case Stamp() | Time():
                return self._spot_of_stamp(log, place.seconds, side)
            case Before():
                return {"before": self._spot(log, place.place, side), "texts": place.texts}
            case After():
                return {"after": self._spot_past(log, place.place, side), "texts": place.texts}
            case Moved():
                return {"from": self._spot(log, place.place, side), "bytes": place.lines * LINE}
            case Latest():
                return {"latest": [self._spot(log, each, side) for each in place.places]}
            case Earliest():
                return {"earliest": [self._spot(log, each, side) for each in place.places]}

    def _spot_past(self, log: LogInfo, place: Place, side: int) -> Spot:
        """The same, but after the record where the place is one."""
        match place:
            case At() | Before() | After():
                return {"past": self._spot(log, place, side)}
            case Latest():
                return {"latest": [self._spot_past(log, each, side) for each in place.places]}
            case Earliest():
                return {"earliest": [self._spot_past(log, each, side) for each in place.places]}
        return self._spot(log, place, side)

    def _spot_of_stamp(self, log: LogInfo, stamp: float, side: int) -> Spot:
        zone = self.host.zone
        east = zone.offset(stamp) if log.east is None else log.east
        goes_back = zone.offset(stamp - HOUR) > zone.offset(stamp + HOUR)
        might = not self.host.live and (may_repeat(stamp + east) or may_repeat(stamp + east - HOUR))
        if goes_back or might:  # the same stamps come twice
            stamp += side * HOUR
        return {"time": [stamp, stamp + east]}

    def _on_excerpt(self, log: LogInfo, need: Need, frame: Reply, data: bytes) -> None:
        path = log.origin.path
        if frame["type"] == "data":
            excerpts = self._excerpts.setdefault(path, _Excerpts())
            taken = 0
            for distance, size in frame.get("parts") or [(0, len(data))]:
                if excerpts.add(_Piece(frame["at"] + distance, data[taken : taken + size], frame)):
                    self.changed.add(path)
                taken += size
        elif frame["type"] == "done" and not frame.get("lost"):
            self._unanswered.pop(need, None)
            if frame.get("error"):
                self.host.failure = f"cannot read {path}: {frame['error']}"
            elif frame.get("cut") and need.most == MOST_LINES:
                self.cut.add(log.origin.name)

    def excerpts(self, log: LogInfo) -> Iterator[Chunk]:
        path = log.origin.path
        self._given[path] = 0
        for piece in sorted(self._excerpts.get(path, _Excerpts()).pieces, key=lambda piece: piece.at):
            if chunk := self._chunk(path, piece):
                yield chunk

    def _chunk(self, path: str, piece: _Piece) -> Chunk | None:
        at, data, frame = piece
        given = self._given.get(path, 0)
        if 0 < given - at < _SAME_FILE:  # pieces overlap
            at, data = given, data[given - at :]
        if not data:
            return None
        self._given[path] = max(given, at + len(data))
        previous_file_end = frame.get("after") if at == frame["at"] else None
        adjoins = previous_file_end is not None and 0 <= given - previous_file_end < _SAME_FILE
        return Chunk(frame["file"], at, data, adjoins, frame["mtime"])

    def stream(self, starts: Mapping[str, Place], later: str, listener: Listener) -> None:
        spots: dict[tuple[Place, int | None], Spot] = {}  # most logs start alike, and a quiet one keeps its spot
        for path, place in starts.items():
            log = self.logs[path]
            spot = spots.setdefault((place, log.east), self._spot(log, place, -1))
            self._starts[path] = self._limits[path] if spot == END else spot
        self._later, self._listener = later, listener
        self._excerpts.clear()
        self._asked.clear()
        self._request_stream(listener)

    def _request_stream(self, listener: Listener) -> None:
        logs = {path: (spot, self._limits.get(path, END)) for path, spot in self._starts.items()}
        fields = {"logs": logs, "older": dict(self._older), "live": self.follow, "later": self._later}
        self._stream = self.client.request("follow", partial(self._on_stream, listener), **fields)

    def _on_stream(self, listener: Listener, frame: Reply, data: bytes) -> None:
        if frame["type"] == "done":
            lost = bool(frame.get("lost"))
            if frame.get("error") and not lost:
                self.client.fail(f"cannot follow its logs: {frame['error']}")
            listener.caught_up(lost)
            return
        path = frame["path"]
        log = self.host.logs[path]
        if not self.reads(log):
            return
        self.logs[path] = log
        if frame["type"] == "gap":
            listener.gap(log)
        elif chunk := self._chunk(path, _Piece(frame["at"], data, frame)):
            reached = self._starts.get(path)
            if reached and isinstance(reached, int) and abs(frame["at"] - reached) >= _SAME_FILE:
                self._older[path] = min(reached, frame["at"] + len(data))
            self._starts[path] = self._given[path]
            listener.chunk(log, chunk, frame["more"])

    def close(self) -> None:
        self._unanswered.clear()
        self._listener = None
        if self._stream is not None:
            self.client.unfollow(self._stream)
