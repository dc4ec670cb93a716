"""`python -m tests.pool.cut RECORDING ARCHIVE` keeps the minutes in which the production scenarios ran."""

import io
import json
import re
import sys
import tarfile
from datetime import datetime, timedelta
from pathlib import Path

from tests.pool.production import SCENARIOS

LOGS = re.compile(r"(Sched|Shadow|Start|Starter)Log")
STAMP = re.compile(r"\d\d/\d\d/\d\d \d\d:\d\d:\d\d")
MARGIN = timedelta(seconds=8)


def between(text, first, last):
    kept, inside = [], False
    for line in text.splitlines(True):
        if stamp := STAMP.match(line):
            inside = first <= datetime.strptime(stamp[0], "%m/%d/%y %H:%M:%S") <= last
        if inside:
            kept.append(line)
    return "".join(kept)


def cut(recording, archive):
    jobs = [job for job in json.loads((recording / "truth.json").read_text())["jobs"] if job["scenario"] in SCENARIOS]
    times = [datetime.fromisoformat(run[end]) for job in jobs for run in job["attempts"] for end in ("start", "end")]
    texts = {"truth.json": json.dumps(jobs)}
    for described in recording.glob("*/host.json"):
        zone = datetime.strptime(json.loads(described.read_text())["utc_offset"], "%z").tzinfo
        first, last = (
            time.astimezone(zone).replace(tzinfo=None) for time in (min(times) - MARGIN, max(times) + MARGIN)
        )
        for log in described.parent.iterdir():
            if LOGS.match(log.name) and (text := between(log.read_text(), first, last)):
                texts[f"logs/{described.parent.name}/{log.name}"] = text
    with tarfile.open(archive, "w:xz") as packed:
        for name, text in sorted(texts.items()):
            member = tarfile.TarInfo(name)
            member.size, member.mtime = len(text.encode()), int(max(times).timestamp())
            packed.addfile(member, io.BytesIO(text.encode()))


if __name__ == "__main__":
    cut(Path(sys.argv[1]), sys.argv[2])
