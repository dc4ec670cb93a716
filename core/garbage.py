"""All tuning of Python's garbage collector.

A collection walks every record that is held, and there may be millions. Records form no cycles, so it gains little.
"""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager

_NEVER = 1 << 30
_YOUNG_EVERY = 2000
_MOST_PUT_OFF = 100_000
"""New objects after which even typing no longer puts off a young collection."""
_FULL_EVERY = 60
_PAUSE_FOR_YOUNG, _PAUSE_FOR_FULL = 1, 10
"""Seconds without a key."""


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
    """For the screen: inside `with`, collections wait for a pause in the typing."""

    def __init__(self) -> None:
        self._key_at = 0.0
        self._full_at = time.monotonic()

    def __enter__(self) -> None:
        self._thresholds = gc.get_threshold()
        gc.set_threshold(_YOUNG_EVERY, 10, _NEVER)

    def __exit__(self, *_: object) -> None:
        gc.set_threshold(*self._thresholds)

    def key_pressed(self) -> None:
        self._key_at = time.monotonic()
        gc.set_threshold(_MOST_PUT_OFF)

    def tick(self) -> None:
        """Call it every second."""
        now = time.monotonic()
        if now - self._key_at > _PAUSE_FOR_YOUNG:
            gc.set_threshold(_YOUNG_EVERY)
        if now - self._key_at > _PAUSE_FOR_FULL and now - self._full_at > _FULL_EVERY:
            self._full_at = now
            gc.collect()
