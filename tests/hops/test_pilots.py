"""Jobs that run inside pilots."""

import pytest

from condortop.core.evidence.collector import QUERY, slot_ads
from condortop.core.export.document import document
from tests.diagnose.helpers import EP, event, log, shadow, shadow_exit, startd, starter
from tests.hops.conftest import files_of
from tests.support.logs import diagnosed, read


def test_an_attempt_names_its_startd_and_its_pilot(tmp_path):
    (job,) = document(diagnosed(tmp_path, files_of("pilot-killed"), "121.0"))["jobs"]
    told = [job["attempts"][0][key] for key in ("host", "slot", "startd", "pilot")]
    assert told == ["ep1", "slot1_1", "glidein_1988_23390@ep1", "ap2#7057.0"]
    assert not any("7057" in line["text"] for line in job["lines"])


def test_the_pilot_is_found_by_its_sandbox_without_its_hosts_logs(tmp_path):
    (finding,) = diagnosed(tmp_path, files_of("pilot-killed", ["ep1"]), "121.0").findings
    assert "ap2#7057.0" in finding.summary and "PeriodicRemove" in finding.summary


def test_without_the_pilots_job_it_is_still_not_the_machine_that_was_down(tmp_path):
    (finding,) = diagnosed(tmp_path, files_of("pilot-killed", ["ep1", "ap2"]), "121.0").findings
    assert finding.summary.endswith("the machine was up and refused connections, so the pilot had ended.")


def test_a_pid_of_another_day_is_not_the_pilot(tmp_path):
    files = files_of("pilot-killed", ["ap2"])
    files = {name: text.replace("12/30/26", "12/28/26") if "ep1/" in name else text for name, text in files.items()}
    assert read(tmp_path, files, "121.0").jobs[0].attempts[0].pilot is None


def test_a_pilots_own_logs_leave_the_host_the_machine(tmp_path):
    (attempt,) = read(tmp_path, files_of("pilot-retires"), "123.0").jobs[0].attempts
    assert (attempt.host, attempt.source) == ("ep1.pool.example", "glidein_2010_24259")
    assert attempt.startd and attempt.starter


def test_a_pilots_slot_is_not_its_hosts_slot_of_that_name(tmp_path):
    runs = shadow() + "\n" + shadow(job="2.0", pid=411, slot="slot1@glidein_41_7@ep1")
    files = {"ap1/ShadowLog": log(runs), "ep1/StartLog": log(startd())}
    assert [job.id for job in read(tmp_path, files, slot="slot1@ep1").jobs] == ["1.0"]
    assert [job.id for job in read(tmp_path, files, slot="slot1@glidein_41_7@ep1").jobs] == ["2.0"]


def test_the_collectors_slots_go_by_their_startd():
    def row(name):
        return "\t".join([name, "ep1.site.test", *["undefined"] * (len(QUERY) - 4)]) + "\n"

    pilot = row("slot1@glidein_41_7@ep1.site.test")
    assert [ad.machine for ad in slot_ads(row("slot1@ep1.site.test") + pilot)] == [
        "ep1.site.test",
        "glidein_41_7@ep1.site.test",
    ]
    assert [ad.machine for ad in slot_ads(pilot)] == ["ep1.site.test"]  # as in a container that is a source


def test_failures_on_pilots_are_grouped_by_site(tmp_path):
    hosts = [f"n{n}.north.test" for n in range(7)] + ["n1.south.test", "n2.south.test"]
    events = ""
    for n, host in enumerate(hosts):
        slot = f"slot1@glidein_{n}_7@{host}"
        events += event(1, 0, f"Job executing on host: {EP}\nSlotName: {slot}", f"001.00{n}")
        events += event(4, 60, "Job was evicted. Code 1013 Subcode 0\nReason: Startd was shutdown", f"001.00{n}")
    findings = read(tmp_path, {"ap1/job.log": events}).findings
    assert [finding.summary for finding in findings] == [
        "7 jobs were evicted in 7 pilots at north.test after 1m00s each because their pilot shut down.",
        "2 jobs were evicted in 2 pilots at south.test after 1m00s each because their pilot shut down.",
    ]


def pilot_and_payload(name="glidein_95_7", stopped=60, twin=False):
    """Job 1.0, with pid 81, is stopped. Job 2.0 is evicted from a pilot at second 60."""
    stop = f"""{stopped} ShutdownGraceful all jobs.
        {stopped} Process exited, pid=81, status=0
        {stopped} **** condor_starter (condor_STARTER) pid 77 EXITING WITH STATUS 0"""
    evicted = "60 Job 2.0 is being evicted from slot1" + shadow_exit(60, 107)
    files = {
        "ap1/ShadowLog": log(shadow(evicted, "2.0", at=10, slot=f"slot1@{name}@ep1")),
        "ep1/StarterLog.slot1": log(starter(stop)),
    }
    if twin:
        files["ep1/StarterLog.slot2"] = log(starter(stop).replace("1.0", "3.0").replace("81", "85").replace("77", "83"))
    return files


def test_a_pilot_whose_child_named_the_startd_is_inferred_from_its_end(tmp_path):
    snapshot = diagnosed(tmp_path, pilot_and_payload(), "2.0")
    assert snapshot.jobs[0].attempts[0].pilot.job == "1.0"
    assert "its pilot ended" in snapshot.findings[0].summary and "is inferred" in snapshot.findings[0].advice


@pytest.mark.parametrize("unlike", [{"stopped": 90}, {"name": "glidein_60_7"}, {"twin": True}])
def test_no_pilot_is_inferred_from_another_time_a_later_pid_or_one_of_two(tmp_path, unlike):
    assert diagnosed(tmp_path, pilot_and_payload(**unlike), "2.0").jobs[0].attempts[0].pilot is None


@pytest.mark.parametrize(
    ("original", "words"),
    [
        ('JobStatus = 3\nRemoveReason = "glidein too old"', "the pilot, job ap2#5.0, was removed: glidein too old"),
        ('JobStatus = 5\nHoldReason = "site is closed"\nHoldReasonCode = 3', "site is closed"),
        ("JobStatus = 1", "for a reason that only the schedd that submitted it knows"),
    ],
)
def test_a_routed_pilot_gives_its_originals_reason(tmp_path, original, words):
    def ad(cluster, lines):
        return f'ClusterId = {cluster}\nProcId = 0\nGlobalJobId = "ap2#{cluster}.0#1"\n{lines}\n\n'

    removed = "60 Job 1.0 is being removed: JobRouter aborted job (by user factory)" + shadow_exit(60, 102)
    files = pilot_and_payload("glidein_81_7") | {
        "ap2/ShadowLog": log(shadow(removed)),
        "ap2/history": ad(5, f'RoutedToJobId = "1.0"\n{original}')
        + ad(1, 'JobStatus = 3\nRoutedFromJobId = "5.0"\nRemoveReason = "JobRouter aborted job (by user factory)"'),
    }
    summary = diagnosed(tmp_path, files, "2.0").findings[0].summary
    assert words in summary and "JobRouter" not in summary
