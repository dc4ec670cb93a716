"""A part of a log to fetch, and the places that bound it (see remote/probe/search.py)."""

from __future__ import annotations

from typing import Any, NamedTuple

from condortop.core.correlate.span import REACH
from condortop.core.host import Host, LogInfo
from condortop.parsers.stamps import HOUR

Place = int | dict[str, Any]
END = 1 << 62
MOST_BYTES = 32 << 20
"""The most that one search or range brings."""


class Want(NamedTuple):
    log: LogInfo
    start: Place = 0
    end: Place = END
    texts: tuple[str, ...] = ()
    """With these, only the records within `reach` bytes of one."""
    reach: int = REACH
    most: int = MOST_BYTES

    @property
    def key(self) -> str:
        return repr((self.log.origin.path, *self[1:]))


def before(place: Place, *texts: str) -> Place:
    return {"before": place, "texts": texts}


def after(place: Place, *texts: str) -> Place:
    return {"after": place, "texts": texts}


def moved(place: Place, distance: int) -> Place:
    return {"from": place, "bytes": distance}


def latest(*places: Place) -> Place:
    return {"latest": places}


def at_time(host: Host, log: LogInfo, stamp: float, margin: float) -> Place:
    """The place of a time on the host's clock. The margin is for stamps that step back; below 0 for a start."""
    if host.zone.offset(stamp - HOUR) > host.zone.offset(stamp + HOUR):  # the same stamps come twice here
        margin += HOUR if margin > 0 else -HOUR
    east = host.zone.offset(stamp) if log.east is None else log.east
    return {"time": [stamp + margin, stamp + margin + east]}
