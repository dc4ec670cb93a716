"""The ids that the jobs in view lead to: those of their chains, and of the pilots in which they ran."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.hops import pilots
from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.leads import BANNER
from condortop.core.evidence.starter import StarterLeads
from condortop.core.need import Logs, Need, Time, before
from condortop.parsers.address import host_in
from condortop.parsers.record import EVENT, STARTER
from condortop.parsers.user_input.selectors import JobSelector, job_selector

MOST_LINKED = 400
_MOST_PILOTS = 20
_STOPS = ("ShutdownGraceful all jobs", "ShutdownFast all jobs")


class LinkedJobs:
    """It only grows, as a job that is found may take the place of a link that led to it."""

    def __init__(self) -> None:
        self.selectors: dict[JobSelector, None] = {}
        self.ids: set[str] = set()
        """Of the chains alone. A pilot's lines are not its payload's."""
        self.left_out = False
        """Whether there were too many to follow."""

    def take(self, jobs: list[Job]) -> bool:
        """True if a chain has a new id. Jobs that went wrong come first."""
        before = len(self.ids)
        for job in sorted((job for job in jobs if job.hops), key=lambda job: job.untroubled):
            for hop in job.hops:
                if hop.label != job.label and not hop.batch_system and self._add(hop.job.schedd, hop.job.id):
                    self.ids.add(hop.job.id)
        for payload in _payloads(jobs):
            if payload.pilot:
                self._add(payload.pilot.schedd, payload.pilot.job)
            for original in payload.pilots_originals if payload.failed else ():
                self._add(original.schedd, original.id)
        return len(self.ids) > before

    def _add(self, schedd: str, job_id: str) -> bool:
        selector = job_selector(job_id)._replace(schedd=schedd)
        if selector not in self.selectors and len(self.selectors) >= MOST_LINKED:
            self.left_out = True
            return False
        self.selectors[selector] = None
        return True


def _payloads(jobs: list[Job]) -> list[Attempt]:
    payloads = [attempt for job in jobs for attempt in job.attempts if attempt.startd_name]
    return sorted(payloads, key=lambda attempt: (attempt.untroubled, -attempt.seen))[:_MOST_PILOTS]


def lines_of_pilots(jobs: list[Job]) -> Iterator[Need]:
    """Those that name the job whose process or sandbox a pilot is."""
    for payload in _payloads(jobs):
        if payload.host and (pid := pilots.job_pid(payload)):
            yield Need(Logs(STARTER, payload.host), texts=(f"Create_Process succeeded, pid={pid}",), context=True)
        if payload.host and (pid := pilots.starter_pid(payload)):
            yield Need(Logs(STARTER, payload.host), texts=(f"/dir_{pid}",), context=True)
            yield Need(Logs(EVENT), texts=(f"/dir_{pid}",), context=True)
        elif payload.host and payload.end and pilots.job_pid(payload) and pilots.may_have_lost_its_pilot(payload):
            running_then, end = before(Time(payload.seen), BANNER), Time(payload.end + 2 * pilots.SAME_END)
            yield Need(Logs(STARTER, payload.host), running_then, end, (*StarterLeads.outline, *_STOPS))


def next_schedds(jobs: list[Job]) -> dict[str, str]:
    """The hosts of the schedds that jobs came from or went to, and of their pilots, each with the job's own host."""
    of_pilots = {each.pilot.schedd: each.schedd for each in _payloads(jobs) if each.pilot and each.failed}
    for each in _payloads(jobs):
        of_pilots |= {original.schedd: each.schedd for original in each.pilots_originals if each.failed}
    return {host_in(there): host_in(here) for there, here in of_pilots.items() if there} | {
        host_in(hop.job.schedd): host_in(job.schedd)
        for job in jobs
        for hop in job.hops
        if not hop.batch_system and hop.job.schedd != job.schedd
    }
