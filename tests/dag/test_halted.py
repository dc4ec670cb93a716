"""On HTCondor 25, a halt file shows only in the DAG's status."""

from tests.dag.helpers import DagmanLog, opened
from tests.support.logs import write

HALTED = "DAG status: 6 (DAG_STATUS_HALTED)"


def findings(folder, log):
    write(folder, log.files("a", "b"))
    return opened(folder / "run.dag.dagman.out").findings


def test_a_dag_that_ended_for_a_halt_says_so(tmp_path):
    (finding,) = findings(tmp_path, DagmanLog().start(7, 2).run("a").say(HALTED).exit(1))
    assert "stopped because it was halted" in finding.summary


def test_a_halt_file_must_go_before_the_dag_is_resumed(tmp_path):
    log = DagmanLog().start(7, 2).submit("a").say(HALTED)
    advice = "To let it go on, delete run.dag.halt if it exists, and run `htcondor dag resume 7`."
    assert advice in [finding.advice for finding in findings(tmp_path, log)]
    assert advice not in [finding.advice for finding in findings(tmp_path, log.say("Resuming DAG progress..."))]
