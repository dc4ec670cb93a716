"""Files, folders and archives on this machine. Archives are read as streams; nothing is unpacked to disk."""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from time import mktime, time
from typing import IO, Any

from condortop.remote.errors import SourceError
from condortop.remote.probe.disk import Disk, Stat
from condortop.remote.probe.site import Site

MOST_UNPACKED = 1 << 30
MOST_FILES = 100_000
_PACKED = (".gz", ".tgz", ".tar", ".zip", ".xz", ".bz2")
_MAGIC = (b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"BZh9")


@dataclass
class Found:
    """A file of a source."""

    folders: tuple[str, ...]
    """The way to it from the source's top."""
    folder: str
    name: str
    mtime: float
    data: bytes | None = None
    """None for a plain file, which is read where it lies."""
    archive: str = ""
    """The name of the archive that held it."""

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"

    def read(self, most: int) -> bytes:
        return self.data[:most] if self.data is not None else Disk().read(self.path, [(0, most)])[0]


class _Budget:
    def __init__(self) -> None:
        self.left = MOST_UNPACKED

    def check(self, size: int) -> None:
        if size > self.left:
            raise SourceError(
                f"unpacks to more than {MOST_UNPACKED >> 20} MiB; unpack it yourself and give condortop the folder"
            )

    def read(self, stream: IO[bytes] | io.BufferedIOBase) -> bytes:
        parts = []
        while part := stream.read(1 << 22):
            self.check(len(part))
            self.left -= len(part)
            parts.append(part)
        return b"".join(parts)


def gather(source: str) -> tuple[list[Found], list[str]]:
    """The files of a path, or of standard input for `-`, and what could not be read."""
    budget = _Budget()
    if source == "-" or not (os.path.isfile(source) or os.path.isdir(source)):
        with open(0 if source == "-" else source, "rb", closefd=source != "-") as stream:
            return list(_open(Found((), "", "input", time(), budget.read(stream)), budget)), []
    top = Path(source).absolute()
    if top.is_file():
        return list(_open(Found((), str(top.parent), top.name, top.stat().st_mtime), budget)), []
    found: list[Found] = []
    problems: list[str] = []
    for folder, subfolders, names in os.walk(top, onerror=lambda e: problems.append(f"{e.filename}: {e.strerror}")):
        subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
        for path in sorted(Path(folder, name) for name in names if not name.startswith(".")):
            if len(found) >= MOST_FILES:
                raise SourceError(f"holds more than {MOST_FILES:,} files; name the folder of the logs itself")
            try:
                if path.is_file():
                    file = Found(Path(folder).relative_to(top).parts, folder, path.name, path.stat().st_mtime)
                    found += _open(file, budget)
            except OSError as error:
                problems.append(f"{path}: {error.strerror}")
            except SourceError as error:
                problems.append(f"{path}: {error}")
    return found, problems


def _open(file: Found, budget: _Budget, depth: int = 0) -> Iterator[Found]:
    head = file.read(512)
    if depth > 2 or not (head.startswith(_MAGIC) or head[257:262] == b"ustar"):
        yield file
        return
    import lzma
    import tarfile
    import zipfile
    import zlib

    try:
        with io.BytesIO(file.data) if file.data is not None else open(file.path, "rb") as stream:
            members = list(_members(file, stream, head, budget))
    except (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError) as error:
        raise SourceError(f"is a damaged or locked archive ({error}); copy it again") from error
    for member in members:
        yield from _open(member, budget, depth + 1)


def _members(file: Found, stream: IO[bytes], head: bytes, budget: _Budget) -> Iterator[Found]:
    import bz2
    import gzip
    import lzma
    import tarfile
    import zipfile

    def member(name: str, mtime: float, content: IO[bytes]) -> Found:
        *folders, name = PurePosixPath(name.replace("\\", "/")).parts or ("file",)
        place = (*file.folders, *(part for part in folders if part not in ("/", "..")))
        return Found(place, "/".join([file.path, *folders]), name, mtime, budget.read(content), file.name)

    if head.startswith(b"PK"):
        with zipfile.ZipFile(stream) as archive:
            budget.check(sum(info.file_size for info in archive.infolist()))
            for info in archive.infolist()[:MOST_FILES]:
                if not info.is_dir():
                    yield member(info.filename, mktime((*info.date_time, 0, 0, -1)), archive.open(info))
    elif tarfile.is_tarfile(stream):
        stream.seek(0)
        with tarfile.open(fileobj=stream, mode="r|*") as tar:
            for count, entry in enumerate(tar):
                budget.check(entry.size + count * (MOST_UNPACKED // MOST_FILES) // 2)
                if entry.isfile() and (content := tar.extractfile(entry)):
                    yield member(entry.name, entry.mtime, content)
    else:
        if head.startswith(_MAGIC[0]):
            # The trailer gives the size, unless the file was cut short; deflate packs 1,032 to 1 at best.
            packed = stream.seek(-4, os.SEEK_END)
            size = struct.unpack("<I", stream.read(4))[0]
            budget.check(size if size < packed * 1100 else 0)
        stream.seek(0)
        opener: Any = {b"\x1f": gzip.open, b"\xfd": lzma.open, b"B": bz2.open}[head[:1]]
        name = Path(file.name).stem if file.name.endswith(_PACKED) else file.name
        yield Found(file.folders, file.folder, name, file.mtime, budget.read(opener(stream)), file.archive)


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
