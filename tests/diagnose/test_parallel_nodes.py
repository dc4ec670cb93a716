"""HTCondor takes node 0's status as a parallel job's result."""

import pytest

from condortop.core.summary.tally import standing
from tests.correlate.test_attempts import parallel_job
from tests.diagnose.helpers import event, findings, only
from tests.support.logs import diagnosed

OK, FAILED, KILLED = (
    "(1) Normal termination (return value 0)",
    "(1) Normal termination (return value 7)",
    "(0) Abnormal termination (signal 9)",
)


def events(*endings):
    text = event(14, 1, "Node 1 executing on host: <192.0.2.2:9618>\nSlotName: slot4@ep1.site.test")
    text += event(1, 1, "Job executing on host: MPI_job")
    text += "".join(event(15, at, f"Node {node} terminated.\n{how}") for at, (node, how) in enumerate(endings, 5))
    return text + event(5, 9, f"Job terminated.\n{OK}")


@pytest.mark.parametrize(
    ("endings", "said"),
    [
        ([(1, FAILED), (0, OK)], "exited with status 7"),
        ([(0, OK), (1, FAILED)], "exited with status 7"),
        ([(1, KILLED), (0, OK)], "died of"),
    ],
)
def test_a_node_that_failed_is_named(tmp_path, endings, said):
    assert (
        f"node 1 on slot4@ep1 {said}" in only(findings(tmp_path, "1.0", events=events(*endings)), "job-failed").summary
    )


@pytest.mark.parametrize("endings", [[(1, OK), (0, OK)], [(0, OK), (1, KILLED)]], ids=["all well", "shut down"])
def test_a_node_that_succeeded_or_was_ended_after_node_0_is_not(tmp_path, endings):
    assert findings(tmp_path, "1.0", events=events(*endings)) == []


def test_without_an_event_log_the_starters_tell(tmp_path):
    summary = only(diagnosed(tmp_path, parallel_job(), "1.0").findings, "job-failed").summary
    assert "slot2@ep1 exited with status 2" in summary and "slot1@ep2 exited with status 2" in summary


@pytest.mark.parametrize(("how", "stands"), [(FAILED, "failed"), (OK, "succeeded")])
def test_the_tally_agrees_with_the_finding(tmp_path, how, stands):
    (job,) = diagnosed(tmp_path, {"ap1/job.log": events((1, how), (0, OK))}, "1.0").jobs
    assert standing(job) == stands
