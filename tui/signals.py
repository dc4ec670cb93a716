"""Ending on a signal, whatever the screen is doing. Imports no Textual, so that it is in place before that loads."""

from __future__ import annotations

import os
import signal
import termios
import threading
from collections.abc import Callable
from contextlib import suppress
from types import FrameType

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_GRACE = 3
"""Seconds that the screen gets to end in good order, and then the connections."""


class SignalWatch:
    """Inside `with`, a signal asks the screen to end. If the screen is stuck, the process ends without it."""

    def __init__(self, close_connections: Callable[[], None]) -> None:
        self.status = 0
        """128 plus the number of the first signal, once there was one."""
        self.end_screen: Callable[[], object] | None = None
        self._close_connections = close_connections
        self._deadline = threading.Timer(_GRACE, self._end_process)
        self._deadline.daemon = True
        self._terminal_modes = termios.tcgetattr(0) if os.isatty(0) else None

    def __enter__(self) -> SignalWatch:
        # Not asyncio's handlers: those wait for the loop, which a terminal that takes no output blocks.
        self._handlers_before = {number: signal.signal(number, self._on_signal) for number in _SIGNALS}
        return self

    def __exit__(self, *_: object) -> None:
        """After a signal the deadline runs on, as a stray thread could still keep Python from exiting."""
        for number, handler in self._handlers_before.items():
            signal.signal(number, handler)
        if self.status and self._terminal_modes and not os.isatty(1):
            # Python exits with 120 if it cannot flush what the closed terminal did not take.
            os.dup2(os.open(os.devnull, os.O_WRONLY), 1)

    def _on_signal(self, number: int, _: FrameType | None) -> None:
        if self.status:
            return
        self.status = 128 + number
        self._deadline.start()
        if self.end_screen:
            self.end_screen()

    def _end_process(self) -> None:
        closing = threading.Thread(target=self._close_connections, daemon=True)
        closing.start()
        closing.join(_GRACE)
        if self._terminal_modes:
            with suppress(termios.error):  # the terminal may be gone
                termios.tcsetattr(0, termios.TCSANOW, self._terminal_modes)
        os._exit(self.status)
