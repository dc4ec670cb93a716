"""A DAG's files belong together: naming one of them brings the others."""

from __future__ import annotations

import glob
import os

from condortop.core.evidence import dag_file
from condortop.core.evidence.kinds import log_by_file_name
from condortop.core.sources.saved.found import Gathered
from condortop.core.sources.saved.gather import gather
from condortop.parsers.record import DAG_FILE, DAGMAN, Origin
from condortop.parsers.stamps import LocalZone, StampReader

_WRITTEN_BY_DAGMAN = (
    ".dagman.out",
    ".dagman.log",
    ".condor.sub",
    ".nodes.log",
    ".rescue[0-9][0-9][0-9]",
    "_multi.rescue[0-9][0-9][0-9]",
)
_MOST_INPUT_FILES = 1000
_LARGEST_INPUT = 64 << 20


def gather_with_dag(path: str) -> Gathered:
    """What `gather` finds, and if that is a DAG's input file or DAGMan's log, the rest of that DAG's files."""
    gathered = gather(path)
    if os.path.isfile(path) and log_by_file_name(os.path.basename(path)) in (DAGMAN, DAG_FILE):
        for other in _files_of_dag(os.path.abspath(path).removesuffix(".dagman.out")):
            if not os.path.samefile(other, path):
                more = gather(other)
                gathered.files.extend(more.files)
                gathered.skipped.extend(more.skipped)
    return gathered


def _files_of_dag(input_file: str) -> list[str]:
    """With its splices' and sub-DAGs'. A DAG file may name any path, so only those in its own folder count."""
    top = os.path.dirname(input_file)
    inputs, found = [(top, input_file)], []
    seen = set(inputs)
    for folder, path in inputs:  # grows as it is gone through
        found += [path, *(name for suffix in _WRITTEN_BY_DAGMAN for name in glob.glob(glob.escape(path) + suffix))]
        if _is_file_in(path, top) and len(inputs) < _MOST_INPUT_FILES:
            new = [named for named in dict.fromkeys(_inputs_named_in(path, folder)) if named not in seen]
            seen.update(new)
            inputs += new
    return [path for path in dict.fromkeys(found) if _is_file_in(path, top)]


def _is_file_in(path: str, top: str) -> bool:
    inside = os.path.realpath(path).startswith(os.path.join(os.path.realpath(top), ""))
    return inside and os.path.isfile(path) and os.access(path, os.R_OK)


def _inputs_named_in(path: str, folder: str) -> list[tuple[str, str]]:
    splitter = dag_file.EVIDENCE.new_splitter(Origin("", path, DAG_FILE, path), StampReader(LocalZone(), 0))
    with open(path, "rb") as file:
        lines = splitter.feed(path, 0, file.read(_LARGEST_INPUT)) + splitter.flush(final=True)
    return [dag_file.file_named_by(line, folder) for line in lines if line.get("name")]
