import shutil

import pytest

from condortop.remote.ssh.dialer import Dialer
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
