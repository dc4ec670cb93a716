"""Time stamps: their forms, the year they leave out, and the zone they never state."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from calendar import timegm
from collections.abc import Sequence
from datetime import datetime
from functools import cache
from time import gmtime, localtime

HOUR = 3600
DAY = 24 * HOUR
_SUNDAY = 6
_EVES = (3, 5)
"""Egypt's clocks go back as Thursday ends, and Chile's as Saturday does."""
MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]

# HTCondor's defaults first, then common values of DEBUG_TIME_FORMAT. A live host's own value is added to these.
FORMATS = (
    "%m/%d/%y %T",
    "%m/%d %T",
    "%s",
    "%F %T%z",
    "%FT%T%z",
    "%F %T",
    "%FT%T",
    "%Y/%m/%d %T",
    "%m/%d/%Y %T",
    "%d.%m.%Y %T",
    "%d-%b-%Y %T",
    "%d %b %Y %T",
    "%a %b %d %T %Y",
    "%b %d %Y %T",
    "%b %d %T",
    "%Y%m%d %T",
    "%Y%m%dT%H%M%S",
)
_SHORTHANDS = {"%T": "%H:%M:%S", "%F": "%Y-%m-%d", "%D": "%m/%d/%y", "%c": "%a %b %d %H:%M:%S %Y", "%X": "%H:%M:%S"}
_FIELDS = {
    "%Y": r"(?P<y>\d{4})",
    "%y": r"(?P<y>\d\d)",
    "%m": r"(?P<m>\d\d?)",
    "%b": f"(?P<b>{'|'.join(MONTHS)})",
    "%d": r"(?P<d>\d\d?)",
    "%e": r" ?(?P<d>\d\d?)",
    "%H": r"(?P<H>\d\d)",
    "%M": r"(?P<M>\d\d)",
    "%S": r"(?P<S>\d\d)",
    "%s": r"(?P<epoch>1\d{9})",
    "%a": "[A-Z][a-z]{2}",
    "%Z": "[A-Z]{2,5}",
    "%z": r"(?P<z>Z|[+-]\d\d:?\d\d)",
    " ": " +",
}
FRACTION_AND_ZONE = r"(?:[.,](\d{1,6}))?( ?[+-]\d\d:?\d\d(?= )|Z(?= )| UTC(?= ))?"


def pattern_of(strftime: str) -> str | None:
    """A regular expression for a strftime format, or None if it does not give a date and a time."""
    strftime = strftime.strip('" ')
    for short, long in _SHORTHANDS.items():
        strftime = strftime.replace(short, long)
    parts = re.findall("%.|.", strftime)
    pattern = "".join(_FIELDS.get(part, r"\S+" if len(part) > 1 else re.escape(part)) for part in parts)
    names = re.findall(r"\?P<(\w+)>", pattern)
    complete = "epoch" in names or ({"d", "H", "M", "S"} <= set(names) and {"m", "b"} & set(names))
    vague = pattern.count(r"\S+") > 2  # matching could take for ever
    return pattern if complete and not vague and len(set(names)) == len(names) else None


@cache
def patterns(own_format: str = "") -> tuple[str, ...]:
    """The stamp patterns to try, in order."""
    return tuple(dict.fromkeys(filter(None, map(pattern_of, (own_format, *FORMATS)))))


def any_stamp(own_format: str = "") -> str:
    """One pattern without groups that matches every form."""
    return "|".join(re.sub(r"\(\?P<\w+>", "(?:", pattern) for pattern in patterns(own_format))


class Zone:
    """A host's offsets from UTC, as (since when, seconds east) in time order."""

    def __init__(self, changes: Sequence[Sequence[float]] = ((0, 0),)) -> None:
        self.changes = [(float(since), int(east)) for since, east in changes]

    def offset(self, instant: float) -> int:
        return self.changes[max(bisect_right(self.changes, (instant, DAY)) - 1, 0)][1]

    def instants(self, wall: float) -> list[float]:
        """When the clock showed this, earliest first: twice in the hour that autumn repeats."""
        offsets = sorted({self.offset(wall - DAY), self.offset(wall + DAY)}, reverse=True)
        return [wall - east for east in offsets if self.offset(wall - east) == east] or [wall - offsets[-1]]

    def repeated(self, start: float, end: float) -> float | None:
        """When the last hour between two times began that the clock then showed again."""
        late = int(end) + HOUR
        while late > start - HOUR:
            early = late - 30 * DAY
            if self.offset(early) > self.offset(late):
                change = self._change_between(early, late)
                return change - HOUR if change + HOUR > start else None
            late = early
        return None

    def _change_between(self, early: int, late: int) -> int:
        new = self.offset(late)
        return early + bisect_left(range(early, late), True, key=lambda instant: self.offset(instant) == new)


