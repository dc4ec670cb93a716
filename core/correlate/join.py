"""The second stage of correlation: the spans of one job id, joined into jobs and attempts.

It is a pure function of the spans, so the order in which hosts answer cannot matter.
"""

from __future__ import annotations

import math
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from condortop.core.correlate import outcome
from condortop.core.correlate.clocks import NOISE, Clocks
from condortop.core.correlate.execute_side import ANY_SLOT, Nameless, attempt_of, ending_with, execute_attempts
from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.names import Names
from condortop.core.correlate.submit_side import REQUESTS, assign_matches, event_attempts, shadow_attempts
from condortop.core.evidence.span import Role, Span, all_of, first_of, last_of
from condortop.core.host import Host
from condortop.parsers.address import address, short, split_slot, within
from condortop.parsers.record import Origin, Record
from condortop.parsers.shapes.names import FieldName

_FURTHEST = 120
"""Seconds that may lie between two logs' records of one activation."""
_LONGEST_LEASE = 3600
_SANDBOX = re.compile(r"[/\\]dir_(\d{1,10})\b")


@dataclass
class Joiner:
    hosts: dict[str, Host]
    names: Names
    clocks: Clocks
    nameless: Nameless

    def join(self, job_id: str, spans: Iterable[Span]) -> list[Job]:
        roles: dict[Role, list[Span]] = defaultdict(list)
        for span in sorted(spans, key=lambda span: (span.origin.host, span.origin.path, span.first.position)):
            roles[span.role].append(span)
        attempts = shadow_attempts(roles[Role.QUEUE], roles[Role.RUN], self.names, self.clocks)
        for attempt in attempts:
            self._locate(attempt)
        owners = {span: self.names.schedd(span.origin) for span in roles[Role.QUEUE]}
        for span in self._distinct(roles[Role.EVENTS]):
            owners[span] = self._join_events(span, attempts, owners.values())
        executed = execute_attempts(roles[Role.ACTIVATION], roles[Role.STARTER_RUN], self.nameless, self.clocks)
        self._join_execute_side(attempts, executed, owners.values())
        # An event log cut after its first event does not name the schedd, but the execute side may.
        for span in [span for span, owner in owners.items() if not owner]:
            owners[span] = next((a.schedd for a in attempts if a.events and a.events[0] in span.marks), "")
        for span in roles[Role.MATCHES]:
            schedd = address(span.first.get("address"))
            known = [*owners.values(), *(attempt.schedd for attempt in attempts)]
            owners[span] = self._known_as(self.names.canonical(schedd.alias, schedd.ip), known)
        for span in roles[Role.REMARKS]:
            known = [*owners.values(), *(attempt.schedd for attempt in attempts)]
            owners[span] = self._known_as(span.origin.host, known)
        schedds = sorted({*owners.values(), *(attempt.schedd for attempt in attempts)})
        return [
            self._finish(job)
            for schedd in schedds
            for job in self._generations(
                Job(
                    schedd,
                    job_id,
                    sorted((a for a in attempts if a.schedd == schedd), key=lambda attempt: attempt.seen),
                    [span for span, owner in owners.items() if owner == schedd],
                )
            )
        ]

    def _locate(self, attempt: Attempt) -> None:
        """Where and when the access point says that the attempt ran."""
        said = [*all_of(attempt.shadow, *REQUESTS), *all_of(attempt.events, "executing")]
        said += attempt.shadow + attempt.events + attempt.sched
        named = next((record.get("slot") for record in said if record.get("slot")), "")
        if not named:
            reasons = " ".join(record.get("reason") for record in all_of(attempt.shadow, "hold", "fatal"))
            named = found[1] if (found := re.search(r"Error from (\S+@\S+):", reasons)) else ""
        located = first_of(said, *REQUESTS, "executing", "transfer", "shadow-started", "claim-reused", "match-deleted")
        startd = address(located.get("address") if located else "")
        attempt.slot, host = split_slot(named)
        attempt.host = self.names.canonical(host, startd.alias, startd.ip)
        if local := first_of(attempt.sched, "local-started", "local-exit", "scheduler-exit"):
            attempt.host, attempt.shadow_pid = local.origin.host, None
            attempt.starter_pid, attempt.job_pid = (
                (None, local.number("pid")) if local.kind == "scheduler-exit" else (local.number("pid"), None)
            )
        attempt.owner = next((record.get("owner") for record in attempt.sched if record.get("owner")), "")
        start = first_of(attempt.shadow, "accepted") or first_of(attempt.events, "transfer", "executing")
        if not start and not first_of(attempt.shadow, "reconnecting"):
            start = first_of(
                attempt.sched + attempt.shadow, "shadow-started", "shadow-reused", "local-started", "initializing"
            )
        attempt.start = self.clocks.time(start) if start else None

    def _known_as(self, schedd: str, known: Iterable[str]) -> str:
        """The one schedd already seen with this job id that `schedd` can be; else itself."""
        others = set(known)
        fitting = [other for other in others if not self.names.differ(schedd, other.rpartition("@")[2])]
        return fitting[0] if schedd not in others and len(fitting) == 1 and (fitting[0] or not schedd) else schedd

    def _distinct(self, spans: list[Span]) -> list[Span]:
        """A job's own log and EVENT_LOG tell the same story; keep the fuller telling."""
        kept: list[Span] = []
        for span in sorted(spans, key=lambda span: -len(span.marks)):
            told = {
                (record.kind, record.time)
                for other in kept
                if other.origin.host == span.origin.host
                for record in other.marks
            }
            if not any((record.kind, record.time) in told for record in span.marks):
                kept.append(span)
        return kept

    def _join_events(self, span: Span, attempts: list[Attempt], known: Iterable[str]) -> str:
        submitted = span.find("submitted")
        given = address(submitted.get("address") if submitted else "")
        here = "" if self.hosts[span.origin.host].loose else span.origin.host
        schedd = self.names.canonical(given.alias, given.ip)
        schedd = schedd if schedd in self.hosts or not here or self.names.differ(schedd, here) else here
        schedd = self._known_as(schedd, [*known, *(attempt.schedd for attempt in attempts)])
        for told in event_attempts(span, self.clocks):
            told.schedd = schedd
            fitting = [a for a in attempts if a.schedd == schedd and not a.events and self._gap(a, told.seen) <= NOISE]
            fitting = [attempt for attempt in fitting if not _was_refused(attempt)]
            attempt = min(fitting, key=lambda attempt: abs(attempt.seen - told.seen), default=told)
            attempt.events = told.events
            self._locate(attempt)
            if attempt is told:
                attempts.append(told)
        return schedd

    def _gap(self, attempt: Attempt, time: float) -> float:
        """How far a time lies outside an attempt's life on the access point."""
        began = attempt.seen if attempt.start or first_of(attempt.sched, "shadow-started") else -math.inf
        over = _end(attempt)
        return max(began - time, time - self.clocks.time(over) if over else 0, 0)

    def _join_execute_side(self, attempts: list[Attempt], executed: list[Attempt], known: Iterable[str]) -> None:
        for run in executed:
            run.schedd = self._submitter(run)
        costs = [
            (cost, i, j)
            for i, attempt in enumerate(attempts)
            if not _was_refused(attempt)
            for j, run in enumerate(executed)
            if (cost := self._cost(attempt, run)) is not None
        ]
        left_attempts, left_runs = dict(enumerate(attempts)), dict(enumerate(executed))
        for _, i, j in sorted(costs):
            if i in left_attempts and j in left_runs:
                self._merge(left_attempts.pop(i), left_runs.pop(j))
        for attempt in left_attempts.values():
            if run_found := self._nameless_run(attempt):
                self._merge(attempt, run_found)
        for attempt in attempts:
            self._join_refusals(attempt)
        for run in left_runs.values():
            # A run that names no access point may be any one's, where there are several.
            if run.schedd or sum(host.submits for host in self.hosts.values()) < 2:
                run.schedd = self._known_as(run.schedd, [*known, *(attempt.schedd for attempt in attempts)])
            run.host = self._shown(run.host, "")
            attempts.append(run)

    def _submitter(self, run: Attempt) -> str:
        if first_of(run.starter, "job-id") and any(record.job for record in run.starter):
            return run.host  # local universe
        named = first_of(run.starter, "submit-host")
        global_id = first_of(run.startd, "global-id")
        shadow = first_of(run.starter, "shadow-address") or first_of(run.startd, "activate", "alive-refused")
        peer = address(shadow.get("address") if shadow else "")
        schedd = split_slot(global_id.get("schedd"))[1] if global_id else ""
        return self.names.canonical(named.get("host") if named else "", schedd, peer.alias, peer.ip)

    def _cost(self, attempt: Attempt, run: Attempt) -> float | None:
        submit_host = attempt.schedd.rpartition("@")[2]
        other_schedd = self.names.differ(submit_host, run.schedd)
        if self.names.differ(attempt.host, run.host) or (other_schedd and run.schedd in self.hosts):
            return None
        if attempt.slot and run.slot and not within(run.slot, attempt.slot):
            return None
        doubt = (attempt.host != run.host) + other_schedd
        accepted = first_of(attempt.shadow, "accepted")
        if accepted and run.start:
            apart = abs(self.clocks.time(accepted) - run.start)
            # Behind NAT the addresses differ, so then only the same second will do.
            return apart + doubt if apart <= (NOISE + 1 if other_schedd else _FURTHEST) else None
        gap = self._gap(attempt, run.seen)
        if other_schedd or gap > (_FURTHEST if run.start else _LONGEST_LEASE):
            return None
        # Stamps are cut to the second, so a gap within the noise must not outweigh whose start is nearer.
        return _FURTHEST + max(gap - NOISE, 0) + doubt + min(abs(attempt.seen - run.seen), 1e6) / 1e6

    def _nameless_run(self, attempt: Attempt) -> Attempt | None:
        """A starter that never named the job, or the tail of an activation whose start was rotated away."""
        told = [record.get("starter") for record in attempt.events]
        told += [pid for record in attempt.shadow for pid in _SANDBOX.findall(record.text)]
        for host in self._sources(attempt):
            spans = [
                span
                for slot in dict.fromkeys((attempt.slot, "" if self.names.is_loose(host) else attempt.slot))
                for span in self.nameless(host, slot)
                if self._gap(attempt, self.clocks.time(span.first)) <= NOISE
            ]
            starter = next((span for span in spans if span.role == Role.STARTER_RUN and str(span.pid) in told), None)
            if accepted := first_of(attempt.shadow, "accepted"):
                time = self.clocks.time(accepted)
                starters = (span for span in spans if span.role == Role.STARTER_RUN and span.find("banner"))
                starter = starter or next(
                    (s for s in starters if -1 <= self.clocks.time(s.first) - time <= NOISE + 1), None
                )
            cut = (
                s for s in spans if s.role == Role.ACTIVATION and attempt.seen < self._first_stamp(s.origin) and s.marks
            )
            end = _end(attempt)
            # Lines from the second in which it ended on may be the next job's.
            cut = (span for span in cut if not end or self.clocks.time(span.first) < self.clocks.time(end))
            activation = next(cut, None) if attempt.slot else None
            if starter or activation:
                return attempt_of(activation, starter, self.clocks)
            excerpt = self.nameless(host, ANY_SLOT) if self.names.is_excerpt(host) and not _was_refused(attempt) else ()
            if end and excerpt and (run := ending_with(attempt, self.clocks.time(end), excerpt, self.clocks)):
                return run
        return None

    def _sources(self, attempt: Attempt) -> list[str]:
        """Those that may hold the attempt's execute side."""
        return [attempt.host] if attempt.host in self.hosts else list(filter(self.names.is_loose, self.hosts))

    def _first_stamp(self, origin: Origin) -> float:
        first = self.hosts[origin.host].logs[origin.path].first
        return first + self.clocks.shift(origin, first)

    def _join_refusals(self, attempt: Attempt) -> None:
        times = [self.clocks.time(record) for record in all_of(attempt.shadow, "refused", "delayed")]
        sources = [attempt.spans[-1].origin.host] if attempt.startd or attempt.starter else self._sources(attempt)
        for span in [span for source in sources for span in self.nameless(source, attempt.slot)] if times else ():
            if span.role == Role.REFUSAL and any(abs(self.clocks.time(span.last) - time) <= 1 for time in times):
                attempt.spans.append(span)

    def _merge(self, attempt: Attempt, run: Attempt) -> None:
        attempt.startd, attempt.starter = run.startd, run.starter
        attempt.spans += run.spans
        attempt.host = self._shown(run.host, attempt.host)
        attempt.slot, attempt.owner = run.slot or attempt.slot, attempt.owner or run.owner
        attempt.starter_pid, attempt.start = run.starter_pid or attempt.starter_pid, attempt.start or run.start
        attempt.seen = (
            min(attempt.seen, run.seen)
            if not first_of(attempt.sched + attempt.shadow, "shadow-started", "shadow-reused", *REQUESTS)
            else attempt.seen
        )
        attempt.schedd = attempt.schedd or run.schedd

    def _shown(self, source: str, as_logged: str) -> str:
        """A loose source's name is a file's, so the logs' own name for the host says more."""
        if not self.names.is_loose(source) or as_logged not in ("", source):
            return as_logged if self.names.is_loose(source) else source
        own = [alias for alias in self.names.aliases(source) if short(alias) != short(source)]
        return own[0] if len(own) == 1 and len(self.names.aliases(source)) == 1 else source

    def _generations(self, job: Job) -> list[Job]:
        """After a queue is wiped, ids start again: what follows a job's completion is another job."""
        ends = [first_of(a.shadow + a.events, "terminated") or first_of(a.shadow, "reported") for a in job.attempts]
        for index, (end, following) in enumerate(zip(ends, job.attempts[1:], strict=False), 1):
            if end and following.submit_side and following.seen > self.clocks.time(end) + NOISE:
                cut = self.clocks.time(end) + NOISE
                early = [span for span in job.spans if self.clocks.time(span.first) <= cut]
                rest = Job(job.schedd, job.id, job.attempts[index:], [s for s in job.spans if s not in early])
                return [Job(job.schedd, job.id, job.attempts[:index], early), *self._generations(rest)]
        return [job]

    def _finish(self, job: Job) -> Job:
        for attempt in job.attempts:
            attempt.job = job.id
            spawned = attempt.spawned
            attempt.job_pid = spawned.number("pid") if spawned else attempt.job_pid
            attempt.starter_pid = attempt.starter_pid or _first_number(attempt.events, "starter")
            superseded = attempt is not job.attempts[-1]
            outcome.settle(attempt, superseded, self._speaks_until(attempt), self.clocks)
        for record in job.marks(Role.REMARKS):
            begun = [attempt for attempt in job.attempts if attempt.seen <= self.clocks.time(record)]
            if begun:
                begun[-1].records.setdefault(record.origin.kind, []).append(record)
        matches = [span for span in job.spans if span.role == Role.MATCHES]
        assign_matches(job.attempts, all_of(job.marks(Role.MATCHES), "matched") if matches else [], self.clocks)
        rejected = any(outcome.still_rejected(span, self._last_stamp(span.origin)) for span in matches)
        job.state = outcome.state(job, rejected, self.clocks)
        owners = [*(attempt.owner for attempt in job.attempts), *(span.first.get("owner") for span in matches)]
        job.owner = next(filter(None, owners), "").partition("@")[0]
        spans = [*job.spans, *(span for attempt in job.attempts for span in attempt.spans)]
        # An event log's span goes to one job, though the execute side may put its attempts in two.
        edges = [r for span in spans for r in (span.first, span.last)] or [r for a in job.attempts for r in a.events]
        job.first, job.last = min(map(self.clocks.time, edges)), max(map(self.clocks.time, edges))
        return job

    def _last_stamp(self, origin: Origin) -> float:
        return self.hosts[origin.host].logs[origin.path].last

    def _speaks_until(self, attempt: Attempt) -> float:
        origins = {records[0].origin for records in (attempt.sched, attempt.shadow, attempt.events) if records}
        if any(self.hosts[origin.host].live for origin in origins):
            return math.inf
        return max((self._last_stamp(o) + self.clocks.shift(o, self._last_stamp(o)) for o in origins), default=0)


def _end(attempt: Attempt) -> Record | None:
    return (
        last_of(attempt.shadow, "exit", "reported", "fatal")
        or last_of(attempt.sched, "shadow-exit", "shadow-died")
        or last_of(attempt.events, "terminated", "evicted", "hold", "shadow-exception", "reconnect-failed")
    )


def _was_refused(attempt: Attempt) -> bool:
    if attempt.shadow:
        return not first_of(attempt.shadow, "accepted") and bool(
            first_of(attempt.shadow, "refused", "gave-up", "delayed")
        )
    return any(record.get("code") == "108" for record in all_of(attempt.sched, "shadow-exit"))


def _first_number(records: list[Record], field: FieldName) -> int | None:
    return next(filter(None, (record.number(field) for record in records)), None)
