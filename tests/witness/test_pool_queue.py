"""What the views of the pool and of a user take from a queue."""

import pytest

from condortop.core.host import Host
from condortop.core.sources.source import local_source
from condortop.remote.probe.site import Machine
from tests.support.logs import write


def queue(ap, *rows):
    """Each row has a job, its status, the size of its cluster, and the ids that it was routed to and from."""
    lines = [
        [*job.split("."), status, size, ap.began, f"ap1.site.test#{job}#{ap.began}", to, source, "", ""]
        for job, status, size, to, source in rows
    ]
    write(ap.folder, {"rows": "".join("\t".join(str(cell) or "undefined" for cell in line) + "\n" for line in lines)})
    ap.behave("condor_q", f'case "$*" in *-af:t*) cat {ap.folder}/rows;; esac')


@pytest.mark.parametrize(
    ("to", "source", "jobs"), [("9.0", "7.0", ["7.0"]), ("", "7.0", ["7.0"]), ("", "", ["7.0", "9.0"])]
)
def test_a_routed_job_counts_once_and_is_not_called_rejected(ap, to, source, jobs):
    ap.logs.say("ap1/NegotiatorLog", 901, "Rejected 7.0 ada@site.test <192.0.2.1:9618?alias=ap1>: no match found")
    ap.logs.say(
        "ap1/SchedLog", 905, "Started shadow for job 9.0 on slot1@ep1 <192.0.2.2:9618> for ada, (shadow pid = 5)"
    )
    queue(ap, ("7.0", 1, 1, to, ""), ("9.0", 2, 1, "", source))
    snapshot = ap.read()
    assert sorted(job.id for job in snapshot.jobs) == jobs
    assert any("ap1#7.0" in finding.jobs for finding in snapshot.findings) == (not source)


@pytest.mark.parametrize(("size", "jobs"), [(3, "27"), (4, "27.0 27.1 27.2")])
def test_the_pool_releases_a_whole_cluster_by_its_number(ap, size, jobs):
    for proc in range(3):
        ap.logs.say(
            "ap1/ShadowLog", 905, f"(27.{proc}) ({proc + 5}): Job 27.{proc} going into Hold state (code 3,0): no"
        )
    queue(ap, *((f"27.{proc}", 5, size, "", "") for proc in range(3)))
    assert f"`condor_release {jobs}`" in ap.read().findings[0].advice


def test_the_users_counts_are_stale_when_a_schedd_does_not_answer(ap):
    ap.behave("condor_status", 'case "$*" in *-submitters*) printf "ada@site.test\\tap1\\t1\\t2\\t3\\n";; esac')
    assert "\nUsers" in ap.read().text()
    ap.behave("condor_q", "echo failed to connect >&2; exit 1")
    assert "\nUsers (RUN, IDLE and HELD are stale)" in ap.read().text()


@pytest.mark.parametrize(("from_logs", "jobs"), [({"ap2"}, ["ap1#7.0"]), (set(), ["ap1#7.0", "ap2#7.0"])])
def test_a_user_has_no_jobs_of_a_schedd_that_only_a_log_led_to(ap, from_logs, jobs):
    for name in "ap1", "ap2":
        started = "Started shadow for job 7.0 on slot1@ep1 <192.0.2.2:9618> for ada, (shadow pid = 5)"
        ap.logs.say(f"{name}/SchedLog", 905, started)
    write(ap.folder, ap.logs.files)
    other = local_source(Host("ap2"), Machine(str(ap.folder / "ap2")))
    ap.answer("condor_q", ap.idle_ad("7.0"))
    assert [job.label for job in ap.read(None, other, user="ada", from_logs=from_logs).jobs] == jobs


@pytest.mark.parametrize(
    ("reason", "summary", "advice"),
    [
        ("PREEMPTION_REQUIREMENTS == False", "waits for a free slot: slots match", "as those slots come free"),
        ("concurrency limit lic reached", "waits for a concurrency limit: lic is reached", "`--job 'ap1#7.0'`"),
        ("submitter limit exceeded", "waits for a share of the pool", "condor_userprio"),
        ("no match found", "no match found", "`--job 'ap1#7.0'`, to see whether"),
    ],
)
def test_a_rejection_is_told_by_what_its_reason_means(ap, reason, summary, advice):
    ap.logs.say("ap1/NegotiatorLog", 901, f"Rejected 7.0 ada@site.test <192.0.2.1:9618?alias=ap1>: {reason}")
    queue(ap, ("7.0", 1, 1, "", ""))
    (finding,) = ap.read().findings
    assert summary in finding.summary and advice in finding.advice
    assert "PREEMPTION" not in finding.summary and "requirements" not in finding.advice
