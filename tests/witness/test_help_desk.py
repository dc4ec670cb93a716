"""Mishaps in which nothing, or the wrong thing, seems to have failed. Each has a look-alike that is none."""

import pytest

from condortop.core.diagnose.rules.job.error_advice import advice_for_error
from condortop.core.diagnose.sentence import Subject, render
from condortop.parsers.tools.classad import Ad
from tests.diagnose.helpers import kinds, only
from tests.support.logs import write


@pytest.mark.parametrize(
    ("source", "fetched", "told"), [("condor_q", None, True), ("condor_q", 9, False), ("condor_history", None, False)]
)
def test_output_waits_in_the_spool_until_it_is_fetched(ap, source, fetched, told):
    ap.answer(source, ap.ad("7.0", 4, ExitCode=0, StageInFinish=ap.began, StageOutFinish=fetched))
    assert ["`condor_transfer_data 7.0`" in each.advice for each in ap.read("7.0").findings] == [True] * told


@pytest.mark.parametrize(
    ("names", "told"),
    [(("out", "out"), True), (("out.0", "out.1"), False), (("/dev/null",) * 2, False), (("$$(Name)",) * 2, False)],
)
def test_jobs_with_one_output_file_overwrite_it(ap, names, told):
    ap.answer("condor_history", "".join(ap.ad(f"7.{n}", 4, ExitCode=0, Out=name) for n, name in enumerate(names)))
    assert kinds(ap.read("7").findings) == ["output-shared"] * told


@pytest.mark.parametrize(("made", "told"), [(1, True), (10, False)])
def test_the_jobs_that_a_factory_has_yet_to_make_are_counted(ap, made, told):
    ap.answer("condor_q", ap.ad("7.0", 2, TotalSubmitProcs=10))
    ap.answer("condor_q-factory", f"10\t{made}\tundefined\t2147483647\t1\n")
    found = [each.summary for each in ap.read("7").findings if each.kind == "factory-limited"]
    assert found == ["Cluster 7 has 10 jobs, of which the schedd has yet to queue 9: `max_idle` is 1."] * told


def test_a_disabled_user_with_no_job_is_told_so(ap):
    write(ap.folder, {"bin/condor_qusers": "#!/bin/sh\nprintf 'ada@site.test\\tfilled the spool\\n'\n"})
    (ap.folder / "bin/condor_qusers").chmod(0o755)
    snapshot = ap.read(user="ada")
    assert "filled the spool" in only(snapshot.findings, "user-disabled").summary and not snapshot.missing
    assert "check the name" in ap.read(user="bob").missing


@pytest.mark.parametrize(("path", "said"), [("/execute/dir_7/scratch/run", "will not help"), ("/a/run", "chmod +x")])
@pytest.mark.parametrize("cmd", ["/a/run", ""])
def test_chmod_is_no_cure_for_an_executable_that_was_transferred(ap, path, said, cmd):
    reason = f"Error from slot1@ep1: Failed to execute '{path}': (errno=13: 'Permission denied')"
    ap.answer("condor_q", ap.ad("7.0", 5, Cmd=cmd, HoldReason=reason, HoldReasonCode=6, HoldReasonSubCode=13))
    assert said in only(ap.read("7.0").findings, "exec-failed").advice


@pytest.mark.parametrize(
    ("inputs", "opened", "said"),
    [
        ("a, data/", "data/in.txt", "without the folder. Write `data`."),
        ("data/in.txt", "./data/in.txt", "arrives as `in.txt` in the job's own folder. Open it there, or set"),
        ("/home/ada/in.txt", "/home/ada/in.txt", "Open it there."),
        ("a/in.txt,b/in.txt", "b/in.txt", "`a/in.txt` and `b/in.txt`, which all arrive as `in.txt` and overwrite"),
        ("data", "data/in.txt", "sends all of `data`"),
        ("data/", "metadata/in.txt", "add it to"),
    ],
)
def test_an_input_that_was_sent_is_not_called_unsent(inputs, opened, said):
    advice = advice_for_error(f"cat: {opened}: No such file or directory", Ad({"TransferInput": f'"{inputs}"'}), "")
    assert said in render(advice, Subject())


ANALYSIS = """The Requirements expression for job 7.000 is

    {0}

The Requirements expression for job 7.000 reduces to these conditions:

[0]           {1}  {0}

007.000:  Run analysis summary ignoring user priority.  Of 1 slots on 1 machines,
      {2} slots are rejected by your job's requirements
      {1} slots reject your job because of their own requirements
      0 slots match and are willing to run your job
"""


