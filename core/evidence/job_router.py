"""JobRouterLog: one span for each job that the router took, under the id of that job and not of its copy."""

from __future__ import annotations

import re
from typing import NamedTuple

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.reader import DaemonReader, RemarkReader, Wanted
from condortop.core.evidence.span import near
from condortop.parsers.record import ROUTER, Origin, Record
from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.shapes.table import table_for

_ROW = re.compile(r"(?m)^(\S[^\n]{0,200}?) +(\d{1,9})/ *(-?\d{1,9}) +(\d{1,9})/ *(-?\d{1,9}) ")
_LONGEST_SUBMISSION = 60


class Route(NamedTuple):
    """A row of the table that the router prints when it polls."""

    name: str
    jobs: int
    most_jobs: int
    idle: int
    most_idle: int

    @property
    def full(self) -> bool:
        return self.most_jobs <= self.jobs or 0 <= self.most_idle <= self.idle


def routes_in(table: Record) -> list[Route]:
    return [Route(found[1].split()[0], *map(int, found.groups()[1:])) for found in _ROW.finditer(table.text)]


class RouterReader(RemarkReader, DaemonReader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._reason: Record | None = None
        """The line before, if it says why a copy could not be made."""

    def read(self, record: Record, kind: ShapeName) -> None:
        reason, self._reason = self._reason, record if kind == "route-reason" else None
        job = record.get("job")
        if copy := record.get("copy"):
            self.links.add((job, copy))
        is_its_reason = reason and near(reason, record) and record.time - reason.time < _LONGEST_SUBMISSION
        if kind == "route-failed" and reason and is_its_reason:
            self.remark(job, reason)
        super().read(record, kind)


EVIDENCE = Evidence(log=ROUTER, shapes=table_for(ROUTER), reader=RouterReader)
