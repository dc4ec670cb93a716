"""How an execute machine is set up. All but its free space can be asked from any host of the pool."""

from __future__ import annotations

from dataclasses import replace
from itertools import pairwise

from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.classad import cells_of, number_in, parse_ads
from condortop.parsers.tools.config_dump import one_a_line, parse_knobs

_SELDOM = 10 * PACE
_MOST_CLOSED = 2000

STARTD_CONFIG = Query(
    what="the startd's configuration",
    command=("condor_config_val", "-startd", "-summary", "-name"),
    tidy=one_a_line,
    parse=parse_knobs,
    plainer={"Can't find address for startd": "the collector did not list it"},
    seconds=20,
    pace=_SELDOM,
)
"""What the running startd has from its files. Each knob costs a connection, so `-dump` would make over a thousand.

Macros are not expanded, so one other LOG is one difference and not forty.
"""

ONE_SLOT = Query(
    what="the attributes of a slot",
    command=("condor_status", "-long", "-limit", "1", "-constraint"),
    parse=parse_ads,
    pace=_SELDOM,
)

CLOSED_SLOTS = Query(
    what="the values behind START",
    command=(
        *("condor_status", "-long", "-limit", str(_MOST_CLOSED), "-constraint"),
        'Start =?= false && DynamicSlot =!= true && (State == "Owner" || State == "Unclaimed")',
    ),
    parse=parse_ads,
    seconds=20,
    pace=2 * PACE,
    most=_MOST_CLOSED,
)


def _free_bytes(output: str) -> int | None:
    """The columns are counted from the percentage, as a name may hold spaces."""
    cells = output.partition("\n")[2].split()
    free = next((before for before, cell in pairwise(cells) if cell.endswith("%")), "")
    return int(free) << 10 if free.isdecimal() else None


FREE_SPACE = Query(what="the free space under EXECUTE", command=("df", "-Pk"), parse=_free_bytes, pace=2 * PACE)
"""A slot's TotalDisk is what was free when its startd started, unless STARTD_RECOMPUTE_DISK_FREE is set."""
SPOOL_SPACE = replace(FREE_SPACE, what="the free space under SPOOL")
FULL_DISK = 1 << 20
"""Free bytes, in which hardly a job's files fit."""

WITHOUT_DISK = Query(
    what="which machines offer no disk",
    command=("condor_status", "-af", "Machine", "-constraint", "TotalDisk < 1024 && DynamicSlot =!= true"),
    parse=lambda output: frozenset(output.split()),
    pace=2 * PACE,
)

TOTALS = Query(
    what="the machines' cores and memory",
    command=(
        "condor_status",
        "-af:t",
        "Machine",
        "TotalCpus",
        "TotalMemory",
        "-constraint",
        "SlotID == 1 && DynamicSlot =!= true",
    ),
    parse=lambda output: {
        machine: {"NUM_CPUS": number_in(cpus), "MEMORY": number_in(memory)}
        for machine, cpus, memory in cells_of(output, 3)
    },
    pace=4 * PACE,
)
"""By machine, under the names of the knobs that set them."""
