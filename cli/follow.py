"""`--follow`: the past, then each change as it happens, a line at a time."""

from __future__ import annotations

import json
from collections.abc import Hashable

from condortop import document
from condortop.core import report
from condortop.core.line import Line
from condortop.core.snapshot import Snapshot
from condortop.core.story import MOST_LINES
from condortop.core.wording import clock, harmless


class Follower:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._printed: dict[Hashable, None] = {}
        """A job's story is told anew when a join changes, and its lines must not come twice."""
        self._told: dict[Hashable, object] = {}

    def lines(self, lines: list[Line]) -> None:
        rows = []
        for line in lines:
            key = line.record.origin, line.record.position, line.tone == "gap"
            if key not in self._printed:
                self._printed[key] = None
                plain = Line(line.record, line.time, attempt=line.attempt)
                rows.append(json.dumps(document.line(line)) if self.as_json else harmless(report.line_text(plain)))
        if len(self._printed) > 3 * MOST_LINES:
            self._printed = dict.fromkeys(list(self._printed)[-2 * MOST_LINES :])
        if rows:
            print("\n".join(rows), flush=True)

    def snapshot(self, snapshot: Snapshot) -> None:
        before, self._told = self._told, {}

        def tell(kind: str, key: Hashable, state: object, time: float, fields: document.Json, text: str) -> None:
            self._told[kind, key] = state
            if before.get((kind, key)) != state:
                plain = harmless(f"{clock(time)} -- {text}")
                print(json.dumps({"type": kind, **fields}) if self.as_json else plain, flush=True)

        for host in snapshot.sources:
            text = f"{host.name}: {host.status}{f'; {host.error}' if host.error else ''}"
            tell("source", host.name, text, snapshot.now, document.source(host), text)
        if snapshot.missing:
            tell("note", "", True, snapshot.now, {"note": snapshot.missing}, snapshot.missing)
        for job in snapshot.jobs:
            key = job.label, job.attempts[0].seen // 3600 if job.attempts else 0
            state = job.state, [(a.slot, a.outcome, a.exit_code) for a in job.attempts]
            if before.get(("job", key)) == state:
                self._told["job", key] = state
            else:
                label, owner, now, _, _, place, result = report.job_row(job)
                text = " ".join(filter(None, ("job", label, owner, now, place, result if result != now else "")))
                tell("job", key, state, job.last, document.job(job), text)
        for finding in snapshot.findings:
            about = finding.kind, finding.host, finding.slot, tuple(finding.jobs[:1])
            fields = document.finding(finding, snapshot) if self.as_json else {}
            tell(
                "finding", about, (finding.severity, finding.count), finding.time, fields, report.finding_text(finding)
            )
