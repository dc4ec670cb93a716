"""One log as a stream that lasts through rotation.

A file is known by its first bytes, not its name: renaming changes the name, copy-and-truncate the inode.
Each file gets the next number, and a position is that number and an offset in one integer.
"""

import re
import zlib
from typing import Any, Dict, List, Optional, Tuple

from .disk import Disk, Stat

OFFSET_BITS = 40
_HEAD = 1024
# StarterLog.12 is a cluster's log, not a rotated one.
_ROTATED = re.compile(r"(?i)(.+?)\.(old|\d{8}T\d{6})$|((?!starter).+?)[.-](\d{1,3}|\d{8})$")


def position(number: int, offset: int) -> int:
    return number << OFFSET_BITS | offset


def split(where: int) -> Tuple[int, int]:
    return divmod(where, 1 << OFFSET_BITS)


def family(name: str) -> Tuple[str, str]:
    """A file's log, and its rotation suffix."""
    found = _ROTATED.match(name)
    return (found.group(1) or found.group(3), found.group(2) or found.group(4)) if found else (name, "")


def _age(name: str) -> Tuple[int, int]:
    """Oldest first. Beside dated files, `.old` is the oldest (src/condor_utils/log_rotate.cpp)."""
    suffix = family(name)[1].lower()
    if suffix in ("", "old"):
        return (0, 0) if suffix else (3, 0)
    return (1, -int(suffix)) if len(suffix) < 8 else (2, int(suffix.replace("t", "").ljust(14, "0")))


class MovedError(Exception):
    """The file is no longer under the name we knew."""


class File:
    def __init__(self, number: int, name: str, inode: int, size: int, mtime: float, head: int, crc: int) -> None:
        self.number, self.name, self.inode, self.size, self.mtime = number, name, inode, size, mtime
        self.head, self.crc = head, crc

    def begins(self, head: bytes) -> bool:
        return len(head) >= self.head and zlib.crc32(head[: self.head]) == self.crc

    @property
    def start(self) -> int:
        return position(self.number, 0)

    @property
    def end(self) -> int:
        return position(self.number, self.size)


class Log:
    def __init__(self, disk: Disk, folder: str, name: str, known: Optional[Dict[str, Any]] = None) -> None:
        """`known` is an earlier probe's `state()`, so that positions hold across a reconnection."""
        self.disk, self.folder, self.name = disk, folder, name
        self.path = folder + "/" + name
        self.files: List[File] = [File(**file) for file in known["files"]] if known else []
        self.count: int = known["count"] if known else 0
        self.error = ""
        self._stats: Optional[Dict[str, Stat]] = None
        self._heads: Dict[str, bytes] = {}

    def state(self) -> Dict[str, Any]:
        return {
            "path": self.path,
            "count": self.count,
            "error": self.error,
            "files": [dict(vars(f)) for f in self.files],
        }

    def identity(self) -> List[Any]:
        """Changes when the client must be told: not with every byte written."""
        return [self.error] + [(file.number, file.name, file.head) for file in self.files]

    def update(self, stats: Dict[str, Stat]) -> bool:
        """Take in a new listing of this log's files. False if they moved while we looked."""
        if stats == self._stats:
            return True
        heads, error = {}, ""
        for name, stat in stats.items():
            try:
                unchanged = self._stats and self._stats.get(name) == stat and name in self._heads
                heads[name] = self._heads[name] if unchanged else self.disk.read(self._path(name), [(0, _HEAD)])[0]
            except FileNotFoundError:
                return False
            except OSError as failure:
                error = "{}: {}".format(name, failure.strerror or failure)
        names = sorted((name for name in heads if heads[name]), key=_age)
        kept = self._recognise(names, stats, heads)
        moved = {name: file.name for name, file in kept.items()} != {name: name for name in names}
        if (moved or len(kept) < len(self.files)) and self._stats is not None and not self._still(stats):
            return False
        for name in names:
            # A copy made for rotation shows up before its original is truncated.
            if name not in kept and not (name != self.name and any(heads[n].startswith(heads[name]) for n in kept)):
                self.count += 1
                kept[name] = File(self.count, name, 0, 0, 0, 0, 0)
        for name, file in kept.items():
            file.name, (file.inode, file.size, file.mtime) = name, stats[name]
            file.head, file.crc = len(heads[name]), zlib.crc32(heads[name])
        self.files = sorted(kept.values(), key=lambda file: file.number)
        self._stats, self._heads, self.error = stats, heads, error
        return True

    def _recognise(self, names: List[str], stats: Dict[str, Stat], heads: Dict[str, bytes]) -> Dict[str, File]:
        kept: Dict[str, File] = {}
        for file in self.files:
            same = [n for n in names if n not in kept and stats[n].size >= file.size and file.begins(heads[n])]
            if same:
                kept[max(same, key=lambda n: (stats[n].inode == file.inode, n == file.name))] = file
        return kept

    def _still(self, stats: Dict[str, Stat]) -> bool:
        now = {name: stat for name, stat in self.disk.scan(self.folder).items() if family(name)[0] == self.name}
        return set(now) == set(stats) and all(
            now[name].inode == stat.inode and now[name].size >= stat.size for name, stat in stats.items()
        )

    def _path(self, name: str) -> str:
        return self.folder + "/" + name

    def read(self, file: File, offset: int, size: int) -> bytes:
        size = max(0, min(size, file.size - offset))
        try:
            data, head = self.disk.read(self._path(file.name), [(offset, size), (0, file.head)])
        except (FileNotFoundError, PermissionError):
            data = head = b""
        if len(data) < size or not file.begins(head):
            self._stats = {}
            raise MovedError
        return data

    def between(self, start: int, end: int) -> List[Tuple[File, int, int]]:
        """The files that hold these positions, each with its offsets."""
        return [
            (file, max(start, file.start) - file.start, min(end, file.end) - file.start)
            for file in self.files
            if file.start < end and start < file.end and start < end
        ]

    def step(self, where: int, distance: int) -> int:
        """The position so many bytes on, or back, across files."""
        parts = self.between(where, self.end) if distance > 0 else self.between(0, where)[::-1]
        left = abs(distance)
        for file, low, high in parts:
            if left <= high - low:
                return file.start + (low + left if distance > 0 else high - left)
            left -= high - low
        return max(self.end, where) if distance > 0 else 0

    @property
    def end(self) -> int:
        return self.files[-1].end if self.files else position(self.count + 1, 0)
