import pytest

from condortop.core.correlate.processes import ProcessList
from tests.support.logs import read
from tests.support.runs import NOON, Logs

STARTD = [50, 1, "condor", "S", NOON - 900, 1.0, 1000, "condor_startd"]
STARTER = [710, 50, "condor", "S", NOON + 100, 0.1, 1000, "condor_starter -f -a slot1 ap1.site.test"]


def row(pid, ppid, started, user="ada", command="sleep 9", state="S", cpu=0.0):
    return [pid, ppid, user, state, NOON + started, cpu, 1000, command]


@pytest.fixture
def snapshot(tmp_path):
    logs = Logs()
    logs.run("1.0", 10, 50, starter=700)
    logs.run("2.0", 100, starter=710)
    return read(tmp_path, logs.files)


def tied(host, snapshot, *listings, all_known=True):
    processes = ProcessList(host)
    for number, rows in enumerate(listings):
        processes.take(rows, NOON + 200 + number, 0)
    attempts = [attempt for job in snapshot.jobs for attempt in job.attempts]
    return {process.pid: process for process in processes.tied(attempts, snapshot.clocks, NOON + 200, all_known)}


def test_a_starter_s_tree_is_its_job_s(snapshot):
    glidein = row(712, 711, 101, command="condor_master -f")
    found = tied("ep1", snapshot, [STARTD, STARTER, row(711, 710, 100), glidein])
    assert [(p.role, p.slot, p.job, p.depth) for p in found.values()] == [
        ("daemon", "", "", 0),
        ("starter", "slot1", "ap1#2.0", 1),
        ("job", "slot1", "ap1#2.0", 2),
        ("job", "slot1", "ap1#2.0", 3),
    ]


def test_a_reused_shadow_s_job_comes_from_the_log(snapshot):
    found = tied("ap1", snapshot, [row(400, 30, 10, command="condor_shadow -f 1.0 --schedd=<10.0.0.1:9618>")])
    assert (found[400].role, found[400].job) == ("shadow", "ap1#2.0")


def test_only_an_orphan_begun_under_a_finished_job_by_its_account_is_leaked(snapshot):
    rows = [row(1001, 1, 20), row(1002, 1001, 150), row(1003, 1, 70), row(1004, 1, 20, user="www"), row(1005, 1, 120)]
    found = tied("ep1", snapshot, rows)
    assert {pid: (p.role, p.job) for pid, p in found.items()} == {
        1001: ("leaked", "ap1#1.0"),
        1002: ("leaked", "ap1#1.0"),
        1005: ("job", "ap1#2.0"),
    }
    assert "likely" in found[1001].mark
    alone = tied("ep1", snapshot, rows, all_known=False)
    assert "possibly" in alone[1001].mark and 1005 not in alone


def test_a_leak_is_certain_if_it_was_seen_under_its_starter(snapshot):
    starter = row(700, 50, 10, "condor", "condor_starter -f -a slot1 ap1.site.test")
    found = tied("ep1", snapshot, [STARTD, starter, row(705, 700, 20, "other")], [STARTD, row(705, 1, 20, "other")])
    assert (found[705].role, found[705].job) == ("leaked", "ap1#1.0") and "certain" in found[705].mark


def test_stopped_daemons_and_starters_without_a_shadow_are_marked(snapshot):
    (attempt,) = snapshot.jobs[1].attempts
    attempt.outcome, attempt.end = "lost", NOON + 150
    found = tied("ep1", snapshot, [[*STARTD[:3], "T", *STARTD[4:]], STARTER])
    assert [process.mark for process in found.values()] == ["stopped", "its shadow is gone"]


def test_cpu_is_measured_between_two_looks_and_secrets_are_masked(snapshot):
    command = "tool <10.0.0.1:9618>#1767614400#7#0123456789abcdef"
    found = tied("ep1", snapshot, *([STARTER, row(711, 710, 100, command=command, cpu=cpu)] for cpu in (5.0, 5.5)))
    assert found[711].cpu == 50 and "abcdef" not in found[711].command
