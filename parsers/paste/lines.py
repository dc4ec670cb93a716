"""What one pasted line is, and what a mailer, a chat or grep has put around it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator

from condortop.parsers.header import EVENT_HEADER, header
from condortop.parsers.stamps import StampReader

_QUOTE_MARKS = re.compile(r"(?:[ \t\xa0]*(?:>|\||#(?![0-9])|\*(?=\d)))+ ?")
_STAMP_START = r"\d{1,4}/\d|\d{4}-\d|\d{3} \(|\d{10} "
_GREP_FILE = r"[^\s:A-Za-z]{0,200}[A-Za-z][^\s:]{0,400}?"
_GREP = re.compile(rf"(?:(?P<file>{_GREP_FILE})(?::\d{{1,12}}:|-\d{{1,12}}-|:|-)|\d{{1,12}}[:-])(?={_STAMP_START})")
_TAIL_HEADING = re.compile(r"==> (.{0,400})/[^/]{1,255} <==")
_NO_HEADER = re.compile(r"Caught signal \d|Stack dump for process|\S.*\[0x[0-9a-f]+\]$|\[0x[0-9a-f]+\]$|\w+ = \S")
# Markdown's fences and Jira's.
_FENCE = re.compile(r"(?:`{3,9}|~{3,9}) ?[A-Za-z-]{0,20}|\{(?:code(?::[^{}]{1,80})?|noformat)\}")
_CODE_START = re.compile(r"(?<!`)(`{1,3}|\{code\}|\{noformat\})(?!`) ?")


def starts_record(line: str) -> bool:
    return bool(header().match(line) or EVENT_HEADER.match(line))


def shows_record(line: str) -> bool:
    """Whether a record starts here, if only behind an indent or grep's prefix."""
    return starts_record(without_grep(line.strip())[1])


def has_no_header(line: str) -> bool:
    """Whether HTCondor itself writes such a line without a header."""
    return bool(_NO_HEADER.match(line.strip()))


def time_of(line: str, stamps: StampReader) -> float | None:
    if found := EVENT_HEADER.match(line):
        return stamps.read(found[4], found[6])
    if found := header().match(line):
        return stamps.read(found[1], found[3])
    return None


def without_grep(line: str) -> tuple[str, str]:
    """The file that grep names, if it does, and the line as it stood in the file."""
    found = _GREP.match(line)
    return (found["file"] or "", line[found.end() :]) if found else ("", line)


def are_quoted(unstamped: list[str]) -> bool:
    """Whether these lines, none of which begins with a stamp, show that a log was pasted."""
    if any(_FENCE.fullmatch(line.strip()) for line in unstamped):
        return True
    return any(map(shows_record, unquoted("\n".join(unstamped))))


def unquoted(text: str) -> Iterator[str]:
    """The lines without quote marks, backticks or trailing space."""
    return _without_backticks(_without_quote_marks(line).replace("\xa0", " ").rstrip() for line in text.split("\n"))


def _without_quote_marks(line: str) -> str:
    found = _QUOTE_MARKS.match(line)
    return line[found.end() :] if found else line


def _without_backticks(lines: Iterable[str]) -> Iterator[str]:
    """Code that opens or closes in the middle of a line gets lines of its own."""
    opened = ""
    for line in lines:
        if _FENCE.fullmatch(line.strip()):
            opened = "" if opened else _fence_mark(line.strip())
            yield ""
            continue
        start = None if opened else _code_start(line)
        if start:
            if before := line[: start.start()].strip():
                yield before
            opened, line = start[1], line[start.end() :]
        if opened and opened in line:
            line, _, after = line.rpartition(opened) if line.endswith(opened) else line.partition(opened)
            opened = ""
            yield from (line.rstrip(), "", after.strip())
        else:
            yield line


def _fence_mark(fence: str) -> str:
    return fence[:3] if fence[0] in "`~" else re.sub(r":.*", "}", fence)


def _code_start(line: str) -> re.Match[str] | None:
    """The mark before a log line. Any other backtick is someone's prose, or part of a message."""
    if ("`" not in line and "{" not in line) or starts_record(line):
        return None
    starts = _CODE_START.finditer(line)
    return next((found for found in starts if shows_record(line[found.end() : found.end() + 700])), None)


def with_folders(text: str) -> Iterator[tuple[str, str]]:
    """Each line that `tail` or `grep` printed for several files, after the folder of its file."""
    tailed = ""
    for line in text.split("\n"):
        if heading := _TAIL_HEADING.fullmatch(line):
            tailed = heading[1]
        yield without_grep(line)[0].rpartition("/")[0] or tailed, line
