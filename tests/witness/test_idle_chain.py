"""Each link between an idle job and a slot, and the daemons on the way, beside the near miss that must stay silent."""

import re
import time
from argparse import Namespace
from dataclasses import replace
from fnmatch import fnmatch

import pytest

from condortop.batch import print_answer
from condortop.core.views.choice import scope_of
from condortop.follow import NewsPrinter
from condortop.remote.probe.site import Machine
from tests.witness.test_start_policy import anonymized

pytestmark = pytest.mark.slow

ANALYSIS = """The Requirements expression for job 7.000 is

    TARGET.HasFoo

The Requirements expression for job 7.000 reduces to these conditions:

[0]           {0}  TARGET.HasFoo

007.000:  Run analysis summary ignoring user priority.  Of 1 slots on 1 machines,
      {1} slots are rejected by your job's requirements
      {0} slots match and are willing to run your job
"""
ALL_CLEAR = "Checked, and not in its way"
ASKED = {
    "dedicated": "*DedicatedScheduler ==*",
    "lacking": "*-af Machine -constraint isUndefined*",
    "appended": "*APPEND_REQ*",
    "machines": "*Machine TotalCpus TotalMemory*",
    "totals": "*TotalSlot*",
    "transforms": "*JOB_TRANSFORM_*",
    "constraints": "*-negotiator -dump*",
    "in_sight": "*-limit 1 -af State*",
    "interval": "*NEGOTIATOR_INTERVAL*",
    "negotiator": "*status*-negotiator*",
    "schedd": "*status*-schedd*",
    "shares": "*status*-any*",
    "slots": "*RemoteUser*",
    "refusing": "*DrainReason unparse(Requirements)*",
    "holders": "*RemoteOwner ConcurrencyLimits*",
    "startd": "*-startd*",
    "disabled": "*qusers*",
}


def shares(ceiling=-1, age=2, name="ada"):
    return f"{name}@site.test|false|900|{ceiling}|2|2|||{age}\nbob@site.test|false|500|-1|1|1|||{age}\n"


def slot(holder="", free_for=0, silence=1):
    return f"ep1.site.test||{holder}|{free_for}|{silence}|{'false' if holder else 'true'}"


SOUND = {
    "interval": "60",
    "negotiator": "cm.site.test|5|1||10",
    "schedd": "3|3|100|false|5",
    "shares": shares(),
    "slots": slot("bob@site.test"),
}


@pytest.fixture
def pool(ap, monkeypatch):
    """Sets what the tools print about a sound, full pool. An exception is raised instead."""

    def set_up(matching=1, ad=(), analysis=ANALYSIS, **changes):
        answers = SOUND | changes

        def run(machine, argv, seconds):
            line = " ".join(argv)
            if argv[0] == "condor_q" and "-better-analyze" in argv:
                return analysis.format(matching, 1 - matching)
            if argv[0] == "condor_q":
                name, usual = "queue", "" if "-factory" in argv else ap.idle_ad("7.0", **dict(ad))
            else:
                name, usual = next((name for name, pattern in ASKED.items() if fnmatch(line, pattern)), ""), ""
            if isinstance(answer := answers.get(name, usual), Exception):
                raise answer
            return answer.replace("|", "\t")

        monkeypatch.setattr(Machine, "run", run)
        return ap

    return set_up


def verdict(ap):
    (finding,) = ap.read("7.0").findings
    return finding


def test_a_job_that_waits_its_turn_is_told_behind_whom(pool):
    finding = verdict(pool())
    assert "held by bob (1 slot at priority 500); the priority of ada is 900" in finding.summary
    assert ALL_CLEAR in finding.advice


@pytest.mark.parametrize(
    ("slots", "words"),
    [
        ("ep3.site.test|Unclaimed|||true\nep3.site.test|Claimed|||true", ": ep3 is shutting down."),
        ("ep3.site.test|Claimed|||true", ": ep3 is shutting down, or preempting its jobs."),
        ("ep3.site.test|Drained|true|new disk|true", ": ep3 is draining (new disk)."),
        ("ep2.site.test|Owner|||false\nep3.site.test|Drained|true||true", "false for it on ep2; ep3 is draining."),
        (OSError("denied"), ": the START expression of 1 slot is false."),
    ],
)
def test_machines_that_refuse_a_job_are_named_with_their_reason(pool, slots, words):
    refusing = ANALYSIS.replace(
        "{0} slots match", "1 slots reject your job because of their own requirements\n      0 slots match"
    )
    assert verdict(pool(analysis=refusing, refusing=slots)).summary.endswith(words)


