"""A query that gave no full reply is never taken for one that found nothing."""

import json
from argparse import Namespace
from dataclasses import replace
from itertools import count

import pytest

from condortop.batch import print_answer
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.registry import Rule
from condortop.core.diagnose.rulebook import rulebook
from condortop.core.export.report import report
from condortop.core.fetch.queries import ad_search
from condortop.core.queries.query import Query
from condortop.core.queries.reply import whatever_came
from condortop.core.views.choice import scope_of
from condortop.remote.probe.site import Machine

FAILS = "echo 'Failed to fetch ads' >&2; exit 1"


def printed(ap, capsys, **scope):
    session = ap.session()
    options = Namespace(check=False, follow=False, json=True, bundle=None, fail_on=None, ids=False)
    try:
        status = print_answer(session, scope_of(**scope), (), options)
    finally:
        session.close()
    return status, json.loads(capsys.readouterr().out)


@pytest.mark.parametrize(
    ("tool", "unchecked", "stale", "status"),
    [
        ("condor_q", ["the queue's totals"], True, 3),
        ("condor_status", ["the collector's slots"], False, 3),
        ("condor_history", [], False, 0),
    ],
)
def test_the_pool_with_a_silent_daemon(ap, capsys, tool, unchecked, stale, status):
    ap.behave(tool, FAILS)
    exited, told = printed(ap, capsys)
    why = f"{tool} failed: Failed to fetch ads"
    assert told["unchecked"] == [{"what": what, "host": "ap1", "why": why} for what in unchecked]
    assert (told["counts_stale"], exited) == (stale, status)
    assert ("schedd-unresponsive" in [finding["kind"] for finding in told["findings"]]) == (tool == "condor_q")


def test_the_report_marks_counts_that_rest_on_no_reply(ap):
    ap.logs.run("7.0", 10)
    ap.behave("condor_q", FAILS)
    pool, cluster = "\n".join(report(ap.read())), "\n".join(report(ap.read(user="ada")))
    assert "Jobs (stale): 1 running" in pool and "Not checked\n  the queue's totals on ap1: condor_q failed" in pool
    assert "(stale)" in cluster.splitlines()[0]


def test_a_mistyped_id_is_sought_within_a_bound_that_the_answer_names(ap):
    assert "No ad of it is in the queue or the last 50,000 ads of the history on ap1." in ap.read("99.0").missing
    (call,) = ap.calls("condor_history")
    assert "-scanlimit 50000" in call and "-constraint ClusterId == 99 && ProcId == 0" in call and "99.0" not in call


def test_a_job_that_the_logs_name_is_sought_by_its_id_however_far_back(ap):
    ap.logs.run("7.0", 10, 20)
    ap.read("7.0")
    assert " 7.0 " in ap.calls("condor_history")[-1]


def test_a_history_that_timed_out_is_not_said_to_lack_the_job(ap, monkeypatch):
    monkeypatch.setattr(ad_search, "HISTORY", replace(ad_search.HISTORY, seconds=0.1))
    ap.behave("condor_history", "exec sleep 5")
    snapshot = ap.read("99.0")
    assert "No ad of it is in the queue on ap1." in snapshot.missing and "could not be searched" in snapshot.missing
    assert [each.what for each in snapshot.unchecked] == ["the history"]


def test_a_job_is_not_reported_missing_while_its_schedd_is_silent(ap, capsys):
    assert printed(ap, capsys, job="99.0")[0] == 1
    ap.behave("condor_q", FAILS)
    assert printed(ap, capsys, job="99.0")[0] == 3


def test_a_slot_asks_the_collector_for_its_machine_alone(ap):
    ap.logs.files["ap1/StartLog"] = ap.logs.files["ap1/SchedLog"]
    session = ap.session()
    session.read(scope_of(slot="slot1@ap1"))
    session.close()
    (call,) = ap.calls("condor_status")
    assert '-constraint member(split(Machine, ".")[0], {' in call and '"ap1"' in call


@pytest.mark.parametrize(
    "argv", [["condor_config_val", "-schedd", "-rset", "A=1"], ["condor_userprio", "-resetall"], ["condor_rm", "7"]]
)
def test_a_tool_that_would_change_something_is_not_run(tmp_path, argv):
    with pytest.raises(PermissionError, match="not one of HTCondor's query tools"):
        Machine(str(tmp_path)).run(argv, 1)


WHO = Query(what="the negotiator", command=("condor_status", "-direct"), parse=str.strip)


@pytest.fixture
def add_rule():
    def add(asks):
        def judge(case, causes):
            yield Finding("waiting", INFO, whatever_came(case.reply(WHO.of()), "no reply"), "")

        rulebook().hosts.append(Rule("asking", ("waiting",), judge, asks=asks))

    yield add
    rulebook().hosts[:] = [rule for rule in rulebook().hosts if rule.name != "asking"]


@pytest.mark.parametrize("scope", [{}, {"slot": "slot1@ap1"}, {"job": "7.0"}, {"job": "7"}, {"user": "ada"}])
@pytest.mark.parametrize(("logs_only", "summary"), [(False, "cm"), (True, "no reply")])
def test_a_rule_can_ask_in_any_view(ap, add_rule, scope, logs_only, summary):
    ap.logs.run("7.0", 10, 20)
    ap.answer("condor_status-direct", "cm\n")
    add_rule(lambda case: [WHO.of()])
    session = ap.session(logs_only=logs_only)
    snapshot = session.read(scope_of(**scope))
    session.close()
    assert summary in [finding.summary for finding in snapshot.findings]
    assert len(ap.calls("condor_status-direct")) == (not logs_only)


def test_a_printed_answer_ends_though_a_rule_always_asks_more(ap, add_rule):
    numbers = count()
    add_rule(lambda case: [WHO.of(str(next(numbers)))])
    assert [each.why for each in ap.read().unchecked] == ["it came up after 8 rounds of questions"]
