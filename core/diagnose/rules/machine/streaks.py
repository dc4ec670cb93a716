"""Streaks of quick failures in one place, and the runs elsewhere that convict or clear that place."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause
from condortop.parsers.address import user_in
from condortop.parsers.labels import cluster_in

QUICK = 20
LONG = 3 * QUICK
NEIGHBOURHOOD = 600
"""Seconds either side of a quick failure in which other runs are compared with it."""
FEWEST_RUNS = 3
_FEWEST_JOBS = 5
_ENDLESS = 20
"""So many failed starts in a row speak against a place, even if they are all one job's."""
_MOST_COMPARED = 400
_USUAL_FAILURES = 0.1
_IN_ORDER = attrgetter("seen", "schedd", "job")

Failures = dict[Attempt, Cause]
Family = tuple[str, str]
Kin = Callable[[Attempt], Family]


class HostOrSlot(NamedTuple):
    host: str
    slot: str
    """Empty for the whole host."""


def cluster_of(attempt: Attempt) -> Family:
    return attempt.schedd, cluster_in(attempt.job)


def owner_of(attempt: Attempt) -> Family:
    return attempt.schedd, user_in(attempt.owner)


@dataclass(eq=False)
class Streak:
    """Similar failures in one place, with no good run of such a job between them."""

    place: HostOrSlot
    runs: list[Attempt]

    @cached_property
    def kin(self) -> Kin:
        """Similar jobs are those of one cluster. Where each job is its own cluster, they are those of one owner."""
        return owner_of if len(set(map(cluster_of, self.runs))) >= FEWEST_RUNS else cluster_of


class Conviction(NamedTuple):
    streak: Streak
    good_runs: list[Attempt]
    """Of similar jobs elsewhere. Empty if there was nothing to compare."""


def failed_quickly(attempt: Attempt) -> bool:
    if not attempt.failed:
        return False
    if attempt.seconds is not None and attempt.seconds <= QUICK:
        return True
    return attempt.outcome not in ("exited", "signalled") and attempt.never_ran


def signature(attempt: Attempt) -> tuple[int | None, int | None, bool]:
    return attempt.exit_code, attempt.signal, attempt.outcome == "refused"


def _place(attempt: Attempt, by_slot: bool) -> tuple[str, str]:
    """A plain tuple, which equals its `HostOrSlot` and is quicker to make."""
    return attempt.host, attempt.slot if by_slot else ""


def _ran_well(attempt: Attempt, now: float) -> bool:
    """Whether it succeeded, or at least lasted far longer than a quick failure."""
    if attempt.succeeded:
        return True
    end = now if attempt.outcome == "running" else attempt.end
    return not attempt.never_ran and bool(attempt.start and end and end - attempt.start > LONG)


def _ends_alike(run: Attempt, streak: Streak) -> bool:
    """A job that fails in the same way elsewhere, only later, says nothing against the streak's place."""
    return run.failed and run.outcome in ("exited", "signalled") and signature(run) == signature(streak.runs[0])


def _streaks(place: HostOrSlot, runs: list[Attempt], failures: Failures, now: float) -> list[Streak]:
    streaks: list[Streak] = []
    current: dict[object, Streak] = {}
    last_good: dict[Family | None, float] = {}
    for run in sorted(runs, key=_IN_ORDER):
        if run in failures:
            streak = current.get(signature(run))
            before = streak.runs[-1] if streak else run
            cluster = cluster_of(run) if cluster_of(run) == cluster_of(before) else None
            if not streak or last_good.get(cluster, 0) > before.seen or run.seen - before.seen > NEIGHBOURHOOD:
                streak = current[signature(run)] = Streak(place, [])
                streaks.append(streak)
            streak.runs.append(run)
        elif _ran_well(run, now):
            last_good[None] = last_good[cluster_of(run)] = run.seen
    streaks = [streak for streak in streaks if len(streak.runs) >= FEWEST_RUNS]
    for streak in streaks:
        streak.runs = _of_one_cause(streak.runs, failures)
        tries = Counter(run.label for run in streak.runs)
        # A few young jobs evicted for no known reason are no pattern, unless one is evicted again and again.
        if len(tries) < _FEWEST_JOBS and all(failures[run].blame == Blame.UNKNOWN for run in streak.runs):
            streak.runs = [run for run in streak.runs if tries[run.label] >= FEWEST_RUNS]
    return list(filter(_is_long_enough, streaks))


def _of_one_cause(runs: list[Attempt], failures: Failures) -> list[Attempt]:
    """Jobs that each fail for a reason of their own say nothing about the place. Keep the commonest reason."""
    reasons = {run: _reason(failures[run]) for run in runs}
    named = Counter(filter(None, reasons.values()))
    commonest = max(named, key=lambda reason: named[reason], default=None)
    # A run whose reason is not known may share that one. But each cluster tends to be held for its own.
    one_cluster = len(set(map(cluster_of, runs))) < FEWEST_RUNS
    unknown = {run for run in runs if not reasons[run] and (one_cluster or run.outcome != "held")}
    return [run for run in runs if run in unknown or (commonest and reasons[run] == commonest)]


def _reason(cause: Cause) -> tuple[str, str] | None:
    if cause.blame == Blame.UNKNOWN or cause.kind == "reconnect-job-not-found":
        return None
    if cause.kind == "job-failed":  # the streak has one status already, and few error files are read
        return cause.kind, ""
    return cause.kind, cause.key[2] if cause.in_cluster is None else cause.in_cluster