def idle_verdict(ap, requirement, fitting, asked, reply):
    ap.answer("condor_q", ap.idle_ad("7.0"))
    ap.answer("condor_q-better-analyze", ANALYSIS.format(requirement, fitting, 1 - fitting))
    ap.behave("condor_status", f"""case "$*" in *'{asked}'*) printf '{reply}'; esac""")
    return only(ap.read("7.0").findings, "never-matched")


@pytest.mark.parametrize(("slots", "told"), [("slot1@ep1", True), ("", False)])
def test_quotes_are_advised_only_if_a_slot_would_then_fit(ap, slots, told):
    finding = idle_verdict(ap, "OpSys == LINUX", 0, 'OpSys == "LINUX"', slots)
    assert ('Write `OpSys == "LINUX"`' in finding.advice) == told


@pytest.mark.parametrize(("name", "told"), [("HEALTHY", True), ("Owner", False)])
def test_the_attribute_that_start_lacks_is_named(ap, name, told):
    finding = idle_verdict(ap, "TARGET.HasFoo", 1, "unresolved(Start) : ", rf"ep1\t{name} is true\t{name}\n")
    assert (f"on ep1, where the slots do not define {name}" in finding.summary) == told


@pytest.mark.parametrize(
    ("attribute", "error", "told"),
    [
        ("Args", "run: error: unrecognized arguments: Nebula'", True),
        ("Args", "KeyError: 'Nebula'", False),
        ("Arguments", "run: error: unrecognized arguments: Nebula'", False),
    ],
)
def test_single_quotes_group_nothing_in_the_old_syntax_of_arguments(ap, attribute, error, told):
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=2, **{attribute: "--title 'Crab Nebula'"}))
    ap.error_file("7.0", error + "\n")
    assert ("in double quotes" in only(ap.read("7.0").findings, "job-failed").advice) == told
    assert all(",Args," in call for call in ap.calls("condor_history-epochs"))  # a run's own ad replaces the job's


@pytest.mark.parametrize(("name", "told"), [("sample_.txt", True), ("sample_7.txt", False), ("__init__.py", False)])
def test_a_missing_input_with_a_gap_in_its_name_points_to_a_macro(ap, name, told):
    reason = (
        "Transfer input files failure at access point ap1 while sending files to execution point slot1@ep1. "
        f"Details: reading from file /a/{name}: (errno 2) No such file or directory"
    )
    ap.answer("condor_q", ap.ad("7.0", 5, HoldReason=reason, HoldReasonCode=13, HoldReasonSubCode=2))
    assert ("$(macro)" in only(ap.read("7.0").findings, "file-transfer-failed").advice) == told


@pytest.mark.parametrize(("warns", "told"), [("false", True), ("True", False)])
def test_a_user_with_no_job_is_told_what_the_schedd_refuses(ap, warns, told):
    knobs = {"NAMES": "Acct", "Acct": "AcctGroup > 0", "Acct_IS_WARNING": warns}
    dump = "".join(f"SUBMIT_REQUIREMENT_{name} = {value}\n" for name, value in knobs.items())
    script = f"#!/bin/sh\ncase $* in *SUBMIT_REQ*) echo '{dump}';; *) exit 1; esac\n"
    write(ap.folder, {"bin/condor_config_val": script})
    (ap.folder / "bin/condor_config_val").chmod(0o755)
    assert ("requires `AcctGroup > 0` (SUBMIT_REQUIREMENT_Acct)" in ap.read(user="ada").missing) == told


@pytest.mark.parametrize(
    ("second", "last_words", "counts"),
    [("/a/fit", "step 9", [2]), ("/a/plot", "step 9", [1, 1]), ("/a/fit", "bye", [1, 1])],
)
def test_two_clusters_of_one_executable_that_end_alike_are_one_finding(ap, second, last_words, counts):
    ap.answer("condor_history", ap.ad("7.0", 4, ExitCode=3, Cmd="/a/fit") + ap.ad("8.0", 4, ExitCode=3, Cmd=second))
    ap.error_file("7.0", "step 5\n")
    ap.error_file("8.0", f"{last_words}\n")
    assert [finding.count for finding in ap.read(user="ada").findings] == counts
