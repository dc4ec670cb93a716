"""`python -m tests.pool.pack_demo RECORDING` makes a recording the first part of `--demo`, which is replayed."""

import json
import os
import sys
import time
from datetime import datetime
from pathlib import Path

from condortop.core.sources.demo import RECORDING
from condortop.core.sources.saved import manifest
from condortop.parsers.secrets import mask
from condortop.remote.probe.site import zone_changes

LEFT_OUT = ("host.json", "ps.txt", "XferStatsLog", "MatchLog")


def processes(listing, now):
    for line in listing.splitlines()[1:]:
        pid, ppid, user, state, *_, age, cpu, rss, command = line.split(None, 12)
        if user != "root" or "condor_" in command:
            seconds = float(cpu) * int(age) / 100
            yield [int(pid), int(ppid), user, state[0], now - int(age), seconds, int(rss) * 1024, mask(command)]


def packed(recording, only=None):
    """Each host's facts, and the logs by their paths."""
    hosts, files = {}, {}
    for described in sorted(recording.glob("*/host.json")):
        folder, host = described.parent, json.loads(described.read_text())
        if only and folder.name not in only:
            continue
        now = datetime.fromisoformat(host["recorded_at"]).timestamp()
        os.environ["TZ"] = host["tz"]
        time.tzset()
        hosts[folder.name] = {
            "name": folder.name,
            "names": [host["hostname"], *host["addresses"]],
            "zone": zone_changes(now),
            "now": now,
            "skew": 0,
            "processes": list(processes((folder / "ps.txt").read_text(), now)),
        }
        for path in sorted(folder.iterdir()):
            if path.name not in LEFT_OUT:
                files[f"{folder.name}/{path.name}"] = mask(path.read_text())
    return hosts, files


def pack(recording):
    hosts, files = packed(recording)
    with open(RECORDING, "wb") as file:
        manifest.write(file, {"hosts": hosts}, files, max(facts["now"] for facts in hosts.values()), "xz")


if __name__ == "__main__":
    pack(Path(sys.argv[1]))
