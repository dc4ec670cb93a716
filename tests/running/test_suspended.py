"""A job that is suspended, once or again and again."""

from tests.support.runs import NOON


def suspend(slot, at, until=None, by_policy=True):
    if by_policy:
        slot.say("startd", at, "State change: SUSPEND is TRUE")
    slot.say("startd", at, "Changing activity: Busy -> Suspended")
    slot.say("starter", at, "Suspending all jobs.")
    if until:
        slot.say("startd", until, "State change: CONTINUE is TRUE", "Changing activity: Suspended -> Busy")
        slot.say("starter", until, "Continuing all jobs.")


def test_it_counts_the_times_and_quotes_the_policy(slot):
    slot.policy = {"SUSPEND": "LoadAvg > 2", "CONTINUE": "LoadAvg < 1"}
    for at in 10, 30, 50:
        suspend(slot, at, at + 10)
    finding = slot.finding(70)
    assert finding.summary == (
        "Job 7.0 is suspended again and again on slot1@ep1: 3 times in 1m00s; "
        "SUSPEND is `LoadAvg > 2` and CONTINUE is `LoadAvg < 1`."
    )
    assert finding.since == NOON + 10 and "condor_continue" not in finding.advice


def test_two_suspensions_that_are_over_are_no_trouble(slot):
    suspend(slot, 10, 20)
    suspend(slot, 30, 40)
    assert slot.findings(50) == []


def test_it_is_told_between_suspensions_too_until_they_have_ceased(slot):
    for at in 10, 30, 50:
        suspend(slot, at, at + 10)
    suspend(slot, 70)
    assert "again and again" in slot.finding(75).summary
    slot.say("starter", 80, "Continuing all jobs.")
    assert "again and again" in slot.finding(679).summary
    assert slot.findings(681) == []


def test_a_job_that_a_person_suspended_is_not_also_stalled(slot):
    slot.policy = {"SUSPEND": "False", "CONTINUE": "True"}
    suspend(slot, 10, by_policy=False)
    slot.ps(310, states="T")
    finding = slot.finding(310)
    assert finding.summary == "Job 7.0 is suspended on slot1@ep1: for 5m00s so far."
    assert "someone ran condor_suspend" in finding.advice and "`condor_continue 7.0`" in finding.advice


def test_the_time_that_it_was_suspended_is_no_stall(slot):
    suspend(slot, 10, 4000)
    slot.ps(4001, 9)
    assert slot.findings(4001, "job-stalled") == []
    slot.ps(4100, 9)
    assert slot.finding(4100, "job-stalled").since == NOON + 4000