def test_a_job_at_a_concurrency_limit_is_told_who_holds_it(pool):
    analysis = ANALYSIS.replace(
        "007.000:", "Reason for last match failure: concurrency limit matlab reached\n\n007.000:"
    )
    holders = "bob@site.test|matlab\nbob@site.test|db,matlab:2\neve@site.test|db"
    ap = pool(analysis=analysis, ad={"ConcurrencyLimits": "matlab"}, holders=holders)
    assert verdict(ap).summary.endswith("matlab is reached; it is held by bob (2 slots).")


@pytest.mark.parametrize(
    ("condition", "ad", "words"),
    [
        ("TARGET.FileSystemDomain == MY.FileSystemDomain", {"ShouldTransferFiles": "NO"}, "Set that to YES"),
        ("TARGET.HasDocker", {"DockerImage": "debian"}, "adds that for `docker_image`"),
        ("TARGET.HasDocker", {}, "Change that condition"),
        ('Machine == "ep3.site.test"', {}, "`condortop ep3.site.test` tells why"),
        ('Machine == "ep3" && TARGET.HasFoo', {}, "`condortop ep3` looks for a fault"),
    ],
)
def test_the_advice_names_where_an_unmet_condition_comes_from(pool, condition, ad, words):
    assert words in verdict(pool(0, ad, ANALYSIS.replace("TARGET.HasFoo", condition))).advice


@pytest.mark.parametrize(
    ("condition", "answers", "words"),
    [
        ("TARGET.Os == 7", {"appended": "APPEND_REQUIREMENTS = (Os == 7) && A"}, "from APPEND_REQUIREMENTS on ap1"),
        ("TARGET.Os == 7", {"appended": "APPEND_REQUIREMENTS = Os == 70"}, "Change that condition"),
        ('Machine == "ep1"', {"machines": "ep1.site.test|8|900"}, "whole name: ep1.site.test."),
        ('Machine == "ep1"', {"machines": "ep10.site.test|8|900"}, "lists no machine of that name"),
        ("HasMatlab", {"lacking": "ep1", "startd": OSError("no")}, "advertises it only if STARTD_ATTRS"),
        ("HasMatlab", {"lacking": "ep1", "startd": "true\nNot defined"}, "ep1 sets HasMatlab to `true`, but"),
        ("TARGET.Matlab >= 7", {"lacking": "ep1", "startd": "9\nMatlab2"}, "= $(STARTD_ATTRS) Matlab`"),
        ("TARGET.Matlab >= 10", {"lacking": "ep1", "startd": "9\nA"}, "Change that condition"),
        ('Site == "a"', {"lacking": "ep1", "startd": '"A"\nB'}, "of ep1 sets Site, but"),
    ],
)
def test_an_unmet_condition_is_held_against_the_site_s_setup(pool, condition, answers, words):
    assert words in verdict(pool(0, (), ANALYSIS.replace("TARGET.HasFoo", condition), **answers)).advice


@pytest.mark.parametrize("knobs", ["Not defined\nNot defined", "false\nNot defined", "true\nA, hasfoo"])
def test_startd_attrs_is_not_blamed_if_the_machines_say_otherwise(pool, knobs):
    assert "STARTD_ATTRS" not in verdict(pool(0, lacking="ep1", startd=knobs)).advice


def test_a_request_that_is_too_large_only_for_the_required_machine(pool):
    rows = '[0]  2  Machine == "ep3"\n[1]  5  TARGET.Memory >= RequestMemory\n[2]  0  [0] && [1]'
    analysis = ANALYSIS.replace("[0]           {0}  TARGET.HasFoo", rows)
    finding = verdict(pool(0, {"RequestMemory": 64}, analysis))
    assert "request_memory is 64 MB" in finding.summary and "`condortop ep3`" in finding.advice


