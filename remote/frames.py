"""Reading a probe's frames. Only what has the form given here gets to the model."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

from condortop.remote.errors import NONSENSE, SourceError
from condortop.remote.probe.server import BEAT
from condortop.remote.probe.stream import LENGTHS
from condortop.remote.ssh.connection import Channel

SILENCE = 2 * BEAT + 1
"""A probe that says nothing for this long counts as lost."""
_START_UP = 30.0
_LONGEST_FRAME = 32 << 20
_LONGEST_GREETING = 1 << 20


class _Between(NamedTuple):
    low: float
    high: float


# A form is a type, a range of integers, _Between, [the form of each item], (the form of each in turn) or a dict.
_COUNT, _SECONDS, _EAST = range(1 << 64), _Between(-1e10, 1e10), range(-86400, 86400)
_FILE = {"name": str, "mtime": _SECONDS, "inode": int} | dict.fromkeys(("number", "size", "head", "crc"), _COUNT)
_KNOBS = dict.fromkeys(("DEBUG_TIME_FORMAT?", "MAX_JOBS_RUNNING?", "JOB_START_DELAY?"), str)
_PROCESS = (_COUNT, _COUNT, str, str, _SECONDS, _SECONDS, _COUNT, str)
_FORMS: dict[str, dict[str, Any]] = {
    "hello": {"now": _SECONDS, "zone": [(_SECONDS, _EAST)], "windows": bool, "reader": str, "knobs": _KNOBS}
    | {name: [str] for name in ("names", "syslog", "folders", "errors")},
    "log": {"path": str, "role": str, "error": str, "count": _COUNT, "files": [_FILE], "end": _COUNT}
    | {"first?": str, "last?": str, "whole?": _COUNT},
    "data": {"id": int, "path": str, "file": str, "at": _COUNT, "more": bool, "mtime": _SECONDS, "after?": _COUNT}
    | {"parts?": [(_COUNT, _COUNT)]},
    "gap": {"id": int, "path": str},
    "done": {"id": int, "error?": str, "cut?": bool, "goes_on?": bool, "output?": str}
    | {"now?": _SECONDS, "rows?": [_PROCESS]},
    "beat": {"now": _SECONDS, "clock": _SECONDS, "stalled": _SECONDS},
}


def _fits(value: Any, form: Any) -> bool:
    """In a dict, a key that ends in ? may be missing or null, and no other key may be there."""
    if isinstance(form, type):
        return type(value) is form
    if isinstance(form, range):
        return type(value) is int and value in form
    if isinstance(form, _Between):
        return type(value) in (int, float) and form.low < value < form.high
    if isinstance(form, list):
        return type(value) is list and all(_fits(item, form[0]) for item in value)
    if isinstance(form, tuple):
        return type(value) is list and len(value) == len(form) and all(map(_fits, value, form))
    return (
        type(value) is dict
        and all(key in form or f"{key}?" in form for key in value)
        and all(
            _fits(item, inner) if (item := value.get(key.rstrip("?"))) is not None else key.endswith("?")
            for key, inner in form.items()
        )
    )


def checked_header(text: bytes) -> dict[str, Any]:
    try:
        header = json.loads(text)
        if _fits(header, _FORMS[header["type"]] | {"type": str}):
            return {key: value for key, value in header.items() if value is not None}
    except (ValueError, RecursionError, KeyError, TypeError):
        pass
    raise SourceError(NONSENSE)


class ProbeDidNotStartError(SourceError):
    """The login worked, but no Python answered."""

    def __init__(self, status: int | None, complaint: str) -> None:
        super().__init__(complaint or "the connection closed", retry=status is None)
        self.status = status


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
        if sum(sizes) > _LONGEST_FRAME:
            raise SourceError(NONSENSE)
        return checked_header(self._take(sizes[0])), self._take(sizes[1])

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
