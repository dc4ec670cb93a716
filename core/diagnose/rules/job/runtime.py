"""A limit on run time that no log names: runs are cut short again and again after the same time."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, proof
from condortop.core.diagnose.finding import MOST_EVIDENCE, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.sentence import WAS
from condortop.core.diagnose.subject import job_words
from condortop.core.wording import lasted, plural
from condortop.parsers.stamps import HOUR

declare_kind(
    "runtime-limit",
    Topic.ENDING,
    "Runs are evicted [after the same time](causes.md#patterns) again and again",
    "Their lengths",
    owner_can_fix=True,
)


_SHORTEST_LIMIT = 600
_FEWEST_RUNS = 3
_SLACK = 0.02
"""The share by which the runs may differ, as a policy is only tested now and then."""
_MOST_SLACK = 900
_BACKFILL = (
    "A backfill slot gives way when its machine is needed, and the job is then tried again elsewhere. To keep long "
    'jobs off such slots, add `!regexp("^backfill", TARGET.Name)` to `requirements`.'
)
_CUT_SHORT = ("evicted", "preempted")


@host_rule("runtime-limit", replaces=_CUT_SHORT)
def runtime_limits(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    timed = [
        (cause.attempt.seconds or 0, cause.attempt, cause)
        for cause in causes
        if cause.kind in _CUT_SHORT and cause.blame in (Blame.POLICY, Blame.UNKNOWN) and cause.attempt and cause.label
    ]
    timed = sorted((run for run in timed if run[0] >= _SHORTEST_LIMIT), key=lambda run: run[0])
    start = 0
    for end in range(1, len(timed) + 1):
        if end == len(timed) or timed[end][0] - timed[start][0] > _slack(timed[start][0]):
            runs = {attempt: cause for _, attempt, cause in timed[start:end]}
            if _is_a_limit(list(runs), len(timed)):
                yield _finding(case, runs)
            start = end


def _slack(seconds: float) -> float:
    return min(seconds * _SLACK, _MOST_SLACK)


def _length(runs: list[Attempt]) -> float:
    from statistics import median

    return median(run.seconds or 0 for run in runs)


def _is_a_limit(runs: list[Attempt], evictions: int) -> bool:
    """Jobs that began together and met one outage also ran equally long. So may some among very many, by chance."""
    length, ends = _length(runs), [run.end or 0 for run in runs]
    whole_hours = length >= HOUR and abs(length - round(length / HOUR) * HOUR) <= 120
    apart = max(ends) - min(ends) > 2 * _slack(length)
    if 5 * len(runs) < evictions:
        return False
    if len(runs) < _FEWEST_RUNS:
        return len(runs) == 2 and whole_hours and apart
    return apart or (whole_hours and len({run.host for run in runs}) > 1)


def _finding(case: Case, causes: dict[Attempt, Cause]) -> Finding:
    runs = sorted(causes, key=lambda run: -(run.end or 0))
    labels, hosts = list(dict.fromkeys(run.label for run in runs)), {run.host for run in runs}
    latest, length = causes[runs[0]], _length(runs)
    who = job_words(labels[0], case) if len(labels) == 1 else plural(len(labels), "job")
    where = case.on(runs[0].host) if len(hosts) == 1 else f" on {len(hosts):,} hosts"
    limit = f"{length / HOUR:.1f} hours" if length >= HOUR else lasted(length)
    if length >= 24 * HOUR:
        limit += f" ({lasted(round(length / HOUR) * HOUR)})"
    source = "PREEMPT on the machines" if latest.kind == "preempted" else "the site's policy"
    points_to = "a run-time limit"
    there = " there" if len(hosts) == 1 else ""
    advice = (
        f"A job that needs longer will never finish{there}. Make it shorter or save checkpoints with "
        f"`checkpoint_exit_code`, or have the limit in {source} raised."
    )
    if all(run.slot.startswith("backfill") for run in runs):
        points_to = "a limit on backfill slots"
        advice = _BACKFILL
    return Finding(
        kind="runtime-limit",
        severity=WARNING,
        summary=f"{plural(len(runs), 'run')} of {who}{where} were each evicted after {limit}, which points to "
        f"{points_to}.",
        advice=advice,
        evidence=proof(*(record for run in runs[:MOST_EVIDENCE] for record in causes[run].evidence[:2])),
        count=len(runs),
        host=runs[0].host or None if len(hosts) == 1 else None,
        jobs=labels,
        time=latest.time,
        gist=WAS + f" evicted after {lasted(length)}",
        explains=runs,
    )
