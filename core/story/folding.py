"""Start-up banners and runs of one message, each shown as its first line."""

from __future__ import annotations

from condortop.core.line import Line
from condortop.parsers.record import Origin

_IN_BANNER = (
    "** ", "*" * 20, "/", "C:\\", "Using config source", "Using local config", "config Macros", "CLASSAD_CACHING",
    "Daemon Log is logging", "SharedPortEndpoint: waiting", "DaemonCore: command socket", "DaemonCore: private",
    "DaemonCore: Command Socket", "Setting maximum accepts",
)  # fmt: skip


class RepeatFolding:
    def __init__(self) -> None:
        self._heads: dict[Origin, Line] = {}

    def fold(self, line: Line) -> Line:
        """Takes each log's lines in order. Gives the line that stands for this one."""
        record = line.record
        head = self._heads.get(record.origin)
        if head and head.attempt == line.attempt and not line.divider:
            first, message = head.record, record.text[record.body :]
            if first.kind == "banner-rule":
                same = message.startswith(_IN_BANNER) and record.time - first.time < 30
            else:
                same = (first.slot, first.job) == (record.slot, record.job) and first.text[first.body :] == message
            # Each match is a claim event, and a second transfer is of the output.
            if same and record.kind != "matched" and not message.startswith("File transfer completed"):
                head.repeats, line.repeats = head.repeats + 1, 0
                return head
        self._heads[record.origin] = line
        return line
