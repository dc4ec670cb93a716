"""Tells when a flood of lines is over, so that its end need not wait out the rest between two snapshots."""

from __future__ import annotations

import time

MANY_LINES = 2000
PAUSE = 0.3


class Flood:
    def __init__(self) -> None:
        self._unshown = self._last_shown = 0
        """Lines since the last snapshot, and those that were new in it."""
        self._came_at = 0.0

    def came(self, lines: int) -> None:
        self._unshown += lines
        self._came_at = time.monotonic()

    def shown(self) -> None:
        self._last_shown, self._unshown = self._unshown, 0

    @property
    def has_just_ended(self) -> bool:
        """Its last few lines may have just missed a snapshot, so that one's count too."""
        is_flood = self._unshown > 0 and self._unshown + self._last_shown >= MANY_LINES
        return is_flood and time.monotonic() - self._came_at >= PAUSE
