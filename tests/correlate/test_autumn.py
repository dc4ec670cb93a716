"""Logs that cross the night on which clocks go back give the right attempts, whatever the viewer's zone."""

import time
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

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
