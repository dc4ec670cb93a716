"""What a mail quotes beside log lines: gdb backtraces, the master's obituary, dheapmon tables, a reason alone."""

from __future__ import annotations

import re

from condortop.parsers.logs.splitter import Splitter
from condortop.parsers.record import Record
from condortop.parsers.shapes.shape import Shape, error

NOTE_SHAPES = [
    Shape(
        "backtrace",
        r"#0 \S(?:(?!#0\s).){0,2000}(?:\n(?:#\d+ |[ \t]+(?:at|from) ).*)+",
        "#0 0x01 in abort ()\n#1 0x02 in main ()",
    ),
    Shape(
        "obituary",
        r'"[^"\n]{0,300}?(?P<daemon>condor_\w{1,40})(?:\.exe)?"'
        r' on "(?P<host>[^"\n]+)" (?P<how>(?:exited|died|was killed).*)',
        '"/usr/sbin/condor_schedd" on "ap.example.org" exited with status 1.',
    ),
    Shape(
        "disk-full",
        r"dprintf\(\) had a fatal error.{0,200}(?:\n{1,4}.{1,500}){0,3}?\n{1,4}errno: 28 .*",
        "dprintf() had a fatal error in pid 410\nerrno: 28 (No space left on device)",
    ),
    Shape(
        "dheapmon",
        r"Session ID: \d+ Total Desktop: \(\s*\d+ KB - (?P<desktops>\d{1,9}) desktops\)(?:\n+(?:.*\\.*|[ \t]*-{9,}))*",
        "Session ID: 0 Total Desktop: ( 9000 KB - 2 desktops)\nWinSta0\\Default 3072 1.0",
    ),
]
REASON_SHAPES = [
    error(
        "hold",
        r"Hold reason: (?P<reason>.*)(?:\nCode (?P<hold>\d{1,4})(?: Subcode (?P<subcode>-?\d{1,10}))?)?",
        "Hold reason: via condor_hold (by user alice)",
    ),
    Shape("aborted", r"Removal reason: (?P<reason>.*)", "Removal reason: via condor_rm (by user alice)"),
]
"""These are written by `reason_note`, and not searched for."""
_FRAME = re.compile(r"^#\d+\s+(?:0x\w+ in )?([^\s(<][^(\n]*?) ?\(|\(_?Z?([\w:]+)(?:\+0x\w+)?\) ?\[0x", re.M)
# The crash handler's own frames say nothing about the crash.
_HANDLER = re.compile("dprintf_dump_stack|sig_coredump|WriteCoreDump|sig_backtrace|^(?:raise|abort|gsignal)$")


def find_notes(text: str) -> list[str]:
    """Each distinct note in a mail whose quote marks are gone."""
    found = [(hit.start(), hit[0]) for shape in NOTE_SHAPES for hit in shape.regex.finditer(text)]
    return list(dict.fromkeys(re.sub("\n+", "\n", note) for _, note in sorted(found)))


def reason_note(reason: str, is_removal: bool, code: str, subcode: str) -> str:
    if is_removal:
        return f"Removal reason: {reason}"
    codes = f"\nCode {code}" + (f" Subcode {subcode}" if subcode else "") if code else ""
    return f"Hold reason: {reason}{codes}"


def frames(text: str) -> list[str]:
    """The functions of a stack dump or a gdb backtrace, innermost first."""
    names = [plain or _demangle(mangled) for plain, mangled in _FRAME.findall(text)]
    return [name for name in names if not _HANDLER.search(name)]


def _demangle(symbol: str) -> str:
    """Enough of the C++ ABI for `Class::method`."""
    rest, parts = re.sub(r"^NK?(?=\d)", "", symbol), []
    while length := re.match(r"\d{1,3}", rest):
        end = length.end() + int(length[0])
        parts.append(rest[length.end() : end])
        rest = rest[end:] if symbol.startswith("N") else ""
    return "::".join(parts) or symbol


class NotesSplitter(Splitter):
    """Reads notes that blank lines part."""

    def _lines(self, position: int, lines: list[str], sizes: list[int]) -> None:
        for line, size in zip(lines, sizes, strict=True):
            if not line:
                self._close()
            elif self._open and not any(shape.regex.match(line) for shape in NOTE_SHAPES[1:]) and line[:3] != "#0 ":
                self._continue(self._open, line)
            else:
                self._start(position, 0, line)
            position += size + 1

    def _describe(self, records: list[Record]) -> None:
        shapes = [*NOTE_SHAPES, *REASON_SHAPES]
        for record in records:
            record.shape = next((shape for shape in shapes if shape.regex.match(record.text)), None)
