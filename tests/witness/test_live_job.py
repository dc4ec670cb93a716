"""A job on a live access point: its ads, its histories and its own files."""

import os
import time
from dataclasses import replace

import pytest

from condortop.core.bundle.save import Bundle
from condortop.core.export.document import document
from condortop.core.fetch.queries import ad_search
from condortop.core.sources import runner
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from tests.support.logs import grow, snapshot_of, write
from tests.support.runs import Logs

TRACEBACK = "Traceback (most recent call last):\n  File 'x', line 1\nModuleNotFoundError: No module named 'tf'\n"
NO_LIBRARY = "fit: error while loading shared libraries: libgsl.so"


@pytest.fixture
def failed(ap):
    """Job 7.0 exited with status 1, and the daemons' logs have since rotated away."""
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=1, CompletionDate=ap.began + 20))
    ap.error_file("7.0", "private chatter\n" + TRACEBACK)
    return ap


def test_the_verdict_holds_the_reason_and_says_where_it_came_from(failed):
    told = document(failed.read("7.0"))
    (job,), (finding,) = told["jobs"], told["findings"]
    assert (job["schedd"], job["owner"], job["state"]) == ("ap1", "ada", "completed")
    assert [(each["slot"], each["outcome"], each["exit_code"]) for each in job["attempts"]] == [("slot1", "exited", 1)]
    assert finding["summary"].endswith(": ModuleNotFoundError: No module named 'tf'.")
    sources = [(line["log"], os.path.basename(line["file"])) for line in finding["evidence"]]
    assert sources == [("Ad", "condor_history"), ("ErrorFile", "err.7.0")]
    assert "answers" not in told


@pytest.mark.parametrize(
    ("status", "said", "ending", "advice"),
    [
        (127, f"/x/dir_77/scratch/{NO_LIBRARY}", f"status 127 on slot1@ep1 after 10s: {NO_LIBRARY}.", "library"),
        (1, "Reading sample 12", ': its error file ends with "Reading sample 12".', "Fix the program"),
    ],
)
def test_the_sentence_claims_no_more_than_the_line_shows(ap, status, said, ending, advice):
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=status, CompletionDate=ap.began + 20))
    ap.error_file("7.0", said)
    (finding,) = ap.read("7.0").findings
    assert finding.summary.endswith(ending) and advice in finding.advice


def test_the_advice_for_a_memory_hold_gives_a_number(ap):
    hold = {"HoldReason": "Job has gone over memory limit", "HoldReasonCode": 34, "HoldReasonSubCode": 102}
    ap.answer("condor_q", ap.ad("7.0", 5, RequestMemory=64, ResidentSetSize=200 << 10, **hold))
    assert "condor_qedit 7.0 RequestMemory 250`" in ap.read("7.0").findings[0].advice


def test_an_ad_joins_the_attempt_that_the_logs_have(failed):
    failed.logs.run("7.0", 10, 20, code=1)
    snapshot = failed.read("7.0")
    ((attempt,),) = [job.attempts for job in snapshot.jobs]
    assert (attempt.shadow_pid, attempt.ad.number("ExitCode")) == (400, 1)
    assert "'tf'" in snapshot.findings[0].summary


@pytest.mark.parametrize("how", ["no ask", "until"])
def test_nothing_is_asked_with_no_ask_or_about_the_past(failed, how):
    failed.logs.run("7.0", 10, 20, code=1)
    snapshot = failed.read("7.0", logs_only=True) if how == "no ask" else failed.read("7.0", until=time.time())
    assert failed.calls() == [] and "'tf'" not in snapshot.findings[0].summary


def test_a_job_that_succeeded_is_not_accused_for_its_chatter(ap):
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=0, CompletionDate=ap.began + 20))
    ap.error_file("7.0", TRACEBACK + "Going on without it\n")
    snapshot = ap.read("7.0")
    assert snapshot.findings == [] and snapshot.jobs[0].error_file.lines[:-1] == TRACEBACK.splitlines()


