"""The end of a job's error file, and the one line of it that tells why the job failed."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from condortop.parsers.logs.error_line import ErrorLine
from condortop.parsers.secrets import mask

_LONGEST_LINE = 1000
_WENT_ON = 3
"""After so many ordinary lines, the program has survived the error above them."""
_LONG_AGO = 60

_ESCAPE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[()][0-9A-Z]|.)|\x08")
# A bar leaves its line open, so what the program says next may follow on the same line.
_BAR = re.compile(
    r".*\[\d+:[\d:]+(?:<[\d:?]+)?, *[^\]]*\]"  # tqdm
    r"|[^|\[]{0,80}[|\[][=#>*. \u2500-\u259f-]{5,}[|\]] *(?:[\d.]+ ?%|\d+/\d+)?"
    r"|.*[\u2501\u2588]{3,}.*"
    r"|[^\d]{0,40}\d{1,3}(?:\.\d+)? ?%(?=$|[A-Z])"
)
_RANK_PREFIX = re.compile(r"^\[rank\d+\]: ?")
_FRAME = re.compile(r"\s+(?:at |from |File \"|\.\.\. \d+ )|\s*#\d+ |Caused by: |Calls: |goroutine \d")
_PYTHON_TRACEBACK = "Traceback (most recent call last):"
_PYTHON_IGNORED = ("Exception ignored", "Error in atexit")

_CRASH = re.compile(
    r"^(?:Exception in thread \".*?\" )?(?:\w+\.)*[A-Z]\w*(?:Error|Exception)(?: \[\w+\])?(?:: |$)"
    r"|^Exception in thread \""  # Java
    r"|^Error (?:in|using) "  # R, MATLAB
    r"|^terminate called "  # C++
    r"|^thread '.*' (?:\(\d+\) )?panicked at |^panic: "  # Rust, Go
    r"|^ERROR: \w+Error"  # Julia
    r"|^Fortran runtime error|^forrtl: severe"
    r"|^Can't locate \S+ in @INC|^syntax error at \S+ line \d"  # Perl
    r"|:\d+:in .* \([\w:]+\)$"  # Ruby
    r"|: Assertion .* failed"
    r"|error while loading shared libraries|symbol lookup error|version `.*' not found"
)
_ERROR = re.compile(
    r"(?i:\b(?:fatal|error|critical|severe)\b ?(?:[:!\]]|- ))|\b(?:FATAL|ERROR|CRITICAL|SEVERE)\b"
    r"|: (?:command )?not found$|: Command not found|: unbound variable$|: bad interpreter|: syntax error"
    r"|: (?:line )?\d+: .*(?:No such file or directory|Permission denied|cannot execute)"
    r"| at \S+ line \d+(?:, <\w+> line \d+)?\.$"
)
_COMPLAINT = re.compile(
    r"(?i)no such file|permission denied|no space left|quota exceeded|out of memory|\b(?:cannot|can't|could not|"
    r"couldn't|unable to|failed|failure|invalid|not found|missing|error|exception|illegal instruction|"
    r"segmentation fault|bus error|killed|aborted|refused|timed out)\b|^usage:"
)
_CHATTER = re.compile(
    r"Warning\b|\b(?:WARN|WARNING|INFO|DEBUG|NOTE)\b|^(?:warning|note|info)\b|^\s*warnings\.warn"
    r"|^\++ |^(?:real|user|sys)\s+\d|(?i:\b(?:0|no) (?:errors?|failed|failures?)\b)|^\W*$"
)
# These say that something failed, and not what.
_ECHO = re.compile(
    r"(?i)^Execution halted|^Execution of \S+ aborted|^BEGIN failed--|^Compilation failed in require"
    r"|^g?make(?:\[\d+\])?: \*\*\*|^Error termination|\bsee above\b"
    r"|\b(?:exit(?:ed)?|returned|failed)(?: with)?(?: non-zero)?(?: exit)? (?:status|code) -?\d+\W*$"
    r"|^\W*(?:fatal|error)\W+[\w./ -]{0,40}\bfailed\W*$"
)
_FATAL = re.compile(
    r"(?i:\bfatal(?: error)?\b ?(?:[:!\]]|- ))|\bFATAL\b|\(core dumped\)|\*\*\* Break \*\*\*"
    r"|(?:^|: (?:line )?\d+: +(?:\d+ )?)"
    r"(?:Segmentation fault|Bus error|Illegal instruction|Killed|Aborted)(?:$|  | \S*[./])"
)
_MAY_BE_CAUGHT = re.compile(r"Error (?:in|using) |(?:\w+\.)*[A-Z]\w*(?:Error|Exception)\b")
"""A program also prints these when it goes on. Only a stack trace, or R's last words, show that it did not."""
_NO_SIGN_OF_LIFE = re.compile(r"^\++ |^(?:real|user|sys)\s+\d|Warning\b|^\s|^\W*$|^In .* :|^\[W\d* ")
"""What a shell prints, and the warnings of a program that is dying."""
_GOES_ON_ANYWAY = re.compile(r"(?i)\b(?:retrying|continuing|skipping|falling back|non-fatal)\b")
_NO_COMMAND = re.compile(r": (?:command )?not found$")
_NO_SET_UP = re.compile(r"\b(?:module|conda): (?:command )?not found$")
_R_ERROR = re.compile(r"Error(?: in |:)")
_R_REASON = re.compile(r"! (.+)|\s+(cannot open (?:compressed )?file .*|.*: cannot open shared object.*)")
_R_LINES = 8
_PADDING = re.compile(r'^Exception in thread ".*?" | \(@INC (?:contains|entries checked): [^)]*\)?')
_GOES_ON = re.compile(r":$|^Error using |^terminate called ")


