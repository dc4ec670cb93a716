"""In a folder of hosts that is followed, a new subfolder is a new host."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Collection
from contextlib import suppress
from functools import partial

from condortop.core.sources.source import Source
from condortop.remote.errors import SourceError
from condortop.remote.links.link import Deliver, Link
from condortop.remote.links.shared_link import ConnectionLostError
from condortop.remote.probe.tree import folders_digest

_LOOKS_AGAIN = 10.0
"""Seconds, or longer where looking would take over a hundredth of the time."""


def add_new_hosts(
    known: set[str],
    before: bytes,
    digest: Callable[[], bytes],
    sources_but: Callable[[Collection[str]], list[Source]],
    deliver: Deliver,
    closed: threading.Event,
) -> None:
    """Until `closed`. `before` is the folder's `digest` from before the `known` hosts were found in it."""
    took = 0.0
    while not closed.wait(max(_LOOKS_AGAIN, 100 * took)):
        with suppress(ConnectionLostError, OSError, SourceError):  # the hosts in view report that
            began = time.monotonic()
            now = digest()
            took = time.monotonic() - began
            if now != before:
                new, before = sources_but(known), now
                known.update(source.host.name for source in new)
                if new:
                    deliver({"type": "hosts", "sources": new, "instead": False}, b"")


class WatchingLink(Link):
    """The link of one host in a folder on this machine, which also brings the hosts that come later."""

    def __init__(self, link: Link, folder: str, known: set[str], before: bytes) -> None:
        self._link, self._folder, self._known, self._before = link, folder, known, before
        self._closed = threading.Event()

    def _start(self) -> None:
        self._link.open(self._deliver)
        digest = partial(folders_digest, self._folder)
        arguments = self._known, self._before, digest, self._sources_but, self._deliver, self._closed
        threading.Thread(target=add_new_hosts, args=arguments, name="new hosts", daemon=True).start()

    def _sources_but(self, known: Collection[str]) -> list[Source]:
        from condortop.core.sources.saved import open_paths

        return [each for each in open_paths([self._folder], follow=True) if each.link and each.host.name not in known]

    def close(self) -> None:
        self._closed.set()
        self._link.close()


def watched(folder: str, sort: Callable[[], list[Source]]) -> list[Source]:
    """The hosts in a folder on this machine. One that is not sorted into hosts is left alone."""
    before, sources = folders_digest(folder), sort()
    first = next((source for source in sources if source.link and not source.host.loose), None)
    if first and (link := first.link):
        known = {source.host.name for source in sources}
        first.link = lambda trusted: WatchingLink(link(trusted), folder, known, before)
    return sources
