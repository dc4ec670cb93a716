"""Holds the planner to reading everything: a job's answer must not depend on the size of its logs."""

import difflib
import json
import re
import tempfile
from datetime import datetime, timedelta
from pathlib import Path
from unittest.mock import patch

from condortop.core.export import document
from condortop.core.sources.stores import probe_store
from condortop.core.views import tracing
from condortop.parsers.record import REACH

_DAEMON_STAMP = re.compile(r"\d\d?/\d\d?(?:/\d\d)? \d\d:\d\d:\d\d(?= )")
_EVENT_STAMP = re.compile(r"\d{3} \([\d.]+\) (\S+ \d\d:\d\d:\d\d)")
_FULL_STAMP, _FORMAT = re.compile(r"(?m)^\d\d/\d\d/\d\d \d\d:\d\d:\d\d"), "%m/%d/%y %H:%M:%S"
_BEHIND = timedelta(hours=6)
_EARLIER_RUN = {
    "ap1/ShadowLog": (
        "({0}.0) ({0}): Request to run on slot99@ep1 <192.0.2.2:9618> was ACCEPTED",
        "({0}.0) ({0}): Job {0}.0 terminated: exited with status 0",
    ),
    "ep1/StartLog": ("slot99: Remote job ID is {0}.0", "slot99: State change: starter exited"),
}
_FILLER = "Nothing to do with any job, " * (REACH // 14)


def padded(text):
    """Each second's lines are put further from the next second's than a search brings around a hit."""
    lines, last = [], None
    for line in text.splitlines(keepends=True):
        if found := _DAEMON_STAMP.match(line):
            filler = f"{found[0]} {_FILLER}\n"
        elif found := _EVENT_STAMP.match(line):
            filler = f"008 (999999.000.000) {found[1]} {_FILLER}\n...\n"
        if found and filler != last:
            lines += [last or "", filler]
            last = filler
        lines.append(line)
    return "".join(lines)


def with_wrong_clocks(files):
    """The execute points' stamps are hours off, so that a need is lost unless it is put on each log's own clock.

    Where both sides have a log, three earlier runs show by how much.
    """
    files = dict(files)
    stamps = [_read(found[0]) for text in files.values() if (found := _FULL_STAMP.search(text))]
    for name, text in files.items():
        if _FULL_STAMP.match(text) and {"ap1/ShadowLog", "ep1/StartLog"} <= files.keys() and name in _EARLIER_RUN:
            runs = [(min(stamps) - timedelta(hours=n), 999990 + n) for n in (3, 2, 1)]
            said = [f"{then:{_FORMAT}} {line.format(n)}\n" for then, n in runs for line in _EARLIER_RUN[name]]
            text = "".join(said) + text
        if name.startswith("ep"):
            text = _FULL_STAMP.sub(lambda found: f"{_read(found[0]) - _BEHIND:{_FORMAT}}", text)
        files[name] = text
    return files


def _read(stamp):
    return datetime.strptime(stamp, _FORMAT)


def told(snapshot):
    findings = [
        (found.kind, found.severity, found.summary, found.count, found.jobs, [line.text for line in found.evidence])
        for found in snapshot.findings
    ]
    jobs = [document.job(story.job, snapshot.clocks, story) for story in snapshot.stories]
    return json.dumps([findings, jobs], indent=1).replace(_FILLER, "FILLER").splitlines()


def assert_planner_agrees(files, job, answer):
    """`answer(folder, job)` reads a folder. The logs are padded, then read whole and through the planner."""
    with tempfile.TemporaryDirectory() as folder:
        for name, text in with_wrong_clocks(files).items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(padded(text))
        with patch.object(tracing, "SMALL", 1 << 40):
            whole = told(answer(folder, job))
        with patch.object(tracing, "SMALL", 0), patch.object(probe_store, "NEED_COST", 0):
            planned = told(answer(folder, job))
    difference = "\n".join(difflib.unified_diff(whole, planned, "read whole", "through the planner", lineterm=""))
    assert not difference, f"A search for job {job} gives another answer, so a need is missing:\n{difference}"
