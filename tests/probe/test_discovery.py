"""Finding a host's logs, zone and processes. condor_config_val is a script here; tests/pool has the real one."""

import os
import shutil
import subprocess
import sys
import time

import psutil
import pytest
from pytest import approx

from condortop.core.host import FAILED, OK
from condortop.core.views.job import JobScope
from condortop.core.views.log import LogScope
from condortop.parsers.user_input.selectors import job_selector
from condortop.remote.probe.processes import condor_processes
from tests.faults.rig import NumberedLog
from tests.ssh.helpers import eventually

CONFIG_VAL = f"""#!{sys.executable}
import os, re, sys
for line in open(os.environ["CONDOR_CONFIG"]):
    if re.search(sys.argv[-1], line.split()[0]):
        print(line, end="")
"""


def configure(machine, file="condor_config", **knobs):
    machine.script("condor_config_val", CONFIG_VAL)
    (machine.folder / file).write_text("".join(f"{knob} = {value}\n" for knob, value in knobs.items()))


def logs(machine):
    (host,) = machine.read("ep1").hosts
    assert host.status == OK, host.error
    return {(log.kind, os.path.relpath(log.path, machine.folder)) for log in host.logs}


def test_logs_moved_by_their_own_knobs(machines):
    machine = machines()
    moved = machine.folder / "moved"
    for name in "schedd.txt", "schedd.txt.old", "runs.slot1_2", "events", "unrelated.txt":
        NumberedLog(moved / name).write()
    knobs = {"SCHEDD_LOG": moved / "schedd.txt", "STARTER_LOG": moved / "runs", "EVENT_LOG": moved / "events"}
    configure(machine, LOG=machine.log.path.parent, SHADOW_LOG="/nowhere/ShadowLog", **knobs)
    assert logs(machine) == {
        ("StartLog", "log/StartLog"),
        ("SchedLog", "moved/schedd.txt"),
        ("StarterLog", "moved/runs.slot1_2"),
        ("EventLog", "moved/events"),
    }


def test_several_schedds_on_one_host_keep_their_jobs_apart(machines):
    machine = machines()
    folder, stamp = machine.log.path.parent, time.strftime("%m/%d/%y %H:%M:%S", time.gmtime())
    for name, pid in ("SchedLog", 410), ("SchedLog.jobs2", 520):
        (folder / name).write_text(
            f"{stamp} (pid:{pid - 9}) Started shadow for job 12.0 on slot1@ep1 <192.0.2.2:9618> for alice, "
            f"(shadow pid = {pid})\n"
        )
    configure(machine, LOG=folder, SCHEDD_LOG=folder / "SchedLog", **{"JOBS2.SCHEDD_LOG": folder / "SchedLog.jobs2"})
    assert {("SchedLog", "log/SchedLog"), ("SchedLog", "log/SchedLog.jobs2")} < logs(machine)
    stories = machine.read("ep1", JobScope(job_selector("12.0"))).stories
    assert sorted([line.file for line in story.lines] for story in stories) == [["SchedLog"], ["SchedLog.jobs2"]]


def test_condor_config_in_the_environment(machines, tmp_path):
    machine = machines(CONDOR_CONFIG=tmp_path / "personal")
    NumberedLog(machine.folder / "mine" / "MasterLog").write()
    configure(machine, LOG=machine.log.path.parent)
    configure(machine, tmp_path / "personal", LOG=machine.folder / "mine")
    assert logs(machine) == {("MasterLog", "mine/MasterLog")}


@pytest.mark.parametrize(
    ("knob", "value", "status"), [("LOG_TO_SYSLOG", "True", FAILED), ("SCHEDD_LOG", "SYSLOG", OK)], ids=["all", "one"]
)
def test_syslog_is_reported_as_such(machines, knob, value, status):
    machine = machines()
    if status == FAILED:
        machine.log.path.unlink()
    configure(machine, LOG=machine.log.path.parent, **{knob: value})
    (host,) = machine.read("ep1").hosts
    assert host.status == status and "syslog" in host.error and knob in host.error


def test_the_hosts_zone_and_time_format(machines):
    machine = machines(TZ="IST-5:30")
    configure(machine, LOG=machine.log.path.parent, DEBUG_TIME_FORMAT='"%d/%m/%y %H:%M:%S "')
    machine.log.path.write_text("02/01/25 08:24:30 Early\n02/01/25 09:24:30 Late\n")
    (story,) = machine.read("ep1", LogScope("ep1", str(machine.log.path), since=1735786470 + 1800)).stories
    assert [(line.brief, line.time) for line in story.lines] == [("Late", 1735786470 + 3600)]


def test_a_missing_folder_is_named(machines):
    (host,) = machines().read("ep1:/no/such/folder").hosts
    assert host.status == FAILED and "/no/such/folder" in host.error


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_psutil_and_proc_agree(tmp_path):
    (tmp_path / "condor_starter").symlink_to("/bin/sh")
    (tmp_path / "a) (b").symlink_to(shutil.which("sleep"))
    with subprocess.Popen([tmp_path / "condor_starter", "-c", '"$0" 60; :', tmp_path / "a) (b"]) as starter:
        family = psutil.Process(starter.pid)
        assert eventually(lambda: [(p.name(), p.status()) for p in family.children()] == [("a) (b", "sleeping")])
        (job,) = family.children()
        listings = [{row[0]: row for row in condor_processes(use_psutil)} for use_psutil in (True, False)]
        job.kill()
    for pid in starter.pid, job.pid:
        *same, start, cpu, memory, command = listings[0][pid]
        assert listings[1][pid] == [*same, approx(start, abs=2), approx(cpu, abs=0.1), approx(memory, rel=0.5), command]
    assert listings[1][job.pid][-1] == f"{tmp_path}/a) (b 60"
    assert os.getpid() not in listings[1] or os.getppid() == 1
