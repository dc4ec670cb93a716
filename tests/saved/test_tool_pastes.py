"""What HTCondor's tools print gives the same answer however it was pasted. data/ is the output of 25.14."""

import html
import re
import shutil
import textwrap
from email.message import EmailMessage
from pathlib import Path

import pytest

from condortop.core.export.report import job_row
from tests.bundle.helpers import Saved
from tests.dag.helpers import DATA as DAGS
from tests.dag.helpers import DagmanLog, opened, states, summaries
from tests.saved.helpers import refusal

DATA = Path(__file__).with_name("data")
MEMORY = (
    "Error from slot1_4@ep7.pool.example: Job has gone over cgroup memory limit of 2048 megabytes. "
    "Last measured usage: 2041 megabytes.  Consider resubmitting with a higher request_memory."
)
POLICY = (
    "The system macro SYSTEM_PERIODIC_REMOVE expression '(JobStatus == 5 && time() - QDate > 86400)' evaluated to TRUE"
)
MISSING = (
    "Error from slot2@ep1.pool.example: Failed to execute '/home/astro/fit.sh' with arguments 1 2: "
    "(errno=2: 'No such file or directory')"
)
OLD_TABLE = f"""-- Submitter: ap1.pool.example : <10.77.0.11:9618> : ap1.pool.example
 ID      OWNER           HELD_SINCE HOLD_REASON
  41.0   astro           3/4  09:15 {MISSING}
  42.7   bio            11/14 23:01 {MEMORY}

2 jobs; 0 completed, 0 removed, 0 idle, 0 running, 2 held, 0 suspended
"""
SUMMARY_OF_8 = """---
052.000:  Run analysis summary.  Of 40 machines,
     40 are rejected by your job's requirements
      0 reject your job because of their own requirements
      0 match and are already running your jobs
      0 match but are serving other users
      0 are available to run your job
\tNo successful match recorded.
\tLast failed match: Tue Mar  4 09:15:00 2014
\tReason for last match failure: no match found
"""
SUGGESTIONS_OF_8 = """
The Requirements expression for your job is:

    ( TARGET.Arch == "INTEL" ) && ( TARGET.OpSys == "LINUX" )

Suggestions:

    Condition                         Machines Matched    Suggestion
    ---------                         ----------------    ----------
1   ( TARGET.Arch == "INTEL" )        0                   MODIFY TO "X86_64"
2   ( ( TARGET.HasFileTransfer ) || ( TARGET.FileSystemDomain == "ap1" ) )
                                      40
"""
TABLE_ALONE = """The Requirements expression for job 61.002 reduces to these conditions:

         Slots
Step    Matched  Condition
-----  --------  ---------
[0]         310  TARGET.Arch == "X86_64"
[4]           {}  TARGET.HasSingularity && stringListMember("physics.example.org",TARGET.Repositories)
"""
DAGMAN = (DAGS / "25/dag-tolerant-failed/run.dag.dagman.out").read_text()

PASTES = {
    "hold table": (
        (DATA / "hold-table.txt").read_text(),
        [
            ("file-transfer-failed", "2 jobs: /home/astro/p/absent.dat: No such file"),
            ("held", "33.0 went on hold with hold code 3"),
            ("held", "34.0 went on hold with hold code 15"),
            ("held", "27.0 was put on hold by astro"),
        ],
    ),
    "old hold table": (OLD_TABLE, [("memory-limit", "42.7"), ("exec-failed", "/home/astro/fit.sh")]),
    "analyses": (
        (DATA / "better-analyze.txt").read_text(),
        [("held", "PeriodicHold"), ("never-matched", "request_memory is 900,000 MB"), ("never-matched", "Ver == 6`")],
    ),
    "analysis of 8.0": (SUMMARY_OF_8 + SUGGESTIONS_OF_8, [("never-matched", 'TARGET.Arch == "INTEL"')]),
    "summary alone": (SUMMARY_OF_8, [("never-matched", "turn down all 40 slots")]),
    "table alone": (TABLE_ALONE.format(0), [("never-matched", "TARGET.Repositories)`")]),
    "table that tells nothing": (TABLE_ALONE.format(9), [("waiting", "61.2 is idle is not known")]),
    "analysis of a grid job": (
        "WARNING: Analysis is only meaningful for Grid universe jobs using matchmaking.\n\n".join(
            [TABLE_ALONE.format(0) + "\n", SUMMARY_OF_8.replace("052.000", "061.002")]
        ),
        [("waiting", "does not show why job 61.2 is idle")],
    ),
    "a kind of GPU": (
        "Job 61.002 defines the following attributes:\n\n    GPUsMinCapability = 9.5\n    RequestGPUs = 1\n\n"
        + TABLE_ALONE.partition("[4]")[0]
        + "[4]           0  countMatches(MY.RequireGPUs,TARGET.AvailableGPUs) >= RequestGPUs\n",
        [("never-matched", "request_gpus = 1, gpus_minimum_capability = 9.5")],
    ),
    "counted reasons": (
        f"     12 {MEMORY}\n      3 {MISSING}\n",
        [("memory-limit", "2048"), ("exec-failed", "fit.sh")],
    ),
    "bare reason": (MEMORY + "\n", [("memory-limit", "on slot1_4@ep7")]),
    "reason in prose": (f'My job stops with "{MISSING}" and I am lost.\n', [("exec-failed", "/home/astro/fit.sh")]),
    "a site's reason": (
        'HoldReason = "Runs of over 2 days need +LongJob"\nHoldReasonCode = 26\n',
        [("held", "code 26 (the access point's hold policy): Runs of over 2 days need +LongJob")],
    ),
    "removal": (POLICY + "\n", [("removed", "QDate > 86400)' evaluated to TRUE")]),
    "autoformat": (
        f"$ condor_q -af:j HoldReason\n7.1 {MEMORY}\n8.0 {MISSING}\n",
        [("memory-limit", "7.1"), ("exec-failed", "8.0")],
    ),
    "asked by id": (f"$ condor_history 9.3 -af RemoveReason\n{POLICY}\n", [("removed", "Job 9.3 was removed")]),
    "notification": (
        "Condor job 15.0\n\t/home/astro/fit.sh 1 2\nis being put on hold.\n\nPlease write to the help desk\n",
        [("held", "Job 15.0 went on hold: Please write to the help desk")],
    ),
    "whole ad": (f'ClusterId = 5\nHoldReason = "{MEMORY}"\nJobStatus = 5\nProcId = 1\n', [("memory-limit", "5.1")]),
    "dagman.out": (DAGMAN, [("dag-failed", "Node p failed. Its POST script `exit.sh 2` exited with status 2")]),
    "end of dagman.out": (DAGMAN[DAGMAN.index("Running POST") - 18 :], [("dag-failed", "the job had succeeded")]),
}


