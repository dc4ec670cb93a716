"""A code chooses the kind, words only refine it, and what no rule knows is quoted."""

import pytest

from condortop.core.diagnose.cause import quote
from condortop.parsers.codes import HOLD_CODES, SHADOW_STATUSES, hold_text
from condortop.parsers.shapes import complaints, reasons
from condortop.parsers.shapes.table import ShapeTable, table_for
from tests.diagnose.helpers import EP, event, findings, kinds, sched, shadow, shadow_exit, startd, starter
from tests.diagnose.test_verdicts import EVICTED, VACATING
from tests.support.logs import diagnosed

RUNNING = event(1, 0, f"Job executing on host: {EP}\nSlotName: slot1@ep1")
INPUT = "Transfer input files failure at execution point slot1@ep1 using protocol osdf. Details: "
OUTPUT = "Transfer output files failure at execution point slot1@ep1 while sending files to access point ap1. Details: "
MISSING = "Transfer input files failure at access point ap1. Details: reading from file {}: (errno 2) No such file"
PLUGIN = "FILETRANSFER:1:non-zero exit (1) from /usr/libexec/plugin. |Error: "
NO_OUTPUT = (
    f"DoDownload: STARTER at 192.0.2.2 failed to send file(s) to {EP}: |Error: reading from file "
    "/execute/dir_77/out.dat: (errno 2) No such file or directory"
)
TEMPTING = [
    "Docker image under review",
    "memory usage over request_memory, oom",
    "Job has gone over cgroup memory limit of 128 megabytes.",
    "Failed to execute 'run.sh': No space left on device",
    "Transfer input files failure at access point ap1",
    "Singularity test failed: Apptainer",
]


def hold(tmp_path, code, reason, subcode=0):
    events = RUNNING + event(12, 60, f"Job was held.\n{reason}\nCode {code} Subcode {subcode}")
    return findings(tmp_path, "1.0", events=events)[0]


@pytest.mark.parametrize("code", [1, 3, 21, 26])
@pytest.mark.parametrize("reason", TEMPTING)
def test_the_words_of_a_policy_never_choose_the_kind(tmp_path, code, reason):
    verdict = hold(tmp_path, code, reason)
    from_template = code == 21 and reason.startswith("Job has gone over")
    assert verdict.kind == ("memory-limit" if from_template else "held")
    assert reason.rstrip(".") in verdict.summary


@pytest.mark.parametrize("name", ["oom.cfg", "docker/singularity.sif", "No space left on device", "job wrapper.sh"])
def test_a_files_name_never_chooses_the_kind(tmp_path, name):
    verdict = hold(tmp_path, 13, MISSING.format(f"/home/a/{name}"), 2)
    assert (verdict.kind, verdict.summary.partition(": ")[2]) == (
        "file-transfer-failed",
        f"/home/a/{name}: No such file.",
    )


