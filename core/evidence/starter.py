"""StarterLog: one span for each starter, from banner to exit."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import (
    BANNER,
    Leads,
    Sighting,
    Window,
    id_text,
)
from condortop.core.evidence.reader import Reader, Wanted
from condortop.core.evidence.span import Role, Span, near
from condortop.core.host import Host, LogInfo
from condortop.core.need import (
    Moved,
    Need,
    Place,
    Stamp,
    Time,
    after,
    at,
    before,
    earliest,
    latest,
)
from condortop.parsers.address import within
from condortop.parsers.identify import slot_by_name
from condortop.parsers.record import START, STARTER, Origin, Record
from condortop.parsers.selectors import JobSelector
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import table_for

# What a forked child, or a starter before its banner, may say too.
_ANYONES = shapes(
    "",
    "banner-rule",
    "before-banner",
    "after-exit",
    "rotation",
    "transfer-error",
    "transfer-detail",
    "disk-full",
)
_OPENING = shapes("before-banner", "banner-rule")
_BEFORE_BANNER = 32
"""Lines that a starter may write before its banner."""
_MOST_OLD_LINES = 2000
_MOST_ORPHANS = 10


class StarterReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._slot = slot_by_name(origin.name)
        self._running: dict[int | None, Span] = {}
        """By the pid in the header, which old versions leave out."""
        self._strays: list[Record] = []
        self._ended: Span | None = None

    def read(self, record: Record, kind: ShapeName) -> None:
        writer = record.pid
        if writer is None and not record.body and None not in self._running and self._running:
            writer = (record.number("pid") if kind == "crash" else None) or next(reversed(self._running))
        span = self._running.get(writer)
        if kind == "after-exit" and not span and self._ended and self._ended.last.pid == writer:
            if near(self._ended.last, record):
                self.add(self._ended, record)
            return
        if kind == "banner" or (span is None and (kind not in _ANYONES or record.job)):
            span = self._begin(record, kind, writer)
        elif span is None or (kind in _OPENING and writer is None):
            self._strays = [*self._strays[-500:], record]
            return
        elif self._strays:
            # The starter lives on, so what other pids said meanwhile, its children said.
            if len(self._running) == 1:
                for stray in self._strays:
                    self.add(span, stray)
            self._strays = [stray for stray in self._strays if len(self._running) > 1 and near(stray, record)]
        self.add(span, record)
        if kind == "banner-pid":
            span.pid = record.number("pid")
        elif kind == "exit":
            span.closed, self._ended = True, span
            del self._running[writer]
        elif span.job is None and (job := record.job or (kind and record.get("job"))):
            self.name(span, job)

    def _begin(self, record: Record, kind: ShapeName, writer: int | None) -> Span:
        own = [stray for stray in self._strays if stray.pid == writer]
        if kind == "banner":
            own = [stray for stray in own if near(stray, record) and stray.time >= record.time - 2]
            # With no pid to go by, what comes before the first line of a start-up may be the last starter's.
            while own and writer is None and own[0].kind not in _OPENING:
                del own[0]
        self._strays = []
        # One slot has one starter at a time; local-universe starters share a file.
        for pid, span in list(self._running.items()):
            if pid == writer or (self._slot and kind == "banner"):
                span.closed = True
                self.touched[self._running.pop(pid)] = None
        span = self._running[writer] = self.empty_span(Role.STARTER_RUN, [*own, record][0], None, writer, self._slot)
        for stray in own:
            span.add(stray)
        return span

    def forget(self, span: Span) -> None:
        self._running = {pid: running for pid, running in self._running.items() if running is not span}


class StarterLeads(Leads):
    outline = (
        *(BANNER, "** PID", "Submitting machine", " with ID: ", "Running job as user", "Create_Process"),
        *("Process exited", 'ERROR "', "EXITING WITH"),
    )

    def of_job(self, log: LogInfo, host: Host, job: JobSelector) -> Iterator[Need]:
        """StartLog leads to a slot's own file, so that is searched only where it reaches further back."""
        start_logs = host.logs_of(START)
        began = max((start_log.first for start_log in start_logs), default=0)
        if not (log.slot and began and log.origin.absolute == start_logs[0].origin.absolute) or (
            log.last and log.last < began
        ):
            yield Need(log.origin, texts=(id_text(job),), context=True)
        elif log.first <= began:
            yield Need(log.origin, end=after(Stamp(began + 2), BANNER), texts=(id_text(job),), context=True)

    def of_span(self, span: Span, host: Host) -> Iterator[Need]:
        named = at(span.find("job-id", "skipped") or span.last)
        if not span.slot and span.first.pid:  # local-universe starters share a file
            start = Moved(before(named, f"** PID = {span.pid}"), -_BEFORE_BANNER)
            end = after(named, f"pid {span.pid} EXITING")
            yield Need(span.origin, start, end, (f"(pid:{span.pid})",), context=True)
        else:
            yield _starters(span.origin, before(named, BANNER), after(named, BANNER))

    def of_sighting(self, log: LogInfo, sighting: Sighting) -> Iterator[Need]:
        if not sighting.refused and within(log.slot, sighting.slot):
            yield starters_at(log, Time(sighting.began))

    def before_window(self, log: LogInfo, window: Window) -> Iterator[Need]:
        """The starter that was running then, and those under which a process that now has no starter began."""
        yield Need(log.origin, Moved(before(window.start, BANNER), -1), window.start, most=_MOST_OLD_LINES)
        orphans = [process for process in window.older if not process.role]
        for orphan in orphans[-_MOST_ORPHANS:]:
            then = Time(orphan.started + 1)
            end = earliest(after(then, BANNER), window.start)
            yield Need(log.origin, Moved(before(then, BANNER), -1), end, most=_MOST_OLD_LINES // 4)


def starters_at(log: LogInfo, time: Time) -> Need:
    """The starters that began at about this time or were running then, each to its end."""
    early, late = Time(time.seconds - 2, time.clock_of), Time(time.seconds + 4, time.clock_of)
    next_banner = latest(after(late, BANNER), after(after(early, BANNER), BANNER))
    return _starters(log.origin, before(early, BANNER), next_banner)


def _starters(log: Origin, banner: Place, next_banner: Place) -> Need:
    return Need(log, Moved(banner, -_BEFORE_BANNER), Moved(next_banner, 3))


EVIDENCE = Evidence(log=STARTER, shapes=table_for(STARTER), reader=StarterReader, leads=StarterLeads())
