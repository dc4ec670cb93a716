"""ShadowLog, which all shadows write at once: one span for each shadow's time with one job."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import (
    Leads,
    Window,
    clock_sample,
)
from condortop.core.evidence.reader import Reader, Wanted
from condortop.core.evidence.span import Role, Span, first_of, near
from condortop.core.host import Host, LogInfo
from condortop.core.need import (
    Need,
    at,
    before,
)
from condortop.parsers.record import SHADOW, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import table_for

_ENDINGS = shapes("exit", "fatal", "reported", "crash")
_OPENINGS = shapes("initializing", "accepted", "refused", "delayed")
_MOST_OLD_SHADOWS = 200


class ShadowReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._by_pid: dict[int | None, Span] = {}
        self._by_job: dict[str, Span] = {}
        self._starting: dict[str, Span] = {}
        """Shadows that have named their job but not yet put it in a header."""
        self._nameless: deque[Record] = deque(maxlen=200)

    def read(self, record: Record, kind: ShapeName) -> None:
        if kind in ("initializing", "switching") and (job := record.get("job")):
            self._begin(record, kind, job)
            return
        if record.job:
            span = self._by_pid.get(record.pid)
            if span is None or span.job != record.job or record.job in self._starting:
                span = self._run_of(record, kind, record.job)
        elif kind == "crash":
            span = self._by_pid.get(record.number("pid") or 0)
        elif kind == "exit":  # from 25.0 a shadow has dropped its job's id by now
            span = self._by_pid.get(record.pid or 0)
            span = span if span and near(span.last, record) else None
        else:
            self._nameless.append(record)
            return
        if span:
            self.add(span, record)
            if kind in _ENDINGS:
                span.closed = True
            if kind in ("exit", "crash"):
                self._by_pid.pop(span.pid, None)

    def _begin(self, record: Record, kind: ShapeName, job: str) -> None:
        starting = self._starting.get(job)
        if kind == "initializing" and starting and record.pid and starting.pid == record.pid:
            self.add(starting, record)
            return
        banner = self._banner(record) if kind == "initializing" else []
        pid_line = first_of(banner, "banner-pid")
        pid = record.pid or (pid_line.number("pid") if pid_line else None)
        self._starting[job] = self._by_job[job] = self.open_span(Role.RUN, [*banner, record], job, pid)

    def _banner(self, end: Record) -> list[Record]:
        """The start-up lines before `end`, unless another shadow's are mixed in."""
        lines = [record for record in self._nameless if record.pid == end.pid]
        self._nameless = deque((record for record in self._nameless if record.pid != end.pid), maxlen=200)
        lines = [record for record in lines if near(record, end)]
        starts = [index for index, record in enumerate(lines) if record.kind == "banner"]
        if len(starts) != 1 or starts[0] == 0:
            return []
        if end.pid:
            return lines
        said = [record.message for record in lines if record.kind != "banner-rule"]
        whole = starts[0] == 1 and len(said) == len(set(said)) == len(lines) - 2 and first_of(lines, "own-address")
        return lines if whole else []

    def _run_of(self, record: Record, kind: ShapeName, job: str) -> Span:
        starting, current = self._starting.get(job), self._by_pid.get(record.pid)
        if (
            starting
            and starting.pid in (None, record.pid)
            and not (current and current.job == job and not starting.pid)
        ):
            span = self._starting.pop(job)
            span.pid = record.pid
        elif current and current.job == job:
            return current
        elif starting and record.time - starting.last.time < 5 and not first_of(starting.marks, "switching"):
            span = self._disown_banner(self._starting.pop(job), record.pid)
        elif kind not in _OPENINGS and job in self._by_job and not self._by_job[job].closed:
            return self._by_job[job]  # a child that the shadow forked
        else:
            span = self._by_job[job] = self.empty_span(Role.RUN, record, job, record.pid)
        self._by_pid[record.pid] = span
        return span

    @staticmethod
    def _disown_banner(span: Span, pid: int | None) -> Span:
        """The banner that seemed whole was another shadow's."""
        span.first, span.marks, span.pid = span.last, [span.last], pid
        if span.lines:
            span.lines = [span.last]
        return span

    def forget(self, span: Span) -> None:
        if self._by_pid.get(span.pid) is span:
            del self._by_pid[span.pid]
        for by_job in self._by_job, self._starting:
            if span.job and by_job.get(span.job) is span:
                del by_job[span.job]


class ShadowLeads(Leads):
    outline = ("Request to run on", " terminated: ", "is being evicted", "into Hold", 'ERROR "', "EXITING WITH")

    def of_span(self, span: Span, host: Host) -> Iterator[Need]:
        if span.pid and not span.find("exit", "reported"):  # a stack dump names only the pid
            yield Need(span.origin, at(span.first), texts=(f"for process {span.pid} ",), most=1)

    def of_clock(self, log: LogInfo) -> Iterable[Need]:
        return clock_sample(log, "Request to run on")

    def before_window(self, log: LogInfo, window: Window) -> Iterator[Need]:
        pids = [process.pid for process in window.older if process.role == "shadow"]
        for pid in pids[:_MOST_OLD_SHADOWS]:
            line = before(window.start, f") ({pid}): Request to run on", f") ({pid}): Reconnect SUCCESS")
            yield Need(log.origin, line, line)


EVIDENCE = Evidence(log=SHADOW, shapes=table_for(SHADOW), reader=ShadowReader, leads=ShadowLeads())
