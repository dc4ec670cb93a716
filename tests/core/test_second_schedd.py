"""Two schedds on one host that both have a job 1.0. tests/pool/test_other_schedds.py has the real daemons."""

import time

import pytest

from condortop.core.correlate.model import Model
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.subject import say
from condortop.core.host import Host
from condortop.core.scope import PoolScope
from condortop.parsers.address import socket_name
from tests.support.logs import read
from tests.support.runs import NOON, Logs, sinful


def at(socket):
    return f"<10.0.0.1:9618?alias=ap1.site.test&noUDP&sock={socket}_1423_a35b>"


@pytest.fixture
def files():
    first, second = Logs(), Logs()
    first.run("1.0", 0, 5, code=3)
    second.run("1.0", 10, 15, code=4, ep="ep2", shadow=410)
    match = f"      Matched 1.0 ada@site.test {at('schedd2')} preempting none {sinful('ep2')} slot1@ep2.site.test"
    first.say("cm/NegotiatorLog", 9, match)
    files = second.files | first.files
    files["ap1/Schedd2Log"] = second.files["ap1/SchedLog"]
    files["ap1/ShadowLog"] += second.files["ap1/ShadowLog"]
    stamp = time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(NOON + 8))
    files["ap1/job.log"] = f"000 (001.000.000) {stamp} Job submitted from host: {at('schedd2')}\n...\n"
    return files


def test_each_schedd_keeps_its_own_job_and_lines(tmp_path, files):
    stories = read(tmp_path, files, "1.0").stories
    told = {s.job.label: {line.file for line in s.lines if line.host in ("ap1", "cm")} for s in stories}
    assert told == {
        "ap1#1.0": {"SchedLog", "ShadowLog"},
        "schedd2@ap1#1.0": {"Schedd2Log", "ShadowLog", "job.log", "NegotiatorLog"},
    }


@pytest.mark.parametrize(
    ("asked", "code"),
    [("ap1#1.0", 3), ("ap1.site.test#1.0#1767614400", 3), ("schedd2@ap1#1.0", 4), ("batch@ap1.site.test#1.0", 4)],
)
def test_a_name_chooses_the_schedd(tmp_path, files, asked, code):
    assert [job.attempts[0].exit_code for job in read(tmp_path, files, asked).jobs] == [code]


def test_tools_get_the_full_name():
    second = {"name": "batch@alias.site.test", "local_name": "SCHEDD2", "log": "Schedd2Log"}
    host = Host("ap1", facts={"second_schedds": [second]})
    assert host.schedd_options("batch@ap1") == ["-name", "batch@alias.site.test"]
    assert host.schedd_options("ap1") == []


@pytest.mark.parametrize(
    ("text", "name"), [(at("schedd"), "schedd"), (at("schedd_2"), "schedd_2"), ("<10.0.0.1:9618?sock=12_a35b_3>", "")]
)
def test_socket_names(text, name):
    assert socket_name(text) == name


@pytest.mark.parametrize(
    ("jobs", "command"),
    [
        (["ap1#4.0"], "`condor_release 4.0`"),
        (["batch@ap1#4.0"], "`condor_release -name batch@ap1.site.test 4.0`"),
        (["ap1#3.0", "ce1#4.0", "ap1#10.0"], "`condor_release 3.0 10.0` on ap1 and `condor_ce_release 4.0` on ce1"),
        (["ce1#4.0"], "`condor_ce_release 4.0`"),
    ],
)
def test_advice_is_addressed_to_the_jobs_own_schedd(jobs, command):
    second = {"name": "batch@ap1.site.test", "local_name": "SCHEDD2", "log": "Schedd2Log"}
    hosts = {"ap1": Host("ap1", facts={"second_schedds": [second]}), "ce1": Host("ce1", facts={"is_ce": True})}
    model = Model(hosts)
    advice = "Run " + Command("condor_release", JOB_IDS) + "."
    assert say(Case(model, PoolScope(), [], 0), advice, jobs) == f"Run {command}."
