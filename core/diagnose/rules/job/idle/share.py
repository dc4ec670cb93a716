"""The link of the user's share: a ceiling, a group's quota, and concurrency limits."""

from __future__ import annotations

import re
from collections import Counter

from condortop.core.correlate.job import Job
from condortop.core.diagnose.cause import Cause, listed
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import INFO, WARNING
from condortop.core.diagnose.sentence import JOB, WAITS, ByCount
from condortop.core.queries.idle import LimitHolder, Share
from condortop.core.wording import plural
from condortop.parsers.address import user_in
from condortop.parsers.tools.analysis import Analysis
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.limits import knob_of, limits_in

_LIMIT = re.compile(r"concurrency limit (.*)reached")


def submitter(job: Job) -> str:
    """The name under which the negotiator books the job, without a domain."""
    return user_in(job.ad.text("AccountingGroup") or job.owner)


def share_of(name: str, shares: list[Share]) -> Share | None:
    """None also where users of several domains have this name."""
    found = [each for each in shares if not each.is_group and name in (each.name, user_in(each.name))]
    return found[0] if len(found) == 1 else None


def at_the_ceiling(job: Job, shares: list[Share]) -> Cause | None:
    name = submitter(job)
    share = share_of(name, shares)
    if not share or share.ceiling is None or not 0 <= share.ceiling < share.used + 1:
        return None
    head = JOB + f" must wait, because {name} is at the ceiling that the negotiator has for this user"
    detail = f"it is {share.ceiling:,g}, and the user's jobs hold {share.used:,g}"
    lift = Command("condor_userprio", "-setceiling", share.name, "-1")
    advice = "It starts when another of the user's jobs ends. " if share.ceiling else ""
    advice += f"An administrator lifts the ceiling with {lift} on the central manager."
    severity = INFO if share.ceiling else WARNING
    return Cause("never-matched", head, advice, [], detail, severity, gist=WAITS + " on the ceiling", signature="")


def over_the_quota(job: Job, shares: list[Share]) -> Cause | None:
    """The job's own group, then those above it."""
    name, cores = submitter(job).lower(), job.ad.number("RequestCpus") or 1
    groups = [each for each in shares if each.is_group and name.startswith(f"{each.name.lower()}.")]
    for group in sorted(groups, key=lambda each: -len(each.name)):
        if group.quota is None or group.used + cores <= group.quota:
            continue
        fits = cores <= group.quota
        head = JOB + f" must wait, because the accounting group {group.name} has used up its quota"
        if not fits:
            head = JOB + f" cannot run within the quota of the accounting group {group.name}"
        detail = f"the quota is {group.quota:,g}, the group's jobs hold {group.used:,g}, and a job needs {cores:,}"
        advice = "It starts when other jobs of the group end. " if fits else ""
        advice += (
            f"An administrator can raise the group's GROUP_QUOTA setting, or set GROUP_ACCEPT_SURPLUS_{group.name} = "
            "true to let it use idle slots, and then run `condor_reconfig` on the central manager."
        )
        gist = WAITS + f" on the quota of {group.name}"
        return Cause("never-matched", head, advice, [], detail, INFO if fits else WARNING, gist=gist, signature="")
    return None


def limit_too_low(analysis: Analysis, ad: Ad) -> Cause | None:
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


def limit_reached(analysis: Analysis, ad: Ad, holders: list[LimitHolder]) -> Cause | None:
    rejection = _LIMIT.match(analysis.last_rejection)
    own = list(limits_in(ad.text("ConcurrencyLimits")))
    if not rejection or not own:
        return None
    # The negotiator's list also holds the limits that stopped the user's other jobs.
    names = [name for name in own if name in limits_in(rejection[1])] or own
    name = " or ".join(names)
    knobs = [str(knob) for each in names if (knob := knob_of(each, analysis.text))]
    if len(knobs) == len(names):
        advice = f"It starts once jobs that hold the limit end. The central manager has {listed(knobs)}."
    else:
        advice = (
            "The size of the limit is not known. If other jobs hold it, this one starts once they end. "
            "If none does, ask for the limit to be raised on the central manager."
        )
    detail = f"the concurrency limit {name} is reached"
    if held := Counter(each.user for each in holders if each.user and limits_in(each.limits).keys() & set(names)):
        detail += "; it is held by " + listed(f"{user} ({plural(count, 'slot')})" for user, count in held.most_common())
    gist = WAITS + f" on the {name} limit"
    return Cause("never-matched", JOB + " must wait", advice, [], detail, INFO, gist=gist, signature=name)
