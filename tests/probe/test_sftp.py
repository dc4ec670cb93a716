"""A host without Python."""

import shutil
import subprocess

import pytest

from condortop.core.host import FAILED, OK
from condortop.core.views.log import LogScope
from tests.faults.rig import number
from tests.ssh.helpers import eventually


def story(machine, **options):
    snapshot = machine.read(scope=LogScope("ep1", str(machine.log.path)), **options)
    assert snapshot.hosts[0].status == OK, snapshot.hosts[0].error
    return snapshot.hosts[0], snapshot.stories[0].lines


@pytest.mark.parametrize(("transport", "east"), [("paramiko", -6 * 3600), ("ssh", 5 * 3600 + 2700)])
def test_its_zone_comes_from_file_times(machines, transport, east):
    machine = machines(python=None)
    machine.log.path.unlink()
    machine.log.ahead = east
    machine.log.write()
    host, lines = story(machine, transport=transport)
    assert lines[-1].time == pytest.approx(machine.log.path.stat().st_mtime, abs=5)
    assert host.transport == f"{transport}, SFTP" and "HTCondor's tools and settings" in host.missing


@pytest.mark.parametrize("kind", ["python2", "sftp-only"])
def test_other_hosts_that_cannot_run_the_probe(machines, kind):
    machine = machines(python=None, sshd_config="ForceCommand internal-sftp" * (kind == "sftp-only"))
    machine.script("python", "echo 'Unknown option: -I' >&2; exit 2")
    assert [number(line.text) for line in story(machine)[1]] == machine.log.all


def test_a_log_that_is_a_link_and_a_folder_that_is_missing(machines):
    machine = machines(python=None)
    machine.log.path.symlink_to(machine.log.path.rename(machine.folder / "elsewhere"))
    assert [number(line.text) for line in story(machine)[1]] == machine.log.all
    assert "/no/such/folder" in machine.read("ep1:/no/such/folder").hosts[0].error


def test_no_sftp_either(machines):
    (host,) = machines(python=None, sshd_config="Subsystem sftp /nowhere").read().hosts
    assert host.status == FAILED and "Python" in host.error and "Subsystem sftp" in host.error


def test_no_file_stays_open_between_polls(watching):
    machine, watch = watching("paramiko+sftp")
    watch.log.write()
    watch.catch_up()
    servers = machine.sshd.processes()
    assert eventually(lambda: not any("StartLog" in file.path for p in servers for file in p.open_files()))


@pytest.mark.skipif(not shutil.which("ps"), reason="no ps")
def test_processes_from_ps(machines):
    machine = machines(python=None)
    (machine.bin / "condor_master").symlink_to(shutil.which("sleep"))
    with subprocess.Popen([machine.bin / "condor_master", "60"]) as master:
        processes = machine.read().processes
        master.kill()
    assert [(p.role, p.command) for p in processes if p.pid == master.pid] == [
        ("daemon", " ".join(map(str, master.args)))
    ]


def test_processes_from_tasklist(machines):
    machine = machines(python=None)
    machine.script("ps", "exit 1")
    machine.script(
        "tasklist",
        r"""printf '"lsass.exe","8","Services","0","9 K"\r\n"condor_startd.exe","77","Services","0","12,345 K"\r\n'""",
    )
    assert [(p.pid, p.role, p.memory) for p in machine.read().processes] == [(77, "daemon", 12345 << 10)]


def test_no_process_list_is_said(machines):
    machine = machines(python=None)
    machine.script("ps", "exit 1")
    snapshot = machine.read()
    assert not snapshot.processes and "processes" in " ".join(snapshot.hosts[0].missing)
