"""Adding what ads say to the jobs that the logs gave, and the jobs and attempts that only ads know."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Iterable
from dataclasses import replace

from condortop.core.correlate.clocks.fit import NOISE
from condortop.core.correlate.job import Attempt, Job, Outcome
from condortop.core.correlate.join.sources import Sources
from condortop.core.evidence.ad_runs import AdRun, last_hold_in
from condortop.core.evidence.ads import FAR_ADS, Dossier
from condortop.core.evidence.error_file import ErrorFile
from condortop.core.evidence.span import Role, all_of, first_of
from condortop.parsers.address import host_in, is_ip, split_slot, startd_name, within
from condortop.parsers.record import AD, ERROR_FILE, Record
from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.tools.job_ad import GRID_UNIVERSE, LOCAL_UNIVERSE, SCHEDULER_UNIVERSE, date, status_of

_SAME_MOMENT = 5
_OUTCOMES: dict[ShapeName, Outcome] = {
    "hold": "held",
    "aborted": "removed",
    "terminated": "exited",
    "reconnect-failed": "lost",
    "shadow-exception": "shadow_exception",
    "evicted": "evicted",
    "starter-exit": "lost",
}
"""The first that an attempt has decides."""
_NOT_STARTED = frozenset((1003, 1006, *range(1026, 1037)))
"""The vacate codes of a refused activation."""


class AdJoiner:
    def __init__(self, sources: Sources) -> None:
        self.hosts, self.names, self.clocks = sources.hosts, sources.names, sources.clocks

    def join(self, jobs: list[Job], dossiers: Iterable[Dossier]) -> list[Job]:
        """`jobs` share an id, and are changed in place."""
        jobs = list(jobs)
        for dossier in sorted(dossiers, key=lambda each: (each.last.time, each.origin.host, each.origin.path)):
            schedd = self._schedd(dossier)
            fitting = [job for job in reversed(jobs) if self._is_about(dossier, schedd, job)]
            job = min(fitting, key=lambda job: job.schedd != schedd, default=None)
            if not job:
                jobs.append(job := Job(schedd, dossier.job or ""))
            self._add(dossier, job)
        return jobs

    def queue_dates(self, job: Job, dossiers: Iterable[Dossier]) -> list[float]:
        """Where its logs state no zone, they cannot be held against an ad's time."""
        origins = [attempt.origin for attempt in job.attempts if attempt.submit_side]
        if not origins or not all(origin and self.clocks.knows_zone(origin) for origin in origins):
            return []
        return [self._time(each, date(each.ad, "QDate")) for each in dossiers if self._schedd(each) == job.schedd]

    def _time(self, dossier: Dossier, stamp: float) -> float:
        return stamp and stamp + self.clocks.shift(dossier.origin, stamp)

    def _schedd(self, dossier: Dossier) -> str:
        here = self.hosts[dossier.origin.host]
        own_name, _, named = dossier.ad.text("GlobalJobId").partition("#")[0].rpartition("@")
        host = self.names.canonical(named)
        if host and dossier.origin.name == FAR_ADS:
            return self.names.schedd_called(f"{own_name}@{host}") if own_name else host
        if not host or (here.submits and not here.loose and (here.live or not self.names.differ(host, here.name))):
            host = here.name
        return self.names.schedd_called(f"{own_name}@{host}") if own_name and host in self.hosts else host

    def _is_about(self, dossier: Dossier, schedd: str, job: Job) -> bool:
        if job.dossier:
            ids = {each.ad.text("GlobalJobId") for each in (dossier, job.dossier)}
            if "" not in ids:
                return len(ids) == 1
        own_name, _, host = schedd.rpartition("@")
        jobs_name, _, jobs_host = job.schedd.rpartition("@")
        if own_name != jobs_name or self.names.differ(host, jobs_host):
            return False
        if not self._is_surely(host, jobs_host) and not self._shares_a_run(dossier, job):
            return False
        if _has_ended(job) and job.last < self._time(dossier, date(dossier.ad, "QDate")) - _SAME_MOMENT:
            return False  # an earlier job of a queue that was wiped
        left_the_queue = dossier.job_ad and status_of(dossier.ad) in ("completed", "removed")
        return not (left_the_queue and 0 < self.clocks.time(dossier.last) < job.first - 3600)

    def _is_surely(self, host: str, jobs_host: str) -> bool:
        """An address in StartLog may be any schedd's. A pasted log is taken to go with the ads that came with it."""
        if is_ip(jobs_host) and not is_ip(host) and not self.names.is_loose(host):
            return False
        return bool(jobs_host) or len(self.names.access_points) < 2

    def _shares_a_run(self, dossier: Dossier, job: Job) -> bool:
        """Or cannot be told apart by its runs, as the logs show none."""
        for run in [*dossier.runs, *dossier.starters.values()]:
            slot, host = split_slot(run.slot)
            began, ended = self._time(dossier, run.began), self._time(dossier, run.ended or 0) or math.inf
            for attempt in job.attempts:
                is_there = not self.names.differ(attempt.host, self.names.canonical(host))
                if slot and is_there and within(attempt.slot, slot) and began - _SAME_MOMENT <= attempt.seen <= ended:
                    return True
        return not job.attempts

    def _add(self, dossier: Dossier, job: Job) -> None:
        job.spans.append(dossier)
        if dossier.job_ad or not (job.dossier and job.dossier.job_ad):
            job.dossier = dossier
        job.owner = dossier.ad.text("Owner") or job.owner
        if dossier.ad.number("JobUniverse") != GRID_UNIVERSE:  # another batch system runs those, on no slot
            self._add_runs(dossier, job, dossier.runs)
        if dossier.starters:
            self._add_runs(dossier, job, dossier.starters.values())
        if success_code := dossier.ad.number("JobSuccessExitCode"):
            for attempt in job.attempts:
                for run in attempt.runs:
                    run.success_code = success_code
        for attempt in job.attempts[:-1]:
            if attempt.outcome == "running":
                attempt.outcome = "unknown"
        if dossier.job_ad:
            self._add_standing(dossier, dossier.job_ad, job)
        if dossier.error_file:
            self._add_error_file(dossier, dossier.error_file, job)
        edges = [job.first, job.last, self._time(dossier, date(dossier.ad, "QDate")), self.clocks.time(dossier.last)]
        job.first, job.last = min(filter(None, edges), default=0), max(edges)

    def _add_runs(self, dossier: Dossier, job: Job, runs: Iterable[AdRun]) -> None:
        logged = list(job.attempts)
        times = [attempt.seen for attempt in logged]
        taken: set[Attempt] = set()
        for run in sorted(runs, key=lambda run: run.began):
            began, ended = self._time(dossier, run.began), self._time(dossier, run.ended or 0)
            first = bisect_left(times, began - _SAME_MOMENT)
            last = bisect_left(times, max(ended + 1, began + _SAME_MOMENT)) if ended else len(times)
            slot, host = split_slot(run.slot)
            host = self.names.canonical(host)
            fitting = [a for a in logged[first:last] if a not in taken and not self.names.differ(a.host, host)]
            attempt = min(fitting, key=lambda a: (a.slot not in ("", slot), abs(a.seen - began)), default=None)
            if not attempt:
                attempt = Attempt(schedd=job.schedd, job=job.id, owner=job.owner, seen=began)
                job.attempts.append(attempt)
            taken.add(attempt)
            if run.ad.number("JobUniverse") in (SCHEDULER_UNIVERSE, LOCAL_UNIVERSE):
                slot, host = "", host_in(job.schedd)
            attempt.slot, attempt.host = attempt.slot or slot, attempt.host or host
            attempt.startd_name = attempt.startd_name or (startd_name(run.slot) if slot else "")
            if attempt.outcome != "refused":
                attempt.start = attempt.start or began
            self._add_run(run, attempt, ended)
        job.attempts.sort(key=lambda attempt: attempt.seen)

    def _add_run(self, run: AdRun, attempt: Attempt, ended: float) -> None:
        from_startd = run.record.kind == "startd-ad"
        if from_startd:
            attempt.job_pid = attempt.job_pid or run.ad.number("JobPid")
            attempt.startd_run = run
        else:
            attempt.ad_run = run
        marks = run.marks
        if attempt.outcome in ("exited", "signalled", "held", "removed"):
            # The claim is also deactivated for a hold or a removal, and an ad calls that a vacate.
            marks = [mark for mark in marks if mark.kind != "evicted"]
        if attempt.outcome in ("exited", "signalled", "held", "removed", "evicted"):
            # A startd that is taking its slot back kills a slow starter itself.
            marks = [mark for mark in marks if mark.kind != "starter-exit"]
        attempt.put(AD, [*attempt.of(AD), *marks])
        if not ended:
            if attempt.outcome == "unknown" and not attempt.end:
                attempt.outcome = "running"
        elif attempt.outcome in ("running", "unknown"):
            attempt.outcome, attempt.end = "unknown", attempt.end or ended
            _settle(attempt)
        elif attempt.outcome == "evicted" and first_of(marks, "hold"):
            _settle(attempt)
        else:
            _fill_in_codes(attempt)

    def _add_standing(self, dossier: Dossier, job_ad: Record, job: Job) -> None:
        """The job's state, and the reason for a hold or removal that ended its last attempt."""
        status, since = status_of(dossier.ad), self.clocks.time(job_ad)
        last = job.attempts[-1] if job.attempts else None
        if last and dossier.marks and _may_have_been_stopped(last, status):
            ended_it = last.seen <= since <= (last.end or last.seen) + _SAME_MOMENT
            if last.outcome in ("held", "removed"):
                ended_it = last.outcome == status and (ended_it or not since)
            elif last.outcome == "evicted" and first_of(last.sched, "hold", "aborted"):
                ended_it = False  # SchedLog has both, and shows that the job was idle in between
            if ended_it:
                told = [mark for mark in last.of(AD) if mark.kind not in ("evicted", "hold", "aborted")]
                last.put(AD, [*told, *dossier.marks])
                _settle(last)
        held = [attempt for attempt in job.attempts if attempt.outcome == "held"]
        if held and status != "held" and not first_of(held[-1].of(AD), "hold") and not held[-1].events:
            stamp = (held[-1].end or held[-1].seen) - self.clocks.shift(dossier.origin, job_ad.time)
            if hold := last_hold_in(job_ad, stamp):
                held[-1].put(AD, [*held[-1].of(AD), hold])
                _fill_in_codes(held[-1])
        if status and not self._is_outdated(status, since, job):
            job.state = status

    def _is_outdated(self, status: str, since: float, job: Job) -> bool:
        """Whether the logs, which are followed, have gone on since the ad was asked for."""
        last = job.attempts[-1] if job.attempts else None
        if status in ("completed", "removed") or job.state == "unknown":
            return False
        if job.state in ("completed", "removed"):
            return not (last and since > (last.end or 0) + NOISE)
        if status == "running":
            return last is not None and last.outcome != "running"
        if last and last.seen > since + NOISE:
            return True
        undoing: ShapeName = "released" if status == "held" else "hold"
        later = all_of(job.marks(Role.QUEUE, Role.EVENTS), undoing)
        began_at_once = last is not None and (last.outcome == "running" or (status, last.outcome) == ("idle", "held"))
        if began_at_once and last and since <= (last.end or last.seen) + NOISE:
            return True
        return any(self.clocks.time(record) >= since > 0 for record in later)

    def _add_error_file(self, dossier: Dossier, file: ErrorFile, job: Job) -> None:
        """It speaks of the attempt during which it last changed. If there is none, it may be another job's."""
        job.error_file = file
        if not file.mark:
            return
        written = self._time(dossier, file.mark.time)
        begun = [attempt for attempt in job.attempts if attempt.seen <= written + 1]
        if begun and (begun[-1].end is None or written < begun[-1].end + NOISE):
            begun[-1].put(ERROR_FILE, [file.mark])
        else:
            problem = f"Its error file {file.path} last changed while it was not running, and may be another job's."
            job.error_file = replace(file, problem=problem, mark=None)


