"""Which hosts and slots are marked as failing."""

from __future__ import annotations

from collections import defaultdict

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.finding import ERROR, Finding
from condortop.core.diagnose.kind import owner_can_fix
from condortop.core.rows import SlotRow
from condortop.parsers.address import user_in

Place = tuple[str, str]
"""A host, and one of its slots or ""."""
_FEWEST_FAILURES = 3


def failing_places(slots: list[SlotRow], findings: list[Finding]) -> frozenset[Place]:
    """Where at least half of the runs failed, leaving out those that failed by their job's own fault.

    One user's failures are not enough, unless a finding puts them down to that host.
    """
    of_the_pool = [finding for finding in findings if not (owner_can_fix(finding.kind) or finding.hosts)]
    suspects = {label for finding in of_the_pool for label in finding.jobs}
    convicted = {finding.host for finding in of_the_pool if finding.severity == ERROR and finding.jobs}
    runs_at: dict[Place, list[Attempt]] = defaultdict(list)
    for slot in slots:
        runs_at[slot.host, ""] += slot.runs
        runs_at[slot.host, slot.name] = slot.runs

    def is_failing(host: str, runs: list[Attempt]) -> bool:
        runs = [run for run in runs if not run.failed or run.label in suspects]
        failed = [run for run in runs if run.failed]
        if len(failed) < max(_FEWEST_FAILURES, len(runs) / 2):
            return False
        return host in convicted or len({user_in(run.owner) for run in failed if run.owner}) > 1

    return frozenset(place for place, runs in runs_at.items() if is_failing(place[0], runs))
