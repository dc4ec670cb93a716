"""Idle jobs whose analysis reads like another cause: a START that refuses, too large a request, a turn to wait."""

import time

import pytest

from tests.witness import test_idle_chain
from tests.witness.test_idle_chain import ANALYSIS, HUNG, slot, verdict

pytestmark = pytest.mark.slow
pool = test_idle_chain.pool


@pytest.mark.parametrize(
    ("slots", "words"),
    [
        ("ep3.site.test|Unclaimed|||false|665600|false", "and the most is 665,600 KB, on ep3."),
        ("ep2.site.test|Owner|||false|9000000|true\nep3.site.test|Unclaimed|||false|9|false", "false for it on ep2."),
    ],
)
def test_start_is_not_blamed_for_too_little_disk(pool, slots, words):
    refusing = ANALYSIS.replace(
        "{0} slots match", "1 slots reject your job because of their own requirements\n      0 slots match"
    )
    assert verdict(pool(analysis=refusing, refusing=slots)).summary.endswith(words)


def test_claims_that_each_time_out_are_seen_together(pool):
    ap = pool(slots=slot())
    request = "Failed to send REQUEST_CLAIM to startd slot1@ep1.site.test <192.0.2.2:9618> for ada: SECMAN:2003:TCP"
    ap.logs.say("ap1/SchedLog", 720, request, request)
    assert "got no answer from ep1 to 2 claim requests" in verdict(ap).summary


def test_a_silent_negotiator_may_wait_for_a_schedd(pool):
    assert verdict(pool(interval=HUNG)).advice.startswith("It may wait for a hung schedd")


@pytest.mark.parametrize(
    ("matching", "value", "more", "told"),
    [
        (0, "MemoryUsage * 2", "", True),
        (1, "MemoryUsage * 2", "", True),
        (0, "mem", "", True),
        (0, "MemoryUsage * 2", "    MemoryUsage = 9000\n", False),
        (0, "(MemoryUsage ?: 9000) * 2", "", False),
        (0, "TotalMemory", "", False),
        (1, "GLIDEIN_MaxMemMBs", "", False),
    ],
)
def test_a_request_that_has_no_value(pool, matching, value, more, told):
    own = f"Job 7.000 defines the following attributes:\n\n    RequestMemory = {value} (mb)\n{more}\n007.000:"
    analysis = ANALYSIS.replace("HasFoo", "Memory >= RequestMemory").replace("007.000:", own)
    assert ("`request_memory` has no value" in verdict(pool(matching, analysis=analysis)).summary) == told


@pytest.mark.parametrize(("times", "second", "told"), [(2, 990, True), (1, 990, False), (2, 100, False)])
def test_a_job_does_not_wait_its_turn_while_no_shadow_can_be_started(pool, times, second, told):
    ap = pool(slots=slot())
    failure = "spawnJobHandlerRaw: CreateProcess(/old/condor_shadow, condor_shadow 6.0 -) failed"
    ap.logs.say("ap1/SchedLog", second, *[failure] * times)
    assert ("fails to start /old/condor_shadow" in verdict(ap).summary) == told


@pytest.mark.parametrize(("failing", "told"), [("7.0", True), ("6.0", False)])
def test_a_job_that_counts_as_running_may_have_no_shadow(pool, ap, failing, told):
    pool(queue=ap.ad("7.0", 2, LastRemoteHost=None, JobCurrentStartExecutingDate=None))
    failure = f"spawnJobHandlerRaw: CreateProcess(/old/condor_shadow, condor_shadow {failing} -) failed"
    ap.logs.say("ap1/SchedLog", 990, failure, failure, "Starting add_shadow_birthdate(7.0)")
    assert any("fails to start" in finding.summary for finding in ap.read("7.0").findings) == told


@pytest.mark.parametrize(("ago", "words"), [(100, "was matched to a slot, and did not start"), (800, "passed over")])
def test_a_job_that_was_matched_lately_is_not_passed_over(pool, ago, words):
    now = int(time.time())
    ad = {"EnteredCurrentStatus": now - 900, "FirstJobMatchDate": now - ago}
    assert words in verdict(pool(ad=ad, slots=slot(free_for=900))).summary


@pytest.mark.parametrize(("factor", "told"), [(1e9, True), (1000, False), (1000.00001, False)])
def test_a_higher_priority_factor_is_told_with_the_way_back(pool, factor, told):
    books = f"ada@site.test|false|900|-1|0|0|||2|{factor}\nbob@site.test|false|500|-1|1|1|||2|1000\n"
    assert ("`condor_userprio -setfactor ada@site.test 1000`" in verdict(pool(shares=books)).advice) == told
