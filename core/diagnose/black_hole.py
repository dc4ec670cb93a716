"""A node that eats jobs."""

from __future__ import annotations

from condortop.core.correlate.job import Attempt

QUICK = 20


def failed_quickly(attempt: Attempt) -> bool:
    return attempt.failed and attempt.seconds is not None and attempt.seconds <= QUICK
