"""ssh_config, the user's keys, and the choice of transport."""

import os
import shutil
import socket
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from condortop.remote.transports.ssh import auth
from condortop.remote.transports.ssh.choice import beyond_paramiko
from condortop.remote.transports.ssh.connection import Target
from condortop.remote.transports.ssh.settings import parse_hop, resolve
from tests.ssh.helpers import Answers, eventually, failure, read_all, works
from tests.support.processes import has_ended
from tests.support.sshd import free_port, keygen, public

needs_ssh = pytest.mark.skipif(not shutil.which("ssh"), reason="no ssh")


def test_include_match_and_tokens(sshd, dialer, tmp_path):
    sshd.user_key.rename(tmp_path / "key of ap1")
    (tmp_path / "included").write_text(f'Match originalhost ap*\nPort {sshd.port}\nIdentityFile "{tmp_path}/key of %n"')
    dial = dialer(sshd.client_config(f"Include {tmp_path}/included", port=free_port()))
    assert works(dial.connect(Target("ap1")))
    error = failure(dial, "node1")
    assert "Connection refused" in str(error) and error.retry


def test_the_targets_user_and_port_win(sshd, dialer):
    error = failure(dialer(sshd.client_config(port=free_port())), Target("ap1", "no-such-user", sshd.port))
    assert "Login as no-such-user was refused (the server takes publickey)" in str(error) and not error.retry


def test_a_broken_config_is_named(sshd, dialer):
    error = failure(dialer(sshd.client_config("Nonsense yes")))
    assert "nonsense" in str(error) and not error.retry


@pytest.mark.slow
def test_a_silent_server_times_out(sshd, dialer):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        error = failure(dialer(sshd.client_config(port=silent.getsockname()[1], ConnectTimeout=1)))
    assert "timed out" in str(error) and error.retry


@pytest.mark.parametrize("options", [["-t", "ecdsa"], ["-t", "rsa", "-b", "2048", "-m", "PEM"]])
def test_key_types(sshd, dialer, tmp_path, options):
    subprocess.run(["ssh-keygen", "-q", *options, "-N", "open up", "-f", tmp_path / "key"], check=True)
    sshd.authorized_keys.write_text(public(tmp_path / "key"))
    assert works(dialer(sshd.client_config(IdentityFile=tmp_path / "key"), Answers("open up")).connect(Target("ap1")))


def test_the_agent_and_identities_only(sshd, dialer, agent, tmp_path, monkeypatch):
    address = agent(sshd.user_key)
    sshd.user_key.unlink()
    assert works(dialer(sshd.client_config(IdentityAgent=address)).connect(Target("ap1")))
    monkeypatch.setenv("SSH_AUTH_SOCK", address)
    other = {"IdentityAgent": None, "IdentityFile": tmp_path / "absent"}
    assert "refused" in str(failure(dialer(sshd.client_config(**other))))
    assert works(dialer(sshd.client_config(IdentitiesOnly="no", **other)).connect(Target("ap1")))


def test_too_many_keys_is_final(sshds, dialer, tmp_path):
    keys = "".join(f"IdentityFile {keygen(tmp_path / name)}\n" for name in "ab")
    error = failure(dialer(sshds("MaxAuthTries 1").client_config(keys)))
    assert "IdentitiesOnly" in str(error) and not error.retry


def test_nothing_of_the_users_session_settings_applies(sshd, dialer, agent, tmp_path):
    port = free_port()
    config = sshd.client_config(
        RequestTTY="force",
        RemoteCommand="echo theirs",
        PermitLocalCommand="yes",
        LocalCommand=f"touch {tmp_path}/ran",
        LocalForward=f"127.0.0.1:{port} 127.0.0.1:{sshd.port}",
        ForwardAgent="yes",
        IdentityAgent=agent(sshd.user_key),
    )
    assert read_all(dialer(config).connect(Target("ap1")).start('echo "[$SSH_TTY$SSH_AUTH_SOCK]"')) == b"[]\n"
    assert not (tmp_path / "ran").exists()
    with socket.socket() as sock:
        assert sock.connect_ex(("127.0.0.1", port))


def test_paramiko_is_the_default_even_with_kerberos_enabled(sshd, dialers):
    assert dialers(sshd.client_config(GSSAPIAuthentication="yes")).connect(Target("ap1")).transport == "paramiko"