@pytest.mark.parametrize(
    ("cores", "words"),
    [("", "there is none"), ("1", "only 1 core for 2 nodes"), ("1\n1", "must wait"), (OSError("denied"), "must wait")],
)
def test_a_parallel_job_needs_dedicated_slots(pool, cores, words):
    ad = {"JobUniverse": 11, "Scheduler": "DedicatedScheduler@ap1", "MinHosts": 2}
    assert words in verdict(pool(ad=ad, slots=slot(), dedicated=cores)).summary


@pytest.mark.parametrize(("more", "told"), [("", True), ("?CCBID=192.0.2.1:9618%231", False)])
def test_a_startd_that_advertises_a_loopback_address(pool, more, told):
    ap = pool(slots=slot())
    request = f"Failed to send REQUEST_CLAIM to startd slot1@ep1.site.test <127.0.0.1:9618{more}> for ada: SECMAN:2007"
    ap.logs.say("ap1/SchedLog", 990, request, request)
    assert ("NETWORK_INTERFACE" in verdict(ap).advice) == told


@pytest.mark.parametrize(("cores", "told"), [(8, True), (7, False)])
def test_a_large_job_behind_small_ones_is_not_told_that_all_is_well(pool, cores, told):
    parts = ["ep1.site.test|||0|1|false|5|900", *(f"{slot('bob@site.test')}|{size}|100" for size in (1, 2))]
    finding = verdict(pool(slots="\n".join(parts), ad={"RequestCpus": cores}))
    assert ("is ep1, with 5 free, where at least 2 jobs must end" in finding.summary) == told
    assert ("`&& TARGET.RequestCpus >= 8` to START on ep1" if told else ALL_CLEAR) in finding.advice


@pytest.mark.parametrize(("cores", "memory", "told"), [(7, 0, True), (0, 0, False), (0, 4000, False)])
def test_a_job_that_takes_all_the_memory_is_said_to_leave_cores_idle(pool, cores, memory, told):
    parts = f"ep1.site.test|||0|1|false|{cores}|{memory}\n{slot('bob@site.test')}|1|8192"
    summary = verdict(pool(slots=parts, ad={"RequestMemory": 2000})).summary
    assert ("ep1 has 7 idle cores but only 0 MB of memory free, as one job of bob reserves 8,192 MB" in summary) == told
    assert ("idle core" in summary) == told


@pytest.mark.parametrize(("request_memory", "told"), [("2GB", True), (9000, False)])
def test_a_request_that_is_text_is_not_called_too_large(pool, request_memory, told):
    analysis = ANALYSIS.replace("HasFoo", "Memory >= RequestMemory")
    finding = verdict(pool(0, analysis=analysis, ad={"RequestMemory": request_memory}))
    assert ('is not a number: it is the text "2GB"' in finding.summary) == told
    assert ("`condor_qedit 7.0 RequestMemory NUMBER`" if told else "Lower") in finding.advice


@pytest.mark.parametrize(("in_sight", "told"), [("", True), ("Unclaimed", False), (OSError("denied"), False)])
def test_the_negotiator_s_slot_constraint_is_blamed_if_it_hides_every_free_slot(pool, in_sight, told):
    ap = pool(slots=slot(), constraints="NEGOTIATOR_SLOT_CONSTRAINT = IsOld =!= true", in_sight=in_sight)
    assert ("on ep1, and NEGOTIATOR_SLOT_CONSTRAINT is `IsOld =!= true`" in verdict(ap).summary) == told


@pytest.mark.parametrize(
    ("machine", "errors", "second", "words"),
    [
        ("ep1", ['Received "DENIED" from server'], 990, "was denied access by ep1 in 1 claim request"),
        ("ep1", ["TCP connection failed"] * 2, 990, "got no answer from ep1 to 2 claim requests"),
        ("ep1", ["TCP connection failed"], 990, "slot that fits is free"),
        ("ep2", ['Received "DENIED" from server'], 990, "slot that fits is free"),
        ("ep1", ['Received "DENIED" from server'], 100, "slot that fits is free"),
    ],
)
def test_a_job_whose_free_slots_cannot_be_claimed(pool, machine, errors, second, words):
    ap = pool(slots=slot())
    request = f"Failed to send REQUEST_CLAIM to startd slot1@{machine}.site.test <192.0.2.2:9618> for ada: SECMAN:2010:"
    ap.logs.say("ap1/SchedLog", second, *(request + error for error in errors))
    assert words in verdict(ap).summary


