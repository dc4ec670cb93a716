"""One log as a stream that lasts through rotation.

A file is known by its first bytes, not its name: renaming changes the name, copy-and-truncate the inode.
Each file gets the next number, and a position is that number and an offset in one integer.
"""

import zlib
from typing import Any, Dict, List, Optional, Tuple

from .contents import HEAD, Contents, UnreadableError, open_contents
from .disk import Disk, Stat
from .rotation import family, is_packed_copy, oldest_first

OFFSET_BITS = 40
_REMEMBERED = 8


def position(number: int, offset: int) -> int:
    return number << OFFSET_BITS | offset


def split(where: int) -> Tuple[int, int]:
    return divmod(where, 1 << OFFSET_BITS)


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
        return self.number << OFFSET_BITS

    @property
    def end(self) -> int:
        return self.number << OFFSET_BITS | self.size


class Log:
    def __init__(self, disk: Disk, folder: str, name: str, known: Optional[Dict[str, Any]] = None) -> None:
        """`known` is an earlier probe's `state()`, so that positions hold across a reconnection."""
        self.disk, self.folder, self.name = disk, folder, name
        self.path = folder + "/" + name
        self.files: List[File] = [File(**file) for file in known["files"]] if known else []
        self.count: int = known["count"] if known else 0
        self.error = ""
        self.deleted = False
        self.skipped: List[str] = []
        """Each of its files that cannot be read, or not to its end, with the reason."""
        self._contents: Dict[str, Contents] = {}
        self._refusals: Dict[str, str] = {}
        self._gone: List[File] = []
        """A file that comes back keeps its number, or it would be sent again."""
        self._stats: Optional[Dict[str, Stat]] = None
        self._heads: Dict[str, bytes] = {}

    def state(self) -> Dict[str, Any]:
        return {
            "path": self.path,
            "count": self.count,
            "error": self.error,
            "deleted": self.deleted,
            "skipped": self.skipped,
            "files": [dict(vars(f)) for f in self.files],
        }

    def identity(self) -> List[Any]:
        """Changes when the client must be told: not with every byte written."""
        return [self.error, self.skipped] + [(file.number, file.name, file.head) for file in self.files]

    def update(self, stats: Dict[str, Stat]) -> bool:
        """Take in a new listing of this log's files. False if they moved while we looked."""
        if stats == self._stats:
            return True
        before, self._stats = self._stats or {}, None
        heads = {name: head for name, head in self._heads.items() if before.get(name) == stats.get(name) is not None}
        try:
            error = self._read_heads(stats, heads)
            if self.count and self._rearranged(stats, heads):
                stats, heads = self._confirm(stats, heads)
        except MovedError:
            return False
        kept = self._recognise(stats, heads)
        for name in oldest_first(heads):
            if heads[name] and name not in kept and not self._is_copy(name, heads, kept):
                self.count += 1
                kept[name] = File(self.count, name, 0, 0, 0, 0, 0)
        for name, file in kept.items():
            file.name, file.inode, file.mtime = name, stats[name].inode, stats[name].mtime
            file.size = self._contents[name].size
            file.head, file.crc = len(heads[name]), zlib.crc32(heads[name])
        self._gone = [file for file in self._gone + self.files if file not in kept.values()][-_REMEMBERED:]
        self.files = sorted(kept.values(), key=lambda file: file.number)
        self._stats, self._heads, self.error = stats, heads, error
        self._contents = {name: self._contents[name] for name in heads}
        self.skipped = self._skipped(stats, kept)
        self.deleted = self.name not in stats and self.count > (self.files[-1].number if self.files else 0)
        if self.deleted:
            self.error = "{}: it was deleted".format(self.name)
        return True

    def lose_sight(self, error: str) -> None:
        """Its folder cannot be listed. The files may well be there still."""
        self._stats, self.error, self.deleted = None, error, False

    def _read_heads(self, stats: Dict[str, Stat], heads: Dict[str, bytes]) -> str:
        error, self._refusals = "", {}
        for name in sorted(set(stats) - set(heads)):
            try:
                heads[name] = self._open(name, stats[name].size)
            except FileNotFoundError:
                raise MovedError from None
            except UnreadableError as reason:
                self._refusals[name] = str(reason)
            except OSError as failure:
                error = "{}: {}".format(name, failure.strerror or failure)
        return error

    def _open(self, name: str, size: int) -> bytes:
        """Brings a file's contents up to date, and returns their first bytes."""
        on_disk = self.disk.read(self._path(name), [(0, HEAD)])[0]
        contents = self._contents.get(name)
        # A hole of NULs looks the same after each rotation, though it ends elsewhere.
        if not contents or contents.head != on_disk or on_disk.startswith(b"\0"):
            contents = self._contents[name] = open_contents(self.disk, self._path(name), on_disk)
        contents.resize(size)
        if type(contents) is Contents and not contents.nuls:
            return on_disk
        return contents.read([(0, HEAD)])[0]

    def _skipped(self, stats: Dict[str, Stat], kept: Dict[str, File]) -> List[str]:
        reasons = dict(self._refusals, **{name: self._contents[name].warning for name in kept})
        # While logrotate packs a file, the original is still there and nothing is missing.
        missing = [name for name in sorted(reasons) if reasons[name] and not is_packed_copy(name, stats)]
        return ["{} {}".format(name, reasons[name]) for name in missing]

    def _recognise(self, stats: Dict[str, Stat], heads: Dict[str, bytes]) -> Dict[str, File]:
        kept: Dict[str, File] = {}
        names = oldest_first(heads)
        for file in self.files + self._gone:
            same = [name for name in names if name not in kept and file.begins(heads[name])]
            # A copy lacks what was written between copying and truncating.
            same = [name for name in same if self._contents[name].size >= file.size or name != self.name]
            if same:
                kept[max(same, key=lambda n: (stats[n].inode == file.inode, n == file.name))] = file
        return kept

    def _rearranged(self, stats: Dict[str, Stat], heads: Dict[str, bytes]) -> bool:
        kept = self._recognise(stats, heads)
        same = len(kept) == len(self.files) and all(kept.get(file.name) is file for file in self.files)
        return not same or len(kept) < sum(map(bool, heads.values()))

    def _confirm(self, stats: Dict[str, Stat], heads: Dict[str, bytes]) -> Tuple[Dict[str, Stat], Dict[str, bytes]]:
        """A listing is not taken in one instant. One taken between two equal readings of the heads is sound."""
        again: Dict[str, bytes] = {}
        now = {name: stat for name, stat in self.disk.scan(self.folder).items() if family(name) == self.name}
        self._read_heads(now, again)
        if set(now) != set(stats) or not all(again.get(name, b"").startswith(heads[name]) for name in heads):
            raise MovedError
        if any(again[name] and not heads[name] for name in heads):
            raise MovedError
        return now, again

    def _is_copy(self, name: str, heads: Dict[str, bytes], kept: Dict[str, File]) -> bool:
        """A copy made for rotation shows up before its original is truncated."""
        originals = filter(None, (heads.get(other) for other in (*kept, self.name)))
        return name != self.name and any(h.startswith(heads[name]) or heads[name].startswith(h) for h in originals)

    def _path(self, name: str) -> str:
        return self.folder + "/" + name

    def read(self, file: File, offset: int, size: int) -> bytes:
        size = max(0, min(size, file.size - offset))
        ranges = [(offset, size)] if offset == 0 and size >= file.head else [(offset, size), (0, file.head)]
        try:
            parts = self._contents[file.name].read(ranges)
            data, head = parts[0], parts[-1]
        except (FileNotFoundError, PermissionError, KeyError):
            data = head = b""
        if len(data) < size or not file.begins(head):
            self._stats = None
            raise MovedError
        return data

    def between(self, start: int, end: int) -> List[Tuple[File, int, int]]:
        """The files that hold these positions, each with its offsets."""
        parts = [(file, max(start - file.start, 0), min(end - file.start, file.size)) for file in self.files]
        return [(file, low, high) for file, low, high in parts if low < high]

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
