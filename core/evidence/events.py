"""Job event logs: one span for each job, from its submission on."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import (
    Leads,
)
from condortop.core.evidence.reader import RemarkReader
from condortop.core.evidence.span import Role
from condortop.core.host import Host, LogInfo
from condortop.core.need import (
    Need,
)
from condortop.parsers.logs.event_log import EVENT_SHAPES, EventLogSplitter
from condortop.parsers.record import EVENT, Record
from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.tools.grid_ids import grid_job
from condortop.parsers.user_input.selectors import JobSelector


class EventReader(RemarkReader):
    role = Role.EVENTS

    def read(self, record: Record, kind: ShapeName) -> None:
        super().read(record, kind)
        if kind == "grid-submitted" and record.job and (there := grid_job(record.get("grid_id"))):
            self.links.add((record.job, there.id))


class EventLeads(Leads):
    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterator[Need]:
        if log.structured:
            yield Need(log.origin, texts=(str(job.cluster),), context=True)
        elif job.proc is None:
            yield Need(log.origin, texts=(f" ({job.cluster:03d}.",))
        else:
            yield Need(log.origin, texts=(f" ({job.cluster:03d}.{job.proc:03d}.",))


EVIDENCE = Evidence(
    log=EVENT,
    shapes=ShapeTable(EVENT_SHAPES.values()),
    reader=EventReader,
    splitter=EventLogSplitter,
    leads=EventLeads(),
)
