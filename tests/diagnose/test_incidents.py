"""One incident is one finding, and the jobs that suffered are listed under it."""

from tests.diagnose.helpers import kinds, log, only, shadow
from tests.support.logs import read

DAEMONS = {"Master": "MASTER", "Sched": "SCHEDD", "Start": "STARTD"}
REFUSAL = (
    "AUTHENTICATE:1003:Failed to authenticate with any method|AUTHENTICATE:1004:Failed to authenticate using TOKEN"
)


def banner(daemon, at):
    return f"{at} ** condor_{daemon.lower()} (CONDOR_{daemon}) STARTING UP\n"


def lost_daemons(host, **back):
    """Each log ends without an exit line, and begins again at the given second."""
    lives = {name: banner(daemon, 0) + "90 At work\n" + banner(daemon, back[name]) for name, daemon in DAEMONS.items()}
    return {f"{host}/{name}Log": log(text) for name, text in lives.items()}


def test_a_host_that_loses_all_its_daemons_is_one_finding(tmp_path):
    (finding,) = read(tmp_path, lost_daemons("ep1", Master=200, Sched=201, Start=202)).findings
    assert (finding.kind, finding.host) == ("daemon-crash", "ep1")
    assert all(word in finding.summary for word in ("master", "schedd", "startd", "ended together", "were back"))


def test_daemons_that_die_at_different_times_stay_apart(tmp_path):
    found = read(tmp_path, lost_daemons("ep1", Master=200, Sched=600, Start=1000)).findings
    assert kinds(found) == ["daemon-crash"] * 3 and not any("together" in finding.summary for finding in found)


def cut_off(job, pid, host):
    lines = f"""
        100 Can no longer talk to condor_starter <192.0.2.2:9618>
        100 Trying to reconnect to disconnected job
        300 Reconnect FAILED: Job disconnected too long: JobLeaseDuration (200 seconds) expired
        300 **** condor_shadow (condor_SHADOW) pid {pid} EXITING WITH STATUS 107"""
    return shadow(lines, job, pid, 10, f"slot{pid}@{host}")


def with_jobs():
    lines = log(cut_off("1.0", 1, "ep1"), cut_off("2.0", 2, "ep1"), cut_off("3.0", 3, "ep2")).splitlines(keepends=True)
    shadow_log = "".join(sorted(lines, key=lambda line: line[:17]))
    return lost_daemons("ep1", Master=200, Sched=201, Start=202) | {"ap1/ShadowLog": shadow_log}


def test_the_jobs_on_that_host_are_listed_under_the_incident_and_no_others(tmp_path):
    found = read(tmp_path, with_jobs()).findings
    crash = only(found, "daemon-crash")
    assert sorted(crash.jobs) == ["ap1#1.0", "ap1#2.0"] and "2 jobs suffered" in crash.summary
    assert [finding.jobs for finding in found if finding is not crash] == [["ap1#3.0"]]


def test_who_asks_about_a_job_is_still_told_what_befell_it(tmp_path):
    assert "lease-expired" in kinds(read(tmp_path, with_jobs(), "1.0").findings)


def bad_token(refused_by_collector):
    client = f"SECMAN: required authentication with collector cm.site.test failed, so aborting command. {REFUSAL}"
    own = "0 DaemonCore: command socket at <192.0.2.2:9618?alias=ep1.site.test>\n"
    server = f"DC_AUTHENTICATE: required authentication of {refused_by_collector} failed: {REFUSAL}"
    return {
        "ep1/StartLog": log(banner("STARTD", 0), own, f"60 {client}"),
        "ep1/MasterLog": log(banner("MASTER", 0), own, f"61 {client}"),
        "cm/CollectorLog": log(banner("COLLECTOR", 0), f"60 {server}"),
    }


def test_one_bad_token_is_one_finding_with_the_lines_of_both_ends(tmp_path):
    (finding,) = read(tmp_path, bad_token("192.0.2.2")).findings
    assert (finding.kind, finding.host) == ("authentication-failed", "ep1") and "collector on cm" in finding.summary
    assert {record.origin.name for record in finding.evidence} == {"StartLog", "MasterLog", "CollectorLog"}


def test_another_client_s_refusal_is_another_finding(tmp_path):
    assert sorted(finding.host for finding in read(tmp_path, bad_token("192.0.2.77")).findings) == ["cm", "ep1"]
