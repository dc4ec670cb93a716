"""Attempts as a job's event log tells them, joined to those of the daemons' logs."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.location import locate, seconds_outside, was_refused
from condortop.core.correlate.join.sources import Sources
from condortop.core.correlate.join.submit_side import when_seen
from condortop.core.correlate.timeline import Timeline
from condortop.core.evidence.span import Span, first_of
from condortop.parsers.address import address
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import shapes

_ENDINGS = shapes("evicted", "terminated", "shadow-exception", "aborted", "hold", "reconnect-failed")
_OF_A_RUN = shapes(
    "executing", "exec-failed", "evicted", "terminated", "shadow-exception", "remote-error", "disconnected",
    "reconnect-failed",
)  # fmt: skip
_SAME_FAILURE = 3
"""Seconds within which one failure may be logged thrice: as an error, as an eviction or exception, and as a hold."""


def distinct_tellings(spans: list[Span], sources: Sources) -> list[Span]:
    """A job's own log, a DAG's and EVENT_LOG tell the same story, wherever they lie. The fullest is kept.

    It is given the end of the node's POST script, which only a DAG's log has.
    """
    kept: list[Span] = []
    for span in sorted(spans, key=lambda span: -len(span.marks)):
        same = next((index for index, other in enumerate(kept) if _tell_the_same(span, other, sources)), None)
        if same is None:
            kept.append(span)
        elif (script := span.find("post-script")) and not (fullest := kept[same]).find("post-script"):
            lines = fullest.lines and [*fullest.lines, script]
            kept[same] = replace(fullest, marks=[*fullest.marks, script], lines=lines)
    return kept


def _tell_the_same(one: Span, other: Span, sources: Sources) -> bool:
    # Whole seconds, as only one of two logs may give fractions.
    told = {(record.kind, sources.clocks.time(record) // 1): record for record in other.marks}
    twins = [(record, told.get((record.kind, sources.clocks.time(record) // 1))) for record in one.marks]
    addresses = [(address(mine.get("address")), address(twin.get("address"))) for mine, twin in twins if twin]
    if not addresses or any(mine.ip and theirs.ip and mine.ip != theirs.ip for mine, theirs in addresses):
        return False
    # Two access points may both have a job of this id, so a telling on another host must name the same machine.
    return one.origin.host == other.origin.host or any(mine.ip and theirs.ip for mine, theirs in addresses)


def join_events(span: Span, attempts: list[Attempt], known: Iterable[str], sources: Sources) -> str:
    """Give the events to the attempts that they tell of, and add those that only they know. Returns the schedd."""
    submitted = span.find("submitted")
    submitted_to = submitted.get("address") if submitted else ""
    schedd = sources.names.schedd_at(submitted_to) or sources.known_as(
        _schedd_of(span, submitted_to, sources), [*known, *(attempt.schedd for attempt in attempts)]
    )
    own = Timeline((each for each in attempts if each.schedd == schedd and not was_refused(each)), when_seen)
    for told in event_attempts(span, sources.clocks):
        told.schedd = schedd
        fitting = [
            attempt
            for attempt in own.around(told.seen, NOISE)
            if not attempt.events and seconds_outside(attempt, told.seen, sources.clocks) <= NOISE
        ]
        attempt = min(fitting, key=lambda attempt: abs(attempt.seen - told.seen), default=told)
        attempt.events = told.events
        locate(attempt, sources)
        if attempt is told:
            attempts.append(told)
    return schedd


def retold_attempts(span: Span, sources: Sources) -> list[Attempt]:
    """From another log's account of a job's events, which names no schedd."""
    attempts = event_attempts(span, sources.clocks)
    for attempt in attempts:
        attempt.schedd = span.origin.host
        locate(attempt, sources)
    return attempts


def _schedd_of(span: Span, submitted_to: str, sources: Sources) -> str:
    """The schedd that the first event names, or else the host on which the log lies."""
    given = address(submitted_to)
    named = sources.names.canonical(given.alias, given.ip)
    here = span.origin.host
    if named in sources.hosts or sources.names.is_loose(here) or sources.names.differ(named, here):
        return named
    # A folder with nothing but event logs is more likely a DAG's or a user's than a host's.
    return here if here in sources.names.access_points or sources.is_live(span.origin) or not named else named


def event_attempts(events: Span, clocks: Clocks) -> list[Attempt]:
    attempts: list[Attempt] = []
    told: list[Record] = []
    """The events of the latest attempt."""
    over = True
    for record in events.marks:
        sequel = _is_sequel(record, told)
        if _begins_a_run(record, told) or (over and record.kind in _OF_A_RUN and not sequel):
            attempts.append(Attempt(seen=clocks.time(record)))
            told, over = attempts[-1].events, False
        if sequel or not over:
            told.append(record)
            over = over or record.kind in _ENDINGS
    return attempts


def _begins_a_run(record: Record, told: list[Record]) -> bool:
    return bool(record.get("input")) or (record.kind == "executing" and first_of(told, "executing") is not None)


def _is_sequel(record: Record, told: list[Record]) -> bool:
    """Whether an event tells again how the latest attempt ended."""
    if not told or record.kind not in _ENDINGS:
        return False
    # A shadow that could not reconnect logs the eviction only once it has given the startd up.
    gave_up = record.kind == "evicted" and told[-1].kind == "reconnect-failed"
    return gave_up or 0 <= record.time - told[-1].time <= _SAME_FAILURE
