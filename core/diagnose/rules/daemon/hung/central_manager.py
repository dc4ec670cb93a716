"""A collector or a negotiator that is hung."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, cast

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.rules.daemon.hung.hang import (
    QUIET,
    UPDATE_INTERVAL,
    Hang,
    hang_of,
    last_logged,
    source_of,
    stopped_on,
)
from condortop.core.diagnose.rules.job.idle.cycles import DEFAULT_INTERVAL, several_cycles, since_last_cycle
from condortop.core.diagnose.rules.job.idle.questions import (
    access_point,
)
from condortop.core.diagnose.rules.job.idle.slots import never_met
from condortop.core.queries.daemons import NEGOTIATOR_INTERVAL, NEGOTIATORS, Negotiator
from condortop.core.queries.idle import SHARES, Share
from condortop.core.queries.query import ANY_HOST, Question
from condortop.core.queries.reply import Answered, Refused, TimedOut, whatever_came

_NEGOTIATOR_QUIET = 45
"""Seconds. By default a negotiator waits 30 s for a schedd."""
_LONG_CYCLE = 4
"""Seconds. A negotiator whose cycles take longer may well leave a question unanswered."""
_COLLECTOR_ANSWERED = "when the collector last answered"


def central_questions(case: Case, waiting: list[Job]) -> Iterator[Question[Any]]:
    for asker in _askers(case, waiting):
        yield _listing(case, asker)
        found = whatever_came(case.reply(_listing(case, asker)), [])
        if len(found) != 1:
            continue
        should_answer = _should_answer(case, found[0])
        logged = last_logged(case, source_of(case, found[0].machine), "negotiator")
        if should_answer or not logged or case.now - logged > _NEGOTIATOR_QUIET:
            yield NEGOTIATOR_INTERVAL.of(host=asker)
        if not should_answer and not logged:
            yield _shares(case, asker)


def _askers(case: Case, waiting: list[Job]) -> list[str]:
    return [ANY_HOST] if case.about_pool else sorted({access_point(job) for job in waiting})


def _listing(case: Case, asker: str) -> Question[list[Negotiator]]:
    return NEGOTIATORS.of(host=asker, listed=not case.about_pool)  # the pool's view lists the slots as unchecked


def _shares(case: Case, asker: str) -> Question[list[Share]]:
    return SHARES.of(host=asker, listed=not case.about_pool)


def hung_collectors(case: Case, waiting: list[Job]) -> Iterator[Hang]:
    hosts = dict.fromkeys(stopped_on(case, "collector") if case.about_pool else (), "")
    jobs: dict[str, list[Job]] = {}
    for asker in _askers(case, waiting):
        reply = case.reply(_listing(case, asker))
        if isinstance(reply, Answered):
            case.model.memo[_COLLECTOR_ANSWERED] = None, int(reply.asked)
        # In the pool's view, a collector that is not running is told as that.
        if isinstance(reply, TimedOut) or (isinstance(reply, Refused) and case.about_jobs):
            host = _collector_of(case, asker) or next(iter(hosts), "")
            hosts[host] = reply.why.partition(" Extra Info:")[0]
            jobs.setdefault(host, []).extend(job for job in waiting if access_point(job) == asker)
    for host, why in hosts.items():
        hang = hang_of(case, "collector", host, why, jobs.get(host, []))
        # A job's view does not follow CollectorLog.
        _, answered = case.model.memo.get(_COLLECTOR_ANSWERED, (None, 0))
        hang.since = max(hang.since or 0, cast(int, answered)) or None
        yield hang


def _collector_of(case: Case, asker: str) -> str:
    """Empty where there are several, or hosts disagree."""
    askers = [host for name, host in case.model.hosts.items() if asker in (name, ANY_HOST)]
    names = {word for host in askers for word in re.findall(r"[^\s,]+", host.knob("COLLECTOR_HOST"))}
    sources = {source_of(case, re.split(r"[:?]", name)[0]) for name in names}
    return sources.pop() if len(sources) == 1 else ""


def _should_answer(case: Case, negotiator: Negotiator) -> bool:
    """False if it is likely to be in the middle of a long cycle. Its log, or its updates, must then go on."""
    if negotiator.cycle_seconds is None or negotiator.silence is None:
        return False
    if negotiator.cycle_seconds < _LONG_CYCLE:
        return True
    if logged := last_logged(case, source_of(case, negotiator.machine), "negotiator"):
        return case.now - logged > 10 * QUIET
    return negotiator.silence > 2 * UPDATE_INTERVAL + 3 * negotiator.cycle_seconds


def _is_overdue(case: Case, asker: str, negotiator: Negotiator) -> bool:
    """Otherwise its silence may be a long step of a cycle, and is only listed as unchecked."""
    if _should_answer(case, negotiator):
        return True
    rested = since_last_cycle(whatever_came(case.reply(_shares(case, asker)), [])) or 0
    return bool(negotiator.cycle_seconds and rested > several_cycles(DEFAULT_INTERVAL, negotiator.cycle_seconds))


def _may_match(job: Job) -> bool:
    """One that fits no slot would wait just as long for a negotiator that works."""
    analysis = job.analysis
    return not analysis or bool(analysis.matching) or not never_met(analysis)


def hung_negotiators(case: Case, waiting: list[Job]) -> Iterator[Hang]:
    hosts = dict.fromkeys(stopped_on(case, "negotiator") if case.about_pool else (), "")
    jobs: dict[str, list[Job]] = {}
    for asker in _askers(case, waiting):
        found, reply = (
            whatever_came(case.reply(_listing(case, asker)), []),
            case.reply(NEGOTIATOR_INTERVAL.of(host=asker)),
        )
        if len(found) == 1 and isinstance(reply, TimedOut) and _is_overdue(case, asker, found[0]):
            host = source_of(case, found[0].machine)
            hosts[host] = reply.why
            jobs.setdefault(host, []).extend(job for job in waiting if access_point(job) == asker and _may_match(job))
    for host, why in hosts.items():
        hang = hang_of(case, "negotiator", host, why, jobs.get(host, []))
        logged = last_logged(case, host, "negotiator")
        if hang.is_stopped or not logged or case.now - logged > _NEGOTIATOR_QUIET:
            yield hang
