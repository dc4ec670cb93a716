"""The sheets of one job: its ad, the end of its error file, and what it is writing."""

from __future__ import annotations

from condortop.core.evidence.error_file import ErrorFile
from condortop.core.rows import Answer, OutputEnd
from condortop.parsers.tools.job_ad import in_words
from condortop.tui.screens.sheet import Entry, entries
from condortop.tui.screens.view import share
from condortop.tui.text import Piece, Row, inked, paragraph

_MARGIN = [Piece(" ")]
_FIRST = ("JobStatus", "HoldReason", "HoldReasonCode", "RemoveReason", "VacateReason", "ExitCode", "ExitSignal")
"""The attributes that say where a job stands, and why."""


def ad_page(answer: Answer | None, width: int) -> list[Entry]:
    if answer is None or answer.pending:
        return entries([[Piece(" … asking the schedd", "muted")]])
    rows: list[Row] = []
    if answer.error:
        rows += paragraph([Piece(" ✗ ", "error")], answer.error, "error", width)
    if answer.analysis:
        rows.append([Piece(" From condor_q -better-analyze", "bold")])
        rows += [*paragraph(_MARGIN, answer.analysis.strip(), "", width, most=2000), []]
    if answer.ad:
        rows.append([Piece(f" From {answer.source}", "bold")])
        name_width = min(max(map(len, answer.ad)), width // 3)
        for name, value in sorted(answer.ad.items(), key=lambda each: (each[0] not in _FIRST, each[0])):
            rows += paragraph([Piece(f" {name.ljust(name_width)}  ", "accent")], in_words(name, value), "", width)
    return entries(rows)


def error_file_page(file: ErrorFile, width: int) -> list[Entry]:
    """The line that tells why the job failed is marked."""
    rows: list[Row] = []
    for line in file.lines:
        if file.mark and line.strip() == file.mark.text.strip():
            rows += [inked(row, "bold") for row in paragraph([Piece(" ✗ ", "error")], line, "error", width)]
        else:
            rows += paragraph([Piece("   ")], line, "", width)
    if file.problem:
        rows += paragraph([Piece(" ! ", "warning")], file.problem, "warning", width)
    return entries(rows or [[Piece("   The file is empty.", "muted")]])


def output_page(ends: list[OutputEnd], is_running: bool, width: int, height: int) -> list[Entry]:
    """As many of the last lines of each as fit together."""
    if not is_running:
        return entries([[Piece(" The job no longer runs. On its screen, t shows the end of its error file.")]])
    titles = [
        paragraph(_MARGIN, f"{end.stream}  {end.host}:{end.path}" if end.path else end.stream, "bold", width, 2)
        for end in ends
    ]
    bodies = [_output_rows(end, width, height) for end in ends]
    heights = share(height - sum(map(len, titles)), list(map(len, bodies)), [1] * len(ends))
    rows = [
        row
        for title, body, fits in zip(titles, bodies, heights, strict=True)
        for row in title + body[len(body) - fits :]
    ]
    return entries(rows or [[Piece(" … reading", "muted")]])


def _output_rows(end: OutputEnd, width: int, most: int) -> list[Row]:
    if end.problem:
        return paragraph([Piece(" ! ", "warning")], end.problem, "warning", width)
    rows = [row for line in end.lines[-most:] for row in paragraph([Piece("   ")], line, "", width)]
    return rows or [[Piece("   … reading" if end.pending else "   Nothing has been written yet.", "muted")]]
