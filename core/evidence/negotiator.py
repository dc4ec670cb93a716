"""NegotiatorLog: one span for the matches and rejections of each job of each schedd."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import (
    Leads,
    clock_sample,
    id_text,
)
from condortop.core.evidence.reader import DaemonReader, Wanted
from condortop.core.evidence.span import Role, Span
from condortop.core.host import Host, LogInfo
from condortop.core.need import (
    Need,
)
from condortop.parsers.address import address
from condortop.parsers.record import NEGOTIATOR, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import table_for
from condortop.parsers.user_input.selectors import JobSelector

_VERDICTS = shapes("matched", "rejected")


class NegotiatorReader(DaemonReader):
    remembered = 3000

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._by_request: dict[tuple[str | None, str], Span] = {}

    def read(self, record: Record, kind: ShapeName) -> None:
        if kind in _VERDICTS:
            job = record.get("job")
            key = job, address(record.get("address")).ip
            if key not in self._by_request:
                self._by_request[key] = self.empty_span(Role.MATCHES, record, job)
            self.add(self._by_request[key], record)

    def forget(self, span: Span) -> None:
        self._by_request.pop((span.job, address(span.first.get("address")).ip), None)


class NegotiatorLeads(Leads):
    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterator[Need]:
        yield Need(log.origin, texts=(id_text(job),))

    def of_clock(self, log: LogInfo) -> Iterable[Need]:
        return clock_sample(log, " Matched ")


EVIDENCE = Evidence(log=NEGOTIATOR, shapes=table_for(NEGOTIATOR), reader=NegotiatorReader, leads=NegotiatorLeads())
