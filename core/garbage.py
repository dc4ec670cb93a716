"""All tuning of Python's garbage collector.

A collection walks every record that is held, and there may be millions. Records form no cycles, so it gains little.
"""

from __future__ import annotations

import gc
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

_NEVER = 1 << 30
_YOUNG_EVERY = 2000
_MOST_PUT_OFF = 30_000
"""New objects after which even typing no longer puts off a young collection."""
_FULL_EVERY = 60
_PAUSE_FOR_YOUNG, _PAUSE_FOR_FULL = 1, 10
"""Seconds without a key."""
_GROWTH_FOR_FULL = 1.1


def collect_rarely() -> None:
    """The default collects again and again while modules load."""
    gc.set_threshold(50_000)


def skip_collection_at_exit() -> None:
    """It would take longer than tracing a job."""
    gc.freeze()


@contextmanager
def no_collections() -> Iterator[None]:
    """For imports, and for reading one answer. What is made stays out of later collections too."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


class CollectorBetweenKeys:
    """For the screen. A collection stops every thread, so a key that meets one waits for all of it.

    Inside `with`, and while the user types, young objects are collected just after a key, when the next is least likely
    to come. A full collection can take a second. It waits for a long pause, and for memory to have grown.
    """

    def __init__(self) -> None:
        self._key_at = 0.0
        self._tidied_at = time.monotonic()
        self._blocks_left = 0
        """The blocks of memory still in use after the last full collection."""

    def __enter__(self) -> None:
        self._thresholds = gc.get_threshold()
        gc.set_threshold(_YOUNG_EVERY, 0, _NEVER)  # the 0 keeps the middle generation as small as the youngest

    def __exit__(self, *_: object) -> None:
        gc.set_threshold(*self._thresholds)

    def key_pressed(self) -> None:
        self._key_at = time.monotonic()
        gc.set_threshold(_MOST_PUT_OFF)

    def key_painted(self) -> None:
        if gc.get_count()[0] > _YOUNG_EVERY:
            gc.collect(1)

    def tick(self) -> None:
        """Call it every second."""
        now = time.monotonic()
        if now - self._key_at > _PAUSE_FOR_YOUNG:
            gc.set_threshold(_YOUNG_EVERY)
        if now - self._key_at > _PAUSE_FOR_FULL and now - self._tidied_at > _FULL_EVERY:
            self._tidied_at = now
            self._tidy()

    def _tidy(self) -> None:
        if sys.getallocatedblocks() >= self._blocks_left * _GROWTH_FOR_FULL:
            gc.collect()
            self._blocks_left = sys.getallocatedblocks()
        give_memory_back()


def give_memory_back() -> None:
    """glibc keeps the pages that a burst of work has freed, unless they lie at the end of its heap."""
    import ctypes

    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
