"""The lines that a screen folds away until the user asks for them.

Only what is listed here is folded, so a message that condortop does not know always shows.
"""

from __future__ import annotations

import re
from functools import cache

from condortop.parsers.record import DAGMAN, EVENT, SCHED, SHADOW, START, STARTER, Record

# Each pattern is matched at the start of a message. These are written for every run, and say nothing of how it went.
_SET_UP = {
    SCHED: (r"Starting add_shadow_birthdate", r"job_transforms for \S+ \d+ considered, 0 applied"),
    SHADOW: (
        r"LIMIT_DIRECTORY_ACCESS",
        r"Not entering transfer queue",
        r"Transfer exit info: Success = True",
        r"(?:LastJobLeaseRenewal|JobLeaseDuration): ",
    ),
    START: (
        r"Got universe ",
        r"Received final job ClassAd update",
        r"Could not read job ClassAd update from starter, assuming final_update",
        r"State change: (?:claiming|claim-activation) protocol successful",
        r"State change: (?:IS_OWNER is false|No preempting claim, returning to owner|starter exited)",
        r"\s*Cpus: [\d.]+, Memory: ",
    ),
    STARTER: (
        r"Communicating with shadow ",
        r"Submitting machine is ",
        r"setting the orig job ",
        r"Chirp config summary",
        r"Initialized IO Proxy",
        r"Done setting resource limits",
        r"Set filetransfer runtime ads",
        r"Not entering transfer queue",
        r"Transfer exit info: Success = True",
        r"Job [\d.]+ set to execute immediately",
        r"(?:IWD|Input file|Output file|Error file): ",
        r"Renice expr ",
        r"Requesting guidance from the shadow",
        r"Received the following guidance: '(?:StartJob|CarryOn)'",
        r"(?:Starting job|Carrying on) (?:as guided|according to guidance)",
        r"Returning from Starter::JobReaper",
        r"All jobs have exited",
    ),
}
# Ordinary steps that another of the job's lines tells too. They are news in a slot's own story.
_TOLD_TWICE = {
    DAGMAN: (r"Event: ULOG_(?:SUBMIT|EXECUTE|IMAGE_SIZE|FILE_TRANSFER|JOB_TERMINATED) ",),
    EVENT: (r"(?:Started|Finished) transferring (?:input|output) files", r"Image size of job updated"),
    SCHED: (r"match \(.{1,500}\) out of jobs",),
    SHADOW: (
        r"Initializing a \w+ shadow",
        r"Switching to new job ",
        r"File transfer completed successfully",
        r"Sending DEACTIVATE_CLAIM_JOB_DONE",
        r"Reporting job exit reason 100 ",
        r"\*{4} condor_shadow .{1,80} EXITING WITH STATUS (?:100|115)$",
        r"Attempting to locate disconnected starter",
    ),
    START: (
        r"Request accepted",
        r"New dSlot ",
        r"Slot \S+ no longer needed",
        r"Got activate_claim request",
        r"Changing state: (?:Owner|Unclaimed|Matched) -> (?:Unclaimed|Matched|Claimed|Delete)",
        r"Changing activity: (?:Idle -> Busy|Busy -> Idle|Busy -> Cleaning|Cleaning -> Idle)",
        r"Changing state and activity: Claimed/Idle -> Preempting/Vacating",
        r"Starter pid \d+ exited with status 0$",
    ),
    STARTER: (
        r"Starting a \w+ universe job",
        r"Running job as user ",
        r"Caught SIGTERM: ",
        r"\*{4} condor_starter .{1,80} EXITING WITH STATUS 0$",
    ),
}
# What D_FULLDEBUG adds to a shadow's or a starter's log at every step.
_TRACING = re.compile(
    r"[Ee]ntering |Leaving |Inside |[Ii]n \w+::|Updating Job Queue|Sent job ClassAd update|Copied machine ad|"
    r"Calling client FileTransfer|FILETRANSFER: \w+ file_command|FileTransfer(?::|::\w+) |REMAP: |ReliSock:|"
    r"(?:get|put)_file|(?:Sending|Received) GoAhead|DoUpload: (?:Output URL|Tag to use|sending file)|"
    r"SharedPortClient: sent|DaemonKeepAlive: |Completed DC_CHILDALIVE|(?:Reset our|Started) timer|Directory::|"
    r"JICShadow::(?:initIOProxy|transferOutput\(void)|RemoteResource::transferStatus|WriteUserLog::|QmgrJobUpdater|"
    r"ParseDataManifest|checkInputFileTransfer|DCStartd::\w+: success|Job does(?: not|n't) (?:define|specify)|"
    r"Adding mapping|Checking the mapping|Main job \w+Signal|Spool format|Reading condor configuration|\s+/"
)
_SOUNDS_WRONG = re.compile(r"(?i)fail|error|denied|cannot|can't|unable|timed out")


def is_routine(record: Record, in_job_story: bool) -> bool:
    shape = record.shape
    if shape and shape.tone:
        return shape.tone == "routine"
    if record.is_a("banner-rule"):
        return in_job_story
    if not shape and record.origin.kind in (SHADOW, STARTER) and _TRACING.match(record.text, record.body):
        return not _SOUNDS_WRONG.search(record.text, record.body)
    pattern = _pattern(record.origin.kind, in_job_story)
    return pattern is not None and pattern.match(record.message) is not None


@cache
def _pattern(log: str, in_job_story: bool) -> re.Pattern[str] | None:
    patterns = list(_SET_UP.get(log, ()))
    if in_job_story:
        patterns += _TOLD_TWICE.get(log, ())
    return re.compile("|".join(patterns)) if patterns else None
