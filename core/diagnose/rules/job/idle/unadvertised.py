"""An attribute that a machine's configuration sets, and that its slots lack as STARTD_ATTRS does not list it."""

from __future__ import annotations

import operator
import re
from collections.abc import Iterator
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed
from condortop.core.diagnose.rules.job.idle.questions import access_point
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.queries.running import STARTD_KNOBS
from condortop.core.queries.undefined import MACHINES_WHERE
from condortop.parsers.address import is_plain_host, short
from condortop.parsers.tools.analysis import Condition
from condortop.parsers.tools.classad import number_in

_OF_ONE_ATTRIBUTE = re.compile(r'(?i)(?:TARGET\.)?([a-z_]\w*)(?: ([=<>]=|[<>]|=\?=|is) (true|[\d.]+|"[^"]*"))?')
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


def _would_meet(value: str, unmet: Condition) -> bool:
    found = _OF_ONE_ATTRIBUTE.fullmatch(unmet.text)
    sign, wanted = (found and found[2]) or "==", (found and found[3]) or "true"
    has, needs = number_in(value), number_in(wanted)
    if has is not None and needs is not None:
        return bool(_ORDERS.get(sign, operator.eq)(has, needs))
    return sign not in ("<", ">") and value.lower() == wanted.lower()


def _attribute(unmet: Condition) -> str:
    found = _OF_ONE_ATTRIBUTE.fullmatch(unmet.text)
    return found[1] if found and found[1].lower() not in ("false", "true", "undefined", "error") else ""


def _lacking(name: str, job: Job) -> Question[list[str]]:
    constraint = f"isUndefined({name}) && SlotID == 1 && DynamicSlot =!= true"
    return MACHINES_WHERE.of(constraint, host=access_point(job), subject=name, listed=False)


def _of_machines(name: str, job: Job, case: Case) -> dict[str, Question[list[str]]]:
    machines: list[str] = whatever_came(case.reply(_lacking(name, job)), [])
    return {
        machine: STARTD_KNOBS.of(machine, name, "STARTD_ATTRS", host=access_point(job), listed=False)
        for machine in filter(is_plain_host, machines)
    }


def attribute_questions(unmet: Condition, job: Job, case: Case) -> Iterator[Question[Any]]:
    if name := _attribute(unmet):
        yield _lacking(name, job)
        yield from _of_machines(name, job, case).values()


def advice_to_advertise(unmet: Condition, job: Job, case: Case) -> str:
    """Empty unless a machine has said that it sets the attribute."""
    name = _attribute(unmet)
    values = {}
    for machine, question in _of_machines(name, job, case).items() if name else ():
        if len(reply := whatever_came(case.reply(question), [])) == 2:
            value, advertised = reply
            if _would_meet(value, unmet) and name.lower() not in re.split(r"[\s,]+", advertised.lower()):
                values[short(machine)] = value
    if not values:
        return ""
    value, *others = set(values.values())
    is_shown = not others and re.fullmatch(r"(?i)true|[\d.]{1,20}", value)  # a string may be a secret
    to = f" to `{value}`" if is_shown else ""
    return (
        f"The configuration of {listed(values)} sets {name}{to}, but STARTD_ATTRS does not list it, so the slots lack "
        f"it. Have an administrator add `STARTD_ATTRS = $(STARTD_ATTRS) {name}` there, and run `condor_reconfig`."
    )


def hint_to_advertise(unmet: Condition, job: Job, case: Case) -> str:
    """For when some machines could not be asked."""
    name = _attribute(unmet)
    if not name.lower().startswith("has"):
        return ""
    questions = [_lacking(name, job), *_of_machines(name, job, case).values()]
    if all(isinstance(case.reply(question), Answered) for question in questions):
        return ""
    return f" A machine whose configuration sets {name} advertises it only if STARTD_ATTRS lists it."
