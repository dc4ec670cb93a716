"""A running job that takes more than its slot has."""

import pytest

from tests.running.conftest import changes


@pytest.mark.parametrize(
    ("second", "cores", "due"), [(20, 4, []), (120, 1.4, []), (120, 4, ["info"]), (600, 4, ["warning"])]
)
def test_cores(slot, second, cores, due):
    slot.report(second)
    slot.ps(second, cores * second, "R")
    found = slot.findings(second)
    assert [finding.severity for finding in found] == due
    assert all("4.0 cores on a slot with 1 core" in f.summary and "`request_cpus = 4`" in f.advice for f in found)


def test_many_busy_processes_count_where_a_crowded_machine_gives_them_one_core(slot):
    slot.report(120)
    slot.ps(118, 100, "RRRS")
    assert slot.findings(118) == []
    slot.ps(120, 102, "RRRR")
    assert "4 busy processes on a slot with 1 core" in slot.finding(120).summary


def test_a_use_that_wavers_at_the_limit_does_not_blink(slot):
    shown = []
    for second, millicores in enumerate([1400, 1550, 1400, 1550, 1300, 1000, 1400], 100):
        slot.report(second, millicores=millicores)
        shown.append(bool(slot.findings(second)))
    assert shown == [False, True, True, True, True, False, False]


def test_processes_that_come_and_go_do_not_blink(slot):
    slot.report(100)
    shown = []
    for second, count in enumerate([50, 51, 3, 60, 3], 100):
        slot.ps(second, second, "S" * count)
        shown.append(bool(slot.findings(second)))
    assert not shown[0] and changes(shown) == 1
    assert "60 processes on a slot with 1 core" in slot.finding(104).summary


@pytest.mark.parametrize(
    ("use", "severity", "words"),
    [
        ({"memory_used": 450}, "info", "close to its memory limit on slot1@ep1: it has used 450M of its slot's 500M"),
        ({"memory_used": 501}, "warning", "over its memory limit"),
        ({"disk_used": 460 << 10}, "info", "close to its disk limit on slot1@ep1: it has used 460M"),
    ],
)
def test_memory_and_disk(slot, use, severity, words):
    slot.report(100, **use)
    finding = slot.finding(100)
    assert finding.severity == severity and words in finding.summary


def test_a_job_with_room_to_spare_is_left_alone(slot):
    slot.report(100, memory_used=449, disk_used=449 << 10)
    assert slot.findings(100) == []


def test_only_the_policy_that_tests_the_resource_is_quoted(slot):
    slot.policy = {"WANT_HOLD": "DiskUsage > Disk", "PREEMPT": "MemoryUsage > Memory"}
    slot.report(100, memory_used=480)
    assert slot.finding(100).summary.endswith("500M; PREEMPT is `MemoryUsage > Memory`.")
