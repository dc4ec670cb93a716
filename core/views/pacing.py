"""When a view that follows works and publishes. It rests in proportion to what its last work cost."""

from __future__ import annotations

import time

from condortop.core.give_way import user_is_typing

_FASTEST, _SLOWEST = 0.05, 1.0
_DUTY = 4
"""A snapshot is followed by so many times its cost in rest, which leaves the screen its turn."""
_IDLE_DUTY, _STALEST = 150, 15.0
"""The same while no line comes and only ages and loads move, up to so many seconds."""
_TYPING_DUTY = 30
"""The same while the user types, so that a key seldom meets a snapshot in the making."""
_ADVANCE_DUTY = 20


class Pacing:
    """Costs are in CPU seconds."""

    def __init__(self) -> None:
        self._published_at = self._rest = self._idle_rest = self._typing_rest = 0.0
        self._lines_due = self._advance_due = 0.0

    def hurry(self) -> None:
        """The next change is published without a rest."""
        self._rest = 0

    def snapshot_is_due(self, *, changed: bool, ready: bool, flood_has_ended: bool) -> bool:
        typing_rest = self._typing_rest if ready and self._rest and user_is_typing() else 0
        rest = 0 if flood_has_ended else self._rest
        return time.monotonic() - self._published_at >= max(rest if changed else self._idle_rest, typing_rest)

    def published(self, cost: float) -> None:
        self._published_at = time.monotonic()
        self._rest = max(_FASTEST, cost * _DUTY)
        self._typing_rest = min(cost * _TYPING_DUTY, _STALEST)
        self._idle_rest = max(_SLOWEST, self._rest * 10, min(cost * _IDLE_DUTY, _STALEST))

    def lines_are_due(self) -> bool:
        return time.monotonic() >= self._lines_due

    def published_lines(self) -> None:
        self._lines_due = time.monotonic() + 2 * _FASTEST

    def advance_is_due(self) -> bool:
        return time.monotonic() >= self._advance_due

    def advanced(self, cost: float) -> None:
        self._advance_due = time.monotonic() + min(cost * _ADVANCE_DUTY, _STALEST)
