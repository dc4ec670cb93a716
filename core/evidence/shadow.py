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
from condortop.core.evidence.span import Role, Span, all_of, first_of, near
from condortop.core.host import Host, LogInfo
from condortop.core.need import (
    Moved,
    Need,
    after,
    at,
    before,
)
from condortop.parsers.record import SHADOW, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import table_for

_ENDINGS = shapes("exit", "fatal", "reported", "crash")
_OPENINGS = shapes("initializing", "accepted", "refused", "delayed")
_NAME_A_JOB = shapes("initializing", "switching")
_LAST_LINES = shapes("exit", "crash")
_SLOWEST_EXIT = 60
_MOST_EXITED = _MOST_NAMELESS = _MOST_OLD_SHADOWS = 200


class ShadowReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._by_pid: dict[int | None, Span] = {}
        self._by_job: dict[str, Span] = {}
        """Each job's latest shadow, until it ends."""
        self._starting: dict[str, Span] = {}
        """Shadows that have named their job but not yet put it in a header."""
        self._exited: dict[int | None, Span] = {}
        """The latest shadows to have logged their exit. At D_FULLDEBUG they go on to log a little more."""
        self._nameless: deque[Record] = deque(maxlen=_MOST_NAMELESS)

    def read(self, record: Record, kind: ShapeName) -> None:
        if kind in _NAME_A_JOB:
            if job := record.get("job"):
                self._begin(record, kind, job)
                return
            if not record.job:  # a transfer of common files, whose banner must not be taken for the next shadow's
                self._banner(record)
                return
        span = self._by_pid.get(record.pid)
        if record.job:
            if span is None or span.job != record.job or record.job in self._starting:
                span = self._just_exited(record, kind) or self._run_of(record, kind, record.job)
        elif kind == "crash":
            span = self._by_pid.get(record.number("pid") or 0)
        elif kind == "exit":  # from 25.0 a shadow has dropped its job's id by now
            if not (record.pid and span and near(span.last, record)):
                return
        else:
            self._nameless.append(record)
            return
        if span:
            self.add(span, record)
            if kind in _ENDINGS:
                self._end(span, kind)

    def _end(self, span: Span, kind: ShapeName) -> None:
        span.closed = True
        if span.job and self._by_job.get(span.job) is span:
            del self._by_job[span.job]
        if kind in _LAST_LINES:
            self._by_pid.pop(span.pid, None)
            self._exited[span.pid] = span
            if len(self._exited) > _MOST_EXITED:
                del self._exited[next(iter(self._exited))]

    def _just_exited(self, record: Record, kind: ShapeName) -> Span | None:
        span = self._exited.get(record.pid)
        if span is None or span.job != record.job or kind in _OPENINGS:
            return None
        successor = self._starting.get(span.job or "")
        if successor and successor.pid == record.pid:
            return None
        return span if record.time - span.last.time <= _SLOWEST_EXIT else None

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
        lines = [record for record in self._nameless if record.pid == end.pid and near(record, end)]
        others = [record for record in self._nameless if record.pid != end.pid]
        self._nameless = deque(others, maxlen=_MOST_NAMELESS)
        banners = all_of(lines, "banner")
        if len(banners) != 1 or banners[0] is lines[0]:
            return []
        return lines if end.pid or _is_one_banner(lines) else []

    def _run_of(self, record: Record, kind: ShapeName, job: str) -> Span:
        starting, current = self._starting.get(job), self._by_pid.get(record.pid)
        goes_on = current is not None and current.job == job
        if starting and (starting.pid == record.pid or (starting.pid is None and not goes_on)):
            span = self._starting.pop(job)
            span.pid = record.pid
        elif current and goes_on:
            return current
        elif starting and record.time - starting.last.time < 5 and not first_of(starting.marks, "switching"):
            span = self._disown_banner(self._starting.pop(job), record.pid)
        elif kind not in _OPENINGS and job in self._by_job:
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
        for by_pid in self._by_pid, self._exited:
            if by_pid.get(span.pid) is span:
                del by_pid[span.pid]
        for by_job in self._by_job, self._starting:
            if span.job and by_job.get(span.job) is span:
                del by_job[span.job]


def _is_one_banner(lines: list[Record]) -> bool:
    """With no pid to go by, one shadow's start-up is whole if it has its two rules and says nothing twice."""
    said = [record.message for record in lines if record.kind != "banner-rule"]
    if lines[1].kind != "banner" or len(said) != len(lines) - 2:
        return False
    return len(set(said)) == len(said) and first_of(lines, "own-address") is not None


class ShadowLeads(Leads):
    outline = ("Request to run on", " terminated: ", "is being evicted", "into Hold", 'ERROR "', "EXITING WITH")

    def of_span(self, span: Span, host: Host) -> Iterator[Need]:
        """A stack dump names only the pid. It comes before the job's next shadow, so the search can end there."""
        if span.pid and not span.find("exit", "reported"):
            line = after(at(span.last), f"for process {span.pid} ", f"shadow for job {span.job}")
            yield Need(span.origin, Moved(line, -1), line)

    def of_clock(self, log: LogInfo) -> Iterable[Need]:
        return clock_sample(log, "Request to run on")

    def before_window(self, log: LogInfo, window: Window) -> Iterator[Need]:
        pids = [process.pid for process in window.older if process.role == "shadow"]
        for pid in pids[:_MOST_OLD_SHADOWS]:
            line = before(window.start, f") ({pid}): Request to run on", f") ({pid}): Reconnect SUCCESS")
            yield Need(log.origin, line, line)


EVIDENCE = Evidence(log=SHADOW, shapes=table_for(SHADOW), reader=ShadowReader, leads=ShadowLeads())
