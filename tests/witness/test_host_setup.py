"""What only the host itself can say of how it is set up."""

import pytest

from condortop.check import check
from condortop.remote.probe.site import Machine
from tests.diagnose.helpers import only
from tests.support.logs import write
from tests.support.runs import Logs
from tests.witness.test_what_differs import saved

DENIED = "Error from slot1@ap1: Failed to execute '/scratch/dir_7/run': (errno=13: 'Permission denied')"
HELD = {"status": 5, "HoldReason": DENIED, "HoldReasonCode": 6, "HoldReasonSubCode": 13}
EXITED = {"status": 4, "ExitCode": 126}


def install(ap, **tools):
    for name, script in tools.items():
        write(ap.folder, {f"bin/{name}": f"#!/bin/sh\n{script}\n"})
        (ap.folder / "bin" / name).chmod(0o755)


@pytest.mark.parametrize(
    ("job", "findmnt", "said"),
    [
        (HELD, "echo rw,noexec,relatime", "EXECUTE (/scratch) is mounted noexec on ap1"),
        (HELD, "echo rw,noexec; echo rw,relatime", "is not mounted noexec now"),
        (HELD, "exit 1", "Either EXECUTE"),
        (EXITED, "echo rw,noexec", "EXECUTE (/scratch) is mounted noexec on ap1"),
        (EXITED, "echo rw", "Fix its mode"),
    ],
)
def test_the_machine_is_asked_whether_execute_is_noexec(ap, job, findmnt, said):
    knobs = f"echo LOG = {ap.folder}/ap1; echo EXECUTE = /scratch"
    install(ap, condor_config_val=knobs, findmnt=f'[ "$5" = /scratch ] || exit 1; {findmnt}')
    ap.answer("condor_q", ap.ad("7.0", Cmd="/a/run", LastRemoteHost="slot1@ap1", **job))
    assert said in only(ap.read("7.0").findings, "exec-failed" if job is HELD else "job-failed").advice


def test_an_anonymized_bundle_keeps_a_noexec_mount(ap, tmp_path):
    install(ap, condor_config_val=f"echo LOG = {ap.folder}/ap1; echo EXECUTE = /scratch", findmnt="echo rw,noexec")
    ap.answer("condor_q", ap.ad("7.0", Cmd="/a/run", LastRemoteHost="slot1@ap1", **HELD))
    opened = saved(ap, tmp_path, "7.0", anonymize=True)[1]
    assert "(/scratch) is mounted noexec" in only(opened.findings, "exec-failed").advice


def test_an_anonymized_bundle_keeps_a_configuration_error_without_its_line(ap, tmp_path, monkeypatch):
    survey, error = Machine.survey, {"config_error": 'line 1 of /etc/x is not valid ("zebrafish")'}
    monkeypatch.setattr(Machine, "survey", lambda machine: survey(machine) | error)
    ap.logs.say("ap1/StartLog", 0, "** condor_startd (CONDOR_STARTD) STARTING UP")
    _, opened, text = saved(ap, tmp_path, None, anonymize=True)
    assert "line 1 of /etc/x" in only(opened.findings, "config-error").summary and "zebrafish" not in text


def test_check_begins_with_a_configuration_that_cannot_be_read(ap, capsys):
    write(ap.folder, {"config": "oops\n"})
    complaint = f"Configuration Error Line 1 while reading config source {ap.folder}/config"
    install(ap, condor_config_val=f"echo {complaint} >&2; exit 1")
    session = ap.session()
    try:
        assert not check(session)
    finally:
        session.close()
    first = capsys.readouterr().out.splitlines()[1]
    assert first.startswith("  FIX  HTCondor cannot read its configuration: line 1 of") and "oops" in first


def test_a_live_host_s_unfinished_line_is_no_paste(ap):
    logs = Logs(ap.began)
    logs.say("ap1/ShadowLog", 10, "Initializing a VANILLA shadow for job 8.0")
    logs.say("ap1/ShadowLog", 20, "(8.0) (41): Job 8.0 terminated: exited with status 4")
    write(ap.folder, {path: text.rstrip() for path, text in logs.files.items()})
    assert ap.read("8.0").jobs[0].attempts[0].exit_code is None


@pytest.mark.parametrize(("free", "summaries"), [(0, ["The disk under SPOOL on ap1"]), (9000, ["A disk on ap1"])])
@pytest.mark.parametrize("is_logged", [True, False])
def test_a_full_spool_is_named_whether_or_not_a_log_tells(ap, free, summaries, is_logged):
    """Where HTCondor does not run, the host has no master too, and its last line must not be lost to that."""
    knobs = f"echo LOG = {ap.folder}/ap1; echo SPOOL = /spool"
    install(ap, condor_config_val=knobs, df=f'[ "$2" = /spool ] && echo Filesystem && echo /dev/a 9999 5 {free} 50% /')
    if is_logged:
        ap.logs.say("ap1/SchedLog", 910, "ERROR (28): Failed to write to file (history): No space left on device")
    found = [finding for finding in ap.read().findings if finding.kind == "disk-full"]
    assert [finding.summary.partition(" is full")[0] for finding in found] == summaries * (is_logged or not free)
    assert all(len(finding.evidence) == is_logged for finding in found)
