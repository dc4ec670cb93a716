"""A job that a policy releases each time that it is held."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import ERROR, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.rules.running.ongoing import OngoingCause, findings_of
from condortop.core.diagnose.sentence import IS, JOB, Words
from condortop.core.diagnose.system_policies import setting_behind
from condortop.core.evidence.span import Role, all_of
from condortop.core.wording import lasted
from condortop.parsers.record import Record
from condortop.parsers.tools.job_ad import date

declare_kind(
    "release-loop",
    Topic.RUNNING,
    "A policy has released a job twice or more, and it was held again each time. A warning if the policy counts "
    "the tries, and otherwise an error",
    "`released from hold`, event 013, `NumHolds` and `ReleaseReason`",
    owner_can_fix=True,
)

_FEWEST_HOLDS = 3
_LATELY = 600
"""Seconds without a turn after which the loop is over, unless its turns came further apart than that."""
_POLICY = re.compile(r"The (job attribute|system macro) (\w+) expression '(.*)' evaluated to TRUE", re.S)
_COUNTS_TRIES = re.compile(r"(?i)Num(?:System)?Holds|Num(?:Job|Shadow)Starts|JobRunCount|NumJobCompletions")


class _Loop(NamedTuple):
    holds: int
    policy: re.Match[str]
    since: float | None
    last_turn: float
    evidence: list[Record]


@host_rule("release-loop", rank=Rank.FAULT)
def release_loop(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    queued = (job for job in case.jobs if job.state in ("idle", "running", "held"))
    return findings_of(filter(None, (_trouble(job, case) for job in queued)), case)


def _logged(job: Job, case: Case) -> _Loop | None:
    logs = (all_of(job.marks(role), "released") for role in (Role.QUEUE, Role.EVENTS))
    releases = max(([record for record in log if _POLICY.search(record.message)] for log in logs), key=len)
    policy = _POLICY.search(releases[-1].message) if releases else None
    if not policy:
        return None
    last = case.time(releases[-1])
    holds = max(len(releases) + (job.state == "held"), job.ad.number("NumHolds") or 0)
    return _Loop(holds, policy, case.time(releases[0]), last, releases[:-4:-1])


def _in_its_ad(job: Job) -> _Loop | None:
    ad, record = job.ad, job.dossier.job_ad if job.dossier else None
    policy = _POLICY.search(ad.text("ReleaseReason"))
    if not policy or not record:
        return None
    return _Loop(ad.number("NumHolds") or 0, policy, None, date(ad, "EnteredCurrentStatus"), [record])


def _trouble(job: Job, case: Case) -> OngoingCause | None:
    loop = _logged(job, case) or _in_its_ad(job)
    if not loop or loop.holds < _FEWEST_HOLDS:
        return None
    began = loop.since or date(job.ad, "QDate") or job.first
    if case.now - loop.last_turn > max(_LATELY, 3 * (loop.last_turn - began) / loop.holds):
        return None
    whose, name, expression = loop.policy.groups()
    held_by_a_person = job.state == "held" and job.ad.number("HoldReasonCode") == 1
    has_been_changed = name == "PeriodicRelease" and job.ad.text(name) not in ("", expression)
    if held_by_a_person or has_been_changed:
        return None
    if whose != "job attribute":
        name = setting_behind(name, loop.policy.string, job.schedd, case) or name
    within = f" in {lasted(case.now - began)}"
    detail = f"{loop.holds:,} holds{within}; {name} is `{quote(expression)}`"
    if reason := _why_held(job):
        detail += f"; the last hold was for: {quote(reason)}"
    is_limited = bool(_COUNTS_TRIES.search(expression))
    cause = Cause(
        "release-loop",
        JOB + " " + IS + " held and released in a loop",
        _advice(whose == "job attribute", name, is_limited),
        proof(*loop.evidence),
        detail,
        WARNING if is_limited else ERROR,
        gist=IS + " held and released in a loop",
        signature=expression,
    )
    return OngoingCause(job, None, cause, loop.since)


def _why_held(job: Job) -> str:
    runs = job.attempts[-2:]
    holds = [record for run in runs for record in all_of([*run.shadow, *run.events], "hold")]
    logged = (record.get("reason") for record in reversed(holds))
    return next(filter(None, (job.ad.text("HoldReason"), *logged, job.ad.text("LastHoldReason"))), "")


def _advice(is_the_jobs: bool, name: str, is_limited: bool) -> Words:
    bound = "add a limit such as `&& NumHolds < 5`"
    if is_limited:
        return f"Fix the cause of the hold. {name} counts the tries, and once they are used up the job stays held."
    if is_the_jobs:
        stop = Command("condor_qedit", JOB_IDS, "PeriodicRelease", "false")
        return "To end the loop, run " + stop + f". Fix the cause of the hold, and {bound} to `periodic_release`."
    return f"Fix the cause of the hold. An administrator can {bound} to {name} on the access point."
