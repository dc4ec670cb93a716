"""Limits how many logins are under way at once."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager


class Gate:
    """A semaphore whose holders stop counting after `patience` seconds, so that stalled ones block nobody."""

    def __init__(self, width: int, patience: float = math.inf) -> None:
        self._width = width
        self._patience = patience
        self._entered: dict[object, float] = {}
        self._changed = threading.Condition()
        self._first_in_line = threading.Lock()
        """Only its holder watches the clock. A thousand threads that all did would leave no time for the logins."""

    @contextmanager
    def passage(self) -> Iterator[None]:
        holder = object()
        with self._first_in_line, self._changed:
            while self._counted() >= self._width:
                self._changed.wait(min(self._patience / 4, 1))
            self._entered[holder] = time.monotonic()
        try:
            yield
        finally:
            with self._changed:
                del self._entered[holder]
                self._changed.notify()

    def _counted(self) -> int:
        now = time.monotonic()
        return sum(now - since < self._patience for since in self._entered.values())
