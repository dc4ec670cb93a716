"""A DAG on a live access point: its own files are read where its ad says, and few queries are made."""

import gzip
import os

import pytest

from condortop.core.bundle.save import Bundle
from condortop.core.views.choice import scope_of
from tests.dag.helpers import DagmanLog, dagman_ad, opened, states, summaries
from tests.support.logs import grow, write


def node_ad(ap, job, node, status, **more):
    return ap.ad(job, status, DAGManJobId=7, DAGNodeName=node, **more)


@pytest.fixture
def failed(ap):
    log = DagmanLog(ap.began).start(7, 3).run("fetch").run("fit", 1).exit(1)
    write(ap.folder, log.files("fetch", "fit", "report"))
    nodes = node_ad(ap, "101.0", "fetch", 4, ExitCode=0) + node_ad(ap, "102.0", "fit", 4, ExitCode=1)
    ap.answer("condor_history", dagman_ad(ap, 4, ExitCode=1) + nodes)
    ap.error_file("102.0", "KeyError: 'mass'\n")
    return ap


@pytest.mark.parametrize("job", ["7", "7.0"])
def test_a_failed_node_has_the_line_of_its_error_file(failed, job):
    snapshot = failed.read(job)
    assert states(snapshot) == {"fit": "failed", "report": "never-run", "fetch": "done"}
    (summary,) = summaries(snapshot)
    assert summary.startswith("Node fit failed.") and summary.endswith("KeyError: 'mass'.")


def test_a_log_that_is_no_regular_file_is_named_and_the_ads_stand_in(failed):
    os.remove(failed.folder / "run.dag.dagman.out")
    os.mkfifo(failed.folder / "run.dag.dagman.out")
    snapshot = failed.read("7.0")
    assert states(snapshot) == {"fit": "failed", "fetch": "done"} and "KeyError" in summaries(snapshot)[0]
    assert any("run.dag.dagman.out: it is not a regular file" in each.why for each in snapshot.unchecked)
    assert snapshot.headline.endswith(" (stale).") and snapshot.json_fields()["counts_stale"]


def test_the_log_and_included_files_are_read_where_the_options_put_them(ap):
    log = DagmanLog(ap.began).say(
        "** condor_scheduniv_exec.7.0 (CONDOR_DAGMAN) STARTING UP", "DAG Input file is w/x.dag"
    )
    log.say("PRE Script of node a failed with status 5").exit(1)
    files = {"w/x.dag": "JOB a a.sub\nINCLUDE more.dag\n", "w/more.dag": "JOB b b.sub\n"}
    write(ap.folder, files | {"my logs/x.dag.dagman.out": "".join(log.lines)})
    arguments = "-f -l . -Dag w/x.dag -UseDagDir -outfile_dir my' 'logs -AutoRescue 1 -force"
    ad = ap.ad("7.0", 4, JobUniverse=7, Cmd="condor_dagman", Err="w/x.dag.lib.err", ExitCode=1, Arguments=arguments)
    ap.answer("condor_history", ad)
    snapshot = ap.read("7.0")
    assert states(snapshot) == {"a": "failed", "b": "never-run"}
    assert (
        f"`condor_submit_dag -usedagdir -outfile_dir 'my logs' w/x.dag` in {ap.folder}" in snapshot.findings[0].advice
    )


def test_without_its_log_the_cause_of_a_dag_is_not_made_up(ap):
    ap.answer("condor_history", dagman_ad(ap, 4, ExitCode=1, DAG_NodesTotal=3, DAG_NodesDone=0, DAG_NodesFailed=1))
    snapshot = ap.read("7.0")
    assert snapshot.headline == "Failed. 3 nodes: 1 failed, 2 never run (stale)."
    assert summaries(snapshot)[0].endswith("The cause is unknown, as DAGMan's log was not read.")


@pytest.mark.parametrize(("status", "state"), [(1, "idle"), (2, "running"), (5, "held")])
def test_a_node_is_shown_as_its_job_stands(ap, status, state):
    ap.answer("condor_q", dagman_ad(ap, 2) + node_ad(ap, "101.0", "a", status))
    snapshot = ap.read("7.0")
    assert [row.state for row in snapshot.rows] == [state] and f"1 node: 1 {state}" in snapshot.headline
    assert states(snapshot) == {"a": "running"}


