"""The two things asked of a file system. No file stays open, as that breaks rotation on Windows."""

import os
import stat
import time
from contextlib import contextmanager
from typing import Dict, Iterator, List, NamedTuple, Sequence, Tuple


class Stat(NamedTuple):
    inode: int
    size: int
    mtime: float


class Disk:
    used = 0.0
    """When a read last came back, which tells a long search from a hung file system."""
    waits_since = 0.0
    """0 unless a listing or a read is under way."""

    @contextmanager
    def _waiting(self) -> Iterator[None]:
        self.waits_since = time.monotonic()
        try:
            yield
        finally:
            self.waits_since = 0.0

    def scan(self, folder: str) -> Dict[str, Stat]:
        """The regular files in a folder."""
        found = {}
        with self._waiting():
            for name in os.listdir(folder):
                try:
                    status = os.stat(folder + "/" + name)
                except FileNotFoundError:
                    continue
                if stat.S_ISREG(status.st_mode):
                    found[name] = Stat(status.st_ino, status.st_size, status.st_mtime)
        return found

    def read(self, path: str, ranges: Sequence[Tuple[int, int]]) -> List[bytes]:
        """Each (offset, size), in order, from one opening of the file."""
        parts = []
        with self._waiting(), open(path, "rb", buffering=0) as file:
            for offset, size in ranges:
                file.seek(offset)
                parts.append(file.read(size))
        self.used = time.monotonic()
        return parts
