"""Why jobs are idle. Jobs that the schedd groups together have the same requirements, so one of each is analysed.

condor_q holds every slot's whole ad while it analyses. So a big pool is analysed in parts, for a few groups at a time.
"""

from __future__ import annotations

import time
from collections import defaultdict
from functools import partial
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.fetch.queries.intake import Intake
from condortop.core.queries.daemons import NEGOTIATORS
from condortop.core.queries.idle import ANALYSIS_OF_PART
from condortop.core.queries.pool import LIMITS, RESOURCES, SLOT_TOTALS, SlotTotals
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, Refused, Reply, TimedOut, whatever_came
from condortop.core.sources.runner import LONGEST_REST, Runner
from condortop.parsers.address import host_in
from condortop.parsers.tools.analysis import NO_NEGOTIATOR, Analysis, joined_parts, parse_analyses
from condortop.parsers.tools.job_ad import waits_for_a_slot
from condortop.parsers.tools.limits import knob_of, limits_in

MOST_GROUPS = 50
_FETCH_SECONDS, _MATCH_SECONDS = 215e-6, 60e-6
"""What condor_q takes for one slot, and for one slot and one job. Measured with 20,000 slots."""
_BATCH_SECONDS = 8

Group = tuple[str, ...]


def batch_size(slots: int) -> int:
    return max(1, min(int((_BATCH_SECONDS / max(slots, 1) - _FETCH_SECONDS) / _MATCH_SECONDS), MOST_GROUPS))


