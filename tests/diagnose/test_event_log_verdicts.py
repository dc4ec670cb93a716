"""What a job's own event log alone must tell."""

import re

import pytest

from tests.saved.test_submit_folder import opened
from tests.support.events import event, evicted, executing, held, ran, submitted

OVER_MEMORY = "Error from slot1@ep1: Job has gone over memory limit of 1024 megabytes."
BY_POLICY = "Job was aborted.\n\tJob removed by SYSTEM_PERIODIC_REMOVE due to wall time."
BEGUN = submitted("7.0") + executing("7.0", 5)


def findings(folder, log, job="7.0", **files):
    return opened(folder, {"x.log": log, **files}, job=job).findings


@pytest.mark.parametrize("removal", [BY_POLICY, "Job was aborted.\n\tvia condor_rm (by user ada)"])
def test_a_job_that_was_removed_on_hold_ended_of_the_hold(tmp_path, removal):
    found = findings(tmp_path, BEGUN + held("7.0", 60, OVER_MEMORY, 34) + event(9, "7.0", 90000, removal))
    assert found[0].kind == "memory-limit" and "nothing failed" not in " ".join(each.advice for each in found)


def test_a_hold_that_was_released_is_not_why_a_job_was_removed(tmp_path):
    released = event(13, "7.0", 100, "Job was released.\n\tvia condor_release (by user ada)")
    log = BEGUN + held("7.0", 60, OVER_MEMORY, 34) + released + event(9, "7.0", 90000, BY_POLICY)
    assert findings(tmp_path, log)[0].kind == "removed"


@pytest.mark.parametrize(("code", "subcode"), [(21, 103), (34, 104)])
def test_a_disk_hold_gives_the_sizes_and_a_new_request(tmp_path, code, subcode):
    log = BEGUN + evicted("7.0", 60, disk=8 << 20) + held("7.0", 60, "disk usage exceeded request_disk", code, subcode)
    finding = findings(tmp_path, log)[0]
    assert "it used 8.0G, and had asked for 1.0G" in finding.summary and "`request_disk = 10GB`" in finding.advice
    assert f"RequestDisk {10 << 20}`" in finding.advice


def test_a_new_request_covers_what_the_cluster_s_other_jobs_used(tmp_path):
    log = BEGUN + evicted("7.0", 60, memory=1030) + held("7.0", 60, OVER_MEMORY, 34) + ran("7.1", 0, memory=4000)
    advice = findings(tmp_path, log + ran("8.0", 0, memory=9000), job="7")[0].advice
    assert "The 2 jobs of the cluster used up to 3.9G, so try `request_memory = 5GB`" in advice
    assert "RequestMemory 5120`" in advice


def test_evictions_from_a_backfill_slot_do_not_say_that_a_job_cannot_finish(tmp_path):
    runs = [executing("7.0", n * 900, "backfill1_2") + evicted("7.0", n * 900 + 602) for n in (1, 2, 3)]
    finding = findings(tmp_path, submitted("7.0") + "".join(runs))[0]
    assert "backfill slots" in finding.summary and "never" not in finding.advice


@pytest.mark.parametrize(
    ("why", "advice"),
    [
        ("Local schedd and job shadow died, schedd now running again", "schedd that restarts"),
        ("Socket between submit and execute hosts closed unexpectedly", "firewall"),
    ],
)
def test_a_reconnect_blames_the_network_only_if_no_schedd_restarted(tmp_path, why, advice):
    lost = event(22, "7.0", 60, f"Job disconnected, attempting to reconnect\n    {why}")
    back = event(23, "7.0", 61, "Job reconnected to slot1@ep1.site.test")
    assert advice in findings(tmp_path, BEGUN + lost + back)[0].advice


def test_a_container_s_failure_quotes_the_runtime(tmp_path):
    log = BEGUN + event(7, "7.0", 9, "Shadow exception!\n\tError from slot1@ep1: Cannot inspect exited container")
    finding = findings(tmp_path, log, **{"x.err": "docker: Error response from daemon: no such device\n"})[0]
    assert finding.kind == "container-failed" and "no such device" in finding.summary


def test_an_expired_token_is_a_finding(tmp_path):
    line = "01/05/26 12:00:00 SCITOKENS:2:Failed to deserialize scitoken: token verification failed: token expired\n"
    (finding,) = opened(tmp_path, {"SchedLog": line}).findings
    assert finding.kind == "authentication-failed" and "had expired" in finding.summary


def test_nothing_failed_is_said_only_of_the_removed_jobs_that_had_no_trouble(tmp_path):
    removal = "Job was aborted.\n\tvia condor_rm (by user ada)"
    log = BEGUN + held("7.0", 60, OVER_MEMORY, 34) + event(13, "7.0", 100, "Job was released.")
    log += event(9, "7.0", 200, removal) + submitted("8.0", 300) + event(9, "8.0", 400, removal)
    blameless = [each.jobs for each in findings(tmp_path, log, job=None) if "nothing failed" in each.advice]
    assert [[label[-3:] for label in jobs] for jobs in blameless] == [["8.0"]]


