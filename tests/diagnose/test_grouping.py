"""Jobs are one finding if they share a cause, and the finding keeps what they have in common."""

import pytest

from tests.diagnose.helpers import event, findings, finished, kinds, only, startd
from tests.diagnose.test_verdicts import ROUTINE_END

HOUR = 3600
MISSING = "Transfer input files failure at access point ap1. Details: reading from file {}: (errno 2) No such file"
NAMES = ["helium", "iron", "oxygen", "proton", "argon", "neon", "xenon"]


def executing(job, at, host="ep1"):
    return event(1, at, f"Job executing on host: <192.0.2.{host[2:]}:9618?alias={host}>\nSlotName: slot1@{host}", job)


def holds(reasons, code, jobs=None):
    jobs = jobs or [f"001.{proc:03}" for proc in range(len(reasons))]
    return "".join(
        event(12, 9, f"Job was held.\n{reason}\nCode {code} Subcode 2", job)
        for job, reason in zip(jobs, reasons, strict=True)
    )


def test_holds_on_one_script_are_one_finding_whatever_their_arguments(tmp_path):
    reasons = [f"Failed to execute '/a/run.py' with arguments {arg}: (errno=13: 'Permission denied')" for arg in NAMES]
    (finding,) = findings(tmp_path, events=holds(reasons, 6))
    assert finding.summary == "The starter could not execute 7 jobs: /a/run.py: Permission denied."
    assert finding.advice.endswith("run `condor_release 1.0 1.1 1.2 1.3 1.4 1.5 1.6`.")


def test_a_cluster_that_lacks_a_file_for_each_proc_is_one_finding(tmp_path):
    paths = [f"/data/{name}.h5" for name in NAMES] + ["/etc/run.cfg"]
    found = findings(tmp_path, events=holds([MISSING.format(path) for path in paths], 13))
    assert [finding.count for finding in found] == [7, 1]
    assert "7 jobs, for example: /data/helium.h5: No such file" in found[0].summary


@pytest.mark.parametrize(("paths", "counts"), [(["/data/a.h5"] * 2, [2]), (["/data/a.h5", "/data/b.h5"], [1, 1])])
def test_two_clusters_are_one_finding_only_if_they_lack_the_same_file(tmp_path, paths, counts):
    events = holds([MISSING.format(path) for path in paths], 13, ["001.000", "002.000"])
    assert [finding.count for finding in findings(tmp_path, events=events)] == counts


def test_one_url_is_one_finding_whichever_cache_refused_it(tmp_path):
    reason = "Transfer input files failure using protocol osdf. Details: from {}: status 404 ( URL file = osdf:///a )|"
    assert [f.count for f in findings(tmp_path, events=holds([reason.format(name) for name in NAMES], 13))] == [7]


def test_unrelated_jobs_that_exit_with_one_status_are_not_one_finding(tmp_path):
    jobs = ["1.0", "1.1", "2.0", "3.0"]
    runs = "\n".join(finished(job, 1, at=n, pid=410 + n) for n, job in enumerate(jobs))
    assert sorted(sorted(finding.jobs) for finding in findings(tmp_path, shadow=runs)) == [
        ["ap1#1.0", "ap1#1.1"],
        ["ap1#2.0"],
        ["ap1#3.0"],
    ]


def test_a_place_is_named_only_if_all_the_jobs_were_there(tmp_path):
    events = executing("001.000", 0) + holds(["via condor_hold (by user bob)"] * 2, 1)
    (finding,) = findings(tmp_path, events=events)
    assert (finding.summary, finding.host) == ("2 jobs were put on hold by bob with condor_hold.", None)


def evictions(runs):
    """Each run is (start, seconds)."""
    events = []
    for proc, (start, seconds) in enumerate(runs):
        job = f"001.{proc:03}"
        events.append((start, executing(job, start, f"ep{proc % 7 + 1}")))
        events.append((start + seconds, event(4, start + seconds, "Job was evicted.\n(0) CPU times", job)))
    return "".join(text for _, text in sorted(events))


def test_evictions_that_each_come_after_the_same_time_are_a_run_time_limit(tmp_path):
    (finding,) = findings(tmp_path, events=evictions([(n * HOUR, 72 * HOUR + n) for n in range(30)]))
    assert (finding.kind, finding.count) == ("runtime-limit", 30)
    assert "30 runs of 30 jobs on 7 hosts were each evicted after 72.0 hours" in finding.summary


@pytest.mark.parametrize(
    "runs",
    [
        [(n, 5000) for n in range(30)],  # begun together, and ended by one outage
        [(n * HOUR, HOUR + n * 1800) for n in range(30)],
    ],
)
def test_other_evictions_are_no_run_time_limit(tmp_path, runs):
    assert set(kinds(findings(tmp_path, events=evictions(runs)))) == {"evicted"}


def failed_starts(count, reason, slot="slot1@ep1", jobs=2):
    text = f"Shadow exception!\nError from {slot}: {reason}"
    return "".join(event(7, 10 * n, text, f"001.{n % jobs:03}") for n in range(count))


@pytest.mark.parametrize(
    ("reason", "words"),
    [("Failed to create scratch dir", "is a black hole"), ("FATAL: no kernel", "may be a black hole")],
)
def test_a_slot_that_fails_run_after_run_before_it_starts_is_a_black_hole(tmp_path, reason, words):
    finding = only(findings(tmp_path, events=failed_starts(380, reason)), "black-hole")
    assert finding.summary.startswith(f"slot1@ep1 {words}: 380 runs failed before they started ({reason}).")


@pytest.mark.parametrize(("reasons", "blamed"), [(["no cvmfs"] * 7, True), (NAMES, False)])
def test_a_black_hole_takes_runs_that_fail_for_one_reason(tmp_path, reasons, blamed):
    events = ""
    for n, reason in enumerate(reasons):
        job, good = f"001.{n:03}", f"001.{n + 10:03}"
        hold = f"Job was held.\nPREPARE_JOB (a) failed (reported status 001): {reason}\nCode 19 Subcode 1"
        events += executing(job, 10 * n) + executing(good, 10 * n, "ep2") + event(12, 10 * n + 2, hold, job)
        events += event(5, 10 * n + 5, "Job terminated.\n(1) Normal termination (return value 0)", good)
    assert ("black-hole" in kinds(findings(tmp_path, events=events))) == blamed


def test_jobs_that_fail_to_start_everywhere_blame_no_slot(tmp_path):
    slots = [f"slot1@ep{n % 2 + 1}" for n in range(60)]
    events = "".join(event(7, 10 * n, f"Shadow exception!\nError from {slot}: bad") for n, slot in enumerate(slots))
    assert "black-hole" not in kinds(findings(tmp_path, events=events))


def test_an_idle_spell_keeps_its_reason_after_it_ends(tmp_path):
    ended = ROUTINE_END.replace("61 ", "900 ")
    next_job = ROUTINE_END.partition("    61 ")[0] + (
        "900 slot1: Got activate_claim request from shadow (192.0.2.1)\n900 slot1: Remote job ID is 2.0\n"
        "900 slot1: Changing activity: Idle -> Busy"
    )
    for sequel in ended, next_job:
        summary = only(findings(tmp_path, startd=startd(sequel)), "claimed-idle").summary
        assert summary.endswith(
            "14m00s, claimed by alice: the last job ended, and the schedd kept the claim without using it."
        )