class IdleJobs:
    def __init__(self, runner: Runner, intake: Intake, follow: bool) -> None:
        self._runner, self._intake, self._follow = runner, intake, follow
        self._analyses: dict[Group, Analysis] = {}
        self._analysed_at: dict[Group, float] = {}
        self._parts: dict[Group, dict[str, str]] = defaultdict(dict)
        """The output so far, by the constraint that chose the slots."""
        self._wanted: dict[str, dict[Job, list[Question[str]]]] = {}
        """By schedd, the job that stands for each group, with a question for each part."""
        self._rests_until: dict[str, float] = {}
        self._seconds_a_job: dict[str, float] = defaultdict(lambda: _BATCH_SECONDS / MOST_GROUPS)
        """By schedd, the most that any call of condor_q has taken for each of its jobs."""

    def ask(self, schedd: str, jobs: list[Job]) -> None:
        groups: dict[Group, list[Job]] = defaultdict(list)
        for job in jobs:
            if job.state == "idle" and waits_for_a_slot(job.ad):
                groups[_group(job)].append(job)
                self._tell(job)
        totals = self._totals(schedd)
        size = batch_size(totals.slots)
        most = MOST_GROUPS if self._follow else size
        # Each group's first job stands for it, as that is the one which the negotiator tries.
        largest_first = sorted(groups.values(), key=len, reverse=True)[:most]
        firsts = [min(group, key=lambda job: job.order) for group in largest_first]
        of_pool = self._of_the_pool(schedd, firsts) if firsts else []
        of_jobs = self._wanted[schedd] = {job: _questions(job, totals.parts) for job in firsts}
        every = [question for questions in of_jobs.values() for question in questions]
        why_not = self._why_not(schedd) if firsts else ""
        left_out = len(groups) > most and f"only the {most} largest of {len(groups):,} groups were analysed"
        gap = ANALYSIS_OF_PART.of(host=schedd)
        self._runner.keep_only((self, schedd), [*of_pool, *every, *([gap] if why_not or left_out else [])])
        if why := why_not or left_out:
            self._runner.skip(gap, why)
        for question in of_pool:
            self._runner.ask(question)
        if not why_not and not any(map(self._runner.is_out, [*of_pool, *every])):
            self._ask_next(schedd, of_jobs, max(size, self._later_size(schedd, firsts)))

    def _later_size(self, schedd: str, jobs: list[Job]) -> int:
        """Each batch has the collector send every slot. So once the first is answered, they grow as time allows."""
        has_an_answer = any(_group(job) in self._analyses for job in jobs)
        return int(_BATCH_SECONDS / self._seconds_a_job[schedd]) if has_an_answer else 0

    def _ask_next(self, schedd: str, of_jobs: dict[Job, list[Question[str]]], size: int) -> None:
        """The next part of the slots, for the largest groups that have no analysis, and then for the stalest."""
        waiting = [job for job, questions in of_jobs.items() if any(map(self._runner.is_due, questions))]
        batch = sorted(waiting, key=lambda job: self._analysed_at.get(_group(job), 0))[:size]
        for same_part in zip(*(of_jobs[job] for job in batch), strict=True):
            if due := list(filter(self._runner.is_due, same_part)):
                take = partial(self._take, schedd, batch, due[0].arguments[1], time.monotonic())
                for question in due:
                    self._runner.ask(question, take)
                return

    def _totals(self, schedd: str) -> SlotTotals:
        return whatever_came(self._runner.replies.to(SLOT_TOTALS.of(host=host_in(schedd))), SlotTotals({}, 0, [""]))

    def _why_not(self, schedd: str) -> str:
        """Asking more of a collector that is in trouble would only add to it."""
        replies, host = self._runner.replies, host_in(schedd)
        of_collector = replies.to(NEGOTIATORS.of(host=host)), replies.to(SLOT_TOTALS.of(host=host))
        if any(isinstance(reply, TimedOut) for reply in of_collector):
            return "the collector did not answer"
        return "an analysis timed out" if time.monotonic() < self._rests_until.get(schedd, 0) else ""

    def _of_the_pool(self, schedd: str, jobs: list[Job]) -> list[Question[Any]]:
        """What an analysis is read against. The cheapest comes first, and shows whether the collector answers."""
        host = host_in(schedd)
        first = NEGOTIATORS.of(host=host)
        negotiators = self._runner.ask(first)
        is_unanswered = self._runner.is_out(first) and not isinstance(negotiators, Answered | Refused)
        if is_unanswered or isinstance(negotiators, TimedOut):
            return [first]
        questions: list[Question[Any]] = [first, SLOT_TOTALS.of(host=host)]
        if whatever_came(negotiators, []) and any(limits_in(job.ad.text("ConcurrencyLimits")) for job in jobs):
            questions.append(LIMITS.of(host=host))
        return questions

    def _take(self, schedd: str, jobs: list[Job], part: str, began: float, reply: Reply[str]) -> None:
        self._seconds_a_job[schedd] = max(self._seconds_a_job[schedd], (time.monotonic() - began) / len(jobs))
        if isinstance(reply, TimedOut):
            self._rests_until[schedd] = time.monotonic() + LONGEST_REST
        host, replies, totals = host_in(schedd), self._runner.replies, self._totals(schedd)
        config = whatever_came(replies.to(LIMITS.of(host=host)), "")
        negotiators = replies.to(NEGOTIATORS.of(host=host))
        has_none = totals.largest and isinstance(negotiators, Answered) and not negotiators.value
        analyses = parse_analyses(whatever_came(reply, ""), {})
        for job in (job for job in jobs if job.id in analyses):
            parts = self._parts[_group(job)]
            parts[part] = analyses[job.id].text
            if parts.keys() >= set(totals.parts):
                del self._parts[_group(job)]
                limits = limits_in(job.ad.text("ConcurrencyLimits"))
                knobs = filter(None, (knob_of(limit, config) for limit in limits))
                whole = joined_parts([parts[each] for each in totals.parts])
                text = "\n".join([whole, *map(str, knobs), *([NO_NEGOTIATOR] if has_none else [])])
                self._analyses[_group(job)] = parse_analyses(text, totals.largest)[job.id]
                self._analysed_at[_group(job)] = time.monotonic()
        if isinstance(reply, Answered) and not self._why_not(schedd):
            # Left to `ask`, the next part would wait until the view has gone through all its jobs again.
            unfinished = {_group(job) for job in jobs} & self._parts.keys()
            of_jobs = {job: each for job, each in self._wanted[schedd].items() if _group(job) in unfinished}
            self._ask_next(schedd, of_jobs, len(jobs))

    def _tell(self, job: Job) -> None:
        analysis = self._analyses.get(_group(job))
        if job.dossier and job.dossier.analysis is not analysis:
            job.dossier.analysis = analysis
            self._intake.amended(job.dossier)


def _questions(job: Job, parts: list[str]) -> list[Question[str]]:
    return [ANALYSIS_OF_PART.of(job.id, part, host=job.schedd, subject=repr((_group(job), part))) for part in parts]


def _group(job: Job) -> Group:
    """The schedd numbers a group only once it has been to the negotiator, and forgets the number after an edit."""
    ad = job.ad
    requests = (ad.text(f"Request{name}") for name in RESOURCES)
    return job.schedd, job.owner, ad.text("AutoClusterId") or f"cluster {ad.text('ClusterId')}", *requests
