"""What the sheets say."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from textual.binding import Binding

from condortop.core.wording import clock, plural
from condortop.tui.keys import spelled
from condortop.tui.screens.sheet import Entry, entries
from condortop.tui.text import Piece, Row, fit, paragraph
from condortop.tui.widgets.columns import severity

if TYPE_CHECKING:
    from condortop.core.diagnose.finding import Finding
    from condortop.core.line import Line
    from condortop.core.snapshot import Snapshot
    from condortop.parsers.record import Record

_MARKS = {
    "Lines": "▸ your line   › each other log's line at that time   ◆ claim event   ✗ error   ≠ lines were lost here   "
    "· another job's line   x12 written 12 times",
    "Bars": "· queued   ▃ input transfer   ▆ running   ▂ output transfer   ─ phase not known   ┃ your line",
    "Runs": "✓ exited with 0   ✗ failed   ↻ evicted   ▶ running   - removed   ? not known",
    "Findings": "✗ error   ! warning   i note   NEW came since your last key   ↑ 3 more times in the last 5 minutes",
    "Mouse": "Click to select, double-click to open. Click a column's title to sort. Hold Shift to select text.",
}
_NARROWEST_HELP_COLUMN = 46
_MOST_JOBS = 500
_MOST_EVIDENCE_AMONG_OTHERS = 6
"""Lines of one finding on a page with several, where a long list would bury the rest."""


def help_page(groups: list[tuple[str, list[Binding]]], width: int) -> list[Entry]:
    across = min(max(width // _NARROWEST_HELP_COLUMN, 1), 4)
    column_width = width // across
    columns: list[list[Row]] = [[] for _ in range(across)]
    for title, bindings in groups:
        min(columns, key=len).extend(_help_group(title, bindings, column_width - 1))
    rows = [[piece for part in parts for piece in fit(part or [], column_width)] for parts in zip_longest(*columns)]
    for title, marks in _MARKS.items():
        rows += paragraph([Piece(f" {title:<10}", "bold")], marks, "", width)
    return entries(rows)


def _help_group(title: str, bindings: list[Binding], width: int) -> list[Row]:
    keys_by_purpose = {
        purpose: " ".join(name for binding in alike for name in spelled(binding))
        for purpose, alike in groupby(bindings, lambda binding: binding.tooltip)
    }
    keys_width = max(map(len, keys_by_purpose.values()))
    rows = [[Piece(f" {title}", "bold")]]
    for purpose, keys in keys_by_purpose.items():
        rows += paragraph([Piece(f"  {keys.ljust(keys_width)}  ", "accent bold")], purpose, "", width)
    return [*rows, []]


class Ways(NamedTuple):
    """Where Enter leads from the page of findings."""

    to_line: Callable[[Record], object]
    to_job: Callable[[str], object]
    to_findings: Callable[[list[Finding]], object]


def findings_page(snapshot: Snapshot, findings: list[Finding], ways: Ways, width: int) -> list[Entry]:
    page: list[Entry] = []
    for finding in findings:
        if page:
            page += entries([[]])
        page += _finding(snapshot, finding, ways, width, alone=len(findings) == 1)
    return page


def _finding(snapshot: Snapshot, finding: Finding, ways: Ways, width: int, alone: bool) -> list[Entry]:
    mark = severity(finding)
    rows = paragraph([Piece(f" {mark.text} ", mark.ink)], finding.summary, "bold", width)
    facts = [finding.kind, finding.severity]
    if finding.count > 1:
        facts.append(plural(finding.count, "time"))
    rows.append([Piece(f"   {' · '.join(facts)}", "muted")])
    if finding.advice:
        rows += paragraph([Piece("   What to do  ", "good bold")], finding.advice, "", width)
    only_the_job_in_view = len(snapshot.jobs) == 1 and finding.jobs == [snapshot.jobs[0].label]
    jobs = [] if only_the_job_in_view and snapshot.scope.about_jobs else finding.jobs[:_MOST_JOBS]
    if jobs:
        rows += paragraph(
            [Piece("   Jobs        ", "bold")], ", ".join(map(snapshot.job_name, jobs)), "", width, most=2
        )
    if finding.evidence:
        rows.append([Piece("   Evidence", "bold")])
    page = entries(rows)

    records = finding.evidence if alone else finding.evidence[:_MOST_EVIDENCE_AMONG_OTHERS]
    lines = [snapshot.line(record) for record in records]
    source_width = min(max((len(line.source) for line in lines), default=0), width // 3)
    page += [Entry(_evidence(line, source_width, width), partial(ways.to_line, line.record)) for line in lines]
    if alone:
        for job in jobs:
            row = [Piece("   Open job ", "muted"), Piece(snapshot.job_name(job))]
            page.append(Entry([row], partial(ways.to_job, job)))
    elif jobs or len(records) < len(finding.evidence):
        whole = f"   Show all of it: {plural(len(finding.evidence), 'line')}, {plural(len(finding.jobs), 'job')}"
        page.append(Entry([[Piece(whole, "muted")]], partial(ways.to_findings, [finding])))
    return page


def _evidence(line: Line, source_width: int, width: int) -> list[Row]:
    """Its time, where it came from, and its text."""
    lead = [Piece(f"   {clock(line.time):8} ", "muted"), *fit([Piece(line.source, "accent")], source_width), Piece(" ")]
    return paragraph(lead, line.brief, "", width, most=8)


def line_page(line: Line, width: int) -> list[Entry]:
    facts = {"Host": line.host, "File": line.file, "Time": clock(line.time, date=True), "Why": line.why}
    rows: list[Row] = []
    for name, fact in facts.items():
        if fact:
            rows += paragraph([Piece(f" {name:<5} ", "muted")], fact, "", width)
    return entries([*rows, [], *paragraph([Piece(" ")], line.text, "", width, most=2000)])
