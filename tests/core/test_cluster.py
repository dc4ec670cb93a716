"""The view of a cluster."""

import pytest

from condortop.core.correlate.model import Model
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.finding import Finding
from condortop.core.export.document import document
from condortop.core.export.report import report
from condortop.core.summary.traits import with_traits
from condortop.core.views.cluster import ClusterSnapshot
from condortop.core.views.job import JobSnapshot
from condortop.core.wording import job_ranges
from condortop.parsers.user_input.filters import parse_filter
from tests.diagnose.helpers import event, kinds, log, only
from tests.support.logs import read
from tests.support.runs import sweep

NO_AD = "0 ERROR: failed to create ClassAd for Job 7.2 : Submit:-1:Parse error in expression:\nRequestCpus = 1+"


def test_the_tally_counts_each_job_once_and_each_finding_has_exactly_its_jobs(tmp_path):
    snapshot = read(tmp_path, sweep(30, {3: 1, 17: 1, 28: 1, 11: 7}).files, "7")
    assert snapshot.tally.counts == {"succeeded": 26, "failed": 4}
    assert [(reason.jobs, job_ranges(reason.finding.jobs)) for reason in snapshot.tally.reasons] == [
        (3, "7.3, 7.17, 7.28"),
        (1, "7.11"),
    ]
    first, *rest = report(snapshot)
    assert first.startswith("Cluster 7 of ada: 26 succeeded, 4 failed: 3 ")
    assert "  0  ...x...... .x.....x.. ........x." in rest
    assert all(job["lines"] for job in document(snapshot)["jobs"])


@pytest.mark.parametrize("causes", [1, 12, 120])
def test_the_report_never_passes_100_lines(tmp_path, causes):
    snapshot = read(tmp_path, sweep(150, {proc: 1 + proc % causes for proc in range(120)}).files, "7")
    text = "\n".join(report(snapshot))
    assert kinds(snapshot.findings).count("job-failed") == causes and 50 < len(text.splitlines()) <= 100
    assert ("more findings are left out" in text) == (causes == 120) and "Jobs, failures first" in text


FAILING = dict.fromkeys((2, 9, 16), 1)


@pytest.mark.parametrize(
    ("failures", "trait"),
    [
        ({"ep": "gpu1"}, "All 3 ran on gpu1, where no job succeeded."),
        ({"seconds": 900}, "All 3 ran for 15m00s, and no job that succeeded took over 1m00s."),
        ({"seconds": 5}, "All 3 ran for 5s, and every job that succeeded took 1m00s or more."),
        ({}, ""),
        ({"seconds": 65}, ""),
    ],
)
def test_a_finding_says_what_its_jobs_share_that_the_successes_do_not(tmp_path, failures, trait):
    finding = only(read(tmp_path, sweep(40, FAILING, **failures).files, "7").findings, "job-failed")
    assert finding.summary.partition(". ")[2] == trait


def test_a_filter_narrows_the_jobs_and_findings_but_not_the_tally(tmp_path):
    snapshot = read(tmp_path, sweep(10, {3: 1, 5: 7}).files, "7", terms=parse_filter("exit:7"))
    assert [job.id for job in snapshot.jobs] == ["7.5"] and [f.jobs for f in snapshot.findings] == [["ap1#7.5"]]
    assert snapshot.tally.counts == {"succeeded": 8, "failed": 2}


def test_a_cluster_of_one_job_is_shown_as_that_job(tmp_path):
    assert isinstance(read(tmp_path, sweep(1, {}).files, "7"), JobSnapshot)


def test_a_paused_factory_says_why_and_is_no_fault_of_a_job_that_ran(tmp_path):
    files = sweep(2, {}).files
    files["ap1/SchedLog"] = log(NO_AD) + files["ap1/SchedLog"]
    snapshot = read(tmp_path, files, "7")
    assert isinstance(snapshot, ClusterSnapshot) and snapshot.headline == "2 succeeded. Its factory is paused."
    assert only(snapshot.findings, "factory-paused").summary.endswith(
        "could not make job 7.2: Parse error in expression: RequestCpus = 1+."
    )
    assert read(tmp_path, {}, "7.0").findings == [] and read(tmp_path, {}, "8").missing


def test_a_factory_on_hold_is_told_from_the_event_log_until_it_resumes(tmp_path):
    events = event(0, 0, "Job submitted from host: <192.0.2.1:9618>", "007.000")
    events += event(37, 5, "Job Materialization Paused\nwaiting for the new build\nPauseCode 1\nHoldCode 1", "007.-01")
    finding = only(read(tmp_path, {"job.log": events}, "7").findings, "factory-paused")
    assert finding.summary.endswith("no more jobs: waiting for the new build.") and "condor_release 7" in finding.advice
    events += event(38, 9, "Job Materialization Resumed", "007.-01")
    assert kinds(read(tmp_path, {"job.log": events}, "7").findings) == []


def test_job_ranges():
    assert job_ranges(["ap1#3.5", "ap1#3.1", "ap1#3.4", "ap1#3.6", "ap1#4.7"]) == "3.1, 3.4-6, 4.7"
    assert job_ranges(["ap1#3.1", "ap2#3.2"]) == "ap1#3.1, ap2#3.2"
    assert job_ranges([f"3.{proc}" for proc in (1, 3, 5, 6)], most=2) == "3.1, 3.3 and 2 more"


@pytest.mark.parametrize(("nodes", "told"), [("aaaaaa", False), ("abcdef", True)])
def test_the_retries_of_one_node_are_no_stretch_of_time(tmp_path, nodes, told):
    events = ""
    for n in range(40):
        node, status = (nodes[n - 10], 1) if 10 <= n < 16 else (f"n{n}", 0)
        job = f"{100 + n}.000"
        events += event(0, 100 * n, f"Job submitted from host: <10.0.0.1:9618>\n    DAG Node: {node}", job)
        events += event(1, 100 * n + 1, "Job executing on host: <10.0.0.2:9618>", job)
        events += event(5, 100 * n + 61, f"Job terminated.\n(1) Normal termination (return value {status})", job)
    snapshot = read(tmp_path, {"job.log": events})
    failed = Finding(
        "job-failed", "warning", "", "", jobs=[job.label for job in snapshot.jobs if job.attempts[0].failed]
    )
    (finding,) = with_traits([failed], Case(Model({}), snapshot.scope, snapshot.jobs, snapshot.now))
    assert finding.summary.endswith("only before and after.") == told


def test_failures_in_one_stretch_of_time_are_told_so(tmp_path):
    finding = only(read(tmp_path, sweep(40, dict.fromkeys(range(10, 16), 1)).files, "7").findings, "job-failed")
    assert "All 6 ended from" in finding.summary and finding.summary.endswith("only before and after.")


def test_failures_on_many_hosts_of_one_site_name_the_site(tmp_path):
    events = ""
    for proc in range(24):
        failed, job = proc % 4 == 0, f"007.{proc:03}"
        host = f"node{proc}.{'bad' if failed else 'good'}.example"
        events += event(1, 100 * proc, f"Job executing on host: <192.0.2.{proc}:9618?alias={host}>", job)
        events += event(5, 100 * proc + 90, f"Job terminated.\n(1) Normal termination (return value {failed:d})", job)
    finding = only(read(tmp_path, {"job.log": events}, "7").findings, "job-failed")
    assert finding.summary.endswith("All 6 ran at bad.example, where no job succeeded.")
