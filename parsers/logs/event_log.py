"""Job event logs to records: classic, XML and JSON (src/condor_utils/condor_event.cpp)."""

from __future__ import annotations

import json
import re

from condortop.parsers.header import EVENT_HEADER, EVENT_STAMP
from condortop.parsers.logs.cut_events import may_be_cut, parts_of_line, start_of_whole_event, whole_words
from condortop.parsers.logs.splitter import Splitter
from condortop.parsers.record import Record
from condortop.parsers.shapes.names import ShapeName
from condortop.parsers.shapes.shape import Shape
from condortop.parsers.stamps import FRACTION_AND_ZONE

_EVENT_TIME = re.compile(rf"({EVENT_STAMP}){FRACTION_AND_ZONE}")
_XML_ATTRIBUTE = re.compile(r'<a n="(\w+)">\s*(?:<[sire]>([^<]*)</[sire]>|<b v="(\w+)"\s*/>)', re.S)
_QUOTES = {"&quot;": '"', "&apos;": "'"}

# Number: name, and the words of the classic form.
_EVENTS: dict[int, tuple[ShapeName, str]] = {
    0: ("submitted", "Job submitted"),
    1: ("executing", "Job executing"),
    2: ("exec-failed", "Error in executable"),
    4: ("evicted", "Job was evicted."),
    5: ("terminated", "Job terminated."),
    7: ("shadow-exception", "Shadow exception!"),
    9: ("aborted", "Job was aborted."),
    10: ("suspended", "Job was suspended."),
    11: ("resumed", "Job was unsuspended."),
    12: ("hold", "Job was held."),
    13: ("released", "Job was released."),
    14: ("node-executing", "Node executing"),
    15: ("node-terminated", "Node terminated."),
    16: ("post-script", "POST Script terminated."),
    21: ("remote-error", "Error"),
    22: ("disconnected", "Job disconnected"),
    23: ("reconnected", "Job reconnected"),
    24: ("reconnect-failed", "Job reconnection failed"),
    25: ("resource-up", "Grid Resource Back Up"),
    26: ("resource-down", "Detected Down Grid Resource"),
    27: ("grid-submitted", "Job submitted to grid resource"),
    37: ("factory-paused", "Job Materialization Paused"),
    38: ("factory-resumed", "Job Materialization Resumed"),
    40: ("transfer", "File transfer"),
}
EVENT_SHAPES = {
    number: Shape(name, "", words, "error" if number in (2, 7, 12, 21, 22, 24) else "")
    for number, (name, words) in _EVENTS.items()
}
_FREE_TEXT = r"(?!\(\d\) |Usr |Code \d|[\d.e+]+\s+-\s|Can not reconnect|\w[\w ()]*? :(?: |$))"
# Field: its pattern in the classic form, and its attributes in the other two.
_FIELDS = {
    "address": (r"host:\s+(<[^<>]*>)", ("SubmitHost", "ExecuteHost", "Host")),
    "slot": (
        r"(?:SlotName:|from|starter on|reconnect to|reconnected to)\s+([\w.-]+@[\w@.-]*\w)",
        ("SlotName", "StartdName"),
    ),
    "code": (r"\(return value (-?\d{1,12})\)", ("ReturnValue",)),
    "signal": (r"\(signal (-?\d{1,12})\)", ("TerminatedBySignal",)),
    "hold": (r"Code (\d{1,9}) Subcode", ("HoldReasonCode", "ReasonCode")),
    "subcode": (r"Subcode (-?\d{1,12})", ("HoldReasonSubCode", "ReasonSubCode")),
    "starter": (r"CondorScratchDir = .*dir_(\d{1,10})", ()),
    "input": (r"(Started) transferring input", ()),
    "reason": (
        rf"\n\s*(?:Reason: )?{_FREE_TEXT}([A-Za-z].*(?:\n[ \t]*{_FREE_TEXT}\S.*)*)",
        ("HoldReason", "Reason", "Message", "ErrorMsg"),
    ),
}
_GRID_EVENTS = (25, 26, 27)
_GRID_FIELDS = {
    "resource": (r"GridResource: (.*)", ("GridResource",)),
    "grid_id": (r"GridJobId: (.*)", ("GridJobId",)),
}
_NODE_EVENTS = (14, 15)
_NODE_FIELDS = {"node_number": (r"Node (\d{1,9}) ", ("Node",))} | {
    name: _FIELDS[name] for name in ("slot", "code", "signal")
}
_OWN_FIELDS = dict.fromkeys(_GRID_EVENTS, _GRID_FIELDS) | dict.fromkeys(_NODE_EVENTS, _NODE_FIELDS)
_CLASSIC = {field: re.compile(pattern) for field, (pattern, _) in (_FIELDS | _GRID_FIELDS | _NODE_FIELDS).items()}
_FIELDS_OF = {
    0: ("address",),
    1: ("address", "slot", "starter"),
    5: ("code", "signal"),
    6: (),
    40: ("address", "input"),
    **{number: tuple(fields) for number, fields in _OWN_FIELDS.items()},
}
"""For the events that every run has, the grid's and the nodes'. Any other may have all of `_FIELDS`."""
_PAUSE = re.compile(r"Paused\n\t(?P<reason>.*)(?:\n\tPauseCode (?P<code>-?\d{1,9}))?")
_NUMERIC = ("code", "signal", "hold", "subcode")


