"""What the jobs of a finding share that the successes do not: a host, a site, a run time, or when they failed."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.rules.machine.one_machine import is_unlikely
from condortop.core.summary.tally import standing
from condortop.core.wording import clock, lasted
from condortop.parsers.address import is_ip

_FEW_PLACES = 3
_MOSTLY = 0.9


def with_traits(findings: list[Finding], case: Case) -> list[Finding]:
    """Each finding, with a further sentence where its jobs have a trait."""
    successes = [job.attempts[-1] for job in case.jobs if job.attempts and standing(job) == "succeeded"]
    if not successes:
        return findings
    traits, jobs = _Traits(successes, case), {job.label: job for job in case.jobs}
    told = []
    for finding in findings:
        its_jobs = [jobs[label] for label in finding.jobs if label in jobs]
        failures = list(filter(None, map(_last_failure, its_jobs)))
        # A finding that explains other findings, such as a black hole, has made its own comparison.
        is_compared = finding.explains or (finding.comparison and finding.comparison.compared)
        trait = traits.of(failures) if len(failures) > 1 and not (is_compared or _are_retries(its_jobs)) else ""
        told.append(replace(finding, summary=f"{finding.summary} {trait}") if trait else finding)
    return told


def _are_retries(jobs: list[Job]) -> bool:
    """Those of one DAG node follow one another, so their times tell nothing."""
    return len({(job.dag, job.node, job.order[1]) if job.node else job.label for job in jobs}) == 1


def _last_failure(job: Job) -> Attempt | None:
    return next((attempt for attempt in reversed(job.attempts) if attempt.failed), None)


def _last_site(job: Job) -> str:
    site = job.ad.text("MachineAttrGLIDEIN_Site0") or job.ad.text("JOB_GLIDEIN_Site")
    return "" if site.startswith("$$") else site  # not yet filled in by a match


class _Traits:
    def __init__(self, successes: list[Attempt], case: Case) -> None:
        self._case = case
        self._job_sites = {job.attempts[-1]: _last_site(job) for job in case.jobs if job.attempts}
        self._hosts = Counter(filter(None, map(self._host, successes)))
        self._sites = Counter(filter(None, map(self._site, successes)))
        self._lengths = sorted(run.seconds for run in successes if run.seconds is not None)
        self._ends = sorted(run.end for run in successes if run.end)

    def of(self, failures: list[Attempt]) -> str:
        place = _place(failures, self._host, self._hosts, "on") or _place(failures, self._site, self._sites, "at")
        return " ".join(filter(None, (place, self._run_time(failures) or self._moment(failures))))

    def _host(self, attempt: Attempt) -> str:
        return self._case.host_name(attempt.host)

    def _site(self, attempt: Attempt) -> str:
        """A glidein's site, or else its host's domain."""
        if site := attempt.ad.text("MachineAttrGLIDEIN_Site0") or self._job_sites.get(attempt):
            return site
        names = self._case.model.names
        known = names.aliases(attempt.host) if attempt.host in self._case.model.hosts else [attempt.host]
        return next((name.partition(".")[2] for name in known if "." in name and not is_ip(name)), "")

    def _run_time(self, failures: list[Attempt]) -> str:
        lengths = [run.seconds for run in failures if run.seconds is not None]
        if len(lengths) < len(failures) or not is_unlikely(len(lengths), len(self._lengths)):
            return ""
        least, most = min(lengths), max(lengths)
        span = lasted(most) if lasted(least) == lasted(most) else f"{lasted(least)} to {lasted(most)}"
        # Stamps are whole seconds and start-up times vary, so a few seconds tell nothing.
        if least > self._lengths[-1] * 1.1 + 10:
            return f"{_all(failures)} ran for {span}, and no job that succeeded took over {lasted(self._lengths[-1])}."
        if most * 2 + 10 < self._lengths[0]:
            quickest = lasted(self._lengths[0])
            return f"{_all(failures)} ran for {span}, and every job that succeeded took {quickest} or more."
        return ""

    def _moment(self, failures: list[Attempt]) -> str:
        ends = [run.end for run in failures if run.end]
        if len(ends) < max(len(failures), 3) or not self._ends:
            return ""
        first, last = min(ends), max(ends)
        between = bisect_right(self._ends, last) - bisect_left(self._ends, first)
        around = self._ends[0] < first and last < self._ends[-1]
        if between or not around or not is_unlikely(len(ends) - 1, len(self._ends)):
            return ""
        return f"{_all(failures)} ended from {clock(first)} to {clock(last)}. Jobs succeeded only before and after."


def _place(failures: list[Attempt], place_of: Callable[[Attempt], str], successes: Counter[str], word: str) -> str:
    places = Counter(map(place_of, failures))
    barren = [place for place, _ in places.most_common() if place and place not in successes][:_FEW_PLACES]
    there = sum(places[place] for place in barren)
    # Where each job has a host of its own, every host with a failure lacks a success.
    if there < _MOSTLY * len(failures) or there < 2 * len(barren) or not is_unlikely(there, successes.total()):
        return ""
    who = _all(failures) if there == len(failures) else f"{there:,} of them"
    return f"{who} ran {word} {listed(barren)}, where no job succeeded."


def _all(failures: list[Attempt]) -> str:
    return "Both" if len(failures) == 2 else f"All {len(failures):,}"
