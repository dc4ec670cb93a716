"""A startd that is hung, and the jobs that wait for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.rules.daemon.hung.hang import (
    QUIET,
    UPDATE_INTERVAL,
    Hang,
    hang_of,
    last_logged,
    process_of,
    source_of,
    stopped_on,
)
from condortop.core.diagnose.rules.job.idle.questions import (
    fitting_slots,
)
from condortop.core.host import OK
from condortop.core.queries.daemons import FAR_STARTD, OWN_STARTD
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, TimedOut, whatever_came
from condortop.parsers.address import host_in, is_plain_host

_AD_LIFETIME = 960
_MOST_STARTDS = 8


def startd_questions(case: Case, waiting: list[Job]) -> Iterator[Question[Any]]:
    return (_to_startd(case, machine) for machine in _unheard(case, waiting))


def _update_interval(case: Case, source: str) -> int:
    """Its own where it is a source. Otherwise the other hosts' is a fair guess, and it only prompts a question."""
    hosts = case.model.hosts
    values = (host.knob("UPDATE_INTERVAL") for host in ([hosts[source]] if source in hosts else hosts.values()))
    return next((int(value) for value in values if value.isdecimal()), UPDATE_INTERVAL)


def _unheard(case: Case, waiting: list[Job]) -> dict[str, float | None]:
    """The machines whose startd may hang, each with when the collector last heard from it."""
    heard: dict[str, float] = {}
    if case.census:
        for ad in case.census.ads:
            heard[ad.machine] = max(heard.get(ad.machine, 0), ad.heard or case.census.asked)
    asked = dict.fromkeys(heard, case.census.asked if case.census else 0)
    for question in {fitting_slots(job, analysis) for job in waiting if (analysis := job.analysis)}:
        if isinstance(reply := case.reply(question), Answered):
            for slot in reply.value:
                heard[slot.machine] = max(heard.get(slot.machine, 0), reply.asked - slot.silence)
                asked[slot.machine] = reply.asked
    late: dict[str, float | None] = {}
    for machine in sorted(heard, key=heard.__getitem__):
        silence = asked[machine] - heard[machine]
        # An ad that outlives its lifetime is of a machine that sleeps, or is known to be absent.
        if QUIET < silence < _AD_LIFETIME and is_plain_host(machine) and len(late) < _MOST_STARTDS:
            source = source_of(case, machine)
            if silence > 1.5 * _update_interval(case, source) + 10 and (case.about_jobs or _bears(case, source)):
                late[machine] = heard[machine]
    if case.census:  # its ads may have expired
        listed = {source_of(case, host_in(machine)) for machine in heard}
        late |= {host: None for host in case.process_lists if host not in listed and _is_quiet(case, host)}
    late |= {host: None for host in _running_on(case) if _is_quiet(case, host)}
    return dict(list(late.items())[:_MOST_STARTDS])


def _bears(case: Case, source: str) -> bool:
    """A source that is lost, or runs no startd, is told as that."""
    is_known = source in case.model.hosts and case.model.hosts[source].facts.get("sees_daemons")
    return case.has_daemon(source, "startd") and (not is_known or bool(process_of(case, source, "startd")))


def _is_quiet(case: Case, host: str) -> bool:
    logged = last_logged(case, host, "startd") if process_of(case, host, "startd") else None
    return bool(logged and case.now - logged > 10 * QUIET and case.has_daemon(host, "startd"))


def _running_on(case: Case) -> dict[str, list[Job]]:
    hosts: dict[str, list[Job]] = {}
    for job in case.jobs if case.about_jobs else ():
        if job.state == "running" and job.attempts:
            hosts.setdefault(job.attempts[-1].host, []).append(job)
    return hosts


def _to_startd(case: Case, machine: str) -> Question[float | None]:
    source = source_of(case, machine)
    host = case.model.hosts.get(source)
    if host and host.live and host.status == OK and host.facts.get("tools"):
        return OWN_STARTD.of(host=source)
    return replace(FAR_STARTD.of(machine), about=source)


def hung_startds(case: Case, waiting: list[Job]) -> Iterator[Hang]:
    running = _running_on(case)
    in_view = (host for host in stopped_on(case, "startd") if case.has_daemon(host, "startd"))
    hangs = {host: hang_of(case, "startd", host, "", []) for host in in_view if host in running or not case.about_jobs}
    for machine, heard in _unheard(case, waiting).items():
        if isinstance(reply := case.reply(_to_startd(case, machine)), TimedOut):
            host = source_of(case, machine)
            hangs[host] = hang = hang_of(case, "startd", host, reply.why, [])
            hang.since = max(hang.since or 0, int(heard or 0)) or None
    for ad in case.census.ads if case.census and hangs else ():
        if (heard_of := hangs.get(source_of(case, ad.machine))) and ad.heard:
            heard_of.since = max(heard_of.since or 0, ad.heard)
    for host, hang in hangs.items():
        hang.jobs = [*running.get(host, ()), *_wanting(case, waiting, host, set(hangs))]
        if hang.jobs or not case.about_jobs:
            yield hang


def _wanting(case: Case, waiting: list[Job], host: str, hung: set[str]) -> Iterator[Job]:
    """The idle jobs that fit this machine, and have no free slot on one that works."""
    verdicts: dict[Question[Any], bool] = {}
    for job in waiting:
        if not (analysis := job.analysis):
            continue
        question = fitting_slots(job, analysis)
        if question not in verdicts:
            slots = whatever_came(case.reply(question), [])
            usable = {source_of(case, slot.machine) for slot in [each for each in slots if each.is_free] or slots}
            verdicts[question] = host in usable and usable <= hung
        if verdicts[question]:
            yield job
