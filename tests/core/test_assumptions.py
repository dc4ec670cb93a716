"""An answer says what it had to assume, and only then."""

import time

import pytest

from tests.correlate.test_attempts import parallel_job
from tests.correlate.test_autumn import CHANGES, ZonedLogs
from tests.support.logs import read
from tests.support.runs import Logs


def notes(folder, files, job="1.0"):
    return " ".join(read(folder, files, job).notes)


@pytest.mark.parametrize(("hosts", "is_assumed"), [(("ap1", "ep1", "ep2"), False), (("ep1", "ep2"), True)])
def test_the_first_node_of_a_parallel_job(tmp_path, hosts, is_assumed):
    files = {path: text for path, text in parallel_job().items() if path.startswith(hosts)}
    assert ("which node of a parallel job is the first" in notes(tmp_path, files)) == is_assumed


@pytest.mark.parametrize("is_named", [True, False])
def test_a_run_in_an_excerpt_that_names_no_job(tmp_path, is_named):
    logs, tail = Logs(), Logs()
    logs.run("1.0", 1, 100, code=3)
    tail.say("ep1/StarterLog", 100, "Process exited, pid=701, status=3", "ShutdownFast all jobs.")
    files = {path: text for path, text in logs.files.items() if is_named or path.startswith("ap1")}
    assert ("lines name no job" in notes(tmp_path, files if is_named else files | tail.files)) != is_named


@pytest.mark.parametrize("is_rotated", [True, False])
def test_the_schedd_of_a_shadow_whose_start_is_in_no_schedd_s_log(tmp_path, is_rotated):
    logs, other = Logs(), Logs()
    logs.run("1.0", 0, 5)
    other.run("2.0", 10, 15, shadow=410)
    files = logs.files | {"ap1/Schedd2Log": other.files["ap1/SchedLog"]}
    if is_rotated:
        files["ap1/SchedLog"] = other.files["ap1/SchedLog"].replace("2.0", "3.0").replace("410", "420")
    assert ("the default schedd's" in notes(tmp_path, files)) == is_rotated


@pytest.mark.parametrize(("start", "is_assumed"), [(600, True), (7200, False)])
def test_the_hour_that_came_twice(tmp_path, monkeypatch, start, is_assumed):
    zone = "America/Chicago"
    logs = ZonedLogs(CHANGES[zone], ap1=zone, ep1=zone)
    logs.run("1.0", start, start + 60)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        said = notes(tmp_path, logs.files)
    time.tzset()
    assert ("the first is assumed" in said) == is_assumed
