"""Getting the probe started, whatever the account is like."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

from condortop.core.host import FAILED, OK
from condortop.core.views.job import JobScope
from condortop.core.views.log import LogScope
from condortop.parsers.user_input.selectors import job_selector
from tests.faults.rig import NumberedLog, number
from tests.ssh.helpers import eventually

PYTHON36 = os.environ.get("CONDORTOP_TEST_PYTHON36")


def lines_of(machine, log, **options):
    snapshot = machine.read(f"ep1:{log.path.parent}", LogScope("ep1", str(log.path)), **options)
    assert (snapshot.hosts[0].status, snapshot.hosts[0].error) == (OK, None)
    return [number(line.text) for line in snapshot.stories[0].lines]


@pytest.mark.parametrize("transport", ["paramiko", "ssh"])
@pytest.mark.parametrize("shell", ["sh", "tcsh"])
@pytest.mark.slow
def test_banners_and_chatty_start_up_files(machines, tmp_path, transport, shell):
    if not shutil.which(shell):
        pytest.skip(f"no {shell}")
    (tmp_path / "banner").write_text("Authorised use only\n" * 50)
    machine = machines(sshd_config=f"Banner {tmp_path}/banner\nForceCommand login-shell")
    machine.script(
        "login-shell",
        rf"""printf 'Welcome\n\033[2J\0\377{{"type": "hello"}} no newline'; echo 'stty: not a tty' >&2
        exec {shutil.which(shell)} -c "$SSH_ORIGINAL_COMMAND" """,
    )
    (machine.folder / ".cshrc").write_text("echo Loading modules\n")
    assert lines_of(machine, machine.log, transport=transport) == machine.log.all


def test_a_shell_that_never_stops_printing(machines):
    (host,) = machines(sshd_config=f"ForceCommand {shutil.which('yes')}").read().hosts
    assert host.status == FAILED and "start-up files" in host.error


def test_a_folders_name_reaches_no_shell(machines):
    machine = machines()
    log = NumberedLog(machine.folder / """a b'"$(echo x)`echo y`;!é""" / "StartLog")
    log.write()
    assert lines_of(machine, log) == log.all


def test_nothing_is_written_on_the_host(machines):
    machine = machines()
    before = set(machine.folder.rglob("*"))
    assert lines_of(machine, machine.log) == machine.log.all
    assert set(machine.folder.rglob("*")) == before


def test_sudo_reads_as_that_account_and_no_more(machines):
    as_nobody = ["sudo", "-n", "-u", "nobody", "python3", "-c", ""]
    if os.geteuid() or not shutil.which("sudo") or subprocess.run(as_nobody, capture_output=True).returncode:
        pytest.skip("needs root, sudo, and a python3 for every account")
    machine = machines()
    machine.install("sudo")
    with tempfile.TemporaryDirectory() as folder:
        log = NumberedLog(Path(folder, "StartLog"))
        log.write()
        (host,) = machine.read(f"ep1:{folder}", sudo="nobody").hosts
        assert host.status == FAILED and "Permission denied" in host.error
        shutil.chown(folder, "nobody")
        assert lines_of(machine, log, sudo="nobody") == log.all


def test_sudo_that_wants_a_password(machines):
    machine = machines()
    machine.script("sudo", "echo 'sudo: a password is required' >&2; exit 1")
    (host,) = machine.read(sudo="condor").hosts
    assert host.status == FAILED and "a password is required" in host.error and "NOPASSWD" in host.error


def test_sudo_takes_only_an_account_name(machines):
    (host,) = machines().read(sudo="two words").hosts
    assert host.status == FAILED and "not an account name" in host.error


@pytest.mark.skipif(not PYTHON36, reason="CONDORTOP_TEST_PYTHON36 names no interpreter")
def test_python_3_6(watching):
    machine, watch = watching("paramiko", python=PYTHON36, LC_ALL="C")
    assert watch.session.hosts["ep1"].facts["reader"] == "Python 3.6"
    watch.log.rotate()
    watch.log.write()
    machine.relay.cut()
    assert watch.catch_up() == watch.log.all

    stamp = watch.lines[0].text[:17]
    (machine.log.path.parent / "ShadowLog").write_text(f"{stamp} (7.0) (41): é\n{stamp} (17.0) (42): Other\n")
    (machine.bin / "condor_master").symlink_to(shutil.which("sleep"))
    with subprocess.Popen([machine.bin / "condor_master", "60"]) as master:
        snapshot = machine.read(scope=JobScope(job_selector("7.0"), since=watch.lines[0].time - 60))
        listed = eventually(lambda: master.pid in [process.pid for process in machine.read().processes])
        master.kill()
    assert listed and [line.brief for line in snapshot.stories[0].lines] == ["é"]
