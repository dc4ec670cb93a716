"""What an attempt used, against what the job asked for."""

from __future__ import annotations

from typing import Literal, NamedTuple

from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.span import last_of
from condortop.core.wording import plural, size
from condortop.parsers.logs.event_details import busy_and_requested, cpu_seconds, transfer_step, used_and_requested
from condortop.parsers.record import Record
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import memory_used

_KB, _MB = 1 << 10, 1 << 20


class Usage(NamedTuple):
    """Sizes are in bytes. What no evidence gives is None."""

    memory: int | None = None
    memory_requested: int | None = None
    disk: int | None = None
    disk_requested: int | None = None
    checkpoints: int | None = None
    cpus_requested: int | None = None
    cpu_seconds: int | None = None
    """None while it runs, as the ad's figure is minutes old."""
    gpus: float | None = None
    """How many were busy, on average."""
    gpus_requested: int | None = None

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


def usage_of(job: Job, index: int) -> Usage:
    attempt = job.attempts[index]
    if not (attempt.events or attempt.ad_run or attempt.startd_run):
        return Usage()
    memory, memory_asked = used_and_asked(attempt, "Memory")
    disk, disk_requested = used_and_asked(attempt, "Disk")
    if attempt.outcome == "running" and memory is None:
        disk = None  # until the starter's first report, DiskUsage is only condor_submit's estimate
    gpus, gpus_requested = _gpus(attempt)
    return Usage(
        memory=_in_bytes(memory, _MB),
        memory_requested=_in_bytes(memory_asked, _MB),
        disk=_in_bytes(disk, _KB),
        disk_requested=_in_bytes(disk_requested, _KB),
        checkpoints=_checkpoints(job, index),
        cpus_requested=cpus_requested(attempt),
        cpu_seconds=_cpu_seconds(attempt),
        gpus=gpus,
        gpus_requested=gpus_requested,
    )


def memory_requested(attempt: Attempt) -> int | None:
    """In bytes."""
    return _in_bytes(used_and_asked(attempt, "Memory")[1], _MB)


def cpus_requested(attempt: Attempt) -> int | None:
    event = _last_event(attempt)
    return (event and busy_and_requested(event, "Cpus")[1]) or attempt.ad.number("RequestCpus")


def _last_event(attempt: Attempt) -> Record | None:
    return last_of(attempt.events, "terminated", "evicted")


def _ads_with_usage(attempt: Attempt) -> list[Ad]:
    """An attempt that never got to run has only what an earlier one left in the ad."""
    runs = filter(None, (attempt.ad_run, attempt.startd_run))
    return [run.ad for run in runs if run.date("JobCurrentStartExecutingDate") or run.ad.number("JobPid")]


def _cpu_seconds(attempt: Attempt) -> int | None:
    if (event := _last_event(attempt)) and (seconds := cpu_seconds(event)) is not None:
        return seconds
    for ad in _ads_with_usage(attempt) if attempt.outcome != "running" else ():
        if (user := ad.number("RemoteUserCpu")) is not None:
            return user + (ad.number("RemoteSysCpu") or 0)
    return None


def _gpus(attempt: Attempt) -> tuple[float | None, int | None]:
    event = _last_event(attempt)
    used, requested = busy_and_requested(event, "GPUs") if event else (None, None)
    in_ads = [ad.real(name) for ad in _ads_with_usage(attempt) for name in ("GPUsAverageUsage", "GPUsUsage")]
    used = next((each for each in (used, *in_ads) if each is not None), None)
    return used, attempt.ad.number("RequestGPUs") if requested is None else requested


def _in_bytes(amount: int | None, unit: int) -> int | None:
    return None if amount is None else amount * unit


def used_and_asked(attempt: Attempt, name: Literal["Memory", "Disk"]) -> tuple[int | None, int | None]:
    """Memory is in MB, and disk in KB."""
    event = _last_event(attempt)
    used, requested = used_and_requested(event, name) if event else (None, None)
    for ad in _ads_with_usage(attempt):
        if used is None:
            used = memory_used(ad) if name == "Memory" else ad.number("DiskUsage")
    for run in filter(None, (attempt.ad_run, attempt.startd_run)):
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