class _Weight(IntEnum):
    COMPLAINT = 1
    ERROR = 2
    CRASH = 3


class _Candidate(NamedTuple):
    weight: _Weight
    text: str
    ordinary_before: int
    """How many lines of ordinary output come before it."""


def plain_lines(text: str) -> list[str]:
    """As a terminal would leave them: without colours, and with only the last state of a progress bar."""
    lines = []
    for line in mask(_ESCAPE.sub("", text).replace("\0", "")).split("\n"):
        states = [state.rstrip()[:_LONGEST_LINE] for state in line.split("\r") if state.strip()]
        lines += [state for state in states[:-1] if _weight(_without_bar(state))]
        lines += states[-1:]
    return lines


def telling_line(lines: list[str], in_output: bool = False) -> ErrorLine | None:
    """None if there is nothing but warnings and progress bars."""
    ending = _last_troubles(lines)
    fatal = next((text for weight, text in ending if _is_fatal(weight, text, lines)), None)
    lines = [line for line in map(_without_bar, lines) if line.strip()]
    best: _Candidate | None = None
    last_words = ""
    ordinary = 0
    for weight, text in _statements(lines):
        if not _CHATTER.search(text):
            last_words = text
        if weight is None:
            ordinary += 1
        elif best and _follows_from(text, best, ordinary):
            continue
        elif best is None or weight >= best.weight or _survived(best, weight, ordinary):
            best = _Candidate(weight, text, ordinary)
    since = ordinary - best.ordinary_before if best else 0
    texts = [text for _, text in ending]
    # What a script complains of after its program has died only follows from that.
    is_as_good = (
        best and best.text in texts and (best.weight >= _Weight.ERROR or fatal not in texts[: texts.index(best.text)])
    )
    if fatal and not is_as_good:
        return ErrorLine(" ".join(fatal.split()), True, True, in_output)
    # Ordinary output often has such words as "error" and "missing" in it.
    if best and (fatal or (best.weight >= _Weight.ERROR and since <= _WENT_ON if in_output else since <= _LONG_AGO)):
        return ErrorLine(" ".join(best.text.split()), True, bool(fatal), in_output)
    if last_words:
        return ErrorLine(" ".join(last_words.split()), False, False, in_output)
    return None


def _last_troubles(lines: list[str]) -> list[tuple[_Weight, str]]:
    """The errors after which the job did nothing more. A progress bar or a log message shows that it went on."""
    troubles: list[tuple[_Weight, str]] = []
    for weight, text in _statements([_without_bar(line) or "progress" for line in lines if line.strip()]):
        if weight and not _GOES_ON_ANYWAY.search(text):
            troubles.append((weight, text))
        elif weight or not (_NO_SIGN_OF_LIFE.search(text) or _ECHO.search(text)):
            troubles.clear()
    return troubles


