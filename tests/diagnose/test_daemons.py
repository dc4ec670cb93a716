"""Daemons that crash, stop on an error, or turn peers away."""

import random

import pytest

from condortop.core.evidence import reader
from condortop.core.export.document import document
from tests.diagnose.helpers import EP, START, findings, finished, kinds, log, only, sched
from tests.support.logs import read

BANNER = "** condor_schedd (CONDOR_SCHEDD) STARTING UP"
CHATTER = (
    "Number of Active Workers {}",
    "Negotiating for owner: user{}@example.org",
    "Sent ad to {} collectors for alice@example.org",
    "TransferQueueManager stats: active up={}/100",
    "Activity on stashed negotiator socket: <192.0.2.3:{}>",
    "Rebuilt prioritized runnable job list in 0.{}s.",
    "Received a superuser command {}",
    "SetAttribute modifying attribute Prio{} in queue",
)


def dump(code=1, sender=4, function="_ZN9Scheduler9negotiateEiP6Stream"):
    return (
        f"Caught signal 11: si_code={code}, si_pid={sender}, si_uid=1000, si_addr=0x4\n"
        "Stack dump for process 300 at timestamp 1741082400 (3 frames)\n"
        f"/lib64/libcondor_utils.so(_Z18dprintf_dump_stackv+0x29)[0x7f01]\ncondor_schedd({function}+0xefe)[0x5501]\n"
    )


def busy_log(seed, planted, lives=5):
    """Lives of ten minutes, with some messages much rarer than others."""
    chance, lines = random.Random(seed), []
    for life in range(lives):
        start = life * 700
        timed = [(0, BANNER)]
        for _ in range(900):
            message = chance.choices(CHATTER, [2**-n for n in range(len(CHATTER))])[0]
            timed.append((chance.randrange(1, 600), message.format(chance.randrange(99))))
        name = chance.choice(("alice", "bob", "carol"))
        moments = [chance.randrange(1, 580), 599 - chance.randrange(7) if planted else chance.randrange(1, 580)]
        timed += [(moment, f"Expiring the credential of {name}") for moment in moments]
        lines += [f"{start + moment} {text}" for moment, text in sorted(timed, key=lambda pair: pair[0])]
    return "\n".join([*lines, f"{lives * 700} {BANNER}"])


@pytest.mark.parametrize("seed", range(4))
def test_a_planted_precursor_is_found_in_a_busy_log_with_both_figures(tmp_path, seed):
    (finding,) = findings(tmp_path, sched=busy_log(seed, planted=True))
    assert (finding.kind, finding.count) == ("daemon-crash", 5)
    assert '"Expiring the credential' in finding.summary and "before 5 of 5 crashes, and in 5 of 29" in finding.summary


def test_a_crash_loop_gives_the_same_finding_though_early_lives_are_shortened(tmp_path, monkeypatch):
    files = {"ap1/SchedLog": log(busy_log(0, planted=True, lives=20))}
    shortened = document(read(tmp_path, files))["findings"]
    monkeypatch.setattr(reader, "_MOST_WHOLE_LIVES", reader.MOST_RESTARTS)
    assert shortened == document(read(tmp_path, files))["findings"]
    assert shortened[0]["count"] == 20 and "before 12 of 12 crashes" in shortened[0]["summary"]


@pytest.mark.parametrize("seed", range(8))
def test_no_precursor_is_made_up(tmp_path, seed):
    (finding,) = findings(tmp_path, sched=busy_log(seed, planted=False))
    assert '"' not in finding.summary and "No message is more common" in finding.advice


def test_a_crash_is_one_finding_across_the_daemons_log_and_the_masters(tmp_path):
    found = findings(
        tmp_path,
        sched=sched(f"20 Negotiating for owner: alice\n{dump()}40 {BANNER}"),
        master="30 The SCHEDD (pid 300) died due to signal 11 (Segmentation fault)\n"
        '30 Sending obituary for "/usr/sbin/condor_schedd"',
    )
    finding = only(found, "daemon-crash")
    assert (
        finding.summary == "The schedd on ap1 crashed: signal 11 (SIGSEGV, segmentation fault) in Scheduler::negotiate."
    )
    assert (finding.count, finding.jobs) == (1, ["ap1#1.0"])
    assert {"crash", "daemon-died", "obituary-sent", "banner"} <= {record.kind for record in finding.evidence}


@pytest.mark.parametrize(("code", "sender", "sent"), [(0, 55, True), (1, 55, False), (-6, 300, False)])
def test_a_signal_that_another_process_sent_is_told_from_a_bug(tmp_path, code, sender, sent):
    (finding,) = findings(tmp_path, sched=f"0 Negotiating\n{dump(code, sender)}")
    assert ("sent by pid 55 (uid 1000)" in finding.summary) == sent


