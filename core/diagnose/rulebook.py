"""Every rule under `rules/`, in order."""

from __future__ import annotations

import pkgutil
from collections.abc import Iterable, Iterator
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from condortop.core.diagnose import registry, rules
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.registry import HostJudge, JobJudge, Rule, StatementJudge, in_order
from condortop.core.need import Need
from condortop.core.queries.query import Question


class Rulebook(NamedTuple):
    attempts: list[Rule[StatementJudge]]
    jobs: list[Rule[JobJudge]]
    hosts: list[Rule[HostJudge]]


@cache
def rulebook() -> Rulebook:
    """A rule registers itself when its module is imported, so no list of modules has to be kept."""
    for module in pkgutil.walk_packages(rules.__path__, f"{rules.__name__}."):
        import_module(module.name)
    return Rulebook(in_order(registry.ATTEMPT_RULES), in_order(registry.JOB_RULES), in_order(registry.HOST_RULES))


def rule_needs(case: Case) -> Iterator[Need]:
    """What the rules need beyond the lines of the jobs in view."""
    book = rulebook()
    for needs in dict.fromkeys(each.needs for group in book for each in group):
        if needs:
            yield from needs(case)


def rule_questions(case: Case) -> list[Question[Any]]:
    """What the rules ask of live hosts. Where a job's rule has a new reply, the jobs' causes are worked out anew."""
    book = rulebook()
    of_jobs = _questions(book.jobs, case)
    replies = {question.key: case.reply(question) for question in of_jobs}

    def forget_causes() -> None:
        for job in (*case.jobs, *case.model.jobs()):
            for part in job.parts:
                part.causes = None

    if replies:
        case.remembered("replies", replies, forget_causes)
    return of_jobs + _questions(book.hosts, case)


def _questions(some_rules: Iterable[Rule[Any]], case: Case) -> list[Question[Any]]:
    asked = (question for asks in dict.fromkeys(rule.asks for rule in some_rules) if asks for question in asks(case))
    return list(dict.fromkeys(asked))
