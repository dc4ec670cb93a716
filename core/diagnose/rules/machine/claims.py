"""Claims that stand idle."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof
from condortop.core.diagnose.command import for_each_name
from condortop.core.diagnose.finding import INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.rules.daemon import backlog
from condortop.core.diagnose.shell_names import shell_names
from condortop.core.diagnose.subject import full_name, place_name
from condortop.core.evidence.slot import LONG_IDLE, IdleSpell
from condortop.core.evidence.span import Role, last_of
from condortop.core.evidence.startd import StartdReader
from condortop.core.wording import lasted
from condortop.parsers.address import user_in
from condortop.parsers.record import Record

declare_kind(
    "claimed-idle",
    Topic.GETTING_A_SLOT,
    "Slots stood claimed with no job for 60 s or more. It names the owner, and the reason where one shows: a "
    "backlog, a failing account, or a claim kept after its last job",
    "StartLog's state changes, or `condor_status`",
    owner_can_fix=False,
)


_WASTEFUL = 600
_MOST_CAUSES = 200
_SLACK = 10
_VACATE_DIRECTLY = 'condor_vacate -pool "$(condor_status "$name" -af MyAddress)" "$name"'
"""From 23.9 until 24.12.19 the collector does not locate a slot by its name. The slot's own startd does."""


class _Why(NamedTuple):
    words: str
    advice: str
    can_be_freed: bool = False


_KEPT = _Why("the last job asked for that with keep_claim_idle", "The schedd lets the claim go when that time is over.")
_DEDICATED = _Why(
    "the dedicated scheduler holds the claim for parallel jobs",
    "It keeps a claim while it gathers slots for a job, and an unused one for UNUSED_CLAIM_TIMEOUT.",
)
_LEFT = _Why(
    "the last job ended, and the schedd kept the claim without using it",
    "Either the job set `keep_claim_idle`, as DAGMan's jobs do, or the schedd is down or stuck. SchedLog shows "
    "`keep_claim_idle` only with D_FULLDEBUG.",
    can_be_freed=True,
)
_ACCOUNT = _Why("the starter could not get an account for the job", "Give the job's user an account on that machine.")
_BACKLOG = _Why("the schedd was behind on starting shadows", backlog.ADVICE)
_UNKNOWN = _Why(
    "these logs do not say why",
    "The owner's schedd has not started a job on the claim. CLAIM_WORKLIFE sets how long a claim may be reused.",
    can_be_freed=True,
)


@dataclass(kw_only=True)
class _Idle:
    host: str
    slot: str
    owner: str
    seconds: float
    until: float
    over: bool = False
    why: _Why = _UNKNOWN
    evidence: list[Record] = field(default_factory=list)
    """Empty if only the collector knows of it."""


