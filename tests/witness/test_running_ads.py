"""What ads alone tell of jobs that loop, stay after their removal, or ask for too much."""

import time

import pytest


def of_kind(snapshot, kind):
    return [finding for finding in snapshot.findings if finding.kind == kind]


def looping(ap, expression="true", status=5, ago=5, **more):
    reason = f"The job attribute PeriodicRelease expression '{expression}' evaluated to TRUE"
    values = {"NumHolds": 3, "ReleaseReason": reason, "HoldReason": "no input", "HoldReasonCode": 13, **more}
    ap.answer("condor_q", ap.ad("7.0", status, EnteredCurrentStatus=int(time.time()) - ago, **values))
    return of_kind(ap.read("7.0"), "release-loop")


@pytest.mark.parametrize("status", [1, 2, 5])
def test_a_loop_is_told_in_each_state_that_it_goes_through(ap, status):
    (finding,) = looping(ap, status=status)
    assert finding.severity == "error" and "3 holds in " in finding.summary
    assert "PeriodicRelease is `true`; the last hold was for: no input" in finding.summary
    assert "`condor_qedit 7.0 PeriodicRelease false`" in finding.advice


def test_a_loop_that_counts_its_tries_is_only_a_warning(ap):
    (finding,) = looping(ap, "NumHolds < 9")
    assert finding.severity == "warning" and "add a limit" not in finding.advice


@pytest.mark.parametrize(
    "near_miss",
    [
        {"NumHolds": 2},
        {"ago": 900},
        {"HoldReasonCode": 1},
        {"PeriodicRelease": False},
        {"ReleaseReason": "via condor_release (by user ada)"},
    ],
    ids=str,
)
def test_what_is_no_loop(ap, near_miss):
    assert looping(ap, **near_miss) == []


@pytest.mark.parametrize(
    ("tool", "ago", "due"),
    [("condor_q", 0, []), ("condor_q", 30, ["info"]), ("condor_q", 60, ["warning"]), ("condor_history", 600, [])],
)
def test_a_removed_job_that_stays_in_the_queue(ap, tool, ago, due):
    ap.answer(tool, ap.ad("7.0", 3, EnteredCurrentStatus=int(time.time()) - ago, LeaveJobInQueue=True))
    found = of_kind(ap.read("7.0"), "slot-stuck")
    assert [finding.severity for finding in found] == due
    assert all("`leave_in_queue` is" in f.summary and "`condor_rm -forcex 7.0`" in f.advice for f in found)


def over_requested(ap, each, **common):
    ended = {"ExitCode": 0, "ExitBySignal": False, "CompletionDate": ap.began + 611, "RequestCpus": 1}
    ended |= {"EnteredCurrentStatus": ap.began + 611, "RequestMemory": 100, **common}
    ap.answer("condor_history", "".join(ap.ad(f"7.{proc}", 4, **ended | own) for proc, own in enumerate(each)))
    return of_kind(ap.read("7"), "over-requested")


def peaks(*megabytes):
    return [{"MemoryUsage": peak, "ResidentSetSize": peak << 10} for peak in megabytes]


def test_the_memory_that_would_do_comes_from_the_highest_peak(ap):
    (finding,) = over_requested(ap, peaks(100, 400, 200), RequestMemory=8192)
    assert finding.summary == "3 jobs of cluster 7 asked for 8.0G of memory each, and used at most 400M."
    assert finding.severity == "info" and finding.advice.startswith("`request_memory = 500MB` would do")


@pytest.mark.parametrize(
    ("used", "asked"), [((100, 100), 8192), ((100, 100, 3000), 8192), ((10, 10, 10), 1024)], ids=str
)
def test_too_few_jobs_one_high_peak_or_a_small_saving_give_no_note(ap, used, asked):
    assert over_requested(ap, peaks(*used), RequestMemory=asked) == []


@pytest.mark.parametrize(("cores", "due"), [(1, ["`request_cpus = 1`"]), (5, [])])
def test_cores_that_were_asked_for_and_not_used(ap, cores, due):
    found = over_requested(ap, [{"RemoteUserCpu": 600.0 * cores, "RemoteSysCpu": 0.0}] * 3, RequestCpus=8)
    assert [finding.advice.partition(" would")[0] for finding in found] == due


@pytest.mark.parametrize(("began", "transferring", "due"), [(None, False, 1), (None, True, 0), (11, False, 0)])
def test_a_deferral_time_that_is_an_expression_is_quoted_until_the_program_begins(ap, began, transferring, due):
    values = {"JobCurrentStartExecutingDate": began and ap.began + began, "TransferringInput": transferring}
    ad = ap.ad("7.0", 2, RemoteHost="slot1@ep1.site.test", DeferralPrepTime=4000, **values)
    ap.answer("condor_q", "DeferralTime = time() + 3000\n" + ad)
    said = [finding.summary.partition(": ")[2] for finding in of_kind(ap.read("7.0"), "waiting")]
    assert said == ["`deferral_time` is `time() + 3000` and `deferral_prep_time` is 4000."] * due
