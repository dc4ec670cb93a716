"""Ads as HTCondor 25 printed them on the test pool, opened as files."""

import json
from pathlib import Path

import pytest

from condortop.core.correlate.phases import phases_of
from condortop.core.correlate.usage import usage_of
from condortop.core.export.document import document
from condortop.core.export.report import report
from condortop.core.story.stand_ins import stand_ins
from condortop.parsers.tools.classad import parse_ads
from condortop.parsers.tools.job_ad import in_words
from tests.support.logs import read
from tests.support.runs import NOON, Logs

DATA = Path(__file__).parent / "data"
JOBS, RUNS = (DATA / "jobs-25.txt").read_text(), (DATA / "runs-25.txt").read_text()
FILES = {"q.txt": JOBS, "runs.txt": RUNS}


@pytest.mark.parametrize(
    ("job", "state", "outcomes", "kind", "words"),
    [
        ("1.0", "held", ["held"], "memory-limit", "request_memory"),
        ("3.0", "completed", ["exited"], "job-failed", "status 1"),
        ("4.0", "completed", ["evicted", "exited"], "evicted", "condor_vacate"),
        ("6.0", "held", ["held"], "held", "under review"),
        ("8.0", "held", ["held"], "job-failed", "signal 11"),
        ("11.0", "held", ["held"], "file-transfer-failed", "404"),
        ("13.0", "completed", ["lost", "exited"], "starter-died", "signal 9"),
        ("16.0", "completed", ["exited", "exited"], "job-failed", "status 1"),
    ],
)
def test_ads_alone_give_the_attempts_and_the_cause(tmp_path, job, state, outcomes, kind, words):
    snapshot = read(tmp_path, FILES, job)
    ((told,), verdict) = snapshot.jobs, snapshot.findings[0]
    assert (told.label, told.state) == (f"ap1.pool.example#{job}", state)
    assert [attempt.outcome for attempt in told.attempts] == outcomes
    assert verdict.kind == kind and words in verdict.summary


def test_a_clean_rerun_is_not_blamed_for_what_the_ad_keeps_of_the_run_before(tmp_path):
    assert "ExitSignal = 15" in next(ad.lines() for ad in parse_ads(JOBS) if ad.text("ClusterId") == "4")
    snapshot = read(tmp_path, {"q.txt": JOBS}, "4.0")
    ((attempt,),) = [job.attempts for job in snapshot.jobs]
    assert (attempt.exit_code, attempt.signal, snapshot.findings) == (0, None, [])
    assert "queued" not in [phase.name for phase in phases_of(snapshot.jobs[0], snapshot.clocks)[0]]


def test_a_history_file_and_json_open_as_the_long_form_does(tmp_path):
    def as_json(ad):
        return {
            name: json.loads(v) if v[0] in '"-0123456789tf' else f"/Expr({v})/" for name, v in ad.attributes.items()
        }

    forms = {
        "q.txt": JOBS,
        "history": JOBS.replace("\n\n", "\n*** Offset = 0 ClusterId = 1 ProcId = 0\n"),
        "q.json": json.dumps(list(map(as_json, parse_ads(JOBS))), indent=2),
    }
    told = [document(read(tmp_path / name, {name: text})) for name, text in forms.items()]
    assert len(told[0]["jobs"]) == 10
    assert told[0]["jobs"] == told[1]["jobs"] == told[2]["jobs"]


def test_an_environment_is_not_kept(tmp_path):
    snapshot = read(tmp_path, {"q.txt": 'Environment = "KEY=hunter2"\n' + JOBS}, "1.0")
    assert "hunter2" not in snapshot.jobs[0].ad.lines()


def test_logs_in_another_zone_are_put_on_the_ads_clock(tmp_path):
    logs = Logs(ap1=-6 * 3600, ep1=-6 * 3600)
    logs.run("7.0", 0, 50, code=1)
    ad = f"ClusterId = 7\nProcId = 0\nJobStatus = 4\nExitCode = 1\nJobCurrentStartDate = {NOON}\n"
    ad += f'JobCurrentStartExecutingDate = {NOON + 1}\nCompletionDate = {NOON + 50}\nLastRemoteHost = "slot1@ep1"\n'
    (job,) = read(tmp_path, {**logs.files, "ap1/q.txt": ad}, "7.0").jobs
    assert [(attempt.start, attempt.shadow_pid, bool(attempt.ad_run)) for attempt in job.attempts] == [
        (NOON, 400, True)
    ]


