"""A command in advice touches the jobs of its finding and no others, and a log's words stay as they are."""

import random
import shlex

import pytest

from condortop.core.correlate.model import Model
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.selection import selection
from condortop.core.diagnose.sentence import JOB, WAS
from tests.support.logs import read

MEMORY = {
    "HoldReason": '"Error from slot1@ep1: Job has gone over cgroup memory limit of 128 megabytes."',
    "HoldReasonCode": 34,
    "HoldReasonSubCode": 102,
    "RequestMemory": 128,
}
BY_HAND = {"HoldReason": '"via condor_hold (by user ada)"', "HoldReasonCode": 1}


def ad(job, schedd="ap1", **attributes):
    cluster, proc = job.split(".")
    common = {"ClusterId": cluster, "ProcId": proc, "Owner": '"ada"', "JobStatus": 5, "JobUniverse": 5}
    common |= {"GlobalJobId": f'"{schedd}.example.org#{job}#1700000000"', "QDate": 1700000000}
    common |= {"EnteredCurrentStatus": 1700000100, "JobCurrentStartDate": 1700000050, "NumShadowStarts": 1}
    common |= {"LastRemoteHost": '"slot1@ep1"'}
    return "".join(f"{name} = {value}\n" for name, value in (common | attributes).items()) + "\n"


def advice(folder, *ads, kind="memory-limit"):
    (finding,) = [each for each in read(folder, {"q.txt": "".join(ads)}).findings if each.kind == kind]
    return finding.advice


def test_jobs_of_two_schedds_get_a_command_each(tmp_path):
    said = advice(tmp_path, ad("4.0", **MEMORY), ad("7.0", "ap2", **MEMORY))
    assert said.endswith(
        "run `condor_qedit 4.0 RequestMemory 256` on ap1 and `condor_qedit 7.0 RequestMemory 256` on ap2, "
        "then `condor_release 4.0` on ap1 and `condor_release 7.0` on ap2."
    )


def test_the_access_point_is_named_where_another_has_the_same_id(tmp_path):
    said = advice(tmp_path, ad("4.0", **BY_HAND), ad("4.0", "ap2", **MEMORY))
    assert said.endswith("`condor_release 4.0` on ap2.")


@pytest.mark.parametrize("name", ["${name}.csv", "{id}.dat", "{host}{job}{was}", "OPTION", "a. B{id}"])
def test_a_files_name_stays_as_it_is(tmp_path, name):
    reason = (
        '"Transfer input files failure at access point ap1 while sending files to execution point slot1@ep1. '
        f'Details: reading from file /home/ada/{name}: (errno 2) No such file or directory"'
    )
    said = advice(tmp_path, ad("7.0", HoldReason=reason, HoldReasonCode=13), kind="file-transfer-failed")
    assert said.startswith(f"Add `/home/ada/{name}` or")


@pytest.mark.parametrize(
    ("total", "last", "jobs"),
    [
        (80, None, "27"),
        (81, {"JobStatus": 4, "ExitCode": 0, "ExitBySignal": "false"}, "27"),
        (81, BY_HAND, "-constraint 'ClusterId == 27 && ProcId >= 0 && ProcId <= 79'"),
        (81, None, "-constraint 'ClusterId == 27 && ProcId >= 0 && ProcId <= 79'"),
        ("undefined", None, "-constraint 'ClusterId == 27 && ProcId >= 0 && ProcId <= 79'"),
    ],
)
def test_a_cluster_is_named_only_if_none_of_its_other_jobs_can_be_in_the_queue(tmp_path, total, last, jobs):
    ads = [ad(f"27.{proc}", TotalSubmitProcs=total, **MEMORY) for proc in range(80)]
    ads += [ad("27.80", TotalSubmitProcs=total, **last)] if last else []
    assert advice(tmp_path, *ads).endswith(f"`condor_qedit {jobs} RequestMemory 256`, then `condor_release {jobs}`.")


def test_no_job_is_given_less_than_it_had(tmp_path):
    ads = [ad(f"4.{proc}", **MEMORY | {"RequestMemory": size}) for proc, size in enumerate([128, 1000, 128])]
    assert "RequestMemory 2000`" in advice(tmp_path, *ads)


@pytest.mark.parametrize("seed", range(30))
def test_a_selection_is_exact(seed):
    chance = random.Random(seed)
    queue = [(cluster, proc) for cluster in range(1, 13) for proc in range(30)]
    chosen = set()
    for _ in range(chance.randint(1, 4)):
        clusters, procs = sorted(chance.choices(range(1, 13), k=2)), sorted(chance.choices(range(30), k=2))
        chosen |= {(c, p) for c, p in queue if clusters[0] <= c <= clusters[1] and procs[0] <= p <= procs[1]}
    words = selection(Model({}), "ap1", [f"{cluster}.{proc}" for cluster, proc in chosen])
    if words[0] == "-constraint":
        test = compile(words[1].replace("&&", "and").replace("||", "or"), "constraint", "eval")
        assert {(c, p) for c, p in queue if eval(test, {"ClusterId": c, "ProcId": p})} == chosen
    else:
        assert {tuple(map(int, word.split("."))) for word in words} == chosen


def test_arguments_are_quoted_for_the_shell():
    assert shlex.split(f"{Command('condor_vacate', 'a b;$(c)')}".strip("`")) == ["condor_vacate", "a b;$(c)"]


@pytest.mark.parametrize("words", [JOB + " " + WAS + " held", Command("condor_release", JOB_IDS)])
def test_words_with_blanks_cannot_slip_into_an_f_string(words):
    with pytest.raises(TypeError, match="join it with"):
        f"{words}"
