"""A DAG in the views of a user and of the pool."""

import pytest

from tests.dag.helpers import dagman_ad
from tests.diagnose.helpers import kinds, only
from tests.support.events import event, ran, submitted
from tests.support.logs import read


def ended_dag(ap, status, failed):
    node = ap.ad("8.0", 4, ExitCode=3, DAGManJobId=7, DAGNodeName="fit")
    counts = {"DAG_NodesTotal": 1, "DAG_NodesDone": 1 - failed, "DAG_NodesFailed": failed}
    ap.answer("condor_history", dagman_ad(ap, 4, ExitCode=status, **counts) + node)


@pytest.mark.parametrize(("failed", "severity"), [(0, "info"), (1, "warning")])
def test_a_failure_is_a_note_if_its_dag_ended_with_no_failed_node(ap, failed, severity):
    ended_dag(ap, 0, failed)
    finding = only(ap.read(user="ada").findings, "job-failed")
    assert (finding.severity, "Fix" in finding.advice) == (severity, bool(failed))


def test_the_pool_asks_whose_nodes_failed_once_a_dag_has_ended(ap):
    ended_dag(ap, 0, 0)
    ap.behave("condor_history", 'case "$*" in *"DAGManJobId >= 7"*) ;; *) exit 0;; esac')
    ap.logs.say("ap1/ShadowLog", 10, "Initializing a VANILLA shadow for job 8.0")
    ap.logs.say("ap1/ShadowLog", 920, "(8.0) (41): Job 8.0 terminated: exited with status 3")
    ap.logs.say("ap1/SchedLog", 920, "scheduler universe job (7.0) pid 40 exited with code 0")
    assert only(ap.read().findings, "job-failed").severity == "info"


@pytest.mark.parametrize(("status", "severity"), [(0, "info"), (1, "warning")])
def test_a_post_script_that_succeeds_forgives_its_job(tmp_path, status, severity):
    ending = "Job terminated.\n\t(1) Normal termination (return value 3)"
    script = f"POST Script terminated.\n\t(1) Normal termination (return value {status})\n    DAG Node: fit"
    log = submitted("8.0") + event(1, "8.0", 5, "Job executing on host: <192.0.2.1:9618>")
    log += event(5, "8.0", 60, ending) + event(16, "8.0", 65, script)
    assert only(read(tmp_path, {"x.log": log}).findings, "job-failed").severity == severity


def test_a_users_failed_dagman_job_is_told_as_a_dag(ap):
    ended_dag(ap, 1, 1)
    found = [finding for finding in ap.read(user="ada").findings if finding.jobs == ["ap1#7.0"]]
    assert kinds(found) == ["dag-failed"] and found[0].summary == "DAG run.dag failed in 1 node: fit."


@pytest.mark.parametrize(
    ("reported", "later", "how"),
    [
        (0, "9.0|7|0|{end}|fit", "succeeded when DAGMan retried it"),
        (0, "9.0|7|0|{end}|plot", ""),
        (0, "9.0|7|0|{end}|fit\n9.1|7|1|{end}|fit", ""),
        (100, "", "runs on with no failed node"),
        (5, "", ""),
        (100, "9.0|7|3|{end}|fit", ""),
    ],
)
def test_a_failure_is_a_note_while_its_dag_runs_if_the_schedd_shows_it_forgiven(ap, reported, later, how):
    end = ap.began + 920
    ap.logs.say("ap1/ShadowLog", 10, "Initializing a VANILLA shadow for job 8.0")
    ap.logs.say("ap1/ShadowLog", 920, "(8.0) (41): Job 8.0 terminated: exited with status 3")
    rows = f"8.0|7|3|{end}|fit\n{later.format(end=end)}".replace("|", "\t")
    ap.behave("condor_q", f'case "$*" in *DAG_NodesPostrun\\ ==*) printf "7\t{reported and end + reported}";; esac')
    ap.behave("condor_history", f'case "$*" in *-af:t*DAGNodeName*) echo "{rows}";; esac')
    finding = only(ap.read().findings, "job-failed")
    assert finding.severity == ("info" if how else "warning") and how in finding.summary


@pytest.mark.parametrize(("reported", "post", "state"), [(500, 0, "done"), (500, 1, "running"), (25, 0, "failed")])
def test_a_running_dag_without_its_log_goes_by_the_counts_in_its_ad(ap, reported, post, state):
    counts = {"DAG_NodesFailed": 0, "DAG_NodesPostrun": post, "DAG_AdUpdateTime": ap.began + reported}
    ap.answer("condor_q", dagman_ad(ap, 2, **counts))
    ap.answer("condor_history", ap.ad("8.0", 4, ExitCode=3, DAGManJobId=7, DAGNodeName="fit"))
    snapshot = ap.read("7.0")
    assert [node.state for node in snapshot.dag.nodes] == [state]
    assert any("whether a POST script forgave" in each.summary for each in snapshot.findings) == (state == "failed")


def test_a_post_script_counts_though_the_job_s_own_log_is_the_fuller(tmp_path):
    own = ran("8.0", 3) + event(6, "8.0", 606, "Image size of job updated: 1") * 2
    script = event(16, "8.0", 610, "POST Script terminated.\n\t(1) Normal termination (return value 0)")
    files = {"x.log": own, "x.dag.nodes.log": ran("8.0", 3) + script}
    assert "POST script forgave" in only(read(tmp_path, files).findings, "job-failed").summary
