"""What only HTCondor's own tools can say. Each is asked once, with a time limit, and nothing depends on an answer."""

from __future__ import annotations

from collections.abc import Callable

from condortop.core.snapshot import Answer
from condortop.core.sources.peer import Peer
from condortop.parsers.classad import parse_ad
from condortop.parsers.secrets import mask
from condortop.remote.frames import Reply

SLOT_ATTRIBUTES = ("Name", "Machine", "State", "Activity", "EnteredCurrentActivity", "GlobalJobId", "RemoteOwner")
SLOTS = ["condor_status", "-af:t", *SLOT_ATTRIBUTES]
TOTALS = ["condor_q", "-allusers", "-totals"]
JOB_STATES = {"1": "idle", "2": "running", "3": "removed", "4": "completed", "5": "held"}
_JOB_ATTRIBUTES = (
    "JobStatus,Owner,HoldReason,HoldReasonCode,HoldReasonSubCode,LastHoldReason,RemoveReason,VacateReason,"
    "LastRejMatchReason,ExitCode,ExitSignal,NumJobStarts,NumShadowStarts,RemoteHost,LastRemoteHost,"
    "RequestCpus,RequestMemory,RequestDisk,MemoryUsage,Requirements"
)
_MOST_OUTPUT = 64 << 20
_JOB_SECONDS = 15


def run(peer: Peer, argv: list[str], seconds: float, then: Callable[[str, str], None]) -> None:
    """`then` gets the output and the error."""

    parts: list[str] = []

    def answered(frame: Reply, _: bytes) -> None:
        if frame["type"] == "done":
            parts.append(frame.get("output", ""))
            if not frame.get("goes_on"):
                then(mask("".join(parts)), frame.get("error") or "")

    peer.request("run", answered, argv=argv, seconds=seconds, most=_MOST_OUTPUT)


def ask_about(peer: Peer, schedd: str, job_id: str, then: Callable[[Answer], None]) -> None:
    answer = Answer(f"{schedd}#{job_id}", pending=False)
    named = ["-name", schedd.partition("@")[0] + "@"] if "@" in schedd else []
    ad_of_job = [*named, job_id, "-long", "-attributes", _JOB_ATTRIBUTES]

    def queued(output: str, error: str) -> None:
        answer.ad, answer.error, answer.source = parse_ad(output), error, "condor_q"
        if not answer.ad:  # the history is a file, so it answers while the schedd is down
            run(peer, ["condor_history", "-limit", "1", *ad_of_job], _JOB_SECONDS, finished)
        elif answer.ad.get("JobStatus") == "1":
            run(peer, ["condor_q", *named, job_id, "-better-analyze"], _JOB_SECONDS, analyzed)
        else:
            then(answer)

    def finished(output: str, error: str) -> None:
        answer.ad, answer.source = parse_ad(output), "condor_history"
        answer.error = "" if answer.ad else answer.error or error or "it is neither in the queue nor in the history"
        then(answer)

    def analyzed(output: str, error: str) -> None:
        answer.analysis, answer.error = output.strip(), error
        then(answer)

    run(peer, ["condor_q", *ad_of_job], _JOB_SECONDS, queued)
