"""Runs the tasks that search a cluster. All that wait at one moment share a request."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Generator
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from condortop.remote.errors import SourceError

T = TypeVar("T")
Json = dict[str, Any]
Task = Generator[list[Json], list[Json], T]
"""Yields the bodies of searches, and is sent their answers."""
Call = Callable[[Callable[[], None]], None]
"""Has the model's thread do something."""


class _Tasks:
    """Tasks that each wait for some answers."""

    def __init__(self) -> None:
        self._waiting: deque[tuple[Task[None], list[Json]]] = deque()

    @property
    def bodies(self) -> list[Json]:
        return [body for _, bodies in self._waiting for body in bodies]

    def add(self, task: Task[None]) -> None:
        with suppress(StopIteration):
            self._waiting.append((task, next(task)))

    def resume(self, answers: list[Json]) -> None:
        """The answers are to the first of `bodies`. Tasks may have been added since."""
        taken = 0
        while taken < len(answers):
            task, bodies = self._waiting.popleft()
            with suppress(StopIteration):
                self._waiting.append((task, task.send(answers[taken : taken + len(bodies)])))
            taken += len(bodies)


def together(tasks: list[Task[T]]) -> Task[list[T]]:
    """Runs tasks side by side, so that their searches share requests."""
    results: dict[int, T] = {}

    def noted(number: int) -> Task[None]:
        results[number] = yield from tasks[number]

    running = _Tasks()
    for number in range(len(tasks)):
        running.add(noted(number))
    while running.bodies:
        running.resume((yield running.bodies))
    return [results[number] for number in range(len(tasks))]


class Dispatcher:
    """Tasks run in the model's thread. Only the waiting for an answer has a thread of its own."""

    def __init__(
        self, call: Call, search: Callable[[list[Json]], list[Json]], on_outcome: Callable[[SourceError | None], None]
    ) -> None:
        self._call, self._search, self._on_outcome = call, search, on_outcome
        self._tasks = _Tasks()
        self._sending = False
        self.before_sending: Callable[[], None] = lambda: None
        """A last chance to start tasks."""

    def start(self, task: Task[None]) -> None:
        self._tasks.add(task)
        self.send_soon()

    def send_soon(self) -> None:
        if not self._sending:
            self._sending = True
            self._call(self.send)

    def send(self) -> None:
        """After a failure nothing is sent until this is called again. Then the same searches are tried again."""
        self.before_sending()
        bodies = self._tasks.bodies
        self._sending = bool(bodies)
        if bodies:
            in_thread(self._call, partial(self._search, bodies), self._answered, self._on_outcome)

    def _answered(self, answers: list[Json]) -> None:
        self._on_outcome(None)
        try:
            self._tasks.resume(answers)
        except SourceError as error:
            self._on_outcome(error)
        else:
            self.send()


def in_thread(
    call: Call, work: Callable[[], T], then: Callable[[T], None], failed: Callable[[SourceError], None]
) -> None:
    def run() -> None:
        try:
            call(partial(then, work()))
        except SourceError as error:
            call(partial(failed, error))
        except Exception as error:  # a dead thread would pass for a slow cluster
            call(partial(failed, SourceError(f"its answer was not understood ({type(error).__name__})")))

    threading.Thread(target=run, daemon=True).start()
