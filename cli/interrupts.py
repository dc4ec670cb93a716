"""Ctrl-C during start-up."""

from __future__ import annotations

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

_interrupted = False


def _on_interrupt(number: int, frame: FrameType | None) -> None:
    global _interrupted
    if signal.SIGINT in signal.pthread_sigmask(signal.SIG_BLOCK, ()):
        signal.raise_signal(signal.SIGINT)  # another thread took it during a hold; now it waits for this one
        return
    _interrupted = True
    raise KeyboardInterrupt


@contextmanager
def interrupts_remembered() -> Iterator[None]:
    """Python drops an exception that is raised in a callback, such as an import's. The next hold raises it again."""
    global _interrupted
    if threading.current_thread() is not threading.main_thread() or signal.getsignal(signal.SIGINT) is signal.SIG_IGN:
        yield
        return
    before, report = signal.signal(signal.SIGINT, _on_interrupt), sys.unraisablehook
    # Python would print the one that it drops, with a traceback.
    sys.unraisablehook = lambda dropped: None if dropped.exc_type is KeyboardInterrupt else report(dropped)
    try:
        yield
    except Exception:
        if _interrupted:  # Python wraps one that is raised while it makes a class
            raise KeyboardInterrupt from None
        raise
    finally:
        _interrupted, sys.unraisablehook = False, report
        signal.signal(signal.SIGINT, before)


@contextmanager
def interrupts_held() -> Iterator[None]:
    """Ctrl-C waits for imports: raised inside one, it can turn into another error or get lost."""
    if _interrupted:
        raise KeyboardInterrupt
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
