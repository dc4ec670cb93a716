"""The collector's slot ads: what the pool itself believes of its nodes."""

from __future__ import annotations

import re
from collections import Counter
from typing import NamedTuple

from condortop.parsers.address import split_slot, startd_name, user_in
from condortop.parsers.tools.classad import number_in, parse_table
from condortop.parsers.tools.job_ad import is_a_jobs_attribute

_BROKEN = 'isString(SlotBrokenReason) ? replaceAll("[[:space:]]+", SlotBrokenReason, " ") : ""'
"""The reason holds tabs and line breaks, which would break the table."""
_START = "Start =?= false ? unparse(Start) : undefined"
_JOB_ATTRIBUTES = "Start =?= false ? unresolved(Start) : undefined"
_MB = 1 << 20
_STRICT = r"\s*(?:[=!]=|[<>]=?)\s"
_COLUMNS = (
    *("Name", "Machine", "State", "Activity", "EnteredCurrentActivity", "GlobalJobId", "RemoteOwner", "DynamicSlot"),
    *("LastHeardFrom", "Draining", "DrainReason", "LastDrainStartTime", _BROKEN, _START, _JOB_ATTRIBUTES),
    *("AccountingGroup", "Cpus", "Memory", "CpusUsage", "MemoryUsage"),
)
QUERY = ("condor_status", "-af:t", *_COLUMNS)


class SlotAd(NamedTuple):
    machine: str
    """Where it has several startds, such as pilots, the startd's whole name."""
    slot: str
    state: str
    activity: str
    entered: float | None
    """When it entered its activity, on its host's clock."""
    global_job_id: str
    owner: str
    dynamic: bool
    heard: float | None
    """When the collector last had an update of it."""
    draining: bool
    drain_reason: str
    drain_began: float | None
    broken_reason: str
    false_start: str
    """Its START expression, if that is false whatever the job."""
    doubtful_start: str = ""
    """Its START expression, if that is false for want of attributes that a job or the machine might define."""
    start_lacks: tuple[str, ...] = ()
    """Those attributes."""
    submitter: str = ""
    """Who is charged for it, if not the owner. It has no domain."""
    cpus: int | None = None
    memory: int | None = None
    cpus_used: float | None = None
    memory_used: int | None = None
    """In bytes, as `memory` is. It is the job's peak so far."""


class Census(NamedTuple):
    """One answer of a collector."""

    collector: str
    """COLLECTOR_HOST of the host that asked. Empty for `--pool`, which speaks for every host."""
    asked: float
    ads: list[SlotAd]


def slot_ads(text: str) -> list[SlotAd]:
    """From what `QUERY` prints."""
    rows = parse_table(text, _COLUMNS)
    startds = Counter(machine for machine, _ in {(row["Machine"], startd_name(row["Name"])) for row in rows})

    def holder(row: dict[str, str]) -> str:
        name = startd_name(row["Name"]) if startds[row["Machine"]] > 1 else ""
        return f"{name}@{row['Machine']}" if name else row["Machine"]

    return [
        SlotAd(
            machine=holder(row),
            slot=split_slot(row["Name"])[0],
            state=row["State"],
            activity=row["Activity"],
            entered=_time(row["EnteredCurrentActivity"]),
            global_job_id=row["GlobalJobId"],
            owner=user_in(row["RemoteOwner"]),
            dynamic=row["DynamicSlot"] == "true",
            heard=_time(row["LastHeardFrom"]),
            draining=row["Draining"] == "true",
            drain_reason=row["DrainReason"],
            drain_began=_time(row["LastDrainStartTime"]),
            broken_reason=row[_BROKEN],
            false_start=row[_START] if _is_false_for_any_job(row[_START], row[_JOB_ATTRIBUTES]) else "",
            doubtful_start=row[_START] if row[_JOB_ATTRIBUTES] else "",
            start_lacks=unscoped(row[_JOB_ATTRIBUTES], row[_START]),
            submitter=user_in(row["AccountingGroup"]),
            cpus=_amount(row["Cpus"]),
            memory=_amount(row["Memory"], _MB),
            cpus_used=number_in(row["CpusUsage"]),
            memory_used=_amount(row["MemoryUsage"], _MB),
        )
        for row in rows
    ]


def _is_false_for_any_job(start: str, job_attributes: str) -> bool:
    """The collector evaluates START with no job. `TARGET.Owner =?= "x"` is then false too, but `==` is undefined."""
    if start.lower() == "false":
        return True
    if job_attributes == "error":  # a version without unresolved()
        return False
    if job_attributes and re.search(r"\w\(|\?|\) is", start):
        return False
    for name in filter(None, job_attributes.split(",")):
        uses = re.findall(rf"(?i)\b{re.escape(name)}\b({_STRICT})?", start)
        if not uses or not all(uses):
            return False
    return True


def unscoped(names: str, expression: str) -> tuple[str, ...]:
    """Of what `unresolved()` gives, the names that are not plainly a job's."""
    return tuple(
        name
        for name in filter(None, names.split(","))
        if not is_a_jobs_attribute(name) and re.search(rf"(?i)(?<!TARGET\.)\b{re.escape(name)}\b", expression)
    )


def _amount(text: str, unit: int = 1) -> int | None:
    return int(text) * unit if text.isdecimal() and len(text) <= 10 else None


def _time(text: str) -> float | None:
    return float(text) if text.isdecimal() and len(text) <= 10 else None
