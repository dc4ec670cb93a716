"""Opening a recent job on a real access point whose histories are full. It needs root, for the test pool."""

from __future__ import annotations

import json
import os
import shlex
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.measure import CONDORTOP, Command, Result, require, run
from benchmarks.terminal import Terminal
from benchmarks.workbench import Workbench
from tests.pool.handle import Pool, own_pool

ADS = 15_000
RUNS = 7
_SCREEN_RUNS = 15
"""The time to a verdict varies by a tenth from run to run, which is all that the goal allows."""
_MOST_CPU = 0.5
_NOISE = 1.1

# Copies of the one real ad, as earlier jobs, go in front of it.
_PAD = r"""
import re, sys
for path in sys.argv[2:]:
    real = open(path).read()
    with open(path, "w") as file:
        for age in range(int(sys.argv[1]), 0, -1):
            older = re.sub(r"\b1[6-9]\d{8}\b", lambda date: str(int(date[0]) - 60 * age), real)
            file.write(re.sub(r"(ClusterId ?= ?)\d+", r"\g<1>%d" % (100000 + age), older))
        file.write(real)
"""
_TICKS = "for pid in 1 $(pgrep -o -x sshd) $(pgrep -x condor_schedd); do cut -d' ' -f14-17 /proc/$pid/stat; done"
"""Of the schedd, and of all that sshd has run. A probe that outlives its session is reaped by process 1."""


def recent_job(bench: Workbench) -> Iterator[Result]:
    require(os.geteuid() == 0, "the test pool needs root")
    ads = bench.scaled(ADS)
    with own_pool("bench") as pool:
        pool.up()
        schedd, job = pool.play("exit-nonzero")["exit-nonzero"][0]
        files = "$(condor_config_val HISTORY JOB_EPOCH_HISTORY)"
        pool.on(schedd, f"while condor_q {job} -af JobStatus | grep -q .; do sleep 1; done")
        pool.on(schedd, f"python3 -c {shlex.quote(_PAD)} {ads} {files}")
        command = [*pool.console, CONDORTOP, "-F", pool.ssh_config, schedd, "--job", job]
        (told,) = json.loads(run([*command, "--json"], bench.folder).output)["jobs"]
        require(told["attempts"][0]["seconds"]["queued"] is not None, f"the ad of job {job} was not read")

        ours, logs_alone = (_cpu(pool, schedd, [*command, "--json", *more], bench) for more in ([], ["--no-ask"]))
        work = f"Open a recent job among {ads:,} ads: CPU on the access point"
        yield Result(work, f"{ours:.2f} s", f"`--no-ask`: {logs_alone:.2f} s", "under 0.5 s", ours < _MOST_CPU)

        commands = command, [*command, "--no-ask"]
        turns = [[_first_verdict(each, bench) for each in commands] for _ in range(_SCREEN_RUNS)]
        ours, logs_alone = map(median, zip(*turns, strict=True))
        beside, reached = f"`--no-ask`: {logs_alone:.2f} s", ours <= _NOISE * logs_alone
        yield Result("... first verdict on the screen", f"{ours:.2f} s", beside, "no later, within 10%", reached)


def _cpu(pool: Pool, host: str, command: Command, bench: Workbench) -> float:
    def seconds() -> float:
        time.sleep(1)  # until sshd has reaped the last session
        return sum(map(int, pool.on(host, _TICKS).split())) / os.sysconf("SC_CLK_TCK")

    before = seconds()
    for _ in range(RUNS):
        run(command, bench.folder)
    return (seconds() - before) / RUNS


def _first_verdict(command: Command, bench: Workbench) -> float:
    with Terminal(command, bench.folder) as terminal:
        return terminal.painted(r"Job \S+ exited with status") - terminal.began
