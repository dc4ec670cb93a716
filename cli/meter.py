"""A line on the terminal that says what a slow printed answer is at."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from condortop.core.views.progress import Progress
from condortop.core.wording import harmless
from condortop.prompt import status_line

QUIET_SECONDS = 2
_PACE = 0.2
_BAR = 20


@contextmanager
def meter(progress: Callable[[], Progress]) -> Iterator[None]:
    """The line is gone when the block ends. Print nothing within it."""
    if not sys.stderr or not sys.stderr.isatty():
        yield
        return
    began, over = time.monotonic(), threading.Event()

    def draw() -> None:
        over.wait(QUIET_SECONDS)
        with suppress(OSError):  # the terminal has gone
            while not over.is_set():
                if _is_in_the_foreground():
                    status_line.show(_line(progress(), time.monotonic() - began))
                over.wait(_PACE)
            status_line.show("")

    thread = threading.Thread(target=draw, name="meter", daemon=True)
    thread.start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _is_in_the_foreground() -> bool:
    """A job in the background must not write over the shell's prompt."""
    try:
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp()
    except OSError:  # not this process's own terminal
        return True


def _line(progress: Progress, seconds: float) -> str:
    columns = os.get_terminal_size(sys.stderr.fileno()).columns or 80
    return harmless(f"[{progress.bar(_BAR, '#', '.')}] {seconds:.0f} s, {progress.doing}")[: columns - 1]
