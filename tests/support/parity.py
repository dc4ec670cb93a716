"""Holds the planner to reading everything: a job's answer must not depend on the size of its logs."""

import difflib
import json
import re
import tempfile
from pathlib import Path
from unittest.mock import patch

from condortop.core.export import document
from condortop.core.sources.stores import probe_store
from condortop.core.views import tracing
from condortop.parsers.record import REACH

_DAEMON_STAMP = re.compile(r"\d\d?/\d\d?(?:/\d\d)? \d\d:\d\d:\d\d(?= )")
_EVENT_STAMP = re.compile(r"\d{3} \([\d.]+\) (\S+ \d\d:\d\d:\d\d)")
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
        for name, text in files.items():
            Path(folder, name).parent.mkdir(parents=True, exist_ok=True)
            Path(folder, name).write_text(padded(text))
        with patch.object(tracing, "SMALL", 1 << 40):
            whole = told(answer(folder, job))
        with patch.object(tracing, "SMALL", 0), patch.object(probe_store, "NEED_COST", 0):
            planned = told(answer(folder, job))
    difference = "\n".join(difflib.unified_diff(whole, planned, "read whole", "through the planner", lineterm=""))
    assert not difference, f"A search for job {job} gives another answer, so a need is missing:\n{difference}"
