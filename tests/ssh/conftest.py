import os
import shutil
import subprocess
import tempfile

import pytest

from condortop.remote.transports.ssh.dialer import Dialer
from tests.ssh.asking_server import AskingServer
from tests.support.sshd import Sshd, available


@pytest.fixture(autouse=True)
def isolated(monkeypatch, capfd):
    """No test meets the user's agent, and none may print."""
    monkeypatch.delenv("SSH_AUTH_SOCK", raising=False)
    monkeypatch.setenv("SHELL", "/bin/sh")
    yield
    assert capfd.readouterr() == ("", "")


@pytest.fixture(params=["paramiko", "ssh"])
def transport(request):
    if request.param == "ssh" and not shutil.which("ssh"):
        pytest.skip("no ssh")
    return request.param


@pytest.fixture
def dialers():
    made = []

    def make(config, transport="auto", prompter=None):
        made.append(Dialer(config, transport, prompter))
        return made[-1]

    yield make
    for dialer in made:
        dialer.close()


@pytest.fixture
def dialer(dialers, transport):
    return lambda config, prompter=None: dialers(config, transport, prompter)


@pytest.fixture
def sshds(tmp_path):
    if not available():
        pytest.skip("no sshd")
    made = []

    def make(extra_config=""):
        made.append(Sshd(tmp_path, extra_config))
        made[-1].start()
        return made[-1]

    yield make
    for server in made:
        server.stop()


@pytest.fixture
def sshd(sshds):
    return sshds()


@pytest.fixture
def asking(tmp_path):
    made = []

    def make(*steps, **options):
        made.append(AskingServer(tmp_path, list(steps), **options))
        return made[-1]

    yield make
    for server in made:
        server.stop()


@pytest.fixture
def agent(sshd):
    """A private ssh-agent. Call it with keys to add; it returns the socket."""
    with tempfile.TemporaryDirectory() as folder:
        address = f"{folder}/agent"

        def add(*keys):
            env = {**os.environ, "SSH_AUTH_SOCK": address}
            subprocess.run(["ssh-add", "-q", *keys], env=env, check=True, capture_output=True)
            return address

        with subprocess.Popen(
            ["ssh-agent", "-D", "-a", address], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
        ) as process:
            process.stdout.read(1)
            yield add
            process.kill()
