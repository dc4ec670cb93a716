"""Claims that stand idle, and the schedd that is slow to start their shadows."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from condortop.core.correlate.clocks import Clocks
from condortop.core.correlate.job import Attempt
from condortop.core.correlate.span import QUEUE, first_of, last_of
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof, quote
from condortop.core.diagnose.finding import INFO, MOST_EVIDENCE, WARNING, Finding
from condortop.core.diagnose.needs import outlines
from condortop.core.diagnose.rule import host_rule
from condortop.core.evidence.slot import LONG_IDLE, IdleSpell
from condortop.core.evidence.startd import StartdReader
from condortop.core.need import Logs, Need
from condortop.core.wording import lasted, plural
from condortop.parsers.record import SCHED, Record

LONG_WAIT = 30
_WASTEFUL = 600
_LOOK_BACK = 600
_BACKLOG_ADVICE = (
    "A schedd starts JOB_START_COUNT shadows every JOB_START_DELAY seconds, up to MAX_JOBS_RUNNING. If those allow "
    "more, it is overloaded: see RecentDaemonCoreDutyCycle in `condor_status -schedd -long`, and its memory."
)
_WHYS = {
    "kept": ("the last job asked for that with keep_claim_idle", "The claim is let go when that time is over."),
    "left": (
        "the last job ended, and the schedd has neither used the claim again nor let it go",
        "keep_claim_idle in the submit file does that, and DAGMan sets it; only D_FULLDEBUG logs it. Otherwise see "
        "whether the schedd is alive. `condor_vacate` frees the slot.",
    ),
    "account": ("the starter cannot get an account for the job, and retries", "See the account-failed finding."),
    "backlog": ("the schedd is behind on starting shadows", _BACKLOG_ADVICE),
    "": (
        "these logs do not say why",
        "SchedLog on the owner's access point shows whether it starts shadows for the claim. `condor_vacate` frees "
        "the slot, and CLAIM_WORKLIFE bounds a claim's age.",
    ),
}


def _wait(attempt: Attempt, clocks: Clocks) -> tuple[float, list[Record]]:
    started = first_of(attempt.sched, "shadow-started")
    claimed = started and (first_of(attempt.sched, "claim-reused") or first_of(attempt.startd, "owner"))
    if not started or not claimed:
        return 0, []
    wait = clocks.time(started) - clocks.time(claimed)
    # StartLog must agree on its own clock, or a wrong clock would read as a wait.
    if wait >= LONG_WAIT and claimed.kind == "owner" and (activated := first_of(attempt.startd, "activate", "job-id")):
        wait = min(wait, activated.time - claimed.time)
    return wait, [started, claimed]


def late_shadow(attempt: Attempt, case: Case) -> Cause | None:
    wait, evidence = _wait(attempt, case.model.clocks)
    return Cause("shadow-backlog", "", "", evidence, aside=True) if wait >= LONG_WAIT else None


def shadows_at(case: Case, schedd: str, time: float) -> int:
    return sum(
        run.schedd == schedd and run.seen < time and (run.outcome == "running" or (run.end or 0) > time)
        for run in case.neighbours
        if run.shadow_pid
    )


def _other_shadows(case: Case) -> Iterator[Need]:
    """The shadows that the schedd started while a claim waited for its own."""
    late = [attempt for attempt in case.attempts if _wait(attempt, case.model.clocks)[0] >= LONG_WAIT]
    return outlines([(Logs(SCHED, attempt.sched[0].origin.host), attempt.seen) for attempt in late], _LOOK_BACK)


@host_rule("shadow-backlog", replaces=("shadow-backlog",), needs=_other_shadows)
def backlogs(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    by_schedd: dict[str, list[tuple[float, Cause]]] = defaultdict(list)
    for cause in causes:
        if cause.kind == "shadow-backlog" and cause.attempt:
            by_schedd[cause.attempt.schedd].append((cause.time - case.time(cause.evidence[1]), cause))
    limits = {reader.origin.host: records for reader, records in case.noted("shadow-limit")}
    for schedd, waits in by_schedd.items():
        longest, worst = max(waits, key=lambda wait: wait[0])
        source = worst.evidence[0].origin.host
        starts = sorted(
            run.seen
            for run in case.neighbours
            if run.schedd == schedd and 0 <= worst.time - run.seen <= longest and first_of(run.sched, "shadow-started")
        )
        gaps = sorted(later - earlier for earlier, later in pairwise(starts))
        pace = f"one started every {lasted(gaps[len(gaps) // 2])}" if gaps and gaps[len(gaps) // 2] >= 1 else ""
        delay, limit = case.model.hosts[source].knob("JOB_START_DELAY"), limits.pop(source, [])
        facts = (
            f"{plural(shadows_at(case, schedd, worst.time) + 1, 'shadow')} ran",
            pace + f" (JOB_START_DELAY is {quote(delay)})" * (bool(pace) and delay not in ("", "0")),
            quote(limit[-1].message) if limit else "",
        )
        claims = "a claim waited" if len(waits) == 1 else f"{len(waits):,} claims waited up to"
        yield Finding(
            "shadow-backlog",
            INFO if case.about_jobs or len(waits) == 1 else WARNING,
            f"The schedd{case.on(schedd)} fell behind on starting shadows: {claims} {lasted(longest)} for one, while "
            f"{listed(filter(None, facts))}.",
            _BACKLOG_ADVICE,
            proof(*worst.evidence, *limit[-2:], *(r for _, cause in waits[-MOST_EVIDENCE:] for r in cause.evidence)),
            len(waits),
            source,
            jobs=[cause.label for _, cause in waits],
            time=max(cause.time for _, cause in waits),
            explains=[cause.attempt for _, cause in waits if cause.attempt],
        )
    for host, records in limits.items():
        summary = f"The schedd{case.on(host)} held back new shadows: {quote(records[-1].message)}."
        advice = "See MAX_JOBS_RUNNING; for swap, RESERVED_SWAP = 0 turns the guard off."
        yield Finding(
            "shadow-backlog", WARNING, summary, advice, records, len(records), host, time=case.time(records[-1])
        )


class _Idle(NamedTuple):
    host: str
    slot: str
    owner: str
    seconds: float
    until: float
    over: bool
    why: str
    evidence: list[Record]


def _known_until(case: Case, reader: StartdReader) -> float:
    """A copied log says nothing of the time after its host's last line."""
    host = case.model.hosts[reader.origin.host]
    if host.live:
        return case.now
    logs = [host.logs[reader.origin.path]] if host.loose else host.logs.values()
    return min(case.now, max(log.last + case.model.clocks.shift(log.origin, log.last) for log in logs))