def in_a_group(quota, surplus="false"):
    group = f"phys|true|||0|2|{quota}|{surplus}|2"
    return {"ad": {"AccountingGroup": "phys.ada"}, "shares": shares(name="phys.ada") + group}


def deferred(window):
    return {"ad": {"DeferralTime": int(time.time()) - 500, "DeferralWindow": window}}


@pytest.mark.parametrize(
    ("words", "broken", "near_miss"),
    [
        ("reached MAX_JOBS_RUNNING", {"schedd": "3|3|3|false|5"}, {"schedd": "3|3|4|false|5"}),
        ("CURB_MATCHMAKING", {"schedd": "3|3|9|true|5"}, {"schedd": "3|3|9||5"}),
        ("`deferral_time` has passed", {"matching": 0, **deferred(0)}, deferred(9000)),
        ("does not get through to the collector", {"schedd": ""}, {"schedd": "3|3|9|false|290"}),
        ("through to the negotiator", {"negotiator": "cm|5|1|ada@site.test|9"}, {"negotiator": "cm|5|1|adam@x|9"}),
        ("is not running cycles", {"shares": shares(age=400)}, {"shares": shares(age=100)}),
        ("is not running cycles", {"shares": "", "negotiator": "cm|5|1||2000"}, {"negotiator": "cm|290|1||50"}),
        ("at the ceiling", {"shares": shares(ceiling=2)}, {"shares": shares(ceiling=3)}),
        ("phys has used up its quota", in_a_group(2), in_a_group(3)),
        ("cannot run within the quota", in_a_group(0), in_a_group(0, surplus="true")),
    ],
)
def test_a_broken_link(pool, words, broken, near_miss):
    finding = verdict(pool(**broken))
    assert words in finding.summary and ALL_CLEAR not in finding.advice
    assert ALL_CLEAR in verdict(pool(**near_miss)).advice


@pytest.mark.parametrize(("waited", "words"), [(5, "NEGOTIATOR_INTERVAL is 3,600 s"), (100, "wait its turn")])
def test_a_job_that_no_cycle_has_seen_is_told_of_a_long_interval(pool, waited, words):
    ap = pool(interval="3600", shares=shares(age=20), ad={"EnteredCurrentStatus": int(time.time()) - waited})
    assert words in verdict(ap).summary


@pytest.mark.parametrize(
    ("free_for", "waited", "words", "is_well"),
    [
        (900, 900, "being passed over", False),
        (0, 900, "is free now", False),
        (900, 20, "is free now", False),
        (900, -5, "wait its turn", True),
    ],
)
def test_a_job_beside_a_free_slot(pool, free_for, waited, words, is_well):
    finding = verdict(pool(slots=slot(free_for=free_for), ad={"EnteredCurrentStatus": int(time.time()) - waited}))
    assert words in finding.summary and (ALL_CLEAR in finding.advice) == is_well


@pytest.mark.parametrize(
    ("question", "answer", "link"),
    [
        ("schedd", OSError("denied"), "the schedd's limits"),
        ("interval", OSError("denied"), "whether the negotiator runs cycles"),
        ("shares", OSError("denied"), "the user's ceiling and group quota"),
        ("shares", "", "the user's ceiling and group quota"),
        ("slots", OSError("denied"), "whether a slot is free"),
    ],
)
def test_no_all_clear_with_a_link_unchecked(pool, question, answer, link):
    advice = verdict(pool(**{question: answer})).advice
    assert f"Not checked: {link}." in advice and ALL_CLEAR not in advice


@pytest.mark.parametrize(("ago", "told"), [(100, True), (-5, False)])
def test_no_all_clear_for_a_job_that_was_matched_and_did_not_start(pool, ago, told):
    now = int(time.time())
    finding = verdict(pool(ad={"LastMatchTime": now - ago}))
    assert ("matched to a slot, and did not start" in finding.summary) == told != (ALL_CLEAR in finding.advice)


