"""Which nodes failed is held against DAGMan's own count, and nothing is said of a node that its log does not show."""

import json

import pytest

from condortop.core.export.document import document
from tests.dag.helpers import DATA, DagmanLog, opened, states, summaries
from tests.support.logs import read, write


def counts(done=0, queued=0, post=0, failed=0):
    return f"{done:5}       0 {queued:8} {post:7}       0          0 {failed:8}        0"


def failed_nodes(snapshot):
    return sorted(name for name, state in states(snapshot).items() if state == "failed")


def test_join_noop_service_and_premarked_nodes_have_not_failed():
    snapshot = opened(DATA / "25/dag-every-kind")
    assert snapshot.headline == "Succeeded. 9 nodes: 6 done, 2 failed, 1 never run."
    done = dict.fromkeys(["a", "b", "c", "D", "here", "fin"], "done")
    assert states(snapshot) == done | {"inline": "failed", "noopfail": "failed", "last": "never-run"}
    assert {finding.severity for finding in snapshot.findings} == {"warning"}
    assert "job had succeeded" not in " ".join(summaries(snapshot))


def test_a_dag_that_succeeded_has_no_failed_node():
    snapshot = opened(DATA / "25/dag-tolerant")
    assert states(snapshot) == {"a": "done", "b": "done"}
    assert [(f.severity, "service node broken" in f.summary) for f in snapshot.findings] == [("warning", True)]


def test_tolerated_jobs_are_no_cause_of_a_later_failure():
    snapshot = opened(DATA / "25/dag-tolerant-failed")
    assert failed_nodes(snapshot) == ["p"]
    assert summaries(snapshot)[0].endswith("exited with status 2, though the job had succeeded.")


@pytest.mark.parametrize(
    "folder", sorted(DATA.glob("*/dag-*")), ids=lambda folder: f"{folder.parent.name}/{folder.name}"
)
def test_at_each_of_dagmans_tables_as_many_nodes_have_failed_as_it_says(folder, tmp_path):
    log = max(folder.rglob("*.dagman.out"), key=lambda path: path.name)
    lines = log.read_text().splitlines(keepends=True)
    for number, line in enumerate(lines):
        row = line.split()[2:]
        if "Aborting DAG" in line or "SIGUSR1" in line:
            break
        if len(row) == 8 and "".join(row).isdigit():
            snapshot = read(tmp_path / str(number), {log.name: "".join(lines[: number + 1])})
            done = snapshot.dag.tally["done"] + snapshot.dag.joins["done"]
            assert (len(failed_nodes(snapshot)), done) == (int(row[6]), int(row[0])), line


def test_a_node_whose_post_script_has_to_wait_is_still_running(tmp_path):
    log = DagmanLog().start(7, 2).run("a").run("b", 1).say(counts(done=1, post=1))
    assert states(read(tmp_path, log.files("a", "b"))) == {"a": "done", "b": "running"}


def test_the_list_of_failed_nodes_settles_what_the_count_cannot(tmp_path):
    log = DagmanLog().start(7, 2).run("a", 1).run("b", 1).say(counts(done=1, failed=1))
    log.say("ERROR: the following job(s) failed:", "      Node Name: b", "-" * 39 + "\t<END>").exit(1)
    assert states(read(tmp_path, log.files("a", "b"))) == {"a": "done", "b": "failed"}


def test_a_provisioner_fails_only_by_itself(tmp_path):
    assert "before giving DAGMan the go ahead" in summaries(opened(DATA / "25/dag-provisioner-failed"))[0]
    log = DagmanLog().start(7, 2).say("Starting provisioner node...").submit("p").run("a", 1).exit(1)
    assert failed_nodes(read(tmp_path, log.files("a"))) == ["a"]


