"""What a full disk leaves in a log."""

import pytest

from tests.diagnose.helpers import findings, log, shadow, stamp
from tests.support.logs import read

ENDS = log(shadow("60 Job 1.0 terminated: exited with status")).rstrip() + " "


def status_and_notes(folder, text, **others):
    snapshot = read(folder, {"ap1/ShadowLog": text, **others}, "1.0")
    return snapshot.jobs[0].attempts[0].exit_code, any("all its digits" in note for note in snapshot.notes)


@pytest.mark.parametrize(("end", "is_assumed"), [("4", True), ("4\n", False), ("0", False), ("44", False)])
def test_the_status_of_a_paste_needs_no_line_break_after_it(tmp_path, end, is_assumed):
    assert status_and_notes(tmp_path, ENDS + end) == (int(end), is_assumed)


def test_a_status_that_the_starter_confirms_is_not_assumed(tmp_path):
    lines = "0 ** PID = 77\n1 Starting a VANILLA universe job with ID: 1.0\n1 Create_Process succeeded, pid=81"
    starter = {"ep1/StarterLog.slot1": log(lines, "60 Process exited, pid=81, status=4")}
    assert status_and_notes(tmp_path, ENDS + "4", **starter) == (4, False)


@pytest.mark.parametrize(("end", "code"), [("4", None), ("13", None), ("44", 44), ("137", 137)])
def test_a_status_at_the_end_of_a_disk_block_counts_only_if_it_cannot_be_longer(tmp_path, end, code):
    text = (ENDS + end).rjust(4096, "\n")
    assert status_and_notes(tmp_path, text) == (code, False)
    assert read(tmp_path, {}, "1.0").jobs[0].attempts[0].outcome == "exited"


@pytest.mark.parametrize("later", [70, 5000, 3 * 86400])
@pytest.mark.parametrize(("end", "code"), [("4", None), ("44", 44)])
def test_a_record_that_runs_on_from_a_status_is_its_own(tmp_path, later, end, code):
    text = f"{ENDS}{end}{stamp(later)} Initializing a VANILLA shadow for job 2.0\n"
    assert status_and_notes(tmp_path, text) == (code, False)
    assert read(tmp_path, {}, "2.0").jobs


@pytest.mark.parametrize(("pid", "count"), [(12, 1), (13, 0)])
def test_a_job_whose_input_did_not_fit_in_spool(tmp_path, pid, count):
    lines = f"""
        5 (pid:{pid}) ReliSock::get_file: write() returned -1: No space left on device (errno=28)
        5 (pid:12) (cid:33) generalJobFilesWorkerThread(): failed to transfer files for job 3.0"""
    said = [finding.summary for finding in findings(tmp_path, "3.0", sched=lines) if finding.jobs]
    assert said == ["Job 3.0 was not submitted, as its input did not fit in SPOOL on ap1."] * count
