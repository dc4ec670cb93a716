"""Attempts that never were."""

import pytest

from tests.support.logs import read
from tests.support.runs import Logs, sinful

STARTER = "ep1/StarterLog.slot1"


def the_job(tmp_path, files, job="1.0"):
    """As a trace finds it, which must be as reading everything does."""
    (whole,) = [each for each in read(tmp_path, files).jobs if each.id == job]
    (story,) = read(tmp_path, {}, job).stories
    assert results(story.job) == results(whole)
    return story.job, "\n".join(line.text for line in story.lines)


def results(job):
    return [(attempt.outcome, attempt.exit_code) for attempt in job.attempts]


def execute_side(logs):
    return {path: text for path, text in logs.files.items() if not path.startswith("ap1")}


def test_a_shadow_s_line_after_its_exit_opens_no_attempt(tmp_path):
    logs = Logs()
    logs.run("1.0", 1)
    logs.say("ap1/ShadowLog", 9, "(1.0) (400): **** condor_shadow (condor_SHADOW) pid 400 EXITING WITH STATUS 102")
    logs.say("ap1/ShadowLog", 9, "(1.0) (400): WriteUserLog::user_priv_flag (~) is 0")
    logs.say("ap1/SchedLog", 9, "Shadow pid 400 for job 1.0 exited with status 102")
    job, lines = the_job(tmp_path, logs.files)
    assert (job.state, results(job)) == ("removed", [("removed", None)])
    assert "user_priv_flag" in lines


def test_a_local_starter_s_lines_after_its_exit_and_its_child_s_open_no_attempt(tmp_path):
    logs = Logs()
    said = ["Starting a LOCAL universe job with ID: 1.0", "Create_Process succeeded, pid=71"]
    logs.say("ap1/StarterLog", 1, *(f"(pid:70) (1.0) {message}" for message in said), "(pid:71) (1.0) About to chdir")
    said = ["Process exited, pid=71, status=0", "**** condor_starter (condor_STARTER) pid 70 EXITING WITH STATUS 100"]
    logs.say("ap1/StarterLog", 5, *(f"(pid:70) (1.0) {message}" for message in [*said, "Closing the event log"]))
    assert results(the_job(tmp_path, logs.files)[0]) == [("exited", 0)]


@pytest.mark.parametrize("preempted", [False, True])
def test_the_first_lines_of_the_next_claim_are_not_the_last_job_s(tmp_path, preempted):
    logs = Logs()
    logs.claim(0)
    logs.run("1.0", 1, 10)
    logs.release(11)
    request = ["Schedd addr = <10.0.0.9:9618>", "Alive interval = 300", "Rank of this claim is: 0.000000"]
    logs.say("ep1/StartLog", 9 if preempted else 12, *(f"slot1: {message}" for message in request))
    logs.claim(12, owner="bob")
    logs.run("2.0", 13, 20, shadow=401, starter=710, owner="bob")
    first, second = the_job(tmp_path, logs.files)[1], the_job(tmp_path, {}, "2.0")[1]
    assert [message in first for message in request] == [False] * 3
    assert [message in second for message in request] == [not preempted] * 3


SPAWNED, EXITED = "Create_Process succeeded, pid={}".format, "Process exited, pid={}, status={}".format


@pytest.mark.parametrize(
    ("command", "said", "job_pid"),
    [
        ("docker:./run.sh", [EXITED(701, 0), EXITED(705, 3)], None),
        ("run.sh", [EXITED(701, 85), SPAWNED(705), EXITED(705, 3)], 701),
        ("Pre script: pre.sh", [EXITED(701, 0), SPAWNED(705), EXITED(705, 3)], 705),
        ("run.sh", [SPAWNED(705), EXITED(705, 0), EXITED(701, 3)], 701),
    ],
    ids=["docker create", "checkpoint", "pre script", "ssh to job"],
)
def test_the_first_exit_need_not_be_the_job_s(tmp_path, command, said, job_pid):
    logs = Logs()
    logs.run("1.0", 1)
    logs.say(STARTER, 5, *(f"(pid:700) {message}" for message in said))
    files = execute_side(logs)
    files[STARTER] = files[STARTER].replace("Running job as user ada", f"About to exec {command}")
    job, _ = the_job(tmp_path, files)
    assert (results(job), job.attempts[0].job_pid) == ([("exited", 3)], job_pid)


@pytest.mark.parametrize("staging", [True, False])
def test_a_transfer_of_common_files_is_no_attempt_but_a_site_s_own_data_slot_runs_jobs(tmp_path, staging):
    logs = Logs()
    logs.say("ep1/StartLog", 0, "data1_2: New dSlot allocated")
    if staging:
        logs.say("ap1/SchedLog", 30, f"Match record (data1_2@ep1 {sinful('ep1')} for ada, 1.-1000) deleted")
        logs.say("ep1/StartLog", 1, "data1_2: Remote job ID is 1.0", "data1_2[1.0]: Could not read job ClassAd update")
        said = ["** condor_starter (CONDOR_STARTER) STARTING UP", "ShutdownFast all jobs."]
        logs.say("ep1/StarterLog.data1_2", 1, *(f"(pid:600) {message}" for message in said))
    slot = "slot1_1" if staging else "data1_2"
    logs.claim(2, slot)
    logs.run("1.0", 3, 10, slot=slot)
    snapshot = read(tmp_path, logs.files)
    assert [[(each.slot, each.starter_pid) for each in job.attempts] for job in snapshot.jobs] == [[(slot, 700)]]
    assert snapshot.findings == []