@pytest.mark.parametrize(
    ("reason", "kind"),
    [
        ("Your job used too much memory. Set MemoryMB to be allowed more.", "memory-limit"),
        ("The job exceeded its requested memory", "memory-limit"),
        ("The job used too much memory or disk", "held"),
        ("No jobs on high memory nodes today", "held"),
    ],
)
def test_a_machine_s_hold_in_its_own_words(tmp_path, reason, kind):
    assert findings(tmp_path, BEGUN + held("7.0", 60, f"Error from slot1@ep1: {reason}", 21))[0].kind == kind


def test_a_new_request_for_a_pasted_reason_counts_no_jobs(tmp_path):
    reason = "Job has gone over cgroup memory limit of 2048 megabytes. Last measured usage: 2047 megabytes."
    (finding,) = opened(tmp_path, {"paste.txt": f"Hold reason: Error from slot1@ep3: {reason}\n"}).findings
    assert "It used up to 2.0G, so try `request_memory = 4GB`" in finding.advice


def fired(policy, value="TRUE"):
    source = "system macro" if policy.startswith("SYSTEM") else "job attribute"
    return f"The {source} {policy} expression 'x > 1' evaluated to {value}"


@pytest.mark.parametrize(
    ("number", "text", "named"),
    [
        (9, BY_POLICY, ["SYSTEM_PERIODIC_REMOVE"]),
        (9, f"Job was aborted.\n\t{fired('SYSTEM_PERIODIC_REMOVE')}", ["SYSTEM_PERIODIC_REMOVE"]),
        (9, f"Job was aborted.\n\t{fired('PeriodicRemove')}", ["periodic_remove"]),
        (9, "Job was aborted.\n\tToo old", ["SYSTEM_PERIODIC_REMOVE", "periodic_remove"]),
        (12, f"Job was held.\n\t{fired('OnExitHold')}", ["on_exit_hold"]),
        (12, f"Job was held.\n\t{fired('OnExitRemove', 'UNDEFINED')}\n\tCode 5 Subcode 0", ["on_exit_remove"]),
        (4, f"Job was evicted. Code 1000 Subcode 0\n\tReason: {fired('PeriodicVacate')}", ["periodic_vacate"]),
        (4, "Job was evicted. Code 1001 Subcode 0\n\tReason: Too old", ["SYSTEM_PERIODIC_VACATE"]),
    ],
)
def test_the_advice_names_only_the_policy_that_fired(tmp_path, number, text, named):
    advice = findings(tmp_path, BEGUN + event(number, "7.0", 60, text))[0].advice
    assert re.findall(r"(?i)\w*(?:periodic|on_exit)_\w+", advice) == named


@pytest.mark.parametrize("before", [submitted("7.0"), BEGUN])
@pytest.mark.parametrize("after", ["", event(9, "7.0", 11, "Job was aborted.")])
def test_an_error_in_the_executable(tmp_path, before, after):
    verdict = findings(tmp_path, before + event(2, "7.0", 10, "(0) Job file not executable.") + after)[0]
    assert verdict.kind == "exec-failed" and "Job file not executable" in verdict.summary


@pytest.mark.parametrize(
    ("log", "files", "is_in_doubt"),
    [
        (ran("7.0", 3), {}, True),
        (ran("7.0", 127), {}, False),
        (ran("7.0", 3, node="fit"), {}, False),
        (ran("7.0", 3), {"x.err": "ValueError: no rows\n"}, False),
        (ran("7.0", 3), {"ad": 'ClusterId = 7\nProcId = 0\nJobStatus = 4\nOwner = "ada"\nExitCode = 3\n'}, False),
    ],
)
def test_only_an_ad_tells_which_status_means_success(tmp_path, log, files, is_in_doubt):
    (failed,) = findings(tmp_path, log, **files)
    assert ("`success_exit_code = 3`" in failed.advice) == is_in_doubt


@pytest.mark.parametrize(("limit", "seconds"), [("00:05", 5), ("2:00:00", 7200), ("1+00:30:00", 88200)])
@pytest.mark.parametrize(("code", "what"), [(46, "Job"), (47, "Execute")])
def test_a_time_limit_is_advised_to_double(tmp_path, code, what, limit, seconds):
    reason = f"The job exceeded allowed {what.lower()} duration of {limit}"
    (verdict,) = findings(tmp_path, BEGUN + held("7.0", 99, reason, code))
    assert f"Allowed{what}Duration {2 * seconds}`" in verdict.advice
    assert "only doubles the limit" in verdict.advice and "`undefined` for no limit" in verdict.advice
