"""What the screens ask about jobs that are running."""

from __future__ import annotations

from condortop.core.queries.query import FileQuery, Query
from condortop.parsers.tools.classad import parse_table

_COLUMNS = ("Name", "GlobalJobId", "Cpus", "Memory")


def _sizes(output: str) -> dict[tuple[str, str], tuple[int, int]]:
    """Cores and bytes, by a slot's name and its job's id."""
    return {
        (row["Name"].partition("@")[0], ids[1]): (int(row["Cpus"]), int(row["Memory"]) << 20)
        for row in parse_table(output, _COLUMNS)
        if len(ids := row["GlobalJobId"].split("#")) == 3 and row["Cpus"].isdecimal() and row["Memory"].isdecimal()
    }


SLOT_SIZES = Query(
    what="the slots' cores and memory",
    command=("condor_status", "-af:t", *_COLUMNS),
    parse=_sizes,
    daemon="collector",
    pace=10,
)
"""A slot's screen draws against these, as its view reads no job's ad."""

RUNNING_OUTPUT = FileQuery(what="a running job's output", pace=2)
