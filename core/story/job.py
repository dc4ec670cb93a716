"""A job's story, kept up to date as its spans grow."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.job import Job
from condortop.core.evidence.span import Span
from condortop.core.line import Line
from condortop.core.scope import Scope
from condortop.core.story.builder import StoryBuilder
from condortop.core.story.order import LAST_RANK, rank_in_attempt, rank_of_match
from condortop.core.story.reasons import with_reasons
from condortop.parsers.record import DAGMAN, Origin, Record


class _Taken(NamedTuple):
    """How much of a span is in the story."""

    lines: int
    attempt: int | None


class _Tie(NamedTuple):
    """What ties a record to the job, and to which of its attempts."""

    why: str
    attempt: int | None


class _Reached(NamedTuple):
    """Where the last line of a log was put."""

    rank: int = 0
    attempt: int | None = None


class JobStory:
    def __init__(self, clocks: Clocks, bounded: bool, scope: Scope) -> None:
        self.builder = StoryBuilder(clocks, bounded, scope, of_one_job=True)
        self._taken: dict[Span, _Taken] = {}
        self._gaps_taken: set[Record] = set()
        self._reached: dict[Origin, _Reached] = defaultdict(_Reached)

    def continues(self, job: Job, clocks: Clocks) -> bool:
        """Whether the job has only grown since the last update. If not, its story must be told anew."""
        if self.builder.clocks.steps != clocks.steps:
            return False
        attempts = _attempts_by_span(job)
        return all(
            span in attempts and attempts[span] == taken.attempt and taken.lines <= _lines_so_far(span)
            for span, taken in self._taken.items()
        )

    def update(self, job: Job, gaps: Sequence[Record]) -> list[Line]:
        """Adds the job's new lines, and those gaps that may have cost it some. Returns what was added."""
        fresh = self._new_records(job)
        for gap in gaps:
            if gap not in self._gaps_taken and self._has_open_span(gap.origin):
                self._gaps_taken.add(gap)
                fresh[gap.origin][gap] = _Tie("some of its lines may have been there", None)
        for ties in fresh.values():
            for record in sorted(ties, key=lambda record: record.position):
                self._add(job, record, ties[record])
        return self.builder.settle()

    def _has_open_span(self, origin: Origin) -> bool:
        return any(span.origin is origin and not span.closed for span in self._taken)

    def _new_records(self, job: Job) -> dict[Origin, dict[Record, _Tie]]:
        fresh: dict[Origin, dict[Record, _Tie]] = defaultdict(dict)
        # One span of SchedLog or of an event log holds all attempts, so there each mark has its own attempt.
        attempts_by_mark = {
            record: index for index, attempt in enumerate(job.attempts) for record in (*attempt.sched, *attempt.events)
        }
        for span, attempt in _attempts_by_span(job).items():
            if records := self._take_new_lines(span, attempt):
                for record, why in with_reasons(span, records, span.job or _id_of(job, attempt)):
                    fresh[span.origin][record] = _Tie(why, attempts_by_mark.get(record, attempt))
        return fresh

    def _take_new_lines(self, span: Span, attempt: int | None) -> list[Record]:
        held = span.lines or []
        taken = self._taken[span].lines if span in self._taken else 0
        unseen = _lines_so_far(span) - taken
        self._taken[span] = _Taken(_lines_so_far(span), attempt)
        still_held = min(unseen, len(held))
        self.builder.dropped += unseen - still_held
        return held[len(held) - still_held :]

    def _add(self, job: Job, record: Record, tie: _Tie) -> None:
        """A line of no attempt of its own stays with the attempt of the line before it."""
        rank, attempt = self._reached[record.origin]
        if tie.attempt is not None:
            attempt = tie.attempt
        if record.origin.kind == DAGMAN:
            rank = LAST_RANK
        elif attempt is not None and attempt < len(job.attempts):
            rank = rank_in_attempt(record, job.attempts[attempt], attempt, rank)
        elif record.is_a("matched"):
            rank = rank_of_match(job, self.builder.clocks.time(record))
        self.builder.add(record, tie.why, rank=rank, attempt=attempt)
        self._reached[record.origin] = _Reached(rank, attempt)


def _attempts_by_span(job: Job) -> dict[Span, int | None]:
    """Each span with the index of its attempt, or None if it is about the job as a whole."""
    attempts: dict[Span, int | None] = dict.fromkeys(job.spans)
    for index, attempt in enumerate(job.attempts):
        attempts.update(dict.fromkeys(attempt.spans, index))
    return attempts


def _id_of(job: Job, attempt: int | None) -> str:
    """The id under which an attempt ran."""
    return job.id if attempt is None else job.attempts[attempt].job


def _lines_so_far(span: Span) -> int:
    return len(span.lines or ()) + span.dropped
