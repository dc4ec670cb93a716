"""Hosts, each with its slots below it."""

from __future__ import annotations

import heapq
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.finding import Finding
from condortop.core.host import OK, STANDBY
from condortop.core.rows import HostRow, SlotRow
from condortop.core.wording import natural, plural, size
from condortop.tui.banners import connection
from condortop.tui.columns import JobName, Now, age, busy, run_strip, severity, slot_state
from condortop.tui.text import Piece, Row
from condortop.tui.widgets.table import Column, Table

_SPARKS = "·▁▂▃▄▅▆▇█"
_MOST_MARKS = 28


@dataclass(eq=False)
class Node:
    host: HostRow
    slot: SlotRow | None = None
    slots: list[SlotRow] = field(default_factory=list)
    """A host's, those that are gone too."""
    trouble: Finding | None = None
    """Why the host takes no jobs."""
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

    @property
    def sick(self) -> bool:
        return self.failed >= 3 and self.share >= 0.5

    def total(self, what: str) -> float | None:
        known = [getattr(slot, what) for slot in ([self.slot] if self.slot else self.slots)]
        return sum(filter(None, known)) if any(value is not None for value in known) else None


class SlotTree(Table[Node]):
    """Unsorted, sick and troubled hosts come first. Hosts are open as far as there is room, until the user says."""

    def __init__(self, now: Now, name: JobName) -> None:
        def held(node: Node) -> float | None:
            if node.slot:
                return now() - node.slot.since if node.slot.since else None
            return (now() - node.trouble.time or None) if node.trouble else None

        def median(node: Node) -> float | None:
            return None if node.slot else node.host.median_seconds

        columns: list[Column[Node]] = [
            Column("HOSTS", _name, lambda node: natural(node.slot.name if node.slot else node.host.name)),
            Column("STATE", _state),
            Column("FOR", lambda node: age(held(node)), lambda node: held(node) or 0, figures=True),
            Column("RECENT RUNS", lambda node: run_strip(node.recent, self._marks), lambda node: -node.failed),
            Column("RUNS", lambda node: f"{node.runs or ''}", lambda node: node.runs, figures=True),
            Column("FAILED", _share, lambda node: node.share, figures=True),
            Column("JOB", lambda node: name(node.slot.job) if node.slot else ""),
            Column("OWNER", lambda node: node.slot.owner.partition("@")[0] if node.slot else "", widest=12),
            Column("CPU", _cpu, lambda node: node.total("cpu") or 0, figures=True),
            Column("MEM", _memory, lambda node: node.total("memory") or 0, figures=True),
            Column("MEDIAN", lambda node: age(median(node)), lambda node: median(node) or 0, figures=True),
            Column(
                "STARTS/MIN, PEAK",
                lambda node: _sparkline(node, self._marks),
                lambda node: -sum(node.host.starts),
                widest=34,
            ),
        ]
        super().__init__("slots", columns, lambda node: (node.host.name, node.slot and node.slot.name))
        self.room = 0
        self._marks = 12
        self._chosen: dict[str, bool] = {}
        self._hosts: list[Node] = []

    def load(self, hosts: list[HostRow], slots: list[SlotRow], troubles: dict[str, Finding]) -> None:
        by_host: dict[str, list[SlotRow]] = defaultdict(list)
        for slot in slots:
            by_host[slot.host].append(slot)
        self._hosts = [Node(host, slots=by_host[host.name], trouble=troubles.get(host.name)) for host in hosts]
        self._hosts.sort(key=_worst_first)
        self.show(self._hosts)

    @property
    def rows_wanted(self) -> int:
        unfolded = [node for node in self._hosts if self._chosen.get(node.host.name, True)]
        return 1 + len(self._hosts) + sum(len(node.slots) for node in unfolded)

    def make_room(self, rows: int, width: int) -> None:
        marks = 12 if width < 150 else _MOST_MARKS
        if (rows, marks) != (self.room, self._marks):
            self.room, self._marks = rows, marks
            self.show(self._hosts)

    def arranged(self, items: Sequence[Node]) -> Sequence[Node]:
        nodes, spare = [], self.room - 1 - len(items)
        for node in super().arranged(items):
            node.open = self._chosen.get(node.host.name, len(node.slots) <= spare)
            nodes.append(node)
            if node.open:
                if node.host.name not in self._chosen:
                    spare -= len(node.slots)
                nodes += super().arranged([Node(node.host, slot) for slot in node.slots])
        return nodes

    def toggle(self) -> None:
        if node := self.selected:
            self._chosen[node.host.name] = not (node.open or node.slot)
            self._kept = (node.host.name, None)
            self.show(self._hosts)


def _worst_first(node: Node) -> tuple[bool, bool, float, bool, bool]:
    return not node.sick, not node.trouble, -node.failed * node.share, not node.slots, not node.host.submits


def _name(node: Node) -> Piece:
    if node.slot:
        return Piece(f"  {node.slot.name}", "muted" if node.slot.state == "Delete" else "")
    sign = " "
    if node.slots:
        sign = "−" if node.open else "+"
    if node.sick:
        return Piece(f"{sign} {node.host.name} ✗", "error bold")
    if node.trouble:
        mark = severity(node.trouble)
        return Piece(f"{sign} {node.host.name} {mark.text}", f"{mark.ink} bold")
    return Piece(f"{sign} {node.host.name}", "bold")


def _state(node: Node) -> Piece:
    host = node.host
    if node.slot:
        return slot_state(node.slot)
    if node.trouble:
        return Piece(node.trouble.gist, severity(node.trouble).ink)
    if host.status != OK and not (host.status == STANDBY and node.slots):
        return connection(host)
    words = [busy(node.slots)] if node.slots else []
    if host.shadows is None:
        return Piece(", ".join(words))
    if not host.shadow_limit:
        return Piece(", ".join([*words, plural(host.shadows, "shadow")]))
    text = ", ".join([*words, f"{host.shadows}/{host.shadow_limit} shadows"])
    return Piece(f"{text} (full)", "warning") if host.shadows >= host.shadow_limit else Piece(text)


def _share(node: Node) -> Piece:
    text = f"{node.share:.0%}" if node.runs else ""
    if node.sick:
        return Piece(text, "error bold")
    return Piece(text, "" if node.failed else "muted")


def _cpu(node: Node) -> str:
    return "" if (cpu := node.total("cpu")) is None else f"{cpu:.0f}%"


def _memory(node: Node) -> str:
    return "" if (memory := node.total("memory")) is None else size(memory)


def _sparkline(node: Node, minutes: int) -> Row:
    starts = node.host.starts[-minutes:]
    if node.slot or not any(starts):
        return []
    peak = max(starts)
    return [Piece("".join(_SPARKS[-(-8 * count // peak)] for count in starts), "accent"), Piece(f" {peak}", "muted")]
