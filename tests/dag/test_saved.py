"""A DAG's saved files: where its nodes stand, and why."""

import os
import shutil

import pytest

from condortop.core.export.document import document
from condortop.core.export.report import report
from condortop.core.views.dag import DagSnapshot
from condortop.parsers.user_input.filters import parse_filter
from tests.dag.helpers import DATA, DagmanLog, nodes_in_json, opened, states, summaries
from tests.support.events import ran
from tests.support.logs import read, write

each_version = pytest.mark.parametrize("version", ["23", "25"])


@each_version
@pytest.mark.parametrize("source", ["", "run.dag", "run.dag.dagman.out"])
def test_each_failed_node_has_its_own_cause(version, source):
    snapshot = opened(DATA / version / "dag-failed" / source)
    assert snapshot.headline == "Failed. 7 nodes: 2 done, 3 failed, 2 never run."
    job, pre, post = summaries(snapshot)
    assert job.startswith("Node align_chr2 failed 2 times. Job ") and "status 2 on slot1_" in job
    assert "Node align_chr3" in pre and "PRE script `exit.sh 37` exited with status 37" in pre
    assert "Node annotate" in post and "POST script `exit.sh 59` exited with status 59" in post
    assert {finding.kind for finding in snapshot.findings} == {"dag-failed"}
    assert "run.dag.rescue001, run `condor_submit_dag run.dag`" in snapshot.findings[0].advice


@pytest.mark.parametrize(("plain", "saved"), [("\n", "\r"), ("\n", "\x1b[0m\n\x1b[32m"), (" ", "\xa0")])
def test_a_dagman_out_gives_one_answer_however_it_was_saved(tmp_path, plain, saved):
    text = (DATA / "25/dag-failed/run.dag.dagman.out").read_text()
    write(tmp_path, {"a/run.dag.dagman.out": text, "b/run.dag.dagman.out": text.replace(plain, saved)})
    clean, other = opened(tmp_path / "a"), opened(tmp_path / "b")
    assert other.headline == clean.headline == "Failed. 7 nodes: 2 done, 3 failed, 2 never run."
    assert summaries(other) == summaries(clean)


@each_version
def test_json_gives_the_one_job_with_its_nodes(version):
    snapshot = opened(DATA / version / "dag-failed", "1")
    assert [(job["job"], job["state"]) for job in document(snapshot)["jobs"]] == [("1.0", "completed")]
    nodes = nodes_in_json(snapshot)
    assert {name: (node["state"], len(node["jobs"])) for name, node in nodes.items()} == {
        "fetch": ("done", 1),
        "align_chr1": ("done", 1),
        "align_chr2": ("failed", 2),
        "align_chr3": ("failed", 0),
        "annotate": ("failed", 1),
        "merge": ("never-run", 0),
        "report": ("never-run", 0),
    }


@each_version
def test_a_stalled_dag_is_running_and_names_what_it_waits_for(version):
    snapshot = opened(DATA / version / "dag-stalled")
    assert snapshot.jobs[0].state == "running"
    assert states(snapshot) == {"index": "running", "report": "waiting", "fetch": "done"}
    assert snapshot.findings[0].kind == "file-transfer-failed"
    assert summaries(snapshot)[0].startswith("The DAG waits for node index.") and "genome.fa" in summaries(snapshot)[0]


@each_version
def test_a_sub_dag_speaks_through_its_own_nodes(version):
    snapshot = opened(DATA / version / "dag-nested/run.dag")
    inner, typo = summaries(snapshot)
    assert inner.startswith("Node inner/align_chr2 failed.") and "status 2" in inner
    assert typo == "Node typo failed. Its job could not be submitted: Parse error in expression: RequestCpus = 1+."
    nodes = nodes_in_json(snapshot)
    assert nodes["part+trim"]["state"] == "done"
    assert [node["state"] for node in nodes["inner"]["nodes"]] == ["done", "failed", "never-run"]


@each_version
def test_a_node_that_an_abort_stopped_is_no_cause(version):
    findings = opened(DATA / version / "dag-aborted").findings
    assert findings[0].summary.startswith("Node qc failed.") and "ABORT-DAG-ON" in findings[0].summary
    assert [finding.severity for finding in findings if "slow" in finding.summary] == ["info"]


@each_version
def test_a_dag_that_does_not_parse_says_why(version):
    (summary,) = summaries(opened(DATA / version / "dag-unparsed"))
    assert "before any node ran" in summary and "fecth" in summary


@each_version
@pytest.mark.parametrize("only", ["run.dag.nodes.log", "run.dag.dagman.out"])
def test_a_nodes_job_knows_its_node_and_its_post_script(version, only, tmp_path):
    job_id = nodes_in_json(opened(DATA / version / "dag-failed"))["annotate"]["jobs"][0].rpartition("#")[2]
    snapshot = opened(shutil.copy(DATA / version / "dag-failed" / only, tmp_path), job_id)
    (job,) = document(snapshot)["jobs"]
    assert (job["node"], job["dag"]) == ("annotate", "1.0" if only.endswith(".out") else None)
    assert [attempt["exit_code"] for attempt in job["attempts"]] == [0]
    assert snapshot.findings[0].kind == "dag-failed" and "annotate exited with status 59" in summaries(snapshot)[0]


def test_a_script_that_is_missing_is_not_said_to_have_exited(tmp_path):
    log = DagmanLog().start(7, 1).run("a").say("Running POST script of Node a...")
    log.say('Create_Process: Cannot access specified executable "x.sh": errno = 2 (No such file or directory)')
    log.say("POST Script of node a failed with status 1").exit(1)
    (finding,) = read(tmp_path, log.files("a")).findings
    assert "POST script could not be started (No such file or directory)" in finding.summary


