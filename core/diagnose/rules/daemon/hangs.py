"""Which daemons are up and not working: those that are stopped, or were asked and gave no answer."""

from __future__ import annotations

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any, cast

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.rules.job.idle.questions import (
    access_point,
    analysis_of,
    can_be_asked,
    fitting_slots,
    waiting_jobs,
)
from condortop.core.evidence.reader import DaemonReader
from condortop.core.host import OK
from condortop.core.process import Process
from condortop.core.queries.daemons import FAR_STARTD, NEGOTIATOR_INTERVAL, NEGOTIATORS, OWN_STARTD, Negotiator
from condortop.core.queries.query import ANY_HOST, Question
from condortop.core.queries.reply import Answered, Refused, TimedOut, whatever_came
from condortop.parsers.address import short
from condortop.parsers.logs.identify import LOG_OF

_QUIET = 15
"""Seconds. A daemon that has logged something more recently is busy, not hung."""
_NEGOTIATOR_QUIET = 45
"""The same for a negotiator, which by default waits 30 s for a schedd."""
_LONG_CYCLE = 4
"""Seconds. A negotiator whose cycles take longer may well leave a question unanswered."""
_UPDATE_INTERVAL, _AD_LIFETIME = 300, 960
_MOST_STARTDS = 8
_FRESH_LISTING = 60
_COLLECTOR_ANSWERED = "when the collector last answered"
_PLAIN_NAME = re.compile(r"\w[\w.-]*", re.A)


@dataclass
class Hang:
    daemon: str
    host: str
    """A source, or else a machine's short name. Empty if it is not known."""
    why: str = ""
    """What came of asking it."""
    since: float | None = None
    process: Process | None = None
    jobs: list[Job] = field(default_factory=list)
    """Those that wait for it."""
    schedd: str = ""

    @property
    def is_stopped(self) -> bool:
        return bool(self.process and self.process.state == "T")


def hung_daemons(case: Case) -> list[Hang]:
    if case.scope.until:
        return []
    waiting = _waiting(case)
    schedds, collectors = list(_schedds(case)), list(_collectors(case, waiting))
    negotiators = list(_negotiators(case, waiting))
    if collectors or any(hang.process for hang in schedds):
        negotiators = [hang for hang in negotiators if hang.is_stopped]  # it blocks on them
    return [*schedds, *collectors, *negotiators, *_startds(case, waiting)]


def questions(case: Case) -> Iterator[Question[Any]]:
    waiting = _waiting(case)
    for asker in _askers(case, waiting):
        yield _listing(case, asker)
        found = whatever_came(case.reply(_listing(case, asker)), [])
        if len(found) == 1 and _should_answer(case, found[0]):
            yield NEGOTIATOR_INTERVAL.of(host=asker)
    yield from (_to_startd(case, machine) for machine in _unheard(case, waiting))


def _waiting(case: Case) -> list[Job]:
    return [job for job in waiting_jobs(case) if can_be_asked(job, case)] if case.about_jobs else []


def _askers(case: Case, waiting: list[Job]) -> list[str]:
    return [ANY_HOST] if case.about_pool else sorted({access_point(job) for job in waiting})


def _listing(case: Case, asker: str) -> Question[list[Negotiator]]:
    return NEGOTIATORS.of(host=asker, listed=not case.about_pool)  # the pool's view lists the slots as unchecked


def _source(case: Case, machine: str) -> str:
    return case.model.names.source(machine) or short(machine)


def _process(case: Case, host: str, daemon: str, local_name: str = "") -> Process | None:
    """The daemon itself, and not a child that it has forked to answer a query."""
    listing = case.process_lists.get(host)
    if not listing or case.model.hosts[host].status != OK:
        return None
    if case.about_jobs and time.monotonic() - listing.asked > _FRESH_LISTING:
        return None
    alike = {p.pid: p for p in listing.processes or () if p.role == "daemon" and f"condor_{daemon}" in p.command}
    found = [
        process
        for process in alike.values()
        if process.ppid not in alike
        and process.state != "Z"
        and "".join(re.findall(r"-local-name (\S+)", process.command)).lower() == local_name.lower()
    ]
    return found[0] if len(found) == 1 else None


def _stopped(case: Case, daemon: str) -> list[str]:
    return [host for host in case.process_lists if (found := _process(case, host, daemon)) and found.state == "T"]


def log_of(case: Case, host: str, daemon: str, schedd: str = "") -> DaemonReader | None:
    logs = (each for each in case.model.readers_of(DaemonReader) if each.origin.host == host)
    own = (each for each in logs if each.origin.kind == LOG_OF[daemon.upper()])
    return next((each for each in own if not schedd or case.model.names.schedd(each.origin) == schedd), None)


