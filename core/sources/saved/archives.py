"""Archives and packed files, read as streams. Nothing is unpacked to disk."""

from __future__ import annotations

import io
import os
import struct
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath
from time import mktime
from typing import IO, Any

from condortop.core.sources.saved.found import Found
from condortop.remote.errors import SourceError
from condortop.remote.probe.contents import MOST_UNPACKED, is_packed
from condortop.remote.probe.tree import MOST_FILES

_SUFFIXES = (".gz", ".tgz", ".tar", ".zip", ".xz", ".bz2")
_ZIP, _GZIP = b"PK\x03\x04", b"\x1f\x8b"
_DEEPEST = 3
"""Archives inside archives."""


class Budget:
    """How much more of one source may be held in memory."""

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


def needs_unpacking(head: bytes) -> bool:
    return head.startswith(_ZIP) or head[257:262] == b"ustar" or is_packed(head)


def unpack(file: Found, stream: IO[bytes], budget: Budget, depth: int = 1) -> Iterator[Found]:
    """The files in an archive, and in the archives that it holds. `stream` has the bytes of `file`."""
    import lzma
    import tarfile
    import zipfile
    import zlib

    damage = (OSError, EOFError, RuntimeError, tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError)
    try:
        members = list(_members(file, stream, budget))
    except damage as error:
        raise SourceError(f"is a damaged or locked archive ({error}); copy it again") from error
    for member in members:
        if member.data and needs_unpacking(member.data) and depth < _DEEPEST:
            yield from unpack(member, io.BytesIO(member.data), budget, depth + 1)
        else:
            yield member


def _members(file: Found, stream: IO[bytes], budget: Budget) -> Iterator[Found]:
    import tarfile

    magic = stream.read(4)
    stream.seek(0)
    if magic == _ZIP:
        return _zip_members(file, stream, budget)
    if tarfile.is_tarfile(stream):
        return _tar_members(file, stream, budget)
    return iter([_unpacked(file, stream, magic, budget)])


def _member(archive: Found, path: str, mtime: float, data: bytes) -> Found:
    *folders, name = PurePosixPath(path.replace("\\", "/")).parts or ("file",)
    inside = [part for part in folders if part not in ("/", "..")]
    return Found((*archive.folders, *inside), "/".join([archive.path, *folders]), name, mtime, data, archive.name)


def _zip_members(file: Found, stream: IO[bytes], budget: Budget) -> Iterator[Found]:
    import zipfile

    with zipfile.ZipFile(stream) as archive:
        entries = [entry for entry in archive.infolist() if not entry.is_dir()]
        _check_count(len(entries))
        budget.check(sum(entry.file_size for entry in entries))
        for entry in entries:
            yield _member(file, entry.filename, mktime((*entry.date_time, 0, 0, -1)), budget.read(archive.open(entry)))


def _tar_members(file: Found, stream: IO[bytes], budget: Budget) -> Iterator[Found]:
    import tarfile

    stream.seek(0)
    with tarfile.open(fileobj=stream, mode="r|*") as archive:
        for count, entry in enumerate(archive, 1):
            _check_count(count)
            budget.check(entry.size)
            if entry.isfile() and (content := archive.extractfile(entry)):
                yield _member(file, entry.name, entry.mtime, budget.read(content))


def _check_count(files: int) -> None:
    if files > MOST_FILES:
        raise SourceError(f"holds more than {MOST_FILES:,} files; unpack it and give condortop the folder of the logs")


def _unpacked(file: Found, stream: IO[bytes], magic: bytes, budget: Budget) -> Found:
    import bz2
    import gzip
    import lzma

    if magic.startswith(_GZIP):
        # The trailer gives the size, unless the file was cut short. Deflate packs 1,032 to 1 at best.
        packed_size = stream.seek(-4, os.SEEK_END)
        stated_size = struct.unpack("<I", stream.read(4))[0]
        if stated_size < packed_size * 1100:
            budget.check(stated_size)
    stream.seek(0)
    opener: Any = {b"\x1f": gzip.open, b"\xfd": lzma.open, b"B": bz2.open}[magic[:1]]
    name = Path(file.name).stem if file.name.endswith(_SUFFIXES) else file.name
    return replace(file, name=name, data=budget.read(opener(stream)), opening=None)
