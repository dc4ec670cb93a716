"""A job that uses no CPU, and one that is deferred on its slot."""

import pytest

from condortop.core.sources.demo import open_demo
from tests.running.conftest import changes
from tests.support.logs import snapshot_of
from tests.support.runs import NOON, Logs


@pytest.mark.parametrize(("second", "due"), [(89, []), (90, ["info"]), (3599, ["info"]), (3600, ["warning"])])
def test_it_is_a_note_first_and_a_warning_only_after_long(slot, second, due):
    slot.ps(second, 0.05)
    assert [finding.severity for finding in slot.findings(second)] == due


def test_it_names_the_cores_and_since_when(slot):
    slot.report(115, cpus=4, millicores=0)
    slot.ps(120, 0.05, "SS")
    finding = slot.finding(120)
    assert finding.summary == (
        "Job 7.0 holds 4 cores on slot1@ep1 and uses no CPU: idle for 2m00s, and its 2 processes are sleeping."
    )
    assert (finding.kind, finding.since) == ("job-stalled", NOON)


@pytest.mark.parametrize(
    ("state", "waits", "advice"),
    [("D", "in uninterruptible I/O", "mounts on ep1"), ("T", "stopped by a signal", "`kill -CONT 701`")],
)
def test_what_its_process_waits_in_decides_the_advice(slot, state, waits, advice):
    slot.ps(120, 0.05, state)
    finding = slot.finding(120)
    assert f"its process is {waits}" in finding.summary and advice in finding.advice


def test_a_job_that_uses_a_little_is_not_stalled(slot):
    slot.ps(200, 4)
    slot.ps(300, 6)
    assert slot.findings(300) == []


def test_a_job_that_stops_working_is_idle_from_then(slot):
    for second in range(10, 300, 10):
        slot.ps(second, min(second, 100))
    assert slot.finding(290).since == NOON + 100


def test_an_old_list_of_processes_says_nothing_of_now(slot):
    slot.ps(120)
    assert slot.findings(120) and slot.findings(500) == []


def test_a_job_that_sends_its_output_is_not_stalled(slot):
    slot.say("starter", 20, "Process exited, pid=701, status=0")
    slot.report(200, millicores=0)
    assert slot.findings(200) == []


@pytest.mark.parametrize(
    ("report", "millicores", "due"), [(100, 0, ["job-stalled"]), (100, 20, []), (100, None, []), (5, 0, [])]
)
def test_without_processes_a_settled_report_of_the_slot_tells(slot, report, millicores, due):
    slot.report(report, millicores=millicores)
    assert [finding.kind for finding in slot.findings(120)] == due


def test_a_job_that_worked_before_anyone_looked_stays_stalled(slot):
    slot.report(295, millicores=0)
    shown = []
    for second in range(300, 420, 2):
        slot.ps(second, 200)
        shown.append(bool(slot.findings(second)))
    assert all(shown)
    assert "idle for at least 1m58s" in slot.finding(418).summary


@pytest.mark.parametrize("witness", ["processes", "slot"])
@pytest.mark.parametrize(("pause", "due"), [(50, 0), (140, 2)])
def test_a_job_that_works_in_bursts_is_told_of_once_at_most(slot, witness, pause, due):
    shown, used = [], 0
    for second in range(10, 900, 10):
        works = second < 100 or second % (pause + 10) == 0
        used += 10 * works
        if witness == "slot":
            slot.report(second, millicores=1000 * works)
        else:
            slot.ps(second, used)
        shown.append(bool(slot.findings(second)))
    assert changes(shown) == due


def test_a_slot_that_goes_on_reporting_no_use_gives_a_warning(slot):
    for second in 100, 2000, 3700:
        slot.report(second, millicores=0)
        finding = slot.finding(second)
    assert finding.severity == "warning" and "idle for at least 1h00m" in finding.summary


def test_a_deferred_job_waits_until_its_time_and_is_not_stalled(slot):
    slot.logs = Logs()
    slot.say("starter", 0, "** condor_starter (CONDOR_STARTER) STARTING UP", "Job 7.0 deferred for 7200 seconds")
    slot.say("startd", 0, "Got activate_claim request from shadow (10.0.0.1)", "Remote job ID is 7.0")
    slot.say("sched", 0, "Started shadow for job 7.0 on slot1@ep1 <10.0.0.2:9618> for ada, (shadow pid = 400)")
    slot.report(590, millicores=0)
    finding = slot.finding(600)
    assert (finding.kind, finding.severity) == ("waiting", "info")
    assert "holds the slot until its `deferral_time`" in finding.summary and "in 1h50m" in finding.summary
    assert slot.findings(7201, "waiting") == []


@pytest.mark.slow
def test_the_demo_holds_a_stalled_job():
    (finding,) = snapshot_of(open_demo(), "ap1#22.0").findings
    assert finding.kind == "job-stalled" and "its 2 processes are sleeping" in finding.summary


def test_it_says_how_many_of_its_processes_are_stopped(slot):
    slot.ps(120, 0.05, "STS")
    assert slot.finding(120).summary.endswith("and 1 of its 3 processes is stopped by a signal.")


def test_a_limit_that_is_near_comes_before_it(slot):
    slot.report(115, millicores=0, memory_used=480)
    slot.ps(120, 0.05)
    assert [finding.kind for finding in slot.findings(120)] == ["over-used", "job-stalled"]


def test_jobs_are_one_note_whether_or_not_their_cores_are_known(slot):
    slot.logs.run("7.1", 0, slot="slot2", shadow=401, starter=800)
    slot.report(115, cpus=4, millicores=0)
    slot.uses.append(slot.uses[0]._replace(name="slot2@ep1.site.test", job=f"ap1.site.test#7.1#{NOON}", cpus=None))
    slot.job = "7"
    assert slot.finding(120).summary.startswith("2 jobs hold a slot each on ep1 and use no CPU")
