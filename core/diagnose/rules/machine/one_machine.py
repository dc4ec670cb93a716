"""Failures that point to one machine, quick or slow, and how it differs from those where such jobs succeed."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.attempts import program_of
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.differences import Comparison, Difference
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.rules.job.last_success import earlier_runs, has_succeeded, machine_of, runs_around
from condortop.core.diagnose.rules.machine.comparison import CONFIG, compare
from condortop.core.diagnose.rules.machine.streaks import FEWEST_RUNS, cluster_of, owner_of
from condortop.core.diagnose.sentence import MACHINE, Subject, render
from condortop.core.diagnose.subject import full_name
from condortop.core.wording import natural, plural
from condortop.parsers.address import short
from condortop.parsers.tools.classad import Ad

_KINDS = (
    *("black-hole", "job-failed", "hidden-failure", "exec-failed", "container-failed", "hook-failed"),
    *("account-failed", "file-transfer-failed", "starter-died", "shadow-exceptions"),
)
_MOST_MACHINES = 3
"""That one finding's failures may keep to, and that one view compares."""
_MOST_QUOTED = 4
_MOSTLY = 0.9
_CHANCE = 0.02
_MANY = 6


class _Run(NamedTuple):
    host: str
    start: float
    end: float


class _Split(NamedTuple):
    bad: list[str]
    good: Counter[str]
    """The successes by host."""


def is_unlikely(failures: int, successes: int) -> bool:
    """Whether so many jobs would seldom all lie apart from the successes by chance."""
    if min(failures, successes) >= _MANY:
        return True
    return successes >= 2 and (failures / (failures + successes)) ** failures < _CHANCE


class _Runs:
    def __init__(self, case: Case) -> None:
        self.case = case
        self._program_splits: dict[object, _Split | None] = {}

    @cached_property
    def jobs(self) -> dict[str, Job]:
        return {job.label: job for job in self.case.jobs}

    @cached_property
    def _successes(self) -> dict[object, list[Attempt]]:
        by_kin: dict[object, list[Attempt]] = defaultdict(list)
        for run in self.case.neighbours:
            if run.succeeded and run.host:
                for kin in cluster_of, owner_of:
                    by_kin[kin, kin(run)].append(run)
        return by_kin

    def split(self, finding: Finding) -> _Split | None:
        jobs = [self.jobs[label] for label in finding.jobs if label in self.jobs]
        failed = finding.explains or [run for job in jobs for run in job.attempts if run.failed]
        if not failed or any(run.in_pilot or not run.host for run in failed):
            return None
        kin = owner_of if len(set(map(cluster_of, failed))) >= FEWEST_RUNS else cluster_of
        good = [self._run(run) for family in set(map(kin, failed)) for run in self._successes.get((kin, family), ())]
        if finding.kind == "black-hole":  # that rule has made up its mind
            elsewhere = Counter(run.host for run in good if run.host != finding.host)
            return _Split([finding.host], elsewhere) if finding.host and elsewhere else None
        split = _split(list(map(self._run, failed)), good)
        if split or finding.kind != "job-failed":
            return split
        split = self._by_program(failed)
        return split or (self._by_history(jobs[0], failed) if self.case.about_jobs and jobs else None)

    @cached_property
    def _by_ending(self) -> dict[object, list[_Run]]:
        runs: dict[object, list[_Run]] = defaultdict(list)
        for run in self.case.neighbours:
            if run.host and not run.in_pilot and (run.succeeded or run.failed) and (program := program_of(run)):
                runs[program, None if run.succeeded else (run.exit_code, run.signal)].append(self._run(run))
        return runs

    def _by_program(self, failed: list[Attempt]) -> _Split | None:
        """Small clusters of one program show together what none of them shows alone."""
        program, ending = program_of(failed[-1]), (failed[-1].exit_code, failed[-1].signal)
        if (program, ending) not in self._program_splits:
            bad, good = self._by_ending.get((program, ending)), self._by_ending.get((program, None), [])
            self._program_splits[program, ending] = _split(bad, good) if bad else None
        return _only_for(failed, self._program_splits[program, ending])

    def _run(self, run: Attempt) -> _Run:
        return _Run(run.host, run.seen, run.end or run.seen)

    def _by_history(self, job: Job, failed: list[Attempt]) -> _Split | None:
        """The view of a job or a cluster has read no lines of other jobs."""
        if len({(each.schedd, each.order[0]) for each in self.case.jobs}) > 1:
            return None
        ads = earlier_runs(self.case, job)
        split = self._in_ads([ad for ad in ads if ad.number("ClusterId") == job.ad.number("ClusterId")], failed)
        ran_elsewhere = any(has_succeeded(ad) and machine_of(self.case, ad) != failed[-1].host for ad in ads)
        if not split and (ran_elsewhere or any(run.succeeded for run in self.case.attempts)):
            split = self._in_ads(runs_around(self.case, job), failed)
        return split

    def _in_ads(self, ads: list[Ad], failed: list[Attempt]) -> _Split | None:
        failure, bad, good = failed[-1], [], []
        for ad in ads:
            start, end = ad.number("JobCurrentStartDate") or 0, ad.number("CompletionDate") or 0
            run = _Run(machine_of(self.case, ad), start, end)
            if not run.host:
                continue
            if has_succeeded(ad):
                good.append(run)
            elif (ad.number("ExitCode"), ad.number("ExitSignal")) == (failure.exit_code, failure.signal):
                bad.append(run)
        return _only_for(failed, _split(bad, good) if bad else None)


