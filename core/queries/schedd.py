"""What condor_q is asked. The host of each question is a schedd's label."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from itertools import pairwise

from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.classad import parse_ads, parse_table, parse_totals

MOST_ADS = 25_000
_MOST_RANGES = 4
LINK_COLUMNS = ("RoutedToJobId", "RoutedFromJobId", "GridJobId", "SubmitterGlobalJobId")
_STATUS_COLUMNS = (
    *("ClusterId", "ProcId", "JobStatus", "TotalSubmitProcs", "EnteredCurrentStatus", "GlobalJobId"),
    *LINK_COLUMNS,
)
_FACTORY_COLUMNS = ("JobMaterializePaused", "JobMaterializePauseReason")
_PROGRESS_COLUMNS = (
    *("TotalSubmitProcs", "JobMaterializeNextProcId", "JobMaterializePaused"),
    *("JobMaterializeLimit", "JobMaterializeMaxIdle"),
)

QUEUE = Query(
    what="the queue",
    command=("condor_q", "-allusers", "-limit", str(MOST_ADS), "-long"),
    parse=parse_ads,
    daemon="schedd",
    seconds=20,
    pace=PACE,
    soonest=3,
    most=MOST_ADS,
    counts_jobs=True,
    is_kept=False,
)
QUEUE_BRIEFLY = replace(QUEUE, seconds=6)
"""For a few jobs in a printed answer. A screen can wait longer, as it shows the logs meanwhile."""

TOTALS = Query(
    what="the queue's totals",
    command=("condor_q", "-allusers", "-limit", "1", "-totals"),
    parse=parse_totals,
    daemon="schedd",
    pace=PACE,
    counts_jobs=True,
)
"""The line for all users comes from the schedd's counters, so the limit spares it a pass over the queue."""

STATUSES = Query(
    what="the status of unfinished jobs",
    command=("condor_q", "-allusers", "-limit", str(MOST_ADS), "-af:t", *_STATUS_COLUMNS, "-constraint"),
    parse=partial(parse_table, attributes=_STATUS_COLUMNS),
    daemon="schedd",
    pace=PACE,
    most=MOST_ADS,
    is_kept=False,
)

REQUIREMENTS = Query(
    what="which idle jobs need a machine",
    command=("condor_q", "-allusers", "-af:t", "ClusterId", "ProcId", "unparse(Requirements)", "-constraint"),
    parse=partial(parse_table, attributes=("ClusterId", "ProcId", "Requirements")),
    daemon="schedd",
    pace=2 * PACE,
)

FACTORY = Query(
    what="the cluster's job factory",
    command=("condor_q", "-af:t", *_FACTORY_COLUMNS, "-factory"),
    parse=partial(parse_table, attributes=_FACTORY_COLUMNS),
    daemon="schedd",
    pace=PACE,
)

FACTORY_PROGRESS = replace(
    FACTORY,
    what="how far the cluster's job factory is",
    command=("condor_q", "-af:t", *_PROGRESS_COLUMNS, "-factory"),
    parse=partial(parse_table, attributes=_PROGRESS_COLUMNS),
)

ANALYSIS = Query(
    what="why idle jobs wait",
    command=("condor_q", "-allusers", "-better-analyze"),
    parse=str,
    seconds=20,
    pace=300,  # it fetches every slot's ad from the collector
    batch=50,
    is_kept=False,
)


def in_ranges(attribute: str, numbers: Iterable[int]) -> str:
    """A constraint that holds for these numbers and some between them.

    The schedd evaluates it on every job, and `member()` of 1,000 numbers costs a hundred times as much as a range.
    """
    ordered = sorted(set(numbers))
    widest = sorted(pairwise(ordered), key=lambda gap: gap[0] - gap[1])[: _MOST_RANGES - 1]
    ends = sorted([ordered[0], *(end for gap in widest if gap[1] - gap[0] > 1 for end in gap), ordered[-1]])
    ranges = zip(ends[::2], ends[1::2], strict=True)
    return " || ".join(f"{attribute} >= {first} && {attribute} <= {last}" for first, last in ranges)
