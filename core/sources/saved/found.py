"""The files of a saved source, before anything is known of what they hold."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import NamedTuple

from condortop.remote.probe import contents
from condortop.remote.probe.disk import Disk

_SHORT = 8 << 10
"""A file is sampled several times. One this short is kept, as there can be thousands."""


@dataclass
class Found:
    """A file of a source."""

    folders: tuple[str, ...]
    """The way to it from the source's top."""
    folder: str
    name: str
    mtime: float
    data: bytes | None = None
    """None for a file that is read where it lies."""
    archive: str = ""
    """The name of the archive that held it."""
    disk: Disk = field(default_factory=Disk)
    opening: bytes | None = None
    """Its first bytes, where they were fetched beforehand."""
    is_short: bool = False
    """Whether those are all of it."""
    kind: str | None = field(default=None, init=False)
    """What it holds, once that was looked for; empty if nothing known. A changed copy starts without it."""

    @property
    def path(self) -> str:
        return f"{self.folder}/{self.name}"

    def read(self, most: int) -> bytes:
        """Unpacked, and without the NULs that it may open with."""
        if self.data is not None:
            data = self.data if contents.refusal(self.data) else self.data.lstrip(b"\0")
            return data[:most]
        if self.is_short and self.opening is not None:
            return self.opening[:most]
        head = self.disk.read(self.path, [(0, _SHORT)])[0]
        if len(head) < _SHORT and not (head.startswith(b"\0") or contents.is_packed(head)):
            return head[:most]
        return contents.beginning(self.disk, self.path, head, most)[1]

    def sample(self, most: int = contents.SAMPLE) -> bytes:
        """Enough of its start to tell what it is."""
        if self.opening is not None:
            return self.opening[:most]
        data = self.read(max(most, _SHORT))
        if len(data) < _SHORT:
            self.opening = data
        return data[:most]


class Skipped(NamedTuple):
    """A file or folder that may hold logs, but cannot be read."""

    folders: tuple[str, ...]
    name: str
    """Empty for the last of `folders` itself."""
    reason: str
    """Words that follow the name, such as "is UTF-16 text; save it as UTF-8"."""


@dataclass
class Gathered:
    files: list[Found] = field(default_factory=list)
    skipped: list[Skipped] = field(default_factory=list)
    empty_folders: list[str] = field(default_factory=list)
    """The paths of the top's subfolders that hold nothing yet."""
