"""SchedLog: one span for each job."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import (
    BANNER,
    DAEMON_ENDS,
    Leads,
    Window,
    clock_sample,
    id_text,
    last_version,
)
from condortop.core.evidence.reader import DaemonReader, Wanted
from condortop.core.evidence.span import Role, Span, near
from condortop.core.host import Host, LogInfo
from condortop.core.need import (
    Need,
    Place,
    after,
    at,
)
from condortop.parsers.record import SCHED, Origin, Record
from condortop.parsers.shapes.names import FieldName, ShapeName, shapes
from condortop.parsers.shapes.schedd import NAMES_JOB
from condortop.parsers.shapes.table import table_for
from condortop.parsers.user_input.selectors import JobSelector

STARTS = shapes("shadow-started", "shadow-reused", "local-started")
SUBMISSIONS = shapes("transforms-applied", "no-transform-applied")
"""Only a schedd that has job transforms logs a submission."""
_OF_NO_RUN = shapes("", "materializing", "parallel-claim-freed") | SUBMISSIONS
"""These are lines of a job in view, but do not bring a job into view."""
_BY_PID = shapes("child-hung", "shadow-hung", "shadow-died")
_AFTER_EXIT = shapes("shadow-exception", "too-many-exceptions")
_BEFORE_DELETION = shapes("out-of-jobs", "sent-release")


class ScheddReader(DaemonReader):
    remembered = 3000

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._by_job: dict[str, Span] = {}
        self._by_shadow: dict[str, Span] = {}
        self._waiting: list[Record] = []
        """Lines that a later one may yet tie to a job."""
        self._exit: tuple[Record, Span] | None = None
        self._deletion: tuple[Record, Span] | None = None
        self._excess: Record | None = None

    def read(self, record: Record, kind: ShapeName) -> None:
        if kind in _OF_NO_RUN:
            if self.wanted or kind in SUBMISSIONS:
                self._unshaped(record, self.wanted or self._by_job.__contains__)
        elif kind == "banner":
            self._by_shadow.clear()
        elif kind in _BY_PID:
            self._about_shadow(record, kind)
        elif kind in _AFTER_EXIT or kind == "after-match":
            earlier = self._deletion if kind == "after-match" else self._exit
            if earlier and near(earlier[0], record) and record.time - earlier[0].time < 3:
                self.add(earlier[1], record)
        elif kind in _BEFORE_DELETION or kind == "disk-full":
            self._wait(record)
        elif kind == "spooling-failed":
            full = (each for each in self._waiting if each.is_a("disk-full") and each.pid == record.pid)
            self._give(record.get("job"), *(each for each in full if near(each, record)), record)
        elif kind == "too-many-running":
            self._excess = record
        elif kind == "vacate-sent":
            why = self._excess
            is_why = why and near(why, record) and record.time - why.time < 3
            self._give(record.get("job"), *([why] if why and is_why else []), record)
        elif kind == "match-deleted":
            self._match_deleted(record)
        elif job := record.get("job"):
            self._about_job(record, kind, job)
        elif kind == "shadow-exit" and (span := self._by_shadow.get(record.get("pid"))) and span.job:
            self._about_job(record, kind, span.job)  # the dedicated scheduler names no job

    def _unshaped(self, record: Record, wanted: Wanted) -> None:
        named = set(NAMES_JOB.findall(record.rest))
        if len(named) == 1 and wanted(job := named.pop()):
            self._give(job, record)

    def _about_job(self, record: Record, kind: ShapeName, job: str) -> None:
        if kind == "shadow-exit":
            pid = record.get("pid")
            span = self._give(job, *self._take(record, _BY_PID, "pid"), record)
            span.closed = record.get("code") in ("100", "115")
            self._by_shadow.pop(pid, None)
            self._exit = record, span
        elif kind in STARTS or kind in ("birthdate", "claim-reused"):
            if job in self._by_job and self._by_job[job].closed:  # the id of a finished job: the queue was wiped
                del self._by_job[job]
            span = self._give(job, record)
            if kind in STARTS:
                self._by_shadow[record.get("pid")] = span
        else:
            self._give(job, record)

    def _about_shadow(self, record: Record, kind: ShapeName) -> None:
        span = self._by_shadow.get(record.get("pid"))
        if span:
            self.add(span, record)
        else:
            self._wait(record)
        if kind == "shadow-died":
            self._by_shadow.pop(record.get("pid"), None)
            self._exit = (record, span) if span else None

    def _match_deleted(self, record: Record) -> None:
        lead_up = self._take(record, _BEFORE_DELETION, "address")
        self._deletion = None
        if not record.get("proc").startswith("-"):  # -1 is no job, and from -1000 down is a transfer of common files
            self._deletion = record, self._give(f"{record.get('cluster')}.{record.get('proc')}", *lead_up, record)

    def _wait(self, record: Record) -> None:
        self._waiting = [*(earlier for earlier in self._waiting if near(earlier, record)), record]

    def _take(self, record: Record, kinds: frozenset[ShapeName], field: FieldName) -> list[Record]:
        """The waiting lines of these kinds that agree with `record` in one field."""
        nearby = [waiting for waiting in self._waiting if waiting.kind in kinds and near(waiting, record)]
        taken = [waiting for waiting in nearby if waiting.get(field) == record.get(field)]
        if taken:
            self._waiting = [waiting for waiting in self._waiting if waiting not in taken]
        return taken

    def _give(self, job: str, *records: Record) -> Span:
        span = self._by_job.get(job)
        if span is None:
            span = self._by_job[job] = self.open_span(Role.QUEUE, records, job)
        else:
            for record in records:
                self.add(span, record)
        return span

    def forget(self, span: Span) -> None:
        if span.job and self._by_job.get(span.job) is span:
            del self._by_job[span.job]


class ScheddLeads(Leads):
    outline = ("Started shadow for", "Shadow pid")

    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterator[Need]:
        texts = [id_text(job)]
        if log.yearless:  # through 7.0, `Match record` splits the id with a comma
            texts.append(f", {job.cluster}, ")
        yield Need(log.origin, texts=tuple(texts), context=True)

    def of_span(self, span: Span, host: Host) -> Iterator[Need]:
        """A shadow's death names no job, so each shadow is followed by its pid until that is free again."""
        exits: dict[str, Record] = {}
        for record in reversed(span.marks):
            if record.is_a("shadow-exit"):
                exits[record.get("pid")] = record
            elif record.kind in STARTS:
                pid = record.get("pid")
                end: Place = after(at(record), f"pid = {pid})", f"pid {pid} died", f"pid {pid} exited", BANNER)
                if pid in exits:
                    end = at(exits[pid])
                yield Need(span.origin, at(record), end, (f"pid {pid} ", f"pid = {pid})", *DAEMON_ENDS), context=True)

    def of_clock(self, log: LogInfo) -> Iterable[Need]:
        return clock_sample(log, "Started shadow")

    def before_window(self, log: LogInfo, window: Window) -> Iterator[Need]:
        yield last_version(log, window)


EVIDENCE = Evidence(log=SCHED, shapes=table_for(SCHED), reader=ScheddReader, leads=ScheddLeads())
