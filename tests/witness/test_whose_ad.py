"""Which job an ad is about, and what it makes of that job."""

from tests.support.logs import read
from tests.support.runs import Logs

WEEK = 7 * 86400


def told(snapshot):
    return [(job.state, [attempt.exit_code for attempt in job.attempts]) for job in snapshot.jobs]


def dated(ap, second):
    dates = ("QDate", "JobCurrentStartDate", "JobCurrentStartExecutingDate", "CompletionDate", "EnteredCurrentStatus")
    return {name: ap.began + second + n for n, name in enumerate(dates)}


def test_the_history_ad_of_an_earlier_queue_is_another_jobs(ap, tmp_path):
    ap.logs.run("7.0", 10)
    files = ap.logs.files | {"ap1/history": ap.ad("7.0", 4, ExitCode=3, **dated(ap, -WEEK))}
    assert sorted(told(read(tmp_path / "saved", files, "7.0"))) == [("completed", [3]), ("running", [None])]


def test_the_ad_of_a_later_queue_is_another_jobs(ap, tmp_path):
    ap.logs.run("7.0", -WEEK, 60 - WEEK)
    files = ap.logs.files | {"ap1/history": ap.ad("7.0", 4, ExitCode=3, **dated(ap, 10))}
    assert told(read(tmp_path / "saved", files, "7.0")) == [("completed", [0]), ("completed", [3])]


def test_a_suspended_job_still_has_its_slot(ap):
    ap.answer("condor_q", ap.ad("7.0", 7, RemoteHost="slot1@ep1.site.test"))
    (job,) = ap.read("7.0").jobs
    assert (job.state, [attempt.outcome for attempt in job.attempts]) == ("running", ["running"])
    assert not ap.calls("condor_q-better-analyze")


def test_a_startlog_that_knows_two_schedds_by_address_gives_each_its_own_ad(ap, tmp_path):
    logs = Logs(ap.began)
    files = {}
    for n, second in (1, 10), (2, 500):
        said = f"slot{n}: Got activate_claim request from shadow (10.0.0.{n})", f"slot{n}: Remote job ID is 7.0"
        logs.say("ep1/StartLog", second, *said)
        place = {"GlobalJobId": f"ap{n}.site.test#7.0#1", "LastRemoteHost": f"slot{n}@ep1.site.test"}
        files[f"ap{n}/history"] = ap.ad("7.0", 4, ExitCode=n, **place, **dated(ap, second - 1))
    jobs = read(tmp_path / "saved", logs.files | files, "7.0").jobs
    assert [[(each.slot, each.exit_code) for each in job.attempts] for job in jobs] == [[("slot1", 1)], [("slot2", 2)]]


def test_success_exit_code_holds_in_every_view(ap):
    ap.logs.run("7.0", 10, 20, code=3)
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=3, JobSuccessExitCode=3, CompletionDate=ap.began + 20))
    for snapshot in ap.read("7.0"), ap.read("7"), ap.read(user="ada"), ap.read():
        assert [finding.summary for finding in snapshot.findings if finding.jobs] == []


def test_the_pool_reads_the_history_only_back_to_a_job_that_seems_to_have_failed(ap):
    ap.logs.run("6.0", 10, 20)
    ap.read()
    assert ap.calls("condor_history") == []
    ap.logs.run("7.0", 910, 920, code=3)
    assert [finding.jobs for finding in ap.read().findings if finding.kind == "job-failed"] == [["ap1#7.0"]]
    (call,) = ap.calls("condor_history")
    assert "-scanlimit" in call and abs(int(call.split("EnteredCurrentStatus < ")[1].split()[0]) - ap.began - 910) <= 2


def test_with_another_success_exit_code_0_is_a_failure(ap):
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=0, JobSuccessExitCode=3))
    (finding,) = ap.read("7.0").findings
    assert finding.kind == "job-failed" and "success_exit_code" in finding.advice


def test_a_scheduler_universe_job_that_was_removed_did_not_die_by_itself(ap):
    ap.logs.say("ap1/SchedLog", 20, "scheduler universe job (7.0) pid 77 died with signal 15")
    more = {"JobUniverse": 7, "LastRemoteHost": None, "RemoveReason": "via condor_rm (by user ada)"}
    ap.answer("condor_history", ap.ad("7.0", 3, **more))
    assert [finding.kind for finding in ap.read("7.0").findings] == ["removed"]