def _why(case: Case, host: str, spell: IdleSpell, until: float, causes: list[Cause]) -> tuple[str, Record | None]:
    began = case.time(spell.began)
    for job in case.model.jobs_with_id(spell.previous.job) if spell.previous and spell.previous.job else ():
        kept = last_of(job.marks(QUEUE), "keep-claim")
        if kept and any(spell.previous in attempt.spans for attempt in job.attempts):
            return "kept", kept
    for cause in causes:
        run = cause.attempt
        if run and cause.kind == "account-failed":
            if run.host == host and run.slot in ("", spell.slot) and began - 10 <= cause.time <= until:
                return "account", cause.evidence[0]
        elif run and began <= cause.time <= until + 10 and _user(run.owner) == _user(spell.owner):
            return "backlog", cause.evidence[0]
    exit_line = spell.previous and spell.previous.find("starter-exit")
    return ("left", exit_line) if exit_line and exit_line.get("code") == "0" else ("", None)


def _user(owner: str) -> str:
    return owner.partition("@")[0]


def _idle(case: Case, causes: list[Cause]) -> Iterator[_Idle]:
    own = {record for attempt in case.attempts for record in attempt.startd} if case.about_jobs else None
    logged = set()
    for reader in case.model.readers_of(StartdReader):
        host, known_until = reader.origin.host, _known_until(case, reader)
        for spell in reader.spells():
            began, until = case.time(spell.began), case.time(spell.ended) if spell.ended else known_until
            in_view = case.has_slot(host, spell.slot) and case.scope.covers(began, until)
            if until - began >= LONG_IDLE and in_view and (own is None or spell.began in own):
                why, witness = _why(case, host, spell, until, causes)
                evidence = proof(spell.began, spell.ended, witness)
                yield _Idle(
                    host, spell.slot, _user(spell.owner), until - began, until, bool(spell.ended), why, evidence
                )
                logged.add((host, spell.slot, bool(spell.ended)))
    for row in case.slots:
        seconds = case.now - (row.since or case.now)
        unlogged = row.from_collector and (row.host, row.name, False) not in logged
        if unlogged and (row.state, row.activity) == ("Claimed", "Idle") and seconds >= LONG_IDLE:
            yield _Idle(row.host, row.name, _user(row.owner), seconds, case.now, False, "", [])


@host_rule("claimed-idle")
def claimed_idle(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    alike: dict[tuple[str, str, bool], list[_Idle]] = defaultdict(list)
    reasons = [cause for cause in causes if cause.kind in ("account-failed", "shadow-backlog")][-200:]
    for idle in _idle(case, reasons):
        alike[idle.owner, idle.why, idle.over].append(idle)
    for (owner, why, over), group in alike.items():
        group.sort(key=lambda idle: -idle.seconds)
        longest, places = group[0], list(dict.fromkeys((idle.host, idle.slot) for idle in group))
        names = listed(case.on(*place)[4:] or "The slot" for place in places)
        verb = "stood" if over else "has been" if len(places) == 1 else "have been"
        evidence = [record for idle in group for record in idle.evidence]
        # An excerpt may just leave the activation out.
        brief = longest.seconds < _WASTEFUL and (over or longest.host in case.excerpts)
        harmless = why == "kept" or case.about_jobs or brief
        yield Finding(
            "claimed-idle",
            INFO if harmless else WARNING,
            f"{names} {verb} Claimed/Idle for {'up to ' * (len(group) > 1)}{lasted(longest.seconds)}"
            f"{f', held by {owner}' * bool(owner)}{' (from condor_status)' * (not evidence)}: {_WHYS[why][0]}.",
            _WHYS[why][1],
            evidence,
            len(group),
            longest.host if len({host for host, _ in places}) == 1 else None,
            longest.slot or None if len(places) == 1 else None,
            time=max(idle.until for idle in group),
        )
