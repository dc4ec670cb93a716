from types import SimpleNamespace

import pytest

from condortop.core.evidence.collector import slot_ads
from condortop.core.fetch.queries.user_counts import ask_for_counts
from condortop.core.queries.idle import Share
from condortop.core.queries.reply import Answered
from condortop.core.queries.users import OWNERS, SUBMITTERS, Queued
from condortop.core.summary.users import user_rows
from tests.diagnose.helpers import finished, log
from tests.support.logs import read

MB = 1 << 20


def slot(cpus, used, dynamic="true", group="undefined", activity="Busy"):
    cells = ["slot1_1@ep1", "ep1", "Claimed", activity, "1", "ap1#1.0#1", "ada@site", dynamic, *["undefined"] * 7]
    return slot_ads("\t".join([*cells, group, str(cpus), "1000", str(used), "100"]))[0]


def test_use_is_set_against_the_request_only_where_the_slot_tells_it():
    slots = [slot(4, 0.5), slot(8, 1, dynamic="undefined"), slot(2, 0, activity="Idle"), slot(1, "undefined")]
    (ada,) = user_rows([], slots, [], [])
    assert (ada.slots, ada.cores, ada.cores_used, ada.cores_requested) == (4, 15, 0.5, 4)
    assert (ada.memory_used, ada.memory_requested) == (200 * MB, 2000 * MB)


def test_a_submitter_in_a_group_is_its_user():
    shares = [Share("physics", True, 1, None, 0, None, 0), Share("physics.bob@site", False, 500, None, 0, None, 0)]
    queued = [Queued("physics.bob@site", "ap1", 0, 3, 1), Queued("bob@site", "", 0, 2, 0)]
    (bob,) = user_rows([], None, queued, shares)
    assert (bob.name, bob.idle, bob.held, bob.priority, bob.slots) == ("bob", 5, 1, 500, None)


def test_only_failed_runs_are_lost_and_what_no_queue_told_is_unknown(tmp_path):
    shadows = log(finished("1.0", 1, seconds=90), finished("2.0", 0, at=100, pid=411))
    jobs = read(tmp_path, {"ap1/ShadowLog": shadows}).jobs
    for job in jobs:
        job.owner = "ada@site"
    (ada,) = user_rows(jobs, None, None, [])
    assert (ada.lost_seconds, ada.idle, ada.held, ada.cores) == (90, None, None, None)


@pytest.mark.parametrize(
    ("own", "advertised", "idle"),
    [
        ({"ap1": 1, "ap2": 2}, None, [1, 2]),
        ({"ap1": 1}, {"ap1": 9, "ap2": 2}, [1, 2]),
        ({"ap1": 1}, {"ap1": 9}, None),
        ({"ap1": 1}, None, None),
    ],
)
def test_counts_need_a_word_of_every_schedd(own, advertised, idle):
    replies = {OWNERS.of(host=name, listed=False): [Queued("ada", "", 0, n, 0)] for name, n in own.items()}
    if advertised:
        replies[SUBMITTERS.of(listed=False)] = [Queued("ada", name, 0, n, 0) for name, n in advertised.items()]
    runner = SimpleNamespace(ask=lambda question: Answered(replies[question], 0) if question in replies else None)
    rows = ask_for_counts(runner.ask, ["ap1", "ap2"], str)
    assert (rows and [row.idle for row in rows]) == idle
