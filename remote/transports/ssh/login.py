"""One try at logging in: its questions to the user, and a time limit that stands still for them."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from condortop.remote.errors import SourceError, printable
from condortop.remote.transports.ssh import failures
from condortop.remote.transports.ssh.connection import Prompter
from condortop.remote.transports.ssh.settings import Settings

LOGIN_SECONDS = 60
"""For authentication, which may wait for a push to a phone or a touch of a key."""


class Desk:
    """What all logins share: one question at a time."""

    def __init__(self, prompter: Prompter | None) -> None:
        self.prompter = prompter
        self.turn = threading.RLock()
        self.closed = False
        self.declined: dict[str, tuple[float, str | None]] = {}
        """For a key whose passphrase was not given: when, and the empty or cancelled answer."""


class Login:
    def __init__(self, settings: Settings, desk: Desk) -> None:
        self.settings = settings
        self.can_ask = desk.prompter is not None and not settings.enabled("batchmode")
        self.asked = False
        self.failure: SourceError | None = None
        """Why it was broken off, which says more than the broken connection that follows."""
        self._desk = desk
        self._began = time.monotonic()
        self._deadline = self._began
        self._waiting = 0
        self._abort: Callable[[], None] | None = None

    @contextmanager
    def limit(self, seconds: float, abort: Callable[[], None]) -> Iterator[None]:
        """Calls `abort`, which must unblock the body, if that takes too long or the login is broken off."""
        finished = threading.Event()

        def watch() -> None:
            while not finished.wait(0.25):
                if self._desk.closed:
                    self.break_off(failures.cancelled())
                elif not self._waiting and time.monotonic() > self._deadline:
                    self.break_off(failures.timed_out())

        self._abort = abort
        self._deadline = time.monotonic() + seconds
        threading.Thread(target=watch, name="ssh-limit", daemon=True).start()
        try:
            yield
        finally:
            self._abort = None
            finished.set()

    def break_off(self, failure: SourceError) -> None:
        self.failure = self.failure or failure
        if abort := self._abort:
            abort()

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Keeps other questions back, so that the holder can first see whether its own has been answered."""
        self._waiting += 1
        try:
            with self._desk.turn:
                yield
        finally:
            self._deadline = time.monotonic() + LOGIN_SECONDS
            self._waiting -= 1

    def ask(self, question: str, secret: bool) -> str:
        answer = self._put(question, secret)
        if answer is None:
            raise failures.cancelled()
        return answer

    def confirm(self, question: str) -> bool:
        return self.ask(question, secret=False).strip().lower() in ("y", "yes")

    def ask_passphrase(self, key: str) -> str:
        """Empty to go on without the key. Declining answers for every host that was already logging in."""
        with self.turn():
            when, answer = self._desk.declined.get(key, (0.0, None))
            if when < self._began:
                answer = self._put(f"Enter passphrase for key '{key}':", secret=True)
                if not answer:
                    self._desk.declined[key] = time.monotonic(), answer
        if answer is None:
            raise failures.cancelled()
        return answer

    def _put(self, question: str, secret: bool) -> str | None:
        if self._desk.prompter is None or not self.can_ask:
            raise failures.cannot_ask(question)
        with self.turn():
            if self._desk.closed:
                return None
            self.asked = True
            return self._desk.prompter(self.settings.target.host, printable(question), secret)
