"""Each way in which one job's run can end, beside logs that only look like it."""

from typing import NamedTuple

import pytest

from tests.diagnose.helpers import (
    EP,
    event,
    findings,
    finished,
    kinds,
    log,
    only,
    sched,
    shadow,
    shadow_exit,
    startd,
    starter,
)
from tests.support.logs import read

EVICTED = shadow("60 Job 1.0 is being evicted from slot1@ep1" + shadow_exit(60, 107))
VACATING = "60 slot1: Changing state and activity: Claimed/Busy -> Preempting/Vacating"
ROUTINE_END = """
    60 slot1: Called deactivate_claim_forcibly()
    60 Failed to write ToE tag to .job.ad file (13): Permission denied
    60 Starter pid 77 exited with status 0
    60 slot1: State change: starter exited
    60 slot1: Changing activity: Busy -> Idle
    61 slot1: State change: received RELEASE_CLAIM command
    61 slot1: Changing state and activity: Claimed/Idle -> Preempting/Vacating
    61 slot1: Changing state and activity: Preempting/Vacating -> Owner/Idle"""
CLEAN_EXIT = (
    "60 Process exited, pid=81, status=0\n60 Got SIGQUIT.  Performing fast shutdown.\n60 ShutdownFast all jobs."
)
HEALTHY = {"shadow": finished(), "startd": startd(ROUTINE_END), "starter": starter(CLEAN_EXIT)}
LOST = f"30 Can no longer talk to condor_starter {EP}\n30 Trying to reconnect to disconnected job\n"
NOT_FOUND = shadow(LOST + "31 Reconnect FAILED: Job not found at execution machine" + shadow_exit(31, 107))
TOO_LONG = "Reconnect FAILED: Job disconnected too long: JobLeaseDuration (2400 seconds) expired"
NO_ANSWER = "RemoteResource::killStarter(): Could not send command to startd"
EXCEPTED = "30 Shadow pid 410 for job 1.0 exited with status 4\n30 ERROR: Shadow exited with exception code!\n"
REJECTED = "Rejected 1.0 alice@example.org <192.0.2.1:9618>: no match found"


def held(codes, reason):
    return {"shadow": shadow(f"9 Job 1.0 going into Hold state (code {codes}): {reason}" + shadow_exit(9, 112))}


def evicted(*lines):
    return {"shadow": EVICTED, "startd": startd("\n".join((*lines, VACATING)))}


def released_by(address):
    return evicted(
        "60 DaemonCore: Command received via TCP from host <192.0.2.9:3138>",
        "60 DaemonCore: received command 442 (REQUEST_CLAIM), calling handler (command_request_claim)",
        f"60 slot1: ClaimId from schedd ({EP}#1#46) doesn't match ({EP}#1#48)",
        f"60 DaemonCore: Command received via UDP from host <{address}:3139>",
        "60 DaemonCore: received command 443 (RELEASE_CLAIM), calling handler (command_release_claim)",
        "60 slot1: State change: received RELEASE_CLAIM command",
    )


class Row(NamedTuple):
    kind: str
    words: str
    logs: dict
    look_alike: dict = HEALTHY


