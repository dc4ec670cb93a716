"""What to fetch for one job. Asked again after each answer, until it wants nothing new.

Every host is searched for the id. What those lines reveal (a shadow's pid, a slot, a time) leads to the rest.
"""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.model import Model
from condortop.core.correlate.span import ACTIVATION, QUEUE, REACH, RUN, STARTER_RUN, Span, all_of, first_of
from condortop.core.diagnose.black_hole import failed_quickly
from condortop.core.diagnose.claims import wait_for_shadow
from condortop.core.evidence.reader import DaemonReader
from condortop.core.evidence.schedd import STARTS
from condortop.core.fetch.want import END, Place, Want, after, at_time, before, moved
from condortop.core.host import Host, LogInfo
from condortop.parsers.address import within
from condortop.parsers.record import EVENT, MASTER, NEGOTIATOR, NOTES, SCHED, SHADOW, START, STARTER
from condortop.parsers.selectors import JobSelector

BANNER = "STARTING UP"
NEIGHBOURHOOD = 600
"""Seconds either side of a quick failure in which other runs are compared with it."""
_DAEMON_ENDS = (BANNER, "Stack dump for", 'ERROR "')
_MACHINE_WIDE = (*_DAEMON_ENDS, "Caught signal", "_ALL", "Got SIG", "drain", "EXITING WITH")
_SHADOW_OUTLINE = ("Request to run on", " terminated: ", "is being evicted", "into Hold", 'ERROR "', "EXITING WITH")
_STARTER_OUTLINE = (
    BANNER,
    "** PID",
    "Submitting machine",
    " with ID: ",
    "Create_Process",
    "Process exited",
    'ERROR "',
    "EXITING WITH",
)
_BEFORE_A_CRASH = 256 << 10
_CLOCK_SAMPLE = 256 << 10


