"""Idle jobs, and the view of a user. The analyses are as HTCondor printed them on the test pool."""

from dataclasses import replace
from pathlib import Path

import pytest

from condortop.core.export.report import report
from condortop.core.fetch.queries.idle import IdleJobs
from condortop.core.queries.idle import ANALYSIS_OF_PART
from condortop.core.views.choice import scope_of, scope_typed
from condortop.parsers.errors import UsageError
from condortop.parsers.tools.analysis import joined_parts, parse_analyses

DATA = Path(__file__).parent / "data"
SLOTS = "TotalSlotCpus = 8\nTotalSlotMemory = 8192\n\nTotalSlotCpus = 1\nTotalSlotMemory = 1024\n"


@pytest.fixture(params=["23", "25"])
def waiting(ap, request):
    groups = {
        7: (3, {"RequestMemory": 4000000}),
        9: (2, {"RequestGPUs": 1}),
        10: (2, {"ConcurrencyLimits": "matlab"}),
        17: (2, {}),
    }
    ads = [
        ap.idle_ad(f"{cluster}.{proc}", AutoClusterId=cluster, **more)
        for cluster, (count, more) in groups.items()
        for proc in range(count)
    ]
    ap.answer("condor_q", "".join(ads))
    ap.answer("condor_q-better-analyze", (DATA / f"analyses-{request.param}.txt").read_text())
    ap.answer("condor_status", SLOTS)
    return ap


def test_a_users_idle_jobs_by_reason_with_one_analysis_a_group(waiting):
    snapshot = waiting.read(user="ada")
    assert next(report(snapshot)).startswith("User ada: 9 idle: 3 ask for more memory than any slot has, 2 ")
    by_cluster = {finding.jobs[0].partition("#")[2].partition(".")[0]: finding for finding in snapshot.findings}
    assert all(len({record.message for record in each.evidence}) == len(each.evidence) for each in snapshot.findings)
    due = {
        "7": (3, "warning", "request_memory is 4,000,000 MB, and no slot has more than 8,192 MB"),
        "9": (2, "warning", "no slot has a GPU"),
        "10": (2, "info", "the concurrency limit matlab is reached"),
        "17": (2, "warning", 'no slot meets the requirement `OpSys == "PLAN9" || HasFoo'),
    }
    for cluster, (count, severity, words) in due.items():
        finding = by_cluster[cluster]
        assert (len(finding.jobs), finding.severity) == (count, severity) and words in finding.summary
    (analysis,) = waiting.calls("condor_q-better-analyze")
    assert analysis.endswith("-better-analyze 7.0 9.0 10.0 17.0")


def test_a_job_that_no_log_names_gets_its_reason(waiting):
    (finding,) = waiting.read("7.0").findings
    assert (finding.kind, finding.jobs) == ("never-matched", ["ap1#7.0"])


def test_a_job_that_fits_a_full_machine_only_waits(ap):
    text = (DATA / "analyses-23.txt").read_text()
    ap.answer("condor_q", ap.idle_ad("7.0", RequestMemory=8000))
    ap.answer("condor_q-better-analyze", text)
    ap.answer("condor_status", SLOTS)
    assert [(finding.kind, finding.severity) for finding in ap.read("7.0").findings] == [("waiting", "info")]


@pytest.mark.parametrize(
    ("asked", "config", "severity", "words"),
    [
        ("matlab", "MATLAB_LIMIT = 2", "info", "the concurrency limit matlab is reached"),
        ("matlab", "matlab_LIMIT = 0", "warning", "the limit matlab is 0, and a job needs 1 of it"),
        ("db.a:3", "CONCURRENCY_LIMIT_DEFAULT_db = 2", "warning", "the limit db.a is 2, and a job needs 3 of it"),
    ],
)
def test_a_limit_that_is_too_low_is_told_from_one_that_is_in_use(ap, asked, config, severity, words):
    analyses = (DATA / "analyses-25.txt").read_text().replace("limit matlab reached", "limit another, matlab reached")
    ap.answer("condor_q", ap.idle_ad("10.0", ConcurrencyLimits=asked))
    ap.answer("condor_q-better-analyze", analyses)
    ap.answer("condor_status", SLOTS)
    tool = ap.folder / "bin/condor_config_val"
    tool.write_text(f'#!/bin/sh\n[ "$1" = -negotiator ] && echo "CONCURRENCY_LIMIT_DEFAULT = 99\n{config}"\n')
    tool.chmod(0o755)
    (finding,) = ap.read("10.0").findings
    assert finding.severity == severity and words in finding.summary and config in finding.advice


def test_a_limit_whose_size_is_not_known_is_not_said_to_be_held_by_others(ap):
    ap.answer("condor_q", ap.idle_ad("10.0", ConcurrencyLimits="matlab"))
    ap.answer("condor_q-better-analyze", (DATA / "analyses-25.txt").read_text())
    ap.answer("condor_status", SLOTS)
    (finding,) = ap.read("10.0").findings
    assert finding.advice.startswith("The size of the limit is not known. If other jobs hold it")


def test_a_deferred_job_waits_for_its_time(ap):
    ap.answer("condor_q", ap.idle_ad("17.0", DeferralTime=ap.began + 9000))
    ap.answer("condor_q-better-analyze", (DATA / "analyses-25.txt").read_text())
    (finding,) = ap.read("17.0").findings
    assert (finding.kind, finding.severity) == ("waiting", "info") and "`deferral_time`" in finding.summary


