"""Idle jobs: those that can never run, told from those that only wait their turn."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.job.matching import MATCH_ADVICE, REJECTED
from condortop.core.diagnose.sentence import IS, ITS, JOB, WAS, ByCount
from condortop.core.evidence.span import Role
from condortop.core.wording import lasted, plural
from condortop.parsers.record import Record
from condortop.parsers.tools.analysis import NO_NEGOTIATOR, Analysis, Condition
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.limits import knob_of, limits_in

declare_kind(
    "waiting",
    Topic.GETTING_A_SLOT,
    "The job is just [waiting its turn](ads.md#idle-jobs), or the schedd has put it in cool down",
    "`condor_q -better-analyze`; `in cool down`",
    owner_can_fix=False,
)


_NEVER = JOB + " can never run on the slots that the pool has now"
_WAITS = JOB + " can run, and must wait " + ITS + " turn"
_RESOURCES = {
    "Memory": ("request_memory", " MB", "more memory"),
    "GPUs": ("request_gpus", "", "more GPUs"),
    "Cpus": ("request_cpus", "", "more cores"),
    "Disk": ("request_disk", " KB", "more disk"),
}
_ABOUT_A_RESOURCE = re.compile(r"\b(Memory|GPUs|Cpus|Disk) >= (?:MY\.)?Request\1\b", re.I)
_LIMIT = re.compile(r"concurrency limit (.*)reached")
_NO_MATCH = "no match found"


@job_rule("never-matched", "waiting")
def idle(job: Job, case: Case) -> Iterator[Cause]:
    dossier = job.dossier
    if job.state != "idle" or not dossier or not dossier.job_ad:
        return
    analysis, ad = dossier.analysis, dossier.ad
    if not analysis:
        yield from _rejected(job, dossier.job_ad)
        return
    cause = (
        _only_offline(analysis)
        or _too_large(analysis, ad)
        or _deferred(analysis, ad, case.now)
        or _no_slot(analysis, ad)
        or _limit_too_low(analysis, ad)
        or _no_negotiator(analysis)
        or _limit_reached(analysis, ad)
        or _waiting(analysis)
    )
    stamp = case.now - case.model.clocks.shift(dossier.origin, case.now)
    text = "\n".join(analysis.key_lines)
    said = {"message": f"Analysis of job {analysis.job}: {'; '.join(analysis.key_lines)}"}
    cause.evidence = [replace(dossier.job_ad, file="condor_q -better-analyze", time=stamp, rest=text, given=said)]
    yield cause


def _rejected(job: Job, job_ad: Record) -> Iterator[Cause]:
    """A saved ad has only the negotiator's last word. NegotiatorLog, where it names the job, has all of them."""
    reason = job.ad.text("LastRejMatchReason")
    if reason and not job.attempts and not job.marks(Role.MATCHES):
        said = replace(job_ad, rest=job.ad.lines("LastRejMatchReason"), given=None)
        yield Cause("never-matched", REJECTED, MATCH_ADVICE, [said], quote(reason), INFO, gist=WAS + " rejected")


def _only_offline(analysis: Analysis) -> Cause | None:
    if analysis.matching or not analysis.offline:
        return None
    head = JOB + " cannot run while every slot that fits is offline"
    detail = f"{plural(analysis.offline, 'slot')} would run such a job if powered on"
    advice = "Have an administrator wake such a machine, as condor_rooster does, or widen `requirements`."
    return Cause("never-matched", head, advice, [], detail, gist=ByCount("fits", "fit") + " only offline slots")


def _too_large(analysis: Analysis, ad: Ad) -> Cause | None:
    """A busy partitionable slot advertises only what is left, so a request is held against what slots have in all."""
    for resource, (command, unit, more) in _RESOURCES.items():
        request, largest = ad.number(f"Request{resource}"), analysis.largest.get(resource)
        if analysis.matching or request is None or largest is None or request <= largest:
            continue
        gist = ByCount("asks", "ask") + f" for {more} than any slot has"
        detail = f"{command} is {request:,}{unit}, and no slot has more than {largest:,}{unit}"
        advice = (
            "Lower the request, as in "
            + Command("condor_qedit", JOB_IDS, f"Request{resource}", str(largest))
            + ", or add a larger machine."
        )
        if resource == "GPUs" and not largest:
            gist, detail = ByCount("asks", "ask") + " for a GPU", f"{command} is {request:,}, and no slot has a GPU"
            advice = "Take request_gpus out of the submit file, or submit to a pool that has GPUs."
        return Cause(
            "never-matched", _NEVER, advice, [], detail, gist=gist, signature=resource if largest else f"no {resource}"
        )
    return None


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
        gist=ByCount("waits", "wait") + " for " + ITS + " start time",
        signature="",
    )


