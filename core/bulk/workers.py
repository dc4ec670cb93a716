"""Work shared among processes, one for each core. They are forked, so each starts with all that this one knows.

Python's own pools can wait for ever on a worker that was killed. Here each has its own pipe, whose end shows that.
"""

from __future__ import annotations

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

from condortop.core.garbage import give_memory_back

Task = TypeVar("Task")
Result = TypeVar("Result")
_MOST_WORKERS = 8


def in_workers(work: Callable[[Task], Result], tasks: Sequence[Task]) -> Iterator[tuple[Task, Result]]:
    """Tasks are begun in order, and come back as they are done. What `work` changes stays in its worker."""
    fork = multiprocessing.get_context("fork")
    begun = fork.Value("q", 0)

    def serve(results: Connection) -> None:
        threading.Thread(target=_end_with_parent, daemon=True).start()
        while True:
            with begun.get_lock():
                number = begun.value
                begun.value += 1
            if number >= len(tasks):
                return
            results.send((number, work(tasks[number])))

    give_memory_back()  # or each worker would fill its own copy of the free pages
    workers: dict[Any, BaseProcess] = {}
    try:
        with _interrupts_put_off():
            for _ in range(min(len(os.sched_getaffinity(0)), len(tasks), _MOST_WORKERS)):
                ours, theirs = fork.Pipe()
                with theirs:
                    worker = fork.Process(target=serve, args=(theirs,))
                    worker.start()
                workers[ours] = worker
        for number, result in _results(workers):
            yield tasks[number], result
    finally:
        for left in workers.values():
            left.kill()
            left.join()


def _results(workers: dict[Any, BaseProcess]) -> Iterator[Any]:
    """Takes out each worker that has ended."""
    while workers:
        pipe: Any = wait(workers)[0]
        try:
            yield pipe.recv()
        except (EOFError, OSError):
            worker = workers.pop(pipe)
            pipe.close()
            worker.join()
            if worker.exitcode == -signal.SIGKILL:
                raise RuntimeError("a worker process was killed, perhaps for lack of memory") from None
            if worker.exitcode:
                raise RuntimeError(f"a worker process ended with status {worker.exitcode}") from None


@contextmanager
def _interrupts_put_off() -> Iterator[None]:
    """Ctrl-C during a fork would be lost. The workers put it off for good."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    came: list[int] = []
    handler = signal.signal(signal.SIGINT, lambda number, _: came.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if came:
        signal.raise_signal(signal.SIGINT)


def _end_with_parent() -> None:
    """A worker whose parent was killed would work on, and then wait for ever to be heard."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
