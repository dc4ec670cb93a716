"""StartLog, and what to fetch of it. Its reader is long, and so has a module of its own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.leads import (
    BANNER,
    DAEMON_ENDS,
    Leads,
    Sighting,
    Window,
    clock_sample,
    last_version,
    this_life,
)
from condortop.core.evidence.span import Role, Span
from condortop.core.evidence.startd_reader import StartdReader
from condortop.core.evidence.starter import starters_at
from condortop.core.host import Host, LogInfo
from condortop.core.need import (
    Need,
    Place,
    Time,
    after,
    at,
    before,
    latest,
)
from condortop.parsers.record import START, Origin, Record
from condortop.parsers.shapes.table import table_for

__all__ = ["EVIDENCE", "StartdReader", "drain_reason"]

_STATE_TEXTS = (
    *("drain request", " draining.", "New broken", "SlotBrokenCode", "broken items", "Can't allocate"),
    *("execute directory", "xecute path", "Invalid expression", "Collector information was not found"),
)
"""Of the lines that say why a startd offers no slot."""
_MACHINE_WIDE_TEXTS = (
    *DAEMON_ENDS,
    "Caught signal",
    "VACATE_ALL",
    "PCKPT_ALL",
    "Got SIG",
    "DaemonShutdown",
    "drain",
    "EXITING WITH",
)
_MOST_OLD_LINES = 2000


def drain_reason(request: Record) -> str:
    """The startd prints a drain request's ad below its line."""
    found = re.search(r'(?m)^DrainReason = "(.+)"', request.text)
    return found[1] if found else ""


class StartdLeads(Leads):
    outline = ("Remote owner is", "Got activate_claim", "Remote job ID is", "Starter pid", "starter exited")

    def of_span(self, span: Span, host: Host) -> Iterator[Need]:
        if span.role != Role.ACTIVATION:
            return
        named = span.find("job-id")
        here = at(named or span.last)
        lines = _between_jobs(span.origin, span.slot, here, here)
        yield lines
        if span.slot and span.pid and not span.find("starter-exit"):
            yield replace(lines, texts=(f"Starter pid {span.pid} ",))
        if not span.owner:
            owner = before(here, f"{_prefix(span.slot)}Remote owner is")
            yield Need(span.origin, owner, owner)
        shared = [log for log in host.starter_logs("") if "." not in log.origin.name]
        for log in dict.fromkeys([*host.starter_logs(span.slot), *shared]):
            yield starters_at(log, Time((named or span.first).time, span.origin))

    def of_sighting(self, log: LogInfo, sighting: Sighting) -> Iterator[Need]:
        last = sighting.ended if sighting.refused else sighting.began
        yield _between_jobs(log.origin, sighting.slot, Time(sighting.began - 3), Time(last + 3))

    def of_clock(self, log: LogInfo) -> Iterable[Need]:
        return clock_sample(log, "Remote job ID")

    def before_window(self, log: LogInfo, window: Window) -> Iterator[Need]:
        """Each slot's owner and last change. A slot that has been idle all weekend logs nothing."""
        start = window.start
        for slot in sorted({*window.slots, *(slot.partition("_")[0] for slot in window.slots)}):
            owner = before(start, f" {slot}: Remote owner is")
            yield Need(log.origin, owner, start, (f" {slot}: Remote owner is",))
            changed = before(start, f" {slot}: Got activate_claim", f" {slot}: Changing state: ")
            yield Need(log.origin, latest(owner, changed), start, (f" {slot}: ", BANNER), most=_MOST_OLD_LINES)
        yield last_version(log, window)
        yield this_life(log, window, *_STATE_TEXTS)


def _between_jobs(log: Origin, slot: str, start: Place, end: Place) -> Need:
    """A slot's lines from the activation before `start` to the one after `end`."""
    activation = f"{_prefix(slot)}Remote job ID is"
    texts = (f" {slot}: ", f" {slot}[", *_MACHINE_WIDE_TEXTS) if slot else ()
    return Need(log, before(start, activation), after(end, activation), texts, context=True)


def _prefix(slot: str) -> str:
    return f" {slot}: " if slot else " "


EVIDENCE = Evidence(log=START, shapes=table_for(START), reader=StartdReader, leads=StartdLeads())
