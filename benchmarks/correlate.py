"""Every job in the logs, beside the least that a Python program could do with each line."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator

from benchmarks.logs import ONE_HOST, THREE_HOSTS, Pool
from benchmarks.measure import CONDORTOP, Result, Run, ratio, require, run, side_by_side
from benchmarks.workbench import Workbench

BARE = r"""
import re, sys
def main(match=re.compile(r"(\d\d/\d\d/\d\d \d\d:\d\d:\d\d) (?:\(pid:(\d+)\) )?(?:\((\d+\.\d+)\) \((\d+)\): )?").match):
    for path in sys.argv[1:]:
        with open(path, errors="replace") as file:
            for line in file:
                match(line)
main()
"""


def _attempts(answer: Run) -> int:
    return sum(len(job["attempts"]) for job in json.loads(answer.output)["jobs"])


def _measure(bench: Workbench, pool: Pool) -> list[Run]:
    commands = [[CONDORTOP, pool.folder, "--json"], [sys.executable, "-c", BARE, *pool.paths()]]
    run([CONDORTOP, bench.pool(ONE_HOST, 0).fill(1).folder, "--json"], bench.folder)  # compiles its modules
    return side_by_side(commands, bench.folder, 3, warm_up=False)


def _rows(work: str, ours: Run, bare: Run) -> Iterator[Result]:
    yield ratio(f"{work} ({_attempts(ours):,} attempts)", ours.seconds, "one `re` match a line", bare.seconds, 11)
    yield Result("... memory", f"{ours.megabytes:.0f} MB", "", "at most 450 MB", ours.megabytes <= 450)


def everything(bench: Workbench) -> Iterator[Result]:
    yield from _rows(f"Correlate everything in {bench.size(300)}", *_measure(bench, bench.pool(ONE_HOST, 300)))


def growth(bench: Workbench) -> Iterator[Result]:
    few, many = bench.pool(ONE_HOST, 30), bench.pool(ONE_HOST, 300)
    small, large = (run([CONDORTOP, pool.folder, "--json"], bench.folder) for pool in (few, many))
    more = many.rounds / few.rounds
    require(abs(_attempts(large) / _attempts(small) / more - 1) < 0.02, "attempts do not grow in step with the logs")
    slower, peer = large.cpu / small.cpu, f"{bench.size(30)}: {small.cpu:.2f} s"
    work = f"CPU to correlate {more:.1f} times the logs"
    yield Result(work, f"{slower:.1f} times", peer, "within 20% of that", slower <= 1.2 * more)

    chatty = bench.pool(ONE_HOST, 0)
    while chatty.rounds < few.rounds:
        chatty.fill(1).chatter(20_000)
    padded = run([CONDORTOP, chatty.folder, "--json"], bench.folder)
    require(_attempts(padded) == _attempts(small), "lines of no job changed the attempts")
    megabytes = padded.megabytes
    yield Result(
        f"... memory in {bench.size(30)} with three times the lines and the same attempts",
        f"{megabytes:.0f} MB",
        f"without: {small.megabytes:.0f} MB",
        "within 20%",
        megabytes <= 1.2 * small.megabytes,
    )


def three_hosts(bench: Workbench) -> Iterator[Result]:
    """Their clocks must also be fitted to each other."""
    work = f"Correlate everything in {bench.size(300)} from three hosts"
    yield from _rows(work, *_measure(bench, bench.pool(THREE_HOSTS, 300)))