ROWS = [
    Row(
        "never-matched",
        "no match found (2 times in 10m00s)",
        {"negotiator": f"0 {REJECTED}\n600 {REJECTED}"},
        {"negotiator": f"0 {REJECTED}", "shadow": finished(at=60)},
    ),
    Row(
        "activation-refused",
        "the job's Requirements did not hold there",
        {
            "shadow": shadow("0 Job 1.0 is being evicted from slot1@ep1" + shadow_exit(0, 108), answer="REFUSED"),
            "startd": "0 slot1: Got activate_claim request from shadow (192.0.2.1)\n"
            "0 slot1: Job Requirements check failed!",
        },
        {"shadow": finished().replace("0 (1.0)", f"0 (1.0) (410): Request to run on {EP} was DELAYED\n0 (1.0)", 1)},
    ),
    Row(
        "file-transfer-failed",
        "Input transfer failed for job 1.0 on slot1@ep1: /home/alice/in.dat: No such file or directory.",
        held(
            "13,2",
            f"Error from slot1@ep1: SHADOW at 192.0.2.1 failed to send file(s) to {EP}: error reading from "
            "/home/alice/in.dat: (errno 2) No such file or directory; STARTER failed to receive file(s)",
        ),
        {"shadow": NOT_FOUND.replace("30 (", "30 (1.0) (410): DoUpload: SHADOW at a failed to send file(s)\n30 (", 1)},
    ),
    Row(
        "file-transfer-failed",
        "Output transfer failed",
        {
            "starter": starter(
                "60 Process exited, pid=81, status=0\n60 DoUpload: STARTER at 192.0.2.2 failed to send file(s) to "
                "<192.0.2.1:9618>: |Error: reading from file /execute/out: (errno 2) No such file or directory"
            )
        },
    ),
    Row(
        "exec-failed",
        "run.sh: Exec format error",
        {"starter": starter("1 Create_Process(run.sh,1, ...) failed: (errno=8: 'Exec format error')", spawned=False)},
        {"shadow": finished(status=127, seconds=0)},
    ),
    Row(
        "exec-failed",
        "as standard output: Permission denied",
        held("7,13", "Error from slot1@ep1: Failed to open '/home/a/out' as standard output: Permission denied"),
    ),
    Row(
        "container-failed",
        "pull access denied",
        held("35,0", "Error from slot1@ep1: Unable to find image 'x' locally: pull access denied"),
        held("34,0", "Error from slot1@ep1: Docker job has gone over memory limit of 128 Mb"),
    ),
    Row(
        "account-failed",
        "condor-reuse-vm1 creation failed",
        {"starter": starter("1 Account condor-reuse-vm1 creation failed! (err=2245)", spawned=False)},
        {"starter": starter(CLEAN_EXIT).replace("1 About", "1 Account condor-reuse-vm1 creation failed!\n1 About")},
    ),
    Row(
        "user-log-unwritable",
        "/home/alice/job.log",
        held("22,0", "Failed to initialize user log to /home/alice/job.log"),
        {"shadow": finished().replace("60 (", "1 (1.0) (410): WriteUserLog::initialize: safe_open failed\n60 (", 1)},
    ),
    Row("job-failed", "exited with status 3 on slot1@ep1 after 1m00s", {"shadow": finished(status=3)}),
    Row(
        "job-failed",
        "signal -1073741819 (0xC0000005, access violation)",
        {"starter": starter("9 Process exited, pid=81, signal=-1073741819")},
        {"starter": starter("9 Got SIGTERM. Performing graceful shutdown.\n9 Process exited, pid=81, signal=15")},
    ),
    Row(
        "memory-limit",
        "cgroup memory limit of 128 megabytes",
        held("34,102", "Error from slot1@ep1: Job has gone over cgroup memory limit of 128 megabytes."),
        held("34,104", "Error from slot1@ep1: Job has exceeded request_disk"),
    ),
    Row(
        "held",
        "with hold code 3 (the job's hold policy): The job attribute PeriodicHold",
        held("3,0", "The job attribute PeriodicHold expression 'NumJobStarts > 3' evaluated to TRUE"),
        {"events": event(12, 0, "Job was held.\nSpooling input data files\nCode 16 Subcode 0")},
    ),
    Row(
        "held",
        "was put on hold on slot1@ep1 after 1m00s by bob with condor_hold",
        {"shadow": EVICTED, "sched": sched("60 Job 1.0 put on hold: via condor_hold (by user bob)")},
    ),
    Row(
        "held",
        "WANT_HOLD",
        evicted("60 slot1: State change: PREEMPT is TRUE", "60 slot1: State change: WANT_HOLD is TRUE"),
        evicted("60 slot1: State change: PREEMPT is TRUE", "60 slot1: State change: WANT_HOLD is FALSE"),
    ),
    Row(
        "removed",
        "Job 1.0 was removed by bob with condor_rm",
        {"events": event(9, 0, "Job was aborted.\nvia condor_rm (by user bob)")},
        {"shadow": EVICTED},
    ),
    Row(
        "preempted",
        "RANK",
        evicted("60 slot1: State change: preempting claim based on machine rank"),
        evicted(
            "20 slot1: State change: preempting claim based on machine rank",
            "30 slot1: State change: received RELEASE_CLAIM command from preempting claim",
        ),
    ),
    Row(
        "preempted",
        "better priority",
        evicted(
            "20 slot1: State change: preempting claim based on user priority",
            "20 slot1: State change: retiring due to preempting claim.",
        ),
        {"startd": startd("20 slot1: State change: preempting claim based on user priority" + ROUTINE_END)},
    ),
    Row("preempted", "PREEMPT", evicted("60 slot1: State change: PREEMPT is TRUE.")),
    Row("preempted", "PREEMPT", {"events": event(4, 60, "Job was evicted. Code 1011 Subcode 0\n(0) CPU times")}),
    Row("evicted", "the command came from 192.0.2.3", evicted("50 Processing drain request from <192.0.2.3:1>")),
    Row("evicted", "condor_vacate", evicted("60 State change: received VACATE_ALL_CLAIMS command")),
    Row("evicted", "shutdown or restart", evicted("60 Got SIGTERM. Performing graceful shutdown.")),
    Row("evicted", "only StartLog or StarterLog", {"shadow": EVICTED}),
    Row(
        "evicted",
        "only StartLog or StarterLog",
        {"events": event(4, 60, "Job was evicted.\n(0) CPU times\nPartitionable Resources :  Usage\n   Cpus   : 1")},
    ),
    Row("claim-id-mismatch", "(192.0.2.9) released", released_by("192.0.2.9"), released_by("192.0.2.1")),
    Row(
        "claim-lost",
        "keep-alives stopped",
        evicted("60 slot1: State change: claim lease expired (condor_schedd gone?), evicting claim"),
        {"startd": startd(ROUTINE_END.replace("received RELEASE_CLAIM command", "claim lease expired (gone?)"))},
    ),
    Row(
        "disconnected",
        "reconnected after 20s",
        {"shadow": shadow(LOST + "50 Reconnect SUCCESS: connection re-established")},
    ),
    Row(
        "lease-expired",
        "40m00s lease of job 1.0 on slot1@ep1 ran out while the machine was out of reach: no route to host",
        {"shadow": shadow(f"{LOST}40 attempt to connect to {EP} failed: No route to host\n2430 {TOO_LONG}")},
        {"shadow": EVICTED, "starter": starter("2460 No reconnect from shadow for 2400 seconds, aborting job")},
    ),
    Row("reconnect-job-not-found", "no longer had job 1.0", {"shadow": NOT_FOUND}),
    Row(
        "startd-unresponsive",
        "timed out on 2 tries over 5m00s",
        {"shadow": shadow(f"30 condor_read(): timeout reading 5 bytes\n30 {NO_ANSWER}\n330 {NO_ANSWER}")},
        {"shadow": EVICTED.replace("60 (", f"60 (1.0) (410): {NO_ANSWER}\n60 (", 1)},
    ),
    Row(
        "startd-unresponsive",
        "could not reach the startd",
        {"shadow": shadow(f"9 attempt to connect to {EP} failed: Connection refused" + shadow_exit(9, 108), answer="")},
    ),
    Row(
        "shadow-hung",
        "5 shadow exceptions on the claim, so it was given up and the job was requeued",
        {
            "sched": sched(
                f"30 ERROR: Child pid 410 appears hung! Killing it hard.\n{EXCEPTED}"
                "30 Match for cluster 1 has had 5 shadow exceptions, relinquishing.\n30 Marked job 1.0 as IDLE"
            )
        },
        {"sched": sched("30 ERROR: Child pid 411 appears hung! Killing it hard.")},
    ),
    Row(
        "shadow-died",
        "signal 9 (SIGKILL)",
        {"sched": sched("30 Shadow pid 410 died with signal 9 (Killed)")},
        {"sched": sched("30 ERROR: Child pid 410 appears hung!\n30 Shadow pid 410 died with signal 4")},
    ),
    Row("shadow-died", "inferred", {"shadow": f"{shadow()}\n{finished(at=99, pid=411)}"}, {"shadow": shadow()}),
    Row(
        "shadow-exceptions",
        "status 4 (a fatal error), and its ShadowLog lines are not here",
        {"sched": sched(EXCEPTED)},
        {"sched": sched("30 Shadow pid 410 for job 1.0 exited with status 115")},
    ),
    Row(
        "starter-died",
        "signal 11 (SIGSEGV, segmentation fault)",
        {
            "shadow": NOT_FOUND,
            "startd": startd("30 Starter pid 77 died on signal 11\n30 slot1: State change: starter exited"),
        },
        {"startd": startd(f"{VACATING}\n90 Starter pid 77 died on signal 9\n90 slot1: State change: starter exited")},
    ),
    Row(
        "starter-died",
        "killed it as hung",
        {
            "startd": startd(
                "30 ERROR: Child pid 77 appears hung! Killing it hard.\n30 Starter pid 77 died on signal 9\n"
                "30 slot1: State change: starter exited"
            )
        },
    ),
    Row(
        "disk-full",
        "/execute/in.dat: No space left on device",
        held("12,28", "STARTER at a failed to write to file /execute/in.dat: (errno 28) No space left on device"),
        held("12,13", "STARTER at a failed to write to file /execute/in.dat: (errno 13) Permission denied"),
    ),
]
rows = pytest.mark.parametrize("row", ROWS, ids=lambda row: row.kind)


