"""An attempt's lines on the execute side that never name its job."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.host_names import pilot_of_source
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.execute_side import attempt_of
from condortop.core.correlate.join.location import lifetime, was_refused
from condortop.core.correlate.join.sources import Sources
from condortop.core.evidence.span import Role, Span, all_of, first_of
from condortop.parsers.address import within
from condortop.parsers.shapes.names import shapes

SANDBOX_PID = re.compile(r"[/\\]dir_(\d{1,10})\b")
_ENDS = shapes("starter-exit", "starter-gone", "reaped", "exit", "fatal", "crash", "start-failed", "state")
_SAME_END = 3
_LONGEST_CLAIM_WAIT = 3600
"""A refusal's span opens with the lines of its claim, which may have waited this many seconds for the shadow."""


def nameless_run(attempt: Attempt, sources: Sources) -> Attempt | None:
    """A starter that never named the job, or the tail of an activation whose start was rotated away."""
    clocks = sources.clocks
    for host in _possible_hosts(attempt, sources):
        began, ended = lifetime(attempt, clocks)
        spans = list(sources.nameless.begun((host, attempt.slot), clocks, began - NOISE, ended + NOISE))
        if attempt.slot and sources.names.is_loose(host):  # a paste does not say which slot's StarterLog it quotes
            spans += sources.nameless.begun((host, ""), clocks, began - NOISE, ended + NOISE)
        starter = _starter(attempt, [span for span in spans if span.role is Role.STARTER_RUN], sources)
        activation = _cut_activation(attempt, spans, ended, sources) if attempt.slot else None
        if starter or activation:
            return attempt_of(activation, starter, clocks)
        if ended < math.inf and _were_chosen_together(attempt, host, sources) and not was_refused(attempt):
            excerpt = sources.nameless.of_host(host)
            activation = _only_one_ending_at(ended, attempt, excerpt, Role.ACTIVATION, clocks)
            starter = _only_one_ending_at(ended, attempt, excerpt, Role.STARTER_RUN, clocks)
            if activation or starter:
                attempt.is_paired_by_its_end = True
                return attempt_of(activation, starter, clocks)
    return None


def refusals(attempt: Attempt, sources: Sources) -> list[Span]:
    """Where the slot's startd turned a shadow away in the second that this attempt's was turned away."""
    turned_away = all_of(attempt.shadow, "refused", "delayed")
    if not turned_away:
        return []
    hosts = [attempt.spans[-1].origin.host] if attempt.startd or attempt.starter else _possible_hosts(attempt, sources)
    clocks = sources.clocks
    found: dict[Span, None] = {}
    for time in map(clocks.time, turned_away):
        for host in hosts:
            for span in sources.nameless.begun((host, attempt.slot), clocks, time - _LONGEST_CLAIM_WAIT, time + 1):
                if span.role is Role.REFUSAL and abs(clocks.time(span.last) - time) <= 1:
                    found[span] = None
    return list(found)


def _were_chosen_together(attempt: Attempt, host: str, sources: Sources) -> bool:
    """A small log beside the access point's whole ones is no excerpt, but has just been rotated."""
    names, origin = sources.names, attempt.origin
    return names.is_excerpt(host) and (names.is_loose(host) or not origin or names.is_excerpt(origin.host))


def _possible_hosts(attempt: Attempt, sources: Sources) -> Sequence[str]:
    """The sources that may hold the attempt's execute side."""
    if attempt.startd_name:  # the host's own startd has slots of the same names
        pilots = [source for source in sources.names.pilots if pilot_of_source(source) == attempt.startd_name]
        return pilots or sources.names.loose_sources
    return [attempt.host] if attempt.host in sources.hosts else sources.names.loose_sources


def _starter(attempt: Attempt, starters: list[Span], sources: Sources) -> Span | None:
    """The one whose pid is in the name of the attempt's sandbox, or else the one that began when it did."""
    if not starters:
        return None
    pids = {record.get("starter") for record in attempt.events}
    pids.update(pid for record in attempt.shadow for pid in SANDBOX_PID.findall(record.text))
    for span in starters:
        if str(span.pid) in pids:
            return span
    if accepted := first_of(attempt.shadow, "accepted"):
        began = sources.clocks.time(accepted)
        for span in starters:
            delay = sources.clocks.time(span.first) - began
            # If the log begins later, the attempt's own starter may be lost, and this be the next job's.
            is_first = delay <= 1 or sources.log_begins(span.origin) < began or sources.names.is_loose(span.origin.host)
            if is_first and span.find("banner") and -1 <= delay <= NOISE + 1:
                return span
    return None


def _cut_activation(attempt: Attempt, spans: list[Span], ended: float, sources: Sources) -> Span | None:
    for span in spans:
        if span.role is Role.ACTIVATION and span.marks and attempt.seen < sources.log_begins(span.origin):
            # Lines from the second in which it ended on may be the next job's.
            return span if sources.clocks.time(span.first) < ended else None
    return None


def _only_one_ending_at(end: float, attempt: Attempt, spans: list[Span], role: Role, clocks: Clocks) -> Span | None:
    """In an excerpt, the one fragment of a log that ends its run in the second that the attempt ended."""
    fitting = [
        span
        for span in spans
        if span.role is role
        and (not span.slot or not attempt.slot or within(span.slot, attempt.slot))
        and any(abs(clocks.time(record) - end) <= _SAME_END for record in all_of(span.marks, *_ENDS))
    ]
    return fitting[0] if len(fitting) == 1 else None