@pytest.mark.parametrize(
    ("error", "ending"),
    [
        ("Job exited with status 139 and POST Script failed with status 4", ", after the job exited with status 139."),
        (
            "Job died on signal 9 and POST Script failed with status 4",
            ", after the job was killed by signal 9 (SIGKILL).",
        ),
        ("Job failed due to DAGMAN error 0 and POST Script failed with status 4", ", though the job had succeeded."),
        ("Job failed due to DAGMAN error -1002 and POST Script failed with status 4", "."),
        ("POST script failed with status 4", "."),
    ],
)
def test_an_excerpt_says_of_the_job_only_what_it_shows(tmp_path, error, ending):
    log = DagmanLog().say("POST Script of node fit failed with status 4", "ERROR: the following job(s) failed:")
    log.say("      Node Name: fit", f"          Error: {error}", " HTCondor Job ID: (31.0.0)")
    (summary,) = summaries(read(tmp_path, log.files()))
    assert summary == f"Node fit failed. Its POST script exited with status 4{ending}"


def test_a_dagman_that_was_held_has_not_failed():
    snapshot = opened(DATA / "25/dag-held")
    assert snapshot.dag.state == "idle" and failed_nodes(snapshot) == []
    assert "error" not in {finding.severity for finding in snapshot.findings}


def test_the_command_to_resume_keeps_the_options_but_not_force():
    advice = opened(DATA / "25/dag-options").findings[0].advice
    assert (
        "`condor_submit_dag -maxidle 9 -maxjobs 3 -AlwaysRunPost -priority 4 -notification never -usedagdir "
        "-outfile_dir 'o ut' -include_env FOO -config /home/astro/d/opts/my.conf -batch-name 'it'\"'\"'s mine' "
        "'w x/x.dag'`"
    ) in advice
    assert "If you gave it -insert_env" in advice and "A=b" not in advice


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("JOB \\\n# why\n  b b.sub\n", {"b": "never-run"}),
        ("JOB b {\n node = a\n JOB c = 1\n} DONE\nJOB d d.sub\n", {"b": "done", "d": "never-run"}),
        ("SUBMIT-DESCRIPTION s @=end\n}\njob = fit\n@end\njob b s\n", {"b": "never-run"}),
        (
            "JOB b b.sub DONE NOOP\nJOB c c.sub DIR done\nDONE d\nJOB d d.sub\n",
            {"b": "done", "c": "never-run", "d": "done"},
        ),
        ('INCLUDE "more nodes.dag"\r\nSERVICE s s.sub\r\n', {"more": "never-run"}),
    ],
)
def test_the_syntax_of_a_dag_file(tmp_path, text, expected):
    files = DagmanLog().start(7, 1 + len(expected)).run("a", 1).exit(1).files("a")
    files["run.dag"] += text
    write(tmp_path, files | {"more nodes.dag": "JOB more more.sub\n"})
    assert states(opened(tmp_path / "run.dag")) == {"a": "failed"} | expected


@pytest.mark.parametrize("command", ["INCLUDE f{0}.dag", "SPLICE s{0} f{0}.dag"])
def test_files_that_name_each_other_get_an_answer(tmp_path, command):
    commands = "".join(command.format(number) + "\n" for number in range(14))
    files = DagmanLog().start(7, 1).run("a", 1).exit(1).files("a") | {f"f{n}.dag": commands for n in range(14)}
    files["run.dag"] += commands
    assert states(read(tmp_path, files)) == {"a": "failed"}


def test_sub_dags_are_shown_to_a_depth_and_the_rest_is_named(tmp_path):
    for depth in range(104):
        log = DagmanLog(1_798_000_000 + depth).start(depth + 1, 1)
        log.next_cluster = depth + 1
        (tmp_path / f"f{depth}.dag.dagman.out").write_text("".join(log.run("next", 1).exit(1).lines))
    snapshot = opened(tmp_path)
    assert snapshot.dag.id == "1.0" and len(snapshot.rows) == 101 and json.dumps(document(snapshot), indent=1)
    assert "f101.dag.dagman.out" in snapshot.findings[0].advice


@pytest.mark.parametrize(("more", "nodes"), [("", "4 nodes"), ("SPLICE s unread.dag\n", "5 nodes")])
def test_a_join_node_that_never_ran_is_not_counted(tmp_path, more, nodes):
    files = DagmanLog().start(7, 5).run("a").run("b", 1).exit(1).files(*"abcd")
    files["run.dag"] += "PARENT a b CHILD c d\n" + more
    assert nodes in read(tmp_path, files).headline
