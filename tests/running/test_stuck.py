"""A job that was told to stop and keeps its slot."""

import pytest

from tests.support.runs import NOON


@pytest.fixture
def vacating(slot):
    slot.say("startd", 100, "Changing state and activity: Claimed/Busy -> Preempting/Vacating")
    slot.say("starter", 100, "Got SIGTERM. Performing graceful shutdown.", "ShutdownGraceful all jobs.")
    return slot


@pytest.mark.parametrize(("second", "due"), [(129, []), (130, ["info"]), (399, ["info"]), (400, ["warning"])])
def test_it_is_a_note_first_and_never_a_stall(vacating, second, due):
    vacating.ps(second)
    assert [(finding.kind, finding.severity) for finding in vacating.findings(second)] == [
        ("slot-stuck", severity) for severity in due
    ]


def test_it_names_the_limit_and_how_to_end_it(vacating):
    vacating.report(150, state="Preempting", activity="Vacating")
    finding = vacating.finding(160)
    assert finding.summary.startswith(
        "Job 7.0 is stuck in Vacating on slot1@ep1: for 1m00s so far; it has not exited on SIGTERM; "
        "the slot's MachineMaxVacateTime is 600, so it is killed by "
    )
    assert finding.since == NOON + 100 and "`condor_vacate -fast slot1@ep1.site.test`" in finding.advice


def test_a_job_that_has_exited_and_sends_its_files_is_not_stuck(vacating):
    vacating.say("starter", 105, "Process exited, pid=701, signal=15")
    vacating.report(150, state="Preempting", activity="Vacating")
    assert vacating.findings(160, "slot-stuck") == []


def test_a_log_that_ends_at_the_order_proves_nothing(vacating):
    assert vacating.findings(500, "slot-stuck") == []


def test_a_job_that_outlives_a_kill_is_a_warning_at_once(vacating):
    vacating.policy = {"KILLING_TIMEOUT": "30"}
    vacating.say("startd", 110, "Changing activity: Vacating -> Killing")
    vacating.say("starter", 110, "ShutdownFast all jobs.")
    vacating.report(145, state="Preempting", activity="Killing")
    vacating.ps(150, states="D")
    finding = vacating.finding(150)
    assert finding.severity == "warning" and "stuck in Killing" in finding.summary
    assert "as it is in uninterruptible I/O; KILLING_TIMEOUT is `30`" in finding.summary


def test_a_stopped_starter_is_named(slot):
    slot.say("startd", 100, "Changing state and activity: Claimed/Busy -> Preempting/Vacating")
    slot.ps(140, starter="T")
    finding = slot.finding(140)
    assert "its starter is stopped" in finding.summary and "`kill -CONT 700`" in finding.advice


@pytest.mark.parametrize("shadow_exits", [False, True])
def test_the_access_point_alone_shows_a_vacate_unless_the_schedd_only_shut_down(slot, shadow_exits):
    slot.say("shadow", 100, "Got SIGTERM. Performing graceful shutdown.")
    if shadow_exits:
        slot.say("shadow", 100, "**** condor_shadow (condor_SHADOW) pid 400 EXITING WITH STATUS 107")
    slot.report(150)
    found = slot.findings(160, "slot-stuck")
    assert ["told to vacate, but has not stopped" in finding.summary for finding in found] == [True] * (
        not shadow_exits
    )
