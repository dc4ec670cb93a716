"""A DAG's input and rescue files. They name the nodes that DAGMan's log does not, because they never ran."""

from __future__ import annotations

import posixpath

from condortop.core.evidence.dagman import WholeFile
from condortop.core.evidence.kind import Evidence
from condortop.core.evidence.reader import Reader, Wanted
from condortop.parsers.logs.dag_file import DagFileSplitter
from condortop.parsers.record import DAG_FILE, Origin, Record
from condortop.parsers.shapes import dagman
from condortop.parsers.shapes.table import ShapeTable


class DagFileReader(Reader):
    def __init__(self, origin: Origin, wanted: Wanted | None) -> None:
        super().__init__(origin, wanted)
        self.lines: list[Record] = []

    def feed(self, records: list[Record]) -> None:
        self.lines += records


def file_named_by(line: Record, folder: str) -> tuple[str, str]:
    """The folder in which DAGMan reads the file that a line names, and the file's path."""
    inner, name = (line.get(field).strip("\"'") for field in ("folder", "name"))
    folder = posixpath.normpath(posixpath.join(folder, inner))
    return folder, posixpath.normpath(posixpath.join(folder, name))


EVIDENCE = Evidence(
    log=DAG_FILE,
    shapes=ShapeTable(dagman.OF_A_DAG_FILE),
    reader=DagFileReader,
    splitter=DagFileSplitter,
    leads=WholeFile(),
    file_name=r".+\.dag(?:(?:_multi)?\.rescue\d{3}|\.condor\.sub)?",
)
