"""Jobs with several ids, from saved files."""

import random
import re

import pytest

from condortop.core.export.document import document
from condortop.core.export.report import report
from condortop.core.sources.demo import open_demo
from tests.bundle.helpers import Saved, verdict
from tests.diagnose.helpers import event, kinds, log
from tests.hops.conftest import cases, files_of
from tests.recordings.test_partial import cut
from tests.support.logs import diagnosed, read, snapshot_of, write
from tests.support.partial import untrue

CE = "ce-three-hops-ok"
CHAIN = ["ap1#115.0", "ap2#7025.0", "ap2#7030.0"]
AP1 = "<192.0.2.1:9618?alias=ap1.site.test>"


@pytest.mark.parametrize("case", cases())
def test_the_verdict_of_each_case(tmp_path, case):
    files, expected = cases()[case]
    findings = diagnosed(tmp_path, files, expected["job"]).findings
    if expected["cause"] == "healthy":
        assert findings == []
    else:
        assert findings[0].kind == expected["cause"]
        assert all(re.search(words, findings[0].summary, re.I) for words in expected["summary_mentions"])


@pytest.mark.parametrize("asked", CHAIN)
def test_any_id_gives_the_whole_story(tmp_path, asked):
    (job,) = document(diagnosed(tmp_path, files_of(CE), asked))["jobs"]
    assert f"{job['schedd']}#{job['job']}" == asked
    assert [(f"{hop['schedd']}#{hop['job']}", hop["via"]) for hop in job["hops"]] == list(
        zip(CHAIN, (None, "grid", "router"), strict=True)
    )
    assert [(each["host"], each["slot"], each["exit_code"]) for each in job["attempts"]] == [("ep1", "slot1_2", 0)]
    logs = {line["log"] for line in job["lines"]}
    assert logs == {"EventLog", "GridmanagerLog", "JobRouterLog", "SchedLog", "ShadowLog", "StartLog", "StarterLog"}
    assert [each["kind"] for each in job["events"]].count("handed-over") == 2


def test_the_pool_counts_a_routed_job_once_by_its_first_id(tmp_path):
    assert [job.label for job in read(tmp_path, files_of(CE)).jobs] == ["ap1#115.0"]


def test_the_same_id_on_another_schedd_is_another_job(tmp_path):
    namesake = "12/30/26 23:01:30 (pid:901) Job 7025.0 aborted: via condor_rm (by user bio)\n"
    files = files_of(CE, without=["ap2", "ep1"])
    files["ap1/SchedLog"] += namesake
    snapshot = read(tmp_path, files, "115.0")
    assert [hop.known for hop in snapshot.jobs[0].hops] == [True, False]
    assert snapshot.findings == []


def test_an_id_of_another_week_is_another_job(tmp_path):
    files = files_of("grid-evicted-remotely")
    files = {name: text if name[:3] == "ap1" else text.replace("12/30/26", "12/20/26") for name, text in files.items()}
    assert [hop.known for hop in read(tmp_path, files, "162.0").jobs[0].hops] == [True, False]


@pytest.mark.parametrize(
    ("case", "without", "note"),
    [
        (CE, ["ap2", "ep1"], "The trail ends at job 7025.0 of ap2, which is not among the sources."),
        ("grid-evicted-remotely", ["ap2"], "The trail ends at job 7204.0 of ap2, which is not among the sources."),
        ("grid-idle-remotely", ["ap2", "cm"], "The trail ends at job 7019.0 of ap2, which is not among the sources."),
    ],
)
def test_without_a_hops_host_the_answer_says_where_the_trail_ends(tmp_path, case, without, note):
    assert note in read(tmp_path, files_of(case, without), cases()[case][1]["job"]).notes


def test_without_the_first_host_the_answer_names_it(tmp_path):
    snapshot = read(tmp_path, files_of(CE, ["ap1"]), "7030.0")
    assert "The trail ends at job 115.0 of ap1, which is not among the sources." in snapshot.notes


