"""Finding a personal HTCondor that only its running condor_master knows of."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from condortop.remote.probe import site
from tests.ssh.helpers import eventually

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")


@pytest.fixture
def home(tmp_path):
    """`home/config` names `home` as LOG. Without CONDOR_CONFIG, `home/bin/condor_config_val` names `home/bin`."""
    folder = tmp_path / "müller"
    (folder / "bin").mkdir(parents=True)
    (folder / "config").write_text(f"LOG = {folder}\n")
    tool = folder / "bin/condor_config_val"
    tool.write_text(f'#!/bin/sh\n{shutil.which("cat")} "$CONDOR_CONFIG" || echo "LOG = {folder}/bin"\n')
    tool.chmod(0o755)
    return folder


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts a process under a name. The probe sees no other, as other tests start masters too."""
    sleep, listdir, started = shutil.which("sleep"), os.listdir, []
    monkeypatch.delenv("CONDOR_CONFIG")
    monkeypatch.setattr(site, "USUAL_FOLDERS", ("/nowhere",))
    monkeypatch.setattr(os, "listdir", lambda path: [str(p.pid) for p in started] if path == "/proc" else listdir(path))

    def start_process(name, **environment):
        program = tmp_path / str(len(started)) / name
        program.parent.mkdir()
        program.symlink_to(sleep)
        started.append(subprocess.Popen([program, "60"], env={"PATH": os.devnull, **environment}))
        # Popen can return before the kernel shows the environment.
        assert eventually(Path(f"/proc/{started[-1].pid}/environ").read_bytes)

    yield start_process
    for process in started:
        process.kill()
        process.wait()


def log_folder(monkeypatch, login_path=os.devnull):
    monkeypatch.setenv("PATH", str(login_path))
    host = site.Machine(None)
    host.survey()
    return Path(*host.folders)


def test_its_master_gives_the_configuration_and_the_tools(home, start, monkeypatch):
    start("condor_master", CONDOR_CONFIG=home / "config", PATH=home / "bin")
    assert log_folder(monkeypatch) == home


def test_the_tools_may_be_only_on_the_login_s_path(home, start, monkeypatch):
    start("condor_master", CONDOR_CONFIG=home / "config")
    assert log_folder(monkeypatch, home / "bin") == home


def test_a_master_that_names_no_configuration_does_not_hide_the_login_s_tools(home, start, monkeypatch):
    start("condor_master")
    assert log_folder(monkeypatch, home / "bin") == home / "bin"


def test_a_master_in_a_container_is_passed_over(home, start, monkeypatch):
    start("condor_master", CONDOR_CONFIG="/only/in/the/container")
    start("condor_master", CONDOR_CONFIG=home / "config", PATH=home / "bin")
    assert log_folder(monkeypatch) == home


def test_a_process_name_that_the_kernel_cut_inside_a_letter_does_no_harm(home, start, monkeypatch):
    start("ü" * 8)
    start("condor_master", CONDOR_CONFIG=home / "config", PATH=home / "bin")
    assert log_folder(monkeypatch) == home
