"""Taking the log lines out of a saved mail, ticket or terminal session."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass, field

from condortop.parsers.event_log import EVENT_HEADER
from condortop.parsers.header import header
from condortop.parsers.identify import LOG_NAME, kind_by_name, kind_of_line
from condortop.parsers.notes import find_notes
from condortop.parsers.record import EVENT, NOTES, STARTER
from condortop.parsers.stamps import StampReader

_QUOTE = re.compile(r"(?:[ \t\xa0]*(?:>|\||#(?![0-9])))* ?")
_GREP = re.compile(
    r"(?:(?P<file>[^\s:]*[A-Za-z][^\s:]*?)(?::\d+:|-\d+-|:|-)|\d+[:-])(?=\d+/\d|\d{4}-\d|\d{3} \(|\d{10} )"
)
_NO_HEADER = re.compile(r"Caught signal \d|Stack dump for process|\S.*\[0x[0-9a-f]+\]$|\[0x[0-9a-f]+\]$|\w+ = \S")
_EVENT_BODY = re.compile(
    r"\(\d\) |Usr \d|\d+\s+-\s|Code \d|Error from|via condor_|SlotName|Reason|Can not re|Job (?:not|dis)"
)
_NARROWEST_WRAP = 68
UNKNOWN_LOG = "Log"


@dataclass
class _Entry:
    text: str
    name: str | None
    time: float = 0.0


@dataclass
class _Block:
    """Log lines with no prose between them."""

    hint: str | None
    entries: list[_Entry] = field(default_factory=list)


def starts_record(line: str) -> bool:
    return bool(header().match(line) or EVENT_HEADER.match(line))


def has_no_header(line: str) -> bool:
    """Whether HTCondor itself writes such a line without a header."""
    return bool(_NO_HEADER.match(line.strip()))


def is_quoted(lines: list[str]) -> bool:
    """Whether any of these is a log line behind a quote mark, an indent or grep's prefix."""
    bare = (line[_quote_width(line) :].strip() for line in lines)
    return any(starts_record(line[grep.end() :] if (grep := _GREP.match(line)) else line) for line in bare)


def extract(text: str, stamps: StampReader, name: str | None = None) -> dict[str, str]:
    """Clean logs by file name. `name` says which log all of `text` is, where that is known."""
    lines = [line[_quote_width(line) :].replace("\xa0", " ").rstrip() for line in text.split("\n")]
    blocks = _blocks(lines)
    _name_entries(blocks, name)
    logs: dict[str, list[_Entry]] = {}
    quoted: Counter[str] = Counter()
    # The longest quotation knows the order best. A line counts as often as one quotation has it.
    for block in sorted(blocks, key=lambda block: -len(block.entries)):
        here: Counter[str] = Counter()
        time = 0.0
        for entry in block.entries:
            time = entry.time = _time(entry.text, stamps) or time
            key = "".join(entry.text.split())
            here[key] += 1
            if here[key] > quoted[key]:
                logs.setdefault(entry.name or UNKNOWN_LOG, []).append(entry)
        quoted |= here
    files = {
        name: "".join(entry.text + "\n" + "...\n" * (name == EVENT) for entry in sorted(entries, key=lambda e: e.time))
        for name, entries in logs.items()
    }
    if files and (notes := find_notes("\n".join(lines))):
        files[NOTES] = "\n\n".join(notes) + "\n"
    return files


def _quote_width(line: str) -> int:
    found = _QUOTE.match(line)
    return found.end() if found and found[0].strip() else 0


def _time(text: str, stamps: StampReader) -> float | None:
    if found := EVENT_HEADER.match(text):
        return stamps.read(found[4], found[6])
    return stamps.read(found[1], found[3]) if (found := header().match(text)) else None


def _log_named(text: str) -> str | None:
    mentions = LOG_NAME.findall(text)
    kind = kind_by_name(mentions[-1][0]) if mentions else None
    return kind + mentions[-1][1] if kind == STARTER else kind


def _blocks(lines: list[str]) -> list[_Block]:
    bare = [line.strip() for line in lines]
    greps = [_GREP.match(line) for line in bare]
    bare = [line[grep.end() :] if grep else line for line, grep in zip(bare, greps, strict=True)]
    starts = [*map(starts_record, bare), False]
    # A terminal wraps at one width, in the middle of words.
    widths = Counter(len(lines[n]) for n in range(len(lines) - 1) if starts[n] and bare[n + 1] and not starts[n + 1])
    blocks: list[_Block] = []
    block: _Block | None = None
    entry: _Entry | None = None
    for n, line in enumerate(bare):
        dump = line.startswith(("Caught signal ", "Stack dump for process "))
        if starts[n] or (dump and not entry):
            if not block:
                blocks.append(block := _Block(_log_named(" ".join(bare[max(n - 5, 0) : n]))))
            grep = greps[n]
            block.entries.append(entry := _Entry(line, _log_named(grep["file"] or "") if grep else None))
        elif not re.search("[A-Za-z0-9]", line):
            entry = None
        elif entry and _continues(entry.text, lines[n]):
            entry.text += "\n" + ("\t" if EVENT_HEADER.match(entry.text) else "") + line
        elif entry and _wrapped(lines[n - 1], line, not starts[n - 1], starts[n + 1]):
            width = len(lines[n - 1])
            mid_word = (width >= 80 and widths[width] > 1) or (" " not in bare[n - 1] and width >= 60)
            entry.text += line if mid_word else " " + line
        else:
            block = entry = None
    return blocks


def _continues(text: str, line: str) -> bool:
    if EVENT_HEADER.match(text):
        return line[0] in " \t" or bool(_EVENT_BODY.match(line))
    return has_no_header(line)


def _wrapped(above: str, line: str, wrapped_before: bool, record_follows: bool) -> bool:
    """Whether `line` is the rest of the log line above, and not prose."""
    words = line.split()
    if wrapped_before and len(words) == 1 and record_follows and not line.endswith(":"):
        return True
    if len(above) + 1 + len(words[0]) < _NARROWEST_WRAP:
        return False
    if re.fullmatch(r"[A-Z][a-z']*[,.:!]?|\*+|-+", words[0]):
        return record_follows and len(above) <= 80 and not line.endswith(":") and words[0][0].isalpha()
    return len(above) <= 80 or not above.endswith(".") or words[0][0].isdigit()


def _name_entries(blocks: list[_Block], known: str | None) -> None:
    by_pid: dict[str, str] = {}
    for block in blocks:
        for entry in block.entries:
            kind = kind_of_line(entry.text)
            slot_hint = block.hint if kind == STARTER and (block.hint or "").startswith(STARTER) else None
            entry.name = EVENT if kind == EVENT else known or entry.name or slot_hint or kind
            if entry.name and (pid := _pid(entry.text)):
                by_pid[pid] = entry.name
    previous: str | None = None
    for block in blocks:
        sure = [entry.name for entry in block.entries if entry.name and entry.name != EVENT]
        current = sure[0] if sure else block.hint or previous
        for entry, following in zip(block.entries, [*block.entries[1:], None], strict=True):
            if following and entry.text.endswith("*****") and "STARTING UP" in following.text:
                entry.name = entry.name or following.name
            entry.name = entry.name or by_pid.get(_pid(entry.text)) or current
            if entry.name != EVENT:
                previous = current = entry.name


def _pid(text: str) -> str:
    found = header().match(text)
    return (found and found[4]) or ""
