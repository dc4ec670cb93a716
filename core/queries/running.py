"""What is asked about jobs that are running."""

from __future__ import annotations

from typing import NamedTuple

from condortop.core.queries.query import PACE, FileQuery, Query
from condortop.parsers.tools.classad import cells_of, parse_table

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
"""A slot's screen draws against these where no schedd tells a job's request."""

_REQUEST_COLUMNS = ("ClusterId", "ProcId", "int(RequestCpus)", "int(RequestMemory)")


def _requests(output: str) -> dict[str, tuple[int, int]]:
    """Cores and bytes, by job id."""
    return {
        f"{cluster}.{proc}": (int(cpus), int(memory) << 20)
        for cluster, proc, cpus, memory in cells_of(output, len(_REQUEST_COLUMNS))
        if all(cell.isdecimal() and len(cell) < 16 for cell in (cpus, memory))
    }


REQUESTS = Query(
    what="what running jobs requested",
    command=("condor_q", "-allusers", "-af:t", *_REQUEST_COLUMNS, "-constraint"),
    options=lambda arguments: [" || ".join(_is_job(id) for ids in arguments for id in ids)],
    parse=_requests,
    daemon="schedd",
    pace=10 * PACE,
    soonest=10,
)
"""Of the jobs with these ids. A slot's view reads no job's ad."""


def _is_job(id: str) -> str:
    cluster, proc = map(int, id.split("."))
    return f"(ClusterId == {cluster} && ProcId == {proc})"


RUNNING_OUTPUT = FileQuery(what="a running job's output", pace=2)


class SlotUse(NamedTuple):
    """A claimed slot's last report of its job. Times are on the machine's clock, and what is not known is None."""

    name: str
    job: str
    """Its GlobalJobId."""
    state: str
    activity: str
    entered: int | None
    reported: int | None
    job_began: int | None
    cpus: int | None
    millicores: int | None
    """In use over the last few seconds."""
    memory: int | None
    memory_used: int | None
    """Both in MB. The use is the peak so far."""
    disk: int | None
    disk_used: int | None
    """Both in KB."""
    processes: int | None
    max_vacate_time: int | None


_USE_WORDS = ("Name", "GlobalJobId", "State", "Activity")
_USE_NUMBERS = (
    *("EnteredCurrentActivity", "MyCurrentTime", "JobStart", "Cpus", "CpusUsage * 1000", "Memory", "MemoryUsage"),
    *("Disk", "DiskUsage", "NumPids", "MachineMaxVacateTime"),
)
_USE_COLUMNS = (*_USE_WORDS, *(f"int({number})" for number in _USE_NUMBERS))
_MOST = 2000


def _uses(output: str) -> list[SlotUse]:
    def use(cells: list[str]) -> SlotUse:
        name, job, state, activity, *numbers = cells
        known = (int(number) if number.isdecimal() and len(number) < 16 else None for number in numbers)
        return SlotUse(name, job, state, activity, *known)

    return [use(list(row.values())) for row in parse_table(output, _USE_COLUMNS)]


SLOT_USE = Query(
    what="what running jobs use",
    command=("condor_status", "-limit", str(_MOST), "-af:t", *_USE_COLUMNS, "-constraint"),
    parse=_uses,
    daemon="collector",
    pace=2 * PACE,
    soonest=2 * PACE,
    most=_MOST,
)

_EXECUTING = "JobStatus == 2 && JobCurrentStartExecutingDate >= JobCurrentStartDate && TransferringOutput =!= true"
EXECUTING = Query(
    what="which jobs have finished their transfers",
    command=("condor_q", "-allusers", "-limit", str(_MOST), "-af", "GlobalJobId", "-constraint"),
    options=lambda arguments: [f"({arguments[0][0]}) && {_EXECUTING}"],
    parse=lambda output: frozenset(output.split()),
    daemon="schedd",
    pace=2 * PACE,
    soonest=2 * PACE,
    most=_MOST,
)
"""Of the jobs that meet a constraint, those whose own program should be running."""

STARTD_KNOBS = Query(
    what="a machine's policy",
    command=("condor_config_val", "-startd", "-name"),
    parse=str.splitlines,
    pace=10 * PACE,
)
"""After the machine come the knobs. There is a line for each."""
