"""A tool's long line, put together again after a mailer or a terminal broke it."""

from __future__ import annotations

import re
from collections.abc import Callable
from itertools import pairwise

from condortop.parsers.logs.splitter import LONGEST_RECORD
from condortop.parsers.paste.lines import shows_record

_NARROWEST_WRAP = 60
_TERMINAL = 80
_OPENS_SENTENCE = re.compile(r"[A-Z][a-z']*[,.:!]?")
_ENDS_OUTPUT = re.compile(r"-- ?$|-{3,}|\[?\.\.\.\]?$|(?:\S{0,100}[\w~\]] ?)?[$%#] (?:condor_|htcondor )|\S{0,100}\$$")


def whole_line(lines: list[str], number: int, begins_another: Callable[[str], object]) -> tuple[str, int]:
    """The line that begins at `number`, and the number of the line after it."""
    end = number + 1
    size = len(lines[number])
    while end < len(lines) and size < LONGEST_RECORD and _goes_on(lines[end - 1], lines[end].strip(), begins_another):
        size += len(lines[end])
        end += 1
    return _joined(lines[number:end]), end


def _goes_on(above: str, line: str, begins_another: Callable[[str], object]) -> bool:
    if line and _is_marked_as_cut(above):
        return True
    if not line or begins_another(line) or shows_record(line) or _ENDS_OUTPUT.match(line):
        return False
    first_word = line.split()[0]
    if len(above) + 1 + len(first_word) < _NARROWEST_WRAP:
        return line.startswith("...")
    return len(above) <= _TERMINAL or not _OPENS_SENTENCE.fullmatch(first_word) or above.endswith((":", ","))


def _is_marked_as_cut(piece: str) -> bool:
    """Emacs puts a backslash in the last column."""
    return len(piece) >= _TERMINAL and piece.endswith("\\")


def _joined(pieces: list[str]) -> str:
    """A terminal cuts every line at one width, and in the middle of words. A mailer breaks at spaces."""
    widths = [len(piece) for piece in pieces[:-1]]
    width = max(widths, default=0)
    # A piece is one shorter where it ended in a space.
    is_even = all(each >= width - 1 for each in widths)
    is_cut = is_even and (width >= _TERMINAL or any(piece[:1] == " " != pieces[0][:1] for piece in pieces[1:]))
    indent = min(len(piece) - len(piece.lstrip()) for piece in pieces)
    text = pieces[0].strip()
    for above, piece in pairwise(pieces):
        if _is_marked_as_cut(above):
            text = text[:-1] + piece[indent:]
            continue
        word_filled_it = len(above) >= _NARROWEST_WRAP and " " not in above.strip() and len(above) == width <= _TERMINAL
        in_mid_word = (is_cut and len(above) == width) or (word_filled_it and not above.endswith(tuple(">):,.")))
        text += piece[indent:] if in_mid_word and not piece.startswith("...") else f" {piece.strip()}"
    return text
