"""The order of the pool's problems: what still holds before what is over, and the pool's faults before users' own."""

from __future__ import annotations

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import OF_WAITING
from condortop.core.diagnose.finding import ERROR, INFO, Finding
from condortop.core.diagnose.kind import owner_can_fix

STILL_GOING = 15 * 60
"""A fault that recurs is taken to be over once it has not done so for this long."""
_ONE_OCCASION = 60
"""Seconds. What befell many jobs within so long happened once, and is over after as long again."""


def most_urgent_first(findings: list[Finding], case: Case) -> list[Finding]:
    """Within each class the order given is kept, which is worst first."""
    waiting = {job.label: job for job in case.jobs if job.state in ("held", "idle")}

    def urgency(finding: Finding) -> tuple[bool, bool, bool, bool]:
        holds = finding.lasting or finding.since is not None
        holds = holds or any(_keeps_waiting(finding, waiting[label]) for label in finding.jobs if label in waiting)
        goes_on = holds or _goes_on(finding, case)
        return finding.severity == INFO, not goes_on, owner_can_fix(finding.kind), not finding.hosts

    return sorted(_without_repeats(findings, case), key=urgency)


def _keeps_waiting(finding: Finding, job: Job) -> bool:
    """A job that was evicted is idle too, but only waits for its next slot."""
    if finding.kind in OF_WAITING or not job.attempts:
        return True
    return job.state == "held" and finding.time >= job.attempts[-1].seen


def _goes_on(finding: Finding, case: Case) -> bool:
    of_the_pool, ago = not owner_can_fix(finding.kind), case.now - finding.time
    if of_the_pool and (not finding.time or finding.host in case.excerpts):
        return True  # without a time, or in lines that someone chose, it cannot be said to be over
    times = [case.model.clocks.time(record) for record in finding.evidence if record.time]
    recurs = finding.count > 1 and finding.time - min(times, default=finding.time) > _ONE_OCCASION
    if recurs or (of_the_pool and finding.severity == ERROR):
        return ago < STILL_GOING
    return of_the_pool and ago < _ONE_OCCASION


def _without_repeats(findings: list[Finding], case: Case) -> list[Finding]:
    """A node's finding that quotes an error says all that the error's own finding would.

    Both stay for an excerpt, which may not tell how the node stands now.
    """
    quoted = {
        finding.evidence[0]
        for finding in findings
        if finding.hosts and finding.evidence and finding.host not in case.excerpts
        if not finding.evidence_only_dates_it
    }
    return [finding for finding in findings if finding.hosts or quoted.isdisjoint(finding.evidence[:1])]
