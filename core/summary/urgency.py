"""The order of the pool's problems: what still holds before what is over, and the pool's faults before users' own."""

from __future__ import annotations

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.kind import owner_can_fix

STILL_GOING = 15 * 60
"""A fault of the pool is taken to be over once it has not recurred for this long."""


def most_urgent_first(findings: list[Finding], case: Case) -> list[Finding]:
    """Within each class the order given is kept, which is worst first."""
    waiting = {job.label for job in case.jobs if job.state in ("held", "idle")}

    def urgency(finding: Finding) -> tuple[bool, bool, bool, bool]:
        users_own = owner_can_fix(finding.kind)
        goes_on = finding.lasting or not waiting.isdisjoint(finding.jobs)
        if not users_own and not goes_on:
            # A finding without a time, or in lines that someone chose, cannot be said to be over.
            goes_on = not finding.time or finding.host in case.excerpts or case.now - finding.time < STILL_GOING
        return finding.severity == INFO, not goes_on, users_own, not finding.hosts

    return sorted(_without_repeats(findings, case), key=urgency)


def _without_repeats(findings: list[Finding], case: Case) -> list[Finding]:
    """A node's finding that quotes an error says all that the error's own finding would.

    Both stay for an excerpt, which may not tell how the node stands now.
    """
    quoted = {
        finding.evidence[0]
        for finding in findings
        if finding.hosts and finding.evidence and finding.host not in case.excerpts
    }
    return [finding for finding in findings if finding.hosts or quoted.isdisjoint(finding.evidence[:1])]
