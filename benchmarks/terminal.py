"""A program on a pseudo-terminal, and when it paints what."""

from __future__ import annotations

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios
import threading
import time
from collections.abc import Sequence
from pathlib import Path

import psutil

from benchmarks.logs import MB
from benchmarks.measure import Command, environment, require

ROWS, COLUMNS = 50, 200
_STYLE = re.compile(rb"\x1b\[[0-9;]*m")


class Terminal:
    def __init__(self, command: Command, home: Path) -> None:
        self._screen, inside = pty.openpty()
        fcntl.ioctl(inside, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self._arrived = threading.Condition()
        self._chunks: list[tuple[float, bytes]] = []
        self.began = time.perf_counter()
        self._child = subprocess.Popen(
            command, stdin=inside, stdout=inside, stderr=inside, env=environment(home), start_new_session=True
        )
        os.close(inside)
        self.process = psutil.Process(self._child.pid)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        with contextlib.suppress(OSError):
            while data := os.read(self._screen, 1 << 16):
                now = time.perf_counter()
                with self._arrived:
                    self._chunks.append((now, data))
                    self._arrived.notify()

    def forget(self) -> None:
        with self._arrived:
            self._chunks.clear()

    def press(self, keys: str) -> float:
        self.forget()
        now = time.perf_counter()
        os.write(self._screen, keys.encode())
        return now

    def painted(self, pattern: str, patience: float = 30) -> float:
        """When matching text was first written, since the last key or `forget`."""
        return self.all_painted([pattern], patience)[0]

    def all_painted(self, patterns: Sequence[str], patience: float = 30) -> list[float]:
        """The same for texts that may come in any order."""
        awaited = {pattern: re.compile(pattern.encode()) for pattern in patterns}
        times: dict[str, float] = {}
        deadline, tail = time.monotonic() + patience, b""
        while True:
            with self._arrived:
                self._arrived.wait_for(lambda: self._chunks, 0.5)
                chunks, self._chunks = self._chunks, []
            for when, data in chunks:
                tail = tail[-2000:] + data
                text = _STYLE.sub(b"", tail)
                for pattern in [pattern for pattern, wanted in awaited.items() if wanted.search(text)]:
                    times[pattern] = when
                    del awaited[pattern]
                if not awaited:
                    return [times[pattern] for pattern in patterns]
            alive = (self._reader.is_alive() or self._chunks) and time.monotonic() < deadline
            require(alive, f"{next(iter(awaited))!r} was not painted; last came {tail[-500:]!r}")

    def settle(self, patience: float = 300, percent: float = 30) -> None:
        """Wait until it has worked off what it was given."""
        deadline = time.monotonic() + patience
        while self.process.cpu_percent(1.5) > percent:
            require(time.monotonic() < deadline, "the program never came to rest")
        self.forget()

    def megabytes(self) -> float:
        require(self._child.poll() is None, "the program has ended")
        return float(self.process.memory_info().rss / MB)

    def __enter__(self) -> Terminal:
        return self

    def __exit__(self, *_: object) -> None:
        self._child.kill()
        self._child.wait()
        self._reader.join(5)
        os.close(self._screen)
