"""A node that eats jobs: its runs fail within seconds or before they start, while similar jobs elsewhere do not."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import partial

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.attempts import causes_of_all
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, listed, proof
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, MOST_EVIDENCE, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.needs import lines_of_cluster, outlines, periods
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.rules.machine.streaks import (
    FEWEST_RUNS,
    LONG,
    NEIGHBOURHOOD,
    QUICK,
    Conviction,
    Failures,
    HostOrSlot,
    cluster_of,
    convictions,
    failed_quickly,
    owner_of,
    signature,
)
from condortop.core.diagnose.subject import full_name, place_name
from condortop.core.need import Logs, Need
from condortop.core.wording import clock, lasted, plural, result
from condortop.parsers.record import EVENT, SCHED, SHADOW, START, STARTER
from condortop.parsers.stamps import DAY

declare_kind(
    "black-hole",
    Topic.HOST,
    "Runs on a host or slot fail at once, or before they start, while similar jobs elsewhere do not",
    "[A comparison](causes.md#patterns)",
    owner_can_fix=False,
)


_USUAL_CAUSES = "USER_JOB_WRAPPER, a missing mount and the disk under EXECUTE are the usual causes."
_RECHECK = 5
_LONGEST_COMPARED = 3 * DAY
# A preemption or a user's hold also ends a run early, and is no fault of the node's.
_SUSPICIOUS = (Blame.JOB_OR_MACHINE, Blame.MACHINE, Blame.UNKNOWN)


def _quick_failures(causes: list[Cause]) -> Failures:
    failures = {}
    for cause in causes:
        suspicious = cause.blame in _SUSPICIOUS and cause.label and not cause.aside
        if suspicious and cause.attempt and failed_quickly(cause.attempt):
            failures[cause.attempt] = cause
    return failures


def _runs_nearby(case: Case) -> Iterator[Need]:
    """The runs that a quick failure is compared with, from the same kinds of log that tell of it.

    Their outcomes come first. Most quick failures stand alone, and then their owners and starters are not needed.
    """
    failed = [job for job in case.jobs if any(map(failed_quickly, job.attempts))]
    failures = _quick_failures(causes_of_all(failed, case))
    if not failures:
        return
    alike = Counter((run.host, run.outcome) for run in case.neighbours if run.failed)
    times = []
    for attempt in failures:
        logs = [Logs(kind) for kind in (SHADOW, EVENT) if attempt.of(kind)]
        if not logs:
            logs = [Logs(SCHED), Logs(START), Logs(STARTER)]
        elif attempt.host and alike[attempt.host, attempt.outcome] >= FEWEST_RUNS:
            logs += [Logs(SCHED), Logs(STARTER, attempt.host)]
        times += [(each, attempt.seen) for each in logs]
    yield from outlines(times, NEIGHBOURHOOD)
    yield from _whole_clusters(case)
    yield from _reasons_of_holds(case)


def _reasons_of_holds(case: Case) -> Iterator[Need]:
    """An outline does not show why a run was held, and a streak takes runs that were held for one reason."""
    held = [run for run in case.neighbours if run.outcome == "held" and run.host and failed_quickly(run)]
    counts = Counter(run.host for run in held)
    for host in {run.host for run in set(held).intersection(case.attempts) if counts[run.host] >= FEWEST_RUNS}:
        for start, end in periods((run.seen // 60 * 60 + 30 for run in held if run.host == host), 30 + QUICK):
            yield Need(Logs(STARTER, host), start, end)


def _whole_clusters(case: Case) -> Iterator[Need]:
    """Once several jobs of a cluster have failed quickly on one host, its long runs elsewhere count too."""
    failures = Counter((run.host, cluster_of(run)) for run in case.neighbours if failed_quickly(run))
    last_failure = {
        cluster_of(run): run.seen
        for run in case.attempts
        if failed_quickly(run) and failures[run.host, cluster_of(run)] >= FEWEST_RUNS
    }
    for (_, cluster), time in last_failure.items():
        yield from lines_of_cluster(case, int(cluster), (SHADOW, EVENT), time, _LONGEST_COMPARED)


@host_rule("black-hole", rank=Rank.FAULT, outranks=("full_disks",), replaces=("job-failed",), needs=_runs_nearby)
def black_holes(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    failures = _quick_failures(causes)
    in_view = set(failures)
    if not in_view:
        return
    if not case.whole:
        failures = _quick_failures(causes_of_all(case.model.jobs(), case))
    # Good runs only ever add to a verdict, so on a live pool they may wait a few seconds.
    version = case.model.clocks, case.now // _RECHECK, list(failures)
    alike: dict[tuple[HostOrSlot, object], list[Conviction]] = defaultdict(list)
    for conviction in case.remembered("black holes", version, partial(convictions, case, failures)):
        streak = conviction.streak
        if not in_view.isdisjoint(streak.runs) and not _lacks_one_account(streak.runs, failures):
            alike[streak.place, signature(streak.runs[0])].append(conviction)
    for (place, _), spells in alike.items():
        yield _finding(case, place, spells, failures)


def _lacks_one_account(runs: list[Attempt], failures: Failures) -> bool:
    """A machine that does not know one user may serve all others well. That has a finding of its own."""
    unknown = all(failures[run].kind == "account-failed" and "passwd" in failures[run].detail for run in runs)
    return unknown and len({owner_of(run)[1] for run in runs}) == 1


def _finding(case: Case, place: HostOrSlot, spells: list[Conviction], failures: Failures) -> Finding:
    runs = sorted((run for spell in spells for run in spell.streak.runs), key=lambda run: run.seen)
    good = list(dict.fromkeys(run for spell in reversed(spells) for run in spell.good_runs))
    good = [run for run in good if run.succeeded] or good
    sure = bool(good) or all(failures[run].blame == Blame.MACHINE for run in runs)
    slots = {run.slot for run in runs}
    slot = slots.pop() if len(slots) == 1 and not good else place.slot
    name = place_name(case, place.host, slot) or "The machine"
    verb = "is" if sure else "may be"
    shown = [failures[run].evidence[0] for run in runs[: 2 - MOST_EVIDENCE : -1]]
    first, last = _advice(case, place, runs)
    is_explained = all(_has_the_starters_error(failures[run]) for run in runs)
    return Finding(
        kind="black-hole",
        severity=ERROR if sure else WARNING,
        summary=f"{name} {verb} a black hole: {_failures(runs, failures)}. {_comparison(case, place, good)}.",
        advice=f"{first} {last}" if is_explained else f"{first} {_USUAL_CAUSES} {last}",
        around_guess=(first, last),
        evidence=proof(*shown, *(run.ending for run in good[:3])),
        count=len(runs),
        host=place.host,
        slot=slot or None,
        jobs=list(dict.fromkeys(run.label for run in runs)),
        time=runs[-1].end or runs[-1].seen,
        gist=f"failed in the black hole{case.on(place.host, slot)}",
        explains=runs,
    )


def _has_the_starters_error(cause: Cause) -> bool:
    """A starter that died is the machine's fault alone. One that gave up has said why."""
    return cause.kind == "account-failed" or (cause.kind == "starter-died" and cause.blame == Blame.JOB_OR_MACHINE)