def test_without_its_log_a_tolerated_job_fails_no_node(ap):
    counts = {"DAG_NodesTotal": 1, "DAG_NodesDone": 1, "DAG_NodesFailed": 0}
    ap.answer("condor_history", dagman_ad(ap, 4, ExitCode=0, **counts) + node_ad(ap, "101.0", "a", 4, ExitCode=1))
    assert ap.read("7.0").headline == "Succeeded. 1 node: 1 done (stale)."


@pytest.mark.parametrize(("status", "state"), [(1, "idle"), (5, "held")])
@pytest.mark.parametrize("has_begun", [False, True])
def test_a_dag_whose_dagman_job_does_not_run_is_not_running(ap, status, state, has_begun):
    if has_begun:
        write(ap.folder, DagmanLog(ap.began).start(7, 1).run("a").files("a"))
    ap.answer("condor_q", dagman_ad(ap, status))
    snapshot = ap.read("7.0")
    assert snapshot.headline.startswith(f"{state.title()}.")
    assert f"DAG run.dag is not running: its DAGMan job is {state}, so no node is started." in summaries(snapshot)


@pytest.mark.slow
def test_the_number_of_queries_does_not_grow_with_the_nodes(ap):
    def queries(size):
        names, log = [f"fit{n}" for n in range(size)], DagmanLog(ap.began).start(7, size)
        for name in names:
            log.run(name, 1)
        write(ap.folder, log.exit(1).files(*names) | {"calls": ""})
        nodes = (node_ad(ap, f"{101 + n}.0", name, 4, ExitCode=1) for n, name in enumerate(names))
        ap.answer("condor_history", dagman_ad(ap, 4, ExitCode=1) + "".join(nodes))
        assert ap.read("7.0").dag.tally["failed"] == size
        return len(ap.calls())

    assert queries(400) <= queries(40) <= 12


def test_it_follows_the_log_as_it_grows(ap):
    log = DagmanLog(ap.began).start(7, 2).submit("fetch")
    write(ap.folder, log.files("fetch", "fit"))
    ap.answer("condor_q", dagman_ad(ap, 2))
    session, seen = ap.session(follow=True), []

    def shows(headline):
        return lambda: bool(seen) and getattr(seen[-1], "headline", "") == headline

    try:
        session.open(scope_of(job="7.0"), seen.append)
        session.run(shows("Running. 2 nodes: 1 running, 1 waiting."))
        log.say("Node fetch job proc (101.0.0) completed successfully.").run("fit", 2)
        grow(ap.folder, log.files("fetch", "fit"))
        session.run(shows("Running. 2 nodes: 1 done, 1 failed."))
    finally:
        session.close()
    assert summaries(seen[-1])[0].startswith("Node fit failed.")


@pytest.mark.parametrize("anonymize", [False, True])
def test_its_bundle_opens_on_the_same_answer(failed, tmp_path, anonymize):
    bundle = Bundle(str(tmp_path / "b.tgz"), anonymize)
    snapshot = failed.read("7.0", prepare=bundle.watch)
    bundle.save(snapshot)
    again = opened(bundle.path, "7.0")
    assert states(again) == states(snapshot) and summaries(again)[0].endswith("KeyError: 'mass'.")


@pytest.mark.parametrize(
    ("added", "is_said"), [("", False), ("notification = never\n", False), ("+Key = SEKRET\n", True)]
)
@pytest.mark.slow
def test_the_advice_tells_of_appended_lines(failed, tmp_path, added, is_said):
    assert "-append" in failed.read("7.0").findings[0].advice
    write(failed.folder, {"run.dag.condor.sub": f'universe = scheduler\nenvironment = "A=b"\n{added}queue\n'})
    bundle = Bundle(str(tmp_path / "dag.tar.gz"), False)
    live = failed.read("7.0", prepare=bundle.watch)
    bundle.save(live)
    for snapshot in live, opened(failed.folder / "run.dag"), opened(tmp_path / "dag.tar.gz", "7.0"):
        assert "condor_submit_dag" in snapshot.findings[0].advice
        assert ("-append" in snapshot.findings[0].advice) == is_said
    assert b"SEKRET" not in gzip.decompress((tmp_path / "dag.tar.gz").read_bytes())
