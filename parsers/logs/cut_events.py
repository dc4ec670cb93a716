"""A full disk or quota cuts an event short, and HTCondor later writes the next one on the same line."""

from __future__ import annotations

import json
import re

from condortop.parsers.header import EVENT_HEADER, EVENT_STAMP

_NEXT_CLASSIC = rf"\d{{3}} \(\d{{3,12}}\.(?:\d{{3,9}}|-\d\d)\.\d{{3,9}}\) (?:{EVENT_STAMP})"
_NEXT_ON_THE_LINE = re.compile(rf"(?<=.)(?={_NEXT_CLASSIC})")
_ID_AFTER_THE_START = re.compile(r" \(\d{3,12}\.")
_STRUCTURED_STUMP = re.compile(r"<[</c>]{0,20}?(?=<c>)|\}[{}]{0,20}?(?=\{)")
_STUMP = re.compile(rf"(?:\.{{1,3}}|\d{{1,3}}|\d{{3}} [(\d][\d.() /:T-]{{0,60}}?|\d{{3}} )(?={_NEXT_CLASSIC})")
_LAST_WORD = re.compile(r"(?<!\S)\S+$")
_XML_TAG = re.compile(r"</?c>")
_JSON_OPENING = re.compile(r'\{\s*"')
_MOST_OPENINGS = 50


def may_be_cut(line: str) -> bool:
    """A quick look, as hardly any line is. It is true wherever `parts_of_line` would cut."""
    return line.startswith(("<", "}")) or (") " in line and _ID_AFTER_THE_START.search(line, 4) is not None)


def parts_of_line(line: str) -> list[str]:
    """Cut where a new event starts, as far as the line alone tells. All parts but the last were cut short."""
    if stump := _STRUCTURED_STUMP.match(line):
        return [stump[0], line[stump.end() :]]
    return _NEXT_ON_THE_LINE.split(line)


def whole_words(part: str) -> str:
    """The last word may be half of a number or a name, which would read as another. `...` and `</c>` are whole."""
    if part in ("...", "</c>", "}"):
        return part
    header = EVENT_HEADER.match(part)
    if header and not header[0].endswith(" "):
        return ""
    return _LAST_WORD.sub("", part).rstrip()


def without_stump(line: str) -> str:
    """Without what is left of a classic event's first line or last, so that the line shows what it starts."""
    stump = _STUMP.match(line)
    return line[stump.end() :] if stump else line


def start_of_whole_event(text: str) -> int:
    """Where the XML or JSON event begins that ends this text. 0 unless it follows one that was cut short.

    Events hold other ads, so only the end shows which opening was an event's.
    """
    start = _xml_start(text) if text.startswith("<") else _json_start(text)
    return start if "EventTypeNumber" in text[start:] else 0


def _xml_start(text: str) -> int:
    depth = 0
    for tag in reversed(list(_XML_TAG.finditer(text))) if text.endswith("</c>") else ():
        depth += 1 if tag[0] == "</c>" else -1
        if not depth:
            return tag.start()
    return 0


def _json_start(text: str) -> int:
    for opening in list(_JSON_OPENING.finditer(text))[:_MOST_OPENINGS]:
        try:
            json.loads(text[opening.start() :])
        except (ValueError, RecursionError):
            continue
        return opening.start()
    return 0