@pytest.mark.parametrize("case", cases())
@pytest.mark.slow
def test_a_part_of_a_chain_says_nothing_untrue_and_names_each_hop_that_it_lacks(tmp_path, case):
    """Seeded: each host is left out in turn, and then files are dropped or cut at random."""
    files, job = files_of(case), cases()[case][1]["job"]
    whole = read(tmp_path / "whole", files, job)
    parts = {host: files_of(case, [host]) for host in sorted({name.partition("/")[0] for name in files})}
    for seed in range(6):
        rng = random.Random(f"{case}{seed}")
        kept = {name: cut(text, rng.choice([0, 0, 1, rng.random()])) for name, text in files.items()}
        parts[str(seed)] = {name: text for name, text in kept.items() if text}
    for name, part in parts.items():
        snapshot = read(tmp_path / name, part, job) if part else None
        if not snapshot or not snapshot.jobs:
            continue
        assert list(untrue(snapshot, whole)) == [], name
        for hop in (hop for each in snapshot.jobs for hop in each.hops if not hop.known):
            assert any(note.startswith("The trail ends") and hop.job.id in note for note in snapshot.notes), name


@pytest.mark.parametrize("anonymize", [False, True])
@pytest.mark.parametrize("case", [CE, "grid-resource-goes-down", "pilot-over-memory", "router-copy-refused"])
def test_a_bundle_holds_the_whole_chain(tmp_path, case, anonymize):
    write(tmp_path / "logs", files_of(case))
    saved = Saved(tmp_path, tmp_path / "logs", anonymize, job=cases()[case][1]["job"])
    assert verdict(saved.opened) == verdict(saved.shown)
    (shown,), (opened,) = saved.shown.jobs, saved.opened.jobs
    assert [(hop.job.id, hop.known) for hop in opened.hops] == [(hop.job.id, hop.known) for hop in shown.hops]
    assert [bool(each.pilot) for each in opened.attempts] == [bool(each.pilot) for each in shown.attempts]
    assert not (anonymize and re.search(r"pool\.example|astro", saved.text))


def grid_job(resource, grid_id, *later):
    submitted = event(27, 5, f"Job submitted to grid resource\nGridResource: {resource}\nGridJobId: {grid_id}")
    return event(0, 0, f"Job submitted from host: {AP1}") + submitted + "".join(later)


def held(at, reason, code=0):
    return event(12, at, f"Job was held.\n{reason}\nCode {code} Subcode 0")


CONDOR = "condor ce1.site.test cm.site.test"
REMOVED_THERE = log("30 Job 9.0 aborted: quota used up (by user root)")


def test_the_far_ends_reason_takes_the_place_of_a_bare_hold(tmp_path):
    files = {"ap1/job.log": grid_job(CONDOR, f"{CONDOR} 9.0", held(40, "Job disappeared from remote schedd"))}
    (alone,) = diagnosed(tmp_path / "alone", files, "1.0").findings
    assert "was removed at the grid resource" in alone.summary
    (finding,) = diagnosed(tmp_path / "both", files | {"ce1/SchedLog": REMOVED_THERE}, "1.0").findings
    assert (finding.kind, finding.severity, finding.jobs) == ("removed", "error", ["ap1#1.0"])
    assert "(as 9.0 on ce1)" in finding.summary and "quota used up" in finding.summary
    assert "`condor_release 1.0`" in finding.advice


def test_a_copy_that_goes_with_its_removed_job_is_no_finding_of_its_own(tmp_path):
    removed = event(9, 28, "Job was aborted.\nvia condor_rm (by user ada)")
    files = {"ap1/job.log": grid_job(CONDOR, f"{CONDOR} 9.0", removed), "ce1/SchedLog": REMOVED_THERE}
    (finding,) = diagnosed(tmp_path, files, "1.0").findings
    assert "by ada with condor_rm" in finding.summary


def test_a_resource_that_came_back_is_no_error(tmp_path):
    down = event(26, 10, f"Detected Down Grid Resource\nGridResource: {CONDOR}")
    up = event(25, 70, f"Grid Resource Back Up\nGridResource: {CONDOR}")
    (finding,) = diagnosed(tmp_path, {"ap1/job.log": grid_job(CONDOR, f"{CONDOR} 9.0", down, up)}, "1.0").findings
    assert (finding.kind, finding.severity) == ("grid-resource-down", "info") and "1m00s" in finding.summary