class EventLogSplitter(Splitter):
    def _lines(self, position: int, lines: list[str], sizes: list[int]) -> None:
        for line, size in zip(lines, sizes, strict=True):
            if may_be_cut(line):
                self._cut_line(position, line)
            elif line.startswith("\t") and self._open and line.strip() not in ("", "..."):  # as most lines are
                self._continue(self._open, line)
            else:
                self._line(position, line)
            position += size + 1

    def _cut_line(self, position: int, line: str) -> None:
        *cut_short, last = parts_of_line(line)
        for part in cut_short:
            self._line(position, whole_words(part))
            self._close()
            position += len(part.encode())
        self._line(position, last)

    def _line(self, position: int, line: str) -> None:
        if EVENT_HEADER.match(line) or line.startswith(("<c>", "{")):
            self._start(position, 0, line)
        elif (words := line.strip()) == "...":
            self._close()
        elif self._open and words:
            self._continue(self._open, line)
            if line.startswith(("</c>", "}")):
                self._close()

    def _close(self) -> None:
        if (record := self._open) and record.rest[0] in "<{" and (start := start_of_whole_event(record.rest)):
            record.position += len(record.rest[:start].encode())
            record.rest = record.rest[start:]
        super()._close()

    def _describe(self, records: list[Record]) -> None:
        for record in records:
            if found := EVENT_HEADER.match(record.text):
                self._classic(record, found)
            else:
                self._structured(record, _attributes(record.text))

    def _stamp_record(self, record: Record, stamp: str, fraction: str | None, zone: str | None) -> None:
        second = self.stamps.read(stamp, zone)
        record.time = second + float("." + fraction) if second and fraction else second or 0

    def _classic(self, record: Record, found: re.Match[str]) -> None:
        text, number = record.text, int(found[1])
        self._stamp_record(record, found[4], found[5], found[6])
        record.header, record.rest, record.shape = found[0], text[found.end() :], EVENT_SHAPES.get(number)
        if found[3].startswith("-"):  # of a whole cluster
            pause = _PAUSE.search(text)
            record.given = {"cluster": str(int(found[2])), **(pause.groupdict("") if pause else {})}
            return
        if "Global JobLog" not in text and number < 100:  # from 100 on, the id is a slot's
            record.job = f"{int(found[2])}.{int(found[3])}"
        record.given = {}
        for field in _FIELDS_OF.get(number, _FIELDS):
            if hit := _CLASSIC[field].search(text):
                record.given[field] = " ".join(hit[1].split())

    def _structured(self, record: Record, ad: dict[str, str]) -> None:
        numbers = [ad.get(name, "") for name in ("EventTypeNumber", "Cluster", "Proc")]
        found = _EVENT_TIME.match(ad.get("EventTime", "") + " ")
        if not found or not all(re.fullmatch("[0-9]{1,12}", number) for number in numbers):
            return
        self._stamp_record(record, found[1], found[2], found[3])
        number, cluster, proc = map(int, numbers)
        record.shape = EVENT_SHAPES.get(number)
        record.job = f"{cluster}.{proc}" if number < 100 and number != 8 else None
        fields = _OWN_FIELDS.get(number, _FIELDS)
        given = {field: ad[name] for field, (_, names) in fields.items() for name in names if name in ad}
        given = {field: v for field, v in given.items() if field not in _NUMERIC or re.fullmatch(r"-?[0-9]{1,12}", v)}
        words = record.shape.example if record.shape else ad.get("MyType", "Event")
        given["message"] = " ".join([words, *(f"{field}={value}" for field, value in given.items())])
        if starter := re.search(r"CondorScratchDir.{0,300}?dir_(\d{1,10})", record.text, re.S):
            given["starter"] = starter[1]
        if number == 40 and ad.get("Type") == "2":
            given["input"] = "Started"
        record.given = given


def _attributes(text: str) -> dict[str, str]:
    if text.startswith("<"):
        from xml.sax.saxutils import unescape

        if text.count('"EventTypeNumber"') > 1:  # several events that were cut short, whose attributes would mix
            return {}
        return {name: unescape(value or flag, _QUOTES) for name, value, flag in _XML_ATTRIBUTE.findall(text)}
    try:
        return {name: str(value) for name, value in json.loads(text).items()}
    except (ValueError, RecursionError):
        return {}
