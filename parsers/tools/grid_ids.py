"""What `GridResource`, `GridJobId` and `GlobalJobId` hold (src/condor_gridmanager/condorjob.cpp, infnbatchjob.cpp)."""

from __future__ import annotations

import re
from typing import NamedTuple

from condortop.parsers.labels import JOB_ID

_CONDOR = re.compile(rf"(?i)condor (\S{{1,255}}) (\S{{1,255}}) ({JOB_ID})")
_BATCH = re.compile(r"(?i)batch (\w{1,40}) \S{1,400} (?:\S{1,400}/)?([\w.-]{1,100})")
_GLOBAL_ID = re.compile(rf"([^#\s]{{1,255}})#({JOB_ID})#\d+")


class GridJob(NamedTuple):
    """A job at a grid resource."""

    id: str
    schedd: str = ""
    pool: str = ""
    batch_system: str = ""
    """Such as `slurm`, where the job is no schedd's."""


def grid_job(grid_job_id: str) -> GridJob | None:
    """None for other kinds of resource, and until the resource has given the job an id."""
    if found := _CONDOR.fullmatch(grid_job_id):
        return GridJob(found[3], schedd=found[1], pool=found[2])
    if found := _BATCH.fullmatch(grid_job_id):
        return GridJob(found[2], batch_system=found[1].lower())
    return None


def resource_name(grid_resource: str) -> str:
    """What GridmanagerLog calls it: the schedd, the batch system or the service's address."""
    words = grid_resource.split()
    return words[1] if len(words) > 1 else grid_resource


def global_job(global_job_id: str) -> GridJob | None:
    found = _GLOBAL_ID.fullmatch(global_job_id)
    return GridJob(found[2], schedd=found[1]) if found else None


def local_id(text: str) -> str:
    """The text if it is a job's id, as in `RoutedToJobId`; else empty."""
    return text if re.fullmatch(JOB_ID, text) else ""
