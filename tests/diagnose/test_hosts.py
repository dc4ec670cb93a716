"""Faults of a node or an access point."""

import pytest

from condortop.core.correlate.model import Model
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.findings import diagnose
from condortop.core.process import Process
from condortop.core.rows import SlotRow
from condortop.core.views.pool import PoolScope
from tests.diagnose.helpers import EP, findings, finished, kinds, log, only, shadow, shadow_exit, startd, starter
from tests.support.logs import read


def runs(host, status, count=6, seconds=1, first=0, slot="slot1", cluster=1):
    return "".join(
        finished(f"{cluster}.{n}", status, (n - first) * (seconds + 1), seconds, host, slot, 400 + n) + "\n"
        for n in range(first, first + count)
    )


@pytest.mark.parametrize("job", [None, "1.2"])
def test_a_node_where_jobs_fail_at_once_while_their_like_run_elsewhere_is_a_black_hole(tmp_path, job):
    (finding,) = findings(tmp_path, job, shadow=runs("ep3", 127) + runs("ep1", 0, 3, 30, first=10))
    assert (finding.kind, finding.host, finding.count) == ("black-hole", "ep3", 6)
    assert (
        "6 runs exited with status 127" in finding.summary
        and "3 runs of similar jobs succeeded on ep1" in finding.summary
    )
    assert "`condor_off -peaceful -startd ep3`" in finding.advice


def test_a_node_that_fails_again_later_is_one_finding(tmp_path):
    again = "".join(finished(f"1.{30 + n}", 127, 3000 + 2 * n, 1, "ep3", pid=500 + n) + "\n" for n in range(5))
    good = "".join(finished(f"1.{40 + n}", 0, 0, 4000, "ep1", pid=600 + n) + "\n" for n in range(2))
    (finding,) = findings(tmp_path, shadow=runs("ep3", 127) + again + good)
    assert finding.count == 11 and "10:00:00 to 2025-03-04 10:50:09" in finding.advice


def test_one_slot_can_be_a_black_hole(tmp_path):
    finding = only(findings(tmp_path, shadow=runs("ep1", 1) + runs("ep1", 0, 4, 2, 10, "slot2")), "black-hole")
    assert (finding.host, finding.slot) == ("ep1", "slot1")


def test_a_node_whose_slots_are_all_black_holes_is_one(tmp_path):
    """With ep2 as a second suspect, too few hosts are sound to convict ep3 as a whole."""
    bad = runs("ep3", 127) + runs("ep3", 127, first=10, slot="slot2") + runs("ep2", 1, 3, first=20)
    good = "".join(runs("ep1", 0, 2, 30, first=10 * n, slot=f"slot{n}") for n in (3, 4, 5))
    finding = only(findings(tmp_path, shadow=bad + good), "black-hole")
    assert (finding.host, finding.slot, finding.count) == ("ep3", None, 12)


@pytest.mark.parametrize(
    "lines",
    [
        runs("ep3", 1) + runs("ep1", 1, first=10),
        runs("ep3", 1) + runs("ep1", 0, first=10, cluster=2),
        runs("ep3", 1, seconds=100) + runs("ep1", 0, first=10),
        runs("ep3", 1, 4) + runs("ep1", 0, first=10),
        runs("ep3", 1) + runs("ep1", 0, first=10) + runs("ep2", 1, 2, first=20),
        runs("ep3", 1) + runs("ep2", 1, first=20) + runs("ep1", 0, 2, first=10),
    ],
    ids=["fails everywhere", "other jobs do well", "fails slowly", "too few", "often fails elsewhere", "most hosts"],
)
def test_a_job_at_fault_does_not_blame_a_node(tmp_path, lines):
    assert set(kinds(findings(tmp_path, shadow=lines))) == {"job-failed"}


def test_one_eviction_of_many_young_jobs_is_no_black_hole(tmp_path):
    ends = (f"9 Job 1.{n} is being evicted" + shadow_exit(9, 107) for n in range(6))
    lines = "\n".join(shadow(end, f"1.{n}", 400 + n, slot=f"slot{n}@ep3") for n, end in enumerate(ends))
    assert kinds(findings(tmp_path, shadow=f"{lines}\n{runs('ep1', 0, first=10)}")) == ["evicted"]