@pytest.mark.parametrize("procs", [1, 12])
def test_a_job_that_exited_with_0_after_a_traceback_hides_a_failure(ap, procs):
    ads = [ap.ad(f"7.{n}", 4, ExitCode=0, CompletionDate=ap.began + 20) for n in range(procs)]
    ap.answer("condor_history", "".join(ads))
    ap.error_file("7.0", TRACEBACK)
    assert [(finding.kind, finding.jobs) for finding in ap.read("7").findings] == [("hidden-failure", ["ap1#7.0"])]


def test_the_output_file_is_read_when_the_error_file_is_empty(ap):
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=1, CompletionDate=ap.began + 20, Out="err.output"))
    ap.error_file("7.0", "")
    ap.error_file("output", "step 1\nERROR: no mesh\n")
    assert ap.read("7.0").findings[0].summary.endswith("ERROR: no mesh.")


@pytest.mark.parametrize("second", [0, 60])
def test_an_error_file_that_another_run_wrote_is_not_quoted(failed, second):
    failed.error_file("7.0", TRACEBACK, second)
    snapshot = failed.read("7.0")
    assert "'tf'" not in snapshot.findings[0].summary and "another job's" in snapshot.jobs[0].error_file.problem


def test_of_jobs_that_share_an_error_file_only_the_last_gets_its_line(ap):
    ads = [ap.ad(f"7.{n}", 4, ExitCode=1, CompletionDate=ap.began + 19 + n, Err="err.7.1") for n in range(2)]
    ap.answer("condor_history", "".join(ads))
    ap.error_file("7.1", TRACEBACK)
    assert [finding.jobs for finding in ap.read("7").findings if "'tf'" in finding.summary] == [["ap1#7.1"]]


def test_the_jobs_own_event_log_is_read_but_not_for_an_earlier_job_with_its_id(ap):
    def event(second, reason):
        stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(ap.began + second))
        return f"012 (007.000.000) {stamp} Job was held.\n\t{reason}\n\tCode 3 Subcode 0\n...\n"

    write(ap.folder, {"job.log": event(-86400, "last week's") + event(20, "over budget")})
    ap.answer("condor_q", ap.ad("7.0", 5, UserLog="job.log"))
    (story,) = ap.read("7.0").stories
    assert [line.text.split("\t")[1].strip() for line in story.lines] == ["over budget"]


def test_every_query_is_bounded_and_a_cluster_takes_no_more_than_a_job(ap):
    ads = [ap.ad(f"7.{n}", 4, ExitCode=n % 2, CompletionDate=ap.began + 20, NumShadowStarts=2) for n in range(300)]
    ap.answer("condor_history", "".join(ads))
    for proc in range(1, 300, 2):
        ap.error_file(f"7.{proc}", f"ValueError: row {proc} is bad\n")
    (finding,) = ap.read("7").findings
    assert len(finding.jobs) == 150 and "ValueError" in finding.summary
    asked = [call for call in ap.calls() if "-factory" not in call]
    assert sorted(call.split()[0] for call in asked) == ["condor_history", "condor_history-epochs", "condor_q"]
    assert all("-attributes" in call and (" -limit " in call or " -match " in call) for call in asked)


def test_a_job_in_the_queue_costs_no_search_of_the_history(ap):
    ap.answer("condor_q", ap.ad("7.0", 2))
    assert ap.read("7.0").jobs[0].state == "running"
    assert [call.split()[0] for call in ap.calls()] == ["condor_q", "condor_status"]


def test_a_hung_schedd_is_named_and_not_waited_for(failed, monkeypatch):
    monkeypatch.setattr(ad_search, "_HEAD_START", 0.05)
    failed.behave("condor_q", "exec sleep 5")
    verdict, silence = failed.read("7.0").findings
    assert "'tf'" in verdict.summary
    assert (silence.kind, silence.severity, silence.host) == ("schedd-unresponsive", "info", "ap1")
    assert "had not answered" in silence.summary


