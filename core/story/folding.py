"""Start-up banners and runs of one message, each shown as its first line."""

from __future__ import annotations

from condortop.core.line import Line
from condortop.parsers.record import Origin, Record

_BANNER_OPENINGS = (
    "** ", "*" * 20, "/", "C:\\", "Using config source", "Using local config", "config Macros", "CLASSAD_CACHING",
    "Daemon Log is logging", "SharedPortEndpoint: waiting", "DaemonCore: command socket", "DaemonCore: private",
    "DaemonCore: Command Socket", "Setting maximum accepts",
)  # fmt: skip
_LONGEST_BANNER = 30
"""Seconds."""


class RepeatFolding:
    def __init__(self) -> None:
        self._heads: dict[Origin, Line] = {}
        """Each log's last line that was not folded."""

    def fold(self, line: Line) -> Line:
        """Takes each log's lines in order. Returns the line that stands for this one, which may be itself."""
        head = self._heads.get(line.record.origin)
        if head and head.attempt == line.attempt and not line.divider and _continues(head.record, line.record):
            head.repeats += 1
            line.repeats = 0
            return head
        self._heads[line.record.origin] = line
        return line


def _continues(head: Record, record: Record) -> bool:
    message = record.text[record.body :]
    if head.is_a("banner-rule"):
        return message.startswith(_BANNER_OPENINGS) and record.time - head.time < _LONGEST_BANNER
    if head.text[head.body :] != message or (head.slot, head.job) != (record.slot, record.job):
        return False
    # These two are no repeats: each match is a claim event, and the second transfer is that of the output.
    return not record.is_a("matched") and not message.startswith("File transfer completed")
