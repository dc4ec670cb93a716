"""Starting the probe through a login shell, and reading its frames."""

from __future__ import annotations

import json
import os
import re
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from condortop.remote.errors import SourceError
from condortop.remote.probe.stream import BEAT, LENGTHS
from condortop.remote.ssh.connection import Channel

SILENCE = 2 * BEAT + 1
"""A probe that says nothing for this long counts as lost."""
_START_UP = 30.0
_LONGEST_FRAME = 32 << 20
_LONGEST_GREETING = 1 << 20
_MODULES = ("disk", "log", "search", "follow", "site", "processes", "server", "stream")
_PYTHONS = "python3 /usr/libexec/platform-python python"
NO_PYTHON = 86

_LOADER = """
import sys, types
sys.modules["probe"] = types.ModuleType("probe")
sys.modules["probe"].__path__ = []
for name, source in {sources!r}:
    module = sys.modules["probe." + name] = types.ModuleType("probe." + name)
    module.__package__ = "probe"
    exec(compile(source, "condortop probe: " + name, "exec"), vars(module))
module.main({folder!r}, {marker!r})
"""


class ProbeDidNotStartError(SourceError):
    """The login worked, but no Python answered."""

    def __init__(self, status: int | None, complaint: str) -> None:
        super().__init__(complaint or "the connection closed", retry=status is None)
        self.status = status


@cache
def _sources() -> list[tuple[str, str]]:
    return [(name, (Path(__file__).parent / "probe" / f"{name}.py").read_text("utf-8")) for name in _MODULES]


def program(folder: str | None, sudo: str | None, pythons: str = _PYTHONS) -> tuple[str, bytes, bytes]:
    """The command, what to send it, and the marker with which it answers.

    Only a checked account name goes into the command. It has no `!` or newline, for csh's sake.
    """
    if sudo and not re.fullmatch(r"\w[\w.-]*", sudo):
        raise SourceError(f"{sudo!r} is not an account name; give --sudo-user a plain one")
    marker = f"condortop-{os.urandom(8).hex()}"
    payload = zlib.compress(_LOADER.format(sources=_sources(), folder=folder, marker=marker).encode(), 1)
    code = f"import sys,zlib;exec(zlib.decompress(sys.stdin.buffer.read({len(payload)})))"
    as_user = f"sudo -n -u {sudo} -- " if sudo else ""
    script = f'for p in {pythons}; do command -v $p >/dev/null && exec {as_user}$p -I -B -c "{code}" condortop; done'
    return f"sh -c '{script}; exit {NO_PYTHON}'", payload, marker.encode()


class Frames:
    """The frames of a probe, which is trusted no further than its host."""

    def __init__(self, channel: Channel) -> None:
        self._channel = channel
        self._buffer = bytearray()

    def await_marker(self, marker: bytes) -> None:
        while marker not in self._buffer:
            if len(self._buffer) > _LONGEST_GREETING:
                raise SourceError("its login shell prints without end; make the start-up files quiet for commands")
            if not self._fill(_START_UP):
                raise ProbeDidNotStartError(*self._channel.outcome())
        del self._buffer[: self._buffer.index(marker) + len(marker)]

    def read(self) -> tuple[dict[str, Any], bytes]:
        sizes = LENGTHS.unpack(self._take(LENGTHS.size))
        try:
            header = json.loads(self._take(sizes[0])) if sum(sizes) <= _LONGEST_FRAME else None
        except (ValueError, RecursionError):
            header = None
        if not isinstance(header, dict) or header.get("type") not in ("hello", "log", "data", "gap", "done", "beat"):
            raise SourceError("its probe answered nonsense; check that `python3` there is a real Python 3.6 or later")
        return header, self._take(sizes[1])

    def _take(self, size: int) -> bytes:
        while len(self._buffer) < size:
            if not self._fill(SILENCE):
                status, complaint = self._channel.outcome()
                last = complaint.strip().rpartition("\n")[2]
                what = "the connection was lost" if status in (None, 255) else "the probe ended"
                raise SourceError(f"{what}: {last}" if last else what, retry=True)
        taken = bytes(self._buffer[:size])
        del self._buffer[:size]
        return taken

    def _fill(self, seconds: float) -> bool:
        try:
            data = self._channel.recv(1 << 18, seconds)
        except TimeoutError:
            raise SourceError(
                f"no answer for {seconds:g} s; the host or the link to it is frozen", retry=True
            ) from None
        self._buffer += data
        return bool(data)
