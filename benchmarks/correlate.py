"""Every job in the logs, beside the least that a Python program could do with each line."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator

from benchmarks.logs import ONE_HOST, Pool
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


def _measure(bench: Workbench, pool: Pool, warm_up: bool) -> list[Run]:
    commands = [[CONDORTOP, pool.folder, "--json"], [sys.executable, "-c", BARE, *pool.paths()]]
    return side_by_side(commands, bench.folder, 3, warm_up)


def everything(bench: Workbench) -> Iterator[Result]:
    few, many = bench.pool(ONE_HOST, 30), bench.pool(ONE_HOST, 300)
    (small, _), (large, bare) = _measure(bench, few, True), _measure(bench, many, False)
    attempts, growth = _attempts(large), many.rounds / few.rounds
    require(abs(attempts / _attempts(small) / growth - 1) < 0.02, "attempts do not grow in step with the logs")
    work = f"Correlate everything in {bench.size(300)} ({attempts:,} attempts)"
    yield ratio(work, large.seconds, "one `re` match a line", bare.seconds, 8)
    yield Result("... memory", f"{large.megabytes:.0f} MB", "", "under 300 MB", large.megabytes < 300)
    slower, peer = large.seconds / small.seconds, f"{bench.size(30)}: {small.seconds:.2f} s"
    yield Result(
        f"... time for {growth:.1f} times the logs",
        f"{slower:.1f} times",
        peer,
        "within 20% of that",
        slower <= 1.2 * growth,
    )

    chatty = bench.pool(ONE_HOST, 0)
    while chatty.rounds < few.rounds:
        chatty.fill(1).chatter(20_000)
    padded = run([CONDORTOP, chatty.folder, "--json"], bench.folder)
    require(_attempts(padded) == _attempts(small), "lines of no job changed the attempts")
    each = (large.megabytes - small.megabytes) * 1000 / (attempts - _attempts(small))
    yield Result(
        f"... memory in {bench.size(30)} with three times the lines and the same attempts",
        f"{padded.megabytes:.0f} MB",
        f"without: {small.megabytes:.0f} MB; {bench.size(300)}: {large.megabytes:.0f} MB, {each:.0f} kB an attempt",
        "within 20%",
        padded.megabytes <= 1.2 * small.megabytes,
    )
