"""A DAG's input or rescue file, cut into commands as DAGMan does it (src/condor_utils/dag_parser.cpp)."""

from __future__ import annotations

import re

from condortop.parsers.logs.splitter import LONGEST_RECORD, Splitter
from condortop.parsers.record import Origin
from condortop.parsers.shapes.table import ShapeTable
from condortop.parsers.stamps import StampReader

SUBMIT_FILE = ".condor.sub"
"""Ends the name of the submit file that condor_submit_dag writes for DAGMan's own job."""
_WRITTEN_LAST = re.compile(r"(?:environment|notification)\s*=")
_OPENS_A_DESCRIPTION = re.compile(
    r"(?P<head>(?i:JOB|NODE|FINAL|SERVICE|PROVISIONER|SUBMIT[-_]DESCRIPTION)\s+\S+)\s+(?:\{|@=(?P<tag>\S+))"
)


class DagFileSplitter(Splitter):
    """Keeps only the commands that declare nodes and name files. The others, such as VARS, may hold anything.

    Each is one line: a continued one is joined, and the word INLINE stands for an inline submit description.
    Of DAGMan's submit file it keeps `queue`, and the word APPENDED for each line that was added before that.
    """

    def __init__(self, origin: Origin, stamps: StampReader, table: ShapeTable | None = None) -> None:
        super().__init__(origin, stamps, table)
        self._command = ""
        self._command_start = 0
        self._closer = ""
        """What ends the inline submit description that is being passed over."""
        self._is_past_own_lines = False

    def _lines(self, position: int, lines: list[str], sizes: list[int]) -> None:
        take = self._take_submit_line if self.origin.name.endswith(SUBMIT_FILE) else self._take_line
        for line, size in zip(map(str.strip, lines), sizes, strict=True):
            if line and not line.startswith(("#", "//")):
                take(position, line)
            position += size + 1

    def _take_submit_line(self, position: int, line: str) -> None:
        if line in ("queue", "APPENDED"):  # a bundle holds only these
            self._start(position, 0, line)
        elif _WRITTEN_LAST.match(line):
            self._is_past_own_lines = True
        elif self._is_past_own_lines:
            self._start(position, 0, "APPENDED")

    def _take_line(self, position: int, line: str) -> None:
        if self._closer:
            if line.split(maxsplit=1)[0] == self._closer:
                self._end_command(self._command + line.removeprefix(self._closer))
            return
        if not self._command:
            self._command_start = position
        command = f"{self._command} {line}".lstrip()
        if line.endswith("\\"):
            self._command = command[:-1].rstrip()[:LONGEST_RECORD]
        elif opening := _OPENS_A_DESCRIPTION.match(command):
            self._command = f"{opening['head']} INLINE"
            self._closer = f"@{opening['tag']}" if opening["tag"] else "}"
        else:
            self._end_command(command)

    def _end_command(self, command: str) -> None:
        self._command = self._closer = ""
        if self.table.find(command):
            self._start(self._command_start, 0, command)
