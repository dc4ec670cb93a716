"""Faults whose plainest reading leads to advice that does not cure them."""

import pytest

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.rules.job.error_advice import advice_for_error
from condortop.core.diagnose.sentence import Subject, render
from condortop.core.wording import result
from condortop.parsers.tools.classad import Ad
from tests.diagnose.helpers import (
    EP,
    event,
    findings,
    finished,
    kinds,
    only,
    sched,
    shadow,
    shadow_exit,
    startd,
    starter,
)

LOST = f"60 Can no longer talk to condor_starter {EP}\n60 Trying to reconnect to disconnected job\n"
REJECTED = "68 locateStarter(): Failed to send command (CA_CMD): SECMAN:2004:Server rejected our session id\n"
BACK = "90 Reconnect SUCCESS: connection re-established\n"
RESTART = "63 ** condor_startd (CONDOR_STARTD) STARTING UP\n63 ** PID = 99"
RLIMIT = "1 Setting job's virtual memory rlimit to 104857600 megabytes"


@pytest.mark.parametrize(
    ("lines", "is_lost"), [(LOST + REJECTED, True), (LOST, False), (LOST + REJECTED + BACK, False)]
)
def test_a_run_whose_claim_the_startd_has_forgotten_is_lost(tmp_path, lines, is_lost):
    found = findings(tmp_path, "1.0", sched=sched(), shadow=shadow(lines))
    assert kinds(found) == ["reconnect-job-not-found" if is_lost else "disconnected"]
    assert ("once its lease ends" in found[0].advice) == is_lost


@pytest.mark.parametrize(("lines", "went_on"), [(LOST, False), (LOST + BACK, True)])
def test_a_run_that_lost_touch_as_its_startd_died_did_not_go_on(tmp_path, lines, went_on):
    logs = {
        "sched": sched(),
        "shadow": shadow(lines),
        "startd": startd(f"59 slot1: Changing activity: Busy -> Busy\n{RESTART}"),
    }
    assert ("The run went on" in only(findings(tmp_path / "job", "1.0", **logs), "daemon-crash").summary) == went_on
    assert ("none ended early" in only(findings(tmp_path / "pool", **logs), "daemon-crash").advice) == went_on


@pytest.mark.parametrize(("line", "told"), [(RLIMIT, True), ("", False)])
def test_a_failure_under_the_machine_s_rlimit_names_it(tmp_path, line, told):
    ran = starter(f"{line}\n60 Process exited, pid=81, status=1")
    finding = only(findings(tmp_path, "1.0", shadow=finished(status=1), startd=startd(), starter=ran), "job-failed")
    assert ("STARTER_RLIMIT_AS on ep1 allowed each process 100M" in finding.advice) == told


@pytest.mark.parametrize(
    ("error", "said"),
    [
        ("run.sh: 2: sort: not found", "PATH most likely lacks /usr/bin"),
        ("run.sh: line 2: ls: command not found", "PATH most likely lacks /usr/bin"),
        ("run.sh: line 2: samtools: command not found", "or not on the job's PATH"),
        ("wrapper: line 6: run.sh: cannot execute: required file not found", "its interpreter is not"),
        ("bash: ./run.sh: /opt/python: bad interpreter: No such file or directory", "its #! line"),
        ("bash: ./run.sh: /bin/bash^M: bad interpreter: No such file or directory", "script has Windows line ends"),
        (r"/usr/bin/env: 'python3\r': No such file or directory", "script has Windows line ends"),
        (r"run.sh: line 2: $'\r': command not found", "script has Windows line ends"),
    ],
)
def test_a_program_that_was_not_found_may_be_on_the_machine(error, said):
    assert said in render(advice_for_error(error, Ad({}), ""), Subject())


@pytest.mark.parametrize(("policy", "value"), [("OnExitHold", "false"), ("PeriodicHold", "EXPRESSION")])
def test_a_job_s_own_hold_policy_is_edited_before_the_release(tmp_path, policy, value):
    held = f"Job was held.\nThe job attribute {policy} expression 'true' evaluated to TRUE\nCode 3 Subcode 0"
    events = event(1, 10, "Job executing on host: <192.0.2.2:9618?alias=ep1>") + event(12, 20, held)
    advice = only(findings(tmp_path, "1.0", events=events), "held").advice
    assert f"`condor_qedit 1.0 {policy} {value}`" in advice.partition("condor_release")[0]


@pytest.mark.parametrize(("status", "told"), [(1, True), (2, False), (0, False)])
def test_a_status_that_the_submit_file_calls_success_says_so(status, told):
    assert ("success_exit_code" in result(Attempt(exit_code=status, success_code=1))) == told


@pytest.mark.parametrize(
    ("error", "was_sent"),
    [
        ("sort: cannot read: data/in4.txt: No such file or directory", True),
        ("FileNotFoundError: [Errno 2] No such file or directory: './data/in4.txt'", True),
        ("data/run.sh: line 3: in4.txt: No such file or directory", False),
        ("cat: other/in4.txt: No such file or directory", False),
    ],
)
def test_a_file_that_a_sent_folder_lacks_is_not_to_be_added_to_the_inputs(error, was_sent):
    advice = render(advice_for_error(error, Ad({"TransferInput": '"a.txt, data"'}), ""), Subject())
    assert ("`data/in4.txt` was missing on the access point" in advice) == was_sent != ("add it to" in advice)


def test_a_slot_that_its_last_starter_still_holds_is_no_fault_of_start(tmp_path):
    busy = (
        "0 slot1: Got activate_claim request from shadow (192.0.2.1)\n"
        "0 slot1: Got activate claim while starter is still alive."
    )
    refused = shadow("0 Job 1.0 is being evicted from slot1@ep1" + shadow_exit(0, 108), answer="REFUSED")
    advice = only(findings(tmp_path, "1.0", shadow=refused, startd=busy), "activation-refused").advice
    assert "once that starter exits" in advice and "START" not in advice
