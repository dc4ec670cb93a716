"""The runner, on hosts whose every reply is given by the test."""

import random
import time
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest

from condortop.core.correlate.job import Job
from condortop.core.correlate.model import Model
from condortop.core.fetch.queries.ad_search import AdSearch, JobQuery
from condortop.core.fetch.queries.intake import Intake
from condortop.core.fetch.queries.queue_status import QueueStatus
from condortop.core.host import OK, Host
from condortop.core.queries.query import PACE, Query
from condortop.core.queries.replies import Replies
from condortop.core.queries.reply import Answered, CutShort, NotAsked, Refused, TimedOut
from condortop.core.queries.schedd import MOST_ADS, in_ranges
from condortop.core.sources import runner as runner_module
from condortop.core.sources.runner import REST, Runner

WORDS = Query(what="words", command=("condor_q",), parse=str.split, daemon="schedd", pace=PACE, most=3)
OUTCOMES = [
    ({"output": "a b"}, Answered(["a", "b"], "ap1"), None),
    ({"output": "a b c"}, CutShort(["a", "b", "c"], "only the first 3 were read"), ""),
    ({"error": "denied"}, Refused("denied"), "schedd"),
    ({"error": "slow", "timed_out": True}, TimedOut("slow"), "schedd"),
    ({"error": "not on the PATH", "not_run": True}, NotAsked("not on the PATH"), ""),
]


class FakeClient:
    def __init__(self, name="ap1", collector="cm"):
        self.asked = []
        self.host = Host(name, live=True, status=OK, facts={"knobs": {"COLLECTOR_HOST": collector}, "tools": True})

    def request(self, op, handler, argv, **limits):
        self.asked.append((argv, handler))

    def reply(self, **frame):
        argv, handler = self.asked.pop(0)
        handler({"type": "done", **frame}, b"")
        return argv


def runner_of(*clients):
    return Runner(
        SimpleNamespace(clients={client.host.name: client for client in clients}, collector=None), Replies(), True
    )


def queue_of(runner):
    return QueueStatus(runner, Intake(Model({}), print), "ap1")


def row(*cells):
    return "\t".join(map(str, cells)) + "\tundefined" * 7 + "\n"


def ask(runner, *questions):
    for question in questions:
        runner.ask(question)
    runner.send()


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now, time=time.time)
    monkeypatch.setattr(runner_module, "time", clock)
    return clock


@pytest.mark.parametrize(("frame", "reply", "silent"), OUTCOMES)
def test_each_outcome_is_its_own_reply_and_all_but_an_answer_are_listed(frame, reply, silent):
    runner, question = runner_of(client := FakeClient()), WORDS.of(host="ap1")
    ask(runner, question)
    assert isinstance(runner.ask(question), NotAsked) and runner.pending and len(client.asked) == 1
    client.reply(**frame)
    assert runner.ask(question) == reply and not runner.pending
    listed = [(each.what, each.host, each.why, each.silent) for each in runner.replies.unchecked]
    assert listed == ([] if silent is None else [("words", "ap1", reply.why, silent)])


@pytest.mark.parametrize(("frame", "reply", "silent"), OUTCOMES[:4])
def test_a_reply_is_restored_as_it_was_saved(frame, reply, silent):
    runner, question = runner_of(client := FakeClient()), WORDS.of("x", host="ap1")
    ask(runner, question)
    client.reply(**frame)
    runner.replies.of_rules, restored = [question], Replies()
    restored.restore(runner.replies.to_save())
    assert restored.to(question) == reply and restored.unchecked == runner.replies.unchecked
    assert isinstance(restored.to(WORDS.of("y", host="ap1")), NotAsked)


def test_a_slow_daemon_is_left_alone_for_longer_after_each_failure(clock):
    runner, question = runner_of(client := FakeClient()), WORDS.of(host="ap1")
    for took, frame, rest in (2, OUTCOMES[3][0], 2 * REST), (2, OUTCOMES[3][0], 4 * REST), (0, {}, PACE):
        ask(runner, question)
        clock.now += took
        client.reply(**frame)
        clock.now += rest - 1
        assert not runner.is_due(question)
        clock.now += 1
    assert runner.is_due(question) and not runner.replies.unchecked


@pytest.mark.parametrize(
    ("command", "slots", "pace", "rest"),
    [
        ("condor_status", 100, 30, 30),
        ("condor_status", 20_000, 30, 60),
        ("condor_status", 500_000, 30, 300),
        ("condor_status", 20_000, 600, 600),
        ("condor_config_val -startd -name", 20_000, 30, 60),
        ("condor_q", 20_000, 30, 30),
    ],
)
def test_only_a_big_collector_is_asked_less_often(clock, command, slots, pace, rest):
    query = replace(WORDS, command=tuple(command.split()), pace=pace)
    runner, question = runner_of(client := FakeClient()), query.of(host="ap1")
    runner.slots = slots
    ask(runner, question)
    client.reply()
    clock.now += rest - 1
    assert not runner.is_due(question)
    clock.now += 1
    assert runner.is_due(question)


