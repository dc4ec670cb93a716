"""The sheets of one job: its ad, and the end of its error file."""

from __future__ import annotations

from condortop.core.evidence.error_file import ErrorFile
from condortop.core.rows import Answer
from condortop.parsers.tools.job_ad import in_words
from condortop.tui.screens.sheet import Entry, entries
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
            rows += paragraph([Piece(f" {name:<{name_width}}  ", "accent")], in_words(name, value), "", width)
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
