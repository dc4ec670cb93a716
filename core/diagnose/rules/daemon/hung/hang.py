"""A hung daemon, and what its process and its log show."""

from __future__ import annotations

import re
import time
from dataclasses import dataclass, field

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.evidence.reader import DaemonReader
from condortop.core.host import OK
from condortop.core.process import Process
from condortop.parsers.address import host_in, short
from condortop.parsers.logs.identify import LOG_OF

QUIET = 15
"""Seconds. A daemon that has logged something more recently is busy, not hung."""
UPDATE_INTERVAL = 300
_FRESH_LISTING = 60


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


def source_of(case: Case, machine: str) -> str:
    return case.model.names.source(machine) or short(machine)


def process_of(case: Case, host: str, daemon: str, local_name: str = "") -> Process | None:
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


def stopped_on(case: Case, daemon: str) -> list[str]:
    return [host for host in case.process_lists if (found := process_of(case, host, daemon)) and found.state == "T"]


def log_of(case: Case, host: str, daemon: str, schedd: str = "") -> DaemonReader | None:
    logs = (each for each in case.model.readers_of(DaemonReader) if each.origin.host == host)
    own = (each for each in logs if each.origin.kind == LOG_OF[daemon.upper()])
    return next((each for each in own if not schedd or case.model.names.schedd(each.origin) == schedd), None)


def last_logged(case: Case, host: str, daemon: str, schedd: str = "") -> float | None:
    """A daemon with nothing to say still touches its log every minute."""
    source = case.model.hosts.get(host)
    if not source or not source.live:
        return None
    logs = [log for log in source.logs_of(LOG_OF[daemon.upper()]) if not log.state["error"]]
    logs = [log for log in logs if not schedd or case.model.names.schedd(log.origin) == schedd]
    times = [each for log in logs for each in (log.last, *(file["mtime"] for file in log.state["files"])) if each]
    return int(max(times) - source.skew) if times else None


def hang_of(case: Case, daemon: str, host: str, why: str, jobs: list[Job], schedd: str = "") -> Hang:
    process = process_of(case, host, daemon, local_name_of(case, schedd))
    hang = Hang(daemon, host, why, last_logged(case, host, daemon, schedd), process, jobs, schedd)
    if hang.since and case.now - hang.since < QUIET and not hang.is_stopped:
        hang.since = None
    return hang


def local_name_of(case: Case, schedd: str) -> str:
    host = case.model.hosts.get(host_in(schedd))
    return next((each.local_name for each in host.second_schedds if each.label == schedd), "") if host else ""