class LocalZone(Zone):
    """This machine's zone, which stands in where files name none."""

    def offset(self, instant: float) -> int:
        return localtime(instant).tm_gmtoff


def may_repeat(wall: float) -> bool:
    """Whether clocks somewhere go back in this hour: on a weekend night around the end of October or of March."""
    when = gmtime(wall)
    weekend_night = (when.tm_wday == _SUNDAY and when.tm_hour <= 3) or (when.tm_wday in _EVES and when.tm_hour == 23)
    day = when.tm_mon, when.tm_mday
    return weekend_night and ((10, 22) <= day <= (11, 8) or (3, 24) <= day <= (4, 8))


def local_wall(instant: float) -> float:
    """The stamp that was read as this time, where files name no zone."""
    return instant + localtime(instant).tm_gmtoff


def hour_of(instant: float) -> float:
    """When this machine's clock last struck the hour."""
    return instant - local_wall(instant) % HOUR


class StampReader:
    """Scheduler the stamps of one log, in file order, into seconds since the epoch."""

    def __init__(self, zone: Zone, latest: float, own_format: str = "") -> None:
        self.zone = zone
        self.latest = latest
        """A stamp without a year lies in the twelve months up to this time."""
        self.own_format = own_format
        self.absolute = False
        """Whether the last stamp stated its zone."""
        self.yearless = False
        self.east: int | None = None
        self.written = 0.0
        """About when the next stamps were written, if that is known. It settles the repeated hour in a quiet log."""
        self._previous = 0.0
        self._hour, self._hour_began = "", 0.0
        """The last stamp without its `MM:SS`, if that ends it and every stamp of that hour has only one meaning."""
        self._last_hour = ""
        """An hour is worth remembering only from its second stamp on."""

    def read(self, stamp: str, zone: str | None = None) -> float | None:
        """None for an impossible date."""
        if stamp[:-5] == self._hour and not zone and stamp[-5] < "6" and stamp[-2] < "6":
            self._previous = self._hour_began + int(stamp[-5:-3]) * 60 + int(stamp[-2:])
            return self._previous
        self._hour = ""
        found = next(filter(None, (re.fullmatch(pattern, stamp) for pattern in patterns(self.own_format))), None)
        if not found:
            return None
        fields = found.groupdict()
        zone = fields.get("z") or zone
        self.absolute = "epoch" in fields or bool(zone)
        self.yearless = "epoch" not in fields and "y" not in fields
        if "epoch" in fields:
            return float(fields["epoch"])
        wall = self._wall(fields)
        if wall is None:
            return None
        if zone:
            digits = re.sub(r"\D", "", zone) or "0000"
            self.east = (-1 if "-" in zone else 1) * (int(digits[:2]) * HOUR + int(digits[2:]) * 60)
            return wall - self.east
        first, *second = self.zone.instants(wall)
        # Shadows' stamps step back by seconds; only the repeated hour steps back by minutes.
        again = second and (120 < self._previous - first < 2 * HOUR or abs(second[-1] - self.written) < 120)
        self._previous = second[-1] if again else first
        is_busy, self._last_hour = stamp[:-5] == self._last_hour, stamp[:-5]
        if is_busy and not self.yearless and (found.start("M"), found.end("S")) == (len(stamp) - 5, len(stamp)):
            self._remember_hour(stamp[:-5], wall - wall % HOUR)
        return self._previous

    def _remember_hour(self, text: str, wall: float) -> None:
        began, ended = self.zone.instants(wall), self.zone.instants(wall + HOUR - 1)
        if len(began) == 1 and ended == [began[0] + HOUR - 1]:
            self._hour, self._hour_began = text, began[0]

    def _wall(self, fields: dict[str, str]) -> float | None:
        month = MONTHS.index(fields["b"]) + 1 if "b" in fields else int(fields["m"])
        if "y" in fields:
            year = int(fields["y"])
            years = [year if year > 99 else year + (1900 if year > 90 else 2000)]
        else:
            years = [gmtime(self.latest).tm_year - back for back in range(5)]  # far enough for a 29 February
        for year in years:
            try:
                moment = datetime(year, month, int(fields["d"]), int(fields["H"]), int(fields["M"]), int(fields["S"]))
            except ValueError:
                continue
            wall = timegm(moment.timetuple())
            if 1971 < year < 2200 and ("y" in fields or wall <= self.latest):
                return float(wall)
        return None
