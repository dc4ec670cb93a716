"""A machine that a health check has closed, and one whose disk under EXECUTE is full."""

import tarfile

import pytest

from condortop.core.bundle.save import Bundle
from tests.diagnose.helpers import kinds
from tests.diagnose.test_nodes import BANNER, NO_EXECUTE, TOO_BIG, files
from tests.support.logs import read, write

HEALTHY = "NODE_IS_HEALTHY is true"
REASON = 'NODE_HEALTH_REASON = "cvmfs is not mounted"\n'
CHECK = "STARTD_CRON_JOBLIST = health\nSTARTD_CRON_health_EXECUTABLE = /opt/health\n"


def set_up(ap, start="true", ad="", config="", state="Unclaimed", without_disk="", free=10**7, cores=8, memory=900):
    """The access point has a startd too."""
    ap.hide_daemons()
    ap.logs.say(
        "ap1/StartLog", 0, "** condor_startd (CONDOR_STARTD) STARTING UP", "slot1: Changing state: Owner -> Unclaimed"
    )
    rows = [("slot1", "Unclaimed"), ("slot2", state)]
    cells = [
        [f"{slot}@ap1", "ap1", state, "Idle", *["undefined"] * 9, start, "", *["undefined"] * 5] for slot, state in rows
    ]
    own = f"LOG = {ap.folder}/ap1; echo EXECUTE = /scratch; echo NUM_CPUS = 8; echo MEMORY = {memory}"
    tools = {
        "condor_config_val": f'case "$*" in *-summary*) cat {ap.folder}/config;; *-dump*) echo {own};; *) exit 1; esac',
        "df": f"echo Filesystem; echo /dev/sda 99999999 5 {free} 50% /scratch",
    }
    write(ap.folder, {f"bin/{name}": f"#!/bin/sh\n{script}\n" for name, script in tools.items()})
    for name in tools:
        (ap.folder / "bin" / name).chmod(0o755)
    write(ap.folder, {"config": config, "closed": f'Machine = "ap1"\nSiteProject = "zebrafish"\n{ad}'})
    write(ap.folder, {"slots": "".join("\t".join(row) + "\n" for row in cells)})
    answers = {"'Start =?= false &&'": f"cat {ap.folder}/closed", "TotalDisk": f"echo {without_disk}"}
    answers["'Machine TotalCpus'"] = rf"printf 'ap1\t{cores}\t{memory}'"
    answers["-af:t*DrainReason"] = f"cat {ap.folder}/slots"
    ap.behave("condor_status", f'case "$*" in {"".join(f"*{part}*) {act};; " for part, act in answers.items())}esac')


def of_kind(snapshot, kind):
    return [finding for finding in snapshot.findings if finding.kind == kind]


def shut(ap, **more):
    set_up(ap, HEALTHY, **more)
    return of_kind(ap.read(), "node-closed")


@pytest.mark.parametrize("state", ["Unclaimed", "Claimed"])
def test_a_closed_node_shows_the_value_behind_start_and_the_check_s_reason(ap, state):
    (finding,) = shut(ap, ad=f"NODE_IS_HEALTHY = false\n{REASON}", config=CHECK, state=state)
    assert 'NODE_IS_HEALTHY is false. NODE_HEALTH_REASON says "cvmfs is not mounted"' in finding.summary
    assert "is true" not in finding.summary
    assert "leave START as it is" in finding.advice and "/opt/health" in finding.advice


def test_a_switch_in_the_configuration_is_named_in_the_advice(ap):
    (finding,) = shut(ap, ad="NODE_IS_HEALTHY = false\n", config="NODE_IS_HEALTHY = false\n")
    assert "change NODE_IS_HEALTHY" in finding.advice


def test_a_policy_that_is_false_on_a_busy_machine_is_no_problem(ap):
    set_up(ap, "TotalLoadAvg < 1", ad=f"TotalLoadAvg = 4.0\n{REASON}", state="Claimed")
    assert of_kind(ap.read(), "node-closed") == []


def test_an_anonymized_bundle_keeps_only_the_values_that_are_quoted(ap, tmp_path):
    set_up(ap, HEALTHY, ad=f"NODE_IS_HEALTHY = false\n{REASON}", config=CHECK + "SITE = zebrafish\n")
    bundle = Bundle(str(tmp_path / "b.tgz"), anonymize=True)
    bundle.save(ap.read(prepare=bundle.watch))
    with tarfile.open(bundle.path) as archive:
        text = "".join(archive.extractfile(member).read().decode() for member in archive)
    assert "NODE_IS_HEALTHY = false" in text and "zebrafish" not in text


@pytest.mark.parametrize(("disk", "kind"), [(0, "disk-full"), (100, "config-error")])
def test_slots_that_find_no_disk_are_no_fault_of_the_slot_settings(tmp_path, disk, kind):
    startd = BANNER.format(0) + TOO_BIG.replace("Disk: 100", f"Disk: {disk}")
    assert kinds(read(tmp_path, files(startd)).findings) == [kind]


def test_a_missing_execute_is_not_called_full(tmp_path):
    startd = BANNER.format(0) + NO_EXECUTE + TOO_BIG.replace("Disk: 100", "Disk: 0")
    findings = read(tmp_path, files(startd)).findings
    assert "disk-full" not in kinds(findings) and any("/scratch/x" in each.summary for each in findings)


@pytest.mark.parametrize(
    ("free", "without_disk", "said"),
    [
        (0, "", "full disk under EXECUTE"),
        (0, "ap1", "full disk under EXECUTE"),
        (10**7, "ap1", "was full when"),
        (10**7, "", None),
    ],
)
def test_a_full_execute_is_called_that(ap, free, without_disk, said):
    set_up(ap, without_disk=without_disk, free=free)
    found = of_kind(ap.read(), "disk-full")
    assert [said in finding.summary for finding in found] == [True] * bool(said)
    assert [("condor_restart" in finding.advice) for finding in found] == [bool(without_disk)] * bool(said)


@pytest.mark.parametrize(
    ("reserved", "said"),
    [("10000000", "RESERVED_DISK is 10000000 MB"), ("100", "no more than RESERVED_DISK"), ("$(A)", "none to spare")],
)
def test_a_reserve_is_not_called_a_full_disk(ap, reserved, said):
    set_up(ap, without_disk="ap1", config=f"RESERVED_DISK = {reserved}\n")
    (finding,) = of_kind(ap.read(), "disk-full")
    assert said in finding.summary and "was full" not in finding.summary


@pytest.mark.parametrize(("memory", "told"), [(16, True), (128, False)])
def test_memory_that_was_meant_as_gigabytes(ap, memory, told):
    set_up(ap, memory=memory)
    assert ["`MEMORY = 16384`" in each.advice for each in of_kind(ap.read(), "config-error")] == [True] * told


@pytest.mark.parametrize(("cores", "more", "told"), [(4, "", True), (8, "", False), (4, "MAX_NUM_CPUS = 4", False)])
def test_more_cores_need_a_restart(ap, cores, more, told):
    set_up(ap, config=f"NUM_CPUS = 8\n{more}\n", cores=cores)
    ap.logs.say("ap1/StartLog", 5, "Got SIGHUP.  Re-reading config files.")
    found = [finding.summary for finding in of_kind(ap.read(), "config-error")]
    assert ["NUM_CPUS is 8, and its slots have 4 cores" in summary for summary in found] == [True] * told
