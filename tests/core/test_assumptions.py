"""An answer says what it had to assume, and only then."""

import re
import time

import pytest

from condortop.core.host import Host
from condortop.core.sources.source import local_source
from tests.correlate.test_attempts import parallel_job
from tests.correlate.test_autumn import CHANGES, ZonedLogs
from tests.support.logs import read, write
from tests.support.runs import Logs
from tests.witness.conftest import AccessPoint


@pytest.fixture
def ap(tmp_path):
    with AccessPoint(tmp_path).in_use() as access_point:
        yield access_point


def notes(folder, files, job="1.0"):
    return " ".join(read(folder, files, job).notes)


@pytest.mark.parametrize(("hosts", "is_assumed"), [(("ap1", "ep1", "ep2"), False), (("ep1", "ep2"), True)])
def test_the_first_node_of_a_parallel_job(tmp_path, hosts, is_assumed):
    files = {path: text for path, text in parallel_job().items() if path.startswith(hosts)}
    assert ("which node of a parallel job is the first" in notes(tmp_path, files)) == is_assumed


@pytest.mark.parametrize("is_named", [True, False])
def test_a_run_in_an_excerpt_that_names_no_job(tmp_path, is_named):
    logs, tail = Logs(), Logs()
    logs.run("1.0", 1, 100, code=3)
    tail.say("ep1/StarterLog", 100, "Process exited, pid=701, status=3", "ShutdownFast all jobs.")
    files = {path: text for path, text in logs.files.items() if is_named or path.startswith("ap1")}
    assert ("lines name no job" in notes(tmp_path, files if is_named else files | tail.files)) != is_named


@pytest.mark.parametrize("is_rotated", [True, False])
def test_the_schedd_of_a_shadow_whose_start_is_in_no_schedd_s_log(tmp_path, is_rotated):
    logs, other = Logs(), Logs()
    logs.run("1.0", 0, 5)
    other.run("2.0", 10, 15, shadow=410)
    files = logs.files | {"ap1/Schedd2Log": other.files["ap1/SchedLog"]}
    if is_rotated:
        files["ap1/SchedLog"] = other.files["ap1/SchedLog"].replace("2.0", "3.0").replace("410", "420")
    assert ("the default schedd's" in notes(tmp_path, files)) == is_rotated


@pytest.mark.parametrize(("start", "is_assumed"), [(600, True), (7200, False)])
def test_the_hour_that_came_twice(tmp_path, monkeypatch, start, is_assumed):
    zone = "America/Chicago"
    logs = ZonedLogs(CHANGES[zone], ap1=zone, ep1=zone)
    logs.run("1.0", start, start + 60)
    with monkeypatch.context() as patch:
        patch.setenv("TZ", zone)
        time.tzset()
        said = notes(tmp_path, logs.files)
    time.tzset()
    assert ("the first is assumed" in said) == is_assumed


def restarted(logs, new_run=True, submissions=()):
    """The schedd stops while job 1.0 runs, and another schedd process starts a job of that id."""
    logs.run("1.0", 10)
    logs.say("ap1/SchedLog", 20, "Sent signal 9 to shadow [pid 400] for job 1.0")
    for second in submissions:
        logs.say("ap1/SchedLog", second, "job_transforms for 1.0: 1 considered, 0 applied (<none>)")
    if new_run:
        logs.run("1.0", 100, 110, code=3, slot="slot2", shadow=401, starter=710)
    return logs


@pytest.mark.parametrize("job", [None, "1.0"])
@pytest.mark.parametrize(
    ("new_run", "submissions", "jobs"),
    [
        (True, [5, 90], [("unknown", 1), ("completed", 1)]),
        (False, [5, 90], [("unknown", 1), ("unknown", 0)]),
        (True, [5], [("completed", 2)]),
    ],
)
def test_a_second_submission_in_schedlog_is_a_second_job(tmp_path, job, new_run, submissions, jobs):
    snapshot = read(tmp_path, restarted(Logs(), new_run, submissions).files, job)
    assert [(each.state, len(each.attempts)) for each in snapshot.jobs] == jobs
    assert ("queue was wiped" in " ".join(snapshot.notes)) == bool(job and len(jobs) == 2)
    assert "The run was lost" in next(each.advice for each in snapshot.findings if each.kind == "disconnected")
    failed = [any(found.kind == "job-failed" for found in snapshot.findings_of(each)) for each in snapshot.jobs]
    assert failed == [state == "completed" for state, _ in jobs]


