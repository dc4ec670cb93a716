import json
import os
import subprocess

import pytest

from tests.support.command import COMMAND, answer, condortop
from tests.support.logs import grow, write
from tests.support.runs import Logs


@pytest.mark.parametrize(
    ("selector", "jobs"),
    [("12.0", ["12.0"]), ("12", ["12.0", "12.1"]), ("012.001.000", ["12.1"]), ("ap1.site.test#12.0#17", ["12.0"])],
)
def test_each_way_to_name_a_job(folder, selector, jobs):
    document = answer(folder, "--job", selector)
    assert [job["job"] for job in document["jobs"]] == jobs
    assert all(line["why"] and line["time"] for job in document["jobs"] for line in job["lines"])


def test_the_document_has_the_promised_keys(folder):
    document = answer(folder, "--job", "12.0")
    (job,), (finding,) = document["jobs"], document["findings"]
    assert document["schema"] == 1 and document["sources"][0] == {"name": "ap1", "status": "ok", "error": None}
    assert {"host": "ep1", "slot": "slot1", "outcome": "exited", "exit_code": 3}.items() <= job["attempts"][0].items()
    assert set(job["lines"][0]) == {"time", "host", "log", "file", "text", "why"}
    assert (finding["kind"], finding["jobs"]) == ("job-failed", ["ap1#12.0"])
    assert "lines" not in answer(folder)["jobs"][0]
    assert {line["log"] for line in answer(folder, "--slot", "slot1@ep1")["lines"]} == {"StartLog", "StarterLog"}


@pytest.mark.parametrize("view", [("--job", "12.0"), ("--slot", "slot1@ep1"), ()])
def test_text_names_the_cause_and_holds_no_escape_or_secret(folder, view):
    text = condortop(folder, *view).stdout
    assert "exited with status 3" in text and "\x1b" not in text and "abcdef" not in text


@pytest.mark.parametrize(
    ("args", "status", "said"),
    [
        (["--job", "99.0"], 1, "none of the logs"),
        (["--job", "ap9#12.0"], 1, "none of the logs"),
        (["--job", "12.0", "--since", "1h"], 1, "without --since"),
        (["--slot", "slot7@ep1"], 1, "ep1 has slot1"),
        (["--job", "twelve"], 2, "try 12.0"),
        (["--job", ""], 2, "try 12.0"),
        (["--slot", "ep1@"], 2, "try slot1@ep1"),
        (["--since", "teatime"], 2, "try 90m"),
        (["--since", "1h", "--until", "2h"], 2, "swap"),
        (["--filter", "exit:none"], 2, "expected a number"),
        (["./absent"], 2, "no file or folder"),
        (["-f", "absent"], 2, "cannot read the host list"),
        (["-F", "absent"], 2, "cannot read the ssh_config"),
        (["--anonymize"], 2, "needs --bundle"),
    ],
)
def test_bad_input_gets_a_status_and_what_to_try(folder, args, status, said):
    run = condortop(folder, *args)
    assert (run.returncode, run.stdout) == (status, "") and said in run.stderr and "Traceback" not in run.stderr


def test_a_source_that_fails_leaves_the_others_answering(folder, tmp_path):
    (tmp_path / "empty").mkdir()
    document = answer(folder, tmp_path / "empty", "--job", "12.0", status=3)
    assert document["jobs"] and [source["status"] for source in document["sources"]] == ["ok", "ok", "failed"]
    assert condortop(tmp_path / "empty", "--json").returncode == 2
    checked = condortop(folder, tmp_path / "empty", "--check")
    assert checked.returncode == 3 and "FIX  is empty" in checked.stdout and "SchedLog covers" in checked.stdout


def test_with_no_source_it_reads_this_machine(folder, tmp_path):
    write(tmp_path, {"bin/condor_config_val": f"#!/bin/sh\necho 'LOG = {folder}/ap1'\n"})
    (tmp_path / "bin/condor_config_val").chmod(0o755)
    document = answer("--since", "2026-01-01", env={**os.environ, "PATH": f"{tmp_path}/bin"})
    assert [job["job"] for job in document["jobs"]] == ["12.0", "12.1"] and "processes" in document


