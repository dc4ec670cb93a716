"""What one job's own evidence says of the jobs before and after it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from condortop.core.correlate.job import Job, Via
from condortop.core.evidence.span import Role, all_of
from condortop.parsers.record import Record
from condortop.parsers.shapes.shape import Shape
from condortop.parsers.tools.grid_ids import GridJob, global_job, grid_job, local_id

_IN_AN_AD = Shape("job-ad", "", "the job's ad")


class Link(NamedTuple):
    via: Via
    other: GridJob
    """The job at the other end. The router names no schedd."""
    witness: Record
    route: str = ""


def onward(job: Job) -> Iterator[Link]:
    """To the jobs that carry it on. Logs name every one of them, and an ad only the latest."""
    for record in all_of(job.marks(Role.EVENTS), "grid-submitted"):
        if there := grid_job(record.get("grid_id")):
            yield Link("grid", there, record)
    for record in job.marks(Role.REMARKS):
        if copy := record.get("copy"):
            yield Link("router", GridJob(copy), record, record.get("route"))
    if there := grid_job(job.ad.text("GridJobId")):
        yield Link("grid", there, quoted(job, "GridJobId"))
    if copy := local_id(job.ad.text("RoutedToJobId")):
        yield Link("router", GridJob(copy), quoted(job, "RoutedToJobId"))


def backward(job: Job) -> Link | None:
    """To the job that it carries on. A routed copy also has its original's SubmitterGlobalJobId."""
    if original := local_id(job.ad.text("RoutedFromJobId")):
        witness = quoted(job, "RoutedFromJobId", "RouteName")
        return Link("router", GridJob(original), witness, job.ad.text("RouteName"))
    if submitter := global_job(job.ad.text("SubmitterGlobalJobId")):
        return Link("grid", submitter, quoted(job, "SubmitterGlobalJobId"))
    return None


def quoted(job: Job, *attributes: str) -> Record:
    """Some attributes of the ad of a job that has one, as evidence."""
    assert job.dossier
    text = job.ad.lines(*attributes)
    message = f"the ad of {job.id}: {'; '.join(text.splitlines())}"
    return replace(job.dossier.job_ad or job.dossier.last, rest=text, shape=_IN_AN_AD, given={"message": message})
