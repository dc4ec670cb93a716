"""A file's bytes as the daemon wrote them: unpacked, and without leading NULs or another program's prefixes.

Offsets count those bytes. So searching and following work the same on every file, and nothing is written to disk.
"""

import importlib
import io
import struct
import zlib
from bisect import bisect_right
from typing import Any, Iterator, List, Optional, Tuple

from . import prefix
from .disk import Disk

HEAD = 1024
SAMPLE = 1 << 15
MOST_UNPACKED = 1 << 30
_BLOCK = 1 << 17
_MODULES = {b"\x1f\x8b": "gzip", b"\xfd7zXZ": "lzma", b"BZh": "bz2"}
_UNKNOWN_PACKERS = {
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\x04\x22\x4d\x18": "lz4",
    b"7z\xbc\xaf": "7-Zip",
    b"Rar!\x1a": "RAR",
    b"LZIP": "lzip",
    b"\x89LZO": "lzop",
    b"\x1f\x9d": "compress",
    b"\x5d\x00\x00": "lzma",
}
NOT_UTF_8 = "is UTF-16 text; save it as UTF-8"
_DAMAGED = "is damaged or cut short, so its end is missing; copy it again"


class UnreadableError(Exception):
    """Says why, in words that follow the file's name."""


def is_packed(head: bytes) -> bool:
    return head.startswith(tuple(_MODULES))


def refusal(head: bytes) -> str:
    """Why a file that begins like this cannot be read; "" if it can."""
    for magic, packer in _UNKNOWN_PACKERS.items():
        if head.startswith(magic):
            return "is packed with {}, which condortop cannot read; unpack it first".format(packer)
    start = head[:16]
    every_other_is_nul = len(start) == 16 and {start[0::2].count(0), start[1::2].count(0)} == {0, 8}
    return NOT_UTF_8 if every_other_is_nul or start[:2] in (b"\xff\xfe", b"\xfe\xff") else ""


class _Stream(io.RawIOBase):
    def __init__(self, disk: Disk, path: str) -> None:
        self._disk, self._path, self._offset = disk, path, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        data = self._disk.read(self._path, [(self._offset, len(buffer))])[0]
        buffer[: len(data)] = data
        self._offset += len(data)
        return len(data)


def _chunks(disk: Disk, path: str, head: bytes, size: int) -> Iterator[bytes]:
    """The file from its start, unpacked if it is packed."""
    stream = io.BufferedReader(_Stream(disk, path), min(size, _BLOCK))
    name = next((name for magic, name in _MODULES.items() if head.startswith(magic)), None)
    if not name:
        yield from iter(lambda: stream.read1(size), b"")
        return
    try:
        module = importlib.import_module(name)
    except ImportError:
        raise UnreadableError("needs Python's {} module, which is missing here; unpack it first".format(name)) from None
    try:
        unpacked = module.open(stream)
        yield from iter(lambda: unpacked.read1(size), b"")
    except (OSError, EOFError, getattr(module, "LZMAError", zlib.error)) as error:
        if isinstance(error, OSError) and error.errno:  # the disk's fault, not the file's
            raise
        raise UnreadableError(_DAMAGED) from None


def beginning(disk: Disk, path: str, head: bytes, size: int = SAMPLE) -> Tuple[int, bytes]:
    """How many NULs a file opens with, and up to `size` bytes after them. Prefixes are still there."""
    if refusal(head):
        return 0, disk.read(path, [(0, min(size, SAMPLE))])[0]
    nuls, parts, have = 0, [], 0
    try:
        for chunk in _chunks(disk, path, head, _BLOCK if head[:1] == b"\0" else min(size, _BLOCK)):
            if not have:  # copytruncate leaves a hole as large as the old log was
                data = b"" if chunk == bytes(len(chunk)) else chunk.lstrip(b"\0")
                nuls, chunk = nuls + len(chunk) - len(data), data
            parts.append(chunk)
            have += len(chunk)
            if have >= size or (nuls > MOST_UNPACKED and is_packed(head)):
                break
    except UnreadableError:
        if not have:
            raise
    return nuls, b"".join(parts)[:size]


class Contents:
    """A file that needs no change, but for the NULs that it may open with."""

    warning = ""
    """Why part of the file is missing, in words that follow its name."""

    def __init__(self, disk: Disk, path: str, head: bytes, nuls: int = 0) -> None:
        self.disk, self.path, self.head, self.nuls = disk, path, head, nuls
        self.size = 0

    def resize(self, size_on_disk: int) -> None:
        self.size = max(size_on_disk - self.nuls, 0)

    def read(self, ranges: List[Tuple[int, int]]) -> List[bytes]:
        return self.disk.read(self.path, [(offset + self.nuls, size) for offset, size in ranges])


class _InBlocks(Contents):
    """Contents that take work to make, so they are made a block at a time."""

    def __init__(self, disk: Disk, path: str, head: bytes, nuls: int, lines: Optional[prefix.Prefix]) -> None:
        super().__init__(disk, path, head, nuls)
        self._prefix = lines
        self._starts = [0]
        """The offset of each block, and then the end of the last."""
        self._last_made = (-1, b"")
        self._opening = b""

    def _without_prefixes(self, data: bytes) -> bytes:
        return self._prefix.remove(data) if self._prefix else data

    def _make(self, number: int) -> bytes:
        raise NotImplementedError

    def read(self, ranges: List[Tuple[int, int]]) -> List[bytes]:
        return [self._read(offset, offset + size) for offset, size in ranges]

    def _read(self, start: int, end: int) -> bytes:
        if end <= len(self._opening):
            return self._opening[start:end]
        parts = []
        for number in range(bisect_right(self._starts, start) - 1, len(self._starts) - 1):
            offset = self._starts[number]
            if offset >= end:
                break
            if self._last_made[0] != number:
                self._last_made = number, self._make(number)
            parts.append(self._last_made[1][max(start - offset, 0) : end - offset])
        return b"".join(parts)


