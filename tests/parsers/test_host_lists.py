"""Host lists in each form. Nothing here is connected to."""

import subprocess
import sys

import pytest

from condortop.core.sources.typed import read_host_list, resolve
from condortop.parsers.errors import UsageError

POOL = ["ssh://ap1", "ssh://ep01", "ssh://ep02", "ssh://ep03"]
LISTS = {
    "one a line": "# the pool\nap1\n'ep[01-03]'  # workers\n",
    "commas": "ap1,ep[01-03]",
    "commas and spaces": "ap1, ep[01,02], ep03,\r\n",
    "condor_status -af Name": "ap1\nslot1@ep01\nslot1_1@ep01\nslot1@glidein_7_8@ep02\ngpu1@ep03\n",
    "condor_status -af Name State": "schedd2@ap1\nslot1@ep01 Claimed\nslot1@ep02 Owner\nslot2@ep03 Owner\n",
    "condor_status": """\
Name         OpSys  Arch   State     Activity LoadAv Mem   ActvtyTime

ap1          LINUX  X86_64 Unclaimed Idle      0.000 2048  0+00:00:04
slot1@ep01   LINUX  X86_64 Unclaimed Idle      0.000 2048  0+00:00:04
slot1_1@ep02 LINUX  X86_64 Claimed   Busy      1.000 2048  0+00:00:04
slot1@ep03   LINUX  X86_64 Unclaimed Idle      0.000 2048  0+00:00:04

               Total Owner Claimed Unclaimed Matched Preempting  Drain Backfill BkIdle

  X86_64/LINUX     4     0       1         3       0          0      0        0      0
""",
    "ansible": ";\nap1 a='b c'\n[workers]\nep[01:03]\n[gpu]\nep02\n[pool:children]\nworkers\n[pool:vars]\nntp=x\n",
}


def listed(tmp_path, text):
    (tmp_path / "hosts").write_text(text)
    return read_host_list(str(tmp_path / "hosts"))


@pytest.mark.parametrize("form", LISTS)
def test_each_form_gives_the_same_hosts(tmp_path, form):
    assert listed(tmp_path, LISTS[form]) == POOL


def test_an_inventory_says_how_to_log_in(tmp_path):
    inventory = """
        ap1:2222 ansible_user=ada
        [workers]
        ep[1:5:4]
        db-[a:b] ansible_ssh_user="bo"
        far ansible_host=2001:db8::5 ansible_port=23
        [site:children]
        workers
        [site:vars]
        ansible_user = site
        [all:vars]
        ansible_user=all
        [cms]
        cm
    """
    due = ["ada@ap1:2222", "site@ep1", "site@ep5", "bo@db-a", "bo@db-b", "site@[2001:db8::5]:23", "all@cm"]
    assert listed(tmp_path, inventory) == [f"ssh://{each}" for each in due]


@pytest.mark.parametrize(
    ("typed", "due"),
    [
        ("ap1,ep[01-03]", POOL),
        ("slot1_2@ep1", ["ssh://ep1"]),
        ("ssh://slot1@ep1", ["ssh://slot1@ep1"]),
        ("admin1@ep1:/logs", ["ssh://admin1@ep1/logs"]),
        ("[2001:db8::5],ep1:C:\\condor", ["ssh://[2001:db8::5]", "ssh://ep1/C:/condor"]),
    ],
)
def test_the_command_line_takes_lists_and_slots_too(typed, due):
    assert resolve(typed) == due


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("ssh://a b", "line 1: .* not a path"),
        ("http://ap1", "not a path"),
        ("ap1\nep[3-1]", "line 2: .* backwards"),
        ("ep[1-x]", "bad range at character 5"),
        ("ep[1,]", "bad range at character 6"),
        ("ep[1-3", "bad range at character 7"),
        ("ep1-3]", "bad range at character 6"),
        ("[a]\nep1 ep2", "line 2: 'ep2'"),
        ("[a]\n[a:vars]\nx=1", "no host"),
    ],
)
def test_a_mistake_is_named_with_its_line(tmp_path, text, said):
    with pytest.raises(UsageError, match=said):
        listed(tmp_path, text)


def test_a_range_in_a_path_gives_those_paths(tmp_path, monkeypatch):
    for name in "ep1", "ep2", "ep3", "a,b[1]":
        (tmp_path / "logs" / name).mkdir(parents=True)
    assert listed(tmp_path, "logs/ep[1-2]") == [f"{tmp_path}/logs/ep1", f"{tmp_path}/logs/ep2"]
    monkeypatch.chdir(tmp_path / "logs")
    assert (resolve("./ep[2-3]"), resolve("a,b[1]")) == (["./ep2", "./ep3"], ["a,b[1]"])
    assert resolve("ep[3-4]") == ["ssh://ep3", "ssh://ep4"]
    with pytest.raises(UsageError, match=r"no file or folder \./ep4"):
        resolve("./ep[3-4]")


def test_a_range_is_read_without_pyparsing():
    code = """if True:
        import sys
        from condortop.core.sources.typed import resolve
        print(*resolve("r[a-b]n[1,3]"), "pyparsing" in sys.modules)"""
    printed = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert printed.split() == ["ssh://ran1", "ssh://ran3", "ssh://rbn1", "ssh://rbn3", "False"]