@pytest.mark.parametrize(
    ("command", "end", "due"),
    [(r"C:\WINDOWS\system32\cmd.exe /Q", 1, True), ("/bin/sh", 1, False), (r"C:\run.exe", 600, False)],
)
def test_status_128_points_at_the_desktop_heap_only_at_once_and_on_windows(tmp_path, command, end, due):
    found = findings(tmp_path, "1.0", starter=starter(f"{end} Process exited, pid=81, status=128", command))
    assert ("desktop-heap" in kinds(found)) == due


def table(leaked):
    rows = [r"WinSta0\Default 20480 1.1", r"Service-0x0-3e7$\Default 768 7.3"]
    rows += [rf"Service-0x1-{0xA000 + n:x}$\Default 768 0.6" for n in range(leaked)]
    return f"Session ID: 0 Total Desktop: (9000 KB - {len(rows)} desktops)\nWinStation\\Desktop Size\n" + "\n".join(
        rows
    )


@pytest.mark.parametrize(("leaked", "due"), [(70, ["desktop-heap"]), (4, ["job-failed"])])
def test_a_dheapmon_table_is_counted(tmp_path, leaked, due):
    mail = f"Hello,\n\n{log(starter('1 Process exited, pid=81, status=128'))}\nAnd this:\n\n{table(leaked)}\n"
    found = read(tmp_path, {"mail.txt": mail}).findings
    assert kinds(found) == due
    assert ("72 desktops, 70 of them" in found[0].summary) == (leaked == 70)


def test_shadows_that_exit_128_beside_a_hundred_others_are_out_of_desktop_heap(tmp_path):
    lines = [f'{n} Started shadow for job 1.{n} on "{EP}", (shadow pid = {400 + n})' for n in range(101)]
    (finding,) = findings(
        tmp_path, sched="\n".join([*lines, "100 Shadow pid 500 for job 1.100 exited with status 128"])
    )
    assert (finding.kind, finding.host) == ("desktop-heap", "ap1") and "while 100 others ran" in finding.summary


@pytest.mark.parametrize("had_a_starter", [False, True])
def test_a_shadow_that_got_as_far_as_a_starter_did_not_lack_a_desktop(tmp_path, had_a_starter):
    sched = f"0 Started shadow for job 1.0 on slot1@ep1 {EP} for alice, (shadow pid = 400)\n"
    sched += "2 Shadow pid 400 for job 1.0 exited with status 128"
    execute_side = {"starter": starter("")} if had_a_starter else {}
    assert ("desktop-heap" in kinds(findings(tmp_path, sched=sched, **execute_side))) != had_a_starter


def backlog(delay):
    numbers = range(1, 6)
    claims = (f"0 slot{n}: Remote owner is alice@x\n0 slot{n}: Changing state: Unclaimed -> Claimed" for n in numbers)
    starts = (
        f"{n * delay} slot{n}: Got activate_claim request from shadow (192.0.2.1)\n"
        f"{n * delay} slot{n}: Remote job ID is 1.{n}\n{n * delay} slot{n}: Changing activity: Idle -> Busy"
        for n in numbers
    )
    shadows = (
        f"{n * delay} Started shadow for job 1.{n} on slot{n}@ep1 {EP} for alice, (shadow pid = {n})" for n in numbers
    )
    return {"startd": "\n".join((*claims, *starts)), "sched": "\n".join(shadows)}


def test_a_schedd_behind_on_shadows_explains_idle_claims(tmp_path):
    found = findings(tmp_path, **backlog(20))
    assert only(found, "shadow-backlog").summary.endswith(
        "4 claims waited up to 1m40s for one, while 5 shadows ran and one started every 20s."
    )
    assert only(found, "claimed-idle").summary == (
        "slot5@ep1, slot4@ep1 and slot3@ep1 stood Claimed/Idle for up to 1m40s, claimed by alice: the schedd was "
        "behind on starting shadows."
    )


def test_a_short_wait_is_neither(tmp_path):
    assert findings(tmp_path, **backlog(2)) == []


