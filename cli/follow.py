"""`--follow`: the past, then each change as it happens, a line at a time."""

from __future__ import annotations

import json
import time
from collections.abc import Hashable
from json.encoder import encode_basestring_ascii

from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.export import document, report
from condortop.core.fetch.logs.gaps import GAP
from condortop.core.line import Line
from condortop.core.snapshot import Snapshot
from condortop.core.story.builder import MOST_LINES
from condortop.core.wording import clock, harmless

_SETTLING = 2
"""Seconds that a new finding waits: a printed cause cannot be taken back, and another host's lines may change it."""
_NOTE_MEMORY = 3600
"""Seconds for which a note must be gone before it is news again."""


def _subject(finding: Finding) -> Hashable:
    """A note about jobs is the same note as they come and go, and on whichever hosts they are."""
    if finding.severity != INFO:
        return finding.identity, *finding.jobs[:1]
    return (finding.kind, finding.about) if finding.jobs else finding.identity


def _as_text(line: Line) -> str:
    return harmless(report.line_text(Line(line.record, line.time, attempt=line.attempt)))


class NewsPrinter:
    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        self._printed: dict[Hashable, None] = {}
        """A job's story is told anew when a join changes, and its lines must not come twice."""
        self._told: dict[Hashable, object] = {}
        self._noticed: dict[Hashable, float] = {}
        self._notes: dict[Hashable, float] = {}
        """When each note that was printed last stood."""
        self._openings: dict[Hashable, str] = {}

    def lines(self, lines: list[Line]) -> None:
        rows, printed, written = [], self._printed, self._as_json if self.as_json else _as_text
        for line in lines:
            record = line.record
            key = record.origin, record.position, record.shape is GAP
            if key not in printed:
                printed[key] = None
                rows.append(written(line))
        if len(self._printed) > 3 * MOST_LINES:
            self._printed = dict.fromkeys(list(self._printed)[-2 * MOST_LINES :])
        if rows:
            print("\n".join(rows), flush=True)

    def _as_json(self, line: Line) -> str:
        """Lines of one second and file differ only in their text, so the rest is encoded once."""
        record = line.record
        if record.shape is GAP:
            return json.dumps(document.line(line))
        key = line.time, record.origin, record.file, line.why
        if key not in self._openings:
            if len(self._openings) > 1000:
                self._openings.clear()
            fields = document.line(line)
            del fields["text"]
            self._openings[key] = json.dumps(fields)[:-1]
        return f'{self._openings[key]}, "text": {encode_basestring_ascii(record.text)}}}'

    def snapshot(self, snapshot: Snapshot) -> None:
        before, self._told = self._told, {}

        def tell(kind: str, key: Hashable, state: object, when: float, fields: document.Json, text: str) -> None:
            self._told[kind, key] = state
            if before.get((kind, key)) != state:
                plain = harmless(f"{clock(when)} -- {text}")
                print(json.dumps({"type": kind, **fields}) if self.as_json else plain, flush=True)

        for host in snapshot.sources:
            text = f"{host.name}: {host.status}"
            if host.error:
                text += f"; {host.error}"
            tell("source", host.name, text, snapshot.now, document.source(host), text)
        if snapshot.missing:
            tell("note", "", True, snapshot.now, {"note": snapshot.missing}, snapshot.missing)
        for gap in snapshot.unchecked:
            fields: document.Json = {"what": gap.what, "host": gap.host or None, "why": gap.why}
            tell("unchecked", gap, True, snapshot.now, fields, f"not checked: {gap}")
        for job in snapshot.jobs:
            key = job.label, job.attempts[0].seen // 3600 if job.attempts else 0
            state: object = job.state, [(a.slot, a.outcome, a.exit_code) for a in job.attempts]
            if before.get(("job", key)) == state:
                self._told["job", key] = state
            else:
                label, owner, now, _, _, place, result = report.job_row(job, snapshot)
                text = " ".join(filter(None, ("job", label, owner, now, place, result if result != now else "")))
                tell("job", key, state, job.last, document.job(job, snapshot.clocks), text)
        noticed, self._noticed = self._noticed, {}
        old_notes = {about: stood for about, stood in self._notes.items() if snapshot.now - stood < _NOTE_MEMORY}
        self._notes = dict(old_notes)
        for finding in snapshot.findings:
            about = _subject(finding)
            self._noticed[about] = since = noticed.get(about, time.monotonic() if before else -_SETTLING)
            is_due = time.monotonic() - since >= _SETTLING
            if finding.severity == INFO and (is_due or about in old_notes):
                self._notes[about] = snapshot.now
            if is_due and about not in old_notes:
                fields = document.finding(finding, snapshot) if self.as_json else {}
                state = finding.severity, finding.count
                tell("finding", about, state, finding.time, fields, report.finding_text(finding))