def _is_fatal(weight: _Weight, text: str, lines: list[str]) -> bool:
    if weight < _Weight.CRASH:
        return bool(_FATAL.search(text)) and not text.startswith("fatal: ")  # git's word for any error
    traces = (line.endswith((_PYTHON_TRACEBACK, "Execution halted")) or _FRAME.match(line) for line in lines)
    return not _MAY_BE_CAUGHT.match(text) or any(traces)


def _follows_from(text: str, earlier: _Candidate, ordinary: int) -> bool:
    """A script goes on after a command that was not found, and then misses what that was to provide."""
    is_next = ordinary == earlier.ordinary_before
    if is_next and _NO_SET_UP.search(earlier.text) and _NO_COMMAND.search(text):
        return True
    return is_next and bool(_NO_COMMAND.search(earlier.text)) and "No such file" in text and not _CRASH.search(text)


def _survived(earlier: _Candidate, weight: _Weight, ordinary: int) -> bool:
    between = ordinary - earlier.ordinary_before
    return between >= (_WENT_ON if weight >= _Weight.ERROR else _LONG_AGO)


@lru_cache(maxsize=4096)  # the jobs of a sweep print much the same lines
def _without_bar(line: str) -> str:
    bar = _BAR.match(line)
    if bar and not _weight(bar[0]):
        line = line[bar.end() :].strip()
    return _RANK_PREFIX.sub("", line)


@lru_cache(maxsize=4096)
def _weight(line: str) -> _Weight | None:
    if _CRASH.search(line):
        return _Weight.CRASH
    error, chatter = _ERROR.search(line), _CHATTER.search(line)
    if _ECHO.search(line) or (chatter and not (error and error.start() < chatter.start())):
        return None
    if error:
        return _Weight.ERROR
    return _Weight.COMPLAINT if _COMPLAINT.search(line) else None


def _statements(lines: list[str]) -> Iterator[tuple[_Weight | None, str]]:
    """Each thing that the job said, with a whole stack trace as one."""
    index = 0
    while index < len(lines):
        line = lines[index]
        if line.endswith(_PYTHON_TRACEBACK):
            ignored = index > 0 and lines[index - 1].startswith(_PYTHON_IGNORED)
            index += 1
            while index < len(lines) and lines[index][0].isspace():
                index += 1
            if index < len(lines):
                text, index = _with_sequel(lines, index)
                if not ignored:
                    yield _Weight.CRASH, text
        elif _FRAME.match(line) or line.startswith(_PYTHON_IGNORED):
            index += 1
        elif weight := _weight(line):
            text, index = _with_sequel(lines, index)
            if cause := _root_cause(lines, index) or _r_reason(text, lines[index : index + _R_LINES]):
                text = f"{text.rstrip('.:')}; caused by {cause}"
            yield weight, _PADDING.sub("", text)
        else:
            yield None, line
            index += 1


def _with_sequel(lines: list[str], index: int) -> tuple[str, int]:
    """A line, with the next if that finishes its sentence; and the index after them."""
    line = lines[index]
    if _GOES_ON.search(line) and index + 1 < len(lines) and not _FRAME.match(lines[index + 1]):
        return f"{line} {lines[index + 1].strip()}", index + 2
    return line, index + 1


def _r_reason(error: str, following: list[str]) -> str:
    """R names the missing file only in a warning after the error, and rlang puts the reason on a line with `!`."""
    if not _R_ERROR.match(error):
        return ""
    reasons = [found[1] or found[2] for line in following if (found := _R_REASON.match(line))]
    return reasons[-1] if reasons else ""


def _root_cause(lines: list[str], index: int) -> str:
    """The last `Caused by` of the Java trace that begins here."""
    cause = ""
    while index < len(lines) and _FRAME.match(lines[index]):
        if lines[index].startswith("Caused by: "):
            cause = lines[index].removeprefix("Caused by: ")
        index += 1
    return cause
