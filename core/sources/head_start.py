"""Logging in while condortop itself is still loading, so that a host starts its probe in that time."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence

from condortop.core.sources.source import Source
from condortop.remote.frames import Frame
from condortop.remote.links.link import Link

_MOST_HOSTS = 8
"""More logins would only hold the loading up."""


class _EarlyLink(Link):
    """A link that is open already. Its frames wait until a session takes it over."""

    def __init__(self, make: Callable[[bool], Link]) -> None:
        self._make = make
        self._taken_over = threading.Event()
        self._link = make(True)
        self._link.open(self._pass_on)

    def once(self, trusted: bool) -> Link:
        """Stands in for `Source.link`. Connecting again later makes a new link."""
        return self._make(trusted) if self._taken_over.is_set() else self

    def _start(self) -> None:
        self._taken_over.set()

    def _pass_on(self, frame: Frame, data: bytes) -> None:
        self._taken_over.wait()
        self._deliver(frame, data)

    def close(self) -> None:
        self._link.close()


def connect_early(sources: Sequence[Source]) -> bool:
    """To the first few SSH hosts. False if there are none."""
    early = [source for source in sources if source.target][:_MOST_HOSTS]
    for source in early:
        if source.link:
            source.link = _EarlyLink(source.link).once
    return bool(early)
