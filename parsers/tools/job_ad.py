"""The attributes of a job's ad that condortop reads. No other is asked for or kept, so no environment ever is."""

from __future__ import annotations

import re
import time
from typing import Literal

from condortop.parsers.codes import hold_text, signal_text
from condortop.parsers.tools.classad import Ad

# fmt: off
ESSENTIAL = (
    # Which job it is.
    "ClusterId", "ProcId", "GlobalJobId", "Owner", "OsUser", "QDate", "JobUniverse", "TotalSubmitProcs",
    "DAGManJobId", "DAGNodeName", "AutoClusterId",
    # The jobs that it came from or that carry it on, and the pool that it flocked to.
    "GridResource", "GridJobId", "GridJobStatus", "GridResourceUnavailableTime", "SubmitterGlobalJobId",
    "RoutedToJobId", "RoutedFromJobId", "RouteName", "RemotePool", "LastRemotePool",
    # Its files.
    "Iwd", "Cmd", "Err", "MATCH_EXP_Err", "Out", "MATCH_EXP_Out", "UserLog", "DAGManNodesLog",
    # Where it stands, and why.
    "JobStatus", "EnteredCurrentStatus", "CompletionDate", "HoldReason", "HoldReasonCode", "HoldReasonSubCode",
    "LastHoldReason", "LastHoldReasonCode", "LastHoldReasonSubCode", "RemoveReason", "VacateReason",
    "VacateReasonCode", "VacateReasonSubCode", "LastVacateTime", "ExitBySignal", "ExitCode", "ExitSignal",
    "JobSuccessExitCode", "LastRejMatchReason", "ConcurrencyLimits", "DeferralTime", "DeferralWindow",
    # Its last run.
    "LastMatchTime", "FirstJobMatchDate", "NumJobStarts",
    "NumShadowStarts", "RemoteHost", "LastRemoteHost", "JobCurrentStartDate", "LastRemoteWallClockTime",
    "JobCurrentStartTransferInputDate", "JobCurrentFinishTransferInputDate", "JobCurrentStartExecutingDate",
    "JobCurrentStartTransferOutputDate", "JobCurrentFinishTransferOutputDate",
    "CheckpointNumber", "MachineAttrGLIDEIN_Site0", "JOB_GLIDEIN_Site",
    # What it asked for and used.
    "RequestCpus", "RequestGPUs", "RequestMemory", "RequestDisk", "MemoryUsage", "ResidentSetSize", "DiskUsage",
    # Only in an epoch ad, and only in a startd's.
    "EpochAdType", "EpochWriteDate", "RunInstanceID", "StarterExitStatus", "BadputCausedByDraining", "JobPid",
)
OF_MANY_JOBS = (
    *ESSENTIAL,
    "AccountingGroup", "RemoteUserCpu", "RemoteSysCpu", "CpusUsage", "MemoryProvisioned", "DiskProvisioned",
    "TotalSuspensions", "LastSuspensionTime", "TransferringInput", "TransferringOutput", "NumHolds", "ReleaseReason",
    "StageInFinish", "StageOutFinish", "ShouldTransferFiles", "ContainerImage", "DockerImage",
    "DAG_NodesTotal", "DAG_NodesDone", "DAG_NodesFailed", "Scheduler", "MinHosts",
    "DAG_AdUpdateTime", "DAG_NodesReady", "DAG_NodesPrerun", "DAG_NodesPostrun",
)
"""Asked for also when there are thousands of jobs. An anonymized bundle keeps the essential ones."""
ATTRIBUTES = (
    *OF_MANY_JOBS,
    "JobBatchName", "Args", "Arguments", "TransferInput", "TransferOutput",
    "WhenToTransferOutput", "TransferInputSizeMB", "BytesRecvd", "BytesSent",
    "Requirements", "Rank", "JobPrio", "AcctGroup", "PeriodicHold", "PeriodicRelease", "PeriodicRemove", "OnExitHold",
    "OnExitRemove", "JobMaxRetries", "AllowedJobDuration", "AllowedExecuteDuration", "JobLeaseDuration",
    "DeferralPrepTime", "LeaveJobInQueue", "NumHoldsByReason", "NumVacates", "NumVacatesByReason",
    "LastRejMatchTime", "JobStartDate", "RemoteWallClockTime", "GPUsAverageUsage", "GPUsUsage", "CondorVersion",
    "GPUsMinCapability", "GPUsMaxCapability", "GPUsMinMemory",
    "PreserveRelativePaths", "TransferExecutable", "TransferQueued",
)
# fmt: on
_KNOWN = {name.lower(): name for name in ATTRIBUTES}

