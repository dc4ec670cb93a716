"""A very large cluster, and a very large DAG."""

from __future__ import annotations

import random
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from benchmarks.measure import CONDORTOP, Result, p95, ratio, require, run
from benchmarks.terminal import Terminal
from benchmarks.workbench import Workbench
from tests.dag.helpers import DagmanLog, dagman_ad
from tests.support.logs import write
from tests.support.runs import sweep
from tests.witness.conftest import AccessPoint

PROCS = 20_000
_ONE_IN = 25
"""One job in so many fails."""
_QUICK_KEY = 0.05


def _write_cluster(bench: Workbench, procs: int) -> tuple[Path, str]:
    """Gives its folder and its tally."""
    failures = {proc: 1 + proc % 3 for proc in range(0, procs, _ONE_IN)}
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    write(folder, sweep(procs, failures, apart=1).files)
    return folder, f"{procs - len(failures):,} succeeded, {len(failures):,} failed"


def many_procs(bench: Workbench) -> Iterator[Result]:
    procs = bench.scaled(PROCS)
    folder, tally = _write_cluster(bench, procs)
    batch = run([CONDORTOP, folder, "--job", "7", "--batch"], bench.folder)
    lines = batch.output.decode().splitlines()
    require(tally in lines[0] and len(lines) <= 100, f"the report has {len(lines)} lines and begins {lines[0]!r}")
    everything = run([CONDORTOP, folder, "--batch"], bench.folder)
    figure = f"{batch.seconds:.1f} s, {batch.seconds / everything.seconds:.1f} times; {len(lines)} lines"
    beside = f"reading everything: {everything.seconds:.1f} s"
    quick = batch.seconds <= 3 * everything.seconds
    yield Result(f"Report on a cluster of {procs:,} procs", figure, beside, "at most 3 times", quick)
    yield _keys(bench, folder, tally, "3", procs)
    yield _queries(bench, _cluster_ads)


def first_tally(bench: Workbench) -> Iterator[Result]:
    procs = max(bench.scaled(PROCS), PROCS // 4)  # a small cluster has no first tally
    folder, tally = _write_cluster(bench, procs)
    with Terminal([CONDORTOP, folder, "--job", "7"], bench.folder) as terminal:
        signs = r"Of the first \d+ runs to exit, \d+ succeeded, \d+ failed", "░", tally
        first, bar, whole = (when - terminal.began for when in terminal.all_painted(signs, 600))
    work, both = f"The screen of a cluster of {procs:,} procs: a first tally and a progress bar", max(first, bar)
    yield ratio(work, both, "the whole answer", whole, 0.1)


def many_nodes(bench: Workbench) -> Iterator[Result]:
    nodes = bench.scaled(PROCS)
    folder = Path(tempfile.mkdtemp(dir=bench.folder))
    write(folder, _dag_files(nodes))
    failed = len(range(0, nodes, _ONE_IN))
    tally = f"{nodes - failed:,} done, {failed:,} failed"
    batch = run([CONDORTOP, folder, "--job", "7", "--batch"], bench.folder)
    lines = batch.output.decode().splitlines()
    require(tally in lines[0], f"the report begins {lines[0]!r}")
    figure = f"{batch.seconds:.1f} s; {len(lines)} lines"
    yield Result(f"Report on a DAG of {nodes:,} nodes", figure, "", "at most 100 lines", len(lines) <= 100)
    yield _keys(bench, folder, tally, "2", nodes)
    yield _queries(bench, _dag_ads)


def _dag_files(nodes: int) -> dict[str, str]:
    names, log = [f"fit{number}" for number in range(nodes)], DagmanLog(int(time.time()) - 4 * nodes).start(7, nodes)
    for number, name in enumerate(names):
        log.run(name, int(number % _ONE_IN == 0))
    return log.exit(1).files(*names)


def _dag_ads(ap: AccessPoint, nodes: int) -> str:
    write(ap.folder, _dag_files(nodes))
    failed = (
        ap.ad(f"{101 + n}.0", 4, DAGManJobId=7, DAGNodeName=f"fit{n}", ExitCode=1) for n in range(0, nodes, _ONE_IN)
    )
    return dagman_ad(ap, 4, ExitCode=1) + "".join(failed)


def _cluster_ads(ap: AccessPoint, procs: int) -> str:
    return "".join(ap.ad(f"7.{proc}", 4, ExitCode=int(proc % _ONE_IN == 0)) for proc in range(procs))


def _queries(bench: Workbench, make_ads: Callable[[AccessPoint, int], str]) -> Result:
    """On an access point whose tools are stand-ins that count their calls."""
    counts = []
    for size in bench.scaled(PROCS // 10), bench.scaled(PROCS):
        ap = AccessPoint(Path(tempfile.mkdtemp(dir=bench.folder)))
        ap.answer("condor_history", make_ads(ap, size))
        with ap.in_use():
            headline = ap.read("7").headline
        require(f"{len(range(0, size, _ONE_IN)):,} failed" in headline, f"the answer is {headline!r}")
        counts.append(len(ap.calls()))
    beside = f"at a tenth of the size: {counts[0]}"
    return Result("... queries of a live access point", str(counts[1]), beside, "no more", counts[1] <= counts[0])


def _keys(bench: Workbench, folder: Path, tally: str, list_key: str, rows: int) -> Result:
    with Terminal([CONDORTOP, folder, "--job", "7"], bench.folder) as terminal:
        opened = terminal.painted(tally, 600) - terminal.began
        terminal.settle()
        terminal.press(list_key)
        delays = []
        for key, place in [("G", f"{rows:,}/{rows:,}"), ("g", f" 1/{rows:,}")] * bench.scaled(50):
            time.sleep(random.uniform(0.05, 0.15))
            pressed = terminal.press(key)
            delays.append(terminal.painted(place) - pressed)
    figure, beside = f"{p95(delays) * 1000:.0f} ms", f"it opens in {opened:.1f} s"
    return Result("... key to paint on its screen, p95", figure, beside, "at most 50 ms", p95(delays) <= _QUICK_KEY)
