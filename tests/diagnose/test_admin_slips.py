"""Limits and slips of a site, which a job meets before it starts."""

import pytest

from tests.diagnose.helpers import EP, event, findings, kinds, only, starter

REFUSED = "NewProc(): MAX_JOBS_PER_OWNER exceeded for bio@site, submit failed.  Current total is 9.  Limit is 9."


def test_a_refused_submission_names_its_user_and_the_limit(tmp_path):
    finding = only(findings(tmp_path, sched=f"5 {REFUSED}"), "submit-refused")
    assert finding.summary.endswith("refused 1 submission of bio at MAX_JOBS_PER_OWNER, which is 9.")


def test_a_missing_execute_is_named(tmp_path):
    error = '2 ERROR "stat failed on /execute: No such file or directory" at line 1871 in file starter.cpp'
    finding = only(findings(tmp_path, starter=starter(error, spawned=False)), "starter-died")
    assert "`install -d -o condor -g condor /execute`" in finding.advice


@pytest.mark.parametrize(("users", "is_a_hole"), [(["ada"], False), (["ada", "bob"], True)])
def test_a_machine_that_lacks_one_account_is_no_black_hole(tmp_path, users, is_a_hole):
    events = ""
    for n in range(1, 23):
        at, job = 10 * n, f"{n:03}.000"
        events += event(1, at, "Job executing on host: <192.0.2.2:9618?alias=ep1>", job)
        reason = 'Error from slot1@ep1: Uid for "ada" not found in passwd file and SOFT_UID_DOMAIN is False'
        events += event(12, at + 1, f"Job was held.\n{reason}\nCode 23 Subcode 0", job)
    sched = "".join(
        f"{10 * n} Started shadow for job {n}.0 on slot1@ep1 {EP} for {users[n % len(users)]}, (shadow pid = {n})\n"
        for n in range(1, 23)
    )
    found = findings(tmp_path, sched=sched, events=events)
    assert "account-failed" in kinds(found) and ("black-hole" in kinds(found)) == is_a_hole
    assert not any("USER_JOB_WRAPPER" in finding.advice for finding in found)


@pytest.mark.parametrize(("start", "told"), [("QDate", True), ("JobCurrentStartDate", False)])
def test_a_time_limit_from_submission_is_said_to_count_the_wait(tmp_path, start, told):
    reason = f"The job attribute PeriodicRemove expression '(time() - {start}) > 25' evaluated to TRUE"
    finding = only(findings(tmp_path, events=event(9, 30, f"Job was aborted.\n{reason}")), "removed")
    assert ("wait in the queue counts too" in finding.advice) == told


@pytest.mark.parametrize(("last", "told"), [(0, True), (1, False)])
def test_a_failed_run_needs_no_fix_once_a_retry_has_succeeded(tmp_path, last, told):
    runs = "Job executing on host: <192.0.2.2:9618?alias=ep1>"
    again = "Job was evicted.\n(0) Job terminated and was requeued\n(1) Normal termination (return value 1)"
    events = event(1, 10, runs) + event(4, 20, again) + event(1, 30, runs)
    events += event(5, 40, f"Job terminated.\n(1) Normal termination (return value {last})")
    advice = only(findings(tmp_path, events=events), "job-failed").advice
    assert ("A later run succeeded" in advice, "Fix the program" in advice) == (told, not told)
