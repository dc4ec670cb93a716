"""StartLog: one span for each activation of a claim.

A claim's opening lines go to its first job, and its closing lines to its last.
"""

from __future__ import annotations

import re
from collections import deque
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
from condortop.core.evidence.reader import DaemonReader, Wanted
from condortop.core.evidence.slot import LONG_IDLE, IdleSpell, Slot
from condortop.core.evidence.span import Role, Span, first_of, near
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
from condortop.parsers.header import JOB_ID
from condortop.parsers.record import GAP, START, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes
from condortop.parsers.shapes.table import table_for

_CLAIM_COMMANDS = re.compile("MATCH_INFO|CLAIM$|^DEACTIVATE|VACATE_CLAIM_FAST|FRGN_JOB")
_JOB_IN_PREFIX = re.compile(rf"\[({JOB_ID})\]: *$")
_MACHINE_WIDE = shapes("shutdown", "drain", "fatal", "crash", "banner", "exit")
_STATE_TEXTS = (
    *("drain request", " draining.", "New broken", "SlotBrokenCode", "broken items", "Can't allocate"),
    *("execute directory", "xecute path", "Invalid expression", "Collector information was not found"),
)
"""Of the lines that say why a startd offers no slot."""
_OPENS_CLAIM = shapes("match-notice", "matched", "request-accepted")
# Through 8.4 a single-slot machine writes these with no prefix.
_ABOUT_A_SLOT = _OPENS_CLAIM | shapes(
    "owner",
    "activate",
    "activate-refused",
    "job-id",
    "activated",
    "starter-gone",
    "cause",
    "state",
    "deactivate",
    "wrong-claim-id",
)
_MACHINE_WIDE_TEXTS = (*DAEMON_ENDS, "Caught signal", "VACATE_ALL", "PCKPT_ALL", "Got SIG", "drain", "EXITING WITH")
_MOST_OLD_LINES = 2000


def drain_reason(request: Record) -> str:
    """The startd prints a drain request's ad below its line."""
    found = re.search(r'(?m)^DrainReason = "(.+)"', request.text)
    return found[1] if found else ""


