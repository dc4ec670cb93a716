"""One job on a large node, whose log folder has never been tidied."""

from __future__ import annotations

import json
import time
from collections.abc import Iterator

from benchmarks.measure import CONDORTOP, Result, require, side_by_side
from benchmarks.workbench import Workbench
from tests.support.logs import write
from tests.support.runs import Logs

SLOTS, STALE, RUNS_A_SLOT = 256, 2000, 20


def stale_starter_logs(bench: Workbench) -> Iterator[Result]:
    """The stale logs are older than StartLog, so each must be searched. The job fails quickly, which needs the most."""
    slots, stale = bench.scaled(SLOTS), bench.scaled(STALE)
    old, logs = Logs(start=int(time.time()) - 60 * 86400), Logs(start=int(time.time()) - 86400)
    for number in range(stale):
        old.run(f"{number + 1}.0", number * 60, number * 60 + 50, slot=f"slot2_{number + 1}", starter=1000 + 2 * number)
    for number in range(slots * RUNS_A_SLOT):
        slot, at = f"slot1_{number % slots + 1}", number // slots * 1200 + number % slots
        fails = number == slots * RUNS_A_SLOT // 2
        logs.claim(at, slot)
        end = at + (5 if fails else 900)
        logs.run(f"{5000 + number}.0", at, end, int(fails), slot, shadow=10_000 + number, starter=20_000 + 2 * number)
        logs.release(end + 1, slot)
    folder, chosen = bench.folder / "node", slots * RUNS_A_SLOT // 2
    write(folder, {path: text for path, text in old.files.items() if "StarterLog" in path} | logs.files)
    (ours,) = side_by_side([[CONDORTOP, folder, "--job", f"{5000 + chosen}.0", "--json"]], bench.folder, 3)
    got = [
        (a["slot"], a["job_pid"], a["exit_code"]) for job in json.loads(ours.output)["jobs"] for a in job["attempts"]
    ]
    require(got == [(f"slot1_{chosen % slots + 1}", 20_001 + 2 * chosen, 1)], f"the job has the attempts {got}")
    work = f"Trace a job on a node with {slots} slots and {stale:,} stale StarterLogs"
    yield Result(work, f"{ours.cpu:.1f} CPU s")
