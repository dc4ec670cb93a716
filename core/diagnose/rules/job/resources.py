"""Runs that ran out of memory or disk space."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.usage import used_and_asked
from condortop.core.diagnose.cause import Blame, Cause, proof, quote
from condortop.core.diagnose.finding import ERROR, WARNING
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, statement_rule
from condortop.core.diagnose.rules.job import transfers
from condortop.core.diagnose.sentence import AFTER, HOST, JOB, MACHINE, WAS, WHERE, IfKnown
from condortop.core.diagnose.statements import LAST_MOMENTS, Statement
from condortop.core.evidence.span import first_of
from condortop.core.wording import size
from condortop.parsers.address import host_in
from condortop.parsers.record import SCHED, SHADOW
from condortop.parsers.shapes.names import shapes
from condortop.parsers.tools.job_ad import memory_used

declare_kind(
    "memory-limit",
    Topic.ENDING,
    "The job outgrew its request, or the machine ran out of memory",
    "The starter's OOM line; codes 21 and 34 with subcode 102",
    owner_can_fix=True,
)
declare_kind(
    "disk-full",
    Topic.HOST,
    "A write failed for lack of space or quota, or a host's `EXECUTE` or `SPOOL` is full",
    "`No space left on device`, a full LVM volume group or thin pool; `df`, or a startd that offers no disk",
    owner_can_fix=False,
)


_OUT_OF_RESOURCES = 34
_MEMORY, _DISK = 102, 104
_OVER_MEMORY = re.compile(r"(?i)too much memory|memory (?:usage |limit )?exceeded|exceeded (?:\w+ ){0,2}memory")
_PEAK = re.compile(r"(?:Peak|Last measured) usage: (\d{1,9}) megabytes")
_MEMORY_LIMIT = re.compile(r"limit of (\d{1,9}) (?:megabytes|M[bB])")
_OVER_DISK = re.compile(r"(?i)request_?disk|disk (?:usage|limit)")
_FULL = re.compile(r"(?i)no space left on device|disk quota exceeded|not enough space on the disk")
_MAY_NAME_A_FULL_DISK = transfers.SHAPES | shapes(
    "checkpoint-failed", "complaint", "container-failed", "disk-full", "fatal", "setup-failed", "shadow-exception",
    "stream-failed", "user-log-failed",
)  # fmt: skip
DISK_ADVICE = (
    "Free space or inodes on that disk, or raise the quota. On an execute point, RESERVED_DISK keeps room free, and "
    "`request_disk` keeps jobs away from slots that are too small."
)


@statement_rule(
    "memory-limit",
    rank=Rank.FAULT,
    reads=("over-memory", "transformed"),
    codes=(21, _OUT_OF_RESOURCES),
    after_exit=True,
    outranks=("executable",),
)
def over_memory(attempt: Attempt, said: list[Statement]) -> Cause | None:
    told = next(filter(_is_about_memory, sorted(said, key=lambda each: each.kind == "transformed")), None)
    if not told:
        return None
    text = re.sub(r"\s*Consider (?:resubmitting|requesting)[^.]*\.?", "", told.text)
    peak, limit = (int(found[1]) if (found := each.search(text)) else 0 for each in (_PEAK, _MEMORY_LIMIT))
    too_little = max(limit, memory_used(attempt.ad) or 0, attempt.ad.number("RequestMemory") or 0)
    cause = Cause(
        "memory-limit",
        JOB + " went over the memory limit" + WHERE + AFTER,
        "Raise `request_memory` in the submit file.",
        [told.record],
        quote(text) if told.record.get("reason") else "",
        ERROR,
        gist="went over the memory limit",
        signature=str(limit or ""),
        in_cluster="",
        edit=("RequestMemory", str(2 * too_little or "MEGABYTES")),
        peak_memory=peak,
        memory_limit=limit,
    )
    if told.code == 21 and told.kind != "over-memory" and told.record.number("subcode") != _MEMORY:
        cause.advice = "The machine's WANT_HOLD set this limit. Do as its reason says, or raise `request_memory`."
    raised = first_of(attempt.sched, "transformed")
    if raised and raised.get("name").lower() == "requestmemory":
        cause.head += ", and " + WAS + " queued again with more"
        cause.advice = "`retry_request_memory` has already raised the request. Start with more to save the lost run."
        cause.evidence, cause.severity = proof(told.record, raised), WARNING
    return cause


def _is_about_memory(said: Statement) -> bool:
    if said.kind == "transformed":
        return said.record.get("name").lower() == "requestmemory"
    subcode = said.record.number("subcode")
    if said.kind == "over-memory" or subcode == _MEMORY:
        return True
    if said.code == 21:  # a site's WANT_HOLD has its own words, which may leave open whether it was memory or disk
        return bool(_OVER_MEMORY.search(said.text)) and "disk" not in said.text.lower()
    # Before there were subcodes, this code was also used for disk.
    return said.code == _OUT_OF_RESOURCES and subcode != _DISK and "memory" in said.text.lower()


@statement_rule("held", rank=Rank.FAULT, reads=("hold",), codes=(21, _OUT_OF_RESOURCES), after_exit=True)
def over_disk(attempt: Attempt, said: list[Statement]) -> Cause | None:
    told = next(filter(_is_about_disk, said), None)
    if not told or (attempt.outcome != "held" and attempt.submit_side):
        return None
    used, asked = used_and_asked(attempt, "Disk")
    # The figures are those of the last update, which may be from before the job outgrew its request.
    sizes = (
        f" (it used {size(used << 10)}, and had asked for {size(asked << 10)})"
        if used and asked and used > asked
        else ""
    )
    return Cause(
        "held",
        JOB + " went on hold" + WHERE + AFTER + " for using too much disk",
        "Raise `request_disk` in the submit file.",
        [told.record],
        quote(told.text) + sizes,
        ERROR,
        gist="used too much disk",
        signature="",
        edit=("RequestDisk", str(2 * max(used or 0, asked or 0) or "KILOBYTES")),
    )


def _is_about_disk(said: Statement) -> bool:
    """A site's WANT_HOLD chooses its own subcodes, so there only the reason tells."""
    if said.code not in (21, _OUT_OF_RESOURCES) or _is_about_memory(said):
        return False
    return said.record.number("subcode") == _DISK or bool(_OVER_DISK.search(said.text))