@pytest.mark.parametrize(
    ("code", "reason", "detail", "advice"),
    [
        (
            12,
            f"{OUTPUT}Pelican Client Error: remote object already exists, upload aborted (Version: 7.26.0; Site: A) "
            "( URL file = osdf:///a/run_02:10:18.root )||FILETRANSFER:1:non-zero exit (1) from /tmp/plugin. |",
            "osdf:///a/run_02:10:18.root: remote object already exists, upload aborted",
            "does not overwrite",
        ),
        (
            13,
            f"{INPUT}Error from slot1@ep1: Failed to transfer files: {PLUGIN}server returned 503 (9.6s since start) "
            "( URL file = osdf:///a/404.dat )|",
            "osdf:///a/404.dat: server returned 503",
            "The server was down",
        ),
        (
            12,
            f"Error from slot1@ep1: STARTER at 192.0.2.2 failed to receive file /execute/dir_7/a.tgz: {PLUGIN[:-10]}",
            "a.tgz: non-zero exit (1) from /usr/libexec/plugin",
            "the fault is the plugin's",
        ),
        (
            12,
            "Error from slot1@ep1: FILETRANSFER:1:non-zero exit (1) from curl_plugin. Error: Could not resolve host: a "
            "(http://a/b.html)|FILETRANSFER:1:Failed to execute box_plugin.py, ignoring",
            "http://a/b.html: Could not resolve host: a",
            "could not reach it",
        ),
        (13, f"{INPUT}FILETRANSFER:1:FILETRANSFER: plugin for type s4 not found!", "type s4 not found!", "No working"),
        (
            12,
            f"{OUTPUT}reading from file /execute/dir_3/glide_a/execute/dir_7/at 10:00: x.txt: (errno 2) No such file",
            "at 10:00: x.txt: No such file",
            "Make the job write `at 10:00: x.txt`",
        ),
        (
            12,
            f"{OUTPUT}writing to file /afs/a/b: (errno 5) Input/output error",
            "/b: Input/output error",
            "file system",
        ),
        (12, f"{OUTPUT}writing to file /a/log/b: (errno 2) No such file", "/a/log/b: No such file", "folder of"),
        (13, MISSING.format("/tmp/x509up_u14"), "/tmp/x509up_u14: No such file", "the proxy"),
        (
            13,
            f"Error from slot1@ep1: STARTER at 192.0.2.2 failed to send file(s) to {EP}: error reading from "
            "C:\\condor\\execute\\dir_4\\a.out: (errno 2) No such file; SHADOW failed to receive file(s)",
            "a.out: No such file",
            "transfer_output_files",
        ),
        (
            6,
            "Error from slot1@ep1: Failed to execute '/a/run.sh' with arguments -t 1: 2: "
            "invalid interpreter (/bin/foo) specified on first line of script (errno=2: 'No such file or directory')",
            "/a/run.sh: invalid interpreter (/bin/foo) specified on first line of script: No such file or directory",
            "#! line",
        ),
        (6, "Failed to execute '/a/b' with arguments 1m: Permission denied", "/a/b: Permission denied", "chmod +x"),
        (35, "Error from slot1@ep1: toomanyrequests: try later", "toomanyrequests: try later", "limits pulls"),
        (4, "Error from slot1@ep1: Proxy about to expire", "Proxy about to expire", "voms-proxy-init"),
        (46, "The job exceeded allowed job duration of 20:00:00", "duration of 20:00:00", "`allowed_job_duration`"),
    ],
)
def test_a_nested_reason_keeps_what_tells_and_gets_advice_that_fits(tmp_path, code, reason, detail, advice):
    verdict = hold(tmp_path, code, reason)
    assert verdict.summary.endswith(f"{detail}.") and "Error from" not in verdict.summary
    assert advice in verdict.advice and verdict.advice.endswith("`condor_release 1.0`.")


def test_a_child_that_the_kernel_killed_before_it_ran_is_over_its_memory(tmp_path):
    lines = """
        1 Error: Create_Process(run.sh): child was OOM killed by cgroup memory limit before exec().
        1 Create_Process(run.sh,, ...) failed: (errno=666670: 'Unknown error 666670')"""
    assert kinds(findings(tmp_path, "1.0", starter=starter(lines, spawned=False))) == ["memory-limit"]


def test_too_much_disk_is_no_memory_limit(tmp_path):
    verdict = hold(tmp_path, 34, "Job has exceeded allocated disk (2.00 GB).", 104)
    assert verdict.kind == "held" and "Raise `request_disk`" in verdict.advice


@pytest.mark.parametrize("code", sorted(HOLD_CODES.keys() - {0, 16}))
def test_every_code_gives_a_verdict_even_with_no_reason(tmp_path, code):
    number, words = (12, "Job was held.\n") if code < 1000 else (4, "Job was evicted. ")
    verdict = findings(tmp_path, "1.0", events=RUNNING + event(number, 60, f"{words}Code {code} Subcode 0"))[0]
    assert "{" not in verdict.summary + verdict.advice and "Subcode" not in verdict.summary
    assert ("unknown reason" in verdict.summary) == (code == 1005)


def test_every_code_and_status_of_htcondor_25_has_words():
    assert set(HOLD_CODES) == {*range(50), *range(1000, 1038)}
    assert set(SHADOW_STATUSES) == {4, 44, *range(100, 120)} - {104}
    assert hold_text(12) == "hold code 12 (output transfer failed)"
    assert hold_text(12, "Error from slot1@ep1: STARTER at") == "hold code 12 (a file transfer failed)"


def test_each_reason_and_complaint_finds_its_own_shape():
    assert [ShapeTable(reasons.SHAPES).find(shape.example) for shape in reasons.SHAPES] == reasons.SHAPES
    assert [table_for("StarterLog").find(shape.example) for shape in complaints.SHAPES] == complaints.SHAPES