def _last_logged(case: Case, host: str, daemon: str, schedd: str = "") -> float | None:
    """A daemon with nothing to say still touches its log every minute."""
    source = case.model.hosts.get(host)
    if not source or not source.live:
        return None
    logs = [log for log in source.logs_of(LOG_OF[daemon.upper()]) if not log.state["error"]]
    logs = [log for log in logs if not schedd or case.model.names.schedd(log.origin) == schedd]
    times = [each for log in logs for each in (log.last, *(file["mtime"] for file in log.state["files"])) if each]
    return int(max(times) - source.skew) if times else None


def _hang(case: Case, daemon: str, host: str, why: str, jobs: list[Job], schedd: str = "") -> Hang:
    process = _process(case, host, daemon, local_name_of(case, schedd))
    hang = Hang(daemon, host, why, _last_logged(case, host, daemon, schedd), process, jobs, schedd)
    if hang.since and case.now - hang.since < _QUIET and not hang.is_stopped:
        hang.since = None
    return hang


def local_name_of(case: Case, schedd: str) -> str:
    host = case.model.hosts.get(schedd.rpartition("@")[2])
    return next((each.local_name for each in host.second_schedds if each.label == schedd), "") if host else ""


def _schedds(case: Case) -> Iterator[Hang]:
    silent = {each.host: each.why for each in case.model.replies.unchecked if each.silent == "schedd"}
    in_view = {job.schedd for job in case.jobs} if case.about_jobs else set()
    stopped = {host: "" for host in _stopped(case, "schedd") if case.about_pool or host in in_view}
    for schedd, why in (stopped | silent).items():
        unfinished = [job for job in case.jobs if job.schedd == schedd and job.state not in ("completed", "removed")]
        yield _hang(case, "schedd", schedd.rpartition("@")[2], why, unfinished, schedd)


def _collectors(case: Case, waiting: list[Job]) -> Iterator[Hang]:
    hosts = dict.fromkeys(_stopped(case, "collector") if case.about_pool else (), "")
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
        hang = _hang(case, "collector", host, why, jobs.get(host, []))
        # A job's view does not follow CollectorLog.
        _, answered = case.model.memo.get(_COLLECTOR_ANSWERED, (None, 0))
        hang.since = max(hang.since or 0, cast(int, answered)) or None
        yield hang


def _collector_of(case: Case, asker: str) -> str:
    """Empty where there are several, or hosts disagree."""
    askers = [host for name, host in case.model.hosts.items() if asker in (name, ANY_HOST)]
    names = {word for host in askers for word in re.findall(r"[^\s,]+", host.knob("COLLECTOR_HOST"))}
    sources = {_source(case, re.split(r"[:?]", name)[0]) for name in names}
    return sources.pop() if len(sources) == 1 else ""


def _should_answer(case: Case, negotiator: Negotiator) -> bool:
    """False if it is likely to be in the middle of a long cycle. Its log, or its updates, must then go on."""
    if negotiator.cycle_seconds is None or negotiator.silence is None:
        return False
    if negotiator.cycle_seconds < _LONG_CYCLE:
        return True
    if logged := _last_logged(case, _source(case, negotiator.machine), "negotiator"):
        return case.now - logged > 10 * _QUIET
    return negotiator.silence > 2 * _UPDATE_INTERVAL + 3 * negotiator.cycle_seconds


def _negotiators(case: Case, waiting: list[Job]) -> Iterator[Hang]:
    hosts = dict.fromkeys(_stopped(case, "negotiator") if case.about_pool else (), "")
    jobs: dict[str, list[Job]] = {}
    for asker in _askers(case, waiting):
        found, reply = (
            whatever_came(case.reply(_listing(case, asker)), []),
            case.reply(NEGOTIATOR_INTERVAL.of(host=asker)),
        )
        if len(found) == 1 and isinstance(reply, TimedOut):
            host = _source(case, found[0].machine)
            hosts[host] = reply.why
            jobs.setdefault(host, []).extend(job for job in waiting if access_point(job) == asker)
    for host, why in hosts.items():
        hang = _hang(case, "negotiator", host, why, jobs.get(host, []))
        logged = _last_logged(case, host, "negotiator")
        if hang.is_stopped or not logged or case.now - logged > _NEGOTIATOR_QUIET:
            yield hang


def _update_interval(case: Case, source: str) -> int:
    """Its own where it is a source. Otherwise the other hosts' is a fair guess, and it only prompts a question."""
    hosts = case.model.hosts
    values = (host.knob("UPDATE_INTERVAL") for host in ([hosts[source]] if source in hosts else hosts.values()))
    return next((int(value) for value in values if value.isdecimal()), _UPDATE_INTERVAL)