def _failures(runs: list[Attempt], failures: Failures) -> str:
    causes = [failures[run] for run in reversed(runs)]
    how = result(runs[-1]) if runs[-1].outcome in ("exited", "signalled") else "failed"
    slowest = max(run.seconds or 0 for run in runs)
    never_ran = all(run.never_ran for run in runs)
    when = "before they started" if never_ran else f"within {lasted(max(slowest, 1))} of starting"
    why = next((cause.detail for cause in causes if cause.blame != Blame.UNKNOWN and cause.detail), "")
    return f"{plural(len(runs), 'run')} {how} {when}" + (f" ({why})" if why else "")


def _comparison(case: Case, place: HostOrSlot, good: list[Attempt]) -> str:
    if not good:
        return "There are no runs elsewhere to compare"
    places = {place_name(case, run.host, run.slot if place.slot else "") for run in good}
    where = listed(sorted(name or "other machines" for name in places))
    how = "succeeded" if good[0].succeeded else f"lasted more than {lasted(LONG)}"
    return f"{plural(len(good), 'run')} of similar jobs {how} on {where}"


def _advice(case: Case, place: HostOrSlot, runs: list[Attempt]) -> tuple[str, str]:
    name = full_name(case, place.host) or "HOST"
    start, end = runs[0].seen, runs[-1].end or runs[-1].seen
    sentences = []
    if any(run.outcome in ("exited", "signalled") for run in runs):
        sentences.append("Jobs that exited count as completed, and must be submitted again.")
    sentences.append(f"The failures lasted from {clock(start, date=True)} to {clock(end, date=True)}.")
    return f"Take it out of the pool with {Command('condor_off', '-peaceful', '-startd', name)}.", " ".join(sentences)
