"""What other programs put before each line of a log: line numbers, host names and time stamps of their own."""

import re
from collections import Counter
from functools import lru_cache
from typing import Callable, List, Optional, Pattern, Sequence, Tuple

_CLOCK = r"\d\d:\d\d:\d\d(?:[.,]\d{1,9})?"
_ISO_TIME = r"\d{4}-\d\d-\d\d[T ]" + _CLOCK + r"(?:Z|[+-]\d\d:?\d\d)?"
_SYSLOG_TIME = r"[A-Z][a-z]{2} [ \d]?\d " + _CLOCK
_OTHER_JOURNAL_TIMES = r"[A-Z][a-z]{2} " + _ISO_TIME + r" [A-Z+-]\w{1,5}|\d{10}\.\d{6}|\[ {0,9}\d{1,9}\.\d{6}\]"
_HOST = r"(?P<host>\w[\w.-]{0,200})"
_PROGRAM = r"(?P<program>[\w./@-]{1,80})"
_COLOUR = r"(?:\x1b\[[0-9;]{1,12}m)?"
_SPACE = r"(?: |$)"

SYSLOG = r"(?:<\d{{1,3}}>)?(?P<time>{}|{}|{}) {} {}(?:\[(?P<pid>\d{{1,10}})\]:?|:){}".format(
    _SYSLOG_TIME, _ISO_TIME, _OTHER_JOURNAL_TIMES, _HOST, _PROGRAM, _SPACE
)
RFC_5424 = (
    r"<\d{{1,3}}>1 (?P<time>{}) {} {} (?:(?P<pid>\d{{1,10}})|-) \S{{1,32}} (?:-|(?:\[[^]\n]*\])+) {{0,2}}".format(
        _ISO_TIME, _HOST, _PROGRAM
    )
)
_FORMS = (
    SYSLOG,  # journalctl and rsyslog
    RFC_5424,
    r"(?:<\d{{1,3}}>)?(?:{}|{}) {} {} ".format(_SYSLOG_TIME, _ISO_TIME, _HOST, _PROGRAM),  # a tag with no colon
    _ISO_TIME + r"(?: std(?:out|err) [FP])?" + _SPACE,  # kubectl logs and docker logs, with --timestamps
    r" {0,9}\d{1,9}(?:\t| |$)",  # cat -n, nl and less -N
    _HOST + ":" + _SPACE,  # pdsh and clush
    _COLOUR + _HOST + r" {1,80}\|" + _COLOUR + " ?" + _COLOUR,  # docker compose
    r"\[pod/" + _HOST + r"/[\w.-]{1,200}\] ",  # kubectl logs --prefix
)
_MOST_STACKED = 3
_LINES_TRIED = 60
# Just enough to see that a log line begins here. The client reads the stamp.
_LOG_LINE = re.compile(
    r"\ufeff?(?:\d{3} \(\d{1,12}\.\d{1,9}\.\d{1,9}\) )?"
    r"(?:\d{1,4}[/.-]\w{1,3}(?:[/.-]\d{2,4})?[ T]\d\d:\d\d:\d\d|1\d{9}[ .]|\d{8}[ T]\d\d:?\d\d:?\d\d"
    r"|(?:[A-Z][a-z]{2} {1,2}){1,2}\d\d? (?:\d{4} )?\d\d:\d\d:\d\d|\d\d? [A-Z][a-z]{2} \d{4} \d\d:\d\d:\d\d)"
)
# `journalctl -u condor` adds remarks of its own, and systemd's lines about the service.
_JOURNAL_REMARK = re.compile(rb"(?m)^(?:-- .{1,200} --|.{15,250} systemd\[\d{1,10}\]: .*)\r?\n")
# rsyslog's escapes. Where hexadecimal digits go on, it is a claim id that only looks like one.
_ESCAPE = re.compile(rb"#(01[12])(?![0-9a-f]{6})")


class Prefix:
    """One or more of the forms, in a row."""

    def __init__(self, forms: Sequence[str]) -> None:
        self.from_syslog = SYSLOG in forms or RFC_5424 in forms
        self._parts = [re.compile(form) for form in forms]
        whole = re.sub(r"\(\?P<\w+>", "(?:", "".join(forms)).replace("$", "(?=\r?$)")
        self._every_line = re.compile(("(?m)^(?:\ufeff)?" + whole).encode())

    def split(self, line: str) -> Optional[Tuple[str, str]]:
        """The host that the prefix names, if any, and the line without it. None if the line lacks the prefix."""
        host, end = "", 0
        for part in self._parts:
            found = part.match(line, end)
            if not found:
                return None
            host, end = found.groupdict().get("host") or host, found.end()
        return host, line[end:]

    def begins(self, data: bytes) -> bool:
        return bool(self._every_line.match(data))

    def remove(self, data: bytes) -> bytes:
        """`data` starts at the start of a line."""
        if not self.from_syslog:
            return self._every_line.sub(b"", data)
        if b"-- " in data or b" systemd[" in data:
            data = _JOURNAL_REMARK.sub(b"", data)
        return unescape(self._every_line.sub(b"", data))


def unescape(message: bytes) -> bytes:
    return _ESCAPE.sub(lambda found: bytes([int(found.group(1), 8)]), message)


@lru_cache(maxsize=None)
def _prefix(forms: Tuple[str, ...]) -> Prefix:
    return Prefix(forms)


@lru_cache(maxsize=None)
def _patterns() -> List[Pattern[str]]:
    return [re.compile(form) for form in _FORMS]


def of_line(line: str, is_log_line: Callable[[str], object] = _LOG_LINE.match) -> Optional[Prefix]:
    """The longest prefix behind which a log line begins. Longest, as syslog's own stamp looks like a log's."""
    longest: Tuple[str, ...] = ()
    tried = [(longest, 0)]
    for forms, start in tried:
        if len(forms) > len(longest) and is_log_line(line[start:]):
            longest = forms
        if len(forms) < _MOST_STACKED:
            matches = (pattern.match(line, start) for pattern in _patterns())
            tried += [((*forms, found.re.pattern), found.end()) for found in matches if found]
    return _prefix(longest) if longest else None


def of_file(sample: bytes) -> Optional[Prefix]:
    """The prefix that a file's lines share. A mail that quotes some such lines has none."""
    text = sample.decode("utf-8-sig", "replace")
    lines = [line.rstrip("\r") for line in text.split("\n", _LINES_TRIED)[:_LINES_TRIED]]
    # The journal indents the later lines of a message in place of a prefix.
    lines = [line for line in lines if line.strip() and not line.startswith(("-- ", " " * 20))]
    # No prefix looks like HTCondor's default stamp, and trying every form on every line is slow among many files.
    unlike_a_stamp = (line for line in lines if line[2:6:3] != "//")
    votes = Counter(prefix for prefix in map(of_line, unlike_a_stamp) if prefix)
    if not votes:
        return None
    prefix = votes.most_common(1)[0][0]
    whole_lines = lines[:-1] or lines
    sharing = sum(prefix.split(line) is not None for line in whole_lines)
    return prefix if sharing >= 0.9 * len(whole_lines) else None


def is_clean(head: bytes) -> bool:
    """Whether a file plainly opens with a log line, which spares nearly every file a closer look."""
    line = head.partition(b"\n")[0].decode("utf-8", "replace")
    return bool(_LOG_LINE.match(line)) and (line[2] == "/" or not of_line(line))
