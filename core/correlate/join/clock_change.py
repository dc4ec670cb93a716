"""How long an attempt took, where its stamps are of an unknown zone whose clocks may have changed meanwhile."""

from __future__ import annotations

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.sources import Sources
from condortop.parsers.stamps import HOUR


def clock_change(attempt: Attempt, sources: Sources) -> float | None:
    """The seconds by which its start and end lie too far apart. None if no witness knows."""
    origin = attempt.origin
    if not origin or not attempt.start:
        return 0
    end = attempt.end or (sources.log_ends(origin) if attempt.outcome == "running" else 0)
    if not sources.clocks.may_hide_a_change(origin, attempt.start, end):
        return 0
    lasted = _by_a_sure_clock(attempt, sources) if attempt.end else None
    return None if lasted is None else round((end - attempt.start - lasted) / HOUR) * HOUR


def _by_a_sure_clock(attempt: Attempt, sources: Sources) -> float | None:
    """About how long it took by an ad, or by a log in a known zone that has its start and its end."""
    for run in attempt.ad_run, attempt.startd_run:
        if run and run.ended:
            return run.ended - run.began
    for span in attempt.spans:
        opening = span.find("accepted", "job-id")
        over = span.find("terminated", "starter-exit", "starter-gone", "reaped", "exit")
        # A starter that has lost its shadow may run on for a long time.
        if opening and over and sources.clocks.knows_zone(span.origin) and attempt.outcome in ("exited", "signalled"):
            return over.time - opening.time
    return None
