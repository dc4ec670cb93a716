"""The lines around one, whoever's they are."""

from __future__ import annotations

from collections.abc import Callable

from condortop.core.correlate.clocks import Clocks
from condortop.core.fetch.feed import Reading
from condortop.core.fetch.want import END, moved
from condortop.core.host import OK
from condortop.core.line import Line
from condortop.core.sources.peer import Frame, Peer
from condortop.parsers.record import Record

_REACH = 4096


def fetch_around(peer: Peer, line: Line, clocks: Clocks, on_lines: Callable[[list[Line]], None]) -> None:
    own = line.record
    reading = Reading(peer.host.logs[own.origin.path], peer)
    records: list[Record] = []

    def answered(frame: Frame, data: bytes) -> None:
        if frame["type"] == "data":
            records.extend(reading.feed(frame, data))
        else:
            others = [record for record in records + reading.splitter.flush() if record.position != own.position]
            on_lines([Line(record, clocks.time(record), "only near it in the file") for record in others])

    if peer.host.status != OK:
        on_lines([])
        return
    start, end = moved(own.position, -_REACH), moved(own.position, len(own.text) + _REACH)
    peer.request("read", answered, path=own.origin.path, start=start, end=end, limit=END, texts=(), reach=0, most=END)
