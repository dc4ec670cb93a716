"""What error files add to the findings of retried jobs, sweeps and the pool."""

import time

import pytest

from condortop.core.session import Session
from condortop.core.sources.demo import open_demo
from condortop.core.sources.opening import Ssh
from condortop.core.views.choice import scope_of


def sweep(ap, lines):
    ap.answer("condor_history", "".join(ap.ad(f"7.{n}", 4, ExitCode=1) for n in range(len(lines))))
    for proc, line in enumerate(lines):
        ap.error_file(f"7.{proc}", line)
    return ap.read("7").findings


def procs(findings):
    return sorted(sorted(int(label.rpartition(".")[2]) for label in finding.jobs) for finding in findings)


@pytest.mark.parametrize(
    ("lines", "due"),
    [
        (["KeyError: 'a'", "KeyError: 'b'", "KeyError: 'a'"], [[0, 2], [1]]),
        (["KeyError: 'a'", "KeyError: 'b'", "KeyError: 'c'", "OSError: 'd'"], [[0, 1, 2], [3]]),
        (["sample 1 is cut short", "wrong genome", "sample 2 is cut short"], [[0, 2], [1]]),
        ([f"reading {name}" for name in "abcde"], [[0, 1, 2, 3, 4]]),
    ],
)
def test_a_sweep_has_one_finding_a_cause(ap, lines, due):
    assert procs(sweep(ap, lines)) == due


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("ImportError: libGL.so.1: cannot open shared object file: No such file or directory", "LD_LIBRARY_PATH"),
        ("java.lang.NoClassDefFoundError: org/Tool", "package that is missing"),
        ("run.sh: line 2: bwa: command not found", "calls a program that is not on ep1"),
        ("run.sh: line 2: module: command not found", "#!/bin/bash -l"),
        ("FileNotFoundError: [Errno 2] No such file or directory: 'a.csv'", "transfer_input_files"),
        ("java.lang.OutOfMemoryError: Java heap space", "-Xmx"),
        ("EOFError: EOF when reading a line", "`input = FILE`"),
        ("PermissionError: [Errno 13] Permission denied: '/nonexistent'", "export HOME"),
    ],
)
def test_the_advice_follows_the_error_line(ap, line, advice):
    (finding,) = sweep(ap, [line])
    assert advice in finding.advice


def test_runs_that_failed_alike_are_one_finding(ap):
    ap.logs.run("7.0", 2, shadow=399, starter=690)
    ap.logs.say("ap1/ShadowLog", 6, "(7.0) (399): Job 7.0 is being put back in the job queue: OnExitRemove")
    ap.logs.say("ap1/SchedLog", 6, "Shadow pid 399 for job 7.0 exited with status 107")
    ap.logs.run("7.0", 10, 20, code=127)
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(ap.began + 6))
    requeued = "\t(0) Job terminated and was requeued\n\t(1) Normal termination (return value 127)\n"
    (ap.folder / "job.log").write_text(f"004 (007.000.000) {stamp} Job was evicted.\n{requeued}...\n")
    ended = {"ExitCode": 127, "CompletionDate": ap.began + 20, "NumShadowStarts": 2}
    ap.answer("condor_history", ap.ad("7.0", 4, UserLog="job.log", **ended))
    ap.error_file("7.0", "sh: 1: bwa: not found")
    (finding,) = [finding for finding in ap.read("7.0").findings if finding.kind == "job-failed"]
    assert finding.summary.endswith("(2 times), for example: sh: 1: bwa: not found.")


def test_missing_output_comes_with_the_error_of_a_script_that_went_on(ap):
    reason = (
        "Transfer output files failure at execution point slot1@ep1 while sending files to access point ap1. "
        "Details: reading from file /x/dir_7/result: (errno 2) No such file or directory"
    )
    ap.answer("condor_q", ap.ad("7.0", 5, HoldReason=reason, HoldReasonCode=12, HoldReasonSubCode=2))
    ap.error_file("7.0", "Error: cannot open ref.fa")
    assert ap.read("7.0").findings[0].summary.endswith("The job's error file says: Error: cannot open ref.fa.")


def test_a_hold_policy_comes_with_the_values_that_it_tested(ap):
    reason = "The job attribute PeriodicHold expression 'DiskUsage > RequestDisk' evaluated to TRUE"
    ap.answer("condor_q", ap.ad("7.0", 5, HoldReason=reason, HoldReasonCode=3, DiskUsage=2000, RequestDisk=10))
    advice = ap.read("7.0").findings[0].advice
    assert advice.startswith("DiskUsage was 2,000 KB and RequestDisk was 10 KB. The submit file's `periodic_hold` did")


def test_a_long_error_line_keeps_its_beginning(ap):
    (finding,) = sweep(ap, ["ValueError: no column x. Tried: " + ", ".join(f"/data/set/{n}" for n in range(70))])
    assert "ValueError: no column x" in finding.summary and finding.gist.startswith("ValueError: no column x")


def test_the_status_that_the_submit_file_calls_success_is_no_failure(ap):
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=3, JobSuccessExitCode=3))
    assert ap.read("7.0").findings == []


def test_a_transfer_that_a_hold_cut_short_is_not_the_cause(ap):
    ap.logs.run("7.0", 10)
    said = (
        "Job 7.0 going into Hold state (code 26,0): site rule",
        "DoUpload: SHADOW at 10.0.0.1 failed to send file(s) to <10.0.0.2:1>: |Error: sending file /home/ada/run.sh",
    )
    ap.logs.say("ap1/ShadowLog", 11, *(f"(7.0) (400): {line}" for line in said))
    ap.logs.say("ap1/SchedLog", 11, "Shadow pid 400 for job 7.0 exited with status 112")
    (finding,) = ap.read("7.0").findings
    assert finding.summary.endswith(": site rule.")


def test_the_pool_view_of_a_bundle_has_its_error_lines():
    session = Session(open_demo(), Ssh(), False)
    try:
        findings = session.read(scope_of()).findings
    finally:
        session.close()
    assert any("ValueError" in finding.summary for finding in findings)
