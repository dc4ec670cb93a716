"""The nights on which the clocks of some zone go to or from summer time, by today's rules."""

from __future__ import annotations

from calendar import FRIDAY, SUNDAY, timegm, weekday
from functools import cache
from time import gmtime

from condortop.parsers.stamps import DAY, HOUR

# The first such weekday from this month and day on, and the hours of the wall clock that may be skipped or repeated.
_CHANGES = (
    (SUNDAY, 3, 8, 0, 3),  # North America, Cuba
    (FRIDAY, 3, 23, 2, 3),  # Israel
    (SUNDAY, 3, 25, -1, 4),  # Europe, Greenland, Lebanon
    (SUNDAY, 4, 1, 2, 3),  # Australia, New Zealand
    (SUNDAY, 4, 2, -1, 0),  # Chile
    (FRIDAY, 4, 24, 0, 1),  # Egypt
    (SUNDAY, 9, 2, 0, 1),  # Chile
    (SUNDAY, 9, 24, 2, 3),  # New Zealand
    (SUNDAY, 10, 1, 2, 3),  # Australia
    (SUNDAY, 10, 25, -1, 4),  # Europe, Greenland, Israel, Lebanon
    (FRIDAY, 10, 26, -1, 0),  # Egypt
    (SUNDAY, 11, 1, 0, 2),  # North America, Cuba
)


def nights_of_change(first: float, last: float) -> list[float]:
    """When each change begins that may lie between two wall-clock times."""
    years = range(gmtime(first).tm_year, gmtime(last).tm_year + 1)
    return [start for year in years for start, end in _nights(year) if first < end and start <= last]


@cache
def _nights(year: int) -> list[tuple[float, float]]:
    nights = []
    for day_of_week, month, day, first_hour, last_hour in _CHANGES:
        midnight = timegm((year, month, day, 0, 0, 0)) + (day_of_week - weekday(year, month, day)) % 7 * DAY
        nights.append((float(midnight + first_hour * HOUR), float(midnight + last_hour * HOUR)))
    return nights