@pytest.mark.parametrize(("ago", "is_in_doubt"), [(20, False), (800, True)])
def test_a_job_between_two_failed_tries_is_not_passed_over(pool, ago, is_in_doubt):
    now = int(time.time())
    ap = pool(slots=slot(), ad={"EnteredCurrentStatus": now - ago, "LastMatchTime": now - ago - 2})
    at = int(now - ago - ap.began)
    unanswered = "Failed to send REQUEST_CLAIM to startd slot1@ep1.site.test <192.0.2.2:9618> for ada: SECMAN:2003:TCP"
    ap.logs.say("ap1/SchedLog", at - 10, unanswered, unanswered)  # the run that follows shows that this is over
    ap.logs.run("7.0", at - 1)
    ap.logs.say("ap1/ShadowLog", at, "(7.0) (400): Reconnect FAILED: Job not found at execution machine")
    ap.logs.say("ap1/SchedLog", at, "Shadow pid 400 for job 7.0 exited with status 107")
    (finding,) = [each for each in ap.read("7.0").findings if each.kind == "waiting"]
    assert ("passed over" if is_in_doubt else "next cycle can give it") in finding.advice


def test_following_tells_what_is_unchecked_once(pool, capsys):
    snapshot, printer = pool(shares=OSError("denied")).read("7.0"), NewsPrinter(as_json=False)
    printer.snapshot(snapshot)
    printer.snapshot(snapshot)
    assert capsys.readouterr().out.count("not checked: priorities, ceilings and quotas on ap1") == 1


@pytest.mark.parametrize(("added", "is_blamed"), [("TARGET.HasFoo", True), ("TARGET.HasBar", False)])
def test_a_transform_is_named_only_for_its_own_condition(pool, added, is_blamed):
    ap = pool(matching=0, transforms=f"JOB_TRANSFORM_Site @=end\nSET Requirements $(MY.Requirements) && {added}\n@end")
    ap.logs.say("ap1/SchedLog", 901, "job_transforms for 7.0: 2 considered, 1 applied (Site)")
    finding = verdict(ap)
    assert ("transform Site added that condition" in finding.summary) == is_blamed == ("Site" in finding.transforms)


@pytest.mark.parametrize(("user", "kinds"), [("ada", {"user-disabled", "waiting"}), ("adam", {"waiting"})])
def test_a_disabled_user(pool, user, kinds):
    assert {each.kind for each in pool(disabled=f"{user}@site.test|left").read("7.0").findings} == kinds


def monitored(ap, job="7.0"):
    session = ap.session()
    options = Namespace(check=False, follow=False, json=True, bundle=None, fail_on="error", ids=False)
    try:
        return print_answer(session, scope_of(job), (), options)
    finally:
        session.close()


HUNG = TimeoutError("no answer")


@pytest.mark.parametrize(
    ("daemon", "changes"),
    [
        ("schedd", {"queue": HUNG}),
        ("collector", {"negotiator": HUNG}),
        ("negotiator", {"interval": HUNG}),
        ("negotiator", {"interval": HUNG, "negotiator": "cm|5|40||10", "shares": shares(age=500)}),
        ("startd", {"startd": HUNG, "slots": slot(silence=600)}),
    ],
)
def test_a_daemon_that_does_not_answer_is_the_verdict_and_fails_monitoring(pool, daemon, changes):
    ap = pool(**changes)
    finding = ap.read("7.0").findings[0]
    assert finding.summary.startswith(f"The {daemon}") and finding.kind.endswith("-unresponsive")
    assert monitored(ap) == 3


@pytest.mark.parametrize(
    "changes",
    [
        {"negotiator": "cm|5|40||10"},  # its cycles are long, but it answers
        {"startd": HUNG, "slots": slot("bob@site.test", silence=300)},  # its update is not late
        {"startd": "300", "slots": slot("bob@site.test", silence=600)},  # late, but it answers
    ],
)
def test_a_daemon_that_is_only_slow_is_not_hung(pool, changes):
    ap = pool(**changes)
    assert verdict(ap).kind == "waiting" and monitored(ap) == 0