def test_stacks_are_grouped_by_their_frames(tmp_path):
    functions = ("_Z5parsev", "_Z5countv", "_Z5parsev")
    lives = (f"{n * 60} {BANNER}\n{n * 60 + 30} Working\n{dump(function=name)}" for n, name in enumerate(functions))
    assert "Stacks: 2 in parse; 1 in count." in only(findings(tmp_path, sched="".join(lives)), "daemon-crash").advice


@pytest.mark.parametrize(
    "logs",
    [
        {"sched": f"0 **** condor_schedd (condor_SCHEDD) pid 300 EXITING WITH STATUS 0\n20 {BANNER}"},
        {"sched": f"0 Got SIGQUIT.  Performing fast shutdown.\n20 {BANNER}"},
        {"sched": f"0 Working\n20 {BANNER}", "master": "10 The SCHEDD (pid 300) exited with status 0"},
        {"master": '0 Doing exec( "/usr/sbin/condor_master" )\n9 ** condor_master (CONDOR_MASTER) STARTING UP'},
        {"master": "0 Sent SIGKILL to STARTD (pid 9)\n1 The STARTD (pid 9) died due to signal 9 (Killed)"},
    ],
)
def test_a_restart_that_was_meant_is_no_crash(tmp_path, logs):
    assert findings(tmp_path, **logs) == []


@pytest.mark.parametrize(("at", "due"), [(0, ["daemon-crash"]), (100, [])])
def test_a_crash_bears_only_on_a_job_that_was_running(tmp_path, at, due):
    assert kinds(findings(tmp_path, "1.0", shadow=finished(at=at), sched=f"20 Working\n{dump()}40 {BANNER}")) == due


def test_a_fatal_error_is_an_exception_and_no_crash(tmp_path):
    lives = (f'{n} {BANNER}\n{n} ERROR "SPOOL is not set" at line 9 in file schedd.cpp\n' for n in (0, 12, 25))
    master = "\n".join(f"{n} The SCHEDD (pid {n + 1}) exited with status 4" for n in (0, 12, 25))
    (finding,) = findings(tmp_path, sched="".join(lives), master=master)
    assert (finding.kind, finding.count) == ("daemon-exception", 3)
    assert finding.summary == "The schedd on ap1 stopped on a fatal error 3 times in 25s: SPOOL is not set."


def test_an_obituary_alone_tells_of_a_crash(tmp_path):
    mail = '"/usr/sbin/condor_startd" on "ep1.example.org" died due to signal 11.\n\n' + log(
        "0 slot1: Request accepted."
    )
    (finding,) = read(tmp_path, {"mail.txt": mail}).findings
    assert finding.summary == "The master's mail says that the startd on ep1 died due to signal 11."


@pytest.mark.parametrize(
    ("kind", "line", "words", "look_alike"),
    [
        (
            "authentication-failed",
            "DC_AUTHENTICATE: required authentication of 192.0.2.9 failed: AUTHENTICATE:1004:Failed to authenticate "
            "using SSL",
            "could not authenticate 192.0.2.9: SSL failed",
            "ERROR: SECMAN:2007:Failed to end classad message.",
        ),
        (
            "permission-denied",
            "PERMISSION DENIED to bob@x from host 192.0.2.9 for command 442 (REQUEST_CLAIM), access level DAEMON: "
            "reason: no matching ALLOW entry",
            "denied DAEMON access to bob@x from 192.0.2.9, for REQUEST_CLAIM",
            "Received TCP command 441 (ALIVE) from unauthenticated@unmapped <192.0.2.9:5>, access level READ",
        ),
        ("disk-full", "write to job_queue.log failed: No space left on device", "on ap1 is full", "Disk space: 0 KB"),
        (
            "claim-refused",
            f"Request was NOT accepted for claim slot1@ep1 {EP} for alice 1.0",
            "refused 1 claim on ep1",
            f"Match record (slot1@ep1 {EP} for alice, 1.0) deleted",
        ),
        (
            "startd-unresponsive",
            f"Timed out requesting claim slot1@ep1 {EP} for alice after REQUEST_CLAIM_TIMEOUT=1800 seconds.",
            "no answer from ep1",
            f"match (slot1@ep1 {EP} for alice) out of jobs; relinquishing",
        ),
        ("shadow-backlog", "Reached MAX_JOBS_RUNNING: no more can run", "MAX_JOBS_RUNNING", "MAX_JOBS_RUNNING = 200"),
    ],
)
def test_a_daemons_complaint(tmp_path, kind, line, words, look_alike):
    (finding,) = findings(tmp_path, sched=f"0 {line}")
    assert finding.kind == kind and words in finding.summary
    assert findings(tmp_path, sched=f"0 {look_alike}") == []


def test_findings_keep_to_the_time_asked_for(tmp_path):
    files = {"ap1/SchedLog": log(f"0 Working\n{dump()}40 {BANNER}\n200000 Working")}
    assert kinds(read(tmp_path, files).findings) == ["daemon-crash"]
    assert read(tmp_path, files, since=START + 100000).findings == []
