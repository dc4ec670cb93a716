"""Many probes in one thread, as a thousand folders cannot have a thread each."""

import heapq
import queue
import threading
import time
from functools import partial
from typing import Callable, Dict, List, Optional, Tuple

from .protocol import BEAT
from .server import Probe, Request

_LONGEST_REST = 2.0
_REST_PER_PROBE = 0.008
"""With many probes, each looks at its quiet folder less often."""


class Scheduler:
    """Answers requests in the order they came, and lets each probe follow when it is due. For any thread."""

    def __init__(self) -> None:
        self._tasks: "queue.Queue[Callable[[], None]]" = queue.Queue()
        self._lock = threading.Lock()
        self._running = False
        self._on_crash: Dict[Probe, Callable[[Exception], None]] = {}
        self._due: Dict[Probe, float] = {}
        self._schedule: List[Tuple[float, int, Probe]] = []
        """A heap. An entry whose time is no longer the one in `_due` is stale."""

    def add(self, probe: Probe, on_crash: Callable[[Exception], None]) -> None:
        """A probe that raises is removed, and `on_crash` is told."""
        with self._lock:
            self._on_crash[probe] = on_crash
            if not self._running:
                self._running = True
                runner = threading.Thread(target=self._run, name="probes", daemon=True)
                runner.start()
                threading.Thread(target=self._watch, args=(runner,), name="watchdog", daemon=True).start()

    def remove(self, probe: Probe) -> None:
        """The thread ends with its last probe."""
        self._on_crash.pop(probe, None)
        self.call(lambda: None)

    def ask(self, probe: Probe, request: Request) -> None:
        self.call(partial(self._take_turn, probe, request))

    def call(self, task: Callable[[], None]) -> None:
        self._tasks.put(task)

    def _run(self) -> None:
        while self._has_probes():
            wait = max(self._schedule[0][0] - time.monotonic(), 0) if self._schedule else None
            try:
                task = self._tasks.get(timeout=wait)
            except queue.Empty:
                task = self._follow_next
            task()

    def _watch(self, runner: threading.Thread) -> None:
        """One probe's hung file system stops them all. They beat only while it lasts, and once after."""
        stalled = 0.0
        while runner.is_alive():
            runner.join(BEAT)
            probes, clock, was_stalled = list(self._on_crash), time.monotonic(), stalled > BEAT
            stalled = max((clock - (probe.site.disk.waits_since or clock) for probe in probes), default=0)
            if stalled > BEAT or was_stalled:
                for probe in probes:
                    probe.beat(stalled)

    def _has_probes(self) -> bool:
        with self._lock:
            if not self._on_crash:
                self._running, self._due, self._schedule = False, {}, []
            return self._running

    def _follow_next(self) -> None:
        due, _, probe = heapq.heappop(self._schedule)
        if self._due.get(probe) == due:
            del self._due[probe]
            self._take_turn(probe, None)

    def _take_turn(self, probe: Probe, request: Optional[Request]) -> None:
        on_crash = self._on_crash.get(probe)
        if not on_crash:
            return
        wait = 0.0
        try:
            if request:
                probe.answer(request)
            else:
                wait = probe.follow()
        except Exception as error:  # a dead probe would pass for a quiet log
            self._on_crash.pop(probe, None)
            on_crash(error)
            return
        if wait >= probe.poll:
            wait = max(wait, min(len(self._on_crash) * _REST_PER_PROBE, _LONGEST_REST))
        if probe.following:
            self._due[probe] = time.monotonic() + wait
            heapq.heappush(self._schedule, (self._due[probe], id(probe), probe))
