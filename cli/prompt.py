"""A login's questions, where there is no screen to ask them, and the line of progress that makes way for them."""

from __future__ import annotations

import atexit
import sys
import termios
import threading
from functools import partial

_asking = threading.Lock()


class _StatusLine:
    """Written over and over in one place, without escapes, so that any terminal can show it."""

    def __init__(self) -> None:
        self._width = 0

    def show(self, text: str) -> None:
        """Nothing is written while the user is asked something."""
        if _asking.acquire(timeout=0.1):
            try:
                self.write(text)
            finally:
                _asking.release()

    def write(self, text: str) -> None:
        if text or self._width:
            print(f"\r{text.ljust(self._width)}", end="\r", file=sys.stderr, flush=True)
        self._width = len(text)


status_line = _StatusLine()


def ask_in_terminal(host: str, question: str, secret: bool) -> str | None:
    from condortop.core.wording import harmless

    text = harmless(f"{host}: {question.rstrip()} ")
    with _asking:
        status_line.write("")
        try:
            if secret:
                return _ask_without_echo(text)
            print(text, end="", file=sys.stderr, flush=True)
            return input()
        except EOFError:
            return None


def _ask_without_echo(text: str) -> str:
    """Ctrl-C ends the program while this thread still waits, and getpass could then not turn the echo back on."""
    from getpass import getpass

    restore = partial(termios.tcsetattr, 0, termios.TCSANOW, termios.tcgetattr(0))
    atexit.register(restore)
    try:
        return getpass(text)
    finally:
        atexit.unregister(restore)
