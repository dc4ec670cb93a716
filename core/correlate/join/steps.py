"""The second stage of correlation: the spans of one job id, joined into jobs and attempts.

It is a pure function of the spans, so the order in which hosts answer cannot matter.
"""

from __future__ import annotations

import math
import sys
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from operator import attrgetter

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.join import outcome
from condortop.core.correlate.join.ad_side import AdJoiner
from condortop.core.correlate.join.clock_change import clock_change
from condortop.core.correlate.join.copies import without_copies
from condortop.core.correlate.join.event_side import distinct_tellings, join_events, retold_attempts
from condortop.core.correlate.join.execute_side import execute_attempts
from condortop.core.correlate.join.generations import generations
from condortop.core.correlate.join.job_files import add_saved_error_file
from condortop.core.correlate.join.location import first_value, user
from condortop.core.correlate.join.pairing import pair
from condortop.core.correlate.join.parallel import node_ends
from condortop.core.correlate.join.sources import Sources
from condortop.core.correlate.join.submit_side import assign_matches, shadow_attempts, when_seen
from condortop.core.correlate.timeline import Timeline
from condortop.core.evidence.ads import Dossier
from condortop.core.evidence.dagman import NodeSpan
from condortop.core.evidence.span import Role, Span, all_of
from condortop.parsers.address import address, user_in

_PLACE = attrgetter("origin.host", "origin.path", "first.position")
_SCHEDD = attrgetter("schedd")


def join(job_id: str, spans: Iterable[Span], sources: Sources) -> list[Job]:
    by_role: dict[Role, list[Span]] = defaultdict(list)
    ordered = sorted(spans, key=_PLACE)
    if sources.names.copies:
        ordered = without_copies(ordered, sources.names)
    for span in ordered:
        by_role[span.role].append(span)

    attempts = shadow_attempts(by_role[Role.QUEUE], by_role[Role.RUN], sources)
    schedd_of = {span: sources.names.schedd(span.origin) for span in by_role[Role.QUEUE]}
    """For each span that is about a job as a whole."""
    if Role.EVENTS in by_role:
        for span in distinct_tellings(by_role[Role.EVENTS], sources):
            schedd_of[span] = join_events(span, attempts, schedd_of.values(), sources)
    runs = execute_attempts(by_role[Role.ACTIVATION], by_role[Role.STARTER_RUN], sources)
    pair(attempts, runs, schedd_of.values(), sources)
    if not attempts and not by_role[Role.EVENTS] and not by_role[Role.ADS]:
        # DAGMan repeats a job's events, but late and without the slot. They count only where nothing else tells.
        for span in by_role[Role.REMARKS]:
            if isinstance(span, NodeSpan):
                attempts += retold_attempts(span, sources)

    # An event log cut after its first event does not name the schedd, but the execute side may.
    for span, schedd in schedd_of.items():
        if not schedd:
            schedd_of[span] = _schedd_of_its_attempts(span, attempts)
    for span in by_role[Role.MATCHES] + by_role[Role.REMARKS]:
        known = [*schedd_of.values(), *(attempt.schedd for attempt in attempts)]
        certain = sources.names.schedd_at(span.first.get("address")) if span.role is Role.MATCHES else None
        schedd_of[span] = certain or sources.known_as(_schedd_named_by(span, sources), known)

    jobs = []
    ads, joiner = [span for span in by_role[Role.ADS] if isinstance(span, Dossier)], AdJoiner(sources)
    for whole in _by_schedd(job_id, attempts, schedd_of):
        *earlier, latest = generations(whole, joiner.queue_dates(whole, ads) if ads else [], sources.clocks)
        for job in earlier:
            job.is_superseded = True
        jobs += [*earlier, latest]
    for job in jobs:
        _finish(job, sources)
    if ads:
        jobs = joiner.join(jobs, ads)
    for job in jobs:
        add_saved_error_file(job, sources)
        for attempt in job.attempts:
            attempt.clock_change = clock_change(attempt, sources)
    return jobs


def _schedd_of_its_attempts(events: Span, attempts: list[Attempt]) -> str:
    marks = set(events.marks)
    return next((attempt.schedd for attempt in attempts if attempt.events and attempt.events[0] in marks), "")


def _schedd_named_by(span: Span, sources: Sources) -> str:
    if span.role is Role.REMARKS:
        return span.origin.host
    schedd = address(span.first.get("address"))
    return sources.names.canonical(schedd.alias, schedd.ip)


def _by_schedd(job_id: str, attempts: list[Attempt], schedd_of: dict[Span, str]) -> list[Job]:
    jobs = {schedd: Job(schedd, job_id) for schedd in sorted({*schedd_of.values(), *map(_SCHEDD, attempts)})}
    for attempt in sorted(attempts, key=when_seen):
        jobs[attempt.schedd].attempts.append(attempt)
    for span, schedd in schedd_of.items():
        jobs[schedd].spans.append(span)
    return list(jobs.values())


def _finish(job: Job, sources: Sources) -> None:
    """Work out what follows once a job has all its attempts: their outcomes, and its state, owner and times."""
    clocks = sources.clocks
    if remarks := job.marks(Role.REMARKS):
        timeline = Timeline(job.attempts, when_seen)
        for record in remarks:
            if then := timeline.latest(clocks.time(record)):
                then.add(record)
    for attempt in job.attempts:
        attempt.job = job.id
        _fill_in_pids(attempt)
        superseded = job.is_superseded or attempt is not job.attempts[-1]
        outcome.settle(attempt, superseded, partial(_speaks_until, attempt, sources), clocks)
        for node in attempt.nodes:
            _fill_in_pids(node)
            outcome.settle_node(node, attempt, clocks)
    if job.attempts and (job.attempts[-1].nodes or job.attempts[-1].events):
        job.attempts[-1].node_ends = node_ends(job, clocks)

    matches = [span for span in job.spans if span.role is Role.MATCHES]
    owners, rejected = [attempt.owner for attempt in job.attempts], False
    if matches:
        assign_matches(job.attempts, all_of(job.marks(Role.MATCHES), "matched"), clocks)
        rejected = any(outcome.still_rejected(span, sources.stamps(span.origin)[1]) for span in matches)
        owners += [user(span.first.get("owner")) for span in matches]
    job.state = outcome.state(job, rejected, clocks)
    if job.is_superseded and job.state not in ("completed", "removed"):
        job.state = "unknown"
    job.owner = sys.intern(user_in(next(filter(None, owners), "")))

    spans = list(job.spans)
    for attempt in job.attempts:
        spans += attempt.spans
    times = [clocks.time(record) for span in spans for record in (span.first, span.last)]
    # An event log's span goes to one job, though the execute side may put its attempts in two.
    times = times or [clocks.time(record) for attempt in job.attempts for record in attempt.events]
    job.first, job.last = min(times, default=0), max(times, default=0)


def _fill_in_pids(attempt: Attempt) -> None:
    if attempt.starter and (process := attempt.process).spawned and not process.in_docker:
        attempt.job_pid = process.spawned.number("pid")
    if attempt.events and not attempt.starter_pid and (pid := first_value(attempt.events, "starter")):
        attempt.starter_pid = int(pid)


def _speaks_until(attempt: Attempt, sources: Sources) -> float:
    """The last time of which the access point's logs can speak."""
    origins = [records[0].origin for records in (attempt.sched, attempt.shadow, attempt.events) if records]
    if any(map(sources.is_live, origins)):
        return math.inf
    return max(map(sources.log_ends, origins), default=0)
