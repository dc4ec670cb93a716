"""A login's questions, where there is no screen to ask them."""

from __future__ import annotations

import sys
import threading

_asking = threading.Lock()


def ask_in_terminal(host: str, question: str, secret: bool) -> str | None:
    from getpass import getpass

    from condortop.core.wording import harmless

    text = harmless(f"{host}: {question.rstrip()} ")
    with _asking:
        try:
            if secret:
                return getpass(text)
            print(text, end="", file=sys.stderr, flush=True)
            return input()
        except EOFError:
            return None
