"""Which log a file is, by its name or by its lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from condortop.parsers.event_log import EVENT_HEADER
from condortop.parsers.header import header
from condortop.parsers.record import EVENT, MASTER, NEGOTIATOR, NOTES, SCHED, SHADOW, START, STARTER
from condortop.parsers.shapes.table import OWN_SHAPES, table_for

DAEMONS = {
    SCHED: "schedd",
    SHADOW: "shadow",
    START: "startd",
    STARTER: "starter",
    MASTER: "master",
    NEGOTIATOR: "negotiator",
    "CollectorLog": "collector",
}
LOG_OF = {daemon.upper(): kind for kind, daemon in DAEMONS.items()}
_OTHERS = ("MatchLog", "SharedPortLog", "XferStatsLog", "ProcLog", "GridmanagerLog", "CredLog")
_NAMES = {kind.lower(): kind for kind in (*DAEMONS, EVENT, *_OTHERS)} | {"scheddlog": SCHED, "startdlog": START}
LOG_NAME = re.compile(rf"\b({'|'.join(_NAMES)})(\.[a-z]+\d+(?:_\d+)?\b)?", re.I)
_SECOND_SCHEDDS_LOG = re.compile(r"Schedd(?!Audit)\w{1,60}Log\b", re.I)
"""With no log of its own set, a schedd with the local name SCHEDD2 writes Schedd2Log (dprintf_config.cpp)."""
_STRUCTURED_EVENT = re.compile(r'"EventTypeNumber"\s*[:>]')


def kind_by_name(name: str) -> str | None:
    if _SECOND_SCHEDDS_LOG.match(name):
        return SCHED
    if found := LOG_NAME.match(name):
        return _NAMES[found[1].lower()]
    return NOTES if name == NOTES else None


def slot_by_name(name: str) -> str:
    """The slot whose starters write this file; "" where the name does not say."""
    found = re.search(r"starterlog.*?\.([a-z][\w-]*\d)$", name, re.I)
    return found[1] if found else ""


def is_structured_event_log(sample: str) -> bool:
    return sample.lstrip().startswith(("<", "{")) and bool(_STRUCTURED_EVENT.search(sample))


def kind_of_line(line: str) -> str | None:
    """The one log that can hold this line, if there is just one."""
    if EVENT_HEADER.match(line):
        return EVENT
    kinds = set()
    for kind, own in OWN_SHAPES.items():
        found = header(kind).match(line)
        if not found:
            return None
        shape = table_for(kind).find(line, found.end())
        if found[6] or (found[7] and re.match(r"(?:slot|vm)\d", found[7])):
            return kind
        if shape in own:
            kinds.add(kind)
        elif shape and shape.name in ("banner", "exit") and (named := shape.regex.match(line, found.end())):
            return LOG_OF.get(named["daemon"])
    if kinds == {SHADOW, STARTER}:  # a shadow's line would have carried its job id
        return STARTER
    return kinds.pop() if len(kinds) == 1 else None


def kinds_of_lines(lines: Iterable[str]) -> Counter[str]:
    return Counter(filter(None, map(kind_of_line, lines)))
