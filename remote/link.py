"""A link carries requests to a probe and its frames back."""

from __future__ import annotations

import threading
from collections.abc import Callable
from typing import Any

from condortop.remote.errors import SourceError
from condortop.remote.probe.server import POLL, Probe, Request
from condortop.remote.probe.site import Site

Deliver = Callable[[dict[str, Any], bytes], None]
"""Takes a frame, and blocks while the reader is behind. Besides the probe's frames there are `up` and `down`."""


class Link:
    live = False
    """Whether a running machine is at the other end."""

    def open(self, deliver: Deliver) -> None:
        """Start connecting, and return at once."""
        self._deliver = deliver
        self._closed = threading.Event()
        threading.Thread(target=self._run, daemon=True).start()

    def _run(self) -> None:
        raise NotImplementedError

    def close(self) -> None:
        raise NotImplementedError

    def _report_up(self, transport: str, send: Callable[[Request], None]) -> None:
        """`send` goes with the frame, so that a reader who is behind cannot ask a later probe by mistake."""
        self._deliver({"type": "up", "transport": transport, "send": send}, b"")

    def _report_down(self, error: SourceError, retry_in: float | None = None) -> None:
        self._deliver({"type": "down", "error": error, "retry_in": retry_in}, b"")


class LocalLink(Link):
    """A probe in a thread of this process."""

    def __init__(self, site: Site, live: bool = False, poll: float = POLL) -> None:
        self.live = live
        self._probe = Probe(site, lambda header, data: self._deliver(header, data), poll)

    def _run(self) -> None:
        self._report_up("local" if self.live else "files", self._probe.requests.put)
        try:
            self._probe.serve()
        except Exception as error:  # a dead thread would pass for a quiet log
            self._report_down(SourceError(f"reading stopped: {error!r}"))

    def close(self) -> None:
        self._probe.requests.put(None)
