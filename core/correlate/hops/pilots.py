"""Which job a pilot is. Nothing of its payload names it, but the startd's name and the sandbox's path hold its pids."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable

from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.span import all_of
from condortop.parsers.address import short

_PID_IN_NAME = re.compile(r"glidein_(\d{1,10})_\d+")
_SANDBOX = re.compile(r"[/\\]dir_(\d{1,10})\b")
_SLACK = 120


def job_pid(payload: Attempt) -> int | None:
    """That of the script that named the startd, which is the pilot job's own process unless a child did it."""
    found = _PID_IN_NAME.match(payload.startd_name)
    return int(found[1]) if found else None


def starter_pid(payload: Attempt) -> int | None:
    """That of the pilot's starter. The payload's sandbox lies inside the pilot's, and each is named for its starter."""
    for event in all_of(payload.events, "executing"):
        if len(pids := _SANDBOX.findall(event.text)) > 1:
            return int(pids[-2])
    return None


class Pilots:
    def __init__(self, jobs: Iterable[Job]) -> None:
        self._by_pid: dict[tuple[str, int | None], list[Attempt]] = defaultdict(list)
        for job in jobs:
            for run in job.attempts:
                for pid in {run.job_pid, run.starter_pid} - {None}:
                    self._by_pid[short(run.host), pid].append(run)

    def around(self, payload: Attempt) -> Attempt | None:
        """The run of the pilot job inside which this attempt ran."""
        host, of_job, of_starter = short(payload.host), job_pid(payload), starter_pid(payload)
        runs = [run for run in self._by_pid.get((host, of_starter), ()) if run.starter_pid == of_starter]
        runs += [run for run in self._by_pid.get((host, of_job), ()) if run.job_pid == of_job]
        return next((run for run in runs if run.startd_name != payload.startd_name and _spans(run, payload)), None)


def _spans(pilot: Attempt, payload: Attempt) -> bool:
    """Pids come round again."""
    return pilot.seen - _SLACK <= payload.seen and (not pilot.end or payload.seen <= pilot.end + _SLACK)
