"""What the collector is asked when a requirement or START may name an attribute that nothing defines."""

from __future__ import annotations

from typing import NamedTuple

from condortop.core.queries.idle import MOST_SLOTS
from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.classad import cells_of


class Start(NamedTuple):
    machine: str
    expression: str
    unresolved: str
    """The names in it that the slot does not define, with commas between. Empty unless it is false without them."""


STARTS = Query(
    what="the START of the slots that refuse the job",
    command=(
        *("condor_status", "-limit", str(MOST_SLOTS), "-af:t", "Machine", "unparse(Start)"),
        *('Start =?= false && unparse(Requirements) != "false" ? unresolved(Start) : ""', "-constraint"),
    ),
    parse=lambda output: [Start(*cells) for cells in cells_of(output, 3)],
    seconds=10,
    pace=2 * PACE,
    most=MOST_SLOTS,
)

_MOST_ASKED = 10
MACHINES_WHERE = Query(
    what="which machines lack an attribute",
    command=("condor_status", "-limit", str(_MOST_ASKED), "-af", "Machine", "-constraint"),
    parse=str.split,
    pace=2 * PACE,
    most=_MOST_ASKED,
)