class Trace:
    def __init__(self, selector: JobSelector, model: Model, jobs: list[Job], host: Host) -> None:
        self.selector, self.model, self.jobs, self.host = selector, model, jobs, host

    def wants(self) -> Iterator[Want]:
        yield from self._search_for_id()
        for job_id in filter(self.selector.has, self.model.spans):
            for span in self.model.spans[job_id]:
                if span.origin.host == self.host.name:
                    yield from self._rest_of(span, self.host.logs[span.origin.path])
        for attempt in self.unexplained():
            yield from self._by_slot_and_time(attempt)
        yield from self._context()

    def _id_texts(self, log: LogInfo) -> tuple[str, ...]:
        _, cluster, proc = self.selector
        if log.structured:
            return (str(cluster),)
        if log.origin.kind == EVENT:
            return (f" ({cluster:03d}." + ("" if proc is None else f"{proc:03d}."),)
        plain = f"{cluster}.{'' if proc is None else proc}"
        # Through 7.0, `Match record` splits the id with a comma.
        return (plain, f", {cluster}, ") if log.yearless and log.origin.kind == SCHED else (plain,)

    def _search_for_id(self) -> Iterator[Want]:
        host = self.host
        for log in host.logs_of(SCHED, SHADOW, START, EVENT, NEGOTIATOR):
            brief = log.origin.kind in (EVENT, NEGOTIATOR) and not log.structured
            yield Want(log, texts=self._id_texts(log), reach=0 if brief else REACH)
        # A slot's own file is reached through StartLog, as far back as that goes.
        began = max((log.first for log in host.logs_of(START)), default=0)
        for log in host.logs_of(STARTER):
            if not (log.slot and began and log.origin.absolute == host.logs_of(START)[0].origin.absolute):
                yield Want(log, texts=self._id_texts(log))
            elif log.first <= began:
                yield Want(log, 0, after(at_time(host, log, began, 2), BANNER), self._id_texts(log))
        yield from (Want(log) for log in host.logs_of(NOTES))
        if not host.zone_known:
            yield from self._clock_sample()

    def _clock_sample(self) -> Iterator[Want]:
        """Other jobs' starts, from which the host's zone and names can be told."""
        texts = {SHADOW: "Request to run on", START: "Remote job ID", SCHED: "Started shadow", NEGOTIATOR: " Matched "}
        for log in self.host.logs_of(*texts):
            yield Want(log, moved(END, -_CLOCK_SAMPLE), END, (texts[log.origin.kind],), reach=0)
            yield Want(log, 0, moved(0, _CLOCK_SAMPLE), ("command socket at", "Command Socket at"), reach=0, most=1)

    def _rest_of(self, span: Span, log: LogInfo) -> Iterator[Want]:
        if span.role == QUEUE:
            yield from self._rest_of_queue(span, log)
        elif span.role == RUN and span.pid and not span.find("exit", "reported"):
            yield Want(log, span.first.position, END, (f"for process {span.pid} ",), reach=0, most=1)
        elif span.role == ACTIVATION:
            yield from self._rest_of_activation(span, log)
        elif span.role == STARTER_RUN:
            yield self._starter_around(log, (span.find("job-id", "skipped") or span.last).position, span)

    def _rest_of_queue(self, span: Span, log: LogInfo) -> Iterator[Want]:
        for start in all_of(span.marks, *STARTS):
            pid = start.get("pid")
            ends = (r.position for r in all_of(span.marks, "shadow-exit") if r.get("pid") == pid and r.at > start.at)
            # A shadow's death names no job; a restart of the schedd frees its pid.
            end = next(ends, after(start.position + len(start.text), f"pid = {pid})", f"pid {pid} died", BANNER))
            yield Want(log, start.position, moved(end, 64), (f"pid {pid} ", f"pid = {pid})", *_DAEMON_ENDS))

    def _rest_of_activation(self, span: Span, log: LogInfo) -> Iterator[Want]:
        named = span.find("job-id")
        at = (named or span.last).position
        lines = self._slot_between_jobs(log, span.slot, at, at + len((named or span.last).text))
        yield lines
        if span.slot and span.pid and not span.find("starter-exit"):
            yield lines._replace(texts=(f"Starter pid {span.pid} ",))
        if not span.owner:
            owner = before(at, f"{_prefix(span.slot)}Remote owner is")
            yield Want(log, owner, moved(owner, 1))
        stamp = named.time + self.model.clocks.shift(log.origin, named.time) if named else 0
        for starter_log in self.host.logs_of(STARTER):
            if starter_log.slot == span.slot or (not starter_log.slot and "." not in starter_log.origin.name):
                yield self._starter_from(starter_log, stamp or self.model.clocks.time(span.first))

    def _slot_between_jobs(self, log: LogInfo, slot: str, start: Place, end: Place) -> Want:
        """A slot's lines from the activation before `start` to the one after `end`."""
        activation = f"{_prefix(slot)}Remote job ID is"
        texts = (f" {slot}: ", f" {slot}[", *_MACHINE_WIDE) if slot else ()
        return Want(log, moved(before(start, activation), -1), moved(after(end, activation), 1), texts)

    def _starter_from(self, log: LogInfo, time: float) -> Want:
        """The starters that began at about this time or were running then, each to its end."""
        stamp = time - self.model.clocks.shift(log.origin, time)
        start = moved(before(at_time(self.host, log, stamp, -2), BANNER), -REACH)
        first = after(at_time(self.host, log, stamp, -2), BANNER)
        end = {"latest": [after(at_time(self.host, log, stamp, 4), BANNER), after(moved(first, 1), BANNER)]}
        return Want(log, start, moved(end, 256))

    def _starter_around(self, log: LogInfo, at: int, span: Span) -> Want:
        if not log.slot and span.first.pid:  # local-universe starters share a file
            start, end = before(at, f"** PID = {span.pid}"), after(at, f"pid {span.pid} EXITING")
            return Want(log, moved(start, -REACH), moved(end, 1), (f"(pid:{span.pid})",))
        return Want(log, moved(before(at, BANNER), -REACH), moved(after(at, BANNER), 256))

    def unexplained(self) -> list[Attempt]:
        """Attempts that the access point puts on this host, and whose id the host's StartLog does not have."""
        return [
            attempt
            for job in self.jobs
            for attempt in job.attempts
            if attempt.submit_side
            and (attempt.host == self.host.name or self.host.loose)
            and not first_of(attempt.startd, "job-id")
        ]

    def _by_slot_and_time(self, attempt: Attempt) -> Iterator[Want]:
        began = attempt.start or attempt.seen
        for log in self.host.logs_of(START):
            stamp = began - self.model.clocks.shift(log.origin, began)
            refused = attempt.outcome == "refused" and attempt.end
            end = at_time(self.host, log, stamp + (attempt.end or began) - began if refused else stamp, 3)
            yield self._slot_between_jobs(log, attempt.slot, at_time(self.host, log, stamp, -3), end)
        for log in self.host.logs_of(STARTER) if attempt.outcome != "refused" else ():
            if within(log.slot, attempt.slot):
                yield self._starter_from(log, began)

    def _context(self) -> Iterator[Want]:
        """What findings need beyond the job's own lines."""
        attempts = [attempt for job in self.jobs for attempt in job.attempts][-50:]
        here = [
            a
            for a in attempts
            if self.host.name in {r[0].origin.host for r in (a.sched, a.shadow, a.startd, a.starter) if r}
        ]
        for reader in self.model.readers_of(DaemonReader) if here else ():
            for restart in reader.restarts if reader.origin.host == self.host.name else ():
                if not restart.clean:
                    at = restart.banner.position
                    yield Want(self.host.logs[reader.origin.path], moved(at, -_BEFORE_A_CRASH), moved(at, REACH))
        for log in self.host.logs_of(MASTER) if any(not a.untroubled for a in here) else ():
            start = min(attempt.seen for attempt in here)
            start -= self.model.clocks.shift(log.origin, start)
            yield Want(log, at_time(self.host, log, start, -60), END, ("died due to", "was killed", "exited with"), 512)
        for attempt in attempts:
            if failed_quickly(attempt):
                yield from self._outline(SHADOW, attempt, _SHADOW_OUTLINE)
                yield from self._outline(STARTER, attempt, _STARTER_OUTLINE) if attempt.host == self.host.name else ()
            if attempt in here and wait_for_shadow(attempt, self.model.clocks):
                yield from self._outline(SCHED, attempt, ("Started shadow for", "Shadow pid"))

    def _outline(self, kind: str, attempt: Attempt, texts: tuple[str, ...]) -> Iterator[Want]:
        middle = attempt.seen // 60 * 60  # so that attempts close together share one search
        for log in self.host.logs_of(kind):
            stamp = middle - self.model.clocks.shift(log.origin, middle)
            start, end = (at_time(self.host, log, stamp, side * NEIGHBOURHOOD) for side in (-1, 1))
            yield Want(log, start, end, texts, reach=0, most=2 << 20)


def _prefix(slot: str) -> str:
    return f" {slot}: " if slot else " "
