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

_QUOTE = re.compile(r"(?:[ \t\xa0]*(?:>|\||#(?![0-9])|\*(?=\d)))* ?")
_GREP = re.compile(
    r"(?:(?P<file>[^\s:]*[A-Za-z][^\s:]*?)(?::\d+:|-\d+-|:|-)|\d+[:-])(?=\d+/\d|\d{4}-\d|\d{3} \(|\d{10} )"
)
_NO_HEADER = re.compile(r"Caught signal \d|Stack dump for process|\S.*\[0x[0-9a-f]+\]$|\[0x[0-9a-f]+\]$|\w+ = \S")
_EVENT_BODY = re.compile(
    r"\(\d\) |Usr \d|\d+\s+-\s|Code \d|Error from|via condor_|SlotName|Reason|Can not re|Job (?:not|dis)"
)
_WITH_REASON = ("007", "012", "021", "022", "024")
_LONGEST_EVENT = 40
_NARROWEST_WRAP = 68
UNKNOWN_LOG = "Log"


@dataclass
class _Entry:
    text: str
    name: str | None
    line: int
    time: float = 0.0


@dataclass
class _Block:
    """Log lines with no prose between them."""

    hint: str | None
    entries: list[_Entry] = field(default_factory=list)
    guessed: bool = False
    """Whether neither its lines nor the prose above say which log it is."""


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
    blocks = _blocks(_single_spaced(lines))
    _name_entries(blocks, name)
    logs: dict[str, list[_Entry]] = {}
    quoted: Counter[tuple[str | None, str]] = Counter()
    # The longest quotation knows the order best. A line counts as often as one quotation has it.
    for block in sorted(blocks, key=lambda block: (block.guessed, -len(block.entries))):
        here: Counter[tuple[str | None, str]] = Counter()
        time = 0.0
        for entry in block.entries:
            time = entry.time = _time(entry.text, stamps) or time
            # Two daemons can log the same words in one second.
            bare, kind = "".join(entry.text.split()), kind_by_name(entry.name or "")
            here.update({(None, bare), (kind, bare)})
            key = None if block.guessed else kind, bare
            if here[key] > quoted[key]:
                logs.setdefault(entry.name or UNKNOWN_LOG, []).append(entry)
        quoted |= here
    files = {
        name: "".join(
            entry.text + "\n" + "...\n" * (name == EVENT) for entry in sorted(entries, key=lambda e: (e.time, e.line))
        )
        for name, entries in logs.items()
    }
    if files and (notes := find_notes("\n".join(lines))):
        files[NOTES] = "\n\n".join(notes) + "\n"
    return files


def by_folder(text: str) -> dict[str, str]:
    """The output of `tail` or `grep` for several files, by the folder of each file."""
    parts: dict[str, list[str]] = {}
    tailed = ""
    for line in text.split("\n"):
        if heading := re.fullmatch(r"==> (.*)/[^/]+ <==", line):
            tailed = heading[1]
        grep = _GREP.match(line)
        parts.setdefault((grep and (grep["file"] or "").rpartition("/")[0]) or tailed, []).append(line)
    return {folder: "\n".join(lines) for folder, lines in parts.items()}


def _quote_width(line: str) -> int:
    found = _QUOTE.match(line)
    return found.end() if found and found[0].strip() else 0


def _single_spaced(lines: list[str]) -> list[str]:
    """Some mailers put an empty line after every line."""
    starts = [starts_record(line.strip()) for line in lines]
    spaced = sum(starts[n] and not lines[n + 1] and starts[n + 2] for n in range(len(lines) - 2))
    if spaced < 2 or any(lines[n + 1] for n in range(len(lines) - 1) if starts[n]):
        return lines
    return [line for n, line in enumerate(lines) if line or not n or not lines[n - 1]]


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
            block.entries.append(entry := _Entry(line, _log_named(grep["file"] or "") if grep else None, n))
        elif not re.search("[A-Za-z0-9]", line):
            entry = entry if entry and not line and _in_event(entry, bare, n) else None
        elif entry and EVENT_HEADER.match(entry.text) and _in_event(entry, bare, n, lines[n][0] in " \t"):
            entry.text += "\n\t" + line
        elif entry and has_no_header(line):
            entry.text += "\n" + line
        elif entry and len(lines[n - 1]) >= 80 and widths[len(lines[n - 1])] > 1 and not _is_heading(line):
            entry.text += lines[n] if lines[n - 1][0] != " " else line
        elif entry and (
            _unfinished(entry.text, line) or _wrapped(lines[n - 1], line, not starts[n - 1], starts[n + 1])
        ):
            # A mailer cuts a word that fills its line, or else leaves it whole and too long.
            mid_word = " " not in bare[n - 1] and 60 <= len(lines[n - 1]) <= 80 and bare[n - 1][-1] not in ">):,"
            entry.text += line if mid_word else " " + line
        else:
            block = entry = None
    return blocks


def _in_event(entry: _Entry, bare: list[str], n: int, indented: bool = False) -> bool:
    """Whether line `n` is in the body of an event, though a web page may have lost its indent."""
    if not EVENT_HEADER.match(entry.text):
        return False
    reason_due = "\n" not in entry.text and entry.text.startswith(_WITH_REASON)
    if indented or _EVENT_BODY.match(bare[n] or "".join(bare[n + 1 : n + 2])) or reason_due:
        return True
    ends = (line for line in bare[n : entry.line + _LONGEST_EVENT] if line == "..." or starts_record(line))
    return next(ends, "") == "..."


def _unfinished(text: str, line: str) -> bool:
    """A fatal error goes on to its file's name, wherever the line broke."""
    opened = ' ERROR "' in text and len(text) < 1000 and not re.search(r"at\s+line\s+\d+\s+in\s+file\s+\S", text)
    return opened and (not text.endswith('"') or line.startswith("at "))


def _is_heading(line: str) -> bool:
    named = LOG_NAME.search(line)
    return named is not None and (line.endswith((":", "==", "--")) or (named.start() == 0 and line.count(" ") < 3))


def _wrapped(above: str, line: str, wrapped_before: bool, record_follows: bool) -> bool:
    """Whether `line` is the rest of the log line above, and not prose."""
    words = line.split()
    if _is_heading(line) or line.startswith("dprintf() had"):
        return False
    if wrapped_before and len(words) == 1 and record_follows and not line.endswith(":"):
        return True
    if len(above) + 1 + len(words[0]) < _NARROWEST_WRAP:
        return False
    if re.fullmatch(r"[A-Z][a-z']*[,.:!]?|\*+|-+", words[0]):
        goes_on = record_follows or above.endswith((":", ","))
        return (
            goes_on
            and (len(above) <= 80 or " " not in above.strip())
            and not line.endswith(":")
            and words[0][0].isalpha()
        )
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
        current, block.guessed = sure[0] if sure else block.hint or previous, not (sure or block.hint)
        for entry, following in zip(block.entries, [*block.entries[1:], None], strict=True):
            if following and entry.text.endswith("*****") and "STARTING UP" in following.text:
                entry.name = entry.name or following.name
            entry.name = entry.name or by_pid.get(_pid(entry.text)) or current
            if entry.name != EVENT:
                previous = current = entry.name


def _pid(text: str) -> str:
    found = header().match(text)
    return (found and found[4]) or ""
