from types import SimpleNamespace

import pytest

from condortop.core.diagnose.finding import ERROR, WARNING, Finding
from condortop.core.rows import SlotRow
from condortop.core.summary.failing import failing_places
from condortop.core.summary.urgency import most_urgent_first


@pytest.mark.parametrize(
    ("kind", "severity", "owners", "is_failing"),
    [
        ("job-failed", ERROR, "aaa", False),
        ("job-failed", ERROR, "abc", False),
        ("evicted", WARNING, "aaa", False),
        ("evicted", WARNING, "aab", True),
        ("black-hole", ERROR, "aaa", True),
    ],
)
def test_a_host_fails_only_by_its_own_fault(kind, severity, owners, is_failing):
    runs = [SimpleNamespace(failed=True, label=f"ap1#{n}.0", owner=owner) for n, owner in enumerate(owners)]
    finding = Finding(kind, severity, "", "", host="ep1", jobs=[run.label for run in runs])
    assert (("ep1", "") in failing_places([SlotRow("ep1", "slot1", runs=runs)], [finding])) == is_failing


@pytest.mark.parametrize(("ago", "first"), [(30, "evicted"), (120, "job-failed")])
def test_one_eviction_soon_gives_way_to_a_job_that_is_still_held(ago, first):
    evicted = Finding("evicted", WARNING, "", "", jobs=["ap1#1.0"], time=1000 - ago)
    held = Finding("job-failed", WARNING, "", "", jobs=["ap1#2.0"], time=10)
    run = SimpleNamespace(seen=5)
    jobs = [SimpleNamespace(label=f"ap1#{n}.0", state=state, attempts=[run]) for n, state in ((1, "idle"), (2, "held"))]
    case = SimpleNamespace(jobs=jobs, now=1000, excerpts=(), hosts=[])
    assert most_urgent_first([evicted, held], case)[0].kind == first


def test_a_users_broken_jobs_do_not_clear_a_black_hole():
    runs = [SimpleNamespace(failed=True, label=f"ap1#{n}.0", owner="ada") for n in range(9)]
    hole = Finding("black-hole", ERROR, "", "", host="ep1", jobs=[run.label for run in runs[:3]])
    assert ("ep1", "") in failing_places([SlotRow("ep1", "slot1", runs=runs)], [hole])


@pytest.mark.parametrize(("total", "failed", "marked"), [(6, 3, True), (2, 2, False), (100, 49, False)])
def test_a_host_is_marked_once_three_runs_and_half_of_all_have_failed(total, failed, marked):
    runs = [SimpleNamespace(failed=n < failed, label=f"ap1#{n}.0", owner="ada") for n in range(total)]
    hole = Finding("black-hole", ERROR, "", "", host="ep1", jobs=[run.label for run in runs[:failed]])
    assert bool(failing_places([SlotRow("ep1", "slot1", runs=runs)], [hole])) == marked
