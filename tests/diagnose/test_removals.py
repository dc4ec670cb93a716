"""What is said of a job that was removed while something held it up."""

import pytest

from tests.diagnose.helpers import event, findings, only, sched, shadow

BEGUN = event(0, 0, "Job submitted from host: <192.0.2.1:9618>") + event(40, 1, "Started transferring input files")
REMOVED = event(9, 700, "Job was aborted.\nvia condor_rm (by user ada)")
TOLD_TO_STOP = shadow("699 Requesting graceful removal of job.")


@pytest.mark.parametrize("has_ended", [True, False])
def test_a_job_that_was_removed_in_a_transfer(tmp_path, has_ended):
    finished = event(40, 690, "Finished transferring input files") * has_ended
    found = findings(tmp_path, "1.0", events=BEGUN + finished + REMOVED, shadow=TOLD_TO_STOP)
    finding = only(found, "slow-transfer")
    assert ("most of its time" if has_ended else "had not ended when it was removed") in finding.summary
    assert ("submit again" in finding.advice) != has_ended
    assert ("nothing failed" in only(found, "removed").advice) == has_ended


@pytest.mark.parametrize("has_events", [True, False])
def test_a_shadow_that_a_forced_removal_killed(tmp_path, has_events):
    died = sched("700 Shadow pid 410 died with signal 9 (Killed)")
    found = findings(tmp_path, "1.0", events=(BEGUN + REMOVED) * has_events, sched=died, shadow=TOLD_TO_STOP)
    deaths = [finding for finding in found if finding.kind == "shadow-died"]
    assert ["-forcex" in finding.advice for finding in deaths] == ([] if has_events else [True])
