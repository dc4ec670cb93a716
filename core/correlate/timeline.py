"""Things in time order, so that a join looks only at those near a moment and never at all of them."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

T = TypeVar("T")
_NEIGHBOURS = 4


class Timeline(Generic[T]):
    __slots__ = ("_times", "items")

    def __init__(self, items: Iterable[T], time_of: Callable[[T], float]) -> None:
        self.items = sorted(items, key=time_of)
        self._times = list(map(time_of, self.items))

    def between(self, start: float, end: float) -> list[T]:
        return self.items[bisect_left(self._times, start) : bisect_right(self._times, end)]

    def around(self, time: float, seconds: float) -> list[T]:
        """Those within so many seconds, and the next few on either side however far off they are."""
        first = bisect_left(self._times, time - seconds) - _NEIGHBOURS
        return self.items[max(first, 0) : bisect_right(self._times, time + seconds) + _NEIGHBOURS]

    def latest(self, time: float) -> T | None:
        """The last one at or before a time."""
        count = bisect_right(self._times, time)
        return self.items[count - 1] if count else None
