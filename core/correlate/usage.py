"""What an attempt used, against what the job asked for."""

from __future__ import annotations

from typing import Literal, NamedTuple

from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.span import last_of
from condortop.core.wording import plural, size
from condortop.parsers.logs.event_details import transfer_step, used_and_requested
from condortop.parsers.tools.job_ad import memory_used

_KB, _MB = 1 << 10, 1 << 20


class Usage(NamedTuple):
    """Sizes are in bytes. What no evidence gives is None."""

    memory: int | None
    memory_requested: int | None
    disk: int | None
    disk_requested: int | None
    checkpoints: int | None

    def words(self) -> str:
        """Such as `memory 1.2G of 2.0G, disk 15K of 1.0M, 3 checkpoints`."""
        parts = []
        for name, used, requested in (
            ("memory", self.memory, self.memory_requested),
            ("disk", self.disk, self.disk_requested),
        ):
            if used is not None:
                parts.append(f"{name} {size(used)} of {size(requested)}" if requested else f"{name} {size(used)}")
        if self.checkpoints:
            parts.append(plural(self.checkpoints, "checkpoint"))
        return ", ".join(parts)


_UNKNOWN = Usage(None, None, None, None, None)


def usage_of(job: Job, index: int) -> Usage:
    attempt = job.attempts[index]
    if not (attempt.events or attempt.ad_run or attempt.startd_run):
        return _UNKNOWN
    memory, memory_requested = _resource(attempt, "Memory")
    disk, disk_requested = _resource(attempt, "Disk")
    return Usage(
        memory=_in_bytes(memory, _MB),
        memory_requested=_in_bytes(memory_requested, _MB),
        disk=_in_bytes(disk, _KB),
        disk_requested=_in_bytes(disk_requested, _KB),
        checkpoints=_checkpoints(job, index),
    )


def _in_bytes(amount: int | None, unit: int) -> int | None:
    return None if amount is None else amount * unit


def _resource(attempt: Attempt, name: Literal["Memory", "Disk"]) -> tuple[int | None, int | None]:
    event = last_of(attempt.events, "terminated", "evicted")
    used, requested = used_and_requested(event, name) if event else (None, None)
    for run in attempt.ad_run, attempt.startd_run:
        if not run:
            continue
        # An attempt that never got to run has only what an earlier one left in the ad.
        if used is None and (run.date("JobCurrentStartExecutingDate") or run.ad.number("JobPid")):
            used = memory_used(run.ad) if name == "Memory" else run.ad.number("DiskUsage")
        if requested is None:
            requested = run.ad.number(f"Request{name}")
    return used, requested


def _checkpoints(job: Job, index: int) -> int | None:
    attempt = job.attempts[index]
    so_far = _checkpoints_so_far(attempt)
    before = _checkpoints_so_far(job.attempts[index - 1]) if index else 0
    is_first = (attempt.ad.number("NumShadowStarts") or 1) == 1
    if so_far == 0 or (so_far and before is not None and (index or is_first)):
        return max(so_far - (before or 0), 0)
    steps = [transfer_step(event) for event in attempt.events]
    if not any(steps):
        return None
    # The event log calls a checkpoint an output transfer. After the job's exit, the last one is its real output.
    sent_output = attempt.outcome in ("exited", "signalled", "held")
    return max(steps.count("output-finished") - sent_output, 0)


def _checkpoints_so_far(attempt: Attempt) -> int | None:
    if not attempt.ad_run:
        return None
    last_number = attempt.ad.number("CheckpointNumber")
    return 0 if last_number is None else last_number + 1
