"""A rule that asks twice: for the schedd's policy, then for the jobs that it holds back."""

import tarfile
import time

import pytest

from condortop.core.bundle.save import Bundle
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from tests.support.logs import snapshot_of

POLICY = 'TARGET.Campaign =!= "spring"'


@pytest.fixture
def waiting(ap):
    local = {"JobUniverse": 12, "EnteredCurrentStatus": int(time.time()) - 15}
    ap.answer("condor_q", ap.idle_ad("7.0", **local) + ap.idle_ad("7.1", **local))
    ap.behave("condor_q", """case "$*" in *'(Campaign =!= "spring")) =?= false') echo 7.0; exit; esac""")
    configure(ap, f"echo '{POLICY}'")
    return ap


def configure(ap, script):
    tool = ap.folder / "bin/condor_config_val"
    tool.write_text(f'#!/bin/sh\n[ "$*" = "-schedd START_LOCAL_UNIVERSE" ] || exit 1\n{script}\n')
    tool.chmod(0o755)


@pytest.mark.parametrize("scope", [{"job": "7.0"}, {"job": "7"}, {"user": "ada"}])
def test_only_the_job_that_the_policy_refuses_is_told_so(waiting, scope):
    snapshot = waiting.read(**scope)
    (finding,) = snapshot.findings
    assert finding.jobs == ["ap1#7.0"] and f"START_LOCAL_UNIVERSE is `{POLICY}`" in finding.summary
    assert snapshot.unchecked == [] and sum("=?= false" in call for call in waiting.calls()) == 1


def test_a_screen_gets_the_finding_when_the_replies_have_come(waiting):
    session, seen = waiting.session(follow=True), []
    session.open(scope_of("7.0"), seen.append)
    steps = iter(range(1000))
    session.run(lambda: (seen and seen[-1].findings) or next(steps, None) is None)
    session.close()
    assert POLICY in seen[-1].findings[0].summary


def test_without_the_policy_nothing_is_claimed_and_the_gap_is_listed(waiting):
    configure(waiting, "echo 'Permission denied' >&2; exit 1")
    snapshot = waiting.read("7.0")
    assert snapshot.findings == []
    assert list(map(str, snapshot.unchecked)) == [
        "the schedd's configuration on ap1: condor_config_val failed: Permission denied"
    ]


@pytest.mark.parametrize("script", [f"echo '{POLICY}'", "exit 1"])
def test_a_bundle_gives_the_rule_the_same_replies(waiting, tmp_path, script):
    configure(waiting, script)
    bundle = Bundle(str(tmp_path / "b.tgz"), anonymize=False)
    snapshot = waiting.read("7.0", prepare=bundle.watch)
    bundle.save(snapshot)
    again = snapshot_of(open_sources([bundle.path], Ssh()), "7.0")
    assert [each.summary for each in again.findings] == [each.summary for each in snapshot.findings]
    assert again.unchecked == snapshot.unchecked and (again.findings or again.unchecked)


def anonymized(ap, tmp_path):
    bundle = Bundle(str(tmp_path / "b.tgz"), anonymize=True)
    bundle.save(ap.read("7.0", prepare=bundle.watch))
    with tarfile.open(bundle.path) as archive:
        text = "".join(archive.extractfile(member).read().decode() for member in archive)
    return snapshot_of(open_sources([bundle.path], Ssh()), "7.0"), text


def test_an_anonymized_bundle_keeps_a_policy_without_its_strings(waiting, tmp_path):
    again, text = anonymized(waiting, tmp_path)
    assert POLICY.replace("spring", "word1") in again.findings[0].summary and "ap1" not in text


def test_an_anonymized_bundle_has_no_string_of_a_policy_that_is_met(waiting, tmp_path):
    configure(waiting, """echo 'Project =!= "zebrafish"'""")
    waiting.behave("condor_q", """case "$*" in *'=?= false') exit 0; esac""")
    again, text = anonymized(waiting, tmp_path)
    assert again.findings == [] and "zebrafish" not in text


def test_an_anonymized_bundle_tells_of_a_silent_schedd(ap, tmp_path):
    ap.logs.run("7.0", 10)
    ap.behave("condor_q", "echo 'Failed to fetch ads from ap1.site.test' >&2; exit 1")
    again, text = anonymized(ap, tmp_path)
    assert "schedd-unresponsive" in [finding.kind for finding in again.findings]
    assert [each.what for each in again.unchecked] == ["the queue"] and "ap1" not in text


@pytest.mark.parametrize(("running", "told"), [("ada bob", 1), ("ada", 0)])
def test_a_policy_that_counts_running_jobs(waiting, running, told):
    configure(waiting, "echo 'TotalLocalJobsRunning < 2'")
    script = f"""case "$*" in *'JobStatus == 2') echo {running}; exit;; *'(2 < 2)) =?= false') echo 7.0; exit; esac"""
    waiting.behave("condor_q", script)
    assert ["as TotalLocalJobsRunning is 2" in each.summary for each in waiting.read("7.0").findings] == [True] * told


@pytest.mark.parametrize(("reply", "told"), [("exit 0", 1), ("exit 1", 0)])
def test_a_job_that_stays_idle_although_the_policy_allows_it(waiting, reply, told):
    waiting.answer("condor_q", waiting.idle_ad("7.0", JobUniverse=12, Requirements="HasGPU"))
    waiting.behave("condor_q", f"""case "$*" in *'=?= false'|*'=?= undefined') {reply}; esac""")
    found = [each for each in waiting.read("7.0").findings if each.kind == "never-matched"]
    assert ["`condor_qedit 7.0 Requirements true`" in each.advice for each in found] == [True] * told


def test_a_policy_that_the_job_leaves_undefined(waiting):
    waiting.behave("condor_q", """case "$*" in *'=?= undefined') echo 7.0; exit; esac""")
    (finding,) = waiting.read("7.0").findings
    assert "which the job's ad leaves undefined" in finding.summary


@pytest.mark.parametrize(("running", "told"), [("ada ada", 1), ("ada bob", 0)])
def test_the_limit_on_one_owners_dags(waiting, running, told):
    waiting.answer("condor_q", waiting.idle_ad("7.0", JobUniverse=7))
    waiting.behave("condor_q", f"""case "$*" in *'JobStatus == 2') echo {running}; exit; esac""")
    (waiting.folder / "bin/condor_config_val").write_text("#!/bin/sh\ncase $2 in MAX_RUN*) echo 2;; *) exit 1; esac\n")
    assert ["JOBS_PER_OWNER is 2" in each.summary for each in waiting.read("7.0").findings] == [True] * told
