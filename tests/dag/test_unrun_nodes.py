"""Nodes that did not run, though none failed."""

import pytest

from tests.dag.helpers import DagmanLog, opened, states
from tests.support.logs import write


def read(folder, log):
    write(folder, log.files("a", "b", "c"))
    return opened(folder / "run.dag.dagman.out")


def test_the_nodes_of_a_cycle_did_not_fail(tmp_path):
    log = DagmanLog().start(7, 3).run("a").say("... ERROR: a cycle exists in the dag, please check input")
    snapshot = read(tmp_path, log.say(*(f"      Node Name: {name}" for name in "abc")).exit(1))
    assert states(snapshot) == {"a": "done", "b": "never-run", "c": "never-run"}
    (finding,) = snapshot.findings
    assert finding.summary.endswith("form a cycle, among the nodes that never ran: b and c.")


@pytest.mark.parametrize(("reruns", "told"), [("bc", True), ("abc", False)])
def test_a_success_names_what_its_rescue_file_skipped(tmp_path, reruns, told):
    log = DagmanLog().start(7, 3).run("a").run("b", 1).exit(1).start(8, 3).say("USING RESCUE DAG run.dag.rescue001")
    for node in reruns:
        log.run(node)
    findings = read(tmp_path, log.exit(0)).findings
    assert [each.summary.endswith("what was done before: a.") for each in findings] == [True] * told
