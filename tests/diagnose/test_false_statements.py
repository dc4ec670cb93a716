"""Things that look like a fault or a success and are none."""

import time

import pytest

from condortop.core.summary.tally import standing
from tests.diagnose.helpers import findings, kinds, log, only, sched, shadow, startd, starter
from tests.support.logs import read
from tests.support.runs import Logs


def test_a_shadows_exit_reason_is_not_the_jobs_exit_status(tmp_path):
    files = {"ap1/SchedLog": log(sched("60 Shadow pid 410 for job 1.0 reports job exit reason 100."))}
    snapshot = read(tmp_path, files, "1.0")
    ((job,), (attempt,)) = snapshot.jobs, snapshot.jobs[0].attempts
    assert (job.state, standing(job), attempt.exit_code, snapshot.findings) == ("completed", "unknown", None, [])


def scheduler_job(order):
    said = ("0 Starting add_shadow_birthdate(1.0)", order, "9 scheduler universe job (1.0) pid 77 died with signal 15")
    return {"ap1/SchedLog": log(*said)}


def test_a_scheduler_universe_job_that_is_held_did_not_die_by_itself(tmp_path):
    snapshot = read(tmp_path, scheduler_job("9 Job 1.0 put on hold: via condor_hold (by user alice)"), "1.0")
    assert (snapshot.jobs[0].state, kinds(snapshot.findings)) == ("held", ["held"])


def test_a_hold_with_an_admins_own_reason_is_no_error(tmp_path):
    lines = log("9 Job 1.0 put on hold: disk maintenance (by user condor)")
    (finding,) = read(tmp_path, {"ap1/SchedLog": lines}).findings
    assert finding.severity == "warning"
    assert finding.summary == "Job 1.0 was put on hold by condor with condor_hold: disk maintenance."


def test_a_hold_that_was_released_does_not_explain_a_later_signal(tmp_path):
    order = "3 Job 1.0 put on hold: via condor_hold (by user alice)\n5 Starting add_shadow_birthdate(1.0)"
    assert read(tmp_path, scheduler_job(order), "1.0").jobs[0].attempts[-1].signal == 15


def test_a_plugin_that_the_job_does_not_use_is_not_why_its_input_failed(tmp_path):
    said = """
        2 FILETRANSFER: Failed to execute /usr/libexec/condor/stash_plugin -classad: No such file or directory skipping
        3 Failed to transfer files:  Attempt to write to illegal sandbox path: ../a
    """
    found = findings(tmp_path, "1.0", shadow=shadow("4 Job 1.0 is being evicted"), starter=starter(said, spawned=False))
    assert only(found, "file-transfer-failed").summary.endswith("Attempt to write to illegal sandbox path: ../a.")


def quick_failures_beside(folder, code, running=False):
    logs = Logs()
    for proc in range(6):
        logs.run(f"7.{proc}", 20 * proc, 20 * proc + 2, 1, shadow=400 + proc, starter=700 + 2 * proc)
    for proc in range(6, 10):
        place = {"ep": "ep2", "slot": f"slot{proc}", "shadow": 400 + proc, "starter": 700 + 2 * proc}
        logs.run(f"7.{proc}", proc, None if running else proc + 100, code, **place)
    return read(folder, logs.files, "7").findings


def test_a_black_holes_proof_says_what_the_other_runs_did(tmp_path):
    def summary(name, code, **more):
        return only(quick_failures_beside(tmp_path / name, code, **more), "black-hole").summary

    assert summary("well", 0).endswith("4 runs of similar jobs succeeded on ep2.")
    assert summary("otherwise", 2).endswith("4 runs of similar jobs lasted more than 1m00s on ep2.")
    assert summary("running", 0, running=True).endswith("4 runs of similar jobs lasted more than 1m00s on ep2.")
    assert "black-hole" not in kinds(quick_failures_beside(tmp_path / "alike", 1))


def test_the_dedicated_scheduler_keeps_its_claims(tmp_path):
    def claimed_idle(universe):
        said = f"""
            0 slot1: Got universe "{universe}" (11) from request classad
            9 Starter pid 77 exited with status 0
            9 slot1: State change: starter exited
            9 slot1: Changing activity: Busy -> Idle
            620 slot2: Changing state: Owner -> Unclaimed
        """
        return only(findings(tmp_path / universe, startd=startd(said)), "claimed-idle")

    assert claimed_idle("VANILLA").severity == "warning"
    kept = claimed_idle("PARALLEL")
    assert kept.severity == "info" and "dedicated scheduler" in kept.summary


def test_a_pasted_log_without_a_year_is_dated_by_its_version(tmp_path):
    said = "10/12 09:00:00 ** condor_shadow (CONDOR_SHADOW) STARTING UP\n"
    said += "10/12 09:00:00 ** $CondorVersion: 7.4.2 Mar 29 2010 BuildID: 227044 $\n"
    said += "10/12 09:00:00 Initializing a VANILLA shadow for job 1.0\n"
    (job,) = read(tmp_path, {"mail.txt": f"Here is my ShadowLog:\n\n{said}"}, "1.0").jobs
    assert time.gmtime(job.first).tm_year == 2010


@pytest.mark.parametrize(("order", "state"), [("Remove", "removed"), ("Hold", "held")])
def test_a_local_job_that_the_schedd_stopped_did_not_die_by_itself(tmp_path, order, state):
    lines = starter(f"9 {order} all jobs\n9 Process exited, pid=81, signal=15").replace("VANILLA", "LOCAL")
    snapshot = read(tmp_path, {"ap1/StarterLog": log(lines)}, "1.0")
    assert (snapshot.jobs[0].state, kinds(snapshot.findings)) == (state, [state])
    assert "WANT_HOLD" not in snapshot.findings[0].summary


def test_a_machine_does_not_know_whether_want_hold_led_to_a_hold(tmp_path):
    said = "60 slot1: State change: WANT_HOLD is TRUE\n"
    said += "60 slot1: Changing state and activity: Claimed/Busy -> Preempting/Vacating"
    summary = only(findings(tmp_path, "1.0", startd=startd(said)), "held").summary
    assert "was stopped" in summary and "put on hold" not in summary


def test_status_107_alone_may_be_a_retry(tmp_path):
    (finding,) = findings(tmp_path, "1.0", sched=sched("60 Shadow pid 410 for job 1.0 exited with status 107"))
    assert "evicted or queued again" in finding.summary and "ShadowLog" in finding.advice
