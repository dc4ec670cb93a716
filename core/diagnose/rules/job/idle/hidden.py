"""Slots and jobs that the negotiator is told to leave out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.rules.job.idle import questions
from condortop.core.diagnose.sentence import FITS, JOB
from condortop.core.queries.idle import A_SLOT_WHERE, NEGOTIATOR_CONSTRAINTS
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, whatever_came
from condortop.parsers.tools.analysis import Analysis
from condortop.parsers.tools.requirements import as_constraint

_OF_SLOTS = "NEGOTIATOR_SLOT_CONSTRAINT"
_KNOBS = (_OF_SLOTS, "NEGOTIATOR_JOB_CONSTRAINT", "NEGOTIATOR_SUBMITTER_CONSTRAINT")
_OF_THE_SCHEDD = "On the access point, START_VANILLA_UNIVERSE can refuse a match."


def _constraints(job: Job) -> Question[dict[str, str]]:
    return NEGOTIATOR_CONSTRAINTS.of(host=questions.access_point(job), listed=False)


def _in_sight(job: Job, analysis: Analysis, *arguments: str) -> Question[list[str]]:
    """Its reply is found without the arguments."""
    subject = f"{job.schedd} {analysis.job}"
    return A_SLOT_WHERE.of(*arguments, host=questions.access_point(job), subject=subject, listed=False)


def constraint_questions(case: Case) -> Iterator[Question[Any]]:
    """Only for a job beside a free slot, and of a negotiator that has just answered."""
    for job, analysis in questions.one_of_each_group(case):
        slots = whatever_came(case.reply(questions.fitting_slots(job, analysis)), [])
        if any(slot.is_free for slot in slots) and isinstance(case.reply(questions.interval(job)), Answered):
            yield _constraints(job)
            if seen := whatever_came(case.reply(_constraints(job)), {}).get(_OF_SLOTS):
                yield _in_sight(job, analysis, f'State == "Unclaimed" && {as_constraint(analysis.text)} && ({seen})')


def by_slot_constraint(job: Job, analysis: Analysis, case: Case, machines: set[str]) -> Cause | None:
    """`machines` have the free slots that fit."""
    constraint = whatever_came(case.reply(_constraints(job)), {}).get(_OF_SLOTS)
    seen = case.reply(_in_sight(job, analysis))
    if not (machines and constraint and isinstance(seen, Answered)) or seen.value:
        return None
    head = JOB + " cannot have the free slots that fit, because the negotiator leaves them out"
    detail = f"they are on {listed(sorted(machines))}, and {_OF_SLOTS} is `{quote(constraint)}`"
    advice = f"If that is not meant, change {_OF_SLOTS} on the central manager and run `condor_reconfig` there."
    gist = FITS + " slots that the negotiator leaves out"
    return Cause("never-matched", head, advice, [], detail, gist=gist, signature="")


def suspects(job: Job, case: Case) -> str:
    """What may keep a job from a free slot, as advice."""
    reply = case.reply(_constraints(job))
    if not isinstance(reply, Answered):
        return f"On the central manager, {listed(_KNOBS)} can hide slots or jobs from the negotiator. {_OF_THE_SCHEDD}"
    given = [f"{knob} = `{quote(reply.value[knob])}`" for knob in _KNOBS if knob in reply.value]
    if not given:
        return f"The negotiator has no constraint on slots, jobs or submitters. {_OF_THE_SCHEDD}"
    return f"The negotiator sees only what meets {listed(given)}. {_OF_THE_SCHEDD}"