def each(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def in_a_mail(text):
    message = EmailMessage()
    message.set_content(f"Hello,\n\n{text}\nThanks,\nAlice\n", cte="quoted-printable")
    return message.as_string()


wrapped = each(lambda line: textwrap.fill(line, 72, break_long_words=False, break_on_hyphens=False))
quoted = each(lambda line: f"> {line}")
FORMS = {
    "quoted": quoted,
    "indented": each(lambda line: f"    {line}"),
    "fenced": lambda text: f"I get this:\n```\n{text}```\nWhat now?\n",
    "wrapped": wrapped,
    "wrapped and quoted": lambda text: quoted(wrapped(text)),
    "cut by a terminal": each(lambda line: "\n".join(line[n : n + 80] for n in range(0, len(line), 80))),
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "mail": in_a_mail,
    "quoted again in a reply": lambda text: f"{text}\nOn Monday, Alice wrote:\n\n{quoted(text)}",
    "web page": lambda text: f"<html><p>{html.escape(re.sub(' +', ' ', text)).replace(chr(10), '<br>')}</p></html>",
}


def answer(folder, text, name="ticket.txt"):
    (folder / name).write_bytes(text.encode())
    return sorted((each.kind, " ".join(each.summary.split())) for each in opened(folder / name).findings)


@pytest.mark.parametrize("paste", PASTES)
def test_a_paste_names_its_cause_in_every_form(tmp_path, paste):
    text, expected = PASTES[paste]
    plain = answer(tmp_path, text)
    assert len(plain) == len(expected), plain
    assert [due for due in expected if not any(due[0] == kind and due[1] in said for kind, said in plain)] == [], plain
    answers = {form: answer(tmp_path, change(text)) for form, change in FORMS.items()}
    assert {form: said for form, said in answers.items() if said != plain} == {}


@pytest.mark.parametrize(
    ("reason", "advice"),
    [
        ("The job exceeded allowed execute duration of 20:00:00", "`allowed_execute_duration`"),
        ("Cannot access initial working directory /home/astro/x: No such file or directory", "`initialdir`"),
        ("Failed to initialize user log to /home/astro/log/x.log", "folder must exist"),
        ("Error from slot1@ep1: disk usage exceeded request_disk", "`request_disk`"),
        ("Error running docker job: exec: 'fit': executable file not found in $PATH", "The image lacks that program"),
    ],
)
def test_a_reason_without_its_code_gets_its_own_advice(tmp_path, reason, advice):
    (tmp_path / "a").write_text(reason)
    assert advice in opened(tmp_path / "a").findings[0].advice


def test_several_together_in_one_file_or_a_folder(tmp_path):
    names = ["old hold table", "analysis of 8.0", "removal"]
    alone = sorted(finding for name in names for finding in answer(tmp_path, PASTES[name][0], name))
    assert sorted((each.kind, " ".join(each.summary.split())) for each in opened(tmp_path).findings) == alone
    assert answer(tmp_path, "\nAnd also:\n\n".join(PASTES[name][0] for name in names)) == alone


def test_a_quoted_dagman_out_may_keep_its_name(tmp_path):
    assert answer(tmp_path, quoted(DAGMAN), "run.dag.dagman.out") == answer(tmp_path, DAGMAN, "notes")


def test_in_a_dags_folder_a_quoted_log_is_read_and_a_readme_is_not(tmp_path):
    shutil.copytree(DAGS / "25/dag-nested", tmp_path, dirs_exist_ok=True)
    plain, log = summaries(opened(tmp_path)), tmp_path / "run.dag.dagman.out"
    log.write_text(quoted(log.read_text()))
    (tmp_path / "README.md").write_text(f"If you see this, ask for more:\n\n{MEMORY}\n")
    assert summaries(opened(tmp_path)) == plain


def test_a_reason_that_a_pasted_log_has_too_is_told_once(tmp_path):
    held = f"012 (003.000.000) 2026-03-04 09:15:00 Job was held.\n\t{MEMORY}\n\tCode 34 Subcode 102\n...\n"
    assert [kind for kind, _ in answer(tmp_path, f"It says: {MEMORY}\n\n{held}")] == ["memory-limit"]


def test_an_analysis_alone_does_not_show_that_nothing_is_wrong(tmp_path):
    (tmp_path / "a").write_text(SUMMARY_OF_8.replace("40 are rej", "0 are rej").replace(" 0 are av", "40 are av"))
    (finding,) = opened(tmp_path / "a", "52.0").findings
    assert "40 slots can run" in finding.summary and "not in its way" not in finding.advice


def test_a_hold_table_has_the_year_of_its_heading(tmp_path):
    (tmp_path / "a").write_text((DATA / "hold-table.txt").read_text().replace("12/31/26", "01/02/20"))
    (job,) = opened(tmp_path / "a", "27.0").jobs
    assert (job.state, job.owner) == ("held", "astro") and abs(job.last - 1_577_752_560) < 86400


def test_a_pastes_bundle_opens_on_the_same_answer(tmp_path):
    (tmp_path / "a").write_text(PASTES["analyses"][0] + "\n" + POLICY)
    saved = Saved(tmp_path, tmp_path / "a")
    assert len(saved.shown.findings) == 4 and summaries(saved.opened) == summaries(saved.shown)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[0]   0  TARGET.Memory >= RequestMemory\n", "names no job"),
        ("  12.0   astro   3/4  09:15   0+00:00:00 I  0    0.0 fit.sh\n", "no HTCondor log line"),
        ("What does the hold reason mean? I got an Error from my script: it failed.\n", "no HTCondor log line"),
    ],
)
def test_what_tells_nothing_is_refused_with_the_cause(tmp_path, text, cause):
    (tmp_path / "a").write_text(text)
    assert cause in refusal(tmp_path / "a")


