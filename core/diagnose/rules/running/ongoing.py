"""Causes that still hold, as one finding for all the jobs that have the same."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.grouping import finding_of
from condortop.core.diagnose.sentence import ByCount

HOLDS, USES = ByCount("holds", "hold"), ByCount("uses", "use")


class OngoingCause(NamedTuple):
    job: Job
    run: Attempt | None
    cause: Cause
    since: float | None
    """None where it is not known when it began."""


def findings_of(ongoing: Iterable[OngoingCause], case: Case) -> Iterator[Finding]:
    """Causes are alike if they have one head, severity and signature."""
    alike: dict[Hashable, list[OngoingCause]] = defaultdict(list)
    for each in ongoing:
        alike[each.cause.head, each.cause.severity, each.cause.signature].append(each)
    for group in alike.values():
        causes = [
            replace(cause, attempt=run, label=job.label, time=since or job.last) for job, run, cause, since in group
        ]
        finding = finding_of(causes, case)
        finding.lasting, finding.since = True, min(filter(None, (each.since for each in group)), default=None)
        finding.time = min(cause.time for cause in causes)
        finding.about = causes[0].gist, causes[0].signature
        finding.explains = [each.run for each in group if each.run]
        yield finding
