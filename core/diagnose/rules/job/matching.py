"""Jobs that the negotiator rejects."""

from __future__ import annotations

import re
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import INFO, WARNING
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.sentence import JOB, WAITS, WAS, Words
from condortop.core.evidence.collector import SlotAd
from condortop.core.evidence.span import Role, all_of, last_of
from condortop.core.wording import lasted, plural
from condortop.parsers.address import host_in
from condortop.parsers.record import SCHED, Record

declare_kind(
    "never-matched",
    Topic.GETTING_A_SLOT,
    "No slot can run the job, or the negotiator rejected it and it has not run since. A rejection is a warning after "
    "5 minutes, unless the pool is full",
    "`condor_q -better-analyze`; `Rejected` in NegotiatorLog",
    owner_can_fix=True,
)


REJECTED = "The negotiator rejected " + JOB + ", and no later run is known"
_LIMIT_REACHED = re.compile(r"concurrency limit (.+) reached")
_NOT_PREEMPTED = ("PREEMPTION_REQUIREMENTS == False", "insufficient priority")
"""A slot matches, and the job that has it may keep it."""
_OVER_THE_SHARE = ("submitter limit exceeded", "group quota exceeded")
NO_MATCH = "no match found"
_PATIENCE = 300
"""Seconds of rejections that are only a busy pool's normal wait."""


def last_rejections(job: Job, case: Case) -> Cause | None:
    said = all_of(job.marks(Role.MATCHES), "matched", "rejected")
    match = last_of(said, "matched")
    since = job.attempts[-1].seen if job.attempts else 0
    rejections = [record for record in said[said.index(match) + 1 if match else 0 :] if case.time(record) > since]
    if not rejections or job.state not in ("idle", "unknown"):
        return None
    submit = case.model.hosts.get(job.schedd)
    logs = submit.logs_of(SCHED) if submit else []
    if logs and all(
        log.first + case.model.clocks.shift(log.origin, log.first) > case.time(rejections[-1]) for log in logs
    ):
        return None  # it may have run before that SchedLog begins
    waited, still = rejections[-1].time - rejections[0].time, job.state == "idle"
    times = f" ({plural(len(rejections), 'time')} in {lasted(waited)})" if len(rejections) > 1 else ""
    cause = rejection(job, rejections[-1].get("reason"), proof(rejections[-1], rejections[0]), case)
    if cause.head == REJECTED:
        cause.detail += times
        cause.severity = WARNING if still and waited >= _PATIENCE else INFO
    if not still:
        cause.head += " (perhaps run or removed since)"
    return cause


def rejection(job: Job, reason: str, evidence: list[Record], case: Case) -> Cause:
    """What the negotiator's reason means. Most reasons say that slots do match."""
    if limit := _LIMIT_REACHED.match(reason):
        what, detail = " for a concurrency limit", f"{quote(limit[1])} is reached"
        advice: Words = "A job starts when one that holds the limit ends. If none holds it, the limit is too low."
        if opening := _how_to_open(job, case):
            advice += f" {opening} to see the limit's size and who holds it."
    elif reason.startswith(_NOT_PREEMPTED):
        what, detail = " for a free slot", "slots match, and other jobs have them"
        advice = "Jobs start as those slots come free, in the order of their users' priorities."
    elif reason.startswith(_OVER_THE_SHARE):
        what, detail = " for a share of the pool", "slots match, and the user's share or the group's quota is used up"
        advice = f"{Command('condor_userprio', '-allusers')} shows who uses the pool, and with `-quotas` the quotas."
    else:
        opening = _how_to_open(job, case)
        look = opening or "Run " + Command("condor_q", "-better-analyze", JOB_IDS)
        advice = look + " to see whether the slots that fit are only busy, or which condition no slot meets."
        detail, gist = quote(reason or "no reason given"), WAS + " rejected by the negotiator"
        return Cause("never-matched", REJECTED, advice, evidence, detail, INFO, gist=gist)
    return Cause("never-matched", JOB + " " + WAITS + what, advice, evidence, detail, INFO, gist=WAITS + what)


def _how_to_open(job: Job, case: Case) -> str:
    """Only a job's own view has it analysed, as that fetches every slot's ad."""
    host = case.model.hosts.get(host_in(job.schedd))
    can_be_analysed = host and host.live and host.facts.get("tools") and not case.about_jobs
    return f"Open the job, with Enter or {Command('--job', job.label)}," if can_be_analysed else ""


def in_a_full_pool(causes: list[Cause], case: Case) -> list[Cause]:
    """With no slot free, the negotiator rejects every job, so however long that lasts it shows no fault."""
    ads = case.census.ads if case.census else []
    taken = sum(map(_is_taken, ads))
    if not taken or not all(_is_taken(ad) or 0 in (ad.cpus, ad.memory) or _is_closed(ad) for ad in ads):
        return causes
    waits = WAITS + " for a free slot"
    return [
        replace(
            cause,
            head=JOB + " " + waits,
            detail=f"the pool is full, with {plural(taken, 'slot')} in use",
            advice="Open a job to see who is ahead of it, and whether a slot would fit it once free.",
            severity=INFO,
            gist=waits,
            key=(cause.kind, waits, ""),
        )
        if cause.head == REJECTED and cause.evidence and cause.evidence[0].get("reason") == NO_MATCH
        else cause
        for cause in causes
    ]


def _is_taken(ad: SlotAd) -> bool:
    return ad.state in ("Claimed", "Matched", "Preempting")


def _is_closed(ad: SlotAd) -> bool:
    return ad.state in ("Owner", "Drained") or ad.draining or bool(ad.broken_reason or ad.false_start)