def test_a_hook_that_succeeded_is_no_failure_whatever_it_says(tmp_path):
    hook = "Error from starter on slot1@ep1:\nPREPARE_JOB (a) succeeded (reported status 000): Singularity test failed"
    events = event(21, 0, hook) + RUNNING + event(4, 36000, "Job was evicted. Code 1013 Subcode 0")
    assert "after 10h00m by a shutdown" in findings(tmp_path, "1.0", events=events)[0].summary


@pytest.mark.parametrize(
    ("mock", "kind", "words"),
    [
        ("TRUE, exit_code=0 OR exit_signal=11", "job-failed", "SIGSEGV"),
        ("FALSE, exit_code=2 OR exit_signal=0", "job-failed", "status 2 on slot1@ep1 after 9s, before it wrote its"),
        ("FALSE, exit_code=0 OR exit_signal=0", "file-transfer-failed", "out.dat"),
        ("TRUE, exit_code=0 OR exit_signal=15", "file-transfer-failed", "out.dat"),
    ],
)
def test_a_crash_comes_before_the_output_that_it_never_wrote(tmp_path, mock, kind, words):
    lines = f"9 {NO_OUTPUT}\n9 Mock terminating job 1.0: exited_by_signal={mock}" + shadow_exit(9, 107)
    verdict = findings(tmp_path, "1.0", shadow=shadow(lines))[0]
    assert verdict.kind == kind and words in verdict.summary


@pytest.mark.parametrize(
    ("logs", "kind", "words"),
    [
        (
            {"starter": starter("1 Unable to use parrot(no path)\n1 Failed to start job, exiting", spawned=False)},
            "exec-failed",
            "could not set up job 1.0 on slot1@ep1: Unable to use parrot(no path)",
        ),
        (
            {
                "shadow": EVICTED,
                "starter": starter("59 Failed to frob the GPU\n70 Got vacate code=1017 subcode=0 reason=Released"),
            },
            "evicted",
            "the last error in StarterLog was: Failed to frob the GPU",
        ),
        (
            {"shadow": shadow("0 Failed to open MANIFEST file (a), aborting." + shadow_exit(0, 108), answer="")},
            "activation-refused",
            "the last error in ShadowLog was: Failed to open MANIFEST file",
        ),
        (
            {"events": RUNNING + event(7, 9, "Shadow exception!\nError from slot1@ep1: FATAL: not found in $PATH")},
            "starter-died",
            "gave up on an error after 9s: FATAL: not found in $PATH",
        ),
        (
            {
                "sched": sched("60 Shadow pid 410 for job 1.0 exited with status 107\n60 Putting job 1.0 on hold"),
                "shadow": shadow(
                    '60 Updating Job Queue: SetAttribute(VacateReason = "Error from slot1@ep1: not on this day")\n'
                    "60 Updating Job Queue: SetAttribute(VacateReasonCode = 21)" + shadow_exit(60, 107)
                ),
            },
            "held",
            "hold code 21 (the machine's policy): not on this day",
        ),
        (
            {"sched": "0 Spawned local starter (pid 77) for job 1.0\n9 Local starter pid 77 died with signal 9"},
            "starter-died",
            "SIGKILL",
        ),
        (
            {"shadow": shadow(f"9 {NO_OUTPUT.partition(': |')[0]}\n9 transkey is invalid!" + shadow_exit(9, 107))},
            "file-transfer-failed",
            "the logs name no file, and the last error in ShadowLog was: transkey is invalid!",
        ),
    ],
)
def test_what_no_rule_knows_is_quoted(tmp_path, logs, kind, words):
    verdict = findings(tmp_path, "1.0", **logs)[0]
    assert verdict.kind == kind and words in verdict.summary


@pytest.mark.parametrize(
    "line",
    [
        "9 error unregistering pid 81 with the procd",
        "9 Create_Process(/usr/sbin/sshd,-i, ...) failed: (errno=2: 'No such file or directory')",
        "9 write failed: errno 28 (No space left on device)",
    ],
)
def test_an_error_that_the_run_survived_is_not_why_it_was_preempted(tmp_path, line):
    preempted = startd(f"900 slot1: State change: PREEMPT is TRUE\n{VACATING.replace('60', '900')}")
    found = findings(tmp_path, "1.0", startd=preempted, starter=starter(f"{line}\n900 ShutdownGraceful all jobs."))
    assert [finding.kind for finding in found if finding.jobs] == ["preempted"]


