"""After a queue is wiped, ids start again. This tells the jobs apart that have had one id on one schedd."""

from __future__ import annotations

from dataclasses import replace

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.join.location import user_of
from condortop.core.evidence.schedd import SUBMISSIONS
from condortop.core.evidence.span import Role, Span, all_of, first_of
from condortop.parsers.record import Record

_LEAD_UP = 600
"""Seconds before a job's first attempt from which lines are taken as its own, where no line shows its submission."""
_SURELY_LATER = 5


def submissions_of(job: Job) -> list[Record]:
    return all_of(job.marks(Role.EVENTS, Role.QUEUE), "submitted", *SUBMISSIONS)


def generations(job: Job, queued: list[float], clocks: Clocks) -> list[Job]:
    """`queued` are the times at which ads say that a job of this id was submitted."""
    if not job.attempts:
        return [job]
    submissions = sorted([*map(clocks.time, submissions_of(job)), *queued])
    jobs = []
    spans, start = job.spans, 0
    for index in range(1, len(job.attempts)):
        cut = _boundary(job.attempts[index - 1], job.attempts[index], submissions, clocks)
        if cut is not None:
            earlier, spans = _divided(spans, cut, clocks)
            jobs.append(Job(job.schedd, job.id, job.attempts[start:index], earlier))
            start = index
    last = job.attempts[-1]
    # With no run after it, a submission has not helped to fit its clock. So its own log must have the run before.
    comparable = [*(clocks.time(each) for each in submissions_of(job) if last.of(each.origin.kind)), *queued]
    if waiting := min((time for time in comparable if time > last.seen + _SURELY_LATER), default=None):
        earlier, spans = _divided(spans, waiting - 1, clocks)
        jobs.append(Job(job.schedd, job.id, job.attempts[start:], earlier))
        start = len(job.attempts)
    return [*jobs, Job(job.schedd, job.id, job.attempts[start:], spans)]


def _boundary(before: Attempt, after: Attempt, submissions: list[float], clocks: Clocks) -> float | None:
    """If two attempts in a row are of two jobs, a time that parts the first one's lines from the second's."""
    for submitted in submissions:
        if before.seen + NOISE < submitted <= after.seen + NOISE:
            return min(submitted, after.seen) - 1
    left = _left_the_queue(before)
    if left and after.submit_side and after.seen > clocks.time(left) + NOISE:
        return clocks.time(left) + NOISE
    if _surely_two_jobs(before, after):
        return max((before.seen + after.seen) / 2, after.seen - _LEAD_UP)
    return None


def _left_the_queue(attempt: Attempt) -> Record | None:
    # A shadow logs the job's exit also when it then holds the job or puts it back, as under max_retries.
    if first_of(attempt.shadow, "put-back", "hold") or first_of(attempt.sched, "hold"):
        return None
    said = attempt.shadow + attempt.events
    reported = first_of(attempt.shadow, "reported")
    if reported and reported.get("code") != "100":
        reported = None
    return first_of(said, "terminated") or reported or first_of(said + attempt.sched, "aborted")


def _surely_two_jobs(one: Attempt, other: Attempt) -> bool:
    """The startd's word on the owner counts first, as the schedd logs a submitter, which can be edited."""
    users = _remote_owner(one), _remote_owner(other)
    if not all(users):
        users = user_of(one.owner), user_of(other.owner)
    return all(users) and users[0] != users[1]


def _remote_owner(attempt: Attempt) -> str:
    activation = attempt.span(Role.ACTIVATION)
    return user_of(activation.owner) if activation else ""


def _divided(spans: list[Span], cut: float, clocks: Clocks) -> tuple[list[Span], list[Span]]:
    """The spans up to a time and those after it. SchedLog's and the negotiator's may run on across it."""
    earlier: list[Span] = []
    later: list[Span] = []
    for span in spans:
        records = span.lines or span.marks or [span.first]
        count = sum(clocks.time(record) <= cut for record in records)
        if count == len(records):
            earlier.append(span)
        elif count == 0:
            later.append(span)
        else:
            earlier.append(_part(span, records[:count]))
            later.append(_part(span, records[count:]))
    return earlier, later


def _part(span: Span, records: list[Record]) -> Span:
    kept = set(records)
    marks = [record for record in span.marks if record in kept]
    lines = None if span.lines is None else records
    return replace(span, first=records[0], last=records[-1], marks=marks, lines=lines, dropped=0)
