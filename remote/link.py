"""A link carries requests to a probe and its frames back."""

from __future__ import annotations

from collections.abc import Callable
from itertools import cycle
from typing import Any, cast

from condortop.remote.errors import SourceError
from condortop.remote.frames import Frame, Request
from condortop.remote.probe.server import POLL, Probe
from condortop.remote.probe.site import Site
from condortop.remote.probe.turns import Turns

Deliver = Callable[[Frame, bytes], None]
"""Takes a frame, and blocks while the reader is behind."""

_FILE_THREADS = cycle([Turns() for _ in range(4)])
"""Shared by all folders. There are a few, so that one folder on a slow file system does not hold up all."""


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


class LocalLink(Link):
    """A probe in this process. `live` says that the logs are this machine's own, and not saved ones."""

    def __init__(self, site: Site, live: bool = False, poll: float = POLL) -> None:
        self._probe = Probe(site, self._emit, poll)
        self._transport = "local" if live else "files"
        self._turns = next(_FILE_THREADS)

    def _start(self) -> None:
        self._turns.add(self._probe, self._crashed)
        self._turns.call(lambda: self._report_up(self._transport, self._send))

    def _send(self, request: Request) -> None:
        self._turns.ask(self._probe, request)

    def _crashed(self, error: Exception) -> None:
        self._report_down(SourceError(f"reading stopped: {error!r}"))

    def close(self) -> None:
        self._turns.remove(self._probe)
