"""How a search uses its host: at low priority, and for a large log on several cores."""

import os
import signal
import threading
from array import array
from contextlib import suppress
from typing import Callable, Iterator, List, Optional, TypeVar

from .search import Searcher

SMALLEST_SHARE = 8 << 20
_MOST_WORKERS = 4
_NICENESS = 10

T = TypeVar("T")


def at_low_priority(work: Callable[[], T]) -> T:
    """A priority cannot be raised again. On Linux each thread has its own, so the work gets a thread."""
    results: List[T] = []
    errors: List[Exception] = []

    def run() -> None:
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, 0, max(os.nice(0), _NICENESS))
        try:
            results.append(work())
        except Exception as error:
            errors.append(error)

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    thread.join()
    if errors:
        raise errors[0]
    return results[0]


def worker_count() -> int:
    """For a probe that has a process of its own. It leaves most of a large machine to the daemons."""
    if not hasattr(os, "fork"):
        return 1
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, _MOST_WORKERS)


def hits_in_parallel(searcher: Searcher, texts: List[bytes], start: int, end: int, workers: int) -> Iterator[int]:
    """As `Searcher.hits`. This process takes the first share, and a child takes each of the others.

    Threads would not do, as a search holds Python's lock.
    """
    log = searcher.log
    size = sum(high - low for _, low, high in log.between(start, end))
    count = max(min(workers, size // SMALLEST_SHARE), 1)
    edges = [start] + [log.step(start, size * share // count) for share in range(1, count)] + [end]
    children = [_Child(searcher, texts, edges[share], edges[share + 1]) for share in range(1, count)]
    try:
        yield from searcher.hits(texts, start, edges[1])
        for child in children:
            yield from child.hits()
    finally:
        for child in children:
            child.stop()


class _Child:
    def __init__(self, searcher: Searcher, texts: List[bytes], start: int, end: int) -> None:
        self._search = searcher.hits(texts, start, end)
        reading, writing = os.pipe()
        self._pipe = os.fdopen(reading, "rb")
        self._pid: Optional[int] = None
        try:
            self._pid = os.fork()
            if self._pid == 0:
                self._work(writing)
        except OSError:
            pass  # no process is to be had, so `hits` does the work
        os.close(writing)

    def _work(self, pipe: int) -> None:
        try:
            os.closerange(0, 3)  # or the client's connection would stay open for as long as this runs
            self._pipe.close()
            with os.fdopen(pipe, "wb") as output:
                output.write(array("Q", self._search).tobytes())
            os._exit(0)
        finally:
            os._exit(1)

    def hits(self) -> Iterator[int]:
        """If the child failed, its share is searched here, which raises the same error where it can be handled."""
        if self._pid is None:
            return self._search
        found = self._pipe.read()
        failed, self._pid = os.waitpid(self._pid, 0)[1], None
        return self._search if failed else iter(array("Q", found))

    def stop(self) -> None:
        self._pipe.close()
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