def test_a_job_that_outlasts_its_vacate_time_is_told_so_beside_the_cause(tmp_path):
    preempted = f"60 slot1: State change: PREEMPT is TRUE\n{VACATING}"
    late = preempted + "\n70 slot1[1.0]: max vacate time expired.  Escalating to a fast shutdown of the job."
    cause, aside = findings(tmp_path, "1.0", startd=startd(late))
    assert (cause.kind, aside.summary) == ("preempted", "Job 1.0 did not stop in time and was killed on slot1@ep1.")
    assert kinds(findings(tmp_path, "1.0", startd=startd(preempted))) == ["preempted"]


@pytest.mark.parametrize(("status", "due"), [(3, ["job-failed", "requeued"]), (0, ["requeued"])])
def test_a_rerun_that_the_event_log_calls_an_eviction_is_none(tmp_path, status, due):
    text = f"Job was evicted.\n(0) Job terminated and was requeued\n(1) Normal termination (return value {status})\n"
    text += "The job attribute OnExitRemove expression 'NumJobCompletions > JobMaxRetries' evaluated to FALSE"
    snapshot = diagnosed(tmp_path, {"ap1/job.log": RUNNING + event(4, 9, text)}, "1.0")
    (job,) = snapshot.jobs
    assert kinds(snapshot.findings) == due
    assert (job.state, job.attempts[0].outcome, job.attempts[0].exit_code) == ("idle", "exited", status)


def test_shadow_log_alone_shows_that_a_retried_job_failed(tmp_path):
    line = "9 Job 1.0 is being put back in the job queue: expression 'NumJobCompletions > JobMaxRetries'"
    assert kinds(findings(tmp_path, "1.0", shadow=shadow(line + shadow_exit(9, 107)))) == ["job-failed", "requeued"]


def test_a_job_is_suspended_until_it_is_continued(tmp_path):
    suspended = RUNNING + event(10, 60, "Job was suspended.")
    assert kinds(findings(tmp_path, "1.0", events=suspended)) == ["suspended"]
    assert findings(tmp_path, "1.0", events=suspended + event(11, 90, "Job was unsuspended.")) == []


def test_a_job_that_is_no_longer_held_is_no_error_and_needs_no_release(tmp_path):
    held = RUNNING + event(12, 9, f"Job was held.\n{MISSING.format('/a')}\nCode 13 Subcode 2")
    for number, sequel in (13, "Job was released."), (9, "Job was aborted.\nvia condor_rm (by user bob)"):
        found = findings(tmp_path, "1.0", events=held + event(number, 60, sequel))
        assert (found[0].kind, found[0].severity) == ("file-transfer-failed", "warning")
        assert "condor_release" not in "".join(finding.advice for finding in found)


def test_a_proxy_that_the_schedd_could_not_refresh_has_the_systems_error(tmp_path):
    lines = """
        5 Delegation error: C0:error:8D:system library:BIO_new_file:Permission denied:a.c:67:calling fopen(/s/p, r)
        5 updateGSICred(499): failed to read expiration time of updated proxy for job 1.0: unable to read proxy file"""
    (finding,) = findings(tmp_path, "1.0", sched=lines)
    assert finding.summary == "The schedd could not refresh the proxy of job 1.0: /s/p: Permission denied."


def test_a_schedd_that_cannot_start_shadows_and_a_job_in_cool_down_are_told(tmp_path):
    lines = "9 Shadow pid 410 for job 1.0 exited with status 107\n9 Putting job 1.0 in cool down.\n"
    lines += "20 spawnJobHandlerRaw: CreateProcess(/usr/sbin/condor_shadow, -f 2.0) failed"
    assert "waiting" in kinds(findings(tmp_path, "1.0", sched=sched(lines)))
    assert "could not start /usr/sbin/condor_shadow" in findings(tmp_path, sched=sched(lines))[0].summary


def test_a_long_quotation_keeps_its_url_and_status_wherever_they_stand():
    filler = [f"then it tried mirror {name} and waited a good while for it" for name in "abcdefghijklmnop"]
    for place in range(len(filler)):
        text = quote("; ".join([*filler[:place], "GET osdf:///a/b.dat", "status 404", *filler[place:]]))
        assert "osdf:///a/b.dat" in text and "status 404" in text and len(text) < 330
    assert len(quote("x" * 100_000)) < 300
