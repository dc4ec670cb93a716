"""All tuning of Python's garbage collector.

A collection walks every record that is held, and there may be millions. Records form no cycles, so it gains little.
"""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


def collect_rarely() -> None:
    """The default collects again and again while modules load or logs are read."""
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
