"""Finding the runs of log lines in a paste, and joining the lines that a mailer or a terminal broke."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from condortop.parsers.header import EVENT_HEADER
from condortop.parsers.logs.identify import LOG_NAME, kind_by_name
from condortop.parsers.logs.splitter import LONGEST_RECORD
from condortop.parsers.paste.lines import has_no_header, starts_record, without_grep
from condortop.parsers.record import STARTER

_EVENT_BODY = re.compile(
    r"\(\d\) |Usr \d|\d+\s+-\s|Code \d|Error from|via condor_|SlotName|Reason|Can not re|Job (?:not|dis)"
)
_EVENTS_WITH_REASON = ("007", "012", "021", "022", "024")
_CRASH = ("Caught signal ", "Stack dump for process ")
_PLACE_OF_ERROR = re.compile(r"at\s+line\s+\d+\s+in\s+file\s+\S")
_OPENS_SENTENCE = re.compile(r"[A-Z][a-z']*[,.:!]?|\*+|-+")
_LETTER_OR_DIGIT = re.compile("[A-Za-z0-9]")
_ROW_OF_COUNTS = re.compile(r"\s\d+\s+\d+\s+\d+\s+\d+$")
_COUNTS = re.compile(r"[\d ]+")
"""DAGMan's table is wider than a mail, and a break swallows the spaces between its columns."""
_LONGEST_ROW = 120
_LONGEST_EVENT = 40
_LINES_OF_INTRODUCTION = 5
_NARROWEST_WRAP = 68
_TERMINAL = 80


@dataclass
class PastedRecord:
    """One record."""

    text: str
    log: str | None
    """The name of its log's file, once that is known."""
    line: int
    time: float = 0.0

    @property
    def is_event(self) -> bool:
        return bool(EVENT_HEADER.match(self.text))


@dataclass
class PastedBlock:
    """Log lines with no prose between them."""

    hint: str | None
    """The log that the prose above names."""
    entries: list[PastedRecord] = field(default_factory=list)
    guessed: bool = False
    """Whether neither its lines nor the prose above say which log it is."""


def find_blocks(lines: list[str]) -> list[PastedBlock]:
    """`lines` have no quote marks."""
    return _Paste(_single_spaced(lines)).blocks()


def _single_spaced(lines: list[str]) -> list[str]:
    """Some mailers put an empty line after every line."""
    records = {number for number, line in enumerate(lines) if starts_record(line.strip())}
    one_apart = sum(number + 2 in records for number in records)
    any_followed_at_once = any(lines[number + 1] for number in records if number + 1 < len(lines))
    if one_apart < 2 or any_followed_at_once:
        return lines
    return [line for above, line in zip(["", *lines], lines, strict=False) if line or not above]


def _log_named(text: str) -> str | None:
    """The last log that the text mentions. A StarterLog keeps its slot."""
    mentions = LOG_NAME.findall(text)
    if not mentions:
        return None
    name, slot = mentions[-1]
    return STARTER + slot if kind_by_name(name) == STARTER else kind_by_name(name)


