"""A login's questions, where there is no screen to ask them, and the line of progress that makes way for them."""

from __future__ import annotations

import sys
import threading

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
    from getpass import getpass

    from condortop.core.wording import harmless

    text = harmless(f"{host}: {question.rstrip()} ")
    with _asking:
        status_line.write("")
        try:
            if secret:
                return getpass(text)
            print(text, end="", file=sys.stderr, flush=True)
            return input()
        except EOFError:
            return None
