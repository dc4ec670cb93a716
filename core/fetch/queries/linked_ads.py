"""The ads of the ids that the jobs in view lead to, each asked of its own schedd."""

from __future__ import annotations

from collections.abc import Collection

from condortop.core.correlate.hops.walk import same_machine
from condortop.core.correlate.job import Job
from condortop.core.fetch.queries.ad_search import JobQuery
from condortop.core.fetch.queries.far_schedds import FarSchedds
from condortop.core.fetch.queries.intake import FEW_JOBS
from condortop.core.fetch.queries.job_ads import JobAds
from condortop.core.sources.runner import Runner
from condortop.parsers.tools.job_ad import date
from condortop.parsers.user_input.selectors import JobSelector

_FIRST_COPY_SECONDS = 30
"""A job that waited longer for the first copy that is known may have had one before it."""


class LinkedAds:
    def __init__(self, runner: Runner, job_ads: JobAds) -> None:
        self._job_ads, self._far = job_ads, FarSchedds(runner, job_ads.intake)
        self._asked: set[tuple[str, JobSelector]] = set()
        self._searched_back: set[str] = set()

    def ask(self, jobs: list[Job], linked: Collection[JobSelector]) -> None:
        """Every schedd of a machine is asked, as an entry point's copies go to the one beside it."""
        for schedd in list(self._job_ads.schedds()):
            new = [each for each in linked if (schedd, each) not in self._asked and same_machine(each.schedd, schedd)]
            self._asked.update((schedd, each) for each in new)
            if new:
                ids = tuple(f"{each.cluster}.{each.proc}" for each in new)
                self._job_ads.search([JobQuery(ids=ids, schedd=schedd)])
        for job in jobs if len(jobs) <= FEW_JOBS else ():
            self._ask_for_earlier_copies(job)
        self._far.ask(jobs)

    def _ask_for_earlier_copies(self, job: Job) -> None:
        """RoutedToJobId holds only the latest."""
        for hop in job.hops:
            if hop.via != "router" or not hop.before or hop.before.label in self._searched_back:
                continue
            original = hop.before.job
            submitted, copied = date(original.ad, "QDate"), date(hop.job.ad, "QDate")
            if submitted and copied:
                self._searched_back.add(original.label)
                if copied - submitted > _FIRST_COPY_SECONDS:
                    constraint = f'RoutedFromJobId == "{original.id}"'
                    self._job_ads.search([JobQuery(constraint=constraint, since=submitted, schedd=hop.job.schedd)])