def test_kerberos_in_use_goes_to_the_systems_ssh(sshds, dialers, monkeypatch):
    sshd = sshds("GSSAPIAuthentication yes")
    sshd.authorized_keys.write_text("")
    config = sshd.client_config(GSSAPIAuthentication="yes")
    for ticket, connections in (False, 1), (True, 2):
        sshd.log.write_text("")
        monkeypatch.setattr(auth, "has_kerberos_ticket", lambda ticket=ticket: ticket)
        assert "refused" in str(failure(dialers(config)))
        assert sshd.log.read_text().count("Connection from") == connections


def test_user_certificates_go_to_the_systems_ssh(sshd, dialers, agent, tmp_path):
    authority = keygen(tmp_path / "ca")
    subprocess.run(["ssh-keygen", "-q", "-s", authority, "-I", "me", "-n", "admin", sshd.user_key], check=True)
    sshd.authorized_keys.write_text(f'cert-authority,principals="admin" {public(authority)}')
    in_agent = sshd.client_config(IdentityAgent=agent(sshd.user_key), IdentityFile=tmp_path / "no", IdentitiesOnly="no")
    assert [dialers(config).connect(Target("ap1")).transport for config in (sshd.config, in_agent)] == ["ssh", "ssh"]


def test_security_keys_go_to_the_systems_ssh(sshd):
    Path(f"{sshd.user_key}.pub").write_text("sk-ssh-ed25519@openssh.com AAAA")
    assert beyond_paramiko(resolve(Target("ap1"), sshd.config)) == "security keys"


@needs_ssh
def test_a_sha1_server_works_once_ssh_config_allows_it(asking, dialers):
    server = asking(kex_algs=["diffie-hellman-group14-sha1"])
    error = failure(dialers(server.config))
    assert "No algorithm in common" in str(error) and not error.retry
    server.config.write_text(server.config.read_text() + "KexAlgorithms +diffie-hellman-group14-sha1\n")
    assert works(dialers(server.config).connect(Target("ap1")))


def test_a_server_that_takes_only_sha1_signatures(sshds, dialers, tmp_path):
    sshd = sshds("PubkeyAcceptedAlgorithms ssh-rsa")
    subprocess.run(["ssh-keygen", "-q", "-t", "rsa", "-b", "2048", "-N", "", "-f", tmp_path / "key"], check=True)
    sshd.authorized_keys.write_text(public(tmp_path / "key"))
    config = sshd.client_config(IdentityFile=tmp_path / "key", PubkeyAcceptedAlgorithms="ssh-rsa")
    assert dialers(config).connect(Target("ap1")).transport == "ssh"


def test_a_running_control_master_is_used_and_left_running(sshd, dialers):
    with tempfile.TemporaryDirectory() as folder:
        config = sshd.client_config(ControlPath=f"{folder}/%n", ControlMaster="auto")
        with subprocess.Popen(["ssh", "-N", "-F", config, "ap1"], stdin=subprocess.DEVNULL) as master:
            try:
                assert eventually(Path(folder, "ap1").exists)
                for _ in range(2):
                    connection = dialers(config).connect(Target("ap1"))
                    assert works(connection)
                    connection.close()
                assert sshd.logins() == 1
            finally:
                master.kill()


def test_without_an_ssh_program(asking, dialers, monkeypatch, tmp_path):
    server = asking()
    monkeypatch.setenv("PATH", str(tmp_path))
    assert works(dialers(server.config).connect(Target("ap1")))
    assert "no ssh program" in str(failure(dialers(server.config, "ssh")))


def test_hops():
    assert parse_hop("Gate") == Target("Gate")
    assert parse_hop("ssh://me@example.org@[2001:db8::1]:2222") == Target("2001:db8::1", "me@example.org", 2222)


def test_importing_the_dialer_leaves_paramiko_out():
    code = "import sys, condortop.remote.transports.ssh.dialer; print('paramiko' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code]) == b"False\n"


def test_nothing_outlives_a_killed_condortop(sshd, transport, tmp_path):
    code = f"""if True:
        from condortop.remote.transports.ssh.dialer import Dialer, Target
        channel = Dialer({str(sshd.config)!r}, {transport!r}).connect(Target("ap1")).start("echo; cat")
        print(channel.recv(1, 20), flush=True)
        channel.recv(1, 60)"""
    with tempfile.TemporaryDirectory() as runtime:
        env = {**os.environ, "XDG_RUNTIME_DIR": runtime}
        with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, env=env) as process:
            assert process.stdout.readline() == b"b'\\n'\n"
            ours = psutil.Process(process.pid).children(recursive=True) + sshd.processes()
            process.kill()
        assert eventually(lambda: all(map(has_ended, ours)) and not os.listdir(runtime))