def test_sbatchs_own_words(tmp_path):
    said = "sbatch: error: invalid partition specified: gpu-x-sbatch: error: Batch job submission failed"
    reason = f"submission command failed (exit code = 1) (stdout:) (stderr:{said}-Error from sbatch: )"
    files = {"ap1/job.log": event(0, 0, f"Job submitted from host: {AP1}") + held(9, reason)}
    (finding,) = diagnosed(tmp_path, files, "1.0").findings
    assert finding.summary == (
        "The batch system refused job 1.0: sbatch: error: invalid partition specified: gpu-x; "
        "sbatch: error: Batch job submission failed."
    )


def test_a_job_that_waits_in_slurm(tmp_path):
    events = grid_job("batch slurm", "batch slurm cm_ap1_1.0_17 slurm/20250304/881241")
    snapshot = diagnosed(tmp_path, {"ap1/job.log": events}, "1.0")
    assert "  ap1#1.0 > slurm 881241" in report(snapshot)
    assert kinds(snapshot.findings) == ["waiting"] and "`squeue -j 881241`" in snapshot.findings[0].advice


def test_a_removed_copy_is_followed_by_the_next(tmp_path):
    router = """30 JobRouter (src=1.0,dest=2.0,route=Local): dest job was removed!
        90 JobRouter (src=1.0,dest=3.0,route=Local): finalized job"""
    snapshot = diagnosed(tmp_path / "bare", {"ap1/JobRouterLog": log(router)}, "1.0")
    assert snapshot.jobs[0].labels == ["ap1#1.0", "ap1#2.0", "ap1#3.0"]
    assert "had to be routed again" in snapshot.findings[0].summary
    files = {"ap1/JobRouterLog": log(router), "ap1/SchedLog": log("28 Job 2.0 aborted: cleanup (by user root)")}
    (finding,) = diagnosed(tmp_path / "told", files, "1.0").findings
    assert (finding.severity, finding.at_fault) == ("warning", "ap1#2.0") and "cleanup" in finding.summary


@pytest.mark.parametrize(
    ("routed", "advice"),
    [
        (False, r"`condor_qedit 9.0 \w+ \w+` on ce1, then `condor_release 1.0` on ap1\."),
        (
            True,
            r"`condor_qedit 10.0 \w+ \w+` on ce1, then `condor_release 10.0` on ce1 and `condor_release 1.0` on ap1",
        ),
    ],
)
def test_the_copy_that_was_held_is_the_one_to_edit(tmp_path, routed, advice):
    reason = "The job exceeded allowed execute duration of 00:30"
    copy = "010.000" if routed else "009.000"
    there = event(0, 5, "Job submitted from host: <192.0.2.9:9618?alias=ce1.site.test>", copy)
    there += event(12, 38, f"Job was held.\n{reason}\nCode 47 Subcode 0", copy)
    files = {
        "ap1/job.log": grid_job(CONDOR, f"{CONDOR} 9.0", held(40, reason, 47)),
        "ap1/SchedLog": log("0 Number of Active Workers 0"),
        "ce1/job.log": there,
        "ce1/SchedLog": log("0 Number of Active Workers 0"),
    }
    if routed:
        files["ce1/JobRouterLog"] = log("6 JobRouter (src=9.0,dest=10.0,route=Local): submitted job")
    assert re.search(advice, diagnosed(tmp_path, files, "1.0").findings[0].advice)


@pytest.mark.parametrize("asked", ["1.0", "2.0"])
def test_a_routed_job_that_is_removed_after_its_end_has_completed(ap, asked):
    """It lingers in the queue, where DAGMan's last condor_rm finds it."""
    ended = {"CompletionDate": ap.began + 19, "ExitCode": 0, "RemoveReason": "DAG Abort: DAG is exiting"}
    original = ap.ad("1.0", 3, RoutedToJobId="2.0", LastRemoteHost=None, **ended)
    ap.answer("condor_history", original + ap.ad("2.0", 3, RoutedFromJobId="1.0", **ended))
    ap.logs.run("2.0", 10, 19)
    snapshot = ap.read(asked)
    assert (snapshot.jobs[0].state, snapshot.findings) == ("completed", [])


