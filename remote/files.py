"""One host's saved logs, as the probe sees them."""

from __future__ import annotations

import os
from collections.abc import Sequence
from time import time
from typing import Any

from condortop.remote.probe.disk import Disk, Stat
from condortop.remote.probe.site import Site


class FileSet(Disk):
    """Real folders, with files held in memory laid over them."""

    def __init__(self) -> None:
        self.memory: dict[str, tuple[bytes, float]] = {}
        self.hidden: set[str] = set()
        self.only: set[str] | None = None
        """The real files that count, where the user named files and not their folder."""

    def scan(self, folder: str) -> dict[str, Stat]:
        real = super().scan(folder) if os.path.isdir(folder) else {}
        shown = {f"{folder}/{name}" for name in real} - self.hidden
        found = {
            name: real[name]
            for name in real
            if f"{folder}/{name}" in (shown if self.only is None else shown & self.only)
        }
        for path, (data, mtime) in self.memory.items():
            if path.rpartition("/")[0] == folder:
                found[path.rpartition("/")[2]] = Stat(0, len(data), mtime)
        return found

    def read(self, path: str, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
        if path not in self.memory:
            return super().read(path, ranges)
        return [self.memory[path][0][offset : offset + size] for offset, size in ranges]


class Saved(Site):
    """One host's logs as files. They say nothing of the host but what `facts` holds."""

    disk: FileSet

    def __init__(self, facts: dict[str, Any] | None = None) -> None:
        super().__init__(FileSet())
        self.facts = facts or {}

    def survey(self) -> dict[str, Any]:
        return dict(self.facts)

    def now(self) -> float:
        return float(self.facts.get("now") or time())

    def processes(self) -> list[list[Any]] | None:
        return self.facts.get("processes")
