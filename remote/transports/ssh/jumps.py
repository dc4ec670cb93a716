"""One connection to each jump host, shared by the hosts behind it."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

from condortop.remote.errors import SourceError


class _Checkable(Protocol):
    def alive(self) -> bool: ...

    def close(self) -> None: ...


_C = TypeVar("_C", bound=_Checkable)


class Jump(Generic[_C]):
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._connection: _C | None = None
        self._failure: tuple[float, SourceError] | None = None

    def connection(self, name: str, dial: Callable[[], _C]) -> _C:
        """Dials if it died or froze. All who wait share one failure, rather than each asking for the password."""
        arrived = time.monotonic()
        with self._lock:
            if self._connection and not self._connection.alive():
                self._connection.close()
                self._connection = None
            if self._connection:
                return self._connection
            if not self._failure or self._failure[0] < arrived:
                try:
                    self._connection = dial()
                    return self._connection
                except SourceError as error:
                    self._failure = time.monotonic(), error
            failure = self._failure[1]
            raise SourceError(f"Jump host {name}: {failure}", retry=failure.retry)
