"""Attempts as the execute point saw them: an activation in StartLog with its starter's run."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from condortop.core.correlate.clocks import NOISE, Clocks
from condortop.core.correlate.job import Attempt
from condortop.core.evidence.span import Role, Span, all_of
from condortop.parsers.address import within
from condortop.parsers.shapes.names import shapes

Nameless = Callable[[str, str], Sequence[Span]]
"""The spans of a host and slot that name no job."""
ANY_SLOT = "*"

_SAME_END = 3
_ENDS = shapes("starter-exit", "starter-gone", "reaped", "exit", "fatal", "crash", "start-failed", "state")
_SLOWEST_BANNER = 60


def execute_attempts(
    activations: list[Span], starters: list[Span], nameless: Nameless, clocks: Clocks
) -> list[Attempt]:
    attempts = []
    free = list(starters)
    for activation in activations:
        host = activation.origin.host
        others = [*nameless(host, activation.slot), *(nameless(host, "") if activation.slot else ())]
        starter = _closest(activation, [*free, *(span for span in others if span.role == Role.STARTER_RUN)], clocks)
        if starter in free:
            free.remove(starter)
        attempts.append(attempt_of(activation, starter, clocks))
    for starter in free:
        fragments = [span for span in nameless(starter.origin.host, starter.slot) if span.role == Role.ACTIVATION]
        fragment = next((span for span in fragments if span.pid and _distance(span, starter, clocks) == 0), None)
        attempts.append(attempt_of(fragment, starter, clocks))
    return attempts


def attempt_of(activation: Span | None, starter: Span | None, clocks: Clocks) -> Attempt:
    spans = [span for span in (activation, starter) if span]
    opening = (activation and activation.find("job-id")) or (starter and starter.find("banner"))
    return Attempt(
        startd=list(activation.marks) if activation else [],
        starter=list(starter.marks) if starter else [],
        spans=spans,
        host=spans[0].origin.host,
        slot=spans[0].slot or spans[-1].slot,
        owner=spans[0].owner,
        starter_pid=spans[-1].pid or spans[0].pid,
        start=clocks.time(opening) if opening else None,
        seen=clocks.time(opening or spans[-1].first),
    )


def ending_with(attempt: Attempt, end: float, spans: Sequence[Span], clocks: Clocks) -> Attempt | None:
    """In an excerpt, the one fragment of each log that ends its run in the second that the attempt ended."""

    def the_one(role: Role) -> Span | None:
        fitting = [
            span
            for span in spans
            if span.role == role
            and (not span.slot or not attempt.slot or within(span.slot, attempt.slot))
            and any(abs(clocks.time(record) - end) <= _SAME_END for record in all_of(span.marks, *_ENDS))
        ]
        return fitting[0] if len(fitting) == 1 else None

    activation, starter = the_one(Role.ACTIVATION), the_one(Role.STARTER_RUN)
    return attempt_of(activation, starter, clocks) if activation or starter else None


def _closest(activation: Span, starters: list[Span], clocks: Clocks) -> Span | None:
    fitting = [
        (d, n) for n, starter in enumerate(starters) if (d := _distance(activation, starter, clocks)) is not None
    ]
    return starters[min(fitting)[1]] if fitting else None


def _distance(activation: Span, starter: Span, clocks: Clocks) -> float | None:
    """How well a starter fits an activation: 0 by pid, more by time alone, None not at all."""
    if activation.pid and starter.pid and activation.pid != starter.pid:
        return None
    if activation.origin.host != starter.origin.host or (starter.slot and activation.slot not in ("", starter.slot)):
        return None
    opening = activation.find("job-id")
    began, delay = clocks.time(starter.first), None
    if opening:
        delay = began - clocks.time(opening)
    if (delay is not None and delay < -NOISE) or (activation.closed and began > clocks.time(activation.last) + NOISE):
        return None
    if activation.pid and starter.pid:
        return (
            0
            if opening or not starter.closed or clocks.time(starter.last) >= clocks.time(activation.first) - 60
            else None
        )
    if starter.job:
        return 1 + abs(delay or 0)
    # With neither pid nor job to go by, only a banner that follows at once on the same slot will do.
    if (
        delay is not None
        and starter.slot == activation.slot
        and starter.find("banner")
        and 0 <= delay + 1 <= _SLOWEST_BANNER
    ):
        return _SLOWEST_BANNER + abs(delay)
    return None