def test_a_hung_negotiator_does_not_hide_that_no_slot_fits(pool):
    own, hung = pool(0, interval=HUNG).read("7.0").findings
    assert "no slot meets the requirement `TARGET.HasFoo`" in own.summary
    assert (hung.kind, hung.severity, hung.jobs) == ("daemon-unresponsive", "info", [])


@pytest.mark.parametrize("idle", [0, 2])
def test_the_pool_s_all_clear_leaves_out_idle_jobs(pool, idle):
    snapshot = replace(pool().read(), counts={"idle": idle})
    assert ("Idle jobs were not analysed" in " ".join(snapshot.without_findings())) == bool(idle)


def test_monitoring_the_pool_fails_when_the_collector_answers_only_some_questions(pool):
    assert monitored(pool(), job=None) == 0
    assert monitored(pool(negotiator=HUNG), job=None) == 3


@pytest.mark.parametrize("job", [None, "7.0"])
@pytest.mark.parametrize(("age", "is_hung"), [(100, False), (500, True)])
def test_a_silent_negotiator_fails_monitoring_at_once_and_is_hung_once_its_cycles_stop(pool, job, age, is_hung):
    ap = pool(interval=HUNG, negotiator="cm|5|40||10", shares=shares(age=age))
    assert any(each.kind == "daemon-unresponsive" for each in ap.read(job).findings) == is_hung
    assert monitored(ap, job) == 3


def test_an_anonymized_bundle_renames_the_holder_of_a_limit(pool, tmp_path):
    rejection = "Reason for last match failure: concurrency limit matlab reached\n\n007.000:"
    analysis = ANALYSIS.replace("007.000:", rejection)
    ap = pool(analysis=analysis, ad={"ConcurrencyLimits": "matlab"}, holders="max|matlab")
    again, text = anonymized(ap, tmp_path)
    assert not re.search(r"\bmax\b", text)
    assert re.search(r"held by user\d \(1 slot\)", again.findings[0].summary)


def test_an_anonymized_bundle_renames_a_machine_that_refuses_the_job(pool, tmp_path):
    refusal = "1 slots reject your job because of their own requirements\n      0 slots match"
    ap = pool(analysis=ANALYSIS.replace("{0} slots match", refusal), refusing="mercury|Drained|true||true")
    again, text = anonymized(ap, tmp_path)
    assert "mercury" not in text
    assert re.search(r"host\d is draining", again.findings[0].summary)


@pytest.mark.parametrize("is_logged", [False, True])
def test_an_anonymized_bundle_keeps_only_a_transform_s_condition(pool, tmp_path, is_logged):
    rule = 'SET Requirements $(MY.Requirements) && TARGET.HasFoo\n\tSET Door "open_file_77"'
    ap = pool(matching=0, transforms=f"JOB_TRANSFORM_Site @=end\n{rule}\n@end")
    if is_logged:
        ap.logs.say("ap1/SchedLog", 900, f"JOB_TRANSFORM_Site setup as transform rule #1 :\n\t{rule}")
    ap.logs.say("ap1/SchedLog", 901, "job_transforms for 7.0: 2 considered, 1 applied (Site)")
    again, text = anonymized(ap, tmp_path)
    assert "transform Site added that condition" in again.findings[0].summary and "open_file" not in text


ALTERNATIVE = """    [0]    : MY.Special isnt true
    [1]    : TARGET.HasFoo
    [2]    : [0] || [1]

[1]           0  TARGET.HasFoo

WARNING:  Be advised:
   No machines matched the job's constraints"""


@pytest.mark.parametrize(
    ("rows", "words"),
    [(ALTERNATIVE, "the requirement `MY.Special isnt true || TARGET.HasFoo`"), ("[0]  1  A", "turn down all 1 slot")],
    ids=["an alternative without a row", "no row at 0"],
)
def test_a_job_that_fits_no_slot_is_not_said_to_be_able_to_run(pool, rows, words):
    analysis = ANALYSIS.replace("[0]           {0}  TARGET.HasFoo", rows)
    assert words in verdict(pool(0, analysis=analysis, totals="TotalSlotCpus = 8")).summary
