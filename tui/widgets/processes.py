"""Processes as a tree, with identical ones in one row."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from condortop.core.process import Process
from condortop.core.wording import lasted, size
from condortop.tui.text import Piece, Row, paragraph, plain, width_of
from condortop.tui.widgets.columns import Now
from condortop.tui.widgets.table import Column, Table

_STATES = {"R": "running", "S": "sleeping", "D": "on disk", "T": "stopped", "Z": "zombie"}
_STATE_INKS = {"T": "warning", "Z": "warning"}


def _folded(processes: Sequence[Process]) -> dict[Process, int]:
    """A row for each set of identical siblings, and its count. It has their sums, and the first one's pid and age."""
    rows: dict[tuple[object, ...], Process] = {}
    counts: dict[Process, int] = {}
    row_of: dict[tuple[str, int], Process] = {}
    children: dict[Process | None, list[Process]] = {None: []}
    for process in processes:
        parent = row_of.get((process.host, process.ppid))
        ppid = parent.pid if parent else process.ppid
        state = process.state.replace("R", "S")  # a busy process is in either, from one look to the next
        alike = process.host, ppid, process.user, process.command, state, process.role, process.job, process.mark
        if row := rows.get(alike):
            row.cpu, row.memory = row.cpu + process.cpu, row.memory + process.memory
            row.state = min(row.state, process.state)
        else:
            row = rows[alike] = replace(process, ppid=ppid)
            children[parent].append(row)
            children[row] = []
        row_of[process.host, process.pid] = row
        counts[row] = counts.get(row, 0) + 1
    in_tree_order, waiting = {}, children[None][::-1]
    while waiting:
        row = waiting.pop()
        in_tree_order[row] = counts[row]
        waiting += children[row][::-1]
    return in_tree_order


class ProcessTable(Table[Process]):
    """Until the user moves, it is scrolled to the first process that something is wrong with."""

    def __init__(self, now: Now, with_host: bool = False) -> None:
        columns: list[Column[Process]] = [
            Column("PROCESSES", lambda p: Piece(f"{p.role} {p.job}".strip(), "warning" if p.mark else "")),
            Column("PID", lambda p: str(p.pid), lambda p: p.pid, figures=True),
            Column("STATE", lambda p: Piece(_STATES.get(p.state, p.state), _STATE_INKS.get(p.state, ""))),
            Column("CPU", lambda p: f"{p.cpu:.0f}%", lambda p: p.cpu, figures=True),
            Column("MEM", lambda p: size(p.memory), lambda p: p.memory, figures=True),
            Column("AGE", lambda p: lasted(now() - p.started), lambda p: -p.started, figures=True),
            Column("COMMAND", self._command),
        ]
        if with_host:
            columns.insert(1, Column("HOST", lambda p: p.host))
        super().__init__("processes", columns, lambda process: (process.host, process.pid))
        self._depths: dict[tuple[str, int], int] = {}
        self._counts: dict[Process, int] = {}

    def show(self, items: Sequence[Process]) -> None:
        self._counts = _folded(items)
        items = list(self._counts)
        # Counted anew, as the daemons above a starter may not be in the list.
        self._depths = {}
        for process in items:
            self._depths[process.host, process.pid] = self._depths.get((process.host, process.ppid), -1) + 1
        super().show(items)
        if self._kept is None:
            self.at = next((index for index, process in enumerate(self.items) if process.mark), 0)

    def _command(self, process: Process) -> Row:
        depth = self._depths[process.host, process.pid]
        branch = Piece("  " * (depth - 1) + "└ " if depth else "", "rule")
        count = self._counts.get(process, 1)
        command = Piece(f"{count:,} × {process.command}" if count > 1 else process.command)
        if not process.mark:
            return [branch, command]
        if process.role == "leaked":  # its role already warns, and the command matters most
            return [branch, command, Piece(f" ! {process.mark}", "warning bold")]
        return [branch, Piece(f"! {process.mark}: ", "warning bold"), command]

    def item(self, index: int, width: int, height: int) -> list[Row]:
        """The selected command, where its column cuts it, is given whole below."""
        rows, command = super().item(index, width, height), self._command(self.items[index])
        if index == self.at and self.active and width_of(command) > self._placed.get(len(self.columns) - 1, 0):
            whole = paragraph([Piece("     ")], plain(command[1:]), "", width, max(height - 1, 1))
            rows += [self.marked(row, index, width) for row in whole]
        return rows
