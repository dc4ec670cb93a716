"""Questions from the threads that log in to hosts, put to the user one at a time."""

from __future__ import annotations

import threading
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any

from condortop.tui.input import InputScreen


class LoginPrompts:
    def __init__(self, show: Callable[[Callable[[], InputScreen]], object]) -> None:
        """`show` makes and opens a screen on the UI's thread."""
        self._show = show
        self._one_at_a_time = threading.Lock()
        self._ended: Future[Any] = Future()

    def ask(self, host: str, question: str, secret: bool) -> str | None:
        """Blocks the calling thread until the user answers or declines, or the UI ends."""
        from condortop.tui.screens.question import Question

        answer: Future[Any] = Future()

        def make_question() -> Question:
            title = f"Logging in to {host}"
            return Question(title, answer.set_result, text=question, secret=secret, on_cancel=decline)

        def decline() -> None:
            answer.set_result(None)

        with self._one_at_a_time:
            if not self._ended.done():
                self._show(make_question)
            wait([answer, self._ended], return_when=FIRST_COMPLETED)
        return answer.result() if answer.done() else None

    def end(self) -> None:
        """Declines the open question, and all later ones."""
        if not self._ended.done():
            self._ended.set_result(None)
