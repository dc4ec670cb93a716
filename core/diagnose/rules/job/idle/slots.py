"""The link of a matching slot: what the job asks for that no slot has, or gives."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.rules.job.idle.conditions import advice_for_unmet
from condortop.core.diagnose.rules.job.idle.questions import refusing_slots
from condortop.core.diagnose.rules.job.idle.transforms import blame_a_transform
from condortop.core.diagnose.sentence import FITS, IS, ITS, JOB, WAITS, ByCount, Words
from condortop.core.queries.idle import RefusingSlot
from condortop.core.queries.reply import whatever_came
from condortop.core.wording import lasted, plural
from condortop.parsers.address import is_plain_host, short
from condortop.parsers.tools.analysis import Analysis, Condition
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.requirements import machines_required, undefined_by

NO_SLOT_FITS = JOB + " can never run on the slots that the pool has now"
EVERY_SLOT_REFUSES = JOB + " cannot run while every slot that fits refuses"
_RESOURCES = {
    "Memory": ("request_memory", " MB", "more memory"),
    "GPUs": ("request_gpus", "", "more GPUs"),
    "Cpus": ("request_cpus", "", "more cores"),
    "Disk": ("request_disk", " KB", "more disk"),
}
_UNLIKELY_DISK = 10**9
"""A terabyte, in KB."""
_ABOUT_A_RESOURCE = re.compile(r"\b(Memory|GPUs|Cpus|Disk) >= (?:MY\.)?Request\1\b", re.I)
_ABOUT_THE_GPUS = re.compile(r"countMatches\((?:MY\.)?RequireGPUs\b", re.I)
_GPU_COMMANDS = {
    "RequestGPUs": "request_gpus",
    "GPUsMinCapability": "gpus_minimum_capability",
    "GPUsMaxCapability": "gpus_maximum_capability",
    "GPUsMinMemory": "gpus_minimum_memory",
}


def no_match(job: Job, analysis: Analysis, case: Case) -> Cause | None:
    return (
        _only_offline(analysis)
        or _without_a_value(job, analysis)
        or _too_large(job, analysis, case)
        or _deferred(analysis, job.ad, case.now)
        or _no_slot(job, analysis, case)
    )


def _only_offline(analysis: Analysis) -> Cause | None:
    if analysis.matching or not analysis.offline:
        return None
    head = JOB + " cannot run while every slot that fits is offline"
    detail = f"{plural(analysis.offline, 'slot')} would run such a job if powered on"
    advice = "Have an administrator wake such a machine, as condor_rooster does, or widen `requirements`."
    return Cause("never-matched", head, advice, [], detail, gist=FITS + " only offline slots")


def _without_a_value(job: Job, analysis: Analysis) -> Cause | None:
    """A busy slot has a MemoryUsage of its own, so the analysis may count it as a match."""
    unmet = {found[1].lower() for each in analysis.unmet if (found := _ABOUT_A_RESOURCE.search(each.text))}
    for resource, (command, unit, _) in _RESOURCES.items():
        request = f"Request{resource}"
        name = undefined_by(analysis.text, request)
        advice = (
            f"Give it a number{unit and f' of{unit}'}: " + Command("condor_qedit", JOB_IDS, request, "NUMBER") + "."
        )
        if job.ad.attributes.get(request, "").startswith('"') and not analysis.matching:
            head, detail = JOB + f" cannot run, because `{command}` is not a number", quote(job.ad.attributes[request])
            gist = ByCount("has", "have") + f" text for {command}"
            return Cause("never-matched", head, advice, [], f"it is the text {detail}", gist=gist, signature=request)
        if name.lower() == "memoryusage" or (name and resource.lower() in unmet and not analysis.matching):
            head = JOB + f" cannot run, because `{command}` has no value"
            detail = f"it is `{quote(job.ad.text(request))}`, and the job does not define {name}"
            if name.lower() == "memoryusage":
                advice += " A job has a MemoryUsage only once it has run, so write `(MemoryUsage ?: NUMBER)` for it."
            gist = ByCount("has", "have") + f" no value for {command}"
            return Cause("never-matched", head, advice, [], detail, gist=gist, signature=request)
    return None


def _too_large(job: Job, analysis: Analysis, case: Case) -> Cause | None:
    """A busy partitionable slot advertises only what is left, so a request is held against what slots have in all."""
    for resource, (command, unit, more) in _RESOURCES.items():
        request, largest = job.ad.number(f"Request{resource}"), analysis.largest.get(resource)
        if analysis.matching or request is None or largest is None or request <= largest:
            continue
        gist = ByCount("asks", "ask") + f" for {more} than any slot has"
        detail = f"{command} is {request:,}{unit}, and no slot has more than {largest:,}{unit}"
        advice = (
            "Lower the request, as in "
            + Command("condor_qedit", JOB_IDS, f"Request{resource}", str(largest))
            + ", or add a larger machine."
        )
        if resource == "Disk":
            advice = _less_disk(request, largest)
        if resource == "GPUs" and not largest:
            gist, detail = ByCount("asks", "ask") + " for a GPU", f"{command} is {request:,}, and no slot has a GPU"
            advice = "Take request_gpus out of the submit file, or submit to a pool that has GPUs."
        signature = resource if largest else f"no {resource}"
        cause = Cause("never-matched", NO_SLOT_FITS, advice, [], detail, gist=gist, signature=signature)
        return blame_a_transform(cause, job, case, f"Request{resource}")
    return None


def _less_disk(request: int, largest: int) -> Words:
    """No number is made of the largest slot's: a job that asks for all of a disk waits until the machine is empty."""
    advice = "Lower the request, as in " + Command("condor_qedit", JOB_IDS, "RequestDisk", "KILOBYTES")
    if request >= min(_UNLIKELY_DISK, 10 * largest) and request // 1024 < largest:
        edit = Command("condor_qedit", JOB_IDS, "RequestDisk", str(request // 1024))
        return "A request_disk without a unit counts KB. If bytes were meant, run " + edit + ". If not, ask for less."
    return advice + ", or add a larger machine."


def _deferred(analysis: Analysis, ad: Ad, now: float) -> Cause | None:
    """Its Requirements match no slot until shortly before its time. That time may be an expression."""
    given, start = ad.text("DeferralTime"), ad.number("DeferralTime")
    if analysis.matching or not given or (start is not None and start <= now):
        return None
    detail = f"{lasted(start - now)} from now" if start else quote(given)
    head = JOB + " must wait for the start that `deferral_time` or `cron_*` sets"
    advice = "It is matched to a slot shortly before that time."
    return Cause(
        "waiting",
        head,
        advice,
        [],
        detail,
        INFO,
        gist=WAITS + " for " + ITS + " start time",
        signature="",
    )


def _no_slot(job: Job, analysis: Analysis, case: Case) -> Cause | None:
    if analysis.matching:
        return None
    if analysis.is_counted and not analysis.slots:
        head = JOB + " cannot run while the pool has no slot"
        advice = "The collector lists no slot. Start the startds, or wait for glideins to join."
        return Cause("never-matched", head, advice, [], gist=ByCount("finds", "find") + " no slot in the pool")
    if unmet := never_met(analysis):
        detail = f"no slot meets the requirement `{quote(unmet.text)}`"
        if unmet.parts:
            detail += ", though some slot meets each part"
        gist = ByCount("requires", "require") + f" `{quote(unmet.text, 50)}`"
        cause = Cause(
            "never-matched",
            NO_SLOT_FITS,
            advice_for_unmet(unmet, job, case),
            [],
            detail,
            gist=gist,
            signature=unmet.text,
        )
        if not unmet.parts and _ABOUT_THE_GPUS.match(unmet.text):
            return _with_the_gpus(cause, analysis, job.ad)
        found = _request_in(unmet)
        if resource := next((name for name in _RESOURCES if found and name.lower() == found[1].lower()), None):
            cause = _with_the_request(cause, resource, unmet, analysis, job.ad)
            return blame_a_transform(cause, job, case, f"Request{resource}")
        return blame_a_transform(cause, job, case, "Requirements", unmet.text)
    if not analysis.is_counted:
        return _cut_short()
    if analysis.unsuitable == analysis.slots and not _may_fit_later(analysis):
        detail = f"its requirements turn down all {plural(analysis.slots, 'slot')}"
        look = Command("condor_q", "-better-analyze", JOB_IDS) + " shows which condition no slot meets."
        return Cause("never-matched", JOB + " cannot run now", look, [], detail, gist=FITS + " no slot")
    if analysis.unwilling and not analysis.unmet:
        slots = whatever_came(case.reply(refusing_slots(job, analysis)), [])
        others = [slot for slot in slots if why_shut(slot) or not slot.lacks_disk]
        return _too_little_disk(job, slots) if slots and not others else _refused(analysis, others)
    return None


def _too_little_disk(job: Job, slots: list[RefusingSlot]) -> Cause:
    """From 25.12 on the startd tests the disk, so the analysis counts these slots as refusing."""
    most, request = max(slots, key=lambda slot: slot.disk), job.ad.number("RequestDisk")
    head = JOB + " cannot run while every slot that fits has too little disk"
    asked = f"`{quote(job.ad.text('RequestDisk'))}`" if request is None else f"{request:,}"
    detail = f"request_disk is {asked} KB, and the most is {most.disk:,.0f} KB, on {short(most.machine)}"
    advice = (
        "Lower the request, as in " + Command("condor_qedit", JOB_IDS, "RequestDisk", "KILOBYTES") + ", or wait if "
        "other jobs hold that disk. If an administrator makes room in EXECUTE, the startd counts it after a restart."
    )
    return Cause("never-matched", head, advice, [], detail, gist=WAITS + " for disk", signature="")


def _refused(analysis: Analysis, slots: list[RefusingSlot]) -> Cause:
    detail = f"the START expression of {plural(analysis.unwilling, 'slot')} is false"
    why = "Those machines are drained, in use by their owners, or kept for other jobs."
    claimed_first = sorted(slots, key=lambda slot: slot.state != "Claimed")  # a free slot tells more, so it wins
    reasons = {short(slot.machine): reason for slot in claimed_first if (reason := why_shut(slot))}
    told = listed(f"{machine} {reason}" for machine, reason in sorted(reasons.items()))
    if reasons and all(map(why_shut, slots)):
        advice = "It can start once such a machine is back. To run elsewhere, widen `requirements` in the submit file."
        return Cause(
            "never-matched", EVERY_SLOT_REFUSES, advice, [], told, gist=IS + " shut out of " + ITS + " machines"
        )
    if slots:
        machines = listed(sorted({short(slot.machine) for slot in slots if not why_shut(slot)}))
        detail = f"START is false for it on {machines}" + (f"; {told}" if told else "")
        why = "Those machines are in use by their owners, or kept for other jobs."
    advice = f"{why} Ask their administrator, or widen `requirements` in the submit file."
    return Cause("never-matched", EVERY_SLOT_REFUSES, advice, [], detail, gist=IS + " refused by START")


def why_shut(slot: RefusingSlot) -> str:
    if slot.is_draining:
        return f"is draining ({quote(slot.drain_reason)})" if slot.drain_reason else "is draining"
    # A slot is also shut for the moments in which it changes hands.
    if not slot.is_shut or slot.state in ("Matched", "Preempting"):
        return ""
    return "is shutting down, or preempting its jobs" if slot.state == "Claimed" else "is shutting down"


def _request_in(unmet: Condition) -> re.Match[str] | None:
    """Of an `&&`, only the last part counts: that is the one that ruled out the slots that were left."""
    if not unmet.parts:
        return _ABOUT_A_RESOURCE.search(unmet.text)
    return _ABOUT_A_RESOURCE.fullmatch(unmet.parts[-1].removeprefix("TARGET."))


def _with_the_request(cause: Cause, resource: str, unmet: Condition, analysis: Analysis, ad: Ad) -> Cause:
    """A condition on a resource comes from a request, and not from `requirements`."""
    command, unit, more = _RESOURCES[resource]
    if (request := ad.number(f"Request{resource}")) is not None:
        cause.detail += f", where {command} is {request:,}{unit}"
    cause.advice = f"Lower `{command}` in the submit file, or add a machine with {more}."
    if unmet.parts:
        cause.advice = f"The slots that meet the rest have too little. Lower `{command}`, or widen `requirements`."
    if unmet.parts and len(machines := machines_required(unmet.text)) == 1 and is_plain_host(machines[0]):
        cause.advice += f" If that machine should have {more}, {Command('condortop', machines[0])} looks for a fault."
    return _if_only_free_slots_count(cause, analysis)


def _with_the_gpus(cause: Cause, analysis: Analysis, ad: Ad) -> Cause:
    """condor_submit makes this condition from `require_gpus` and the `gpus_*` commands."""
    asked = [f"{command} = {quote(ad.text(name))}" for name, command in _GPU_COMMANDS.items() if ad.text(name)]
    cause.detail = "no slot has enough GPUs of the kind that it asks for" + (f" ({', '.join(asked)})" if asked else "")
    cause.advice = (
        "Ask for less in `request_gpus`, `require_gpus` or the `gpus_*` commands of the submit file. "
        + Command("condor_status", "-gpus")
        + " shows what the pool has."
    )
    cause.gist, cause.signature = ByCount("asks", "ask") + " for GPUs that no slot has", cause.detail
    return _if_only_free_slots_count(cause, analysis)


def _if_only_free_slots_count(cause: Cause, analysis: Analysis) -> Cause:
    if not analysis.tries_draining:
        cause.head = JOB + " cannot run on the slots as they are now"
        cause.advice += " This analysis counts only what is free, so a large slot that is busy may take it later."
    return cause


def _cut_short() -> Cause:
    head = "Why " + JOB + " " + IS + " idle is not known"
    detail = "the analysis shows no condition that every slot fails, and ends before its counts of slots"
    advice = "Give all that " + Command("condor_q", "-better-analyze", JOB_IDS) + " prints."
    return Cause("waiting", head, advice, [], detail, INFO, gist=IS + " idle", signature="")


def never_met(analysis: Analysis) -> Condition | None:
    """The count for a request is of what is free just now. It may be met later, if some slot is large enough."""
    lasting = [each for each in analysis.unmet if not _ABOUT_A_RESOURCE.search(each.text)]
    if lasting:
        return lasting[0]
    return analysis.unmet[0] if analysis.unmet and not _may_fit_later(analysis) else None


def _may_fit_later(analysis: Analysis) -> bool:
    return bool(analysis.largest) and not analysis.tries_draining