def _only_for(failed: list[Attempt], split: _Split | None) -> _Split | None:
    """A split of many runs explains these only if they all lie on its bad side."""
    hosts = {run.host for run in failed}
    if not split or not hosts.issubset(split.bad):
        return None
    return split._replace(bad=[host for host in split.bad if host in hosts])


def _split(failures: list[_Run], successes: list[_Run]) -> _Split | None:
    """A machine may have run such jobs well before it broke, so only the time since the first failure counts."""
    began = min(run.start for run in failures)
    still_good = {run.host for run in successes if run.start >= began}
    counts = Counter(run.host for run in failures)
    bad = [host for host, _ in counts.most_common() if host not in still_good][:_MOST_MACHINES]
    good = Counter(run.host for run in successes if run.end >= began and run.host not in bad)
    there = sum(counts[host] for host in bad)
    if there < _MOSTLY * len(failures) or there < 2 * len(bad) or not is_unlikely(there, good.total()):
        return None
    return _Split(bad, good)


def with_differences(findings: list[Finding], case: Case) -> Iterator[Finding]:
    runs = _Runs(case)
    compared: set[str] = set()
    for finding in findings:
        split = runs.split(finding) if finding.kind in _KINDS and finding.severity != INFO else None
        if not split or not all(map(case.host_name, split.bad)):
            yield finding
            continue
        good = sorted((host for host, _ in sorted(split.good.items(), key=_most_first)[:_MOST_MACHINES]), key=natural)
        comparisons = [Comparison(short(split.bad[0]), list(map(short, good)))]
        if len(compared) < _MOST_MACHINES or compared.issuperset(split.bad):
            compared.update(split.bad)
            error = "\n".join(record.message for record in finding.evidence if not record.is_a("exec"))
            comparisons = [compare(case, host, good, error) for host in split.bad]
        yield _told(case, finding, split, comparisons)


def _most_first(successes: tuple[str, int]) -> tuple[int, str]:
    return -successes[1], successes[0]


def _told(case: Case, finding: Finding, split: _Split, comparisons: list[Comparison]) -> Finding:
    first, *rest = comparisons
    shared = [{(each.name, each.own) for each in other.telling} for other in rest if other.compared]
    telling = [each for each in first.telling if all((each.name, each.own) in other for other in shared)]
    summary, advice = finding.summary, finding.advice
    if first.compared and finding.kind != "black-hole":
        elsewhere = listed(sorted(map(short, split.good), key=natural))
        summary += f" {plural(split.good.total(), 'run')} of such jobs succeeded on {elsewhere}."
    if first.compared and (telling or not first.pending):
        summary += f" {_sentence(first, telling)}"
    if first.compared and CONFIG not in first.compared and not first.pending:
        summary += " The configurations could not be compared."
    check = _how_to_check(case, split.bad, telling)
    before, after = finding.around_guess
    if finding.kind == "black-hole" and telling:
        advice = f"{before} {check} {after}"
    elif finding.kind == "job-failed":
        bad = listed(map(short, split.bad))
        check = check if telling else "Its mounts, installed software and hardware are not compared, and may differ."
        avoid = " && ".join(f'Machine != "{full_name(case, host)}"' for host in split.bad)
        advice = (
            f"The failures point to {bad}, so look there first. {check} "
            f"Meanwhile, submit the jobs again with `{avoid}` in their `requirements`. {after}"
        ).rstrip()
    elif telling:
        advice += f" {check}"
    return replace(finding, summary=summary, advice=advice, comparison=first)


def _sentence(comparison: Comparison, telling: list[Difference]) -> str:
    others = listed([whose for each in telling for whose in each.others] or comparison.others)  # some may not answer
    if not telling:
        areas = listed(comparison.compared, 4)
        return f"In its {areas}, {comparison.host} differs from {others} in nothing that is likely to matter."
    quoted = "; ".join(each.words for each in telling[:_MOST_QUOTED])
    more = f"; and in {len(telling) - _MOST_QUOTED:,} more" if len(telling) > _MOST_QUOTED else ""
    return f"{comparison.host} differs from {others}: {quoted}{more}."


def _how_to_check(case: Case, hosts: list[str], telling: list[Difference]) -> str:
    advice = "A difference need not be the cause. On a screen, D shows them all."
    if knobs := [each.name for each in telling[:_MOST_QUOTED] if each.area == CONFIG and each.own]:
        names = tuple(full_name(case, host) for host in hosts)
        # The master still answers once a black hole's startd has been turned off.
        command = Command("condor_config_val", "-name", MACHINE, "-master", "-verbose", *knobs)
        return f"{render(command, Subject(machine=names[0], machines=names))} shows where that is set. {advice}"
    return advice
