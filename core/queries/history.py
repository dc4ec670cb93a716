"""What condor_history is asked: the jobs that have left the queue, their epochs, and a startd's own runs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from condortop.core.queries.query import Query
from condortop.core.queries.schedd import MOST_ADS
from condortop.parsers.tools.classad import parse_ads
from condortop.parsers.tools.job_ad import ESSENTIAL

MOST_SCANNED = 50_000
"""The tool counts only the ads that it parses. Given an id, it skips the others without counting."""
_MOST_RUNS = 2000
_FOR_ADVICE = ("Args", "TransferInput", "TransferInputSizeMB", "TransferExecutable", "PreserveRelativePaths")
_PROJECTION = ("-long", "-attributes", ",".join((*ESSENTIAL, *_FOR_ADVICE)))

HISTORY = Query(
    what="the history",
    command=("condor_history", "-long"),
    parse=parse_ads,
    seconds=20,
    most=MOST_ADS,
    counts_jobs=True,
    is_kept=False,
)
HISTORY_BRIEFLY = replace(HISTORY, seconds=6)


def written_before(time: int) -> str:
    """For `-since`, which ends the whole scan at the first ad that meets it.

    A job with `leave_in_queue`, as is any spooled one, reaches the history up to days after its dates.
    """
    left_at_once = 'member(unparse(LeaveJobInQueue), {"", "false"})'
    return f"EnteredCurrentStatus < {time} && (JobFinishedHookDone ?: 0) < {time} && {left_at_once}"


def _of_epochs(jobs: Sequence[tuple[str, ...]]) -> list[str]:
    """Each job gives its id, how many of its runs are over, and its QDate."""
    ids, runs, submitted = zip(*jobs, strict=True)
    most = min(sum(map(int, runs)), _MOST_RUNS)
    return [*ids, *_PROJECTION, "-match", str(most), "-since", f"EpochWriteDate < {min(map(int, submitted))}"]


EPOCHS = Query(
    what="the ads of earlier attempts",
    command=("condor_history", "-scanlimit", str(MOST_SCANNED), "-epochs"),
    options=_of_epochs,
    parse=parse_ads,
    seconds=6,
    batch=200,
    most=_MOST_RUNS,
    plainer={"No Job Run Instance recordings": "JOB_EPOCH_HISTORY is not set there"},
    is_kept=False,
)

STARTD_HISTORY = Query(
    what="a startd's history",
    command=("condor_history", "-startd", *_PROJECTION, "-match", str(_MOST_RUNS), "-scanlimit", "5000"),
    parse=parse_ads,
    daemon="startd",
    seconds=6,
    most=_MOST_RUNS,
    is_kept=False,
)

_OF_A_PROGRAM = (
    *("ClusterId", "ProcId", "Owner", "Cmd", "JobCurrentStartDate", "CompletionDate", "LastRemoteHost"),
    *("ExitBySignal", "ExitCode", "ExitSignal", "JobSuccessExitCode"),
    *("Args", "Arguments", "TransferInput", "ContainerImage", "DockerImage"),
    *("RequestCpus", "RequestMemory", "RequestDisk", "RequestGPUs"),
)
SAME_PROGRAM = Query(
    what="earlier runs of the program",
    command=("condor_history", "-long", "-attributes", ",".join(_OF_A_PROGRAM), "-scanlimit", "10000"),
    parse=parse_ads,
    seconds=6,
)