def test_a_line_that_an_editor_cut_with_backslashes_is_joined(tmp_path):
    assert answer(tmp_path, "\\\n".join([MISSING[:79], MISSING[79:]])) == answer(tmp_path, MISSING)


def test_the_analysis_of_a_slot_is_not_taken_for_a_job_s(tmp_path):
    (tmp_path / "a").write_text(TABLE_ALONE.format(0).replace("job 61.002", "this slot"))
    assert "has the analysis of a slot, whose condition `TARGET.HasSingularity" in refusal(tmp_path / "a")


def test_the_list_archive_s_emphasis_is_ignored(tmp_path):
    table = TABLE_ALONE.format(0)
    assert answer(tmp_path, table.replace("expression", "_expression_")) == answer(tmp_path, table)


def test_an_excerpt_of_dagman_out_with_no_ending_is_not_said_to_run(tmp_path):
    (tmp_path / "a").write_text("".join(DagmanLog().submit("fit").lines))
    snapshot = opened(tmp_path / "a")
    assert snapshot.headline == "These lines do not show how it ended. At least 1 node: 1 unfinished."
    assert states(snapshot) == {"fit": "running"} and snapshot.rows[0].state == "unfinished"
    assert summaries(snapshot) == ["Where these lines end, the DAG waits for node fit. Job 101.0 was running."]


def test_a_node_that_failed_in_an_excerpt_is_to_be_fixed_before_the_dag_goes_on(tmp_path):
    listed = "ERROR: the following job(s) failed:", "Node Name: fit", "Error: Job proc (9.0.0) failed with status 1"
    (tmp_path / "a").write_text("".join(DagmanLog().say(*listed).exit(1).lines))
    assert opened(tmp_path / "a").findings[0].advice.startswith("Fix the node first.")


def test_an_excerpt_s_submit_command_names_the_node(tmp_path):
    command = "submitting: /usr/bin/condor_submit -a dag_node_name=fit -a My.DAGManJobId=12 fit.sub"
    log = DagmanLog().say(command, "From submit: condor_submit: invalid attribute name '+X'")
    ((_, summary),) = answer(tmp_path, "".join(log.lines))
    assert "node fit" in summary and "invalid attribute name" in summary


def test_a_pasted_hold_does_not_say_that_the_job_never_ran(tmp_path):
    (tmp_path / "a").write_text(OLD_TABLE)
    snapshot = opened(tmp_path / "a")
    assert [job_row(job, snapshot)[3] for job in snapshot.jobs] == ["?", "?"]