def _unheard(case: Case, waiting: list[Job]) -> dict[str, float | None]:
    """The machines whose startd may hang, each with when the collector last heard from it."""
    heard: dict[str, float] = {}
    if case.census:
        for ad in case.census.ads:
            heard[ad.machine] = max(heard.get(ad.machine, 0), ad.heard or case.census.asked)
    asked = dict.fromkeys(heard, case.census.asked if case.census else 0)
    for question in {fitting_slots(job, analysis) for job in waiting if (analysis := analysis_of(job))}:
        if isinstance(reply := case.reply(question), Answered):
            for slot in reply.value:
                heard[slot.machine] = max(heard.get(slot.machine, 0), reply.asked - slot.silence)
                asked[slot.machine] = reply.asked
    late: dict[str, float | None] = {}
    for machine in sorted(heard, key=heard.__getitem__):
        silence = asked[machine] - heard[machine]
        # An ad that outlives its lifetime is of a machine that sleeps, or is known to be absent.
        if _QUIET < silence < _AD_LIFETIME and _PLAIN_NAME.fullmatch(machine) and len(late) < _MOST_STARTDS:
            source = _source(case, machine)
            if silence > 1.5 * _update_interval(case, source) + 10 and (case.about_jobs or _bears(case, source)):
                late[machine] = heard[machine]
    if case.census:  # its ads may have expired
        listed = {_source(case, machine.rpartition("@")[2]) for machine in heard}
        late |= {host: None for host in case.process_lists if host not in listed and _is_quiet(case, host)}
    late |= {host: None for host in _running_on(case) if _is_quiet(case, host)}
    return dict(list(late.items())[:_MOST_STARTDS])


def _bears(case: Case, source: str) -> bool:
    """A source that is lost, or runs no startd, is told as that."""
    is_known = source in case.model.hosts and case.model.hosts[source].facts.get("sees_daemons")
    return case.has_daemon(source, "startd") and (not is_known or bool(_process(case, source, "startd")))


def _is_quiet(case: Case, host: str) -> bool:
    logged = _last_logged(case, host, "startd") if _process(case, host, "startd") else None
    return bool(logged and case.now - logged > 10 * _QUIET and case.has_daemon(host, "startd"))


def _running_on(case: Case) -> dict[str, list[Job]]:
    hosts: dict[str, list[Job]] = {}
    for job in case.jobs if case.about_jobs else ():
        if job.state == "running" and job.attempts:
            hosts.setdefault(job.attempts[-1].host, []).append(job)
    return hosts


def _to_startd(case: Case, machine: str) -> Question[float | None]:
    source = _source(case, machine)
    host = case.model.hosts.get(source)
    if host and host.live and host.status == OK and host.facts.get("tools"):
        return OWN_STARTD.of(host=source)
    return replace(FAR_STARTD.of(machine), about=source)


def _startds(case: Case, waiting: list[Job]) -> Iterator[Hang]:
    running = _running_on(case)
    in_view = (host for host in _stopped(case, "startd") if case.has_daemon(host, "startd"))
    hangs = {host: _hang(case, "startd", host, "", []) for host in in_view if host in running or not case.about_jobs}
    for machine, heard in _unheard(case, waiting).items():
        if isinstance(reply := case.reply(_to_startd(case, machine)), TimedOut):
            host = _source(case, machine)
            hangs[host] = hang = _hang(case, "startd", host, reply.why, [])
            hang.since = max(hang.since or 0, int(heard or 0)) or None
    for ad in case.census.ads if case.census and hangs else ():
        if (heard_of := hangs.get(_source(case, ad.machine))) and ad.heard:
            heard_of.since = max(heard_of.since or 0, ad.heard)
    for host, hang in hangs.items():
        hang.jobs = [*running.get(host, ()), *_wanting(case, waiting, host, set(hangs))]
        if hang.jobs or not case.about_jobs:
            yield hang


def _wanting(case: Case, waiting: list[Job], host: str, hung: set[str]) -> Iterator[Job]:
    """The idle jobs that fit this machine, and have no free slot on one that works."""
    verdicts: dict[Question[Any], bool] = {}
    for job in waiting:
        if not (analysis := analysis_of(job)):
            continue
        question = fitting_slots(job, analysis)
        if question not in verdicts:
            slots = whatever_came(case.reply(question), [])
            usable = {_source(case, slot.machine) for slot in [each for each in slots if each.is_free] or slots}
            verdicts[question] = host in usable and usable <= hung
        if verdicts[question]:
            yield job