def test_batches_go_one_after_another_and_stop_at_a_timeout():
    runner, query = runner_of(client := FakeClient()), replace(WORDS, batch=2)
    questions = [query.of(word, host="ap1") for word in "abcde"]
    ask(runner, *questions)
    assert len(client.asked) == 1 and client.reply() == ["condor_q", "a", "b"]
    assert client.reply(error="slow", timed_out=True) == ["condor_q", "c", "d"] and not client.asked
    assert [type(runner.ask(each)) for each in questions] == [Answered, Answered, TimedOut, TimedOut, NotAsked]


def test_a_failure_is_no_longer_listed_once_nobody_asks():
    runner, question = runner_of(client := FakeClient()), WORDS.of(host="ap1")
    runner.keep_only("rules", [question])
    ask(runner, question)
    client.reply(error="denied")
    assert runner.replies.unchecked
    runner.keep_only("rules", [])
    assert not runner.replies.unchecked


def test_a_host_with_an_odd_collector_does_not_speak_for_the_pool():
    runner = runner_of(odd := FakeClient("a", "typo"), first := FakeClient("b"), second := FakeClient("c"))
    ask(runner, WORDS.of())
    first.reply(error="condor_status is not on the PATH", not_run=True)
    second.reply()
    assert runner.ask(WORDS.of()) == Answered([], "c") and not odd.asked


def test_the_queue_corrects_what_no_log_tells():
    runner = runner_of(client := FakeClient())
    queue = queue_of(runner)
    states = ["held", "held", "idle", "idle", "held", "running", "completed"]
    jobs = [Job("ap1", f"7.{proc}", state=state, last=100) for proc, state in enumerate(states)]
    queue.ask_about(jobs)
    runner.send()
    assert [queue.corrected(job).state for job in jobs] == states
    constraint = "(ClusterId >= 7 && ClusterId <= 7) && (ProcId >= 0 && ProcId <= 5)"
    assert constraint in client.reply(output=row(7, 1, 5) + row(7, 3, 5) + row(7, 4, 1))
    corrected = ["removed", "held", "removed", "held", "idle", "unknown", "completed"]
    assert [queue.corrected(job).state for job in jobs] == corrected
    held_since = Job("ap1", "7.9", state="held", last=time.time() + 1)
    assert queue.corrected(held_since) is held_since
    not_asked_about = Job("ap1", "7.8", state="held", last=100)
    assert queue.corrected(not_asked_about) is not_asked_about


@pytest.mark.parametrize("frame", [{"error": "slow", "timed_out": True}, {"output": row(6, 0, 5) * MOST_ADS}])
def test_only_a_whole_reply_removes_a_job(frame):
    runner = runner_of(client := FakeClient())
    queue, job = queue_of(runner), Job("ap1", "7.0", state="held")
    queue.ask_about([job])
    runner.send()
    client.reply(**frame)
    assert queue.corrected(job) is job


def test_the_totals_are_asked_for_again_at_the_pace(clock):
    runner = runner_of(client := FakeClient())
    queue = queue_of(runner)
    for clock.now, held in (0, 4), (PACE, 1):
        queue.ask_for_totals()
        runner.send()
        client.reply(output=f"Total for query: 1 idle\nTotal for all users: 2 idle, 3 running, {held} held")
        assert queue.counts(Counter(), True) == Counter(running=3, idle=2, held=held)
        clock.now += PACE - 1
        queue.ask_for_totals()
        assert not runner.pending


@pytest.mark.parametrize("seed", range(20))
def test_a_few_ranges_hold_every_cluster(seed):
    rng = random.Random(seed)
    numbers = rng.sample(range(1, 60), rng.randint(1, 30))
    ranges = [[int(word) for word in each.split()[2::4]] for each in in_ranges("C", numbers).split(" || ")]
    assert len(ranges) <= 4 and {end for ends in ranges for end in ends} <= set(numbers)
    assert all(any(first <= number <= last for first, last in ranges) for number in numbers)


def test_a_dagman_job_runs_if_the_queue_says_so():
    runner = runner_of(client := FakeClient())
    queue, job = queue_of(runner), Job("ap1", "7.0", state="unknown")
    queue.ask_about([job])
    runner.send()
    client.reply(output=row(7, 0, 2))
    assert queue.corrected(job).state == "running"


def test_a_screen_does_not_wait_while_a_slow_history_rests(clock):
    runner = runner_of(client := FakeClient())
    search = AdSearch(JobQuery(constraint="true", schedd="ap1"), runner, Intake(Model({}), print), follow=True)

    def answered_after(seconds):
        search.step(has_all_logs=True)
        runner.send()
        clock.now += seconds
        return client.reply(output="")[0]

    assert answered_after(0) == "condor_q" and search.pending
    assert answered_after(5) == "condor_history"
    search.stir()
    assert answered_after(0) == "condor_q" and not search.has_ended and not search.pending
