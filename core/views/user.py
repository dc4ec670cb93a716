"""The view of one user's jobs: all that are in a queue, and those that ended lately."""

from __future__ import annotations

import math
import time
from collections.abc import Iterator
from dataclasses import dataclass

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case, JobsCase
from condortop.core.diagnose.cause import listed, quote
from condortop.core.fetch.queries.ad_search import JobQuery
from condortop.core.host import OK
from condortop.core.need import Logs, Need, Time
from condortop.core.queries.idle import SUBMIT_REQUIREMENTS
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.schedd import MOST_ADS
from condortop.core.scope import UserScope
from condortop.core.snapshot import Snapshot
from condortop.core.views import missing_lines
from condortop.core.views.many import ManyJobsSnapshot, summed_up
from condortop.core.views.rows import host_rows
from condortop.core.views.tracing import TracingView
from condortop.core.views.view import shows
from condortop.parsers.address import host_in
from condortop.parsers.record import NEGOTIATOR, SCHED
from condortop.parsers.stamps import DAY
from condortop.parsers.user_input.selectors import JobSelector, job_selector

MOST_TRACED = 100
"""So many jobs are looked up in the logs of live hosts. The others are known by their ads."""
_WITHOUT_THE_QUEUE = (
    f"The queue was not asked, so this counts only jobs that the logs name, and at most {MOST_TRACED}. "
    "They do not name most idle jobs."
)
_IN_THE_QUEUE = ("idle", "running", "held")


@dataclass(frozen=True, kw_only=True)
class UserSnapshot(ManyJobsSnapshot):
    scope: UserScope

    @property
    def title(self) -> str:
        return f"User {self.scope}"

    def saved_as(self) -> dict[str, str]:
        return {"user": self.scope.user}


class UserCase(JobsCase):
    scope: UserScope

    @property
    def user(self) -> str:
        return self.scope.user

    def covers(self, time: float) -> bool:
        """The window chooses the jobs. One that is still held is explained, however long ago that began."""
        return True


@shows(UserScope)
class UserView(TracingView):
    scope: UserScope
    most_jobs = 2 * MOST_ADS

    def prepare(self) -> None:
        super().prepare()
        any_live = self.has_live_host or self.session.collector
        self._since = self.scope.since or ((self.scope.until or time.time()) - DAY if any_live else 0)
        self._traced_ids: dict[str, JobSelector] = {}

    def job_queries(self) -> Iterator[JobQuery]:
        # Given a bare name, condor_history tries `-since` only on that user's ads, and so may read to the end.
        for schedd in self.schedds():
            yield JobQuery(constraint=f'Owner == "{self.scope.user}"', since=self._since, schedd=schedd)

    def selectors(self) -> list[JobSelector]:
        return list(self._traced_ids.values())

    def needs(self, case: Case) -> Iterator[Need]:
        for name, host in self.hosts.items():
            if not host.live:
                yield from (Need(log.origin, most=None) for log in host.logs.values())
            elif not self._has_ads:
                yield Need(Logs(SCHED, name), Time(self._since), texts=(f" for {self.scope.user}",), most=MOST_TRACED)
                yield Need(Logs(NEGOTIATOR, name), Time(self._since), texts=(f" {self.scope.user}@",), most=MOST_TRACED)

    @property
    def _has_ads(self) -> bool:
        return self.asks and bool(self.schedds())

    def select(self) -> list[Job]:
        jobs = [job for job in self.model.jobs() if job.owner == self.scope.user and self._is_in_view(job)]
        if len(self._traced_ids) < MOST_TRACED and self.has_live_host:
            worth_it = [job for job in jobs if not job.dossier or (job.attempts and not job.untroubled)]
            worth_it.sort(key=lambda job: -job.last)
            for job in worth_it:
                if len(self._traced_ids) < MOST_TRACED:
                    self._traced_ids.setdefault(job.id, job_selector(job.id))
        return sorted(jobs, key=lambda job: job.order)

    def _is_in_view(self, job: Job) -> bool:
        if not any(self._was_named(part.schedd) for part in job.parts) and self._has_named_a_schedd():
            return False  # the logs of a node, or of a schedd that a job led to, also hold other access points' jobs
        began_in_time = not self.scope.until or job.first <= self.scope.until
        return began_in_time and (job.state in _IN_THE_QUEUE or job.last >= self._since)

    def _was_named(self, schedd: str) -> bool:
        host = host_in(schedd)
        return host in self.hosts and host not in self.session.from_logs

    def _has_named_a_schedd(self) -> bool:
        return any(host.submits and self._was_named(name) for name, host in self.hosts.items())

    def advance(self) -> bool:
        """The ads say which jobs to look up in the logs, so the past is not read until they have come."""
        done = super().advance() and (self.ready or not self.awaits_replies)
        nodes = self._running_on()
        interval = max(5, len(nodes) / 4) if self.follow else math.inf
        listed = [self.session.poll_processes(name, interval) for name in nodes]
        return done and (self.ready or all(listed))

    def _running_on(self) -> list[str]:
        """Processes are tied to a job by its StarterLog, so only those that were looked up there count."""
        runs = (job.attempts[-1] for job in self.jobs if job.attempts)
        names = {
            run.host for run in runs if run.outcome in ("running", "removed") and run.starter_pid and not run.reaped
        }
        return sorted(name for name in names if name in self.hosts and self.hosts[name].status == OK)

    def snapshot(self) -> Snapshot:
        self.jobs = self.select()
        case = UserCase(self.model, self.scope, self.jobs, self.now(), processes=self.processes(self._running_on()))
        fields = self.common_fields()
        if not self._has_ads and any(host.live and host.submits for host in self.hosts.values()):
            fields["notes"].append(_WITHOUT_THE_QUEUE)
        refusals = self._submit_requirements(case) if not self.jobs else ""
        findings = self.diagnose(case)
        return UserSnapshot(
            **fields,
            **summed_up(case, findings, self.terms),
            window=self._window(),
            hosts=host_rows(self, [], case.now),
            missing=self._missing() + refusals if self.ready and not self.jobs and not findings else "",
        )

    def _window(self) -> str:
        if not self._has_ads:
            return missing_lines.window(self, "the logs of the last 24 hours" if self._since else None)
        return f"the queue, and jobs that ended {missing_lines.window(self, 'in the last 24 hours')}"

    def _submit_requirements(self, case: Case) -> str:
        """The schedd logs nothing of a job that it refuses, so all that can be told is what it would refuse."""
        rules = [
            f"{case.host_name(schedd) or 'the schedd'} requires `{quote(expression)}` (SUBMIT_REQUIREMENT_{name})"
            for schedd, host in self.hosts.items()
            if host.submits and host.live
            for name, expression in whatever_came(
                case.ask(SUBMIT_REQUIREMENTS.of(host=schedd, listed=False)), {}
            ).items()
        ]
        return f" A job that is refused at submission leaves no trace, and {listed(rules)}." if rules else ""

    def _missing(self) -> str:
        if not any(host.submits or not host.live for host in self.hosts.values()):
            return f"No access point is among the sources; add the one that {self.scope} submits from."
        if any(each.counts_jobs for each in self.model.replies.unchecked):
            return f"No job of {self.scope} was found in what could be read."
        return f"No job of {self.scope} was found; check the name, or look further back with --since."