class _Prefixed(_InBlocks):
    """Only the places of the blocks are kept, so a file of any size can be read, and followed as it grows."""

    def __init__(self, disk: Disk, path: str, head: bytes, nuls: int, lines: prefix.Prefix) -> None:
        super().__init__(disk, path, head, nuls, lines)
        self._begins = lines.begins
        self._on_disk = [nuls]

    def resize(self, size_on_disk: int) -> None:
        # The last block is made again, as it may be short or end in half a line.
        while len(self._starts) > 1:
            del self._starts[-1], self._on_disk[-1]
            if self._on_disk[-1] <= size_on_disk:
                break
        self._last_made = (-1, b"")
        while self._on_disk[-1] < size_on_disk:
            offset = self._on_disk[-1]
            data = self._from_disk(offset, min(_BLOCK, size_on_disk - offset))
            whole_lines = data.rfind(b"\n") + 1
            if len(data) == _BLOCK:
                data = data[:whole_lines] or data
            elif not self._begins(data[whole_lines:]):  # a half-written prefix would pass for text
                data, size_on_disk = data[:whole_lines], offset + whole_lines
            block = self._without_prefixes(data)
            if not self._starts[-1]:
                self._opening = block[:HEAD]
            self._on_disk.append(offset + len(data))
            self._starts.append(self._starts[-1] + len(block))
        self.size = self._starts[-1]

    def _make(self, number: int) -> bytes:
        start, end = self._on_disk[number : number + 2]
        return self._without_prefixes(self._from_disk(start, end - start))

    def _from_disk(self, offset: int, size: int) -> bytes:
        data, head = self.disk.read(self.path, [(offset, size), (0, len(self.head))])
        if head != self.head or len(data) < size:
            raise FileNotFoundError(self.path)  # it was rotated, and another file has its name
        return data


class _Packed(_InBlocks):
    """Packed again in memory, in blocks that can be unpacked alone, and only once more than its start is wanted."""

    def __init__(self, disk: Disk, path: str, head: bytes, nuls: int, sample: bytes) -> None:
        super().__init__(disk, path, head, nuls, prefix.of_file(sample))
        self._blocks: Optional[List[bytes]] = None
        self._size_on_disk = -1
        self._can_wait = head.startswith(b"\x1f\x8b") and not self._prefix and not nuls and len(sample) == SAMPLE
        self._opening = sample if self._can_wait else b""

    def resize(self, size_on_disk: int) -> None:
        if size_on_disk == self._size_on_disk:
            return
        self._size_on_disk, self._blocks = size_on_disk, None
        if self._can_wait:
            # gzip ends with the size, unless the file was cut short or several were joined. Unpacking shows that.
            self.size = struct.unpack("<I", self.disk.read(self.path, [(size_on_disk - 4, 4)])[0].ljust(4))[0]
        if not self._can_wait or not SAMPLE <= self.size <= MOST_UNPACKED:
            self._unpack()

    def _read(self, start: int, end: int) -> bytes:
        if self._blocks is None and end > len(self._opening):
            stated_size = self.size
            self._unpack()
            if self.size != stated_size:
                raise FileNotFoundError(self.path)  # makes the reader look at the file anew
        return super()._read(start, end)

    def _unpack(self) -> None:
        if self.disk.read(self.path, [(0, len(self.head))]) != [self.head]:
            raise FileNotFoundError(self.path)
        blocks: List[bytes] = []
        self._starts, self._last_made, self.warning = [0], (-1, b""), ""
        for data in self._whole_lines():
            block = self._without_prefixes(data if blocks else data.lstrip(b"\0"))
            if block:
                blocks.append(zlib.compress(block, 1))
                self._starts.append(self._starts[-1] + len(block))
        self._blocks, self.size = blocks, self._starts[-1]

    def _whole_lines(self) -> Iterator[bytes]:
        waiting, unpacked = b"", 0
        try:
            for chunk in _chunks(self.disk, self.path, self.head, _BLOCK):
                waiting, unpacked = waiting + chunk, unpacked + len(chunk)
                if len(waiting) >= _BLOCK:
                    end = waiting.rfind(b"\n") + 1 or len(waiting)
                    yield waiting[:end]
                    waiting = waiting[end:]
                if unpacked > MOST_UNPACKED:
                    raise UnreadableError("is read only up to {} MiB; unpack it first".format(MOST_UNPACKED >> 20))
        except UnreadableError as error:
            self.warning = str(error)
        yield waiting

    def _make(self, number: int) -> bytes:
        return zlib.decompress((self._blocks or [])[number])


def open_contents(disk: Disk, path: str, head: bytes) -> Contents:
    """`head` is the start of the file as it is on disk."""
    if not head or prefix.is_clean(head):
        return Contents(disk, path, head)
    nuls, sample = beginning(disk, path, head)
    reason = refusal(sample)
    if reason:
        raise UnreadableError(reason)
    if is_packed(head):
        return _Packed(disk, path, head, nuls, sample)
    lines = prefix.of_file(sample)
    return _Prefixed(disk, path, head, nuls, lines) if lines else Contents(disk, path, head, nuls)
