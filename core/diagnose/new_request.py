"""What jobs should ask for, going by what their clusters' jobs used."""

from __future__ import annotations

import math
from typing import Literal, NamedTuple

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.usage import used_and_asked
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.wording import size
from condortop.parsers.labels import cluster_label

Resource = Literal["Memory", "Disk"]
_RESOURCES: dict[str, Resource] = {"RequestMemory": "Memory", "RequestDisk": "Disk"}
_UNITS_IN_A_MB = {"Memory": 1, "Disk": 1024}
HEADROOM = 1.25


class NewRequest(NamedTuple):
    edit: tuple[str, str]
    """The attribute and its value, for condor_qedit."""
    advice: str


def new_request(group: list[Cause], case: Case) -> NewRequest | None:
    """A job that was stopped at its limit needs an unknown amount more, so its request is at least doubled."""
    attribute = next((cause.edit[0] for cause in group if cause.edit and cause.edit[0] in _RESOURCES), None)
    if not attribute:
        return None
    resource, clusters = _RESOURCES[attribute], {cluster_label(cause.label) for cause in group}
    jobs = [job for job in case.jobs if cluster_label(job.label) in clusters]
    used = [_megabytes(run, resource)[0] for job in jobs for run in job.attempts]
    limits = [_megabytes(cause.attempt, resource)[1] for cause in group if cause.attempt]
    used += [cause.peak_memory for cause in group]
    limits += [cause.memory_limit for cause in group]
    peak = max(used, default=0)
    if not peak:
        return None
    megabytes = enough_for(peak, at_least=2 * max(limits, default=0))
    whose = "the cluster" if len(clusters) == 1 else "these clusters"
    who = "It used" if len(jobs) <= 1 else f"The {len(jobs):,} jobs of {whose} used"
    advice = f"{who} up to {size(peak * 2**20)}, so try {submit_line(resource, megabytes)}."
    return NewRequest((attribute, str(megabytes * _UNITS_IN_A_MB[resource])), advice)


def enough_for(peak: float, at_least: float = 0) -> int:
    """A request with some room above the peak. All are in MB."""
    megabytes = math.ceil(max(HEADROOM * peak, at_least))
    return megabytes + -megabytes % 1024 if megabytes > 2048 else megabytes


def submit_line(resource: Resource, megabytes: int) -> str:
    amount = f"{megabytes}MB" if megabytes % 1024 else f"{megabytes // 1024}GB"
    return f"`request_{resource.lower()} = {amount}`"


def _megabytes(attempt: Attempt, resource: Resource) -> list[float]:
    """Used and requested, or 0."""
    return [(amount or 0) / _UNITS_IN_A_MB[resource] for amount in used_and_asked(attempt, resource)]
