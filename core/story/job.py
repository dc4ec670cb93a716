"""A job's lines: each with its reason, and cause before effect."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence

from condortop.core.correlate.clocks import Clocks
from condortop.core.correlate.job import Job
from condortop.core.correlate.outcome import told_to_stop
from condortop.core.correlate.span import ACTIVATION, EVENTS, MATCHES, QUEUE, REFUSAL, RUN, STARTER_RUN, Span
from condortop.core.line import Line
from condortop.core.scope import Scope
from condortop.core.story.builder import StoryBuilder
from condortop.parsers.record import EVENT, SCHED, SHADOW, START, STARTER, Origin, Record

# The steps of an attempt in the order in which they cause each other.
_STEPS = (
    (START, "match-notice matched request-accepted owner"),
    (SCHED, "birthdate claim-reused shadow-started shadow-reused local-started"),
    (SHADOW, "banner-rule switching initializing"),
    (START, "activate job-id activate-refused"),
    (SHADOW, "accepted refused delayed"),
    (STARTER, "banner-rule banner"),
    (EVENT, "transfer"),
    (STARTER, "spawned"),
    (EVENT, "executing"),
    (SHADOW, "stop"),
    (START, "stop cause"),
    (STARTER, "stop killing vacate holding"),
    (STARTER, "reaped fatal start-failed"),
    (SHADOW, "deactivating"),
    (START, "deactivate"),
    (STARTER, "shutdown exit"),
    (START, "starter-exit starter-gone"),
    (SHADOW, "terminated evicted hold fatal reported exit"),
    (EVENT, "terminated evicted hold shadow-exception aborted"),
    (SCHED, "shadow-exit shadow-died local-exit match-deleted"),
)
_STEP = {(log, kind): step for step, (log, kinds) in enumerate(_STEPS, 1) for kind in kinds.split()}
_FIRST_STEP = {log: _STEP[log, "banner-rule"] for log in (SHADOW, STARTER)}
_STOPS = ("deactivating", "deactivate", "shutdown")


class JobStory:
    def __init__(self, clocks: Clocks, bounded: bool, scope: Scope) -> None:
        self.builder = StoryBuilder(clocks, bounded, scope)
        self._taken: dict[Span, tuple[int, int | None]] = {}
        """How many lines of each span, and under which attempt."""
        self._gaps: set[Record] = set()
        self._last: dict[Origin, tuple[int, int | None]] = {}
        """The rank and attempt that each log has reached."""

    def continues(self, job: Job, clocks: Clocks) -> bool:
        """Whether the job has only grown since the last update."""
        spans = dict(_spans(job))
        return self.builder.clocks.steps == clocks.steps and all(
            span in spans and spans[span] == index and count <= len(span.lines or ()) + span.dropped
            for span, (count, index) in self._taken.items()
        )

    def update(self, job: Job, gaps: Sequence[Record]) -> list[Line]:
        fresh: dict[Origin, dict[Record, tuple[str, int | None]]] = defaultdict(dict)
        marked = {record: n for n, attempt in enumerate(job.attempts) for record in attempt.sched + attempt.events}
        for span, index in _spans(job):
            lines = span.lines or []
            count = len(lines) + span.dropped
            unseen = count - self._taken.get(span, (0, None))[0]
            new = min(unseen, len(lines))
            self.builder.dropped += unseen - new
            self._taken[span] = count, index
            for record, why in _reasons(span, lines[len(lines) - new :], job.id):
                fresh[span.origin][record] = why, marked.get(record, index)
        for gap in gaps:
            if gap not in self._gaps and any(span.origin is gap.origin and not span.closed for span in self._taken):
                self._gaps.add(gap)
                fresh[gap.origin][gap] = "some of its lines may have been there", None
        for origin, records in fresh.items():
            self._add(job, origin, records)
        return self.builder.settle()

    def _add(self, job: Job, origin: Origin, records: dict[Record, tuple[str, int | None]]) -> None:
        rank, attempt = self._last.get(origin, (0, None))
        for record in sorted(records, key=lambda record: record.position):
            why, index = records[record]
            attempt, kind = attempt if index is None else index, record.kind
            if attempt is not None and attempt < len(job.attempts):
                stopped = kind in _STOPS and told_to_stop(job.attempts[attempt])
                step = _STEP.get((origin.kind, "stop" if stopped else kind), _FIRST_STEP.get(origin.kind, 0))
                early = kind == "cause" and rank % 32 < _STEP[START, "activate"]  # the claim's own state changes
                rank = max(rank, attempt * 32 + (0 if early else step))
            elif kind == "matched":  # the negotiator's, which leads to the next attempt
                time = self.builder.clocks.time(record)
                rank = 32 * sum(earlier.seen < time - 1 for earlier in job.attempts)
            self.builder.add(record, why, rank, attempt)
            self._last[origin] = rank, attempt


def _spans(job: Job) -> Iterator[tuple[Span, int | None]]:
    yield from ((span, None) for span in job.spans)
    yield from ((span, index) for index, attempt in enumerate(job.attempts) for span in attempt.spans)


def _reasons(span: Span, records: list[Record], job: str) -> Iterator[tuple[Record, str]]:
    if not records:
        return
    slot, pid = span.slot or "the slot", f", pid {span.pid}" if span.pid else ""
    usual = {
        QUEUE: f"about the shadow or the match of {job}",
        RUN: f"the shadow of {job}{pid}",
        ACTIVATION: f"{slot} while it ran {job}",
        REFUSAL: f"{slot} turned a shadow away just when that of {job} was turned away",
        STARTER_RUN: f"the starter of {job}{pid}" if span.job else f"the starter that began on {slot} when {job} did",
        EVENTS: f"an event of {job}",
        MATCHES: f"names {job} and its schedd",
    }[span.role]
    began, ended = (span.find("job-id"), span.find("starter-gone")) if span.role == ACTIVATION else (None, None)
    for record in records:
        if span.role == QUEUE and job in record.message:
            yield record, f"names {job}"
        elif began and record.position < began.position:
            yield record, f"the claim on {slot} that went on to run {job}"
        elif ended and record.position > ended.position:
            yield record, f"the claim on {slot}, whose last job was {job}"
        else:
            yield record, usual
