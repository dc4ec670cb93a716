"""The lines are those of HTCondor 25.14 with SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION off on the node alone."""

import pytest

from tests.support.logs import diagnosed
from tests.support.runs import Logs, sinful


@pytest.mark.parametrize(("tries", "late", "told"), [(2, 0, True), (1, 0, False), (2, 40, False)])
def test_a_startd_that_does_not_know_its_claims_sessions(tmp_path, tries, late, told):
    logs, slot = Logs(), f"slot1@ep1.site.test {sinful('ep1')}"
    for at in range(100, 100 * tries + 1, 100):
        logs.claim(at)
        logs.say("ap1/SchedLog", at, f"Started shadow for job 7.0 on {slot} for ada, (shadow pid = {at})")
        logs.say("ap1/SchedLog", at + 10, f"Shadow pid {at} for job 7.0 exited with status 108")
        session = f"{sinful('ep1')}#1798685947#1, failing; this session was requested by <10.0.0.1:46261>"
        logs.say("ep1/StartLog", at + late, f"DC_AUTHENTICATE: attempt to open invalid session {session}")
    found = diagnosed(tmp_path, logs.files, "7.0").findings
    assert [each.kind for each in found] == ["authentication-failed" if told else "activation-refused"]
    assert ("SEC_ENABLE_MATCH_PASSWORD_AUTHENTICATION" in found[0].advice) == told
