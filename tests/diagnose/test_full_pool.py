"""The negotiator's rejections in a pool with no free slot."""

from types import SimpleNamespace

import pytest

from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.rules.job.matching import REJECTED, in_a_full_pool
from condortop.core.evidence.collector import Census, SlotAd


def slot(state, cpus):
    return SlotAd("ep1", "slot1", state, "Idle", 0, "", "", False, 0, False, "", None, "", "", cpus=cpus)


@pytest.mark.parametrize(
    ("free_cores", "reason", "severity"),
    [(0, "no match found", "info"), (1, "no match found", "warning"), (0, "concurrency limit db reached", "warning")],
)
def test_a_long_wait_is_no_warning_while_no_slot_is_free(free_cores, reason, severity):
    case = SimpleNamespace(census=Census("", 0, [slot("Claimed", 1), slot("Unclaimed", free_cores)]))
    (cause,) = in_a_full_pool([Cause("never-matched", REJECTED, "", [{"reason": reason}])], case)
    assert cause.severity == severity and ("the pool is full" in cause.detail) == (severity == "info")
