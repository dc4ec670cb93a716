"""Every rule of this folder, in order."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from condortop.core.diagnose import rule
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.rule import HostJudge, JobJudge, Rule, StatementJudge, in_order
from condortop.core.need import Need


class Rulebook(NamedTuple):
    attempts: list[Rule[StatementJudge]]
    jobs: list[Rule[JobJudge]]
    hosts: list[Rule[HostJudge]]


@cache
def rulebook() -> Rulebook:
    """A rule registers itself when its module is imported, so no list of modules has to be kept."""
    for module in pkgutil.iter_modules([str(Path(__file__).parent)]):
        import_module(f"{__package__}.{module.name}")
    return Rulebook(in_order(rule.ATTEMPT_RULES), in_order(rule.JOB_RULES), in_order(rule.HOST_RULES))


def rule_needs(case: Case) -> Iterator[Need]:
    """What the rules need beyond the lines of the jobs in view."""
    book = rulebook()
    for needs in dict.fromkeys(each.needs for rules in book for each in rules):
        if needs:
            yield from needs(case)
