"""Jobs that the negotiator rejects."""

from __future__ import annotations

from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof, quote
from condortop.core.diagnose.finding import INFO, WARNING
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.sentence import JOB, WAS, ByCount
from condortop.core.evidence.collector import SlotAd
from condortop.core.evidence.span import Role, all_of, last_of
from condortop.core.wording import lasted, plural
from condortop.parsers.record import SCHED

declare_kind(
    "never-matched",
    Topic.GETTING_A_SLOT,
    "No slot can run the job, or the negotiator rejected it and it has not run since. A rejection is a warning after "
    "5 minutes, unless the pool is full",
    "`condor_q -better-analyze`; `Rejected` in NegotiatorLog",
    owner_can_fix=True,
)


REJECTED = "The negotiator rejected " + JOB + ", and no later run is known"
MATCH_ADVICE = (
    "In a full pool this is only the wait for a free slot. Otherwise loosen the job's `requirements` or lower its "
    "requests."
)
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
    return Cause(
        "never-matched",
        REJECTED + ("" if still else " (perhaps run or removed since)"),
        MATCH_ADVICE,
        proof(rejections[-1], rejections[0]),
        quote(rejections[-1].get("reason") or "no reason given") + times,
        WARNING if still and waited >= _PATIENCE else INFO,
        gist=WAS + " rejected by the negotiator",
    )


def in_a_full_pool(causes: list[Cause], case: Case) -> list[Cause]:
    """With no slot free, the negotiator rejects every job, so however long that lasts it shows no fault."""
    ads = case.census.ads if case.census else []
    taken = sum(map(_is_taken, ads))
    if not taken or not all(_is_taken(ad) or 0 in (ad.cpus, ad.memory) or _is_closed(ad) for ad in ads):
        return causes
    waits = ByCount("waits", "wait") + " for a free slot"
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
