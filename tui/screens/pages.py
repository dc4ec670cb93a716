"""What the sheets say."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import groupby, zip_longest

from textual.binding import Binding

from condortop.core.diagnose.finding import Finding
from condortop.core.line import Line
from condortop.core.snapshot import Answer, Snapshot
from condortop.core.wording import clock, plural
from condortop.parsers.record import Record
from condortop.tui.columns import severity
from condortop.tui.keys import spelled
from condortop.tui.screens.sheet import Entry, entries
from condortop.tui.text import Piece, Row, fit, joined, paragraph

_MARGIN = [Piece(" ")]
_MARKS = {
    "Lines": "◆ claim event  ✗ error  ≠ lines lost  · unrelated  x12 folded",
    "Runs": "✓ exited 0  ✗ failed  ↻ evicted  ▶ running  - removed  ? not known",
    "Findings": "✗ error  ! warning  i note",
    "Mouse": "a click selects, a double click opens, a click on a column sorts; hold Shift to select text",
}


def help_page(groups: list[tuple[str, list[Binding]]], width: int) -> list[Entry]:
    across = min(max(width // 38, 1), 4)
    narrow = width // across
    columns: list[list[Row]] = [[] for _ in range(across)]
    for title, bindings in groups:
        column = min(columns, key=len)
        column.append([Piece(f" {title}", "bold")])
        alike = groupby(bindings, lambda binding: binding.tooltip)
        keys = {purpose: " ".join(name for one in same for name in spelled(one)) for purpose, same in alike}
        for purpose, names in keys.items():
            lead = Piece(f"  {names.ljust(max(map(len, keys.values())))}  ", "accent bold")
            column += paragraph([lead], purpose, "", narrow - 1)
        column.append([])
    rows = [[piece for part in parts for piece in fit(part or [], narrow)] for parts in zip_longest(*columns)]
    for title, marks in _MARKS.items():
        rows += paragraph([Piece(f" {title:<10}", "bold")], marks, "", width)
    return entries(rows)


def findings_page(
    snapshot: Snapshot,
    findings: list[Finding],
    to_line: Callable[[Record], object],
    to_job: Callable[[str], object],
    to_findings: Callable[[list[Finding]], object],
    width: int,
) -> list[Entry]:
    page: list[Entry] = []
    for finding in findings:
        mark = severity(finding)
        page += entries(paragraph([Piece(f" {mark.text} ", mark.ink)], finding.summary, "bold", width))
        facts = finding.kind, finding.severity, plural(finding.count, "time") * (finding.count > 1)
        rows = [[Piece("   "), *joined((Piece(fact, "muted") for fact in facts), " · ")]]
        if finding.advice:
            rows += paragraph([Piece("   What to do  ", "good bold")], finding.advice, "", width)
        jobs = finding.jobs if len(finding.jobs) > 1 or not snapshot.scope.about_jobs else []
        if jobs:
            rows += paragraph([Piece("   Jobs        ", "bold")], ", ".join(jobs[:500]), "", width, 2)
        page += entries(rows + [[Piece("   Evidence", "bold")]] * bool(finding.evidence))
        # Under the first of several findings, a long list would bury the rest.
        shown = finding.evidence if len(findings) == 1 else finding.evidence[:6]
        sources = min(max((len(f"{r.origin.host} {r.origin.name}") for r in shown), default=0), width // 3)
        page += [Entry(_evidence(snapshot.line(r), sources, width), partial(to_line, r)) for r in shown]
        if len(findings) == 1:
            page += [Entry([[Piece("   Open job ", "muted"), Piece(job)]], partial(to_job, job)) for job in jobs[:500]]
        elif jobs or len(shown) < len(finding.evidence):
            whole = f"   All of it: {plural(len(finding.evidence), 'line')}, {plural(len(finding.jobs), 'job')}"
            page.append(Entry([[Piece(whole, "muted")]], partial(to_findings, [finding])))
        page += entries([[]])
    return page[:-1]


def _evidence(line: Line, sources: int, width: int) -> list[Row]:
    source = fit([Piece(f"{line.host} {line.record.origin.name}", "accent")], sources)
    return paragraph([Piece(f"   {clock(line.time):8} ", "muted"), *source, Piece(" ")], line.brief, "", width, 8)


def line_page(line: Line, width: int) -> list[Entry]:
    facts = {"Host": line.host, "File": line.file, "Time": clock(line.time, date=True), "Why": line.why}
    rows = [
        row
        for name, fact in facts.items()
        if fact
        for row in paragraph([Piece(f" {name:<5} ", "muted")], fact, "", width)
    ]
    return entries([*rows, [], *paragraph(_MARGIN, line.text, "", width, 2000)])


def answer_page(answer: Answer | None, width: int) -> list[Entry]:
    if answer is None or answer.pending:
        return entries([[Piece(" … asking the schedd", "muted")]])
    rows = paragraph([Piece(" ✗ ", "error")], answer.error, "error", width) if answer.error else []
    if answer.ad:
        rows.append([Piece(f" From {answer.source}, not from the logs", "bold")])
        longest = min(max(map(len, answer.ad)), width // 3)
        for name, value in answer.ad.items():
            rows += paragraph([Piece(f" {name:<{longest}}  ", "accent")], value, "", width)
    if answer.analysis:
        rows += [[], [Piece(" From condor_q -better-analyze", "bold")]]
        rows += paragraph(_MARGIN, answer.analysis.strip(), "", width, 2000)
    return entries(rows)
