"""The pool's view stays true: its order, its slots, its counts and its list of changes."""

import pytest

from condortop.core.export.document import document
from condortop.core.export.report import report
from tests.diagnose.helpers import kinds
from tests.support.logs import read
from tests.support.runs import NOON, Logs


def start(logs, path, at, version="24.0.1", pid=9):
    daemon = {"MasterLog": "master", "StartLog": "startd", "SchedLog": "schedd"}[path.partition("/")[2]]
    banner = f"** condor_{daemon} (CONDOR_{daemon.upper()}) STARTING UP"
    logs.say(path, at, banner, f"** $CondorVersion: {version} 2025-01-01 $", f"** PID = {pid}")


def stop(logs, path, at):
    logs.say(path, at, "**** condor_daemon (condor_DAEMON) pid 9 EXITING WITH STATUS 0")


def test_changes_are_listed_once_for_all_the_daemons_and_hosts_that_had_them(tmp_path):
    logs = Logs()
    for host in "ep1", "ep2":
        for log in "MasterLog", "StartLog":
            start(logs, f"{host}/{log}", 0)
            logs.say(f"{host}/{log}", 1000, "Got SIGHUP.  Re-reading config files.")
    for at, version in (2000, "24.0.1"), (3000, "25.0.2"):
        stop(logs, "ep1/StartLog", at)
        start(logs, "ep1/StartLog", at + 5, version)
    request = 'Processing drain request from <10.0.0.3:1>\nDrainReason = "new disks"'
    logs.say("ep2/StartLog", 4000, request, "Initiating graceful draining.")
    logs.say("ep2/StartLog", 5000, "Processing cancel drain request from <10.0.0.3:1>")
    stop(logs, "ep2/StartLog", 6000)
    snapshot = read(tmp_path, logs.files)
    assert [(change.time - NOON, change.hosts, change.summary) for change in snapshot.changes] == [
        (0, ["ep1", "ep2"], "master and startd started"),
        (1000, ["ep1", "ep2"], "master and startd reconfigured"),
        (2005, ["ep1"], "startd restarted"),
        (3005, ["ep1"], "startd changed version from 24.0.1 to 25.0.2"),
        (4000, ["ep2"], "drain began: new disks"),
        (5000, ["ep2"], "drain cancelled"),
        (6000, ["ep2"], "startd stopped"),
    ]
    around = read(tmp_path, {}, since=NOON + 2900, until=NOON + 3100)
    assert [change["kind"] for change in document(around)["changes"]] == ["upgrade"]
    assert "ep1  startd changed version from 24.0.1 to 25.0.2" in "\n".join(report(around))


@pytest.mark.parametrize(("later", "order"), [(60, ["daemon-crash", "held"]), (7200, ["held", "daemon-crash"])])
def test_a_fault_of_the_pool_comes_before_a_users_until_it_is_over(tmp_path, later, order):
    logs = Logs()
    logs.say("ap1/SchedLog", 0, *["Activity on stashed negotiator socket"] * 600)  # more than an excerpt
    logs.say("ap1/SchedLog", 10, "Stack dump for process 9 at timestamp 1767614410 (13 frames)")
    start(logs, "ap1/SchedLog", 20, pid=10)
    logs.run("1.0", 30)
    logs.say("ap1/ShadowLog", 40, "(1.0) (400): Job 1.0 going into Hold state (code 3,0): The PeriodicHold is TRUE")
    logs.say("ap1/SchedLog", 40, "Shadow pid 400 for job 1.0 exited with status 112", "Putting job 1.0 on hold")
    logs.run("2.0", 30, later, code=1, slot="slot2", shadow=401, starter=710)
    assert kinds(read(tmp_path, logs.files).findings) == [*order[:2], "job-failed"]


def test_a_deleted_slot_is_gone_and_a_retiring_job_keeps_its_slot_busy(tmp_path):
    logs = Logs()
    for slot in "slot1_1", "slot1_2":
        logs.claim(0, slot)
    logs.run("1.0", 1, 5, slot="slot1_1")
    logs.release(6, "slot1_1")
    logs.say("ep1/StartLog", 6, "slot1_1: Slot slot1_1 no longer needed, deleting")
    logs.run("2.0", 1, slot="slot1_2", shadow=401, starter=710)
    logs.say("ep1/StartLog", 9, "slot1_2: Changing activity: Busy -> Retiring")
    assert [(row.state, row.busy) for row in read(tmp_path, logs.files).slots] == [("Delete", False), ("Claimed", True)]


def test_local_jobs_do_not_count_against_their_access_point(tmp_path):
    logs = Logs()
    for job in range(1, 5):
        logs.say("ap1/SchedLog", job, f"Spawned local starter (pid {job}00) for job {job}.0")
        logs.say("ap1/SchedLog", job + 9, f"scheduler universe job ({job}.0) pid {job}00 exited with status 1")
    snapshot = read(tmp_path, logs.files)
    assert [job.attempts[-1].failed for job in snapshot.jobs] == [True] * 4
    assert [(host.name, host.runs) for host in snapshot.hosts] == [("ap1", 0)]


def test_an_earlier_time_has_no_counts(tmp_path):
    logs = Logs()
    logs.run("1.0", 0)
    assert document(read(tmp_path, logs.files))["counts"] == {"running": 1, "idle": 0, "held": 0}
    assert set(document(read(tmp_path, {}, until=NOON + 5))["counts"].values()) == {None}


def test_a_master_that_restarts_itself_within_a_second_has_not_crashed(tmp_path):
    logs = Logs()
    start(logs, "ep1/MasterLog", 0)
    logs.say("ep1/MasterLog", 500, "Restarting master right away.", 'Doing exec( "/usr/sbin/condor_master" )')
    start(logs, "ep1/MasterLog", 500)
    snapshot = read(tmp_path, logs.files)
    assert snapshot.findings == [] and snapshot.changes[-1].summary == "master restarted"