def test_where_the_time_went(tmp_path):
    told = document(read(tmp_path, FILES, "2.0"))
    (attempt,), (finding,) = told["jobs"][0]["attempts"], told["findings"]
    assert attempt["seconds"] == {"queued": 0, "input": 15, "run": 3, "output": 0}
    assert (finding["kind"], finding["severity"]) == ("slow-transfer", "info")
    assert "input transfer: 15s of 20s" in finding["summary"]


def test_the_wait_before_a_rerun_begins_when_the_run_before_ends(tmp_path):
    attempts = document(read(tmp_path, FILES, "13.0"))["jobs"][0]["attempts"]
    assert [attempt["seconds"]["queued"] for attempt in attempts] == [5, 4]
    assert attempts[0]["seconds"]["output"] is None


@pytest.mark.parametrize("files", [FILES, {"job.log": (DATA / "checkpoints.log").read_text()}], ids=["ad", "events"])
def test_checkpoints_and_use_against_requests(tmp_path, files):
    snapshot = read(tmp_path, files, "15.0")
    usage = usage_of(snapshot.jobs[0], 0)
    assert usage.words().endswith("of 64M, disk 15K of 1.0M, 3 checkpoints") and 0 < usage.memory < 64 << 20
    assert {phase.name: phase.seconds for phase in phases_of(snapshot.jobs[0], snapshot.clocks)[0]}["run"] == 8


def test_without_the_nodes_logs_its_panes_show_the_histories(tmp_path):
    snapshot = read(tmp_path, FILES, "13.0")
    panes = stand_ins(snapshot.jobs[0], snapshot.stories[0].empty, snapshot.clocks)
    assert "StarterExitStatus = 9" in [line.text for line in panes["StartLog"]]
    assert "ExitCode = 0" in [line.text for line in panes["StarterLog"]]


def test_values_in_words():
    given = [("JobStatus", "5"), ("RequestMemory", "2048"), ("CompletionDate", "0"), ("Owner", "5")]
    assert [in_words(name, value) for name, value in given] == ["Held", "2,048 MB", "never", "5"]


def test_the_answers_in_a_bundle_of_format_1_are_ads(tmp_path):
    ad = {"JobStatus": "5", "Owner": "ada", "HoldReason": 'over "budget"', "HoldReasonCode": "3"}
    answer = {"job": "ap1#7.0", "pending": False, "source": "condor_q", "ad": ad, "analysis": "", "error": ""}
    manifest = {"format": 1, "hosts": {"1-ap1": {"name": "ap1", "answers": [answer]}}}
    logs = Logs()
    logs.say("1-ap1/SchedLog", 0, "Job 7.0 put on hold: over budget")
    snapshot = read(tmp_path, {**logs.files, "condortop-bundle.json": json.dumps(manifest)}, "7.0")
    assert [(finding.kind, finding.count) for finding in snapshot.findings] == [("held", 1)]
    assert snapshot.answers["ap1#7.0"].ad.items() >= ad.items()


def evicted_once(more):
    """Job 4.0, whose first attempt is only in the epochs."""
    ad = next(each for each in parse_ads(JOBS) if each.number("ClusterId") == 4)
    return {"q.txt": f"{ad.lines()}\n{more}\n"}


def test_attempts_that_only_the_ad_counts_are_told(tmp_path):
    files = evicted_once("NumJobStarts = 2\nNumVacatesByReason = [ StartdVacateCommand = 1 ]")
    snapshot = read(tmp_path, files, "4.0")
    (finding,) = snapshot.findings
    assert (finding.kind, finding.severity) == ("restarted", "info")
    assert finding.summary.endswith("the ad counts 2 starts; it was vacated for StartdVacateCommand (1 time).")
    assert next(iter(report(snapshot))).endswith("completed, 2 attempts (1 shown)")


def test_no_attempt_is_missed_where_the_epochs_have_them_all(tmp_path):
    snapshot = read(tmp_path, evicted_once("NumJobStarts = 2") | {"runs.txt": RUNS}, "4.0")
    assert [finding.kind for finding in snapshot.findings] == ["evicted"] and snapshot.jobs[0].tries == 2


@pytest.mark.parametrize("counts", ["NumJobStarts = 1", 'NumJobStarts = 2\nRoutedToJobId = "9.0"'])
def test_reconnects_and_a_copy_s_starts_are_no_attempts(tmp_path, counts):
    (job,) = read(tmp_path, evicted_once(counts), "4.0").jobs
    assert job.ad.number("NumShadowStarts") == 2 and job.unseen_attempts == 0


def test_a_coloured_banner_still_parts_two_ads(tmp_path):
    history = "".join(f"{ad.lines()}\n\x1b[32m*** Offset = 0\x1b[0m\n" for ad in parse_ads(JOBS))
    assert len(read(tmp_path, {"history": history}).jobs) == len(parse_ads(JOBS))
