"""An anonymized bundle gives the same answer in other names, whichever query the answer rests on."""

import re

import pytest

from condortop.core.bundle.save import Bundle
from condortop.core.bundle.saved_view import saved_view
from condortop.core.sources.opening import Ssh, open_sources
from tests.bundle.helpers import read
from tests.dag.helpers import dagman_ad
from tests.hops.test_asking import ROUTES, configured  # noqa: F401
from tests.witness import test_what_differs
from tests.witness.test_idle_chain import pool  # noqa: F401
from tests.witness.test_what_differs import saved
from tests.witness.worlds import WORLDS

pytestmark = pytest.mark.slow

REAL = r"(?i)zebrafish|grizelda|refdata|phys\b|\b(?:ada|bob|[ae]p\d)\b|site\.test"


def told(snapshot):
    text = " ".join(f"{finding.summary} {finding.advice}" for finding in snapshot.findings)
    return re.sub(rf"{REAL}|(?:user|host|word)\d+|site\d\.example|\d\w*", "", text)


def same_answer(ap, folder, job="7.0"):
    shown, opened, text = saved(ap, folder, job, anonymize=True)
    assert shown.findings and told(opened) == told(shown)
    assert not re.findall(REAL, text.replace("\\t", " ").replace("\\n", " "))
    return told(opened)


@pytest.mark.parametrize("world", WORLDS)
def test_an_idle_job(pool, tmp_path, world):  # noqa: F811
    same_answer(pool(**WORLDS[world]), tmp_path)


def configure(ap, option, text):
    tool = ap.folder / "bin/condor_config_val"
    tool.write_text(f'#!/bin/sh\ncase "$*" in *{option}) cat <<"END"\n{text}\nEND\nesac\n')
    tool.chmod(0o755)


@pytest.mark.parametrize("is_quoted", [False, True])
def test_a_named_policy(ap, tmp_path, is_quoted):
    policy, reason = 'Owner =!= "grizelda" && Key =?= "zebrafish"', "Ran past the lunchtime limit"
    knobs = {"NAMES": "Short", "Short": policy, "Short_REASON": f'"{reason}"', "Other_REASON": '"zebrafish"'}
    configure(ap, "SYSTEM_PERIODIC_", "\n".join(f"SYSTEM_PERIODIC_HOLD_{name} = {v}" for name, v in knobs.items()))
    if is_quoted:
        reason = f"The system macro SYSTEM_PERIODIC_HOLD expression '{policy}' evaluated to TRUE"
    ap.logs.say("ap1/SchedLog", 20, f"Job 7.0 put on hold: {reason}")
    ap.answer("condor_q", ap.ad("7.0", 5, HoldReason=reason.replace('"', r"\""), HoldReasonCode=26))
    assert "SYSTEM_PERIODIC_HOLD_Short" in same_answer(ap, tmp_path)


def test_a_route(configured, tmp_path):  # noqa: F811
    ap = configured(DAEMON_LIST="MASTER SCHEDD JOB_ROUTER")
    configure(ap, "JOB_ROUTER_ROUTE", ROUTES.replace("UNIVERSE vanilla", 'SET Key "zebrafish"'))
    ap.behave("condor_q", r"""case "$*" in *-af:jt*) printf '17.0\tfalse\ttrue\n'; exit;; esac""")
    assert "take the route Any" in same_answer(ap, tmp_path, "17.0")


def test_a_setting_that_differs(ap, tmp_path):
    test_what_differs.set_up(ap, refdata="zebrafish")
    assert "STARTER_JOB_ENVIRONMENT is" in same_answer(ap, tmp_path, "7")


def test_a_dag_whose_log_was_not_read(ap, tmp_path):
    ap.answer("condor_q", dagman_ad(ap, 1))
    assert "its DAGMan job is idle" in same_answer(ap, tmp_path)


def test_a_finding_that_rests_on_no_line(pool, tmp_path):  # noqa: F811
    bundle = Bundle(str(tmp_path / "b.tgz"), anonymize=True)
    bundle.save(pool(queue="", disabled="ada@site.test|left").read(user="ada", prepare=bundle.watch))
    sources = open_sources([bundle.path], Ssh())
    assert [each.kind for each in read(sources, *saved_view(sources)).findings] == ["user-disabled"]