def test_standard_input_is_a_source(folder):
    assert answer("-", input=(folder / "ap1/ShadowLog").read_text())["jobs"][0]["attempts"][0]["exit_code"] == 3


def test_follow_prints_the_past_then_a_new_file_and_leaves_a_closed_pipe_quietly(folder):
    argv = [COMMAND, folder, "--slot", "slot1@ep1", "--json", "--follow"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        texts = (json.loads(row).get("text", "") for row in process.stdout)
        assert any("pid 710 EXITING" in text for text in texts)
        with open(folder / "ep1/StarterLog.slot1_9", "a", buffering=1) as log:
            log.write("01/06/26 12:00:00 (pid:900) new file\n")
            assert any("new file" in text for text in texts)
            process.stdout.close()
            log.write("01/06/26 12:00:01 (pid:900) nobody listens\n")
        assert (process.wait(30), process.stderr.read()) == (0, "")


def test_follow_reads_a_host_s_folder_that_was_empty(folder):
    (folder / "ap2").mkdir()
    with subprocess.Popen([COMMAND, folder, "--follow"], stdout=subprocess.PIPE, text=True) as process:
        assert any("job ap1#12.1" in row for row in process.stdout)
        logs = Logs()
        logs.run("5.0", 30, ap="ap2")
        write(folder, {path: text for path, text in logs.files.items() if path.startswith("ap2")})
        assert any("job ap2#5.0" in row for row in process.stdout)
        process.terminate()


@pytest.mark.slow
def test_follow_prints_a_cause_again_when_a_late_line_changes_it(tmp_path):
    logs = Logs()
    logs.run("1.0", 0)
    logs.say("ap1/SchedLog", 9, "Shadow pid 400 for job 1.0 exited with status 107")
    write(tmp_path, logs.files)
    with subprocess.Popen(
        [COMMAND, tmp_path, "--job", "1.0", "--follow"], stdout=subprocess.PIPE, text=True
    ) as process:
        findings = (row for row in process.stdout if "-- WARNING" in row)
        first = next(findings)
        said = (
            "State change: received VACATE_ALL_CLAIMS command",
            "slot1: Changing state and activity: Claimed/Busy -> ",
        )
        logs.say("ep1/StartLog", 9, said[0], said[1] + "Preempting/Vacating")
        grow(tmp_path, logs.files)
        second = next(findings)
        process.terminate()
    assert "condor_vacate" not in first and "condor_vacate" in second


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs Linux")
def test_a_full_disk_is_named(folder):
    with open("/dev/full", "w") as full:
        run = subprocess.run([COMMAND, folder], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (run.returncode, run.stderr) == (2, "condortop: [Errno 28] No space left on device\n")


def test_time_runs_in_the_demo():
    with subprocess.Popen([COMMAND, "--demo", "--json", "--follow"], stdout=subprocess.PIPE, text=True) as process:
        states = {}
        for told in (told for told in map(json.loads, process.stdout) if told["type"] == "job"):
            if states.get((told["schedd"], told["job"])) == "running" and told["state"] == "completed":
                break
            states[told["schedd"], told["job"]] = told["state"]
        process.terminate()
    assert told["state"] == "completed"


def test_a_named_host_list_comes_from_the_config(folder, config_file):
    config_file.write_bytes(b"\xef\xbb\xbf[hosts]\r\nsaved = [%s]\r\n" % json.dumps(str(folder)).encode())
    assert len(answer("-f", "saved")["jobs"]) == 2


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('them = "x"', "'them'"),
        ("theme = 1", "theme"),
        ('[hosts]\nprod = "ap1"', "hosts.prod"),
        ('theme =\xa0"light"', r"theme =\xa0"),
    ],
)
def test_a_mistake_in_the_config_names_the_file_and_key(folder, config_file, text, said):
    config_file.write_text(text)
    run = condortop(folder)
    assert run.returncode == 2 and str(config_file) in run.stderr and said in run.stderr
