"""A link carries requests to a probe and its frames back."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, cast

from condortop.remote.errors import SourceError
from condortop.remote.frames import Frame, Request

Deliver = Callable[[Frame, bytes], None]
"""Takes a frame, and blocks while the reader is behind. For a heartbeat it never blocks."""
_PATIENCE = 60
"""How long a one-off report waits for a probe that sends heartbeats but makes no progress, in seconds."""


def give_up_after(stalled: float) -> SourceError | None:
    message = f"reading stalled for {_PATIENCE} s; the file system of its logs may be hung"
    return SourceError(message) if stalled > _PATIENCE else None


class Link:
    def open(self, deliver: Deliver) -> None:
        """Start connecting, and return at once."""
        self._deliver = deliver
        self._start()

    def _start(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def _emit(self, header: dict[str, Any], data: bytes) -> None:
        """For a probe in this process, whose frames need no check."""
        self._deliver(cast(Frame, header), data)

    def _report_up(self, transport: str, send: Callable[[Request], None]) -> None:
        self._deliver({"type": "up", "transport": transport, "send": send}, b"")

    def _report_down(self, error: SourceError, retry_in: float | None = None) -> None:
        self._deliver({"type": "down", "error": error, "retry_in": retry_in}, b"")