@statement_rule("memory-limit", rank=Rank.FAULT, reads=("host-out-of-memory",), after_exit=True)
def machine_out_of_memory(attempt: Attempt, said: list[Statement]) -> Cause | None:
    return Cause(
        "memory-limit",
        "The machine ran out of memory and evicted " + JOB + WHERE + AFTER,
        "Something else on "
        + HOST
        + " uses memory that the slots promise. Lower MEMORY or raise RESERVED_MEMORY there.",
        [said[0].record],
        "the job was within its request",
        blame=Blame.MACHINE,
        gist="met a machine out of memory",
    )


@statement_rule(
    "disk-full",
    rank=Rank.FAULT,
    reads=_MAY_NAME_A_FULL_DISK,
    outranks=("input_failed", "sandbox_failed", "user_log", "standard_files", "container", "checkpoint_failed"),
)
def disk_full(attempt: Attempt, said: list[Statement]) -> Cause | None:
    moved = [each for each in said if each.kind in transfers.SHAPES]
    for failure in transfers.failures(attempt, moved):
        if _FULL.search(failure.error.problem) and not failure.error.by_plugin:
            return _full(attempt, failure.said, failure.detail, at_access_point=failure.error.direction == "output")
    for each in said:
        full = each.kind == "disk-full" or (each not in moved and _FULL.search(each.text))
        if full and _near_the_end(attempt, each):
            at_access_point = each.record.origin.kind in (SHADOW, SCHED) or each.kind == "user-log-failed"
            return _full(attempt, each, quote(each.text), at_access_point and not each.relayed)
    return None


def _near_the_end(attempt: Attempt, said: Statement) -> bool:
    return attempt.of(said.record.origin.kind)[-1].time - said.record.time <= LAST_MOMENTS or not attempt.spawned


def _full(attempt: Attempt, said: Statement, detail: str, at_access_point: bool) -> Cause:
    head = JOB + " ran into a full disk" + WHERE
    cause = Cause("disk-full", head, DISK_ADVICE, [said.record], detail, ERROR, gist="ran into a full disk")
    cause.signature = ""
    if at_access_point:
        cause.head = JOB + " ran into a full disk on the access point" + IfKnown(" " + MACHINE)
        cause.advice = "Free space on that disk of the access point, or raise the owner's quota there."
        cause.host = host_in(attempt.schedd) or said.record.origin.host
    else:
        cause.blame = Blame.MACHINE
    return cause
