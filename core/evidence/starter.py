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
from condortop.parsers.address import is_data_slot, within
from condortop.parsers.logs.identify import slot_by_name
from condortop.parsers.record import START, STARTER, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import table_for
from condortop.parsers.user_input.selectors import JobSelector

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
    "complaint",
    "site-message",
)
# What only a starter itself says. Any other line, from another pid while a starter runs, is from a child of it.
_A_STARTERS_OWN = shapes(
    "banner-pid", "shadow-address", "submit-host", "job-id", "skipped", "spawned", "reaped", "exit"
)
_OPENING = shapes("before-banner", "banner-rule")
_BEFORE_BANNER = 32
"""Lines that a starter may write before its banner."""
_MOST_OLD_LINES = 2000
_MOST_ORPHANS = 10
_MOST_STRAYS = 500
_MOST_EXITED = 20


class StarterReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self._slot = slot_by_name(origin.name)
        self._running: dict[int | None, Span] = {}
        """By the pid in the header, which old versions leave out."""
        self._exited: dict[int | None, Span] = {}
        """The latest to have logged their exit. At D_FULLDEBUG they go on to log a little more."""
        self._strays: list[Record] = []
        """Lines of no known starter: a child's, or the first of the next starter."""

    def feed(self, records: list[Record]) -> None:
        super().feed(records)
        # A pool has a StarterLog for every slot, and the other facts would hold each one's whole banner.
        self.facts = {kind: record for kind, record in self.facts.items() if kind == "platform"}
        if is_data_slot(self._slot):  # a starter that holds a cluster's common files never names a job, and runs none
            self.touched = {span: None for span in self.touched if span.job}

    def read(self, record: Record, kind: ShapeName) -> None:
        writer = record.pid
        if writer is None and not record.header:
            writer = self._writer_of_headerless(record)
        span = self._running.get(writer)
        if span is None and (exited := self._just_exited(record, kind, writer)):
            self.add(exited, record)
            return
        if kind == "banner" or (span is None and self._opens_a_run(record, kind)):
            span = self._begin(record, kind, writer)
        elif span is None or (writer is None and kind in _OPENING):
            self._strays.append(record)
            del self._strays[:-_MOST_STRAYS]
            return
        elif self._strays:
            self._adopt_strays(span, record)
        self.add(span, record)
        if kind == "banner-pid":
            span.pid = record.number("pid")
        elif kind == "exit":
            self._exit(writer)
        elif span.job is None and (job := record.job or (kind and record.get("job"))):
            self.name(span, job)

    def _writer_of_headerless(self, record: Record) -> int | None:
        """A crash handler writes no header."""
        if None in self._running or not self._running:
            return None
        named = record.number("pid") if record.kind == "crash" else None
        return named or next(reversed(self._running))

    def _just_exited(self, record: Record, kind: ShapeName, writer: int | None) -> Span | None:
        span = self._exited.get(writer)
        if span is None or not near(span.last, record):
            return None
        if kind == "after-exit":
            return span
        begins_anew = kind == "banner" or kind in _OPENING or kind in _A_STARTERS_OWN
        return span if writer and not begins_anew and record.time - span.last.time <= 2 else None

    def _opens_a_run(self, record: Record, kind: ShapeName) -> bool:
        """Whether a line from an unknown pid is of a starter whose banner is not in the log."""
        if kind in _A_STARTERS_OWN:
            return True
        if record.job:  # a local-universe starter's children have the job's id in their headers too
            return not any(span.job == record.job for span in self._running.values())
        return kind not in _ANYONES and not any(near(span.last, record) for span in self._running.values())

    def _adopt_strays(self, span: Span, record: Record) -> None:
        """The starter lives on, so what other pids said meanwhile, its children said."""
        if len(self._running) == 1:
            for stray in self._strays:
                self.add(span, stray)
            self._strays = []
        else:
            self._strays = [stray for stray in self._strays if near(stray, record)]

    def _exit(self, writer: int | None) -> None:
        span = self._exited[writer] = self._running.pop(writer)
        span.closed = True
        if len(self._exited) > _MOST_EXITED:
            del self._exited[next(iter(self._exited))]

    def _begin(self, record: Record, kind: ShapeName, writer: int | None) -> Span:
        own = [stray for stray in self._strays if stray.pid == writer]
        if kind == "banner":
            own = [stray for stray in own if near(stray, record) and stray.time >= record.time - 2]
            # With no pid to go by, what comes before the first line of a start-up may be the last starter's.
            while own and writer is None and own[0].kind not in _OPENING:
                del own[0]
        self._strays = []
        # One slot has one starter at a time; local-universe starters share a file.
        gone = list(self._running) if self._slot and kind == "banner" else [writer]
        for pid in gone:
            if span := self._running.pop(pid, None):
                span.closed = True
                self.touched[span] = None
        first = own[0] if own else record
        span = self._running[writer] = self.empty_span(Role.STARTER_RUN, first, None, writer, self._slot)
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

    def of_job_in(self, logs: list[LogInfo], host: Host, job: JobSelector) -> Iterator[Need]:
        """StartLog leads to a slot's own file, so that is searched only where it reaches further back."""
        start_logs = host.logs_of(START)
        began = max((start_log.first for start_log in start_logs), default=0)
        for log in logs:
            is_led_to = log.slot and began and log.origin.absolute == start_logs[0].origin.absolute
            if not is_led_to or 0 < log.last < began:
                yield from self.of_job(log, host, job)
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
        yield Need(log.origin, _top_of_banner(window.start), window.start, most=_MOST_OLD_LINES)
        orphans = [process for process in window.older if not process.role]
        for orphan in orphans[-_MOST_ORPHANS:]:
            then = Time(orphan.started + 1)
            end = earliest(after(then, BANNER), window.start)
            yield Need(log.origin, _top_of_banner(then), end, most=_MOST_OLD_LINES // 4)


def _top_of_banner(place: Place) -> Place:
    """The row of stars above the last banner. A line more would be the end of another starter, and make a span."""
    banner = before(place, BANNER)
    return latest(before(banner, "****"), Moved(banner, -1))


def starters_at(log: LogInfo, time: Time) -> Need:
    """The starters that began at about this time or were running then, each to its end."""
    early, late = Time(time.seconds - 2, time.clock_of), Time(time.seconds + 4, time.clock_of)
    next_banner = latest(after(late, BANNER), after(after(early, BANNER), BANNER))
    return _starters(log.origin, before(early, BANNER), next_banner)


def _starters(log: Origin, banner: Place, next_banner: Place) -> Need:
    return Need(log, Moved(banner, -_BEFORE_BANNER), Moved(next_banner, 3))


EVIDENCE = Evidence(log=STARTER, shapes=table_for(STARTER), reader=StarterReader, leads=StarterLeads())