def _no_slot(analysis: Analysis, ad: Ad) -> Cause | None:
    if analysis.matching:
        return None
    if analysis.is_counted and not analysis.slots:
        head = JOB + " cannot run while the pool has no slot"
        advice = "The collector lists no slot. Start the startds, or wait for glideins to join."
        return Cause("never-matched", head, advice, [], gist=ByCount("finds", "find") + " no slot in the pool")
    if unmet := _never_met(analysis):
        detail = f"no slot meets the requirement `{quote(unmet.text)}`"
        if unmet.parts:
            detail += ", though some slot meets each part"
        advice = "Change that condition in `requirements` in the submit file, or add a machine that meets it."
        gist = ByCount("requires", "require") + f" `{quote(unmet.text, 50)}`"
        cause = Cause("never-matched", _NEVER, advice, [], detail, gist=gist, signature=unmet.text)
        return cause if unmet.parts else _with_the_request(cause, unmet, analysis, ad)
    if not analysis.is_counted:
        return _cut_short()
    if analysis.unsuitable == analysis.slots and analysis.is_pasted and not analysis.has_conditions:
        detail = f"its requirements turn down all {plural(analysis.slots, 'slot')}"
        look = Command("condor_q", "-better-analyze", JOB_IDS) + " shows which condition no slot meets."
        return Cause(
            "never-matched", JOB + " cannot run now", look, [], detail, gist=ByCount("fits", "fit") + " no slot"
        )
    if analysis.unwilling and not analysis.unmet:
        head = JOB + " cannot run while every slot that fits refuses"
        detail = f"the START expression of {plural(analysis.unwilling, 'slot')} is false"
        advice = (
            "Those machines are drained, in use by their owners, or kept for other jobs. Ask their administrator, or "
            "widen `requirements` in the submit file."
        )
        return Cause("never-matched", head, advice, [], detail, gist=IS + " refused by START")
    return None


def _with_the_request(cause: Cause, unmet: Condition, analysis: Analysis, ad: Ad) -> Cause:
    """A condition on a resource comes from a request, and not from `requirements`."""
    found = _ABOUT_A_RESOURCE.search(unmet.text)
    resource = next((name for name in _RESOURCES if found and name.lower() == found[1].lower()), None)
    if not resource:
        return cause
    command, unit, more = _RESOURCES[resource]
    if (request := ad.number(f"Request{resource}")) is not None:
        cause.detail += f", where {command} is {request:,}{unit}"
    cause.advice = f"Lower `{command}` in the submit file, or add a machine with {more}."
    if not analysis.tries_draining:
        cause.head = JOB + " cannot run on the slots as they are now"
        cause.advice += " This analysis counts only what is free, so a large slot that is busy may take it later."
    return cause


def _cut_short() -> Cause:
    head = "Why " + JOB + " " + IS + " idle is not known"
    detail = "the analysis shows no condition that every slot fails, and ends before its counts of slots"
    advice = "Give all that " + Command("condor_q", "-better-analyze", JOB_IDS) + " prints."
    return Cause("waiting", head, advice, [], detail, INFO, gist=IS + " idle", signature="")


def _never_met(analysis: Analysis) -> Condition | None:
    """The count for a request is of what is free just now. It may be met later, if some slot is large enough."""
    lasting = [each for each in analysis.unmet if not _ABOUT_A_RESOURCE.search(each.text)]
    if lasting:
        return lasting[0]
    may_fit_later = analysis.largest and not analysis.tries_draining
    return analysis.unmet[0] if analysis.unmet and not may_fit_later else None


def _limit_too_low(analysis: Analysis, ad: Ad) -> Cause | None:
    for name, amount in limits_in(ad.text("ConcurrencyLimits")).items():
        knob = knob_of(name, analysis.text)
        if knob and float(knob.value) < amount:
            head = JOB + " can never run under the pool's concurrency limits"
            detail = f"the limit {name} is {knob.value}, and a job needs {amount:g} of it"
            advice = (
                f"The central manager has {knob}. Have an administrator raise it, or correct `concurrency_limits` "
                "in the submit file."
            )
            gist = ByCount("needs", "need") + f" more than the {name} limit allows"
            return Cause("never-matched", head, advice, [], detail, gist=gist, signature=name)
    return None


def _no_negotiator(analysis: Analysis) -> Cause | None:
    if not analysis.text.endswith(NO_NEGOTIATOR):
        return None
    head = JOB + " cannot be matched, because the collector lists no negotiator"
    advice = "Have an administrator start it, with `condor_on -negotiator` on the central manager."
    return Cause("never-matched", head, advice, [], gist=ByCount("waits", "wait") + " for a negotiator")


def _limit_reached(analysis: Analysis, ad: Ad) -> Cause | None:
    rejection = _LIMIT.match(analysis.last_rejection)
    own = list(limits_in(ad.text("ConcurrencyLimits")))
    if not rejection or not own:
        return None
    # The negotiator's list also holds the limits that stopped the user's other jobs.
    names = [name for name in own if name in limits_in(rejection[1])] or own
    name = " or ".join(names)
    knobs = [str(knob) for each in names if (knob := knob_of(each, analysis.text))]
    advice = "It starts once jobs that hold the limit end."
    if len(knobs) == len(names):
        advice += f" The central manager has {listed(knobs)}."
    else:
        advice += " If none does, the limit is too low for it: ask for it to be raised on the central manager."
    detail = f"the concurrency limit {name} is reached"
    gist = ByCount("waits", "wait") + f" on the {name} limit"
    return Cause("never-matched", JOB + " must wait", advice, [], detail, INFO, gist=gist, signature=name)


def _waiting(analysis: Analysis) -> Cause:
    if analysis.matching:
        detail = f"{plural(analysis.matching, 'slot')} can run such a job"
    else:
        detail = "no slot has enough free just now"
    if analysis.last_rejection not in ("", _NO_MATCH):
        detail += f", and the negotiator last said: {quote(analysis.last_rejection)}"
    advice = "It starts when a slot is free and the user's priority allows."
    if not analysis.is_pasted:
        advice = f"Nothing is wrong. {advice}"
    return Cause(
        "waiting", _WAITS, advice, [], detail, INFO, gist=ByCount("waits", "wait") + " " + ITS + " turn", signature=""
    )
