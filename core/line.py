"""A record as a view shows it."""

from __future__ import annotations

import re
from dataclasses import dataclass
from operator import attrgetter

from condortop.parsers.address import address, short
from condortop.parsers.logs.error_line import OUTPUT_FILE
from condortop.parsers.record import AD, ERROR_FILE, EVENT, Record

_ADDRESS = re.compile(r"(?:@([\w.-]+) )?(<(?:\[[0-9a-fA-F:]+\]|[\w.-]+):\d+(?:\?[^<>]*)?>)")
_USAGE = re.compile(r"\n[ \t]*(?:Usr \d|\(0\) CPU times|[\d.e+]{1,20}  -  (?:Run|Total) Bytes).*")
_SLOT_AT_HOST = re.compile(r"\b((?:slot|vm)[\d_]+@[A-Za-z][\w-]*)(?:\.[\w-]+)+")

Key = tuple[float, int, float]
"""A line's second, its rank within that second, and a serial number."""
BY_KEY = attrgetter("key")
"""Sorts lines."""


@dataclass(eq=False, slots=True)
class Line:
    record: Record
    time: float
    """On the common clock; 0 if unknown."""
    why: str = ""
    """What ties it to the job or slot."""
    key: Key = (0, 0, 0)
    """Orders the lines of all logs: by second, then cause before effect."""
    attempt: int | None = None
    """An index into its job's attempts."""
    repeats: int = 1
    """How many lines it stands for once banners and repeats are folded; 0 if it is folded into an earlier one."""
    divider: str = ""
    """In a slot's story, the id of the job whose lines begin here."""
    routine: bool = False
    """Whether it tells nothing of how the run went."""

    @property
    def folded(self) -> bool:
        """Whether a screen hides it until the user unfolds."""
        return self.routine or not self.repeats

    @property
    def host(self) -> str:
        return self.record.origin.host

    @property
    def log(self) -> str:
        return self.record.origin.kind

    @property
    def file(self) -> str:
        return self.record.file

    @property
    def source(self) -> str:
        """Where it came from, such as `ep1 StartLog` or `ap1 condor_history`."""
        origin = self.record.origin
        if origin.kind == ERROR_FILE:
            return f"{origin.host} error file"
        if origin.kind == OUTPUT_FILE:
            return f"{origin.host} output file"
        return f"{origin.host} {self.file if origin.kind == AD else origin.name}"

    @property
    def text(self) -> str:
        """As in the file. It may hold line breaks and control characters."""
        return self.record.text

    @property
    def brief(self) -> str:
        """Without its header or an event's counts of CPU time and bytes, and with host names for addresses."""
        if self.record.kind == "banner-rule" and self.repeats > 1:
            return "** start-up banner"
        message = _USAGE.sub("", self.record.message) if self.log == EVENT else self.record.message
        return _SLOT_AT_HOST.sub(r"\1", _ADDRESS.sub(_host_name, message))

    @property
    def tone(self) -> str:
        """`error`, `routine` for a line that only sounds like one, `gap` where lines were lost, or nothing."""
        return self.record.shape.tone if self.record.shape else ""


def _host_name(found: re.Match[str]) -> str:
    """`slot1@ep1.example.org <address>` names its host twice."""
    named, host = found[1], address(found[2]).host
    if not named:
        return short(host)
    return f"@{short(host)}" if named == host else f"@{named} {short(host)}"