class _Paste:
    def __init__(self, lines: list[str]) -> None:
        self.pasted = lines
        greps = [without_grep(line.strip()) for line in lines]
        self.files = [file for file, _ in greps]
        self.bare = [line for _, line in greps]
        self.starts = [*map(starts_record, self.bare), False]
        broken = [n for n in range(len(lines) - 1) if self.starts[n] and self.bare[n + 1] and not self.starts[n + 1]]
        self.broken_at = Counter(len(lines[number]) for number in broken)
        """How many records go on in the next line, by the width of their first."""

    def blocks(self) -> list[PastedBlock]:
        blocks: list[PastedBlock] = []
        block: PastedBlock | None = None
        entry: PastedRecord | None = None
        for number, line in enumerate(self.bare):
            if self.starts[number] or (line.startswith(_CRASH) and not entry):
                if not block:
                    introduction = self.bare[max(number - _LINES_OF_INTRODUCTION, 0) : number]
                    block = PastedBlock(_log_named(" ".join(introduction)))
                    blocks.append(block)
                entry = PastedRecord(line, _log_named(self.files[number]), number)
                block.entries.append(entry)
            elif not _LETTER_OR_DIGIT.search(line):  # an empty line or a rule ends a record, but not a block
                if line or not (entry and self._in_event(entry, number)):
                    entry = None
            elif entry and (rest := self._rest_of(entry, number)):
                if len(entry.text) <= LONGEST_RECORD:  # the splitter marks the cut
                    entry.text += rest
            else:
                block = entry = None
        return blocks

    def _rest_of(self, entry: PastedRecord, number: int) -> str:
        """What a line adds to the record above it. Nothing if it is prose."""
        line = self.bare[number]
        if self._in_event(entry, number):
            return "\n\t" + line
        if len(entry.text) < _LONGEST_ROW and _ROW_OF_COUNTS.search(entry.text) and _COUNTS.fullmatch(line):
            return " " + line
        if has_no_header(line):
            return "\n" + line
        if self._cut_by_terminal(number):
            is_indented = self.pasted[number - 1].startswith(" ")
            return line if is_indented else self.pasted[number]
        if _is_unfinished_error(entry.text, line) or self._wrapped_by_mailer(number):
            return line if self._ends_in_mid_word(number - 1) else " " + line
        return ""

    def _in_event(self, entry: PastedRecord, number: int) -> bool:
        """Whether a line is in the body of an event, though a web page may have lost its indent."""
        if not entry.is_event:
            return False
        is_indented = self.pasted[number].startswith((" ", "\t"))
        reason_is_due = entry.text.startswith(_EVENTS_WITH_REASON) and "\n" not in entry.text
        this_or_next = self.bare[number] or "".join(self.bare[number + 1 : number + 2])
        if is_indented or reason_is_due or _EVENT_BODY.match(this_or_next):
            return True
        for later in range(number, min(entry.line + _LONGEST_EVENT, len(self.bare))):
            if self.bare[later] == "..." or self.starts[later]:
                return self.bare[later] == "..."
        return False

    def _cut_by_terminal(self, number: int) -> bool:
        """A terminal wraps every line at one width, in the middle of words."""
        width = len(self.pasted[number - 1])
        return width >= _TERMINAL and self.broken_at[width] > 1 and not _is_heading(self.bare[number])

    def _ends_in_mid_word(self, number: int) -> bool:
        """A mailer cuts a word that fills its line, or else leaves it whole and too long."""
        line = self.bare[number]
        return " " not in line and 60 <= len(self.pasted[number]) <= _TERMINAL and not line.endswith(tuple(">):,"))

    def _wrapped_by_mailer(self, number: int) -> bool:
        above, line = self.pasted[number - 1], self.bare[number]
        first_word, *other_words = line.split()
        record_follows = self.starts[number + 1]
        if _is_heading(line) or line.startswith("dprintf() had"):
            return False
        above_was_wrapped_too = not self.starts[number - 1]
        if above_was_wrapped_too and not other_words and record_follows and not line.endswith(":"):
            return True
        would_have_fitted = len(above) + 1 + len(first_word) < _NARROWEST_WRAP
        if would_have_fitted:
            return False
        if not _OPENS_SENTENCE.fullmatch(first_word):
            return len(above) <= _TERMINAL or not above.endswith(".") or first_word[0].isdigit()
        if line.endswith(":") or not first_word[0].isalpha():
            return False
        above_fits_a_mail = len(above) <= _TERMINAL or " " not in above.strip()
        return above_fits_a_mail and (record_follows or above.endswith((":", ",")))


def _is_unfinished_error(text: str, line: str) -> bool:
    """A fatal error goes on to its file's name, wherever the line broke."""
    if len(text) >= 1000 or ' ERROR "' not in text or _PLACE_OF_ERROR.search(text):
        return False
    return not text.endswith('"') or line.startswith("at ")


def _is_heading(line: str) -> bool:
    named = LOG_NAME.search(line)
    if not named:
        return False
    return line.endswith((":", "==", "--")) or (named.start() == 0 and line.count(" ") < 3)