def parallel_job():
    """The first node exits with 0 after the other two have exited with 2."""
    logs = Logs()
    logs.claim(0)
    logs.run("1.0", 1, 10)
    for slot, host in ("slot2", "ep1"), ("slot1", "ep2"):
        logs.claim(0, slot, host)
        logs.run("1.0", 1, 6, code=2, slot=slot, ap="other", ep=host, starter=710)
        logs.say("ap1/ShadowLog", 1, f"(1.0) (400): Request to run on {sinful(host)} {sinful(host)} was ACCEPTED")
    changes = {"VANILLA": "PARALLEL", "for ada,": "for DedicatedScheduler,", "other.site": "ap1.site"}
    files = {path: text for path, text in logs.files.items() if not path.startswith("other")}
    for old, new in changes.items():
        files = {path: text.replace(old, new) for path, text in files.items()}
    return files


@pytest.mark.parametrize("hosts", [("ap1", "ep1", "ep2"), ("ep1", "ep2")])
def test_a_parallel_job_is_one_attempt_on_several_slots_and_its_owner_s(tmp_path, hosts):
    job, lines = the_job(tmp_path, {path: text for path, text in parallel_job().items() if path.startswith(hosts)})
    assert (job.owner, results(job)) == ("ada", [("exited", 0)])
    runs = sorted((run.host, run.slot, run.exit_code) for run in job.attempts[0].runs)
    assert runs == [("ep1", "slot1", 0), ("ep1", "slot2", 2), ("ep2", "slot1", 2)]
    assert lines.count("status=2") == 2


def test_the_access_point_alone_knows_a_parallel_job_s_hosts_but_not_its_owner(tmp_path):
    job, _ = the_job(tmp_path, {path: text for path, text in parallel_job().items() if path.startswith("ap1")})
    assert (job.owner, [run.host[:3] for run in job.attempts[0].runs]) == ("", ["ep1", "ep1", "ep2"])


@pytest.mark.parametrize(("second_schedd", "jobs"), [("ap1", 1), ("ap2", 2)])
def test_one_run_in_two_event_logs_counts_once(tmp_path, second_schedd, jobs):
    def events(schedd, stamp):
        return (
            f"000 (001.000.000) {stamp.format(0)} Job submitted from host: {sinful(schedd)}\n...\n"
            f"001 (001.000.000) {stamp.format(1)} Job executing on host: {sinful('ep1')}\n...\n"
            f"005 (001.000.000) {stamp.format(9)} Job terminated.\n\t(1) Normal termination (return value 1)\n...\n"
        )

    files = {
        "outer/nodes.log": events("ap1", "2026-01-05 12:00:0{}"),
        "inner/job.log": events(second_schedd, "2026-01-05 12:00:0{}.250"),
    }
    assert [results(job) for job in read(tmp_path, files).jobs] == [[("exited", 1)]] * jobs


@pytest.mark.parametrize(("submitter", "owners"), [("bob", ["ada", "bob"]), ("group_physics.ada", ["ada"])])
def test_after_a_wiped_queue_two_owners_jobs_stay_apart(tmp_path, submitter, owners):
    logs = Logs()
    logs.run("1.0", 1)
    logs.say("ap1/SchedLog", 9, "Shadow pid 400 for job 1.0 exited with status 107")
    logs.run("1.0", 90_000, 90_010, slot="slot2", shadow=401, starter=710, owner=submitter)
    snapshot = read(tmp_path, logs.files, "1.0")
    assert [job.owner for job in snapshot.jobs] == owners
    starts = [sum("Started shadow" in line.text for line in story.lines) for story in snapshot.stories]
    assert starts == [len(job.attempts) for job in snapshot.jobs]


def test_a_shadow_that_was_only_ever_delayed_is_refused_though_the_job_was_held_meanwhile(tmp_path):
    logs = Logs()
    match = f"slot1@ep1.site.test {sinful('ep1')}"
    logs.say("ap1/SchedLog", 1, f"Started shadow for job 1.0 on {match} for ada, (shadow pid = 400)")
    logs.say("ap1/ShadowLog", 1, f"(1.0) (400): Request to run on {match} was DELAYED (previous job being vacated)")
    logs.say("ap1/SchedLog", 2, "Job 1.0 put on hold: via condor_hold (by user ada)")
    logs.say("ap1/SchedLog", 20, "Shadow pid 400 for job 1.0 exited with status 108")
    job, _ = the_job(tmp_path, logs.files)
    assert (job.state, results(job)) == ("held", [("refused", None)])
