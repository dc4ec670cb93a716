"""Logs in which every line of interest names its job, and the choice of reader for a log."""

from __future__ import annotations

from condortop.core.correlate.span import EVENTS, MATCHES, Span
from condortop.core.evidence.reader import DaemonReader, Reader, Wanted
from condortop.core.evidence.schedd import ScheddReader
from condortop.core.evidence.shadow import ShadowReader
from condortop.core.evidence.startd import StartdReader
from condortop.core.evidence.starter import StarterReader
from condortop.parsers.address import address
from condortop.parsers.record import EVENT, NEGOTIATOR, NOTES, SCHED, SHADOW, START, STARTER, Origin, Record


class EventReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._by_job: dict[str | None, Span] = {}

    def read(self, record: Record, kind: str) -> None:
        if record.job and record.time:
            if kind == "submitted" or record.job not in self._by_job:
                self._by_job[record.job] = self.empty_span(EVENTS, record, record.job)
            self.add(self._by_job[record.job], record)

    def forget(self, span: Span) -> None:
        if self._by_job.get(span.job) is span:
            del self._by_job[span.job]


class NegotiatorReader(DaemonReader):
    remembered = 3000

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._by_request: dict[tuple[str | None, str], Span] = {}

    def read(self, record: Record, kind: str) -> None:
        if kind in ("matched", "rejected"):
            job = record.get("job")
            key = job, address(record.get("address")).ip
            if key not in self._by_request:
                self._by_request[key] = self.empty_span(MATCHES, record, job)
            self.add(self._by_request[key], record)

    def forget(self, span: Span) -> None:
        self._by_request.pop((span.job, address(span.first.get("address")).ip), None)


_READERS: dict[str, type[Reader]] = {
    SCHED: ScheddReader,
    SHADOW: ShadowReader,
    START: StartdReader,
    STARTER: StarterReader,
    EVENT: EventReader,
    NEGOTIATOR: NegotiatorReader,
    NOTES: Reader,
}


def reader_for(origin: Origin, wanted: Wanted | None) -> Reader:
    return _READERS.get(origin.kind, DaemonReader)(origin, wanted)
