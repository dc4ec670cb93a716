"""Claims that stand idle."""

from __future__ import annotations

from condortop.core.correlate.clocks import Clocks
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.span import first_of

LONG_WAIT = 30


def wait_for_shadow(attempt: Attempt, clocks: Clocks) -> float | None:
    """Seconds from the claim to its shadow, if that was long."""
    claimed, started = first_of(attempt.startd, "owner"), first_of(attempt.sched, "shadow-started")
    wait = clocks.time(started) - clocks.time(claimed) if claimed and started else 0
    return wait if wait >= LONG_WAIT else None
