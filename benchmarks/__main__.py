"""Measures condortop beside its peers, and prints the table of docs/performance.md."""

from __future__ import annotations

import argparse
import os
import platform
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks import cluster, correlate, events, history, hosts, load, node, screen, store, trace
from benchmarks.measure import BenchmarkError
from benchmarks.workbench import Workbench
from tests.support.sshd import Sshd

ROWS = {
    "trace": trace.one_host,
    "large": trace.ten_times_the_logs,
    "hosts": trace.three_hosts,
    "local": trace.local,
    "history": history.recent_job,
    "daemons": load.big_daemons,
    "node": node.stale_starter_logs,
    "store": store.two_sizes,
    "correlate": correlate.everything,
    "growth": correlate.growth,
    "clocks": correlate.three_hosts,
    "cluster": cluster.many_procs,
    "events": events.one_cluster,
    "tally": cluster.first_tally,
    "dag": cluster.many_nodes,
    "frame": screen.first_frame,
    "keys": screen.key_to_paint,
    "flood": screen.after_a_flood,
    "tail": screen.line_to_screen,
    "idle": hosts.idle_hosts,
    "thousand": hosts.thousand_hosts,
    "memory": screen.long_follow,
}
LOAD = ["daemons", "events", "tally", "flood"]
"""The rows that `load` stands for: a big pool, a big cluster and a flood of lines."""


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    choices = f"{', '.join(ROWS)}; load stands for {', '.join(LOAD)}; all if none is named"
    parser.add_argument("rows", nargs="*", metavar="ROW", help=choices)
    parser.add_argument("--scale", type=float, default=1, help="of sizes, hosts and durations; 0.1 for a quick look")
    options = parser.parse_args()
    rows = [row for name in options.rows for row in (LOAD if name == "load" else [name])] or list(ROWS)
    if unknown := [row for row in rows if row not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(ROWS)}")
    if not 0.01 <= options.scale <= 10:
        parser.error("--scale must be from 0.01 to 10")
    if not Sshd.available() or ("local" in rows and not shutil.which("lnav")):
        parser.error("this needs sshd, ssh and lnav; on Debian, install openssh-server and lnav")

    print(f"{os.cpu_count()} cores, Python {platform.python_version()}\n")
    print("| Work | condortop | Beside | Goal | Reached | Load |\n|---|---|---|---|---|---|", flush=True)
    failed = False
    for row in rows:
        with tempfile.TemporaryDirectory(prefix="condortop-bench-") as folder, Sshd(folder) as sshd:
            try:
                for work, ours, peer, goal, reached in ROWS[row](Workbench(Path(folder), sshd, options.scale)):
                    verdict = "yes" if reached else "**no**"
                    cells = work, ours, peer, goal, verdict if goal else "", f"{os.getloadavg()[0]:.1f}"
                    print(f"| {' | '.join(cells)} |", flush=True)
            except BenchmarkError as error:
                print(f"{row}: {error}", file=sys.stderr)
                failed = True
    return failed


if __name__ == "__main__":
    sys.exit(main())
