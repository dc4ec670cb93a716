"""Why jobs are idle. Jobs that the schedd groups together have the same requirements, so one of each is analysed."""

from __future__ import annotations

from collections import defaultdict
from functools import partial
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.fetch.queries.intake import Intake
from condortop.core.queries.pool import LARGEST_SLOTS, LIMITS, NEGOTIATORS, RESOURCES
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, Reply, whatever_came
from condortop.core.queries.schedd import ANALYSIS
from condortop.core.sources.runner import Runner
from condortop.parsers.tools.analysis import NO_NEGOTIATOR, Analysis, parse_analyses
from condortop.parsers.tools.job_ad import GRID_UNIVERSE, LOCAL_UNIVERSE, SCHEDULER_UNIVERSE, status_of
from condortop.parsers.tools.limits import knob_of, limits_in

MOST_GROUPS = 50
_NEEDS_NO_SLOT = (SCHEDULER_UNIVERSE, GRID_UNIVERSE, LOCAL_UNIVERSE)

Group = tuple[str, ...]


class IdleJobs:
    def __init__(self, runner: Runner, intake: Intake) -> None:
        self._runner, self._intake = runner, intake
        self._analyses: dict[Group, Analysis] = {}

    def ask(self, schedd: str, jobs: list[Job]) -> None:
        groups: dict[Group, list[Job]] = defaultdict(list)
        for job in filter(_waits_for_a_slot, jobs):
            groups[_group(job)].append(job)
            self._tell(job)
        largest_first = sorted(groups.values(), key=len, reverse=True)
        # Each group's first job stands for it, as that is the one which the negotiator tries.
        firsts = [min(group, key=lambda job: job.order) for group in largest_first[:MOST_GROUPS]]
        of_pool = self._of_the_pool(schedd, firsts) if firsts else []
        of_jobs = [ANALYSIS.of(job.id, host=schedd, subject=repr(_group(job))) for job in firsts]
        left_out = [ANALYSIS.of(host=schedd)] if len(groups) > MOST_GROUPS else []
        self._runner.keep_only((self, schedd), [*of_pool, *of_jobs, *left_out])
        for question in left_out:
            self._runner.skip(question, f"only the {MOST_GROUPS} largest of {len(groups):,} groups were analysed")
        for question in of_pool:
            self._runner.ask(question)
        if not any(map(self._runner.is_out, of_pool)):
            take = partial(self._take, schedd, firsts)
            for question in of_jobs:
                self._runner.ask(question, take)

    def _of_the_pool(self, schedd: str, jobs: list[Job]) -> list[Question[Any]]:
        """What an analysis is read against."""
        host = schedd.rpartition("@")[2]
        questions: list[Question[Any]] = [LARGEST_SLOTS.of(host=host), NEGOTIATORS.of(host=host)]
        has_negotiator = whatever_came(self._runner.replies.to(NEGOTIATORS.of(host=host)), [])
        if has_negotiator and any(limits_in(job.ad.text("ConcurrencyLimits")) for job in jobs):
            questions.append(LIMITS.of(host=host))
        return questions

    def _take(self, schedd: str, jobs: list[Job], reply: Reply[str]) -> None:
        host, replies = schedd.rpartition("@")[2], self._runner.replies
        largest = whatever_came(replies.to(LARGEST_SLOTS.of(host=host)), {})
        config = whatever_came(replies.to(LIMITS.of(host=host)), "")
        negotiators = replies.to(NEGOTIATORS.of(host=host))
        remarks = [NO_NEGOTIATOR] if largest and isinstance(negotiators, Answered) and not negotiators.value else []
        analyses = parse_analyses(whatever_came(reply, ""), largest)
        for job in jobs:
            if analysis := analyses.get(job.id):
                limits = limits_in(job.ad.text("ConcurrencyLimits"))
                knobs = filter(None, (knob_of(limit, config) for limit in limits))
                text = "\n".join([analysis.text, *map(str, knobs), *remarks])
                self._analyses[_group(job)] = analysis._replace(text=text)

    def _tell(self, job: Job) -> None:
        analysis = self._analyses.get(_group(job))
        if job.dossier and job.dossier.analysis is not analysis:
            job.dossier.analysis = analysis
            self._intake.amended(job.dossier)


def _waits_for_a_slot(job: Job) -> bool:
    return job.state == "idle" and status_of(job.ad) == "idle" and job.ad.number("JobUniverse") not in _NEEDS_NO_SLOT


def _group(job: Job) -> Group:
    """The schedd numbers a group only once it has been to the negotiator, and forgets the number after an edit."""
    ad = job.ad
    requests = (ad.text(f"Request{name}") for name in RESOURCES)
    return job.schedd, job.owner, ad.text("AutoClusterId") or f"cluster {ad.text('ClusterId')}", *requests
