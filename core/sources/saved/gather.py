"""From a path on this machine to the files that it stands for."""

from __future__ import annotations

import io
import os
from collections.abc import Iterable
from pathlib import Path
from time import time
from typing import IO

from condortop.core.sources.saved.archives import Budget, needs_unpacking, unpack
from condortop.core.sources.saved.found import Found, Gathered, Skipped
from condortop.remote.errors import SourceError
from condortop.remote.probe.contents import HEAD, UnreadableError
from condortop.remote.probe.tree import MOST_FILES, Tree

TOO_MANY_FILES = f"holds more than {MOST_FILES:,} files; name the folder of the logs itself"


def gather(path: str) -> Gathered:
    """`-` is standard input."""
    if os.path.isdir(path):
        top = str(Path(path).absolute())
        tree = Tree(top)
        if not tree.complete:
            raise SourceError(TOO_MANY_FILES)
        files = [found_in(top, relative, stat.mtime) for relative, stat in tree.files]
        return Folder(top).gather(files, tree.unreadable, tree.empty_folders)
    budget = Budget()
    with open(0 if path == "-" else path, "rb", closefd=path != "-") as stream:
        if os.path.isfile(path) and path != "-":
            whole = Path(path).absolute()
            return _one_file(Found((), str(whole.parent), whole.name, whole.stat().st_mtime), stream, budget)
        data = budget.read(stream)  # a pipe can be read only once
    return _one_file(Found((), "", "input", time(), data), io.BytesIO(data), budget)


def _one_file(file: Found, stream: IO[bytes], budget: Budget) -> Gathered:
    head = stream.read(HEAD)
    stream.seek(0)
    return Gathered(list(unpack(file, stream, budget)) if needs_unpacking(head) else [file])


def found_in(top: str, relative: str, mtime: float) -> Found:
    *folders, name = relative.split("/")
    return Found(tuple(folders), "/".join([top.rstrip("/"), *folders]), name, mtime)


def cannot_be_read(cause: str) -> str:
    return f"cannot be read ({cause}); check the path and its permissions"


class Folder:
    """Its archives are unpacked in memory. Its other files, packed or not, are read where they lie."""

    def __init__(self, top: str) -> None:
        self.top = top.rstrip("/")
        self.budget = Budget()

    def open_file(self, file: Found) -> IO[bytes]:
        return open(file.path, "rb")

    def gather(self, files: Iterable[Found], unreadable: Iterable[tuple[str, str]], empty: Iterable[str]) -> Gathered:
        gathered = Gathered()
        gathered.empty_folders = [f"{self.top}/{path[:-1]}" for path in empty if path.count("/") == 1]
        for path, cause in unreadable:
            *folders, name = path.split("/")
            gathered.skipped.append(Skipped(tuple(folders), name, cannot_be_read(cause)))
        for file in files:
            try:
                gathered.files += self._unpacked(file)
            except OSError as error:
                gathered.skipped.append(Skipped(file.folders, file.name, cannot_be_read(error.strerror or str(error))))
            except (SourceError, UnreadableError) as error:
                gathered.skipped.append(Skipped(file.folders, file.name, str(error)))
        return gathered

    def _unpacked(self, file: Found) -> list[Found]:
        if not needs_unpacking(file.sample(HEAD)):
            return [file]
        with self.open_file(file) as stream:
            return list(unpack(file, stream, self.budget))
