"""The registry of rules. A rule is one function in any module under `rules/`, under one of these decorators."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum, auto
from functools import wraps
from typing import Any, Generic, TypeVar

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import Finding
from condortop.core.diagnose.statements import Statement
from condortop.core.need import Need
from condortop.core.queries.query import Question
from condortop.parsers.shapes.names import ShapeName

AttemptJudge = Callable[[Attempt], Cause | None]
StatementJudge = Callable[[Attempt, list[Statement]], Cause | None]
JobJudge = Callable[[Job, Case], Iterable[Cause]]
HostJudge = Callable[[Case, list[Cause]], Iterable[Finding]]
Needs = Callable[[Case], Iterable[Need]]
Asks = Callable[[Case], Iterable[Question[Any]]]
"""What a rule wants of live hosts. It is called again after each reply, so one question may lead to the next."""
Judge = TypeVar("Judge", StatementJudge, JobJudge, HostJudge)


class Rank(IntEnum):
    """A rule outranks every rule of a later rank, because the first failure beats its effects."""

    SITE = auto()
    """The site's own `[[rules]]`."""
    FAULT = auto()
    """Something broke, and the logs name it."""
    BREAKDOWN = auto()
    """The shadow or starter died or gave up, which it also does after a fault."""
    DECISION = auto()
    """A person or a policy ended the run."""
    SYMPTOM = auto()
    """Something broke, but it also breaks after a decision."""
    LAST_RESORT = auto()
    """Only the outcome is known."""
    ASIDE = auto()
    """Not why the attempt ended. Every rule of this rank that applies is told beside the cause."""


@dataclass(eq=False, frozen=True)
class Rule(Generic[Judge]):
    name: str
    kinds: tuple[str, ...]
    judge: Judge
    rank: Rank = Rank.FAULT
    reads: frozenset[ShapeName] = frozenset()
    codes: frozenset[int] = frozenset()
    outranks: tuple[str, ...] = ()
    replaces: tuple[str, ...] = ()
    needs: Needs | None = None
    after_exit: bool = False
    asks: Asks | None = None


ATTEMPT_RULES: list[Rule[StatementJudge]] = []
JOB_RULES: list[Rule[JobJudge]] = []
HOST_RULES: list[Rule[HostJudge]] = []


def statement_rule(
    *kinds: str,
    rank: Rank,
    reads: Iterable[ShapeName] = (),
    codes: Iterable[int] = (),
    outranks: tuple[str, ...] = (),
    needs: Needs | None = None,
    after_exit: bool = False,
) -> Callable[[StatementJudge], StatementJudge]:
    """Register a reason why an attempt ended. Of those that apply, the one that outranks the others is the cause.

    The rule is given the attempt's statements that have a shape in `reads` or a hold or vacate code in `codes`, and
    is not asked if there are none. `outranks` names rules of the same rank. Only with `after_exit` is it asked about
    a job that the access point saw exit by itself.
    """

    def register(judge: StatementJudge) -> StatementJudge:
        rule = Rule(judge.__name__, kinds, judge, rank, frozenset(reads), frozenset(codes), outranks)
        ATTEMPT_RULES.append(replace(rule, needs=needs, after_exit=after_exit))
        return judge

    return register


def attempt_rule(
    *kinds: str,
    rank: Rank,
    reads: Iterable[ShapeName] = (),
    outranks: tuple[str, ...] = (),
    needs: Needs | None = None,
    after_exit: bool = False,
) -> Callable[[AttemptJudge], AttemptJudge]:
    """The same for a rule that reads the attempt by itself. Without `reads` it is asked about every attempt."""

    def register(judge: AttemptJudge) -> AttemptJudge:
        @statement_rule(*kinds, rank=rank, reads=reads, outranks=outranks, needs=needs, after_exit=after_exit)
        @wraps(judge)
        def without_statements(attempt: Attempt, said: list[Statement]) -> Cause | None:
            return judge(attempt)

        return judge

    return register


def job_rule(
    *kinds: str, reads: Iterable[ShapeName] = (), needs: Needs | None = None, asks: Asks | None = None
) -> Callable[[JobJudge], JobJudge]:
    """Register causes that belong to a job as a whole. They are worked out again only when the job or a reply changes.

    With `reads`, the rule is asked only if one of the job's own spans has such a shape.
    """

    def register(judge: JobJudge) -> JobJudge:
        JOB_RULES.append(Rule(judge.__name__, kinds, judge, reads=frozenset(reads), needs=needs, asks=asks))
        return judge

    return register


def host_rule(
    *kinds: str,
    rank: Rank = Rank.SYMPTOM,
    reads: Iterable[ShapeName] = (),
    outranks: tuple[str, ...] = (),
    replaces: tuple[str, ...] = (),
    needs: Needs | None = None,
    asks: Asks | None = None,
) -> Callable[[HostJudge], HostJudge]:
    """Register findings about a host, a daemon or many jobs. The rule is given the causes of the jobs in view.

    An error of rank FAULT explains other findings, and so stands before them. The causes of a kind in `replaces` are
    left out for the attempts that a finding lists in `explains`.
    """

    def register(judge: HostJudge) -> HostJudge:
        rule = Rule(
            judge.__name__,
            kinds,
            judge,
            rank,
            frozenset(reads),
            outranks=outranks,
            replaces=replaces,
            needs=needs,
            asks=asks,
        )
        HOST_RULES.append(rule)
        return judge

    return register


def in_order(rules: list[Rule[Judge]]) -> list[Rule[Judge]]:
    """Each rule before all that it outranks. Where a rule stands in its file plays no part."""
    by_name = {rule.name: rule for rule in rules}
    if len(by_name) < len(rules):
        raise ValueError("two rules have the same name")
    heights: dict[str, int] = {}

    def height(rule: Rule[Judge], above: tuple[str, ...]) -> int:
        """How long the longest chain of rules below it is."""
        if rule.name in above:
            raise ValueError(f"rules outrank each other in a circle: {' > '.join((*above, rule.name))}")
        if rule.name not in heights:
            below = [-1]
            for name in rule.outranks:
                if name not in by_name or by_name[name].rank != rule.rank:
                    raise ValueError(f"{rule.name} outranks {name}, which is no rule of its rank")
                below.append(height(by_name[name], (*above, rule.name)))
            heights[rule.name] = max(below) + 1
        return heights[rule.name]

    return sorted(rules, key=lambda rule: (rule.rank, -height(rule, ()), rule.name))
