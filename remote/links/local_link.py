"""The link to a probe that runs in this process."""

from __future__ import annotations

from itertools import cycle
from typing import Any

from condortop.remote.errors import SourceError
from condortop.remote.frames import Request
from condortop.remote.links.link import Link, give_up_after
from condortop.remote.probe.scheduler import Scheduler
from condortop.remote.probe.server import POLL, Probe
from condortop.remote.probe.site import Site

_FILE_THREADS = cycle([Scheduler() for _ in range(4)])
"""Shared by all folders. There are a few, so that one folder on a slow file system does not hold up all."""


class LocalLink(Link):
    """A probe in this process. `live` says that the logs are this machine's own, and not saved ones."""

    def __init__(self, site: Site, live: bool = False, poll: float = POLL) -> None:
        self._probe = Probe(site, self._emit, poll)
        self._transport = "local" if live else "files"
        self._scheduler = next(_FILE_THREADS)

    def _start(self) -> None:
        self._scheduler.add(self._probe, self._crashed)
        self._scheduler.call(lambda: self._report_up(self._transport, self._send))

    def _send(self, request: Request) -> None:
        self._scheduler.ask(self._probe, request)

    def _emit(self, header: dict[str, Any], data: bytes) -> None:
        error = give_up_after(header["stalled"]) if header["type"] == "beat" else None
        if error and not self._probe.waits_for_new_lines:
            self._report_down(error)
        else:
            super()._emit(header, data)

    def _crashed(self, error: Exception) -> None:
        self._report_down(SourceError(f"reading stopped: {error!r}"))

    def close(self) -> None:
        self._scheduler.remove(self._probe)
