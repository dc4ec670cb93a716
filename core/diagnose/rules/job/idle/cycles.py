"""The link of the negotiator's cycles. One that answers questions may still run none."""

from __future__ import annotations

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import INFO, WARNING
from condortop.core.diagnose.rules.job.idle import questions
from condortop.core.diagnose.sentence import JOB, WAITS
from condortop.core.queries.idle import Share
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.wording import moment

_CYCLES = 4
"""After so many, a free slot has been passed over."""
DEFAULT_INTERVAL, _LEAST_PATIENCE = 60, 30


def waited(job: Job, case: Case) -> float:
    return case.now - (job.ad.number("EnteredCurrentStatus") or case.now)


def patience(job: Job, case: Case) -> float:
    lengths = [each.cycle_seconds or 0 for each in whatever_came(case.reply(questions.negotiators(job)), [])]
    return several_cycles(_interval(job, case), max(lengths, default=0))


def several_cycles(interval: float, length: float) -> float:
    return max(_CYCLES * (interval + length), _LEAST_PATIENCE)


def since_last_cycle(shares: list[Share]) -> float | None:
    return min((each.silence for each in shares if each.silence is not None), default=None)


def last_cycle(job: Job, case: Case) -> tuple[float, float] | None:
    """When it ended, and for how long it is known that no other did."""
    shares, negotiators = case.reply(questions.shares(job)), case.reply(questions.negotiators(job))
    if isinstance(shares, Answered) and (rested := since_last_cycle(shares.value)) is not None:
        return shares.asked - rested, rested
    # The accounting ads are turned off, or have expired.
    if isinstance(negotiators, Answered) and len(negotiators.value) == 1:
        ad = negotiators.value[0]
        if ad.rested is not None and ad.silence is not None:
            return negotiators.asked - ad.silence - ad.rested, ad.rested
    return None


def has_had_a_cycle(job: Job, case: Case) -> bool:
    """Whether a cycle has ended since the job became idle."""
    last = last_cycle(job, case)
    return last is not None and last[0] > case.now - waited(job, case)


def no_cycle(job: Job, case: Case) -> Cause | None:
    if not (last := last_cycle(job, case)):
        return None
    (ended, rested), interval = last, _interval(job, case)
    is_overdue = rested > patience(job, case)
    is_slow = interval > DEFAULT_INTERVAL and ended < case.now - waited(job, case)
    if not is_overdue and not is_slow:
        return None
    head = JOB + " cannot be matched, because the negotiator is not running cycles"
    advice = (
        "On the central manager, NEGOTIATOR_CYCLE_DELAY and NEGOTIATOR_MIN_INTERVAL can put cycles off. If neither "
        "does, the end of NegotiatorLog shows what the present cycle waits for."
    )
    if not is_overdue:
        head = JOB + " must wait for the negotiator's next cycle"
        advice = "`condor_reschedule` asks for one now. An administrator can lower the interval on the central manager."
    detail = f"no cycle has ended since {moment(ended, case.now)}"
    if isinstance(case.reply(questions.interval(job)), Answered):
        detail += f", and NEGOTIATOR_INTERVAL is {interval:,.0f} s"
    gist, severity = WAITS + " for a negotiation cycle", WARNING if is_overdue else INFO
    return Cause("never-matched", head, advice, [], detail, severity, gist=gist, signature="")


def _interval(job: Job, case: Case) -> float:
    return whatever_came(case.reply(questions.interval(job)), None) or DEFAULT_INTERVAL