Status = Literal["idle", "running", "removed", "completed", "held"]
_STATUSES: dict[int | None, Status] = {
    1: "idle",
    2: "running",
    3: "removed",
    4: "completed",
    5: "held",
    6: "running",  # transferring output
    7: "running",  # suspended
}
SCHEDULER_UNIVERSE, GRID_UNIVERSE, LOCAL_UNIVERSE = 7, 9, 12
_STATUS_NAMES = dict(enumerate(("Idle", "Running", "Removed", "Completed", "Held", "Sending output", "Suspended"), 1))
_UNIVERSES = {5: "Vanilla", 7: "Scheduler", 9: "Grid", 10: "Java", 11: "Parallel", 12: "Local", 13: "VM"}
_TIMES = (
    *("EnteredCurrentStatus", "LastVacateTime", "LastRejMatchTime", "LastSuspensionTime", "DeferralTime"),
    "GridResourceUnavailableTime",
)
_UNITS = {
    **dict.fromkeys(("RequestMemory", "MemoryUsage", "MemoryProvisioned"), "MB"),
    **dict.fromkeys(("RequestDisk", "DiskUsage", "DiskProvisioned", "ResidentSetSize"), "KB"),
    **dict.fromkeys(("JobLeaseDuration", "AllowedJobDuration", "AllowedExecuteDuration"), "s"),
}


def known_part(ad: Ad) -> Ad:
    """Its names are spelt as above, whatever their case was. All ads share them, which saves half the memory."""
    return Ad({known: value for name, value in ad.attributes.items() if (known := _KNOWN.get(name.lower()))})


def is_a_jobs_attribute(name: str) -> bool:
    return name.lower() in _KNOWN


def id_of(ad: Ad) -> str:
    """Empty for an ad that is no job's."""
    cluster, proc = ad.number("ClusterId"), ad.number("ProcId")
    if cluster is None or proc is None or min(cluster, proc) < 0:
        return ""
    return f"{cluster}.{proc}"


def waits_for_a_slot(ad: Ad) -> bool:
    needs_none = (SCHEDULER_UNIVERSE, GRID_UNIVERSE, LOCAL_UNIVERSE)
    return status_of(ad) == "idle" and ad.number("JobUniverse") not in needs_none and not ad.text("RoutedToJobId")


def status_of(ad: Ad) -> Status | None:
    return _STATUSES.get(ad.number("JobStatus"))


def date(ad: Ad, name: str) -> int:
    """0 if it is not set. HTCondor writes 0 or -1 for what has not happened."""
    seconds = ad.number(name) or 0
    return seconds if 0 < seconds < 1e10 else 0


def in_words(name: str, value: str) -> str:
    """A value as `Ad.text` gives it, with codes and dates spelled out."""
    if not re.fullmatch(r"-?[0-9]{1,15}", value):
        return value
    number = int(value)
    if name == "JobStatus":
        return _STATUS_NAMES.get(number, value)
    if name == "JobUniverse":
        return _UNIVERSES.get(number, value)
    if name.endswith("ReasonCode"):
        return hold_text(number)
    if name == "ExitSignal":
        return signal_text(number)
    if name.endswith("Date") or name in _TIMES:
        return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(number)) if 0 < number < 1e10 else "never"
    return f"{number:,} {_UNITS[name]}" if name in _UNITS else value


def memory_used(ad: Ad) -> int | None:
    """In MB. MemoryUsage is nearly always an expression that rounds ResidentSetSize up."""
    given, resident = ad.number("MemoryUsage"), ad.number("ResidentSetSize")
    if given is None and resident is not None:
        return (resident + 1023) // 1024
    return given