class StartdReader(DaemonReader):
    remembered = 400

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self.slots: dict[str, Slot] = {}
        self.idle_spells: deque[IdleSpell] = deque(maxlen=500)
        self.slot_lines: list[tuple[str | None, Record]] | None = None
        """Set to a list to be given each line with its slot; None stands for all slots."""
        self._command: list[Record] = []
        self._starter_exit: Record | None = None
        self._hung: Record | None = None
        self._last_at = 0

    def read(self, record: Record, kind: ShapeName) -> None:
        if self.wanted:
            self._mind_gap(record)
        name = record.slot
        if name is None:
            if kind in _MACHINE_WIDE or (kind == "cause" and "_ALL" in record.text):
                self._to_all(record, kind)
            elif kind in ("command", "command-name", "command-done"):
                self._command = [*(self._command[-1:] if kind == "command-name" else ()), record]
            elif kind == "child-hung":
                self._hung = record
            elif kind == "starter-exit":
                self._starter_exited(record)
            elif kind in _ABOUT_A_SLOT or ("" in self.slots and len(self.slots) == 1):
                self._slot_line("", record, kind)
        else:
            self._slot_line(name, record, kind)

    def _mind_gap(self, record: Record) -> None:
        """Where a search left lines out, another job may have begun on any slot but the wanted jobs' own."""
        if record.at - self._last_at >= GAP:
            for slot in self.slots.values():
                if slot.activation and slot.activation.job and slot.activation.lines is None:
                    slot.activation = slot.released = None
        self._last_at = record.at

    def _to_all(self, record: Record, kind: ShapeName) -> None:
        for slot in self.slots.values():
            if slot.activation and not slot.activation.closed:
                self.add(slot.activation, record)
            if kind == "banner":
                self._end_activation(slot)
                slot.pending, slot.state, slot.activity, slot.owner = None, "Delete", "", ""
        if self.slot_lines is not None:
            self.slot_lines.append((None, record))

    def _starter_exited(self, record: Record) -> None:
        pid = record.number("pid")
        slot = next((slot for slot in self.slots.values() if slot.activation and slot.activation.pid == pid), None)
        if slot and slot.activation and not slot.activation.closed:
            self._give_exit(slot, record)
        else:
            self._starter_exit = record

    def _slot_line(self, name: str, record: Record, kind: ShapeName) -> None:
        slot = self.slots.get(name)
        if slot is None:
            slot = self.slots[name] = Slot(name)
            if kind not in ("slot-created", "owner", "activate", "job-id") and kind not in _OPENS_CLAIM:
                slot.activation = self.empty_span(Role.ACTIVATION, record, None, slot=name)  # the log begins in mid-run
        if slot.released is not None and record.time > slot.released + 2:
            self._end_activation(slot)
        if kind in ("activate-refused", "other-job") or (kind == "unsatisfied" and slot.pending):
            self._of_another_job(slot, record, kind)
            return
        if kind:
            self._hand_over(slot, record, kind)
        if self._command:
            self._give_command(slot, record)
        if kind == "job-id":
            self._activate(slot, record)
        elif kind == "starter-gone":
            self._before_starter_gone(slot, record)
        self._give(slot, record)
        if kind == "state":
            self._changed(slot, record)
        elif kind == "slot-deleted" and slot.state != "Delete":
            slot.delete(record)
        span = slot.activation
        if span and slot.pending is None:
            if kind in ("activated", "starter-signalled"):
                span.pid = record.number("pid") or span.pid
            elif kind == "starter-gone":
                span.closed = True
            if span.job is None:
                found = _JOB_IN_PREFIX.search(record.text, 0, record.body)
                if job := found[1] if found else record.get("job"):
                    self.name(span, job)

    def _hand_over(self, slot: Slot, record: Record, kind: ShapeName) -> None:
        """Decide whether this line begins the next job's story."""
        held = slot.activation is not None and slot.activation.job is not None and slot.released is None
        if kind == "request-accepted" or (kind == "cause" and "preempting claims" in record.text):
            slot.for_child = record
        if kind in ("owner", "activate", "slot-created") or (kind in _OPENS_CLAIM and not held):
            if kind != "activate":
                self._end_activation(slot)
            if kind == "slot-created":
                slot.pending = [] if "_" in slot.name else None  # a static slot is made at start-up, for no job
                slot.state, slot.activity = "Owner", "Idle"
            elif slot.pending is None:
                slot.pending = []
        if kind == "owner":
            slot.owner = record.get("owner")
        if kind == "owner" or (kind == "state" and "Preempting" in record.text and record.get("new").startswith("Pre")):
            parent = self.slots.get(slot.name.rpartition("_")[0]) if "_" in slot.name else None
            said = parent.for_child if parent else None
            if parent and said and near(said, record) and (said.kind == "cause") == (kind == "state"):
                self._give(slot, said)

    def _give_command(self, slot: Slot, record: Record) -> None:
        command, self._command = self._command, []
        last = command[-1]
        if near(command[0], record) and record.time - last.time <= 1 and _CLAIM_COMMANDS.search(last.get("command")):
            for line in command:
                self._give(slot, line)

    def _of_another_job(self, slot: Slot, record: Record, kind: ShapeName) -> None:
        """A request that names no job, or not the one on the slot. Time and slot must tie it to its own."""
        self._command = []
        if self.slot_lines is not None:
            self.slot_lines.append((slot.name, record))
        if kind == "activate-refused":
            self.open_span(Role.REFUSAL, [record], None, slot=slot.name)
        elif kind == "unsatisfied" and slot.pending and first_of(slot.pending, "activate"):
            self.open_span(Role.REFUSAL, [*slot.pending, record], None, slot=slot.name)
            slot.pending = []

    def _activate(self, slot: Slot, record: Record) -> None:
        lead_up = slot.pending or []
        self._end_activation(slot)
        slot.pending = None
        span = slot.activation = self.empty_span(
            Role.ACTIVATION, [*lead_up, record][0], record.get("job"), slot=slot.name
        )
        span.owner = slot.owner
        for line in lead_up:
            span.add(line)

    def _before_starter_gone(self, slot: Slot, record: Record) -> None:
        """The startd reaps one starter at a time, so the exit line before this one is this slot's."""
        line, span = self._starter_exit, slot.activation
        self._starter_exit = None
        if line and span and not span.closed and near(line, record) and span.pid in (None, line.number("pid")):
            span.pid = line.number("pid")
            self._give_exit(slot, line)

    def _give_exit(self, slot: Slot, record: Record) -> None:
        if self._hung and self._hung.get("pid") == record.get("pid") and near(self._hung, record):
            self._give(slot, self._hung)
        self._give(slot, record)

    def _changed(self, slot: Slot, record: Record) -> None:
        if slot.claimed_idle and slot.changed and record.time - slot.changed.time >= LONG_IDLE:
            self.idle_spells.append(IdleSpell(slot.name, slot.changed, record, slot.owner, slot.before_change))
        slot.change(record)
        if slot.state not in ("Claimed", "Preempting", "Matched", ""):
            slot.pending, slot.owner = None, ""
            if slot.activation and slot.released is None:
                slot.released, slot.activation.closed = record.time, True

    def _give(self, slot: Slot, record: Record) -> None:
        if slot.pending is not None:
            if len(slot.pending) < 200:
                slot.pending.append(record)
        elif slot.activation:
            self.add(slot.activation, record)
        if self.slot_lines is not None:
            self.slot_lines.append((slot.name, record))

    def _end_activation(self, slot: Slot) -> None:
        if slot.activation:
            slot.activation.closed = True
            self.touched[slot.activation] = None
        slot.activation = slot.released = None

    def skip_ahead(self) -> None:
        for slot in self.slots.values():
            if not (slot.activation and slot.activation.lines and slot.activation.job):
                slot.activation = slot.released = slot.pending = None

    def spells(self) -> list[IdleSpell]:
        """Long times in Claimed/Idle that are over, then all that go on."""
        going_on = [
            IdleSpell(slot.name, slot.changed, None, slot.owner, slot.activation)
            for slot in self.slots.values()
            if slot.claimed_idle and slot.changed
        ]
        return [*self.idle_spells, *going_on]

    def forget(self, span: Span) -> None:
        slot = self.slots.get(span.slot)
        if slot and slot.activation is span and span.closed:
            slot.activation = slot.released = None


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
