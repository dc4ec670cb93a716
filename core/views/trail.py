"""Where the trail of a job that was handed on ends."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from condortop.core.correlate.job import Hop, Job
from condortop.core.correlate.model import Model
from condortop.core.diagnose.cause import listed
from condortop.core.evidence.span import Role, first_of
from condortop.core.host import OK, Host
from condortop.parsers.address import host_in, short
from condortop.parsers.record import GRIDMANAGER


def where_trails_end(jobs: list[Job], hosts: Mapping[str, Host]) -> Iterator[str]:
    """For the ids of which only a link was read, or nothing but what the execute side says."""
    by_schedd: dict[str, list[Hop]] = {}
    for hop in (hop for job in jobs for hop in job.hops):
        if not hop.job.spans and not any(attempt.submit_side for attempt in hop.job.attempts):
            by_schedd.setdefault(hop.job.schedd, []).append(hop)
    for schedd, hops in by_schedd.items():
        ids, name = listed(hop.job.id for hop in hops), short(schedd)
        host = hosts.get(host_in(schedd))
        if hops[0].batch_system:
            yield f"The trail ends at {name} job {ids}. Only that batch system knows more of it."
            if name == "slurm" and any(hop.before and hop.before.job.state == "completed" for hop in hops):
                yield "A job that Slurm ends at its time limit is reported as exiting with 0. `sacct` tells them apart."
        elif not host:
            yield f"The trail ends at job {ids} of {name}, which is not among the sources."
        elif host.status != OK:
            yield f"The trail ends at job {ids} of {name}, which could not be read."
        else:
            yield (
                f"The trail ends at job {ids}" + ("" if host.loose else f" of {name}") + ": no line or ad tells of it."
            )


def unlinked_grid_jobs(jobs: list[Job], model: Model) -> Iterator[str]:
    """GridmanagerLog does not give the far id, so the job there cannot be told to be the same."""
    if not any(origin.kind == GRIDMANAGER for origin in model.readers):
        return
    schedds = {job.schedd for job in jobs}
    alone = (job for job in jobs if not job.hops and not job.dossier and not job.marks(Role.EVENTS))
    if len(schedds) > 1 and (ids := [job.id for job in alone if first_of(job.marks(Role.REMARKS), "grid-found")]):
        yield (
            f"No event log or ad gives the far id of grid {'job' if len(ids) == 1 else 'jobs'} {listed(ids, 5)}, so "
            "a copy on another schedd counts as a job of its own."
        )