def test_a_long_chain_still_shows_the_id_in_view(tmp_path):
    router = (f"{copy} JobRouter (src=1.0,dest={copy}.0,route=Local): dest job was removed!" for copy in range(2, 20))
    files = {"ap1/JobRouterLog": log(*router), "ap1/SchedLog": log("5 Job 5.0 aborted: cleanup (by user root)")}
    assert "> 3 more > ap1#5.0 > 8 more > ap1#14.0" in "".join(report(read(tmp_path, files, "5.0")))


def going_round(ap):
    """A policy removed the copies 2.0 and 3.0 of job 1.0, and 4.0 runs."""
    routed = {"RoutedFromJobId": "1.0", "RouteName": "Short"}
    gone = (ap.ad(copy, 3, RemoveReason="over the wall time", **routed) for copy in ("2.0", "3.0"))
    dates = dict.fromkeys(("JobCurrentStartDate", "JobCurrentStartExecutingDate"), ap.began + 30)
    running = ap.ad("4.0", 2, RemoteHost="slot1@ep1.site.test", **dates, **routed)
    ap.answer("condor_history", "".join(gone))
    ap.answer("condor_q", ap.idle_ad("1.0", RoutedToJobId="4.0") + running)
    for copy in "2.0", "3.0":
        ap.logs.say("ap1/JobRouterLog", 25, f"JobRouter (src=1.0,dest={copy},route=Short): dest job was removed!")


@pytest.mark.parametrize("asked", ["1.0", "2.0"])
def test_copies_that_a_policy_keeps_removing_are_one_finding(ap, asked):
    going_round(ap)
    (finding,) = ap.read(asked).findings
    assert "(as 2.0 and 3.0) was removed" in finding.summary and finding.count == 2
    assert "on the route Short, this repeats until `condor_rm 1.0`" in finding.advice


def test_a_removed_copy_is_not_stuck_in_the_slot_where_the_next_one_runs(ap):
    going_round(ap)
    (job,) = ap.read("2.0").jobs
    assert [job.is_carried_on_by(run) for run in job.attempts] == [True, False, False]


def test_a_pasted_routers_complaint_about_the_collector_is_not_a_startds(tmp_path):
    pasted = """0 JobRouter: Checking for candidate jobs. routing table is:
        1 SECMAN: FAILED: Received "DENIED" from server for user condor@site.test using method IDTOKENS.
        1 Failed to send update to collector cm.site.test:9618."""
    (finding,) = read(tmp_path, {"mail.txt": "Hello, what is this?\n\n" + log(pasted)}).findings
    assert finding.summary.startswith("The job router was denied access")


def test_a_router_without_routes_until_it_reads_its_configuration_again(tmp_path):
    none = "0 JobRouter WARNING: JOB_ROUTER_ROUTE_NAMES is not defined, so job routing will not take place.\n"
    assert kinds(read(tmp_path / "a", {"ce1/JobRouterLog": log(none)}).findings) == ["config-error"]
    fixed = log(none, "9 Got SIGHUP.  Re-reading config files.")
    assert read(tmp_path / "b", {"ce1/JobRouterLog": fixed}).findings == []


def test_the_demo_holds_a_job_of_three_hops():
    (job,) = snapshot_of(open_demo(), "115.0").jobs
    assert job.labels == ["ap4#115.0", "ce1#7025.0", "ce1#7026.0"]
    assert [(attempt.host, attempt.outcome) for attempt in job.attempts] == [("ep5", "evicted"), ("ep5", "exited")]


@pytest.mark.parametrize(
    ("without", "is_said"),
    [((), False), (("ap1/job.log", "ap2/history"), True), (("ap1/job.log", "ap2", "ep1"), False)],
)
def test_the_pool_says_when_it_may_count_a_grid_job_twice(tmp_path, without, is_said):
    snapshot = read(tmp_path, files_of("ce-three-hops-ok", without))
    assert any("grid job 115.0" in note for note in snapshot.notes) == is_said == (len(snapshot.jobs) == 2)
