"""The commands of a DAG's input files, with those of the files that they splice and include."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator
from itertools import islice, takewhile

from condortop.core.evidence.dag_file import DagFileReader, file_named_by
from condortop.core.evidence.dag_run import DagRun
from condortop.parsers.record import Record
from condortop.parsers.tools.dagman_arguments import DagOptions

_DEEPEST = 20
"""Of files within files."""
_SPARE_COMMANDS = 10_000
_MOST_NODES = 500_000


class DagInputs:
    """The DAG files that were read. One is found by its name, as the folder may have been copied."""

    def __init__(self, readers: list[DagFileReader]) -> None:
        self._by_name: dict[str, list[DagFileReader]] = {}
        for reader in readers:
            self._by_name.setdefault(reader.origin.name, []).append(reader)
        self._line_count = sum(len(reader.lines) for reader in readers)

    def lines(self, run: DagRun, path: str) -> list[Record]:
        """Of several files of that name, those of the one nearest to DAGMan's log."""

        def nearness(reader: DagFileReader) -> int:
            pairs = zip(reader.origin.path, f"{posixpath.dirname(run.origin.path)}/{path}", strict=False)
            return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))

        nearest = max(self._by_name.get(posixpath.basename(path), ()), key=nearness, default=None)
        return nearest.lines if nearest else []

    def commands(self, run: DagRun, options: DagOptions) -> list[tuple[str, Record]]:
        """Each with the full name of its node.

        Files that splice each other unfold to far more nodes than DAGMan counted. It cannot have run those, so they
        give no commands.
        """
        most = _SPARE_COMMANDS + self._line_count + 3 * min(run.size or 0, _MOST_NODES)
        commands = list(islice(self._unfolded(run, options), most + 1))
        return commands if len(commands) <= most else []

    def are_whole(self, run: DagRun, commands: list[tuple[str, Record]]) -> bool:
        """Whether every file of the DAG was read."""
        parts = [file_named_by(line, "")[1] for _, line in commands if line.is_a("dag-part")]
        return all(self.lines(run, path) for path in {*run.files, *parts})

    def _unfolded(self, run: DagRun, options: DagOptions) -> Iterator[tuple[str, Record]]:
        """With several input files, DAGMan numbers their nodes."""
        for number, path in enumerate(run.files):
            folder = posixpath.dirname(path) if options.use_dag_dir else ""
            yield from self._commands_in(run, folder, (path,), f"{number}." if len(run.files) > 1 else "", {path})

    def _commands_in(
        self, run: DagRun, folder: str, paths: tuple[str, ...], prefix: str, included: set[str]
    ) -> Iterator[tuple[str, Record]]:
        """`paths` leads from the outermost file to the one that is meant. `included` are those of its splice."""
        for line in self.lines(run, paths[-1]):
            yield prefix + line.get("node"), line
            if not line.is_a("dag-part") or len(paths) >= _DEEPEST:
                continue
            inner_folder, path = file_named_by(line, folder)
            if splice := line.get("node"):
                if path not in paths:
                    yield from self._commands_in(run, inner_folder, (*paths, path), f"{prefix}{splice}+", {path})
            elif path not in included:
                included.add(path)
                yield from self._commands_in(run, inner_folder, (*paths, path), prefix, included)