@pytest.mark.parametrize(("queued", "tries"), [(0, [2]), (90, [1, 1])])
def test_an_ad_that_was_queued_after_a_run_is_of_a_second_job(ap, queued, tries):
    restarted(ap.logs)
    times = dict.fromkeys(("JobCurrentStartDate", "JobCurrentStartExecutingDate"), ap.began + 100)
    times |= {"QDate": ap.began + queued, "EnteredCurrentStatus": ap.began + 110}
    ap.answer("condor_history", ap.ad("1.0", 4, ExitCode=3, LastRemoteHost="slot2@ep1.site.test", **times))
    jobs = ap.read("1.0").jobs
    assert [len(job.attempts) for job in jobs] == tries and [job for job in jobs if job.dossier] == jobs[-1:]


def test_an_idle_job_does_not_get_the_runs_from_before_it_was_queued(ap):
    restarted(ap.logs, new_run=False)
    ap.answer("condor_q", ap.idle_ad("1.0", QDate=ap.began + 90, EnteredCurrentStatus=ap.began + 90))
    assert [(job.state, len(job.attempts)) for job in ap.read("1.0").jobs] == [("unknown", 1), ("idle", 0)]


@pytest.mark.parametrize(("second_pid", "submissions", "is_assumed"), [(8, (), False), (9, (), True), (9, [5], False)])
def test_a_restart_between_two_attempts(tmp_path, second_pid, submissions, is_assumed):
    files = restarted(Logs(), submissions=submissions).files
    sched = files["ap1/SchedLog"].replace(" Started", " (pid:8) Started", 1)
    files["ap1/SchedLog"] = re.sub(r"(?<=\d) Started", f" (pid:{second_pid}) Started", sched)
    assert ("assumed to be one job's" in notes(tmp_path, files)) == is_assumed


@pytest.mark.parametrize(("proc", "is_said"), [("0", False), ("1", True)])
def test_a_later_proc_of_a_parallel_job(tmp_path, proc, is_said):
    logs, job = Logs(), f"1.{proc}"
    logs.run(job, 1, 10)
    node = {path: text.replace("VANILLA", "PARALLEL") for path, text in logs.files.items() if "ep1" in path}
    freed = {"ap1/SchedLog": f"01/05/26 12:00:10 DedicatedScheduler::deallocMatchRec({job})\n"}
    for name, files in ("node", node), ("schedd", freed):
        assert ("under proc 0" in notes(tmp_path / name, files, job)) == is_said


@pytest.mark.parametrize("ahead", [0, 30, -600, 3600])
def test_a_run_from_before_a_clock_was_set(ap, ahead):
    ap.logs.say("ep1/StartLog", -5000, "slot1: Changing state: Owner -> Unclaimed")
    ap.logs.offsets = {"ep1": ahead}
    ap.logs.claim(9)
    ap.logs.run("7.0", 10, 20)
    write(ap.folder, ap.logs.files)
    snapshot = ap.read("7.0", local_source(Host("ep1", live=True), ap.machine(str(ap.folder / "ep1"))))
    ((attempt,),) = (job.attempts for job in snapshot.jobs)
    assert snapshot.clocks.time(attempt.reaped) == attempt.end == ap.began + 20
    assert ("disagreed then" in " ".join(snapshot.notes)) == bool(ahead)


def test_a_run_that_startlog_no_longer_holds_is_not_taken_for_a_later_one(ap):
    ap.logs.run("7.0", 10, 20)
    other = Logs(ap.began)
    other.run("7.0", 610, 620, ap="ap2")
    write(ap.folder / "other", other.files)
    snapshot = ap.read("7.0", local_source(Host("ep1", live=True), ap.machine(str(ap.folder / "other/ep1"))))
    assert not snapshot.clocks.set_since and len(snapshot.jobs) == 2


@pytest.mark.parametrize("sees_daemons", [True, False])
def test_the_pool_says_where_proc_hides_the_daemons(ap, sees_daemons):
    class WithHTCondor(ap.machine):
        def survey(self):
            return super().survey() | {"sees_daemons": sees_daemons, "policy": {"START": "true"}}

    ap.machine = WithHTCondor
    assert any("hidden on ap1" in note for note in ap.read().notes) != sees_daemons
