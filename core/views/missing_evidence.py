"""What evidence of a job could not be had. Each thing is said once, whatever the number of attempts."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping

from condortop.core.correlate.dag_paths import is_dagman
from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.cause import listed
from condortop.core.evidence.span import all_of
from condortop.core.host import FAILED, LOST, OFFERED, Host
from condortop.parsers.record import AD

_GIVES_VACATE_REASONS = 24, 5
_VERSION = re.compile(r"((\d{1,3})\.(\d{1,3})\.\d{1,4})")


def unreached(jobs: list[Job], hosts: Mapping[str, Host]) -> list[str]:
    """The hosts that ran these jobs and could not be logged in to, the latest first."""
    attempts = (attempt for job in jobs for attempt in reversed(job.attempts))
    names = dict.fromkeys(attempt.host for attempt in attempts if attempt.slot and not attempt.in_pilot)
    return [name for name in names if name in hosts and was_never_read(hosts[name])]


def was_never_read(host: Host) -> bool:
    return host.live and host.status in (FAILED, LOST, OFFERED) and not any(log.size for log in host.logs.values())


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
