"""What evidence of a job could not be had. Each thing is said once, whatever the number of attempts."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from datetime import timedelta, timezone

from condortop.core.correlate.dag_paths import is_dagman
from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.cause import listed
from condortop.core.evidence.span import all_of
from condortop.core.host import Host
from condortop.parsers.record import AD

_GIVES_VACATE_REASONS = 24, 5
_VERSION = re.compile(r"((\d{1,3})\.(\d{1,3})\.\d{1,4})")


def notes_on_zones(hosts: Iterable[Host], now: float) -> Iterator[str]:
    if doubtful := [host for host in hosts if host.zone_in_doubt]:
        zones = (f"{host.name} ({timezone(timedelta(seconds=host.zone.offset(now)))})" for host in doubtful)
        yield (
            f"The zone of {listed(zones)} is worked out from when the records were shipped. If it is wrong, the "
            "shipper is late by the difference, and so are these times. Have it take the time from each stamp."
        )


def notes_on_processes(hosts: Iterable[Host]) -> Iterator[str]:
    hidden = [host.name for host in hosts if host.facts.get("sees_daemons") is False and host.facts.get("policy")]
    if hidden:
        yield f"Other users' processes are hidden on {listed(hidden, 5)}, so missing daemons were not looked for."


def notes_on(jobs: list[Job], no_login: list[str]) -> Iterator[str]:
    if no_login:
        yield f"No login on {listed(no_login, 5)}, so StartLog and StarterLog there were not read."
    if (
        len(jobs) == 1
        and (file := jobs[0].error_file)
        and file.problem
        and _failed_by_itself(jobs[0])
        and not is_dagman(jobs[0])
    ):
        yield file.problem
    for job in jobs:
        version = _VERSION.search(job.ad.text("CondorVersion"))
        is_old = version and (int(version[2]), int(version[3])) < _GIVES_VACATE_REASONS
        if version and is_old and any(map(_lacks_a_reason, job.attempts)):
            yield (
                f"HTCondor {version[1]} does not record this eviction's reason in ads or event logs; "
                "24.5 and later do. Only the node's StartLog has it, which an administrator can get with --fetchlog."
            )
            return


def _failed_by_itself(job: Job) -> bool:
    return any(attempt.exit_code or attempt.signal for attempt in job.attempts[-1:])


def _lacks_a_reason(attempt: Attempt) -> bool:
    told = all_of(attempt.events + attempt.of(AD), "evicted")
    return attempt.outcome == "evicted" and not attempt.startd and not any(record.get("reason") for record in told)
