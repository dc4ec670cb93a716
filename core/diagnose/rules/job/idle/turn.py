"""The last link: a slot is free. A job that gets this far waits its turn, or is passed over."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import INFO
from condortop.core.diagnose.rules.job.idle import cycles, hidden, questions, room
from condortop.core.diagnose.rules.job.idle.schedd import (
    CLAIM_TIMEOUT,
    cannot_claim,
    failed_with_the_user,
    failing_with_the_negotiator,
)
from condortop.core.diagnose.rules.job.idle.share import share_of, submitter
from condortop.core.diagnose.rules.job.matching import NO_MATCH
from condortop.core.diagnose.sentence import IS, ITS, JOB, WAITS, WAS
from condortop.core.evidence.span import Role, all_of
from condortop.core.queries.idle import FittingSlot, Share
from condortop.core.queries.reply import Answered, Reply, whatever_came
from condortop.core.wording import lasted, plural
from condortop.parsers.address import short, user_in
from condortop.parsers.record import Record
from condortop.parsers.tools.analysis import Analysis

_MOST_HOLDERS = 3
_CLAIM_SECONDS = 10
_CHECKED = (
    "Checked, and not in its way: its requirements, the schedd's limits, the negotiator's cycles, and the user's "
    "ceiling and group quota."
)


def waits_its_turn(job: Job, analysis: Analysis, case: Case) -> Cause:
    reply = case.reply(questions.fitting_slots(job, analysis))
    slots, unchecked = whatever_came(reply, []), not_checked(job, analysis, case)
    free = [slot for slot in slots if slot.is_free]
    patience, waited = cycles.patience(job, case), cycles.waited(job, case)
    machines = {short(slot.machine) for slot in free}
    if cause := cannot_claim(job, case, machines, patience) or hidden.by_slot_constraint(job, analysis, case, machines):
        return cause
    # Some of the free slots may be those whose START refuses the job.
    long_free = min(sum(slot.free_for > patience for slot in free) - analysis.unwilling, analysis.willing)
    is_being_claimed = case.now - _last_matched(job, case) < patience + CLAIM_TIMEOUT
    if waited > patience and long_free > 0 and not is_being_claimed:
        return failing_with_the_negotiator(job, case) or _passed_over(job, analysis, case, long_free)
    has_room = bool(free and analysis.willing)
    if has_room and waited > patience and (cause := failing_with_the_negotiator(job, case)):
        return cause
    detail = f"{plural(analysis.matching, 'slot')} can run such a job"
    if not analysis.matching:
        detail = "no slot has enough free just now"
    shares = whatever_came(case.reply(questions.shares(job)), [])
    if holders := _holders(job, slots, shares):
        detail += f"; {holders}"
    elif analysis.last_rejection not in ("", NO_MATCH):
        detail += f", and the negotiator last said: {quote(analysis.last_rejection)}"
    if not free and (stranded := room.idle_cores(job.ad, slots)):
        detail += f"; {stranded}"
    advice = "It starts when a slot is free and the user's priority allows."
    if handicap := _higher_factor(job, slots, shares):
        advice += f" {handicap}"
    if has_room:
        advice = "A slot that fits is free now, and the negotiator's next cycle can give it to this job."
    head, gist = JOB + " can run, and must wait " + ITS + " turn", WAITS + " " + ITS + " turn"
    if unchecked:
        head, gist = JOB + " can run, and " + IS + " still idle", IS + " still idle"
        advice = advice if has_room else "It may just be waiting its turn."
    has_failed = bool(job.attempts and job.attempts[-1].failed)
    is_between_tries = has_failed and is_being_claimed
    if is_in_doubt := has_room and not is_between_tries and (waited > patience or cycles.has_had_a_cycle(job, case)):
        head, gist = JOB + " " + IS + " still idle, although a slot that fits is free now", IS + " idle by a free slot"
        advice = "It may have come free just now. If it stays free, the job is being passed over. "
        advice += hidden.suspects(job, case)
    if matches := _matches_in_vain(job, case):
        head, gist = JOB + " " + WAS + " matched to a slot, and did not start", WAS + " matched and did not start"
        advice = (
            "A claim can fail by chance, and the job is then matched anew. If this repeats, the claim or its "
            "activation fails each time, and the matched machine's StartLog has the reason."
        )
    if shortage := room.shortage(job.ad, slots) if isinstance(reply, Answered) else None:
        head, gist = JOB + " must wait for several jobs to end on one machine", WAITS + " for room"
        lack, advice = shortage
        detail = lack + (f"; {holders}" if holders else "")
    if unchecked:
        advice += f" Not checked: {listed(unchecked, len(unchecked))}."
    elif not (is_in_doubt or matches or shortage or has_failed):
        advice += f" {_CHECKED}"
    return Cause("waiting", head, advice, matches[-3:], detail, INFO, gist=gist, signature=submitter(job))


def _match_date(job: Job) -> float:
    """A job whose claims all fail has no LastMatchTime."""
    return job.ad.number("LastMatchTime") or job.ad.number("FirstJobMatchDate") or 0


def _last_matched(job: Job, case: Case) -> float:
    return max([_match_date(job), *map(case.time, all_of(job.marks(Role.MATCHES), "matched"))])


def _matches_in_vain(job: Job, case: Case) -> list[Record]:
    """The evidence of matches since it last ran. The latest may still be on its way to a start."""
    ran = max((attempt.end or attempt.seen for attempt in job.attempts if attempt.start), default=0)
    ran = max(ran, job.ad.number("JobCurrentStartExecutingDate") or 0)
    matches = [each for each in all_of(job.marks(Role.MATCHES), "matched") if case.time(each) > ran]
    if matches and case.now - case.time(matches[0]) > _CLAIM_SECONDS:
        return matches
    matched, job_ad = _match_date(job), job.dossier.job_ad if job.dossier else None
    if job_ad and matched > ran and (job.attempts or case.now - matched > _CLAIM_SECONDS):
        return [replace(job_ad, rest=job.ad.lines("LastMatchTime", "FirstJobMatchDate", "NumJobStarts"), given=None)]
    return []


def not_checked(job: Job, analysis: Analysis | None, case: Case) -> list[str]:
    """A reply that lacks the ad that a link is read from has checked nothing."""
    answers = isinstance(case.reply(questions.interval(job)), Answered)
    checked = {
        "the schedd's limits": _has_ads(case.reply(questions.schedd_ad(job))),
        "whether the negotiator reaches the schedd": not failed_with_the_user(job, case),
        "whether the negotiator runs cycles": answers and cycles.last_cycle(job, case),
        "the user's ceiling and group quota": _has_ads(case.reply(questions.shares(job))),
        "which slots match": analysis,
        "whether a slot is free": not analysis or _has_ads(case.reply(questions.fitting_slots(job, analysis))),
    }
    return [link for link, is_checked in checked.items() if not is_checked]


def _has_ads(reply: Reply[list[Any]]) -> bool:
    return isinstance(reply, Answered) and bool(reply.value)


def _passed_over(job: Job, analysis: Analysis, case: Case, free: int) -> Cause:
    waited, advice = cycles.waited(job, case), hidden.suspects(job, case)
    head = JOB + " " + IS + " being passed over by the negotiator"
    detail = f"{plural(free, 'slot')} that can run such a job stayed free for several cycles of a {lasted(waited)} wait"
    if analysis.last_rejection:
        detail += f", and the negotiator last said: {quote(analysis.last_rejection)}"
    return Cause("never-matched", head, advice, [], detail, gist=IS + " passed over", signature="")


def _higher_factor(job: Job, slots: list[FittingSlot], shares: list[Share]) -> str:
    """Usage raises a priority only for a while. The factor stays until someone changes it."""
    own, holders = share_of(submitter(job), shares), {slot.holder for slot in slots}
    theirs = max((each.factor for each in shares if each.name in holders and each is not own), default=0)
    if not own or not 0 < theirs < own.factor or own.name.startswith("nice-user."):
        return ""
    reset = Command("condor_userprio", "-setfactor", own.name, f"{theirs:.15g}")
    return (
        f"The user's priority factor is {own.factor:,.15g}, against {theirs:,.15g} for those who hold the slots. If "
        f"that is not meant, an administrator runs {reset} on the central manager."
    )


def _holders(job: Job, slots: list[FittingSlot], shares: list[Share]) -> str:
    held, own = Counter(slot.holder for slot in slots if slot.holder), submitter(job)

    def priority(name: str) -> str:
        share = share_of(name, shares)
        if not share or share.priority is None:
            return ""
        return f"{share.priority:,.0f}" if share.priority >= 100 else f"{share.priority:.2f}"

    others = [(name, count) for name, count in held.most_common() if user_in(name) != own]
    if not others:
        return f"the user's own jobs hold {plural(held.total(), 'slot')} there" if held else ""
    words = [
        f"{name.partition('@')[0]} ({plural(count, 'slot')}{priority(name) and f' at priority {priority(name)}'})"
        for name, count in others[:_MOST_HOLDERS]
    ]
    words += [plural(len(others) - _MOST_HOLDERS, "other user")] if others[_MOST_HOLDERS:] else []
    told = f"they are held by {listed(words, len(words))}"
    if mine := held.total() - sum(count for _, count in others):
        told += f", besides {mine:,} by {own}"
    return told + (
        f"; the priority of {own} is {priority(own)}, and the lower number goes first" if priority(own) else ""
    )
