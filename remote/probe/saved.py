"""One host's saved logs, as the probe sees them."""

import os
from time import time
from typing import Any, Dict, List, Optional, Sequence, Set, Tuple

from .disk import Disk, Stat
from .site import Site


class FileSet(Disk):
    """Real folders, with files held in memory laid over them."""

    def __init__(self) -> None:
        self.memory: Dict[str, Tuple[bytes, float]] = {}
        self.hidden: Set[str] = set()
        self.only: Optional[Set[str]] = None
        """The real files that count, where the user named files and not their folder."""

    def scan(self, folder: str) -> Dict[str, Stat]:
        with self._waiting():
            real = super().scan(folder) if os.path.isdir(folder) else {}
        found = {name: stat for name, stat in real.items() if self._counts(f"{folder}/{name}")}
        for path, (data, mtime) in self.memory.items():
            if path.rpartition("/")[0] == folder:
                found[path.rpartition("/")[2]] = Stat(0, len(data), mtime)
        return found

    def _counts(self, path: str) -> bool:
        return path not in self.hidden and (self.only is None or path in self.only)

    def read(self, path: str, ranges: Sequence[Tuple[int, int]]) -> List[bytes]:
        if path not in self.memory:
            return super().read(path, ranges)
        return [self.memory[path][0][offset : offset + size] for offset, size in ranges]


class Saved(Site):
    """One host's logs as files. They say nothing of the host but what `facts` holds."""

    disk: FileSet

    def __init__(self, facts: Optional[Dict[str, Any]] = None) -> None:
        super().__init__(FileSet())
        self.facts = facts or {}

    def survey(self) -> Dict[str, Any]:
        return dict(self.facts)

    def now(self) -> float:
        return float(self.facts.get("now") or time())

    def processes(self) -> Optional[List[List[Any]]]:
        return self.facts.get("processes")
