"""A node that eats jobs: its runs fail within seconds, while like jobs elsewhere do not."""

from __future__ import annotations

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.attempts import causes_of_all
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof
from condortop.core.diagnose.eviction import UNKNOWN
from condortop.core.diagnose.finding import ERROR, MOST_EVIDENCE, WARNING, Finding
from condortop.core.diagnose.needs import lines_of_cluster, outlines
from condortop.core.diagnose.rule import Rank, host_rule
from condortop.core.need import Logs, Need
from condortop.core.wording import clock, lasted, plural, result
from condortop.parsers.record import EVENT, SCHED, SHADOW, START, STARTER
from condortop.parsers.stamps import DAY

QUICK = 20
NEIGHBOURHOOD = 600
"""Seconds either side of a quick failure in which other runs are compared with it."""
_FEWEST_JOBS, _FEWEST_RUNS = 5, 3
_MOST_COMPARED = 400
_USUAL_FAILURES = 0.1
_RECHECK = 5
_LONGEST_COMPARED = 3 * DAY
# A preemption or a user's hold also ends a run early, and is no fault of the node's.
_OF_THE_NODE = frozenset(
    (
        "job-failed",
        "exec-failed",
        "container-failed",
        "account-failed",
        "file-transfer-failed",
        "disk-full",
        "starter-died",
        "shadow-exceptions",
        "reconnect-job-not-found",
    )
)
Place = tuple[str, str]
Kin = Callable[[Attempt], tuple[str, str]]


@dataclass(eq=False)
class Streak:
    """Like failures in one place, with no good run of such a job between them."""

    place: Place
    runs: list[Attempt]

    @property
    def kin(self) -> Kin:
        """Like jobs are those of one cluster; where each job is its own cluster, those of one owner."""
        return _owner if len(set(map(_cluster, self.runs))) >= _FEWEST_RUNS else _cluster


def failed_quickly(attempt: Attempt) -> bool:
    return attempt.failed and attempt.outcome != "refused" and attempt.seconds is not None and attempt.seconds <= QUICK


def eaten(cause: Cause) -> bool:
    blamed = cause.kind in _OF_THE_NODE or cause.head == UNKNOWN
    return blamed and not cause.aside and cause.attempt is not None and failed_quickly(cause.attempt)


def _cluster(attempt: Attempt) -> tuple[str, str]:
    return attempt.schedd, attempt.job.partition(".")[0]


def _owner(attempt: Attempt) -> tuple[str, str]:
    return attempt.schedd, attempt.owner.partition("@")[0]


def _in_order(attempt: Attempt) -> tuple[float, str, str]:
    return attempt.seen, attempt.schedd, attempt.job


def _signature(attempt: Attempt) -> tuple[int | None, int | None]:
    return attempt.exit_code, attempt.signal


def _fine(attempt: Attempt, now: float) -> bool:
    if attempt.outcome == "exited" and not attempt.exit_code:
        return True
    end = now if attempt.outcome == "running" else attempt.end
    return attempt.outcome != "refused" and bool(attempt.start and end and end - attempt.start > 3 * QUICK)


def _streaks(place: Place, runs: list[Attempt], failures: dict[Attempt, Cause], now: float) -> list[Streak]:
    streaks: list[Streak] = []
    current: dict[tuple[int | None, int | None], Streak] = {}
    last_fine: dict[tuple[str, str] | None, float] = {}
    for run in sorted(runs, key=_in_order):
        if run in failures:
            streak = current.get(_signature(run))
            before = streak.runs[-1] if streak else run
            between = last_fine.get(_cluster(run) if _cluster(run) == _cluster(before) else None, 0)
            if not streak or between > before.seen or run.seen - before.seen > NEIGHBOURHOOD:
                streaks.append(streak := Streak(place, []))
                current[_signature(run)] = streak
            streak.runs.append(run)
        elif _fine(run, now):
            last_fine[None] = last_fine[_cluster(run)] = run.seen
    for streak in streaks:
        tries = Counter(run.label for run in streak.runs)
        # A few young jobs evicted for no known reason are no pattern, unless one is evicted again and again.
        if len(tries) < _FEWEST_JOBS and all(failures[run].head == UNKNOWN for run in streak.runs):
            streak.runs = [run for run in streak.runs if tries[run.label] >= _FEWEST_RUNS]
    # One event can end many young runs at once; a black hole takes them one after another.
    return [
        streak
        for streak in streaks
        if len(streak.runs) >= _FEWEST_RUNS and streak.runs[-1].seen >= min(run.end or 0 for run in streak.runs)
    ]