def test_a_starter_without_an_account_explains_an_idle_claim(tmp_path):
    lines = "2 Starter pid 77 exited with status 1\n2 slot1: State change: starter exited\n"
    found = findings(
        tmp_path,
        startd=startd(lines + "2 slot1: Changing activity: Busy -> Idle\n722 Publishing the ads"),
        starter=starter("1 Account condor-reuse-vm1 creation failed! (err=2245)", spawned=False),
    )
    assert (
        "has been Claimed/Idle for 12m00s, claimed by alice: the starter could not"
        in only(found, "claimed-idle").summary
    )


@pytest.mark.parametrize(("offset", "due"), [(3600 + 45, ["clock-skew"]), (3600, []), (3, [])])
def test_a_wrong_clock_is_told_from_another_zone(tmp_path, offset, due):
    found = findings(tmp_path, shadow=finished(), startd=startd(at=offset).replace(" 0 slot", f" {offset} slot"))
    assert kinds(found) == due
    assert all("ep1 may be 45s ahead of ap1's" in finding.summary for finding in found)


def live(**seen):
    return diagnose(Case(Model({}), PoolScope(), [], 1000, **seen))


@pytest.mark.parametrize(("activity", "since", "due"), [("Idle", 100, 1), ("Idle", 990, 0), ("Busy", 100, 0)])
def test_an_idle_claim_that_only_the_collector_knows(activity, since, due):
    row = SlotRow("ep9", "slot1", "Claimed", activity, since, owner="bob@x", from_collector=True)
    said = "slot1@ep9 has been Claimed/Idle for 15m00s, claimed by bob (from condor_status)"
    assert [finding.summary.startswith(said) for finding in live(slots=[row])] == [True] * due


@pytest.mark.parametrize(("role", "due"), [("leaked", 1), ("job", 0)])
def test_a_leaked_process(role, due):
    found = live(processes=[Process("ep1", 81, 1, "alice", "S", 5, 0, 2048, "sleep 9", role=role, job="ap1#1.0")])
    said = "1 process on ep1 outlived job ap1#1.0 and holds 2.0K: sleep 9 (pid 81)."
    assert [(finding.kind, finding.summary) for finding in found] == [("leaked-process", said)] * due


def test_the_advice_ends_every_leaked_process():
    leaked = [Process("ep1", pid, 1, "alice", "S", 5, 0, 2048, "sleep 9", role="leaked") for pid in (81, 82, 83)]
    assert "If they are not wanted, run `kill 81 82 83` there as root." in live(processes=leaked)[0].advice


def test_a_zone_is_fitted_from_reused_shadows_where_there_is_no_shadowlog(tmp_path):
    numbers = range(1, 4)
    sched = "\n".join(f"{n * 40} Shadow pid 410 switching to job 1.{n}." for n in numbers)
    starts = "\n".join(f"{32400 + n * 40} slot1: Remote job ID is 1.{n}" for n in numbers)
    jobs = read(tmp_path, {"ap1/SchedLog": log(sched), "ep1/StartLog": log(starts)}).jobs
    assert [[(attempt.shadow_pid, attempt.slot) for attempt in job.attempts] for job in jobs] == [[(410, "slot1")]] * 3


def test_runs_seconds_apart_go_to_the_shadow_that_began_nearest(tmp_path):
    sched = f"""
        03/04/25 10:00:00.600 Started shadow for job 1.0 on slot1@ep1 {EP} for alice, (shadow pid = 410)
        03/04/25 10:00:05.000 Shadow pid 410 for job 1.0 exited with status 107
        03/04/25 10:00:05.200 Started shadow for job 1.0 on slot1@ep1 {EP} for alice, (shadow pid = 411)"""
    starts = "0 slot1_1: Remote job ID is 1.0\n5 slot1_2: Remote job ID is 1.0"
    (job,) = read(tmp_path, {"ap1/SchedLog": log(sched), "ep1/StartLog": log(starts)}).jobs
    assert [(attempt.shadow_pid, attempt.slot) for attempt in job.attempts] == [(410, "slot1_1"), (411, "slot1_2")]
