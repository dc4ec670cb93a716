"""Host keys are always checked, and names from logs are held to more."""

import subprocess

import pytest

from condortop.remote.errors import HostKeyUnknown
from condortop.remote.transports.ssh.connection import Target
from condortop.remote.transports.ssh.settings import is_plain_name
from tests.ssh.helpers import Answers, failure, works
from tests.support.relay import Relay
from tests.support.sshd import ALIAS, keygen, public


def ssh_keygen(*arguments):
    return subprocess.run(["ssh-keygen", *arguments], check=True, capture_output=True, text=True).stdout


@pytest.mark.parametrize("pattern", ["other,[127.0.0.1]:{port}", "[127.0.?.*]:*,!other", "127.0.0.1"])
def test_entries_that_match(sshd, dialer, pattern):
    sshd.known_hosts.write_text(f"# note\nbroken\n{pattern.format(port=sshd.port)} {public(sshd.host_key)} note\n")
    assert works(dialer(sshd.client_config(HostKeyAlias=None)).connect(Target("ap1", trusted=False)))


def test_hashed_entries(sshd, dialer):
    ssh_keygen("-H", "-f", sshd.known_hosts)
    assert works(dialer(sshd.config).connect(Target("ap1", trusted=False)))


def test_a_negated_pattern_does_not_match(sshd, dialer):
    sshd.known_hosts.write_text(f"*,!{ALIAS} {public(sshd.host_key)}\n")
    answers = Answers("yes")
    error = failure(dialer(sshd.config, answers))
    assert "unknown" in str(error) and not error.retry and not answers.asked


def test_the_known_type_is_asked_for(sshds, dialer, tmp_path):
    key = keygen(tmp_path / "ecdsa", "ecdsa")
    sshd = sshds(f"HostKey {key}")
    sshd.known_hosts.write_text(f"{ALIAS} {public(key)}\n")
    assert works(dialer(sshd.config).connect(Target("ap1")))


def test_an_unknown_key_is_shown_and_saved_only_if_accepted(sshd, dialer):
    sshd.known_hosts.write_text("# note\n")
    answers = Answers("no", "yes")
    dial = dialer(sshd.client_config(StrictHostKeyChecking="ask", HashKnownHosts="yes", HostKeyAlias=None), answers)
    assert "not accepted" in str(failure(dial))
    assert (sshd.known_hosts.read_text(), sshd.logins()) == ("# note\n", 0)
    dial.connect(Target("ap1"))
    _, question, secret = answers.asked[1]
    assert ssh_keygen("-lf", sshd.host_key).split()[1] in question and not secret
    assert public(sshd.host_key) in ssh_keygen("-F", f"[127.0.0.1]:{sshd.port}", "-f", sshd.known_hosts)
    assert "127.0.0.1" not in sshd.known_hosts.read_text()


def test_accept_new_saves_without_asking(sshd, dialer):
    sshd.known_hosts.unlink()
    dialer(sshd.client_config(StrictHostKeyChecking="accept-new")).connect(Target("ap1"))
    assert sshd.known_hosts.read_text() == f"{ALIAS} {public(sshd.host_key)}\n"


@pytest.mark.parametrize("kind", ["ed25519", "ecdsa"])
def test_a_changed_key_is_refused_even_with_checking_off(sshd, dialer, tmp_path, kind):
    sshd.known_hosts.write_text(f"{ALIAS} {public(keygen(tmp_path / 'old', kind))}\n")
    error = failure(dialer(sshd.client_config(StrictHostKeyChecking="no"), Answers("yes")))
    assert "has changed" in str(error) and not error.retry and sshd.logins() == 0


def test_a_revoked_key_is_refused(sshd, dialer):
    sshd.known_hosts.write_text(f"{ALIAS} {public(sshd.host_key)}\n@revoked * {public(sshd.host_key)}\n")
    error = failure(dialer(sshd.config))
    assert "revoked" in str(error) and not error.retry


def test_a_host_certificate_goes_to_the_systems_ssh(sshds, dialers, tmp_path):
    authority, key = keygen(tmp_path / "ca"), keygen(tmp_path / "certified", "ecdsa")
    ssh_keygen("-s", authority, "-I", "host", "-h", "-n", ALIAS, key)
    sshd = sshds(f"HostKey {key}\nHostCertificate {key}-cert.pub")
    sshd.known_hosts.write_text(f"@cert-authority test-* {public(authority)}\n")
    assert dialers(sshd.config).connect(Target("ap1", trusted=False)).transport == "ssh"
    assert "--transport ssh" in str(failure(dialers(sshd.config, "paramiko")))


def test_an_untrusted_name_with_no_known_key_is_not_connected_to(sshd, dialer):
    sshd.known_hosts.write_text("")
    answers = Answers("yes")
    with Relay(sshd.port) as relay:
        config = sshd.client_config(port=relay.port, StrictHostKeyChecking="accept-new")
        assert isinstance(failure(dialer(config, answers), Target("node1", trusted=False)), HostKeyUnknown)
        assert (relay.connections, answers.asked) == (0, [])


def test_an_odd_untrusted_name_never_reaches_ssh(sshd, dialer, tmp_path):
    dial = dialer(sshd.client_config(f'Match exec "touch {tmp_path}/ran"'))
    assert "not a plain host name" in str(failure(dial, Target("a b", trusted=False)))
    assert not (tmp_path / "ran").exists()


def test_a_name_is_never_an_option(sshd, dialer):
    assert "rejects the host name" in str(failure(dialer(sshd.config), "-V"))


def test_plain_names():
    assert all(map(is_plain_name, ["ap1", "node-7.example.org.", "node_7", "192.0.2.1", "2001:db8::1"]))
    odd = ["", "-v", "a b", "a\n", "a;b", "$(a)", "u@a", "a..b", "a%h", "fe80::1%$(a)", "é", "a\0", "a" * 64]
    assert not any(map(is_plain_name, odd))