@rows
def test_the_verdict_names_the_cause_with_evidence_and_advice(tmp_path, row):
    verdict = findings(tmp_path, "1.0", **row.logs)[0]
    assert (verdict.kind, row.words in verdict.summary) == (row.kind, True), verdict.summary
    assert verdict.evidence and verdict.advice and "{" not in verdict.summary


@rows
def test_a_look_alike_does_not_give_it(tmp_path, row):
    assert row.kind not in kinds(findings(tmp_path, **row.look_alike))


@pytest.mark.parametrize("view", [{}, {"job": "1.0"}, {"slot": "slot1@ep1"}])
@pytest.mark.parametrize("logs", [HEALTHY, *({name: text} for name, text in HEALTHY.items())])
def test_a_healthy_job_has_no_finding_in_any_of_its_logs(tmp_path, logs, view):
    assert findings(tmp_path, **view, **logs) == []


def test_the_verdict_is_the_last_failure_and_not_the_worst_sounding(tmp_path):
    found = findings(
        tmp_path,
        "1.0",
        sched=sched("30 Shadow pid 410 died with signal 9 (Killed)"),
        shadow=shadow() + "\n" + finished(status=1, at=100, pid=411),
    )
    assert kinds(found) == ["job-failed", "shadow-died"]


def test_an_eviction_logged_long_after_a_failed_reconnect_is_the_same_attempt(tmp_path):
    events = event(1, 0, f"Job executing on host: {EP}") + event(24, 60, f"Job reconnection failed\n{TOO_LONG[18:]}")
    assert kinds(findings(tmp_path, "1.0", events=events + event(4, 90, "Job was evicted."))) == ["lease-expired"]


