"""Starters that hang, die or give up on an error."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Attempt
from condortop.core.correlate.join.outcome import preemption
from condortop.core.diagnose.cause import Blame, Cause, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, attempt_rule, statement_rule
from condortop.core.diagnose.rules.job.shadows import KILLED, crash_words
from condortop.core.diagnose.sentence import AFTER, HOST, ITS, JOB, WHERE, Words
from condortop.core.diagnose.statements import Statement, last_error
from condortop.core.evidence.span import first_of
from condortop.parsers.codes import signal_text, starter_text
from condortop.parsers.record import AD, STARTER, Record

declare_kind(
    "starter-died",
    Topic.SHADOW_AND_STARTER,
    "A starter crashed, hung, was killed, or gave up on an error that no other rule knows",
    "`Starter pid ... died on signal`, its last lines; code 1007",
    owner_can_fix=False,
)


_STARTER_ERROR = 1007
_LOST_ITS_SHADOW = 2
_JOB_STATUSES = range(100, 120)
"""A local-universe starter exits as a shadow would, and any starter does so after a checkpoint."""
_CRASHED = "This is a bug in HTCondor. Report it with these lines, and any core file from LOG on " + HOST + "."


@attempt_rule("starter-died", rank=Rank.BREAKDOWN, reads=("starter-exit", "crash", "child-hung"))
def starter_died(attempt: Attempt) -> Cause | None:
    ended, crash = first_of(attempt.startd + attempt.of(AD), "starter-exit"), first_of(attempt.starter, "crash")
    signal = ended.number("signal") if ended else None
    if hung := first_of(attempt.startd, "child-hung"):
        advice = (
            "A file system on "
            + HOST
            + " that does not answer is the usual cause. The limit is NOT_RESPONDING_TIMEOUT."
        )
        return died(proof(hung, ended, *attempt.starter[-1:]), "the startd killed it as hung", advice)
    if crash:
        return died(proof(crash, ended), crash_words(crash), _CRASHED)
    # A startd that is taking the slot back kills a slow starter itself.
    if signal is None or preemption(attempt) or first_of(attempt.startd, "starter-stuck"):
        return None
    return killed(proof(ended), signal)


def killed(evidence: list[Record], signal: int) -> Cause:
    return died(evidence, signal_text(signal), KILLED if signal == 9 else _CRASHED)


def died(evidence: list[Record], how: str, advice: Words) -> Cause:
    head = "The starter of " + JOB + WHERE + " died" + AFTER
    return Cause(
        "starter-died", head, advice, evidence, how, ERROR, blame=Blame.MACHINE, gist="lost " + ITS + " starter"
    )


@statement_rule(
    "starter-died",
    rank=Rank.SYMPTOM,
    reads=("fatal", "remote-error", "shadow-exception", "starter-exit", "exit"),
    codes=(_STARTER_ERROR,),
    outranks=("job_not_found",),
)
def starter_failed(attempt: Attempt, said: list[Statement]) -> Cause | None:
    """An error that the starter reported, and that no other rule knows."""
    ended = first_of(attempt.startd + attempt.of(AD), "starter-exit") or first_of(attempt.starter, "exit")
    advice = "Fix what the error names on " + HOST + ". STARTER_DEBUG = D_FULLDEBUG logs what the starter was doing."
    errors = [each for each in said if each.record.get("reason") and not each.reason and _is_the_starters(each)]
    if errors:
        if gone := re.match(r"stat failed on (/.*): No such file", errors[0].text):
            make = Command("install", "-d", "-o", "condor", "-g", "condor", gone[1])
            advice = "That is EXECUTE on " + HOST + ". Mount its disk again, or as root there run " + make + "."
        cause = died(proof(*(each.record for each in errors[:3]), ended), quote(errors[0].text), advice)
        cause.head, cause.blame = "The starter of " + JOB + WHERE + " gave up on an error" + AFTER, Blame.JOB_OR_MACHINE
        return cause
    code = ended.number("code") if ended else None
    if not code or code == _LOST_ITS_SHADOW or code in _JOB_STATUSES or first_of(attempt.starter, "fatal"):
        return None
    how, error = f"it exited with {starter_text(code)}", last_error(attempt)
    if error:
        how += f", and the last error in {error.origin.kind} was: {quote(error.message)}"
    else:
        advice = "STARTER_DEBUG = D_FULLDEBUG on " + HOST + " logs what the starter was doing."
    return died(proof(error, ended), how, advice)


def _is_the_starters(said: Statement) -> bool:
    return said.record.origin.kind == STARTER or said.relayed or said.code == _STARTER_ERROR
