"""What is asked about a job that another schedd, a route or another pool may take."""

from __future__ import annotations

import re
from dataclasses import replace

from condortop.core.queries.history import HISTORY_BRIEFLY
from condortop.core.queries.query import PACE, Query
from condortop.core.queries.schedd import ANALYSIS, MOST_ADS, QUEUE_BRIEFLY
from condortop.parsers.tools.routes import requirements_of_routes

_PLAIN = re.compile(r"\w[\w.@-]{0,254}(?::\d{1,5})?", re.A)

# A far schedd that is silent is a finding about the job, and not a source that failed.
FAR_QUEUE = replace(QUEUE_BRIEFLY, daemon="", counts_jobs=False)
FAR_HISTORY = replace(HISTORY_BRIEFLY, counts_jobs=False)
FAR_ANALYSIS = replace(ANALYSIS, batch=1)

FLOCKED_ANALYSIS = replace(ANALYSIS, what="the slots of a pool that jobs flock to", batch=1, is_kept=True)

ROUTES = Query(
    what="the job router's routes",
    command=("condor_config_val", "-dump", "JOB_ROUTER_ROUTE"),
    parse=requirements_of_routes,
    pace=300,
)


def _by_job(output: str) -> dict[str, list[str]]:
    rows = (line.split("\t") for line in output.splitlines())
    return {row[0]: row[1:] for row in rows}


ROUTES_FITTING = Query(
    what="which routes the jobs fit",
    command=("condor_q", "-allusers", "-limit", str(MOST_ADS)),
    parse=_by_job,
    pace=PACE,
    most=MOST_ADS,
)
"""Its arguments are a job or a cluster, `-af:jt`, and each route's requirements."""


def options_to_reach(schedd: str, pool: str) -> tuple[str, ...]:
    """The options that point a tool at a schedd. Empty if a name, which a job's owner wrote, is not a plain one."""
    if not _PLAIN.fullmatch(schedd) or (pool and not _PLAIN.fullmatch(pool)):
        return ()
    return ("-name", schedd, "-pool", pool) if pool else ("-name", schedd)
