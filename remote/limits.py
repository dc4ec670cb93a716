"""What changes when one process holds hundreds of connections."""

from __future__ import annotations

import resource
import sys
import threading
from contextlib import suppress

from condortop.remote.probe.protocol import BEAT

_BEATS_A_SECOND = 25
"""Of all hosts together. Each one wakes a thread here."""
_SLOWEST_BEAT = 7.0
_MANY = 50
_MOST_FILES = 10240
"""macOS reports no hard limit, but refuses more than this."""
_STACK = 1 << 20
_SWITCH_SECONDS_PER_LINK = 0.000025


class OpenLinks:
    """Their number sets the pace of heartbeats, and the limits that the process needs."""

    def __init__(self) -> None:
        self._links: set[object] = set()

    def add(self, link: object) -> None:
        self._links.add(link)
        if len(self._links) % _MANY == 0:
            _make_room(len(self._links))

    def remove(self, link: object) -> None:
        self._links.discard(link)

    @property
    def beat(self) -> float:
        """The seconds between a probe's heartbeats."""
        return min(max(len(self._links) // _BEATS_A_SECOND, BEAT), _SLOWEST_BEAT)


def _make_room(links: int) -> None:
    """The usual limit is 1,024 open files, or 256 on macOS. A thread's usual stack takes 8 MB of address space."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _MOST_FILES if hard == resource.RLIM_INFINITY else min(hard, _MOST_FILES)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
    threading.stack_size(_STACK)
    # Each thread that waits for Python's lock wakes once in every interval, and hundreds may wait together.
    sys.setswitchinterval(max(sys.getswitchinterval(), links * _SWITCH_SECONDS_PER_LINK))
