"""`condortop .` in a submit folder."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import pytest

from condortop.core.export.document import document
from condortop.core.export.report import report
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from tests.bundle.helpers import Saved, read
from tests.support.command import COMMAND, condortop
from tests.support.events import evicted, executing, held, ran, submitted
from tests.support.logs import write
from tests.support.runs import NOON

CRASH = "Traceback (most recent call last):\n  File \"t.py\", line 3, in <module>\nKeyError: 'mine'\n"
OTHER = CRASH.replace("mine", "theirs")


def opened(folder, files, terms="", **scope):
    write(folder, files)
    return read(open_sources([str(folder)], Ssh()), scope_of(**scope), terms)


def text(snapshot):
    return "\n".join(report(snapshot))


def submit(log, error, queue="queue 2", more=""):
    return f"executable = run.sh\n{more}log = {log}\nerror = {error}\n{queue}\n"


LAYOUTS = {
    "stem": ("fit.log", "fit.err", "other.err", ""),
    "long suffix": ("fit.log", "fit.stderr", "fit.stdout", ""),
    "id": ("all.log", "job_412_1.err", "job_412_0.err", ""),
    "id last": ("all.log", "err.412.1", "err.412.11", ""),
    "folders": ("log/a_7.log", "error/a_7.txt", "error/a_8.txt", ""),
    "macros": (
        "l/412.log",
        "l/e412-1.log",
        "l/e412-0.log",
        submit("l/$(Cluster).log", "l/e$(ClusterId)-$(PROCESS).log"),
    ),
    "own macro": ("x.log", "v2_1.msg", "v2_0.msg", submit("x.log", "$(tag)_$(Process).msg", more="Tag = v2\n")),
    "items": ("x.log", "b.msg", "a.msg", submit("x.log", "$(name).msg", "queue name in (a, b)")),
    "rows": ("x.log", "b-2.msg", "a-1.msg", submit("x.log", "$(x)-$(y).msg", "queue x,y from (\n a 1\n b 2\n)")),
    "bound by the log": ("b.log", "b.msg", "a.msg", submit("$(n).log", "$(n).msg", "queue n from gone.txt")),
    "initialdir": ("r1/j.log", "r1/j.msg", "r0/j.msg", submit("j.log", "j.msg", more="initialdir = r$(Process)\n")),
    "copied": ("l/j.log", "e/1.msg", "e/0.msg", submit("/home/ada/l/j.log", "/home/ada/e/$(Process).msg")),
    "two queues": ("x.log", "b.msg", "a.msg", submit("x.log", "a.msg", "queue\nerror = b.msg\nqueue")),
    "padded": ("x.log", "001.msg", "000.msg", submit("x.log", "$INT(Process,%03d).msg")),
    "from Windows": (
        "x.log",
        "1.msg",
        "0.msg",
        "\ufeff" + submit("x.log", "\\\n $(Process).msg").replace("\n", "\r\n"),
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_job_s_error_file_is_found(tmp_path, layout):
    log, own, other, description = LAYOUTS[layout]
    snapshot = opened(tmp_path, {log: ran("412.1"), own: CRASH, other: OTHER, "fit.sub": description})
    assert snapshot.findings[0].summary.endswith("KeyError: 'mine'.") and len(snapshot.hosts) == 1


def test_an_ad_names_it_in_a_copy_of_the_folder(tmp_path):
    ad = 'ClusterId = 412\nProcId = 1\nJobStatus = 4\nIwd = "/home/ada/fit"\nErr = "said/b"\n'
    files = {"x.log": ran("412.1"), "ad.txt": ad, "said/b": CRASH, "x.err": OTHER}
    assert "'mine'" in opened(tmp_path, files).findings[0].summary


def test_a_dag_s_variables_name_it(tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "dag/data/25/dag-aborted", tmp_path / "dag")
    dag = (tmp_path / "dag/run.dag").read_text() + '\nVARS qc tag="first"\n'
    files = {"run.dag": dag, "node.sub": "executable = x\nerror = $(JOB)/$(tag).msg\nqueue\n", "qc/first.msg": CRASH}
    files["run.dag.nodes.log"] = ran("7.0", 9, at=1798274748 - NOON, node="qc")
    write(tmp_path / "dag", files)
    os.utime(tmp_path / "dag/qc/first.msg", (2e9, 2e9))
    os.utime(tmp_path / "dag/run.dag.nodes.log", (2e9, 2e9))
    assert "KeyError: 'mine'" in text(opened(tmp_path / "dag", {}))


def test_a_dag_file_that_was_written_anew_names_no_node_of_the_run(tmp_path):
    shutil.copytree(Path(__file__).parent.parent / "dag/data/25/dag-aborted", tmp_path / "dag")
    snapshot = opened(tmp_path / "dag", {"run.dag": "".join(f"JOB new{n} node.sub\n" for n in range(5))})
    assert snapshot.headline == "Failed. 4 nodes: 3 failed, 1 never run." and "new0" not in text(snapshot)


def test_of_two_files_that_fit_none_is_quoted(tmp_path):
    said = text(opened(tmp_path, {"x.log": ran("412.1"), "a.412.1.err": CRASH, "b.412.1.err": OTHER}, job="412.1"))
    assert "KeyError" not in said and "may be one of a.412.1.err, b.412.1.err" in said


@pytest.mark.parametrize("later", ["413.0", "412.2"])
def test_a_file_that_a_later_job_overwrote_is_only_that_job_s(tmp_path, later):
    files = {"x.log": ran("412.1") + ran(later, 2, at=1000), "x.err": CRASH}
    said = text(opened(tmp_path, files, job="412.1"))
    assert "KeyError" not in said and f"Job {later} wrote to x.err later" in said
    assert "KeyError" in text(opened(tmp_path, files, job=later))


def test_a_file_is_not_an_earlier_run_s(tmp_path):
    log = ran("412.1") + submitted("413.0", 900) + executing("413.0", 910) + evicted("413.0", 950)
    assert "KeyError" not in text(opened(tmp_path, {"x.log": log, "x.err": CRASH}))


@pytest.mark.parametrize(("second", "is_quoted"), [(600, True), (9000, False), (-9000, False)])
def test_the_time_of_a_file_counts_where_the_log_s_own_is_right(tmp_path, second, is_quoted):
    write(tmp_path, {"x.log": ran("412.1"), "x.err": CRASH})
    os.utime(tmp_path / "x.log", (NOON + 605,) * 2)
    os.utime(tmp_path / "x.err", (NOON + second,) * 2)
    assert ("KeyError" in text(opened(tmp_path, {}))) == is_quoted


@pytest.mark.parametrize("name", ["../outside.txt", "{top}/outside.txt", "link.txt"])
def test_nothing_outside_the_folder_is_read(tmp_path, name):
    write(tmp_path, {"outside.txt": CRASH, "in/x.log": ran("412.1")})
    (tmp_path / "in/link.txt").symlink_to(tmp_path / "outside.txt")
    assert "KeyError" not in text(opened(tmp_path / "in", {"x.sub": submit("x.log", name.format(top=tmp_path))}))


@pytest.mark.parametrize("error", ["", "x.py:1: UserWarning: old\n", "Loading\n"])
def test_the_output_file_is_read_when_the_error_file_names_no_error(tmp_path, error):
    snapshot = opened(
        tmp_path, {"x.log": ran("412.1"), "x.err": error, "x.out": "step 1\nERROR: no mesh\n"}, job="412.1"
    )
    finding = document(snapshot)["findings"][0]
    assert finding["summary"].endswith("ERROR: no mesh.") and "OutputFile" in [
        each["log"] for each in finding["evidence"]
    ]


def test_ordinary_output_is_not_given_as_the_error(tmp_path):
    snapshot = opened(tmp_path, {"x.log": ran("412.1"), "x.out": "mean error 0.3\nstep 2\n"})
    assert snapshot.findings[0].summary.endswith('its output file ends with "step 2".')


DIED = [
    CRASH,
    CRASH + "mv: cannot stat 'out.h5': No such file or directory\n\nreal\t0m1s\n+ exit 0\n",
    "run.sh: line 4:  4242 Segmentation fault      (core dumped) ./fit\n",
    "./run.sh: line 4: 4242 Killed                  python fit.py\n",
    "Error in library(sf) : there is no package called 'sf'\nExecution halted\n",
    "terminate called after throwing an instance of 'std::bad_alloc'\n  what():  std::bad_alloc\n",
    'Exception in thread "main" java.lang.IllegalStateException: no model\n\tat Fit.main(Fit.java:3)\n',
    "FATAL: over quota\n",
]
SURVIVED = [
    "x.py:1: UserWarning: old\n",
    CRASH + "INFO trying the mirror\nINFO done\n",
    CRASH + "100%|##########| 5/5 [00:01<00:00, 4it/s]\n",
    "Exception ignored in: <function Pool.__del__>\n" + CRASH,
    "ERROR: ld.so: object 'x.so' from LD_PRELOAD cannot be preloaded: ignored.\n",
    "Error in try(f()) : no fit\n",
    "ConnectionError: reset, retrying\n",
    "fatal: not a git repository\n",
    "Error in <TFile::Init>: file probably not closed\n",
]


@pytest.mark.parametrize("error", DIED + SURVIVED)
def test_a_job_that_exited_with_0_is_accused_only_if_its_program_died(tmp_path, error):
    snapshot = opened(tmp_path, {"x.log": ran("412.1", 0), "x.err": error})
    assert [finding.kind for finding in snapshot.findings] == ["hidden-failure"] * (error in DIED)


def test_the_death_is_quoted_and_not_what_the_script_then_missed(tmp_path):
    error = "sh: line 1:  2083 Killed     ./align a.fa\nmd5sum: a.sai: No such file or directory\n"
    summary = opened(tmp_path, {"x.log": ran("412.1", 0), "x.err": error}).findings[0].summary
    assert "but its error file ends in a failure: " in summary and "Killed" in summary


@pytest.mark.parametrize("count", [2, 30])
def test_each_folder_s_submit_file_speaks_for_its_own_job(tmp_path, count):
    files = {}
    for n in range(count):
        files |= {f"r{n}/j.log": ran(f"{400 + n}.0"), f"r{n}/j.sub": submit("j.log", f"{n}.msg", "queue")}
        files |= {f"r{n}/0.msg": OTHER, f"r{n}/{n}.msg": CRASH}
    assert opened(tmp_path, files, job="401.0").findings[0].summary.endswith("KeyError: 'mine'.")


def sweep():
    files = {"x.log": "".join(ran(f"412.{n}", 0, at=n) for n in range(6))}
    return files | {f"x.412.{n}.err": CRASH if n % 3 else "" for n in range(6)}


def test_hidden_failures_are_in_the_tally_and_ids_lists_them(tmp_path):
    assert opened(tmp_path, sweep(), job="412").headline == "6 succeeded: 4 exited with 0 after KeyError: 'mine'."
    run = condortop(tmp_path, "--filter", "kind:hidden-failure", "--ids")
    assert (run.returncode, run.stdout) == (0, "412.1\n412.2\n412.4\n412.5\n")


def test_ids_of_several_schedds_are_kept_apart(tmp_path):
    write(tmp_path, {"a.log": ran("4.0"), "b.log": ran("7.0").replace("ap1", "ap2").replace("10.0.0", "10.0.1")})
    run = condortop(tmp_path, "--ids")
    assert [name.partition(".")[0][:3] + name[-4:] for name in run.stdout.split()] == ["ap1#4.0", "ap2#7.0"]
    assert "several schedds" in run.stderr


@pytest.mark.parametrize("anonymize", [False, True])
@pytest.mark.parametrize("scope", [{}, {"job": "412"}, {"job": "412.1"}])
def test_a_bundle_holds_the_quoted_line_and_no_other(tmp_path, scope, anonymize):
    write(tmp_path / "in", sweep())
    saved = Saved(tmp_path, tmp_path / "in", anonymize, **scope)
    assert "KeyError: 'mine'" in saved.opened.findings[0].summary and "t.py" not in saved.text
    assert saved.opened.findings[0].count == saved.shown.findings[0].count


def test_subfolders_and_a_job_s_own_stamped_lines_are_no_hosts(tmp_path):
    stamped = "01/05/26 12:00:07 ERROR in step 1\n01/05/26 12:00:08 step 2\n"
    files = {"a/x.log": ran("412.0", 0), "b/x.log": ran("413.0", 0), "results/train.log": stamped, "data/x.gz": "\x1f"}
    write(tmp_path, files)
    (tmp_path / "data/x.zip").write_bytes(b"PK\x03\x04 cut short")
    snapshot = opened(tmp_path, {})
    assert [(host.status, host.error) for host in snapshot.hosts] == [("ok", None)]
    assert len(snapshot.jobs) == 2 and snapshot.findings == []


def test_an_error_file_whose_job_is_in_no_log_is_named(tmp_path):
    said = text(opened(tmp_path, {"x.log": ran("412.0", 0), "x.err": "Loading\n", "e/fit_500_0.err": CRASH}))
    assert "in what was checked. Error files that could not be tied to a job: e/fit_500_0.err." in said


def test_no_problem_is_not_said_of_what_was_not_understood(tmp_path):
    stamp = time.strftime("%m/%d/%y %H:%M:%S", time.localtime(NOON))
    said = text(opened(tmp_path, {"train.log": f"{stamp} step 1\n{stamp} step 2\n"}))
    assert "No problem" not in said and "Not understood: train.log." in said


@pytest.mark.parametrize("error", ["", CRASH])
def test_like_failures_in_separate_clusters_are_one_finding(tmp_path, error):
    files = {f"j{n}.log": ran(f"{400 + n}.0", at=50 * n, ep=f"ep{n % 7}") for n in range(53)}
    snapshot = opened(tmp_path, files | {f"j{n}.err": error.replace("mine", f"s{n}") for n in range(53)})
    assert [(finding.kind, finding.count) for finding in snapshot.findings] == [("job-failed", 53)]


def killed(command):
    return f"run.sh: line 9:  4242 Killed                  {command}\n"


@pytest.mark.parametrize(
    ("commands", "counts"),
    [
        (["./sim a.dat", "./sim --fast b"], [2]),
        (["./sim a", "./fit a"], [1, 1]),
        (["python a.py", "python b.py"], [1, 1]),
    ],
)
def test_hidden_failures_that_differ_only_in_arguments_are_one_finding(tmp_path, commands, counts):
    files = {"x.log": ran("412.0", 0) + ran("413.0", 0)}
    found = opened(tmp_path, files | {f"x.{412 + n}.0.err": killed(each) for n, each in enumerate(commands)}).findings
    assert [finding.count for finding in found] == counts and "`request_memory`" in found[0].advice


def test_a_program_that_died_is_why_its_output_is_missing(tmp_path):
    reason = (
        "Transfer output files failure at execution point slot1@ep1 while sending files to access point ap1. "
        "Details: reading from file /var/lib/condor/execute/dir_7/fit.h5: (errno 2) No such file or directory"
    )
    log = "".join(submitted(job) + executing(job, 5) + held(job, 60, reason, 12, 2) for job in ("7.0", "7.1"))
    found = opened(tmp_path, {"x.log": log, "x.7.0.err": killed("./fit"), "x.7.1.err": ""}).findings
    advice = {each.jobs[0][-3:]: each.advice for each in found if each.kind == "file-transfer-failed"}
    assert advice["7.0"].startswith("The program died") and advice["7.1"].startswith("Make the job write")


def test_a_file_that_two_jobs_wrote_at_once_is_not_quoted(tmp_path):
    said = text(opened(tmp_path, {"x.log": ran("412.0") + ran("412.1", at=100), "x.err": CRASH}, job="412.1"))
    assert "KeyError" not in said and "Job 412.0 wrote to x.err at the same time" in said


@pytest.mark.slow
@pytest.mark.parametrize("others", [{}, {"logs/x.7.0.err": ""}])
def test_following_finds_an_error_file_that_comes_later(tmp_path, others):
    write(tmp_path, {"logs/x.log": ran("7.0", 0), **others})
    command = ["timeout", "30", COMMAND, tmp_path, "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
        next(line for line in follower.stdout if "-- job" in line)
        write(tmp_path, {"errors/x.8.0.err": CRASH})
        with (tmp_path / "logs/x.log").open("a") as log:
            log.write(ran("8.0", at=time.time() - NOON - 605))
        finding = next(line for line in follower.stdout if "job-failed" in line)
        follower.terminate()
    assert "KeyError: 'mine'" in finding


@pytest.mark.slow
@pytest.mark.parametrize("before", [{"x.log": ran("7.0", 0)}, {"x.log": ran("7.0", 0), "new/y.log": ""}, {}])
def test_following_finds_an_event_log_that_comes_later(tmp_path, before):
    write(tmp_path, {"y.sub": "executable = y\nqueue\n", **before})
    command = ["timeout", "30", COMMAND, tmp_path, "--follow"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as follower:
        time.sleep(0 if before and next(line for line in follower.stdout if "-- job" in line) else 2)
        write(tmp_path, {"new/y.8.0.err": CRASH, "new/y.log": ran("8.0", at=time.time() - NOON - 605)})
        finding = next(line for line in follower.stdout if "job-failed" in line)
        follower.terminate()
    assert "KeyError: 'mine'" in finding
