"""A log host: `host:/dir`, where the folder holds the logs of other machines (docs/files.md).

Its files are sorted into hosts here, by the code that sorts a local folder. They are searched and followed there.
"""

from __future__ import annotations

import io
import json
import zlib
from collections.abc import Container, Sequence
from dataclasses import replace
from typing import IO, TypedDict

from condortop.core.host import Host
from condortop.core.sources.saved import hosts
from condortop.core.sources.saved.found import Found, Gathered
from condortop.core.sources.saved.gather import TOO_MANY_FILES, Folder, found_in
from condortop.core.sources.saved.host_files import NO_LINES
from condortop.core.sources.saved.paths import Sorter
from condortop.core.sources.source import Source, local_source
from condortop.remote.errors import NONSENSE, SourceError
from condortop.remote.frames import Seconds
from condortop.remote.links.frame_reader import checker
from condortop.remote.links.shared_link import Trunk
from condortop.remote.probe.disk import Disk
from condortop.remote.probe.saved import Saved

_LARGEST_PART = 64 << 20
_READ = 1 << 22


class _Part(TypedDict):
    """Of the listing of a log host's folder."""

    files: list[tuple[str, Seconds, str, bool]]
    unreadable: list[tuple[str, str]]
    empty: list[str]
    complete: bool


class _FarDisk(Disk):
    def __init__(self, trunk: Trunk) -> None:
        self._trunk = trunk

    def read(self, path: str, ranges: Sequence[tuple[int, int]]) -> list[bytes]:
        return [b"".join(self._trunk.ask("fetch", path=path, offset=offset, size=size)) for offset, size in ranges]


class _FarFolder(Folder):
    def open_file(self, file: Found) -> IO[bytes]:
        """An archive cannot be searched where it lies."""
        copy = io.BytesIO()
        while data := file.disk.read(file.path, [(copy.tell(), _READ)])[0]:
            self.budget.check(copy.tell())
            copy.write(data)
        copy.seek(0)
        return copy


def sources_in(trunk: Trunk, folder: str, own_logs: bool, follow: bool, leave_out: Container[str] = ()) -> list[Source]:
    """With `own_logs`, the logs in the folder itself stay with the log host, which is then a live host too."""

    def source(host: Host, site: Saved) -> Source:
        if host.name in leave_out:
            return Source(host)
        if not site.folders:
            return local_source(host, site)
        branch = trunk.branch(site)
        return Source(host, lambda _: branch)

    gathered = _gather(trunk, folder)
    if own_logs:
        gathered.files = [file for file in gathered.files if hosts.named_by(file.folders)]
        gathered.skipped = [each for each in gathered.skipped if hosts.named_by(each.folders)]
    sorter = Sorter(source, follow)
    if gathered.files or gathered.skipped or gathered.empty_folders:
        sorter.add(folder, gathered)
    sources = sorter.sources()
    if not sources and not own_logs:
        raise SourceError(f"{folder} {NO_LINES}")
    return [each for each in sources if each.host.name not in leave_out]


def _gather(trunk: Trunk, folder: str) -> Gathered:
    is_part, disk = checker(_Part), _FarDisk(trunk)
    files: list[Found] = []
    unreadable: list[tuple[str, str]] = []
    empty: list[str] = []
    for data in trunk.ask("tree"):
        try:
            part: _Part = json.loads(zlib.decompressobj().decompress(data, _LARGEST_PART))
        except (zlib.error, ValueError, RecursionError):
            raise SourceError(NONSENSE) from None
        if not is_part(part):
            raise SourceError(NONSENSE)
        if not part["complete"]:
            raise SourceError(f"{folder} {TOO_MANY_FILES}")
        unreadable += part["unreadable"]
        empty += part["empty"]
        for path, mtime, opening, is_all in part["files"]:
            first_bytes = opening.encode("latin-1", "replace") if opening or is_all else None
            files.append(replace(found_in(folder, path, mtime), disk=disk, opening=first_bytes, is_short=is_all))
    return _FarFolder(folder).gather(files, unreadable, empty)
