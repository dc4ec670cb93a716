"""Notes on what the join had to assume of the jobs in view, because their logs do not show it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import pairwise

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.join.generations import submissions_of
from condortop.core.correlate.model import Model
from condortop.core.diagnose.cause import listed
from condortop.core.evidence.schedd import STARTS
from condortop.core.evidence.span import Role, all_of, first_of


def notes_on_assumptions(jobs: list[Job], model: Model) -> Iterator[str]:
    for applies, note in _NOTES:
        if ids := [job.id for job in jobs if applies(job, model)]:
            yield f"{'Job' if len(ids) == 1 else 'Jobs'} {listed(ids, 5)}: {note}"


def _of_any_attempt(applies: Callable[[Attempt, Model], bool]) -> Callable[[Job, Model], bool]:
    return lambda job, model: any(applies(attempt, model) for attempt in job.attempts)


def _lost_with_its_queue(job: Job, model: Model) -> bool:
    return job.is_superseded and job.state == "unknown"


def _queue_was_kept(job: Job, model: Model) -> bool:
    """Another schedd process began a run anew, and nothing at hand would have shown a second submission."""
    if len(job.attempts) < 2 or job.dossier or job.hops or submissions_of(job):
        return False
    starts = filter(None, (all_of(attempt.sched, *STARTS) for attempt in job.attempts))
    return any(before[-1].pid != after[0].pid for before, after in pairwise(starts))


def _later_proc(job: Job, model: Model) -> bool:
    return not job.id.endswith(".0") and (
        any(attempt.is_parallel for attempt in job.attempts)
        or first_of(job.marks(Role.QUEUE), "parallel-claim-freed") is not None
    )


@_of_any_attempt
def _first_node(attempt: Attempt, model: Model) -> bool:
    return bool(attempt.nodes) and not attempt.submit_side


@_of_any_attempt
def _unnamed_run(attempt: Attempt, model: Model) -> bool:
    return attempt.is_paired_by_its_end


@_of_any_attempt
def _default_schedd(attempt: Attempt, model: Model) -> bool:
    has_only_a_shadow = bool(attempt.shadow) and not (attempt.sched or attempt.events or attempt.ad_run)
    return has_only_a_shadow and model.names.has_second_schedd(attempt.schedd)


@_of_any_attempt
def _repeated_hour(attempt: Attempt, model: Model) -> bool:
    return any(model.clocks.may_be_an_hour_later(span.first) for span in attempt.spans)


@_of_any_attempt
def _whole_number(attempt: Attempt, model: Model) -> bool:
    last = attempt.ending
    if not last or last.position != last.origin.open_ended_at or attempt.ad_run:
        return False
    others = [record for span in attempt.spans for record in span.marks if record is not last] + attempt.events
    return all((each.get("code"), each.get("signal")) != (last.get("code"), last.get("signal")) for each in others)


@_of_any_attempt
def _clock_was_set(attempt: Attempt, model: Model) -> bool:
    return not model.clocks.set_since.isdisjoint(attempt.spans)


@_of_any_attempt
def _nameless_transfer(attempt: Attempt, model: Model) -> bool:
    if not attempt.shadow or not attempt.failed:
        return False
    errors = model.reader(attempt.shadow[0].origin).noted("transfer-error")
    return any(not each.job and attempt.shadow[0].time <= each.time <= attempt.shadow[-1].time for each in errors)


_NOTES: tuple[tuple[Callable[[Job, Model], bool], str], ...] = (
    (
        _lost_with_its_queue,
        "the schedd's queue was wiped, and a later job has this id. Nothing records the end of the earlier one.",
    ),
    (
        _queue_was_kept,
        "the schedd restarted between two attempts. They are assumed to be one job's, but if its queue was wiped, "
        "they are two jobs with one id.",
    ),
    (
        _later_proc,
        "nodes of a parallel job, from a later `queue` statement. HTCondor keeps the state and the result under "
        "proc 0 of the cluster.",
    ),
    (
        _first_node,
        "only the access point's logs say which node of a parallel job is the first, whose result counts. "
        "It is assumed to be the last one that exited by itself.",
    ),
    (
        _unnamed_run,
        "the execute host's lines name no job. They are assumed to belong here, as they end at the same time.",
    ),
    (
        _default_schedd,
        "this host's schedds share one ShadowLog, and none of their own logs has this run. "
        "It is assumed to be the default schedd's.",
    ),
    (
        _nameless_transfer,
        "a file transfer logged an error meanwhile that names no job, as with LOG_TO_SYSLOG. It is left out.",
    ),
    (
        _clock_was_set,
        "the clocks of the access point and the execute host disagreed then. "
        "The access point's is assumed to have been right.",
    ),
    (
        _repeated_hour,
        "some lines are from the hour that came twice when clocks went back. "
        "Where a log does not show which of the two it means, the first is assumed.",
    ),
    (
        _whole_number,
        "the status is the last thing in its file, with no line break after it. It is assumed to have all its digits.",
    ),
)
