"""The entry point. It imports next to nothing, so that Ctrl-C is caught from the first moment."""

from __future__ import annotations

import sys
from collections.abc import Sequence

from condortop.interrupts import interrupts_held, interrupts_remembered

INTERNAL_ERROR, INTERRUPTED = 70, 130
"""70 is EX_SOFTWARE. Python's own status for an exception is 1, which would read as "job not found"."""


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with interrupts_held():
            from condortop.core import garbage

            garbage.collect_rarely()
            from condortop.command import run_command
        with interrupts_remembered():
            return run_command(argv)
    except KeyboardInterrupt:
        return INTERRUPTED
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)
        print("condortop: internal error. This is a bug; please report it with the lines above.", file=sys.stderr)
        return INTERNAL_ERROR
