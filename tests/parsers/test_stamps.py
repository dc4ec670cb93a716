import time

import pytest

from condortop.parsers.stamps import HOUR, StampReader, Zone
from tests.parsers.helpers import parse, utc

CHICAGO = Zone([(0, -6 * HOUR), (utc("2025-03-09 08:00"), -5 * HOUR), (utc("2025-11-02 07:00"), -6 * HOUR)])


def times(stamps, **options):
    return [record.time for record in parse("".join(f"{stamp} Text\n" for stamp in stamps), **options)]


@pytest.mark.parametrize(
    ("latest", "stamps", "expected"),
    [
        ("2006-01-03", ["12/31 23:59:59", "1/1 00:00:01"], ["2005-12-31 23:59:59", "2006-01-01 00:00:01"]),
        ("2006-12-31 23:59:59", ["1/1 00:00:01"], ["2006-01-01 00:00:01"]),
        ("2007-06-01", ["2/29 12:00:00"], ["2004-02-29 12:00:00"]),
        ("2007-06-01", ["01/02/25 00:00:00"], ["2025-01-02 00:00:00"]),
    ],
)
def test_a_missing_year_is_the_last_that_fits(latest, stamps, expected):
    assert times(stamps, latest=latest) == list(map(utc, expected))


def test_summer_and_winter():
    found = times(["03/09/25 01:59:59", "03/09/25 03:00:00", "12/01/25 00:00:00"], zone=CHICAGO)
    assert found == [utc("2025-03-09 07:59:59"), utc("2025-03-09 08:00:00"), utc("2025-12-01 06:00:00")]


@pytest.mark.parametrize(
    "pairs",
    [
        "00:59:00=05:59:00 01:10:00=06:10:00 01:59:00=06:59:00 01:00:10=07:00:10 01:10:00=07:10:00 02:00:00=08:00:00",
        # Shadows' stamps step back by seconds, also across the change.
        "01:30:05=06:30:05 01:30:01=06:30:01 01:00:00=07:00:00 01:59:59=06:59:59 01:00:01=07:00:01",
    ],
)
def test_the_hour_that_autumn_repeats(pairs):
    local, universal = zip(*(pair.split("=") for pair in pairs.split()), strict=True)
    found = times([f"11/02/25 {time}" for time in local], zone=CHICAGO)
    assert found == [utc(f"2025-11-02 {time}") for time in universal]


def test_a_stated_zone_beats_the_hosts():
    found = times(["2025-11-02T01:30:00-0500", "2025-11-02T01:30:00-0600", "1762068600"], zone=Zone([(0, HOUR)]))
    assert found == [utc("2025-11-02 06:30"), utc("2025-11-02 07:30"), utc("2025-11-02 07:30")]


def test_seconds_within_one_minute():
    found = times(["01/02/25 03:04:05", "01/02/25 03:04:59", "01/02/25 03:04:61", "01/02/25 03:04:00"])
    assert found == [utc(f"2025-01-02 03:04:{second}") for second in ("05", "59", "00")]


@pytest.mark.parametrize("step", [3600, 1800, -1800, -3600])
def test_a_stamp_is_read_the_same_after_others_of_its_hour(step):
    """Some zones change by half an hour, and some at a quarter to the hour."""
    change = 1_741_000_500
    zone = Zone([(0, 0), (change, step)])
    reader = StampReader(zone, change + 86400)
    for instant in range(change - 7200, change + 7200, 67):
        stamp = time.strftime("%m/%d/%y %H:%M:%S", time.gmtime(instant + zone.offset(instant)))
        assert reader.read(stamp) == instant
