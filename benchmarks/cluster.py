"""The screen of a very large cluster."""

from __future__ import annotations

import random
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import CONDORTOP, Result, p95, require, run
from benchmarks.terminal import Terminal
from benchmarks.workbench import Workbench
from tests.support.logs import write
from tests.support.runs import sweep

PROCS = 20_000
_QUICK_KEY = 0.05


def many_procs(bench: Workbench) -> Iterator[Result]:
    procs = bench.scaled(PROCS)
    failures = {proc: 1 + proc % 3 for proc in range(0, procs, 25)}
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    write(folder, sweep(procs, failures, apart=1).files)
    tally = f"{procs - len(failures):,} succeeded, {len(failures):,} failed"

    batch = run([CONDORTOP, folder, "--job", "7", "--batch"], bench.folder)
    lines = batch.output.decode().splitlines()
    require(tally in lines[0] and len(lines) <= 100, f"the report has {len(lines)} lines and begins {lines[0]!r}")
    everything = run([CONDORTOP, folder, "--batch"], bench.folder)
    figure = f"{batch.seconds:.1f} s, {batch.seconds / everything.seconds:.1f} times; {len(lines)} lines"
    beside = f"reading everything: {everything.seconds:.1f} s"
    quick = batch.seconds <= 3 * everything.seconds
    yield Result(f"Report on a cluster of {procs:,} procs", figure, beside, "at most 3 times", quick)

    with Terminal([CONDORTOP, folder, "--job", "7"], bench.folder) as terminal:
        opened = terminal.painted(tally, 600) - terminal.began
        terminal.settle()
        terminal.press("3")
        delays = []
        for key, place in [("G", f"{procs:,}/{procs:,}"), ("g", f" 1/{procs:,}")] * bench.scaled(50):
            time.sleep(random.uniform(0.05, 0.15))
            pressed = terminal.press(key)
            delays.append(terminal.painted(place) - pressed)
    figure, beside = f"{p95(delays) * 1000:.0f} ms", f"it opens in {opened:.1f} s"
    yield Result("... key to paint on its screen, p95", figure, beside, "at most 50 ms", p95(delays) <= _QUICK_KEY)
