"""A job that is suspended, or is suspended again and again."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof, saying
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.rules.running.on_slot import (
    OnSlot,
    on_our_clock,
    on_slots,
    policy_of,
    policy_questions,
    policy_words,
    slot_questions,
)
from condortop.core.diagnose.rules.running.ongoing import OngoingCause, findings_of
from condortop.core.diagnose.sentence import HOST, IS, JOB, WHERE, Words
from condortop.core.evidence.span import all_of
from condortop.core.queries.query import Question
from condortop.core.wording import lasted
from condortop.parsers.record import Record
from condortop.parsers.tools.job_ad import date

declare_kind(
    "suspended",
    Topic.RUNNING,
    "A running job is suspended, or has been three times or more and lately. It quotes SUSPEND and CONTINUE",
    "`Suspending all jobs`, event 010, `TotalSuspensions`",
    owner_can_fix=False,
)

_KNOBS = ("SUSPEND", "CONTINUE")
_OFTEN = 3
_LATELY = 600
"""Seconds without a suspension after which the trouble is over, unless they came further apart than that."""


def _times(each: OnSlot) -> int:
    """The ad's count includes earlier runs."""
    return len(all_of(each.suspensions, "suspended")) or each.job.ad.number("TotalSuspensions") or 0


def is_suspended_again_and_again(each: OnSlot, case: Case) -> bool:
    if _times(each) < _OFTEN:
        return False
    began = each.run.start or each.run.seen
    last = case.time(each.suspensions[-1]) if each.suspensions else date(each.job.ad, "EnteredCurrentStatus")
    if not each.suspensions and each.use and each.use.entered:
        last = max(last, on_our_clock(case, each.run, each.use.entered))
    lately = case.now - last < max(_LATELY, 3 * (last - began) / _times(each))
    return each.is_suspended or (last > began + 2 and lately)


def _troubled(case: Case) -> list[OnSlot]:
    running = (each for each in on_slots(case) if each.job.state == "running")
    return [each for each in running if each.is_suspended or is_suspended_again_and_again(each, case)]


def _asks(case: Case) -> Iterator[Question[Any]]:
    yield from slot_questions(case)
    yield from policy_questions(case, _troubled(case), _KNOBS)


@host_rule("suspended", asks=_asks)
def suspended(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    return findings_of((_suspension(each, case) for each in _troubled(case)), case)


def _suspension(each: OnSlot, case: Case) -> OngoingCause:
    told = all_of(each.suspensions, "suspended")
    policy = policy_of(case, each, _KNOBS)
    by_policy = saying(all_of(each.run.startd, "cause")[-1:], "suspend is true")
    by_a_person = not by_policy and policy.get("SUSPEND", "").lower() == "false"
    if is_suspended_again_and_again(each, case):
        since = case.time(told[0]) if told else None
        how = " suspended again and again"
        details = [f"{_times(each):,} times" + (f" in {lasted(case.now - since)}" if since else "")]
        by_policy = by_policy or saying(each.run.startd, "suspend is true")
    else:
        since = case.time(told[-1]) if told else _entered(each, case)
        how, details = " suspended", [f"for {lasted(case.now - since)} so far"] if since else []
    if policy and not by_a_person:
        details.append(policy_words(policy))
    cause = Cause(
        "suspended",
        JOB + " " + IS + how + WHERE,
        _advice(by_policy, by_a_person),
        proof(*told[:-4:-1], by_policy) or proof(each.start_record),
        "; ".join(details),
        gist=IS + how,
        signature=str(by_a_person),
    )
    return OngoingCause(each.job, each.run, cause, since)


def _entered(each: OnSlot, case: Case) -> float | None:
    if each.use and each.use.entered and each.use.activity == "Suspended":
        return on_our_clock(case, each.run, each.use.entered)
    return date(each.job.ad, "LastSuspensionTime") or None


def _advice(by_policy: Record | None, by_a_person: bool) -> Words:
    go_on = Command("condor_continue", JOB_IDS)
    if by_policy:
        return "The machine's policy does this. Change SUSPEND or CONTINUE on " + HOST + ", or run the job elsewhere."
    if by_a_person:
        return "SUSPEND is false on " + HOST + ", so someone ran condor_suspend. To let it go on, run " + go_on + "."
    return "If someone ran condor_suspend, run " + go_on + ". Otherwise change SUSPEND on " + HOST + "."
