"""Hosts, each with its slots below it."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from condortop.core.host import OK, STANDBY
from condortop.core.wording import natural, plural, size
from condortop.parsers.address import user_in
from condortop.tui.text import Piece, Row
from condortop.tui.widgets.banners import connection
from condortop.tui.widgets.columns import JobName, Now, age, busy, run_strip, severity, slot_state
from condortop.tui.widgets.table import Column, Table

if TYPE_CHECKING:
    from condortop.core.correlate.job import Attempt
    from condortop.core.diagnose.finding import Finding
    from condortop.core.rows import HostRow, SlotRow
    from condortop.core.summary.failing import Place

_SPARKS = "·▁▂▃▄▅▆▇█"
_MOST_MARKS = 28


@dataclass(eq=False)
class TreeRow:
    host: HostRow
    slot: SlotRow | None = None
    slots: list[SlotRow] = field(default_factory=list)
    """A host's, those that are gone too."""
    trouble: Finding | None = None
    """Why the host takes no jobs."""
    sick: bool = False
    """Whether it is marked as failing."""
    open: bool = False

    @cached_property
    def recent(self) -> list[Attempt]:
        if self.slot:
            return self.slot.runs
        runs = (run for slot in self.slots for run in slot.runs[-_MOST_MARKS:])
        return heapq.nlargest(_MOST_MARKS, runs, key=lambda run: run.seen)[::-1]

    @cached_property
    def runs(self) -> int:
        return len(self.slot.runs) if self.slot else self.host.runs

    @cached_property
    def failed(self) -> int:
        return sum(run.failed for run in self.slot.runs) if self.slot else self.host.failed

    @property
    def share(self) -> float:
        return self.failed / self.runs if self.runs else 0

    def total(self, what: str) -> float | None:
        slots = [self.slot] if self.slot else self.slots
        known = [getattr(slot, what) for slot in slots]
        return sum(filter(None, known)) if any(value is not None for value in known) else None


class SlotTree(Table[TreeRow]):
    """Unsorted, sick and troubled hosts come first. Hosts are open as far as there is room, until the user says."""

    def __init__(self, now: Now, name: JobName) -> None:
        def held(row: TreeRow) -> float | None:
            if row.slot:
                return now() - row.slot.since if row.slot.since else None
            return (now() - row.trouble.time or None) if row.trouble else None

        def median(row: TreeRow) -> float | None:
            return None if row.slot else row.host.median_seconds

        columns: list[Column[TreeRow]] = [
            Column("HOSTS", _name, lambda row: natural(row.slot.name if row.slot else row.host.name)),
            Column("STATE", _state),
            Column("FOR", lambda row: age(held(row)), lambda row: held(row) or 0, figures=True, optional=True),
            Column("RECENT RUNS", lambda row: run_strip(row.recent, self._marks), lambda row: -row.failed),
            Column("RUNS", lambda row: f"{row.runs or ''}", lambda row: row.runs, figures=True),
            Column("FAILED", _share, lambda row: row.share, figures=True),
            Column("JOB", lambda row: name(row.slot.job) if row.slot else "", optional=True),
            Column("OWNER", lambda row: user_in(row.slot.owner) if row.slot else "", widest=12, optional=True),
            Column("CPU", _cpu, lambda row: row.total("cpu") or 0, figures=True),
            Column("MEM", _memory, lambda row: row.total("memory") or 0, figures=True),
            Column("MEDIAN", lambda row: age(median(row)), lambda row: median(row) or 0, figures=True),
            Column(
                "STARTS/MIN, PEAK",
                lambda row: _sparkline(row, self._marks),
                lambda row: -sum(row.host.starts),
                widest=34,
            ),
        ]
        super().__init__("slots", columns, lambda row: (row.host.name, row.slot and row.slot.name))
        self.room = 0
        self._marks = 12
        self._chosen: dict[str, bool] = {}
        self._hosts: list[TreeRow] = []
        self._failing: frozenset[Place] = frozenset()

    def load(
        self, hosts: list[HostRow], slots: list[SlotRow], troubles: dict[str, Finding], failing: frozenset[Place]
    ) -> None:
        self._failing = failing
        by_host: dict[str, list[SlotRow]] = defaultdict(list)
        for slot in slots:
            by_host[slot.host].append(slot)
        self._hosts = [
            TreeRow(host, slots=by_host[host.name], trouble=troubles.get(host.name), sick=(host.name, "") in failing)
            for host in hosts
        ]
        self._hosts.sort(key=_worst_first)
        self.show(self._hosts)

    @property
    def rows_wanted(self) -> int:
        unfolded = [row for row in self._hosts if self._chosen.get(row.host.name, True)]
        return 1 + len(self._hosts) + sum(len(row.slots) for row in unfolded)

    def make_room(self, rows: int, width: int) -> None:
        marks = 12 if width < 150 else _MOST_MARKS
        if (rows, marks) != (self.room, self._marks):
            self.room, self._marks = rows, marks
            self.show(self._hosts)

    def arranged(self, items: Sequence[TreeRow]) -> Sequence[TreeRow]:
        rows, spare = [], self.room - 1 - len(items)
        for row in super().arranged(items):
            row.open = self._chosen.get(row.host.name, len(row.slots) <= spare)
            rows.append(row)
            if row.open:
                if row.host.name not in self._chosen:
                    spare -= len(row.slots)
                rows += super().arranged(
                    [TreeRow(row.host, slot, sick=(slot.host, slot.name) in self._failing) for slot in row.slots]
                )
        return rows

    def toggle(self) -> None:
        if row := self.selected:
            self._chosen[row.host.name] = not (row.open or row.slot)
            self._kept = (row.host.name, None)
            self.show(self._hosts)


