"""Jobs that never got to run their program, and what their ads say of it."""

import pytest

from condortop.core.diagnose.rules.job.error_advice import advice_for_error
from condortop.core.diagnose.rules.job.idle.slots import _less_disk
from condortop.core.diagnose.sentence import Subject, render
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.requirements import as_constraint
from tests.diagnose.helpers import only
from tests.witness.test_help_desk import idle_verdict

NEVER_RAN = dict.fromkeys(("LastRemoteHost", "JobCurrentStartDate", "JobCurrentStartExecutingDate", "NumShadowStarts"))


def summaries(ap):
    return [finding.summary for finding in ap.read("7.0").findings if finding.kind == "waiting"]


def test_a_running_job_without_a_shadow_waits_for_it(ap):
    ap.answer("condor_q", ap.ad("7.0", 2, JobUniverse=5, **NEVER_RAN))
    assert summaries(ap) == ["Job 7.0 waits for the schedd to start its shadow."]


@pytest.mark.parametrize("queued", [True, None])
def test_a_running_job_may_wait_in_the_transfer_queue(ap, queued):
    ad = ap.ad("7.0", 2, JobUniverse=5, RemoteHost="slot1@ep1", TransferringInput=True, TransferQueued=queued)
    ap.answer("condor_q", ad.replace("True", "true"))
    assert summaries(ap) == ["Job 7.0 waits for the schedd to start its input transfer."] * bool(queued)


def test_input_over_the_limit_is_not_called_output(ap):
    reason = "TransferInputSizeMB (21) is greater than MAX_TRANSFER_INPUT_MB (5) at submit time"
    ap.answer("condor_q", ap.ad("7.0", 5, HoldReason=reason, HoldReasonCode=32, TransferInputSizeMB=21, **NEVER_RAN))
    advice = only(ap.read("7.0").findings, "file-transfer-failed").advice
    assert "`max_transfer_input_mb`" in advice and "`condor_qedit 7.0 MaxTransferInputMB 22`" in advice


@pytest.mark.parametrize("sent", [False, None])
def test_a_missing_executable_that_was_not_sent(ap, sent):
    reason = "Error from slot1@ep1: Failed to execute '/opt/blast': (errno=2: 'No such file or directory')"
    ad = ap.ad("7.0", 5, HoldReason=reason, HoldReasonCode=6, TransferExecutable=sent)
    ap.answer("condor_q", ad.replace("False", "false"))
    assert ("transfer_executable" in only(ap.read("7.0").findings, "exec-failed").advice) == (sent is False)


@pytest.mark.parametrize("lacks", [True, False])
def test_start_is_quoted_with_what_the_job_lacks(ap, lacks):
    ap.behave("condor_q", f"""case "$*" in *isUndefined*) echo {"7.0" * lacks}; exit;; esac""")
    finding = idle_verdict(ap, "TARGET.HasFoo", 1, "unresolved(Start) : ", r"ep1\tTARGET.RequestMemroy < 9\t\n")
    assert "START is `TARGET.RequestMemroy < 9` on ep1" in finding.summary
    assert ("the job does not define RequestMemroy" in finding.summary) == lacks


@pytest.mark.parametrize(("asked", "advised"), [(2_000_000_000, "1953125"), (100 << 20, "KILOBYTES")])
def test_a_job_is_not_told_to_ask_for_the_whole_disk(asked, advised):
    assert f"RequestDisk {advised}`" in render(_less_disk(asked, 77_000_000), Subject())


def test_a_slot_fits_only_with_the_disk_that_its_startd_tests():
    analysis = """The Requirements expression for job 7.000 is

    (versionGE(split(TARGET.CondorVersion)[1],"25.12.0") ||
      (TARGET.Disk >= 9))
"""
    assert as_constraint(analysis) == "(((Disk >= 9)))"


@pytest.mark.parametrize(("path", "told"), [("/var/tmp/ref", True), ("/tmp/ref", True), ("/data/tmp/ref", False)])
def test_a_job_has_a_tmp_of_its_own(path, told):
    advice = advice_for_error(f"cat: {path}: No such file or directory", Ad({}), "")
    assert ("MOUNT_UNDER_SCRATCH" in render(advice, Subject())) == told
