"""Opening a recent job on a real access point whose histories are full. It needs root, for the test pool."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from statistics import median

from benchmarks.big_pool import cost, fill_history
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


def recent_job(bench: Workbench) -> Iterator[Result]:
    require(os.geteuid() == 0, "the test pool needs root")
    ads = bench.scaled(ADS)
    with own_pool("bench") as pool:
        pool.up()
        schedd, job = fill_history(pool, ads)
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
    before = cost(pool, host)
    for _ in range(RUNS):
        run(command, bench.folder)
    spent = cost(pool, host).since(before, RUNS)
    return spent.of_daemon + spent.logins


def _first_verdict(command: Command, bench: Workbench) -> float:
    with Terminal(command, bench.folder) as terminal:
        return terminal.painted(r"Job \S+ exited with status") - terminal.began
