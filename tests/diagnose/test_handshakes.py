"""A handshake that broke off is no proof of a bad credential."""

import pytest

from condortop.core.sources.opening import Ssh, open_sources
from tests.support.logs import snapshot_of, write
from tests.support.runs import Logs

CLIENT = "SECMAN: required authentication with negotiator cm.site.test failed, so aborting command RESCHEDULE."
SERVER = "DC_AUTHENTICATE: required authentication of 10.0.0.11 failed: AUTHENTICATE:1002:Failure performing handshake"


@pytest.mark.parametrize(
    ("line", "seconds", "severity"),
    [
        (CLIENT, [0], "info"),
        (SERVER, [0], "info"),
        (CLIENT, [0, 60], "warning"),
        (SERVER + "|AUTHENTICATE:1004:Failed to authenticate using SSL", [0], "warning"),
    ],
)
def test_once_is_a_note(tmp_path, line, seconds, severity):
    logs = Logs()
    for second in seconds:
        logs.say("ap1/SchedLog", second, line)
    write(tmp_path, logs.files)
    (finding,) = snapshot_of(open_sources([str(tmp_path)], Ssh())).findings
    assert (finding.kind, finding.severity) == ("authentication-failed", severity)


def test_a_note_does_not_speak_for_a_refusal(tmp_path):
    logs = Logs()
    logs.say("ap1/SchedLog", 0, CLIENT)
    for second in 0, 60:
        logs.say("ap1/MasterLog", second, CLIENT)
    write(tmp_path, logs.files)
    (finding,) = snapshot_of(open_sources([str(tmp_path)], Ssh())).findings
    assert finding.severity == "warning" and "could not authenticate" in finding.summary
    assert "`condor_ping -name SERVER -type MASTER -verbose WRITE`" in finding.advice
