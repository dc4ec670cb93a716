"""Reading StartLog: one span for each activation of a claim.

A claim's opening lines go to its first job, and its closing lines to its last.
"""

from __future__ import annotations

import re
from collections import deque

from condortop.core.evidence.reader import DaemonReader, Wanted
from condortop.core.evidence.slot import LONG_IDLE, IdleSpell, Slot
from condortop.core.evidence.span import Role, Span, first_of, near
from condortop.parsers.address import is_data_slot
from condortop.parsers.labels import JOB_ID
from condortop.parsers.record import GAP, Origin, Record
from condortop.parsers.shapes.names import ShapeName, shapes

_CLAIM_COMMANDS = re.compile("MATCH_INFO|CLAIM$|^DEACTIVATE|VACATE_CLAIM_FAST|FRGN_JOB")
_JOB_IN_PREFIX = re.compile(rf"\[({JOB_ID})\]: *$")
_MACHINE_WIDE = shapes("shutdown", "drain", "fatal", "crash", "banner", "exit")
_OPENS_CLAIM = shapes("match-notice", "matched", "claim-request", "request-accepted")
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
_BEGINS_A_STORY = _OPENS_CLAIM | shapes("slot-created", "owner", "activate", "job-id")
_HANDS_OVER = _BEGINS_A_STORY | shapes("cause", "state")
_COMMAND = shapes("command", "command-done")
_OF_ANOTHER_JOB = shapes("activate-refused", "other-job")
_GIVE_STARTER_PID = shapes("activated", "starter-signalled")
_CLAIMED = ("Claimed", "Preempting", "Matched", "")
_MOST_PENDING = 200


class StartdReader(DaemonReader):
    remembered = 400

    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self.slots: dict[str, Slot] = {}
        self.idle_spells: deque[IdleSpell] = deque(maxlen=500)
        self.slot_lines: list[tuple[str | None, Record]] | None = None
        """Set to a list to be given each line with its slot; None stands for all slots."""
        self._by_starter: dict[int | None, Slot] = {}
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
            elif kind == "command-name":  # the second of a command's two lines
                self._command = [*self._command[-1:], record]
            elif kind in _COMMAND:
                self._command = [record]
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
        slot = self._by_starter.pop(pid := record.number("pid"), None)
        if slot and slot.activation and slot.activation.pid == pid and not slot.activation.closed:
            self._give_exit(slot, record)
        else:
            self._starter_exit = record

    def _slot_line(self, name: str, record: Record, kind: ShapeName) -> None:
        slot = self.slots.get(name) or self._new_slot(name, record, kind)
        if slot.released is not None and record.time > slot.released + 2:
            self._end_activation(slot)
        if kind and self._is_of_another_job(slot, kind):
            self._of_another_job(slot, record, kind)
            return
        if kind in _HANDS_OVER:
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
        if slot.activation and slot.pending is None:
            self._learn(slot, slot.activation, record, kind)
        if kind == "slot-deleted":
            self._end_activation(slot)
            if slot.state != "Delete":
                slot.delete(record)

    def _new_slot(self, name: str, record: Record, kind: ShapeName) -> Slot:
        slot = self.slots[name] = Slot(name)
        slot.holds_data = is_data_slot(name)
        if kind not in _BEGINS_A_STORY and not slot.holds_data:  # the log begins in mid-run
            slot.activation = self.empty_span(Role.ACTIVATION, record, None, slot=name)
        return slot

    def _learn(self, slot: Slot, span: Span, record: Record, kind: ShapeName) -> None:
        """What a line says of its activation: the starter's pid, its end, or the job if that is still unknown."""
        if kind in _GIVE_STARTER_PID and (pid := record.number("pid")):
            span.pid, self._by_starter[pid] = pid, slot
        elif kind == "starter-gone":
            span.closed = True
        if span.job is None and not is_data_slot(slot.name):
            found = _JOB_IN_PREFIX.search(record.header)
            if job := found[1] if found else record.get("job"):
                self.name(span, job)

    @staticmethod
    def _is_of_another_job(slot: Slot, kind: ShapeName) -> bool:
        if kind == "claim-request":  # while a job holds the slot, the request is that of a claim that may preempt it
            return slot.is_held
        return kind in _OF_ANOTHER_JOB or (kind == "unsatisfied" and bool(slot.pending))

    def _hand_over(self, slot: Slot, record: Record, kind: ShapeName) -> None:
        """Decide whether this line begins the next job's story."""
        if kind == "state":
            if "Preempting" in record.text and record.get("new").startswith("Preempting"):
                self._give_parent_s_line(slot, record, "cause")
            return
        if kind == "request-accepted" or (kind == "cause" and "preempting claims" in record.text):
            slot.for_child = record
        if kind == "slot-created":
            self._end_activation(slot)
            slot.pending = [] if "_" in slot.name else None  # a static slot is made at start-up, for no job
            slot.state, slot.activity = "Owner", "Idle"
            slot.holds_data = is_data_slot(slot.name)
        elif kind == "activate":
            slot.pending = slot.pending or []
        elif kind == "owner" or (kind in _OPENS_CLAIM and not slot.is_held):
            self._end_activation(slot)
            slot.pending = slot.pending or []
        if kind == "owner":
            slot.owner, slot.holds_data = record.get("owner"), False
            self._give_parent_s_line(slot, record, "request-accepted")

    def _give_parent_s_line(self, slot: Slot, record: Record, kind: ShapeName) -> None:
        """A partitionable slot logs the acceptance of a dynamic slot's claim, and the order to preempt it."""
        parent = self.slots.get(slot.name.rpartition("_")[0]) if "_" in slot.name else None
        said = parent.for_child if parent else None
        if said and said.kind == kind and near(said, record):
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
        if slot.holds_data:  # it names the job that prompted the transfer of common files, but does not run it
            return
        first = lead_up[0] if lead_up else record
        span = slot.activation = self.empty_span(Role.ACTIVATION, first, record.get("job"), slot=slot.name)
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
        if slot.state not in _CLAIMED:
            slot.pending, slot.owner = None, ""
            if slot.activation and slot.released is None:
                slot.released, slot.activation.closed = record.time, True

    def _give(self, slot: Slot, record: Record) -> None:
        if slot.pending is not None:
            if len(slot.pending) < _MOST_PENDING:
                slot.pending.append(record)
        elif slot.activation:
            self.add(slot.activation, record)
        if self.slot_lines is not None:
            self.slot_lines.append((slot.name, record))

    def _end_activation(self, slot: Slot) -> None:
        if slot.activation:
            self._by_starter.pop(slot.activation.pid, None)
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
