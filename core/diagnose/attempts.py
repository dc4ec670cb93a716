"""The causes of one job: for each attempt the first rule that applies, and what came with it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from weakref import WeakKeyDictionary

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.outcome import preemption
from condortop.core.correlate.span import EVENTS, QUEUE, all_of
from condortop.core.diagnose import connection, ending, matching, starting
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, marks, pattern_of, proof
from condortop.core.diagnose.claims import late_shadow
from condortop.core.diagnose.finding import ERROR, INFO, WARNING
from condortop.core.diagnose.rule import AttemptJudge, Rank
from condortop.core.diagnose.rulebook import rulebook
from condortop.parsers.codes import hold_text
from condortop.parsers.record import Record

_MOST_CONTEXT = 12
_FEW_REFUSALS = 2
_AFTERMATH = 10
_KNOWN: WeakKeyDictionary[Job, list[Cause]] = WeakKeyDictionary()
"""The join makes a new Job whenever its lines change, so these never go stale."""

_FINISHED = (ending.memory, starting.container, ending.job_failed)
_EFFECTS = (connection.lease_expired, connection.job_not_found, connection.disconnected)


def attempt_causes(attempt: Attempt) -> Iterator[Cause]:
    finished = attempt.outcome in ("exited", "signalled") and attempt.submit_side
    alarming = [record for record in marks(attempt) if record.shape and record.shape.tone == "error"]
    if not alarming and not attempt.failed and attempt.outcome in ("running", "exited") and not preemption(attempt):
        rules: Sequence[AttemptJudge] = ()
    else:
        cut_short = [rule.judge for rule in rulebook().attempts if rule.rank != Rank.ASIDE]
        rules = cut_short if not finished else _FINISHED if attempt.failed else ()
    main = next(filter(None, (rule(attempt) for rule in rules)), None)
    if main:
        main.evidence = proof(*main.evidence, *alarming[:_MOST_CONTEXT], attempt.ending)
        yield main
    asides = [rule.judge for rule in rulebook().attempts if rule.rank == Rank.ASIDE]
    for cause in filter(None, (rule(attempt) for rule in (*asides, connection.unresponsive))):
        if not main or cause.head != main.head:
            yield cause
    effect = next(filter(None, (rule(attempt) for rule in _EFFECTS)), None)
    # A starter that outlives its shadow always ends up waiting for the lease.
    if effect and not (main and (main.kind == effect.kind or effect.evidence[0] in attempt.starter)):
        effect.aside, effect.severity = bool(main), INFO if main or finished else effect.severity
        yield effect
    if main and attempt.outcome == "held" and main.kind != "held":
        code = f", with {hold_text(attempt.hold_code)}" if attempt.hold_code else ""
        head = f"{{job}} went on hold after failing{{where}}{code}"
        yield Cause("held", head, "Mend the failure, then condor_release.", proof(attempt.ending), "", INFO, True)
    elif main and main.kind != "removed" and (removal := ending.removed(attempt)):
        yield replace(removal, severity=INFO, aside=True)


def hold_alone(record: Record) -> Cause | None:
    """Where there is a hold and none of the run, its reason is all there is to go by."""
    attempt = Attempt(events=[record], outcome="held", ending=record, hold_code=record.number("hold"))
    return next(attempt_causes(attempt), None)


def _while_idle(job: Job, case: Case) -> Iterator[Cause | None]:
    """Holds and removals of a job that was not running."""
    ends = [attempt.end or 0 for attempt in job.attempts if attempt.outcome in ("held", "removed")]
    removed = any(attempt.outcome == "removed" for attempt in job.attempts)
    said = [r for r in job.marks(EVENTS, QUEUE) if r.kind in ("hold", "aborted")]
    holds = [r for r in all_of(said, "hold") if all(abs(case.time(r) - end) > 5 for end in ends)]
    for record in {round(case.time(record) / 5): record for record in reversed(holds)}.values():
        yield hold_alone(record)
    if (removals := all_of(said, "aborted")) and not removed:
        yield ending.removal(removals)


def place(cause: Cause, attempt: Attempt | None, label: str, case: Case) -> Cause:
    """Fill in what no rule needs to know."""
    cause.attempt, cause.label = attempt, label
    cause.time = case.time(cause.evidence[0]) if cause.evidence else 0
    cause.key = cause.kind, cause.head, pattern_of(cause.detail)
    return cause


def _until_its_end(attempt: Attempt, case: Case) -> Attempt:
    """What a starter does after the access point has given the attempt up is an effect, never the cause."""
    if not attempt.end or not attempt.submit_side or not attempt.failed:
        return attempt
    sides = attempt.startd, attempt.starter
    startd, starter = ([r for r in side if case.time(r) <= attempt.end + _AFTERMATH] or side for side in sides)
    return replace(attempt, startd=startd, starter=starter)


def causes_of(job: Job, case: Case) -> list[Cause]:
    causes = []
    refusals = sum(attempt.outcome == "refused" for attempt in job.attempts)
    for attempt in job.attempts:
        if late := late_shadow(attempt, case):
            causes.append(place(late, attempt, job.label, case))
        if job.state == "completed" and job.untroubled and attempt.shadow:
            break
        for cause in attempt_causes(_until_its_end(attempt, case)):
            if attempt is not job.attempts[-1]:
                # The job went on, so this is not where it stands.
                routine = cause.kind == "held" or (cause.kind == "activation-refused" and refusals <= _FEW_REFUSALS)
                cause.severity = WARNING if cause.severity == ERROR else INFO if routine else cause.severity
            causes.append(place(cause, attempt, job.label, case))
    if job.state != "completed" or len(job.attempts) > 1:
        for idle in filter(None, (*_while_idle(job, case), matching.never_matched(job, case))):
            idle.severity = INFO if idle.kind == "held" and job.state != "held" else idle.severity
            causes.append(place(idle, None, job.label, case))
    for rule in rulebook().jobs:
        causes += [place(cause, cause.attempt, job.label, case) for cause in rule.judge(job, case)]
    return causes


def causes_of_all(jobs: Iterable[Job], case: Case) -> list[Cause]:
    causes: list[Cause] = []
    for job in jobs:
        known = _KNOWN.get(job)
        if known is None:
            known = _KNOWN[job] = causes_of(job, case)
        causes += known
    return causes