def test_without_a_negotiator_a_job_does_not_only_wait_its_turn(ap):
    ap.answer("condor_q", ap.idle_ad("7.0", RequestMemory=8000))
    ap.answer("condor_q-better-analyze", (DATA / "analyses-23.txt").read_text())
    ap.answer("condor_status", SLOTS)
    ap.behave("condor_status", '[ "$1" != -negotiator ] || exit 0')
    snapshot = ap.read(user="ada")
    assert next(report(snapshot)) == "User ada: 1 idle: 1 waits for a negotiator."
    assert snapshot.findings[0].severity == "warning"


def test_a_user_is_found_in_the_logs_alone(ap):
    ap.logs.run("1.0", 10, 20, code=1)
    ap.logs.run("2.0", 30, 40, shadow=401, starter=710, owner="adam")
    snapshot = ap.read(user="ada", logs_only=True)
    assert [(job.id, job.attempts[0].exit_code) for job in snapshot.jobs] == [("1.0", 1)]
    assert "bob" in ap.read(user="bob").missing


def test_what_is_typed_after_the_colon():
    assert scope_typed("ada") == scope_typed("ada@site.test") == scope_of(user="ada")
    assert scope_typed("slot1_2@ep1") == scope_of(slot="slot1_2@ep1")
    for name in "-constraint", 'a" || true', "":
        with pytest.raises(UsageError):
            scope_of(user=name)


def analysed(ap, conditions, counts):
    ap.answer("condor_q", ap.idle_ad("7.0"))
    text = f"The Requirements expression for job 7.000 is\n\n{conditions}\n\n"
    text += f"007.000:  Run analysis summary ignoring user priority.  Of 3 slots on 2 machines,\n{counts}\n"
    ap.answer("condor_q-better-analyze", text)
    ap.answer("condor_status", SLOTS)
    (finding,) = ap.read("7.0").findings
    return finding.summary


@pytest.mark.parametrize(("willing", "words"), [(1, "every slot that fits is offline"), (3, ": 2 slots can run")])
def test_an_offline_slot_cannot_run_a_job(ap, willing, words):
    counts = "      1 slots match but are currently offline\n"
    counts += f"      {willing} slots match and are willing to run your job"
    assert words in analysed(ap, "[0]           1  HasFoo", counts)


def test_the_count_if_drained_is_no_part_of_a_condition(ap):
    conditions = "[0]           0         1  HasBar\n[1]           0         0  HasFoo"
    summary = analysed(ap, conditions, "      3 slots are rejected by your job's requirements")
    assert summary.endswith("no slot meets the requirement `HasFoo`.")


def test_a_users_history_is_searched_so_that_any_old_ad_ends_it(ap):
    ap.read(user="ada")
    (search,) = ap.calls("condor_history")
    assert '-constraint Owner == "ada"' in search and "-since" in search and " ada " not in search


def test_in_a_big_pool_only_the_first_batch_is_small(waiting, monkeypatch):
    monkeypatch.setattr("condortop.core.queries.pool.SLOTS_AT_ONCE", 1)
    monkeypatch.setattr("condortop.core.fetch.queries.idle.batch_size", lambda slots: 1)
    monkeypatch.setattr("condortop.core.fetch.queries.idle._BATCH_SECONDS", 600)
    waiting.answer("condor_status", f'Name = "a"\n{SLOTS}Name = "b"\n')
    session = waiting.session(follow=True)
    session.open(scope_of(user="ada"), lambda snapshot: None)
    session.run(lambda: len(waiting.calls("condor_q-better-analyze")) >= 4)
    session.close()
    assert [call.partition(" -allusers -better-analyze ")[2] for call in waiting.calls("condor_q-better-analyze")] == [
        f'{jobs} -mconstraint Name {part} "b"' for jobs in ("7.0", "9.0 10.0 17.0") for part in ("<", ">=")
    ]


def test_no_group_is_analysed_again_before_each_has_had_its_turn(waiting, monkeypatch):
    monkeypatch.setattr("condortop.core.fetch.queries.idle._BATCH_SECONDS", 0)
    monkeypatch.setattr("condortop.core.fetch.queries.idle.ANALYSIS_OF_PART", replace(ANALYSIS_OF_PART, pace=0))
    monkeypatch.setattr("condortop.core.sources.runner.REST", 0)
    session = waiting.session(follow=True)
    session.open(scope_of(user="ada"), lambda snapshot: None)
    session.run(lambda: len(waiting.calls("condor_q-better-analyze")) >= 6)
    session.close()
    jobs = [call.split()[-1] for call in waiting.calls("condor_q-better-analyze")]
    assert jobs[:6] == ["7.0", "9.0", "10.0", "17.0", "7.0", "9.0"]


def test_the_next_part_does_not_wait_for_the_view(waiting, monkeypatch):
    def calls():
        return waiting.calls("condor_q-better-analyze")

    ask = IdleJobs.ask
    monkeypatch.setattr(IdleJobs, "ask", lambda *arguments: calls() or ask(*arguments))
    monkeypatch.setattr("condortop.core.queries.pool.SLOTS_AT_ONCE", 1)
    waiting.answer("condor_status", f'Name = "a"\n{SLOTS}Name = "b"\n')
    waiting.read(user="ada")
    assert [call.partition("-mconstraint ")[2] for call in calls()] == ['Name < "b"', 'Name >= "b"']


def test_the_parts_of_a_pool_are_quoted_as_one():
    one = parse_analyses((DATA / "analyses-25.txt").read_text(), {})["7.0"]
    both = parse_analyses(joined_parts([one.text, one.text]), {})["7.0"]
    doubled = [line.replace(f"{one.unsuitable} slots are", f"{2 * one.unsuitable} slots are") for line in one.key_lines]
    assert both.key_lines == doubled != one.key_lines
