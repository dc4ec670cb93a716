"""The machine or the setting that is behind what befell a job."""

import pytest

from condortop.core.bundle.save import Bundle
from condortop.core.host import Host
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.sources.source import local_source
from condortop.parsers.tools.requirements import machines_required
from condortop.remote.probe.site import Machine
from tests.support.logs import snapshot_of
from tests.witness.test_idle_chain import ANALYSIS, pool  # noqa: F401


@pytest.mark.parametrize(
    ("requirements", "machines"),
    [
        ('((Machine == "a.test") && (TARGET.Disk >= 1 || HasFoo))', ["a.test"]),
        ('(Machine =?= "b" || TARGET.Name == "slot1@a") && HasFoo', ["a", "b"]),
        ('Machine == "a" || HasFoo', []),
        ('!(Machine == "a") && HasFoo', []),
        ('Machine == "a" && HasFoo ? false : true', []),
        ('Machine != "a"', []),
    ],
)
def test_the_machines_that_requirements_allow(requirements, machines):
    assert machines_required(requirements) == machines


@pytest.mark.parametrize(
    ("condition", "told"), [('Machine == "ep3"', True), ('Machine == "ep3" || HasFoo', False), ("HasFoo", False)]
)
def test_a_job_that_needs_a_stopped_machine_gets_that_machine_s_finding(pool, condition, told):  # noqa: F811
    ap = pool(0, analysis=ANALYSIS.replace("TARGET.HasFoo", condition))
    ap.logs.say("ep3/StartLog", 100, "**** condor_startd (condor_STARTD) pid 7 EXITING WITH STATUS 0")
    ep3 = local_source(Host("ep3"), Machine(str(ap.folder / "ep3")))
    (finding,) = ap.read("7.0", ep3).findings
    assert finding.kind == ("node-missing" if told else "never-matched") and finding.jobs == ["ap1#7.0"]
    assert finding.summary.endswith("Job 7.0 can run only on ep3.") == told


def test_the_pool_lists_the_idle_jobs_that_need_a_stopped_machine(ap, tmp_path):
    rows = '7\t0\tMachine == "ep3" && HasFoo\n8\t0\tMachine == "ep3" || HasFoo\n9\t0\tMachine != "ep3"\n'
    ap.behave("condor_q", f"case \"$*\" in *'regexp(\"ep3\"'*) echo '{rows}';; esac")
    ap.hide_daemons()
    ap.logs.say("ep3/StartLog", 100, "**** condor_startd (condor_STARTD) pid 7 EXITING WITH STATUS 0")
    bundle = Bundle(str(tmp_path / "b.tgz"), anonymize=True)
    snapshot = ap.read(None, local_source(Host("ep3"), Machine(str(ap.folder / "ep3"))), prepare=bundle.watch)
    (finding,) = snapshot.findings
    assert finding.jobs == ["ap1#7.0"] and finding.summary.endswith("Job 7.0 can run only on ep3.")
    bundle.save(snapshot)
    (again,) = snapshot_of(open_sources([bundle.path], Ssh())).findings
    assert "7.0 can run only on host" in again.summary


POLICIES = """SYSTEM_PERIODIC_HOLD_NAMES = walltime, big
SYSTEM_PERIODIC_HOLD_walltime = JobStatus==2 && (Age>9)
SYSTEM_PERIODIC_HOLD_big = Size > 9
SYSTEM_PERIODIC_HOLD_big_REASON = strcat("Too big: ", Size)
SYSTEM_PERIODIC_HOLD_unlisted = Other
"""
QUOTED = "The system macro SYSTEM_PERIODIC_HOLD expression '{}' evaluated to TRUE"


@pytest.mark.parametrize(
    ("reason", "words"),
    [
        (QUOTED.format("JobStatus == 2 && (Age > 9)"), "SYSTEM_PERIODIC_HOLD_walltime on ap1 did this"),
        ("Too big: 12", "SYSTEM_PERIODIC_HOLD_big on ap1 did this"),
        (QUOTED.format("Other"), "or a SYSTEM_PERIODIC_HOLD_<name>"),
        ("Too slow", "or a SYSTEM_PERIODIC_HOLD_<name>"),
    ],
)
def test_a_named_policy_is_named(ap, monkeypatch, reason, words):
    answers = {"condor_q": ap.ad("7.0", 5, HoldReason=reason, HoldReasonCode=26), "condor_config_val": POLICIES}
    monkeypatch.setattr(Machine, "run", lambda _, argv, seconds: "" if "-factory" in argv else answers.get(argv[0], ""))
    assert words in ap.read("7.0").findings[0].advice


@pytest.mark.parametrize(
    ("action", "status", "ad"),
    [("REMOVE", 3, {}), ("VACATE", 1, {"VacateReasonCode": 1001})],
)
def test_a_named_policy_that_removes_or_vacates_is_named(ap, monkeypatch, action, status, ad):
    reason = QUOTED.format("Size > 9").replace("HOLD", action)
    job_ad = ap.ad("7.0", status, **{f"{action.title()}Reason": reason}, **ad)
    answers = {"condor_q": job_ad, "condor_config_val": POLICIES.replace("HOLD", action)}
    monkeypatch.setattr(Machine, "run", lambda _, argv, seconds: "" if "-factory" in argv else answers.get(argv[0], ""))
    assert any(f"SYSTEM_PERIODIC_{action}_big on ap1 did" in each.advice for each in ap.read("7.0").findings)