def _is_long_enough(streak: Streak) -> bool:
    runs = streak.runs
    if len(runs) < FEWEST_RUNS or (runs[0].outcome == "refused" and len(runs) < _ENDLESS):
        return False
    # One event can end many young runs at once. A black hole takes them one after another.
    return runs[-1].seen >= min(run.end or 0 for run in runs)


class _Comparison:
    """The runs that are in no streak, by kin and time."""

    def __init__(self, case: Case, streaks: list[Streak], failures: Failures, by_slot: bool) -> None:
        self.case, self.failures, self.by_slot = case, failures, by_slot
        self.suspects: dict[tuple[Kin, Family], set[HostOrSlot]] = defaultdict(set)
        self.others: dict[tuple[Kin, Family], list[Attempt]] = defaultdict(list)
        kins = {streak.kin for streak in streaks}
        for streak in streaks:
            for kin in kins:
                for family in set(map(kin, streak.runs)):
                    self.suspects[kin, family].add(streak.place)
        suspect = {run for streak in streaks for run in streak.runs}
        rest = sorted((run for run in case.neighbours if run not in suspect and run.host), key=_IN_ORDER)
        for kin in kins:
            for run in rest:
                self.others[kin, kin(run)].append(run)

    def elsewhere(self, streak: Streak) -> Iterator[Attempt]:
        start, end = streak.runs[0].seen - NEIGHBOURHOOD, streak.runs[-1].seen + NEIGHBOURHOOD
        for family in dict.fromkeys(map(streak.kin, streak.runs)):
            runs = self.others[streak.kin, family]
            middle = bisect_left(runs, streak.runs[0].seen, key=lambda run: run.seen)
            for run in runs[max(middle - _MOST_COMPARED // 2, 0) : middle + _MOST_COMPARED // 2]:
                meanwhile = run.seen <= end and (run.end or self.case.now) >= start
                if meanwhile and _place(run, self.by_slot) != streak.place:
                    yield run

    def verdict(self, streak: Streak) -> Conviction | None:
        elsewhere, labels = list(self.elsewhere(streak)), {run.label for run in streak.runs}
        good = [run for run in elsewhere if _ran_well(run, self.case.now) and not _ends_alike(run, streak)]
        alike = sum(run in self.failures and signature(run) == signature(streak.runs[0]) for run in elsewhere)
        families = set(map(streak.kin, streak.runs))
        suspects = set().union(*(self.suspects[streak.kin, family] for family in families))
        if alike > _USUAL_FAILURES * (alike + len(good)):
            return None
        if any(run.label in labels and run.seen > streak.runs[0].seen for run in good):
            return Conviction(streak, good)
        if len(suspects) == 1 and len(streak.runs) >= _ENDLESS and all(map(self._failed_to_start, streak.runs)):
            return Conviction(streak, good)
        if len(labels) < _FEWEST_JOBS:
            return None
        sound_places = {_place(run, self.by_slot) for run in good} - suspects
        if len(good) > 1 and len(sound_places) >= len(suspects):
            return Conviction(streak, good)
        # With nothing to compare, only the jobs of several users can speak against a node.
        users = {owner_of(run)[1] for run in streak.runs} - {""}
        if not elsewhere and len(users) > 1 and len(suspects) == 1 and not self.by_slot:
            return Conviction(streak, [])
        return None

    def _failed_to_start(self, run: Attempt) -> bool:
        """A hold usually means that the job itself is at fault, as when all of a cluster lack one input."""
        if self.failures[run].blame == Blame.MACHINE:
            return True
        return run.outcome not in ("held", "exited", "signalled")


def convictions(case: Case, failures: Failures) -> list[Conviction]:
    """Whole hosts first, then single slots among the failures that are left."""
    left, convicted = dict(failures), []
    for by_slot in False, True:
        counts = Counter(_place(run, by_slot) for run in left if run.host and (run.slot or not by_slot))
        places: dict[tuple[str, str], list[Attempt]] = {place: [] for place, n in counts.items() if n >= FEWEST_RUNS}
        if not places:
            continue
        for run in case.neighbours:
            if (place := _place(run, by_slot)) in places:
                places[place].append(run)
        streaks = [
            streak for place, runs in places.items() for streak in _streaks(HostOrSlot(*place), runs, left, case.now)
        ]
        if not streaks:
            continue
        comparison = _Comparison(case, streaks, failures, by_slot)
        for conviction in filter(None, map(comparison.verdict, streaks)):
            convicted.append(conviction)
            for run in conviction.streak.runs:
                del left[run]
    return _with_whole_hosts(convicted, case)


def _with_whole_hosts(convicted: list[Conviction], case: Case) -> list[Conviction]:
    """A host all of whose slots are convicted is one black hole."""
    bad: dict[str, set[str]] = defaultdict(set)
    for place in (each.streak.place for each in convicted):
        bad[place.host].add(place.slot)
    whole = {host for host, slots in bad.items() if len(slots) > 1}
    if whole:
        whole -= {run.host for run in case.neighbours if run.host in whole and run.slot not in {"", *bad[run.host]}}
    for index, (streak, good) in enumerate(convicted):
        if (host := streak.place.host) in whole:
            elsewhere = [run for run in good if run.host != host]
            convicted[index] = Conviction(Streak(HostOrSlot(host, ""), streak.runs), elsewhere)
    return convicted
