"""Which job a pilot is. Nothing of its payload names it, but the startd's name and the sandbox's path hold its pids."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.join.leftovers import SANDBOX_PID
from condortop.core.correlate.join.outcome import told_to_stop
from condortop.core.evidence.span import all_of
from condortop.parsers.address import short

_PID_IN_NAME = re.compile(r"glidein_(\d{1,10})_\d+")
_SLACK = 120
SAME_END = 5
_UNSPECIFIED, STARTD_SHUT_DOWN = 1005, 1013
_MOST_FORKS = 20_000
"""Processes that a busy host may start between a pilot's job and the script that names its startd."""


def job_pid(payload: Attempt) -> int | None:
    """That of the script that named the startd, which is the pilot job's own process unless a child did it."""
    found = _PID_IN_NAME.match(payload.startd_name)
    return int(found[1]) if found else None


def starter_pid(payload: Attempt) -> int | None:
    """That of the pilot's starter. The payload's sandbox lies inside the pilot's, and each is named for its starter."""
    for event in all_of(payload.events, "executing"):
        if len(pids := SANDBOX_PID.findall(event.text)) > 1:
            return int(pids[-2])
    return None


class Pilot(NamedTuple):
    run: Attempt
    originals: tuple[Job, ...]
    """The jobs that it carries on, the nearest first."""


class Pilots:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._by_pid: dict[tuple[str, int | None], list[Attempt]] = defaultdict(list)
        self._stopped: dict[str, list[Attempt]] = defaultdict(list)
        for job in jobs:
            for run in job.attempts:
                if run.job_pid and not run.startd_name and run.reaped and told_to_stop(run):
                    self._stopped[short(run.host)].append(run)
                for pid in {run.job_pid, run.starter_pid} - {None}:
                    self._by_pid[short(run.host), pid].append(run)

    def around(self, payload: Attempt) -> Attempt | None:
        """The run of the pilot job inside which this attempt ran."""
        host, of_job, of_starter = short(payload.host), job_pid(payload), starter_pid(payload)
        runs = [run for run in self._by_pid.get((host, of_starter), ()) if run.starter_pid == of_starter]
        runs += [run for run in self._by_pid.get((host, of_job), ()) if run.job_pid == of_job]
        named = (run for run in runs if run.startd_name != payload.startd_name and _spans(run, payload))
        return next(named, None) or self._stopped_with(payload)

    def _stopped_with(self, payload: Attempt) -> Attempt | None:
        """Where a child of the job named the startd: the one run that was stopped then, and had a pid just before."""
        pid, end = job_pid(payload), payload.end
        if not pid or not end or not may_have_lost_its_pilot(payload) or starter_pid(payload):
            return None
        runs = [
            run
            for run in self._stopped.get(short(payload.host), ())
            if 0 < pid - (run.job_pid or 0) <= _MOST_FORKS and run.seen <= payload.seen
            if run.end and abs(run.end - end) <= SAME_END
        ]
        return runs[0] if len(runs) == 1 else None


def may_have_lost_its_pilot(payload: Attempt) -> bool:
    """Not if its own records give another reason for the eviction."""
    codes = {record.number("hold") for record in all_of([*payload.events, *payload.other_marks], "evicted")}
    return payload.outcome == "evicted" and codes <= {None, 0, _UNSPECIFIED, STARTD_SHUT_DOWN}


def is_named(pilot: Attempt, payload: Attempt) -> bool:
    """Otherwise it is only inferred that this was its pilot."""
    return job_pid(payload) == pilot.job_pid or starter_pid(payload) is not None


def _spans(pilot: Attempt, payload: Attempt) -> bool:
    """Pids come round again."""
    return pilot.seen - _SLACK <= payload.seen and (not pilot.end or payload.seen <= pilot.end + _SLACK)