class _Comparison:
    """The runs that are in no streak, by kin and time."""

    def __init__(self, case: Case, streaks: list[Streak], failures: dict[Attempt, Cause], by_slot: bool) -> None:
        self.case, self.failures, self.by_slot = case, failures, by_slot
        self.suspects: dict[tuple[Kin, tuple[str, str]], set[Place]] = defaultdict(set)
        self.others: dict[tuple[Kin, tuple[str, str]], list[Attempt]] = defaultdict(list)
        kins = {streak.kin for streak in streaks}
        for streak in streaks:
            for kin in kins:
                for key in set(map(kin, streak.runs)):
                    self.suspects[kin, key].add(streak.place)
        suspect = {run for streak in streaks for run in streak.runs}
        rest = sorted((run for run in case.neighbours if run not in suspect and run.host), key=_in_order)
        for kin in kins:
            for run in rest:
                self.others[kin, kin(run)].append(run)

    def place(self, run: Attempt) -> Place:
        return run.host, run.slot if self.by_slot else ""

    def elsewhere(self, streak: Streak) -> Iterator[Attempt]:
        start, end, kin = streak.runs[0].seen - NEIGHBOURHOOD, streak.runs[-1].seen + NEIGHBOURHOOD, streak.kin
        for key in dict.fromkeys(map(kin, streak.runs)):
            runs = self.others[kin, key]
            middle = bisect_left(runs, streak.runs[0].seen, key=lambda run: run.seen)
            for run in runs[max(middle - _MOST_COMPARED // 2, 0) : middle + _MOST_COMPARED // 2]:
                if self.place(run) != streak.place and run.seen <= end and (run.end or self.case.now) >= start:
                    yield run

    def verdict(self, streak: Streak) -> list[Attempt] | None:
        """The good runs elsewhere that convict the place, or None."""
        elsewhere, labels, kin = list(self.elsewhere(streak)), {run.label for run in streak.runs}, streak.kin
        fine = [run for run in elsewhere if _fine(run, self.case.now)]
        alike = sum(run in self.failures and _signature(run) == _signature(streak.runs[0]) for run in elsewhere)
        suspects = set().union(*(self.suspects[kin, key] for key in set(map(kin, streak.runs))))
        if alike > _USUAL_FAILURES * (alike + len(fine)):
            return None
        if any(run.label in labels and run.seen > streak.runs[0].seen for run in fine):
            return fine
        if len(labels) < _FEWEST_JOBS:
            return None
        if len(fine) > 1 and len(set(map(self.place, fine)) - suspects) >= len(suspects):
            return fine
        # With nothing to compare, only the jobs of several users can speak against a node.
        users = {_owner(run)[1] for run in streak.runs} - {""}
        return [] if not elsewhere and len(users) > 1 and len(suspects) == 1 and not self.by_slot else None


def _convicted(case: Case, failures: dict[Attempt, Cause]) -> list[tuple[Streak, list[Attempt]]]:
    left, convicted = dict(failures), []
    for by_slot in False, True:
        counts: dict[Place, int] = defaultdict(int)
        for run in left:
            counts[run.host, run.slot if by_slot else ""] += bool(run.host and (run.slot or not by_slot))
        places: dict[Place, list[Attempt]] = {place: [] for place, count in counts.items() if count >= _FEWEST_RUNS}
        for run in case.neighbours if places else ():
            if (place := (run.host, run.slot if by_slot else "")) in places:
                places[place].append(run)
        streaks = [streak for place, runs in places.items() for streak in _streaks(place, runs, left, case.now)]
        comparison = _Comparison(case, streaks, failures, by_slot) if streaks else None
        for streak in streaks:
            if comparison and (fine := comparison.verdict(streak)) is not None:
                convicted.append((streak, fine))
                for run in streak.runs:
                    del left[run]
    return convicted


def _quick_failures(causes: list[Cause]) -> dict[Attempt, Cause]:
    return {cause.attempt: cause for cause in causes if cause.attempt and cause.label and eaten(cause)}


def _runs_nearby(case: Case) -> Iterator[Need]:
    """The runs that a quick failure is compared with, from the same kinds of log that tell of it."""
    times = []
    for attempt in filter(failed_quickly, case.attempts):
        logs = [Logs(kind) for kind in (SCHED, SHADOW, EVENT) if attempt.of(kind)]
        if not (attempt.shadow or attempt.events):
            logs += [Logs(START), Logs(STARTER)]
        elif attempt.host:
            logs.append(Logs(STARTER, attempt.host))
        times += [(each, attempt.seen) for each in logs]
    yield from outlines(times, NEIGHBOURHOOD)
    if times:
        yield from _whole_clusters(case)


def _whole_clusters(case: Case) -> Iterator[Need]:
    """Once several jobs of a cluster have failed quickly on one host, its long runs elsewhere count too."""
    failures = Counter((run.host, _cluster(run)) for run in case.neighbours if failed_quickly(run))
    last_failure = {
        _cluster(run): run.seen
        for run in case.attempts
        if failed_quickly(run) and failures[run.host, _cluster(run)] >= _FEWEST_RUNS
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
    alike: dict[tuple[Place, tuple[int | None, int | None]], list[tuple[Streak, list[Attempt]]]] = defaultdict(list)
    for streak, fine in case.remembered("black holes", version, partial(_convicted, case, failures)):
        if not in_view.isdisjoint(streak.runs):
            alike[streak.place, _signature(streak.runs[0])].append((streak, fine))
    for (place, _), spells in alike.items():
        runs = [run for streak, _ in spells for run in streak.runs]
        fine = list(dict.fromkeys(run for _, fine in reversed(spells) for run in fine))
        yield _finding(case, Streak(place, runs), fine, failures, len(spells))


def _finding(case: Case, streak: Streak, fine: list[Attempt], failures: dict[Attempt, Cause], spells: int) -> Finding:
    (host, slot), runs = streak.place, streak.runs
    labels, last = list(dict.fromkeys(run.label for run in runs)), failures[runs[-1]]
    told = next((failures[run] for run in reversed(runs) if failures[run].head != UNKNOWN), last)
    how = result(runs[-1]) if last.kind == "job-failed" else "failed"
    why = f" ({told.detail})" if told.kind != "job-failed" and told.head != UNKNOWN and told.detail else ""
    slowest = max(run.seconds or 0 for run in runs)
    good = listed(
        sorted(case.on(*place)[4:] or "other machines" for place in {(r.host, slot and r.slot) for r in fine})
    )
    others = (
        f"while {plural(len(fine), 'like run')} on {good} did not" if fine else "and no other host is here to compare"
    )
    shown = [failures[run] for run in runs[: 2 - MOST_EVIDENCE : -1]]
    start, end = runs[0].seen, runs[-1].end or runs[-1].seen
    name = case.host_name(host) or "HOST"
    return Finding(
        "black-hole",
        ERROR if fine else WARNING,
        f"{case.on(host, slot)[4:] or 'The machine'} {'is' if fine else 'may be'} a black hole: "
        f"{plural(len(runs), 'run')} {how} within {lasted(max(slowest, 1))} of starting{why}, {others}.",
        f"Take it out with `condor_off -peaceful -startd {name}`, then run a failed job's command there by hand; check "
        "USER_JOB_WRAPPER, mounts and the disk under EXECUTE. Jobs that exited count as completed and must be "
        f"submitted again. {plural(spells, 'spell')} over {lasted(end - start)}; looked at runs from "
        f"{clock(start - NEIGHBOURHOOD, date=True)} to {clock(end + NEIGHBOURHOOD, date=True)}.",
        proof(*(cause.evidence[0] for cause in shown), *(run.ending for run in fine[:3])),
        len(runs),
        host,
        slot or None,
        labels,
        end,
        explains=runs,
    )