def test_with_a_dead_schedd_the_epochs_tell_of_a_held_job(ap):
    ap.logs.say("ap1/SchedLog", 10, "Started shadow for job 7.0 on slot1@ep1 <10.0.0.1:1> for ada, (shadow pid = 4)")
    ap.logs.say("ap1/SchedLog", 20, "Shadow pid 4 for job 7.0 exited with status 112")
    ap.behave("condor_q", "echo 'Failed to fetch ads' >&2; exit 1")
    hold = {"HoldReason": "over budget", "HoldReasonCode": 3, "EpochWriteDate": ap.began + 20}
    ap.answer("condor_history-epochs", ap.ad("7.0", 2, **hold))
    verdict, silence = ap.read("7.0").findings
    assert "over budget" in verdict.summary and "Failed to fetch ads" in silence.summary


def test_a_bundle_keeps_the_ads_and_only_the_line_that_is_quoted(failed, tmp_path):
    bundle = Bundle(str(tmp_path / "b.tgz"), anonymize=False)
    snapshot = failed.read("7.0", prepare=bundle.watch)
    bundle.save(snapshot)
    again = snapshot_of(open_sources([bundle.path], Ssh()), "7.0")
    assert [finding.summary for finding in again.findings] == [finding.summary for finding in snapshot.findings]
    assert again.jobs[0].error_file.lines == ["ModuleNotFoundError: No module named 'tf'"]


def test_a_followed_job_is_asked_about_again_when_it_ends(ap, monkeypatch):
    monkeypatch.setattr(ad_search, "QUEUE", replace(ad_search.QUEUE, soonest=0))
    monkeypatch.setattr(runner, "REST", 0)
    ap.logs.run("7.0", 10)
    ap.answer("condor_q", ap.ad("7.0", 2))
    session, seen = ap.session(follow=True), []
    session.open(scope_of("7.0"), seen.append)
    deadline = time.monotonic() + 30
    session.run(lambda: (seen and seen[-1].ready and seen[-1].jobs[0].error_file) or time.monotonic() > deadline)
    ap.answer("condor_q", "")
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=1, CompletionDate=ap.began + 950))
    ap.error_file("7.0", TRACEBACK, 950)
    ap.logs.say("ap1/ShadowLog", 950, "(7.0) (400): Job 7.0 terminated: exited with status 1")
    grow(ap.folder, ap.logs.files)
    session.run(lambda: any("'tf'" in each.summary for each in seen[-1].findings) or time.monotonic() > deadline)
    session.close()
    assert "'tf'" in seen[-1].findings[0].summary and len(seen[-1].jobs[0].attempts) == 1


def test_an_access_point_without_readable_logs_still_answers(failed):
    (failed.folder / "bin/condor_config_val").write_text("#!/bin/sh\necho 'DAEMON_LIST = MASTER SCHEDD'\n")
    (failed.folder / "bin/condor_config_val").chmod(0o755)
    failed.logs = Logs()
    assert "'tf'" in failed.read("7.0").findings[0].summary


def test_jobs_that_were_idle_are_not_said_to_have_been_removed_on_a_slot(ap):
    reason = {"RemoveReason": "via condor_rm (by user ada)"}
    idle = ap.idle_ad("7.1", **reason).replace("JobStatus = 1", "JobStatus = 3")
    ap.answer("condor_history", ap.ad("7.0", 3, **reason) + idle)
    assert [finding.summary for finding in ap.read("7").findings] == ["2 jobs were removed by ada with condor_rm."]


@pytest.mark.parametrize("logs_only", [True, False])
def test_a_user_s_tally_says_when_the_queue_was_not_asked(failed, logs_only):
    failed.logs.run("7.0", 10, 20, code=1)
    notes = failed.read(user="ada", logs_only=logs_only).notes
    assert any("The queue was not asked" in note for note in notes) == logs_only
