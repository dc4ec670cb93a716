"""How many jobs each user has. Both queries read counters, so neither costs a pass over the queue."""

from __future__ import annotations

from typing import NamedTuple

from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.classad import cells_of, number_in


class Queued(NamedTuple):
    user: str
    """With its domain. A submitter's name begins with its accounting group, if it has one."""
    schedd: str
    running: int
    idle: int
    held: int


def _queued(output: str) -> list[Queued]:
    rows = []
    for user, schedd, *cells in cells_of(output, 5):
        counts = [int(count) for count in map(number_in, cells) if count is not None]
        if user and len(counts) == len(cells):
            rows.append(Queued(user, schedd, *counts))
    return rows


OWNERS = Query(
    what="each user's jobs",
    command=(
        *("condor_qusers", "-af:t", "User", "undefined"),
        *(f"Num{state} + (NumScheduler{state} ?: 0)" for state in ("Running", "Idle", "Held")),
    ),
    parse=_queued,
    pace=PACE,
)
"""Of one schedd, at this moment. Older versions lack the tool."""

SUBMITTERS = Query(
    what="each submitter's jobs",
    command=(
        *("condor_status", "-submitters", "-af:t", "Name", "ScheddName"),
        *("RunningJobs + (FlockedJobs ?: 0)", "IdleJobs", "HeldJobs"),
    ),
    parse=_queued,
    pace=PACE,
)
"""Of every schedd in the pool, as it last told the collector."""
