"""Which log a file is, by its name."""

from __future__ import annotations

import re

from condortop.parsers.record import (
    EVENT,
    GRIDMANAGER,
    MASTER,
    NEGOTIATOR,
    NOTES,
    ROUTER,
    SCHED,
    SHADOW,
    START,
    STARTER,
)

DAEMONS = {
    SCHED: "schedd",
    SHADOW: "shadow",
    START: "startd",
    STARTER: "starter",
    MASTER: "master",
    NEGOTIATOR: "negotiator",
    "CollectorLog": "collector",
}
LOG_OF = {daemon.upper(): kind for kind, daemon in DAEMONS.items()} | {"GRIDMANAGER": GRIDMANAGER, "JOB_ROUTER": ROUTER}
_OTHERS = ("MatchLog", "SharedPortLog", "XferStatsLog", "ProcLog", "CredLog", GRIDMANAGER, ROUTER)
_NAMES = {kind.lower(): kind for kind in (*DAEMONS, EVENT, *_OTHERS)} | {"scheddlog": SCHED, "startdlog": START}
LOG_NAME = re.compile(rf"\b({'|'.join(_NAMES)})(\.[a-z]+\d+(?:_\d+)?\b)?", re.I)
_SECOND_SCHEDDS_LOG = re.compile(r"Schedd(?!Audit)\w{1,60}Log\b", re.I)
"""With no log of its own set, a schedd with the local name SCHEDD2 writes Schedd2Log (dprintf_config.cpp)."""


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
