"""Notes on what the join had to assume of the jobs in view, because their logs do not show it."""

from __future__ import annotations

from collections.abc import Callable, Iterator

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.model import Model
from condortop.core.diagnose.cause import listed


def notes_on_assumptions(jobs: list[Job], model: Model) -> Iterator[str]:
    for is_assumed, note in _NOTES:
        if ids := [job.id for job in jobs if any(is_assumed(attempt, model) for attempt in job.attempts)]:
            yield f"{'Job' if len(ids) == 1 else 'Jobs'} {listed(ids, 5)}: {note}"


def _first_node(attempt: Attempt, model: Model) -> bool:
    return bool(attempt.nodes) and not attempt.submit_side


def _unnamed_run(attempt: Attempt, model: Model) -> bool:
    return attempt.is_paired_by_its_end


def _default_schedd(attempt: Attempt, model: Model) -> bool:
    has_only_a_shadow = bool(attempt.shadow) and not (attempt.sched or attempt.events or attempt.ad_run)
    return has_only_a_shadow and model.names.has_second_schedd(attempt.schedd)


def _repeated_hour(attempt: Attempt, model: Model) -> bool:
    return any(model.clocks.may_be_an_hour_later(span.first) for span in attempt.spans)


def _whole_number(attempt: Attempt, model: Model) -> bool:
    last = attempt.ending
    if not last or last.position != last.origin.open_ended_at or attempt.ad_run:
        return False
    others = [record for span in attempt.spans for record in span.marks if record is not last] + attempt.events
    return all((each.get("code"), each.get("signal")) != (last.get("code"), last.get("signal")) for each in others)


_NOTES: tuple[tuple[Callable[[Attempt, Model], bool], str], ...] = (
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
        _repeated_hour,
        "some lines are from the hour that came twice when clocks went back. "
        "Where a log does not show which of the two it means, the first is assumed.",
    ),
    (
        _whole_number,
        "the status is the last thing in its file, with no line break after it. It is assumed to have all its digits.",
    ),
)
