"""The entry point. It imports next to nothing, so that Ctrl-C is caught from the first moment."""

from __future__ import annotations

import signal
from collections.abc import Sequence

INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    try:
        # Ctrl-C waits for the imports: raised inside one, it can turn into another error or get lost.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        try:
            from condortop.core import garbage

            garbage.collect_rarely()
            from condortop.command import run_command
        finally:
            signal.pthread_sigmask(signal.SIG_UNBLOCK, {signal.SIGINT})
        return run_command(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
