"""A run whose shadow and starter are still apart."""

import pytest

from condortop.core.host import FAILED


@pytest.mark.parametrize("is_unreachable", [True, False], ids=["no route", "login refused"])
def test_a_machine_that_cannot_be_reached_either_is_named(slot, is_unreachable):
    slot.say("shadow", 20, "Can no longer talk to condor_starter <10.0.0.9:9618>")
    assert slot.finding(30).advice.startswith("Check that both machines are up")
    host = slot._view.hosts["ep1"]
    host.status, host.is_unreachable = FAILED, is_unreachable
    finding = slot.finding(30)
    assert ("cannot reach ep1 either" in finding.summary) == is_unreachable
    assert ("firewall" in finding.advice) != is_unreachable