def test_similar_findings_are_one(tmp_path):
    runs = "\n".join(finished(f"1.{n}", 3, at=n, pid=410 + n, host=f"ep{n % 2}") for n in range(32))
    (finding,) = findings(tmp_path, shadow=runs)
    assert (finding.summary, finding.count, len(finding.jobs)) == (
        "32 jobs exited with status 3 on 2 hosts after 1m00s each.",
        32,
        32,
    )


def test_an_excerpt_that_names_no_job_still_has_a_cause(tmp_path):
    (finding,) = findings(tmp_path, startd=f"60 slot1: State change: PREEMPT is TRUE\n{VACATING}")
    assert finding.summary == "An unnamed job was preempted on slot1@ep1 by the machine's PREEMPT policy."


def test_a_slot_has_only_its_own_findings(tmp_path):
    lines = startd(f"60 slot2: State change: PREEMPT is TRUE\n{VACATING.replace('slot1', 'slot2')}{ROUTINE_END}")
    assert kinds(findings(tmp_path, slot="slot2@ep1", startd=lines)) == ["preempted"]
    assert findings(tmp_path, slot="slot1@ep1", startd=lines) == []


@pytest.mark.parametrize("logs", [{"ap1/ShadowLog": EVICTED}, {"ep1/StarterLog.slot1": ROWS[3].logs["starter"]}])
def test_one_log_that_cannot_tell_a_requeue_from_a_hold_leaves_the_state_unknown(tmp_path, logs):
    (job,) = read(tmp_path, {name: log(text) for name, text in logs.items()}).jobs
    assert job.state == "unknown"


def test_of_a_requests_matches_only_the_one_that_the_job_used_is_its_event(tmp_path):
    matches = (f"0 Matched 1.0 alice@x <192.0.2.1:9618> preempting none {EP} slot{n}@ep1" for n in (2, 1, 3))
    files = {"cm/NegotiatorLog": log(*matches), "ap1/ShadowLog": log(finished()), "ap1/SchedLog": log(sched())}
    events = read(tmp_path, files, "1.0").stories[0].events
    assert [event.line.text[-9:] for event in events if event.kind == "matched"] == ["slot1@ep1"]


@pytest.mark.parametrize(
    ("before", "said"),
    [
        ("60 Preempting 1 jobs due to MAX_JOBS_RUNNING change", "because the schedd ran more jobs"),
        ("5 Preempting 1 jobs due to MAX_JOBS_RUNNING change", "was shutting down or ran more jobs"),
    ],
)
def test_a_schedd_that_sheds_a_job_is_named(tmp_path, before, said):
    lines = f"{before}\n60 Sent vacate command to {EP} for job 1.0\n"
    lines += "61 Shadow pid 410 for job 1.0 exited with status 107"
    assert said in only(findings(tmp_path, job="1.0", sched=sched(lines)), "evicted").summary