def _has_ended(job: Job) -> bool:
    """The execute side alone leaves a job's state unknown."""
    return job.state == "completed" or bool(job.attempts and job.attempts[-1].outcome in ("exited", "signalled"))


def _may_have_been_stopped(attempt: Attempt, status: str | None) -> bool:
    if attempt.outcome in ("exited", "signalled"):
        if attempt.outcome == "signalled" and first_of(attempt.sched, "scheduler-exit"):
            return True  # the schedd ends such a job with a signal, and from 23.9 does not log a removal
        # A job can exit and still be held, for missing output or by on_exit_hold. The access point would log that.
        return status == "held" and not (attempt.sched or attempt.shadow or attempt.events)
    return attempt.outcome != "running"


def _settle(attempt: Attempt) -> None:
    """Take the outcome from the ads."""
    for kind, outcome in _OUTCOMES.items():
        if mark := first_of(attempt.of(AD), kind):
            if outcome != attempt.outcome or not attempt.ending:
                attempt.outcome, attempt.ending = outcome, mark
                attempt.exit_code = attempt.signal = None
            if outcome == "evicted" and mark.number("hold") in _NOT_STARTED:
                attempt.outcome = "refused"
            break
    _fill_in_codes(attempt)


def _fill_in_codes(attempt: Attempt) -> None:
    result, hold = first_of(attempt.of(AD), "terminated"), first_of(attempt.of(AD), "hold")
    if result and attempt.outcome == "exited" and attempt.exit_code is None:
        attempt.exit_code, attempt.signal = result.number("code"), result.number("signal")
        if attempt.signal is not None:
            attempt.outcome = "signalled"
    if hold and attempt.outcome == "held" and attempt.hold_code is None:
        attempt.hold_code = hold.number("hold")
