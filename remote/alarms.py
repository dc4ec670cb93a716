"""Many timeouts that are nearly always put off again, without a thread for each."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable

_TICK = 1.0


class Alarms:
    """Calls an action up to a second after its time. One thread serves all, and runs only while an alarm is set."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._due: dict[Callable[[], None], float] = {}
        self._watching = False

    def set(self, action: Callable[[], None], seconds: float) -> None:
        """Takes the place of an earlier alarm for the same action."""
        with self._lock:
            self._due[action] = time.monotonic() + seconds
            if not self._watching:
                threading.Thread(target=self._watch, name="alarms", daemon=True).start()
                self._watching = True

    def cancel(self, action: Callable[[], None]) -> None:
        with self._lock:
            self._due.pop(action, None)

    def _watch(self) -> None:
        watching = True
        while watching:
            time.sleep(_TICK)
            with self._lock:
                now = time.monotonic()
                ringing = [action for action, due in self._due.items() if due <= now]
                for action in ringing:
                    del self._due[action]
                watching = self._watching = bool(self._due)
            for action in ringing:
                action()
