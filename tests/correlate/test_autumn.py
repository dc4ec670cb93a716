"""Logs that cross the night on which clocks go back give the right attempts, whatever the viewer's zone."""

import time
from bisect import bisect_left
from calendar import timegm
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from condortop.core.correlate.clocks.summer_time import nights_of_change
from condortop.core.export.document import document
from tests.support.logs import read
from tests.support.runs import Logs

CHANGES = {"America/Chicago": 1793516400, "Europe/Berlin": 1792890000, "Australia/Sydney": 1775318400}
"""When each zone's clocks went back in 2026."""
VIEWERS = ("UTC", "America/Chicago", "Asia/Kolkata")


class ZonedLogs(Logs):
    def __init__(self, start, **zones):
        super().__init__(start)
        self.zones = zones

    def say(self, path, second, *messages):
        moment = datetime.fromtimestamp(self.start + second, ZoneInfo(self.zones[path.partition("/")[0]]))
        self._lines[path] += [(second, f"{moment:%m/%d/%y %H:%M:%S} {message}\n") for message in messages]


@pytest.fixture(params=VIEWERS)
def viewer(request, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def busy_night(change, runs, **zones):
    """Other jobs keep the daemons' logs busy; slot1's StarterLog has only 7.0, and so may show no step."""
    logs = ZonedLogs(change, **zones)
    for number, at in enumerate(range(-7000, 7000, 400)):
        logs.run(f"{100 + number}.0", at, at + 100, slot="slot2", shadow=1000 + number, starter=2000 + 2 * number)
    for number, (start, end) in enumerate(runs):
        logs.run("7.0", start, end, code=number, shadow=400 + number, starter=700 + 10 * number)
        logs.say("ap1/ShadowLog", end, f"(7.0) ({400 + number}): Job 7.0 is being put back in the job queue: retry")
    return logs.files


def timing(snapshot):
    (job,) = [job for job in snapshot.jobs if job.id == "7.0"]
    began = job.attempts[0].start
    return [(each.start - began, each.end - began, each.starter_pid, each.exit_code) for each in job.attempts]


def due(runs):
    return [(start - runs[0][0], end - runs[0][0], 700 + 10 * n, n) for n, (start, end) in enumerate(runs)]


@pytest.mark.parametrize("zone", CHANGES)
@pytest.mark.parametrize("job", [None, "7.0"])
def test_an_attempt_that_ends_at_an_earlier_stamp_than_it_began(tmp_path, viewer, zone, job):
    runs = [(-1810, 1190), (1250, 3250)]
    assert timing(read(tmp_path, busy_night(CHANGES[zone], runs, ap1=zone, ep1=zone), job)) == due(runs)


def test_a_log_that_shows_no_step_follows_those_that_do(tmp_path, viewer):
    zone, runs = "America/Chicago", [(-3050, -2450), (1830, 2430)]
    assert timing(read(tmp_path, busy_night(CHANGES[zone], runs, ap1=zone, ep1=zone))) == due(runs)


@pytest.mark.parametrize("zones", [("UTC", "America/Chicago"), ("America/Chicago", "UTC")])
def test_only_one_host_s_clock_goes_back(tmp_path, viewer, zones):
    runs = [(-1810, 1190), (1250, 3250)]
    files = busy_night(CHANGES["America/Chicago"], runs, ap1=zones[0], ep1=zones[1])
    assert timing(read(tmp_path, files)) == due(runs)


def test_lines_out_of_order_on_another_night_are_left_as_they_are(tmp_path):
    logs = Logs()
    logs.run("7.0", 1800, 1900)
    later = Logs()
    later.run("8.0", 600, 700, shadow=401, starter=710)
    jobs = read(tmp_path, {path: text + later.files[path] for path, text in logs.files.items()}).jobs
    assert sorted(job.attempts[0].start - logs.start for job in jobs) == [600, 1800]


SPRING = 1772956800  # Chicago's, 2026


def quiet_night(change, zone):
    logs = ZonedLogs(change, ap1=zone, ep1=zone)
    logs.run("7.0", -7200, 7200)
    logs.run("8.0", 86400, 86400 + 7200)
    return logs.files


@pytest.mark.parametrize(("change", "zone"), [(SPRING, "America/Chicago"), (CHANGES["Europe/Berlin"], "Europe/Berlin")])
def test_a_duration_across_an_unseen_change_is_left_out_or_taken_from_the_ad(tmp_path, viewer, change, zone):
    files = quiet_night(change, zone)
    snapshot = read(tmp_path, files)
    assert [job.attempts[0].seconds for job in sorted(snapshot.jobs, key=lambda job: job.id)] == [None, 7200]
    assert {job["attempts"][0]["seconds"]["run"] for job in document(snapshot)["jobs"]} == {None, 7200}

    dates = {"JobCurrentStartDate": -7200, "JobCurrentStartExecutingDate": -7200, "CompletionDate": 7200}
    ad = 'ClusterId = 7\nProcId = 0\nJobStatus = 4\nExitCode = 0\nLastRemoteHost = "slot1@ep1.site.test"\n'
    ad += "".join(f"{name} = {change + at}\n" for name, at in {**dates, "EnteredCurrentStatus": 7200}.items())
    (job,) = read(tmp_path, {"ap1/history": ad}, "7.0").jobs
    assert [attempt.seconds for attempt in job.attempts] == [14400]


def test_every_zones_changes_are_among_the_nights():
    midsummers = [timegm((2026, month, 1, 0, 0, 0)) for month in (1, 7)] + [timegm((2027, 1, 1, 0, 0, 0))]
    for name in *CHANGES, "America/Santiago", "Pacific/Auckland", "Asia/Jerusalem", "Africa/Cairo", "Europe/Athens":

        def east(instant, name=name):
            return datetime.fromtimestamp(instant, ZoneInfo(name)).utcoffset().total_seconds()

        for early, late in pairwise(midsummers):
            change = early + bisect_left(range(early, late), True, key=lambda at, late=late: east(at) == east(late))
            walls = sorted((change - 1 + east(change - 1), change + east(change)))
            assert nights_of_change(*walls), name