def _worst_first(row: TreeRow) -> tuple[bool, bool, float, bool, bool]:
    return not row.sick, not row.trouble, -row.failed * row.share, not row.slots, not row.host.submits


def _name(row: TreeRow) -> Piece:
    if row.slot:
        return Piece(f"  {row.slot.name}", "muted" if row.slot.state == "Delete" else "")
    sign = " "
    if row.slots:
        sign = "−" if row.open else "+"
    if row.sick:
        return Piece(f"{sign} {row.host.name} ✗", "error bold")
    if row.trouble:
        mark = severity(row.trouble)
        return Piece(f"{sign} {row.host.name} {mark.text}", f"{mark.ink} bold")
    return Piece(f"{sign} {row.host.name}", "bold")


def _state(row: TreeRow) -> Piece:
    host = row.host
    if row.slot:
        return slot_state(row.slot)
    if row.trouble:
        return Piece(row.trouble.label, severity(row.trouble).ink)
    if host.status != OK and not (host.status == STANDBY and row.slots):
        return connection(host)
    words = [busy(row.slots)] if row.slots else []
    if host.shadows is None:
        return Piece(", ".join(words))
    if not host.shadow_limit:
        return Piece(", ".join([*words, plural(host.shadows, "shadow")]))
    text = ", ".join([*words, f"{host.shadows}/{host.shadow_limit} shadows"])
    return Piece(f"{text} (full)", "warning") if host.shadows >= host.shadow_limit else Piece(text)


def _share(row: TreeRow) -> Piece:
    text = f"{row.share:.0%}" if row.runs else ""
    if row.sick:
        return Piece(text, "error bold")
    return Piece(text, "" if row.failed else "muted")


def _cpu(row: TreeRow) -> str:
    return "" if (cpu := row.total("cpu")) is None else f"{cpu:.0f}%"


def _memory(row: TreeRow) -> str:
    return "" if (memory := row.total("memory")) is None else size(memory)


def _sparkline(row: TreeRow, minutes: int) -> Row:
    starts = row.host.starts[-minutes:]
    if row.slot or not any(starts):
        return []
    peak = max(starts)
    return [Piece("".join(_SPARKS[-(-8 * count // peak)] for count in starts), "accent"), Piece(f" {peak}", "muted")]