@pytest.mark.parametrize(("ready", "told"), [(2, True), (0, False)])
def test_ready_nodes_that_a_throttle_puts_off_are_told(tmp_path, ready, told):
    log = DagmanLog().start(7, 3).submit("a").say(f"    0  0  1  0  {ready}  {2 - ready}  0  0")
    log.say("Note: 3 total node deferrals because of node category throttles")
    (finding,) = read(tmp_path, log.files("a", "b", "c")).findings
    assert ("2 more nodes ready" in finding.summary and "category throttles" in finding.summary) == told


def test_a_healthy_dag_raises_no_alarm(tmp_path):
    log = DagmanLog().start(7, 3).run("a", 1).say("Retrying node a (retry #1 of 2)...").run("a").run("b", 5)
    log.say("Running POST script of Node b...", "POST Script of node b completed successfully.").submit("c")
    running = read(tmp_path / "running", log.files("a", "b", "c"))
    assert running.headline == "Running. 3 nodes: 2 done, 1 running."
    assert [(f.severity, f.summary) for f in running.findings] == [
        ("info", "The DAG waits for node c. Job 104.0 is running.")
    ]
    log.say("Node c job proc (104.0.0) completed successfully.").exit(0)
    done = read(tmp_path / "done", log.files("a", "b", "c"))
    assert (done.headline, done.findings) == ("Succeeded. 3 nodes: 3 done.", [])


@pytest.mark.parametrize("rescue_file", [{}, {"run.dag.rescue001": "# made by DAGMan\nDONE a\n"}])
def test_a_rescue_run_keeps_what_was_done(tmp_path, rescue_file):
    log = DagmanLog().start(7, 3).run("a").run("b", 1).exit(1)
    log.start(9, 3).say("USING RESCUE DAG run.dag.rescue001").run("b").run("c", 4).exit(1)
    files = log.files("a", "b", "c") | rescue_file
    assert states(read(tmp_path, files)) == {"a": "done", "b": "done", "c": "failed"}
    assert states(read(tmp_path, files, "7.0")) == {"a": "done", "b": "failed", "c": "never-run"}


def test_without_its_input_file_dagmans_own_counts_stand(tmp_path):
    log = DagmanLog().start(7, 9).run("a", 1).say("    3       0        0       0       0          0        1        5")
    snapshot = read(tmp_path, {"run.dag.dagman.out": log.exit(1).files()["run.dag.dagman.out"]})
    assert snapshot.headline == "Failed. 9 nodes: 3 done, 1 failed, 5 never run."


def test_a_removed_dag_blames_no_node(tmp_path):
    snapshot = read(tmp_path, DagmanLog().start(7, 1).submit("a").say("Received SIGUSR1").exit(2).files("a"))
    assert snapshot.jobs[0].state == "removed"
    assert [(finding.kind, finding.severity) for finding in snapshot.findings] == [
        ("removed", "warning"),
        ("removed", "info"),
    ]


def test_many_nodes_with_one_cause_are_one_finding_and_the_report_is_short(tmp_path):
    names, log = [f"fit{n}" for n in range(300)], DagmanLog().start(7, 300)
    for number, name in enumerate(names):
        log.run(name, 3 if number % 2 else 0)
    snapshot = read(tmp_path, log.exit(1).files(*names))
    assert [(finding.count, len(finding.jobs)) for finding in snapshot.findings] == [(150, 150)]
    assert summaries(snapshot)[0].startswith("150 nodes (fit1, fit3, fit5 and 147 more) failed")
    assert len("\n".join(report(snapshot)).splitlines()) <= 100


def test_a_filter_keeps_nodes_by_name_or_state():
    def kept(text):
        return list(states(opened(DATA / "25/dag-failed", terms=parse_filter(text))))

    assert kept("state:never-run") == ["merge", "report"]
    assert kept("chr3") == ["align_chr3"]


def test_beside_other_logs_a_failed_dag_is_one_of_the_pools_problems(tmp_path):
    write(tmp_path, {"SchedLog": "12/26/26 08:45:45 (pid:900) ** PID = 900\n"})
    snapshot = opened(shutil.copytree(DATA / "25/dag-failed", tmp_path, dirs_exist_ok=True))
    assert not isinstance(snapshot, DagSnapshot)
    assert "DAG run.dag failed in 3 nodes: align_chr2, align_chr3 and annotate." in summaries(snapshot)


def test_a_dag_file_leads_to_nothing_outside_its_folder_and_may_splice_itself(tmp_path):
    files = DagmanLog().start(7, 1).run("a", 1).exit(1).files("a")
    files["run.dag"] += "SPLICE out ../other.dag\nSPLICE self run.dag\nSPLICE pipe pipe.dag\nVARS a token=hunter2\n"
    write(tmp_path, {"other.dag": "JOB private node.sub\n"} | {f"dag/{name}": text for name, text in files.items()})
    os.mkfifo(tmp_path / "dag/pipe.dag")
    snapshot = opened(tmp_path / "dag/run.dag")
    assert states(snapshot) == {"a": "failed"} and "hunter2" not in str(document(snapshot))


def test_a_dag_does_not_hide_the_other_jobs_of_its_folder(tmp_path):
    shutil.copytree(DATA / "25/dag-failed", tmp_path, dirs_exist_ok=True)
    write(tmp_path, {"other.log": ran("900.0", 3)})
    snapshot = opened(tmp_path)
    assert "dag-failed" in {finding.kind for finding in snapshot.findings}
    assert any("900.0 exited with status 3" in summary for summary in summaries(snapshot))
    assert sum("POST script" in summary for summary in summaries(snapshot)) == 1
    assert isinstance(opened(tmp_path / "run.dag"), DagSnapshot)
