"""A running job that takes far more cores or processes than it asked for, or is about to outgrow its slot."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Iterator
from typing import Any

from condortop.core.correlate.usage import used_and_asked
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof
from condortop.core.diagnose.finding import INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.new_request import Resource, enough_for, submit_line
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.rules.running.on_slot import (
    NEARLY_FULL,
    PROCESSES_PER_CORE,
    OnSlot,
    current_samples,
    on_slots,
    policy_of,
    policy_questions,
    policy_words,
    slot_questions,
)
from condortop.core.diagnose.rules.running.ongoing import USES, OngoingCause, findings_of
from condortop.core.diagnose.sentence import IS, IT, ITS, JOB, WHERE, ByCount
from condortop.core.queries.query import Question
from condortop.core.samples import Samples
from condortop.core.wording import plural, size

declare_kind(
    "over-used",
    Topic.RUNNING,
    "A running job uses half as many cores again as its slot has, runs over 50 processes a core, or has reached "
    "90% of its slot's memory or disk. A warning if it is over its memory, or has taken those cores for 10 minutes",
    "Its processes, and its slot's ad",
    owner_can_fix=True,
)

_KNOBS = ("WANT_HOLD", "PREEMPT")
_RESOURCES: tuple[Resource, ...] = ("Memory", "Disk")
_SHORTEST, _LONG = 30, 600
"""Seconds of a run over which its cores are averaged."""
_RUNS = ByCount("runs", "run")


def _running(case: Case) -> Iterator[OnSlot]:
    return (each for each in on_slots(case) if each.job.state == "running" and each.run.outcome == "running")


def _asks(case: Case) -> Iterator[Question[Any]]:
    yield from slot_questions(case)
    full = (each for each in _running(case) if any(_nearly_full(each, resource) for resource in _RESOURCES))
    yield from policy_questions(case, full, _KNOBS)


@host_rule("over-used", asks=_asks)
def over_used(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    # On a crowded machine a job gets few cores, however many of its processes want one.
    busy = Counter(
        p.job for p in case.processes if (p.role, p.state) == ("job", "R") and case.now - p.started > _SHORTEST
    )
    troubles: list[OngoingCause | None] = []
    for each in _running(case):
        samples = current_samples(case, each.run)
        troubles += _cores(each, samples, busy[each.run.label], case), _processes(each, samples)
        troubles += (_room(each, resource, case) for resource in _RESOURCES)
    return findings_of(filter(None, troubles), case)


def _cores(each: OnSlot, samples: Samples | None, busy: int, case: Case) -> OngoingCause | None:
    cpus, age = each.cpus, case.now - (each.run.start or case.now)
    if not cpus or age < _SHORTEST:
        return None
    if samples:
        cores = samples.cores(samples.latest.time - _LONG, samples.latest.time)
    else:
        cores = (each.use.millicores or 0) / 1000 if each.use else 0
    # A finding that is shown goes only when the use has clearly fallen.
    shown: set[tuple[str, float]] = case.remembered("over their cores", None, set)
    key = each.run.label, each.run.seen
    most = max(1.25 * cpus, cpus + 0.25) if key in shown else 1.5 * cpus
    if cores < most and busy < (cpus + 1 if key in shown else 2 * cpus + 2):
        shown.discard(key)
        return None
    shown.add(key)
    detail = f"{cores:.1f} cores" if cores >= most else f"{busy:,} busy processes"
    wanted = max(math.ceil(cores - 0.2), busy, cpus + 1)
    cause = Cause(
        "over-used",
        JOB + " " + USES + " more cores than " + IT + " asked for" + WHERE,
        f"Set `request_cpus = {wanted}`, or limit the program's threads and workers to {cpus}. It slows the other "
        "jobs on its machine, or is throttled.",
        proof(each.start_record),
        f"{detail} on a slot with {plural(cpus, 'core')}",
        WARNING if samples and cores >= most and age >= _LONG else INFO,
        gist=USES + " too many cores",
    )
    return OngoingCause(each.job, each.run, cause, None)


def _processes(each: OnSlot, samples: Samples | None) -> OngoingCause | None:
    if not each.cpus:
        return None
    most, since = PROCESSES_PER_CORE * each.cpus, None
    if samples:
        count = max(sample.processes for sample in samples.taken if sample.time >= samples.latest.time - _LONG / 5)
        since = next((sample.time for sample in samples.taken if sample.processes > most), None)
    else:
        count = each.use.processes or 0 if each.use else 0
    if count <= most:
        return None
    cause = Cause(
        "over-used",
        JOB + " " + _RUNS + " far more processes than " + IT + " asked cores for" + WHERE,
        "If that is not intended, look for a loop that forks and does not wait for its children.",
        proof(each.start_record),
        f"{count:,} processes on a slot with {plural(each.cpus, 'core')}",
        INFO,
        gist=_RUNS + " too many processes",
    )
    return OngoingCause(each.job, each.run, cause, since)


def _nearly_full(each: OnSlot, resource: Resource) -> tuple[float, float] | None:
    """The peak and the limit in MB. HTCondor's own figures count, as its policies test those, and they never fall."""
    if use := each.use:
        used, limit = (use.memory_used, use.memory) if resource == "Memory" else (use.disk_used, use.disk)
    elif each.run.ad_run:
        used, limit = used_and_asked(each.run, resource)[0], each.run.ad.number(f"{resource}Provisioned")
    else:
        return None
    if not used or not limit or used < NEARLY_FULL * limit:
        return None
    return (used, limit) if resource == "Memory" else (used / 1024, limit / 1024)


def _room(each: OnSlot, resource: Resource, case: Case) -> OngoingCause | None:
    if not (full := _nearly_full(each, resource)):
        return None
    used, limit = full
    name = resource.lower()
    detail = f"it has used {size(used * 2**20)} of its slot's {size(limit * 2**20)}"
    policies = {**policy_of(case, each, _KNOBS), "PeriodicHold": each.job.ad.text("PeriodicHold")}
    if testing := [knob for knob, expression in policies.items() if f"{name}usage" in expression.lower()]:
        detail += f"; {policy_words({testing[0]: policies[testing[0]]})}"
    enough = submit_line(resource, enough_for(used, at_least=1.5 * limit))
    where = "over" if used > limit else "close to"
    cause = Cause(
        "over-used",
        JOB + " " + IS + f" {where} " + ITS + f" {name} limit" + WHERE,
        f"A job that exceeds it may be held or killed. Next time, ask for {enough}.",
        proof(each.start_record),
        detail,
        WARNING if used > limit and resource == "Memory" else INFO,
        gist=IS + f" {where} " + ITS + f" {name} limit",
    )
    return OngoingCause(each.job, each.run, cause, None)
