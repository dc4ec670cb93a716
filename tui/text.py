"""Rows of inked text: all that any widget draws. No markup is ever parsed, and every row passes through `fit`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from condortop.core.wording import harmless


class Piece(NamedTuple):
    text: str
    ink: str = ""
    """Names from `Palette`, separated by spaces; later ones win."""
    action: str = ""
    """What a click on it runs. Never built from a log's text."""


Row = list[Piece]


def flat(text: str) -> str:
    """Harmless, and on one line."""
    return text if text.isprintable() else harmless(text).replace("\t", " ").replace("\n", " ")


def plain(row: Iterable[Piece]) -> str:
    return "".join(piece.text for piece in row)


def width_of(row: Iterable[Piece]) -> int:
    return cell_len(flat(plain(row)))


def inked(row: Row, ink: str) -> Row:
    return [Piece(piece.text, f"{piece.ink} {ink}", piece.action) for piece in row]


def fit(row: Row, width: int, fill: str = " ", ink: str = "") -> Row:
    """Exactly `width` cells: padded, or cut with an ellipsis."""
    fitted: Row = []
    room = max(width, 0)
    for index, piece in enumerate(row):
        text = flat(piece.text[: 2 * room + 2])  # a line may be megabytes long
        cells = cell_len(text)
        if cells >= room:
            loses_text = cell_len(text.rstrip()) > room or plain(row[index + 1 :]).strip()
            text = set_cell_size(text, room - 1) + "…" if room and loses_text else set_cell_size(text, room)
            return [*fitted, piece._replace(text=text)]
        fitted.append(Piece(text, piece.ink, piece.action))
        room -= cells
    return [*fitted, Piece(fill * room, ink)]


def spread(left: Row, right: Row, width: int, fill: str = " ", ink: str = "") -> Row:
    """One part at each end of a row. The left one gives way."""
    return fit(left, width - width_of(right), fill, ink) + right


def joined(parts: Iterable[Piece], between: str = "  ") -> Row:
    return [piece for part in parts if part.text for piece in (Piece(between, "muted"), part)][1:]


def wrap(text: str, width: int, most: int = 100_000, hang: int = 0) -> list[str]:
    """Breaks at spaces where there are any, and indents later rows by `hang`. An ellipsis marks a cut at `most`."""
    width = max(width, 2 + hang)
    rows: list[str] = []
    for line in harmless(text[: 2 * width * (most + 1)]).expandtabs(4).split("\n"):
        start = 0
        while len(rows) <= most:
            indent = " " * hang if rows else ""
            end, next_start = _break(line, start, width - len(indent))
            rows.append(indent + line[start:end])
            if end == len(line):
                break
            start = next_start
    if len(rows) > most:
        return [*rows[: most - 1], rows[most - 1][: width - 1] + "…"]
    return rows


def _break(line: str, start: int, room: int) -> tuple[int, int]:
    """Where the row that begins at `start` ends, and where the next one begins."""
    end = min(start + room, len(line))
    while cell_len(line[start:end]) > room:
        end -= 1
    if end == len(line):
        return end, end
    # A break in the first third would waste most of the row.
    earliest = start + (end - start) // 3
    space = line.rfind(" ", earliest, end + 1)
    if space > start:
        return space, space + 1
    slash = line.rfind("/", earliest, end)
    return (slash + 1, slash + 1) if slash > start else (end, end)


def paragraph(lead: Row, text: str, ink: str, width: int, most: int = 100_000) -> list[Row]:
    """Wrapped text that hangs from its lead."""
    indent = width_of(lead)
    first, *rest = wrap(text, width - indent, most)
    return [[*lead, Piece(first, ink)], *([Piece(" " * indent), Piece(part, ink)] for part in rest)]


def note_rows(notes: Iterable[str], width: int) -> list[Row]:
    """Sentences on what is missing."""
    return [row for note in notes for row in paragraph([Piece(" ∅ ", "muted")], note, "muted", width - 1)]


def highlighted(piece: Piece, needle: str) -> Row:
    if not needle:
        return [piece]
    parts = re.split(f"({re.escape(needle)})", piece.text, flags=re.IGNORECASE)
    return [Piece(part, "match" if index % 2 else piece.ink) for index, part in enumerate(parts) if part]
