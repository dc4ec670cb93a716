"""The collector's slot ads: what the pool itself believes of its nodes."""

from __future__ import annotations

from typing import NamedTuple

from condortop.parsers.address import split_slot
from condortop.parsers.classad import parse_table

_BROKEN = 'isString(SlotBrokenReason) ? replaceAll("[[:space:]]+", SlotBrokenReason, " ") : ""'
"""The reason holds tabs and line breaks, which would break the table."""
_START = "Start =?= false ? unparse(Start) : undefined"
_COLUMNS = (
    *("Name", "Machine", "State", "Activity", "EnteredCurrentActivity", "GlobalJobId", "RemoteOwner", "DynamicSlot"),
    *("LastHeardFrom", "Draining", "DrainReason", "LastDrainStartTime", _BROKEN, _START),
)
QUERY = ("condor_status", "-af:t", *_COLUMNS)


class SlotAd(NamedTuple):
    machine: str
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


class Census(NamedTuple):
    """One answer of a collector."""

    collector: str
    """COLLECTOR_HOST of the host that asked. Empty for `--pool`, which speaks for every host."""
    asked: float
    ads: list[SlotAd]


def slot_ads(text: str) -> list[SlotAd]:
    """From what `QUERY` prints."""
    return [
        SlotAd(
            machine=row["Machine"],
            slot=split_slot(row["Name"])[0],
            state=row["State"],
            activity=row["Activity"],
            entered=_time(row["EnteredCurrentActivity"]),
            global_job_id=row["GlobalJobId"],
            owner=row["RemoteOwner"].partition("@")[0],
            dynamic=row["DynamicSlot"] == "true",
            heard=_time(row["LastHeardFrom"]),
            draining=row["Draining"] == "true",
            drain_reason=row["DrainReason"],
            drain_began=_time(row["LastDrainStartTime"]),
            broken_reason=row[_BROKEN],
            false_start=row[_START],
        )
        for row in parse_table(text, _COLUMNS)
    ]


def _time(text: str) -> float | None:
    return float(text) if text.isdecimal() and len(text) <= 10 else None
