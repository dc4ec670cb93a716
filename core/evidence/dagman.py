"""DAGMan's log: its runs, and what it says of each node's jobs. One file holds every run of a DAG, rescues too."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from condortop.core.evidence.dag_run import DagRun, NodeRun
from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import Leads
from condortop.core.evidence.reader import Reader, Wanted
from condortop.core.evidence.span import Role, Span
from condortop.core.host import Host, LogInfo
from condortop.core.need import Need
from condortop.parsers.record import DAGMAN, Origin, Record
from condortop.parsers.shapes import dagman
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.user_input.selectors import JobSelector

_TOLD_OF_THE_DAG = shapes(
    "banner", "exit", "dag-error", "dag-aborted", "dag-removed", "dag-halted", "rescue-used", "rescue-written",
    "node-script-failed", "node-unsubmitted", "node-submit-error", "node-retry",
)  # fmt: skip
"""The lines that the DAGMan job itself is given."""
_TOLD_OF_A_JOB = shapes(
    "submitted", "executing", "evicted", "aborted", "released", "node-event", "hold", "terminated",
    "node-script-done", "node-script-failed", "node-retry",
)  # fmt: skip


@dataclass(eq=False, slots=True)
class NodeSpan(Span):
    """What DAGMan says of one of a node's jobs."""

    node: str = ""
    run: DagRun | None = None


class DagmanReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self.runs: list[DagRun] = []
        self.taken = 0
        self._own: Span | None = None
        """The DAGMan job's lines in the latest run."""
        self._by_job: dict[str, Span] = {}
        self._job = ""
        """The job that the last event was about."""

    def feed(self, records: list[Record]) -> None:
        """Nothing is noted: DAGMan's lines about holds and exits are no daemon's own."""
        self.taken += len(records)
        for record in records:
            if record.shape:
                self.read(record, record.shape.name)

    def read(self, record: Record, kind: ShapeName) -> None:
        if kind == "banner" or not self.runs:
            self.runs.append(DagRun(self.origin, record, record))
            self._own, self._by_job = None, {}
        run = self.runs[-1]
        node = run.take(record)
        if kind in _TOLD_OF_THE_DAG:
            self._own = self._own or Span(self.origin, Role.REMARKS, record, record, lines=[] if self.wanted else None)
            self._own.add(record)
        if self._own and run.job and (kind in _TOLD_OF_THE_DAG or not self._own.job):
            self.name(self._own, run.job)
        if node and kind in _TOLD_OF_A_JOB:
            self._tell_job(record, node, run)

    def _tell_job(self, record: Record, node: NodeRun, run: DagRun) -> None:
        if record.is_a("hold"):
            job = self._job
        else:
            job = self._job = record.get("job") or "".join(node.jobs[-1:])
        if not job or record.get("which") == "PRE":
            return
        if record.is_a("terminated") and not record.get("code") and not record.get("signal"):
            record.given = {"job": job, "node": node.name, "code": "0"}
        if job not in self._by_job:
            lines: list[Record] | None = [] if self.wanted and self.wanted(job) else None
            span = NodeSpan(self.origin, Role.REMARKS, record, record, job, lines=lines, node=node.name, run=run)
            self._by_job[job] = span
        self.add(self._by_job[job], record)

    def forget(self, span: Span) -> None:
        self._by_job.pop(span.job or "", None)


class WholeFile(Leads):
    """Where a node stands follows from all that went before."""

    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterable[Need]:
        return [Need(log.origin, most=None)]


EVIDENCE = Evidence(
    log=DAGMAN,
    shapes=ShapeTable(dagman.SHAPES),
    reader=DagmanReader,
    leads=WholeFile(),
    file_name=r"(?:.+\.)?dagman\.out",
)
