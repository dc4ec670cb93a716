"""A cluster from its event log alone, beside reading every event with HTCondor's own bindings."""

from __future__ import annotations

import sys
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from benchmarks.logs import MB
from benchmarks.measure import CONDORTOP, Result, ratio, require, side_by_side
from benchmarks.workbench import Workbench

JOBS = 10_000
_ONE_IN = 25
"""One job in so many fails."""
_READ_EVERY_EVENT = """
import sys, htcondor2
print(sum(1 for event in htcondor2.JobEventLog(sys.argv[1]).events(stop_after=0)))
"""
_NODE = "10.77.0.{node}:9618?addrs=10.77.0.{node}-9618&alias=ep{node}.pool.example&noUDP"
_SUBMITTED = (
    "Job submitted from host: <10.77.0.1:9618?addrs=10.77.0.1-9618&alias=ap1.pool.example&noUDP&sock=schedd_2919_c50a>"
)
_EXECUTING = f"""Job executing on host: <{_NODE}&sock=startd_2514_f92e>
\tSlotName: slot1_{{slot}}@ep{{node}}.pool.example
\tCondorScratchDir = "/var/lib/condor/execute/dir_{{pid}}"
\tCpus = 1
\tDisk = 2048
\tMemory = 128"""
_IMAGE_SIZE = """Image size of job updated: {pid}
\t5  -  MemoryUsage of job (MB)
\t4616  -  ResidentSetSize of job (KB)"""
_TERMINATED = """Job terminated.
\t(1) Normal termination (return value {status})
\t\tUsr 0 00:00:41, Sys 0 00:00:02  -  Run Remote Usage
\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Run Local Usage
\t\tUsr 0 00:00:41, Sys 0 00:00:02  -  Total Remote Usage
\t\tUsr 0 00:00:00, Sys 0 00:00:00  -  Total Local Usage
\t{pid}  -  Run Bytes Sent By Job
\t484  -  Run Bytes Received By Job
\t{pid}  -  Total Bytes Sent By Job
\t484  -  Total Bytes Received By Job
\tPartitionable Resources :    Usage  Request Allocated\x20
\t   Cpus                 :     0.00        1         1\x20
\t   Disk (KB)            :    15        1024      2048\x20
\t   Memory (MB)          :     5         128       128\x20
\t   TimeExecute (s)      :    48
\t   TimeSlotBusy (s)     :    50

\tJob terminated of its own accord at {utc} with exit-code {status}."""
_A_RUN = (
    (0, 40, f"Started transferring input files\n\tTransferring to host: <{_NODE}&sock=slot1_{{slot}}_2518_e89f_1>"),
    (1, 40, "Finished transferring input files"),
    (2, 1, _EXECUTING),
    (10, 6, _IMAGE_SIZE),
    (49, 40, "Started transferring output files"),
    (50, 40, "Finished transferring output files"),
    (50, 5, _TERMINATED),
)
"""Each event's second, number and text, as HTCondor 25 writes them."""


def write_event_log(path: Path, jobs: int) -> int:
    """Cluster 7, with a job starting every second. Returns the number of events."""
    began = int(time.time()) - 86400
    events = [(began, 0, proc, _SUBMITTED) for proc in range(jobs)]
    for proc in range(jobs):
        start = began + 60 + proc
        utc = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(start + 50))
        facts = {"node": 10 + proc % 8, "slot": 1 + proc // 8 % 8, "pid": 2000 + proc, "utc": utc}
        for second, number, text in _A_RUN:
            events.append((start + second, number, proc, text.format(status=int(proc % _ONE_IN == 0), **facts)))
    with path.open("w") as file:
        for at, number, proc, text in sorted(events, key=lambda event: event[0]):
            stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(at))
            file.write(f"{number:03d} (007.{proc:03d}.000) {stamp} {text}\n...\n")
    return len(events)


def one_cluster(bench: Workbench) -> Iterator[Result]:
    require(find_spec("htcondor2"), "this needs HTCondor's Python bindings; install condortop[bench]")
    jobs, path = bench.scaled(JOBS), bench.folder / "events.log"
    events = write_event_log(path, jobs)
    commands = [[CONDORTOP, path, "--job", "7", "--batch"], [sys.executable, "-c", _READ_EVERY_EVENT, path]]
    ours, theirs = side_by_side(commands, bench.folder, 3)
    failed, headline = len(range(0, jobs, _ONE_IN)), ours.output.decode().partition("\n")[0]
    require(f"{jobs - failed:,} succeeded, {failed:,} failed" in headline, f"the report begins {headline!r}")
    require(int(theirs.output) == events, f"the bindings read {int(theirs.output)} events, not {events}")
    work = f"Report on a cluster of {jobs:,} jobs from its event log ({path.stat().st_size / MB:.0f} MB), CPU"
    yield ratio(work, ours.cpu, "`htcondor2.JobEventLog`", theirs.cpu, 1.5)