@host_rule("claimed-idle")
def claimed_idle(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    causes = [cause for cause in causes if cause.kind in ("account-failed", backlog.KIND)][-_MOST_CAUSES:]
    logged = list(_logged(case, causes))
    alike: dict[tuple[str, _Why, bool], list[_Idle]] = defaultdict(list)
    for idle in (*logged, *_from_collector(case, logged)):
        alike[idle.owner, idle.why, idle.over].append(idle)
    for group in alike.values():
        yield _finding(case, sorted(group, key=lambda idle: -idle.seconds))


def _logged(case: Case, causes: list[Cause]) -> Iterator[_Idle]:
    own = {record for attempt in case.attempts for record in attempt.startd} if case.about_jobs else None
    for reader in case.model.readers_of(StartdReader):
        host, known_until = reader.origin.host, _known_until(case, reader)
        for spell in reader.spells():
            began = case.time(spell.began)
            until = case.time(spell.ended) if spell.ended else known_until
            if until - began < LONG_IDLE or (own is not None and spell.began not in own):
                continue
            if not case.has_slot(host, spell.slot) or not case.scope.covers(began, until):
                continue
            why, witness = _why(case, spell, until, causes)
            yield _Idle(
                host=host,
                slot=spell.slot,
                owner=user_in(spell.owner),
                seconds=until - began,
                until=until,
                over=bool(spell.ended),
                why=why,
                evidence=proof(spell.began, spell.ended, witness),
            )


def _from_collector(case: Case, logged: list[_Idle]) -> Iterator[_Idle]:
    going_on = {(idle.host, idle.slot) for idle in logged if not idle.over}
    for row in case.slots:
        if not row.from_collector or (row.state, row.activity) != ("Claimed", "Idle"):
            continue
        seconds = case.now - (row.since or case.now)
        if seconds >= LONG_IDLE and (row.host, row.name) not in going_on:
            why = _DEDICATED if _is_dedicated(row.owner) else _UNKNOWN
            yield _Idle(
                host=row.host, slot=row.name, owner=user_in(row.owner), seconds=seconds, until=case.now, why=why
            )


def _known_until(case: Case, reader: StartdReader) -> float:
    """A copied log says nothing of the time after its host's last line."""
    host = case.model.hosts[reader.origin.host]
    if host.is_or_was_live:
        return case.now
    logs = [host.logs[reader.origin.path]] if host.loose else host.logs.values()
    return min(case.now, max(log.last + case.model.clocks.shift(log.origin, log.last) for log in logs))


def _why(case: Case, spell: IdleSpell, until: float, causes: list[Cause]) -> tuple[_Why, Record | None]:
    if kept := _request_to_keep(case, spell):
        return _KEPT, kept
    parallel = spell.previous.find("parallel") if spell.previous else None
    if parallel or _is_dedicated(spell.owner):
        return _DEDICATED, parallel
    host, began = spell.began.origin.host, case.time(spell.began)
    for cause in causes:
        run = cause.attempt
        if not run:
            continue
        if cause.kind == backlog.KIND:
            if began <= cause.time <= until + _SLACK and user_in(run.owner) == user_in(spell.owner):
                return _BACKLOG, cause.evidence[0]
        elif run.host == host and run.slot in ("", spell.slot) and began - _SLACK <= cause.time <= until:
            return _ACCOUNT, cause.evidence[0]
    exit_line = spell.previous.find("starter-exit") if spell.previous else None
    if exit_line and exit_line.number("code") == 0:
        return _LEFT, exit_line
    return _UNKNOWN, None


def _request_to_keep(case: Case, spell: IdleSpell) -> Record | None:
    if not spell.previous or not spell.previous.job:
        return None
    for job in case.model.jobs_with_id(spell.previous.job):
        if any(spell.previous in attempt.spans for attempt in job.attempts):
            return last_of(job.marks(Role.QUEUE), "keep-claim")
    return None


def _is_dedicated(owner: str) -> bool:
    return owner.startswith("DedicatedScheduler")


def _start_delays(case: Case, idle: _Idle) -> str:
    """Which schedd holds the claim is not known, so this is a lead and no cause."""
    delays = {name: host.knob("JOB_START_DELAY") for name, host in case.model.hosts.items() if host.submits}
    slow = listed(f"{delay} s{case.on(name)}" for name, delay in delays.items() if delay.isdecimal() and int(delay))
    if not slow or idle.why != _UNKNOWN:
        return ""
    return f"JOB_START_DELAY is {slow}, so a claim from there waits in line for its shadow. If so, lower that. If not: "


def _how_to_free(case: Case, idle: _Idle, places: list[tuple[str, str]]) -> str:
    if idle.over or not idle.why.can_be_freed:
        return ""
    machines = {host: full_name(case, host) for host in {host for host, _ in places}}
    names = [f"{slot}@{machines[host]}" if slot else machines[host] for host, slot in places if machines[host]]
    if not names:
        return ""
    advice = f" To free the {'slot' if len(names) == 1 else 'slots'}, run `condor_vacate {shell_names(names)}`."
    if any(slot for _, slot in places):
        advice += f" If that finds no address, as with HTCondor 23.9, run {for_each_name(names, _VACATE_DIRECTLY)}."
    return advice


def _finding(case: Case, group: list[_Idle]) -> Finding:
    """The longest comes first in `group`."""
    longest = group[0]
    places = list(dict.fromkeys((idle.host, idle.slot) for idle in group))
    evidence = [record for idle in group for record in idle.evidence]
    summary = listed(place_name(case, *place) or "The slot" for place in places)
    if longest.over:
        summary += " stood"
    else:
        summary += " has been" if len(places) == 1 else " have been"
    summary += " Claimed/Idle for up to" if len(group) > 1 else " Claimed/Idle for"
    summary += f" {lasted(longest.seconds)}"
    if longest.owner:
        summary += f", claimed by {longest.owner}"
    if not evidence:
        summary += " (from condor_status)"
    # An excerpt may just leave the activation out.
    brief = longest.seconds < _WASTEFUL and (longest.over or longest.host in case.excerpts)
    harmless = longest.why in (_KEPT, _DEDICATED) or case.about_jobs or brief
    return Finding(
        kind="claimed-idle",
        severity=INFO if harmless else WARNING,
        summary=f"{summary}: {longest.why.words}.",
        advice=_start_delays(case, longest) + longest.why.advice + _how_to_free(case, longest, places),
        evidence=evidence,
        count=len(group),
        about=(longest.why, longest.over),
        host=longest.host if len({host for host, _ in places}) == 1 else None,
        slot=longest.slot if len(places) == 1 and longest.slot else None,
        time=max(idle.until for idle in group),
        since=None if longest.over else longest.until - longest.seconds,
    )
