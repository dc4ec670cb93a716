"""What few events have and few readers ask for, so it is not parsed with every event."""

from __future__ import annotations

import re
from typing import Literal

from condortop.parsers.record import Record

TransferStep = Literal["input-started", "input-finished", "output-started", "output-finished"]
_STEPS: dict[str, TransferStep] = {
    "Started transferring input": "input-started",
    "Finished transferring input": "input-finished",
    "Started transferring output": "output-started",
    "Finished transferring output": "output-finished",
    # In XML and JSON (FileTransferEventType in condor_event.h).
    "2": "input-started",
    "3": "input-finished",
    "5": "output-started",
    "6": "output-finished",
}
_STEP = re.compile(r'((?:Started|Finished) transferring \w+put)|"Type"(?:><i>|: *)(\d)')
_NODE = re.compile(r'(?:DAG Node: |DAGNodeName(?:"><s>|": *"| = "))([^\s"<]+)')
_NUMBER = r"(\d{1,15}(?:\.\d{1,20})?(?:[eE][-+]?\d\d?)?)"
_CPU_TIMES = r"(Usr \d{1,9} \d\d:\d\d:\d\d, Sys \d{1,9} \d\d:\d\d:\d\d)"
_RUN_USAGE = re.compile(rf'{_CPU_TIMES} +- +Run Remote Usage|"RunRemoteUsage"(?:><s>|: *"){_CPU_TIMES}')


def transfer_step(event: Record) -> TransferStep | None:
    found = _STEP.search(event.rest) if event.kind == "transfer" else None
    return _STEPS.get(found[1] or found[2]) if found else None


def dag_node(event: Record) -> str:
    """The node that DAGMan names when it submits a job, and when the job's POST script ends."""
    found = _NODE.search(event.text) if event.is_a("submitted", "post-script") else None
    return found[1] if found else ""


def used_and_requested(event: Record, resource: Literal["Memory", "Disk"]) -> tuple[int | None, int | None]:
    """From the table at the end of a run. Memory is in MB and disk in KB."""
    if row := re.search(rf"(?m)^\s*{resource} \(\w+\) +: +{_NUMBER} +{_NUMBER} +\d", event.text):
        return int(float(row[1])), int(float(row[2]))
    return _attribute(event, f"{resource}Usage"), _attribute(event, f"Request{resource}")


def busy_and_requested(event: Record, resource: Literal["Cpus", "GPUs"]) -> tuple[float | None, int | None]:
    """From the same table: how many were busy on average. Often that is blank, and it alone has a fraction."""
    row = re.search(rf"(?mi)^\s*{resource}(?: \(Average\))? +: +(?:(\d{{1,9}}\.\d+|0) +)?(\d{{1,9}}) +\d", event.text)
    if row:
        return float(row[1]) if row[1] else None, int(row[2])
    return _fraction(event, f"{resource}(?:Average)?Usage"), _attribute(event, f"Request{resource}")


def cpu_seconds(event: Record) -> int | None:
    """User and system time of this run."""
    found = _RUN_USAGE.search(event.text)
    if not found:
        return None
    numbers = map(int, re.findall(r"\d+", found[1] or found[2]))
    return sum(number * unit for number, unit in zip(numbers, (86400, 3600, 60, 1) * 2, strict=True))


def _attribute(event: Record, name: str) -> int | None:
    value = _fraction(event, name)
    return None if value is None else int(value)


def _fraction(event: Record, name: str) -> float | None:
    found = re.search(rf'"{name}"(?:><[ir]>|: *){_NUMBER}', event.text, re.I)
    return float(found[1]) if found else None
