"""A log says whose it is, whatever its folder or source is called."""

import pytest

from tests.support.logs import read
from tests.support.runs import Logs, sinful


def one_run():
    logs = Logs()
    logs.claim(0)
    logs.run("1.0", 1, 10)
    return logs


def moved(files, old, new):
    return {path.replace(f"{old}/", f"{new}/"): text for path, text in files.items()}


def attempts(snapshot):
    return [[(each.host, each.shadow_pid, each.starter_pid) for each in job.attempts] for job in snapshot.jobs]


@pytest.mark.parametrize("job", [None, "1.0"])
@pytest.mark.parametrize("folder", ["copy", "backup.other.test"])
@pytest.mark.parametrize("host", ["ap1", "ep1"])
def test_a_host_s_logs_under_another_name(tmp_path, job, folder, host):
    snapshot = read(tmp_path, moved(one_run().files, host, folder), job)
    assert attempts(snapshot) == [[(folder if host == "ep1" else "ep1", 400, 700)]]


@pytest.mark.parametrize("job", [None, "1.0"])
def test_folders_with_each_other_s_names(tmp_path, job):
    logs = one_run()
    logs.claim(0, ep="ep2")
    logs.run("2.0", 1, 10, ep="ep2", shadow=401, starter=710)
    for host in "ep1", "ep2":
        logs.say(f"{host}/StartLog", -9, f"DaemonCore: command socket at {sinful(host)}")
    files = moved(moved(moved(logs.files, "ep1", "x"), "ep2", "ep1"), "x", "ep2")
    assert attempts(read(tmp_path, files, job))[0] == [("ep2", 400, 700)]


@pytest.mark.parametrize("job", [None, "1.0"])
@pytest.mark.parametrize("hours", [0, 7])
def test_a_pilot_that_invents_its_name(tmp_path, job, hours):
    logs = Logs(ep1=hours * 3600)
    logs.say("ep1/StartLog", -9, "DaemonCore: command socket at <172.17.0.2:9618?alias=node7.far.test>")
    logs.claim(0)
    logs.run("1.0", 1, 10)
    files = moved(logs.files, "ep1", "node7")
    for old, new in ("slot1@ep1.site.test", "slot1@glidein_9@SITE-EP.pilot-5f.test"), ("=ep1.site", "=pilot"):
        files = {path: text.replace(old, new) for path, text in files.items()}
    assert attempts(read(tmp_path, files, job)) == [[("node7", 400, 700)]]


@pytest.mark.parametrize("job", [None, "1.0"])
@pytest.mark.parametrize("host", ["ap1", "ep1"])
def test_a_copy_beside_the_original_is_no_second_attempt(tmp_path, job, host):
    logs = one_run()
    logs.say("ap1/SchedLog", -9, f"DaemonCore: command socket at {sinful('ap1')}")
    logs.say("ep1/StartLog", -9, f"DaemonCore: command socket at {sinful('ep1')}")
    files = logs.files
    assert attempts(read(tmp_path, files | moved(files, host, "copy"), job)) == [[("ep1", 400, 700)]]


def test_the_same_id_slot_and_second_on_two_pools_stay_two_jobs(tmp_path):
    logs = one_run()
    logs.claim(0, ep="ep2")
    logs.run("1.0", 1, 10, ap="ap2", ep="ep2")
    assert attempts(read(tmp_path, logs.files)) == [[("ep1", 400, 700)], [("ep2", 400, 700)]]
