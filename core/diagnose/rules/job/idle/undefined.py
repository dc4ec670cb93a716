"""An idle job that is kept from every slot by a name that the slots, or the job, do not define."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.job.idle.questions import (
    MOST_GROUPS,
    access_point,
    as_evidence,
    one_of_each_group,
    refusing_slots,
)
from condortop.core.diagnose.rules.job.idle.slots import EVERY_SLOT_REFUSES, NO_SLOT_FITS, why_shut
from condortop.core.diagnose.sentence import IS, ByCount
from condortop.core.evidence.collector import unscoped
from condortop.core.queries.idle import A_SLOT_WHERE
from condortop.core.queries.query import Question
from condortop.core.queries.reply import whatever_came
from condortop.core.queries.start_policy import JOB_IDS_WHERE
from condortop.core.queries.undefined import STARTS, Start
from condortop.parsers.address import short
from condortop.parsers.tools.analysis import Analysis
from condortop.parsers.tools.requirements import as_constraint, as_written

_BARE_WORD = re.compile(
    r"(?i)((?:TARGET\.)?\w+ (?:==|=\?=|is)) (?!(?:MY|TARGET)\.|true$|false$|undefined$)([a-z][\w.]*)"
)
_OF_THE_JOB = re.compile(r"(?i)\bTARGET\.([a-z_]\w*)")
_MOST_NAMES = 4
_KIND = "never-matched"


def _with_quotes(analysis: Analysis) -> tuple[str, str] | None:
    """A condition that no slot meets and that ends in a bare word, and the same with that word as a string."""
    found = next(filter(None, (_BARE_WORD.fullmatch(each.text) for each in analysis.unmet)), None)
    return (found[0], f'{found[1]} "{found[2]}"') if found and not analysis.matching else None


def _meets(job: Job, condition: str) -> Question[list[str]]:
    return A_SLOT_WHERE.of(re.sub(r"(?i)^TARGET\.", "", condition), host=access_point(job), subject=condition)


def _starts(job: Job, analysis: Analysis) -> Question[list[Start]] | None:
    is_refused = analysis.unwilling and not analysis.matching and not analysis.unmet
    fits = as_constraint(analysis.text) if is_refused else None
    return STARTS.of(fits, host=access_point(job), subject=f"{job.schedd} {analysis.job}") if fits else None


def _one_start(job: Job, analysis: Analysis, case: Case) -> list[Start]:
    """The slots that refuse the job, if they all have the same START."""
    question = _starts(job, analysis)
    slots = whatever_came(case.reply(question), []) if question else []
    return slots if len({(slot.expression, slot.unresolved) for slot in slots}) == 1 else []


def _of_the_job(slots: list[Start]) -> list[str]:
    return list(dict.fromkeys(_OF_THE_JOB.findall(slots[0].expression)))[:_MOST_NAMES] if slots else []


def _lacks(job: Job, name: str) -> Question[frozenset[str]]:
    cluster, _, proc = job.id.partition(".")
    constraint = f"ClusterId == {cluster} && ProcId == {proc} && isUndefined({name})"
    return JOB_IDS_WHERE.of(constraint, host=job.schedd, subject=f"{job.id} {name}", listed=False)


def _questions(case: Case) -> Iterator[Question[Any]]:
    for job, analysis in one_of_each_group(case):
        if texts := _with_quotes(analysis):
            yield _meets(job, texts[1])
        elif starts := _starts(job, analysis):
            yield starts
            yield from (_lacks(job, name) for name in _of_the_job(_one_start(job, analysis, case)))


@job_rule(_KIND, asks=lambda case: islice(_questions(case), MOST_GROUPS + _MOST_NAMES))
def undefined_name(job: Job, case: Case) -> Iterator[Cause]:
    analysis = job.analysis if job.state == "idle" else None
    if not analysis or not job.dossier or not (ad := job.dossier.job_ad):
        return
    if cause := _unquoted(job, analysis, case) or _missing_from_start(job, analysis, case):
        cause.evidence = [as_evidence(analysis, ad, case)]
        cause.in_place_of = (_KIND,)
        yield cause


def _unquoted(job: Job, analysis: Analysis, case: Case) -> Cause | None:
    texts = _with_quotes(analysis)
    if not texts or not whatever_came(case.reply(_meets(job, texts[1])), []):
        return None
    bare, quoted = map(quote, texts)
    detail = f"no slot meets `{bare}`, as a word without quotes names an attribute; the pool does have `{quoted}`"
    advice = f"Write `{quoted}` in `requirements` in the submit file, and submit again."
    return Cause(
        _KIND, NO_SLOT_FITS, advice, [], detail, gist=ByCount("lacks", "lack") + f" quotes in `{bare}`", signature=bare
    )


def _missing_from_start(job: Job, analysis: Analysis, case: Case) -> Cause | None:
    if not (slots := _one_start(job, analysis, case)):
        return None
    machines = sorted({slot.machine for slot in slots})
    detail = f"START is `{quote(as_written(slots[0].expression))}` on {listed(map(short, machines))}"
    of_the_job = _of_the_job(slots)
    refusing = whatever_came(case.reply(refusing_slots(job, analysis)), [])
    if lacking := listed(unscoped(slots[0].unresolved, slots[0].expression)):
        detail += f", where the slots do not define {lacking}"
        advice = (
            f"If a STARTD_CRON script should set {lacking}, it has not, and {Command('condortop', machines[0])} tells "
            "whether it could be started. If the machine expects that from the job, set it in the submit file."
        )
    elif not of_the_job or any(map(why_shut, refusing)):
        return None
    elif lacking := listed(name for name in of_the_job if whatever_came(case.reply(_lacks(job, name)), frozenset())):
        detail += f", and the job does not define {lacking}"
        advice = "If a name is misspelt in START, an administrator must correct it. If not, the job must define it."
    else:
        advice = "Make the job meet that, ask the machines' administrator, or widen `requirements` in the submit file."
    return Cause(_KIND, EVERY_SLOT_REFUSES, advice, [], detail, gist=IS + " refused by START")
