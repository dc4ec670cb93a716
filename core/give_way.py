"""Lets a key on the screen go ahead of the model's work.

Python runs one thread at a time, so a busy model thread would take half of the screen's time. The screen says when it
has a key to handle, and the model's long loops call `give_way`, which waits until that key is painted. The state is
global because the interpreter's lock is.
"""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")

_LONGEST_WAIT = 0.1
"""For one key, so that a stuck screen does not stop the reading."""
_TYPING = 1.0
"""Seconds after a key in which another is likely."""

_painted = threading.Event()
_painted.set()
_key_at = -math.inf


def key_arrived() -> None:
    global _key_at
    _key_at = time.monotonic()
    _painted.clear()


def key_painted() -> None:
    _painted.set()


def give_way() -> None:
    """Not for the screen's own thread."""
    if not _painted.is_set() and not _painted.wait(_LONGEST_WAIT):
        _painted.set()


def giving_way(items: Iterable[T]) -> Iterator[T]:
    """For a loop over all jobs or lines: gives way before each."""
    for item in items:
        give_way()
        yield item


def user_is_typing() -> bool:
    return time.monotonic() - _key_at < _TYPING
