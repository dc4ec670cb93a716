"""Job event logs: one span for each job, from its submission on."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import (
    Leads,
)
from condortop.core.evidence.reader import Reader, Wanted
from condortop.core.evidence.span import Role, Span
from condortop.core.host import Host, LogInfo
from condortop.core.need import (
    Need,
)
from condortop.parsers.event_log import EVENT_SHAPES, EventLogSplitter
from condortop.parsers.record import EVENT, Origin, Record
from condortop.parsers.selectors import JobSelector
from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.shapes.table import Table


class EventReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._by_job: dict[str | None, Span] = {}

    def read(self, record: Record, kind: ShapeName) -> None:
        if record.job and record.time:
            if kind == "submitted" or record.job not in self._by_job:
                self._by_job[record.job] = self.empty_span(Role.EVENTS, record, record.job)
            self.add(self._by_job[record.job], record)

    def forget(self, span: Span) -> None:
        if self._by_job.get(span.job) is span:
            del self._by_job[span.job]


class EventLeads(Leads):
    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterator[Need]:
        if log.structured:
            yield Need(log.origin, texts=(str(job.cluster),), context=True)
        elif job.proc is None:
            yield Need(log.origin, texts=(f" ({job.cluster:03d}.",))
        else:
            yield Need(log.origin, texts=(f" ({job.cluster:03d}.{job.proc:03d}.",))


EVIDENCE = Evidence(
    log=EVENT, shapes=Table(EVENT_SHAPES.values()), reader=EventReader, splitter=EventLogSplitter, leads=EventLeads()
)
