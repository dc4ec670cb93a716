"""condortop logs in exactly where `ssh` does. The real ssh is the judge of each case."""

import socket
import subprocess
import threading
from pathlib import Path

import pytest

from condortop.remote.transports.ssh.algorithms import allowed
from condortop.remote.transports.ssh.connection import Target
from condortop.remote.transports.ssh.failures import NeedsSystemSsh
from condortop.remote.transports.ssh.known_hosts import KnownHost
from condortop.remote.transports.ssh.settings import Settings, resolve
from tests.ssh.helpers import Answers, failure, works
from tests.support.sshd import ALIAS, keygen, public


def ssh_gets_in(config):
    return not subprocess.run(["ssh", "-F", config, "-oBatchMode=yes", "ap1", "true"], capture_output=True).returncode


def rsa_user_key(sshd, **options):
    key = keygen(sshd.folder / "rsa", "rsa", bits=1024, **options)
    sshd.authorized_keys.write_text(public(key))
    return key


def short_user_key(sshd, agent):
    return sshd.client_config(IdentityFile=rsa_user_key(sshd), RequiredRSASize=2048)


def short_key_in_the_agent(sshd, agent):
    return sshd.client_config(IdentityAgent=agent(rsa_user_key(sshd)), IdentitiesOnly="no", RequiredRSASize=2048)


def short_host_key(sshd, agent):
    sshd.stop()
    sshd.host_key.unlink()
    sshd.known_hosts.write_text(f"{ALIAS} {public(keygen(sshd.host_key, 'rsa', bits=1024))}\n")
    sshd.start()
    return sshd.client_config(RequiredRSASize=2048)


def key_type_not_accepted(sshd, agent):
    return sshd.client_config(PubkeyAcceptedAlgorithms="-ssh-ed*")


def agents_key_type_not_accepted(sshd, agent):
    return sshd.client_config(IdentityAgent=agent(sshd.user_key), PubkeyAcceptedAlgorithms="rsa-sha2-512")


def no_signature_in_common(sshd, agent):
    sshd.stop()
    with (sshd.folder / "sshd_config").open("a") as config:
        config.write("PubkeyAcceptedAlgorithms rsa-sha2-512\n")
    sshd.start()
    return sshd.client_config(IdentityFile=rsa_user_key(sshd), PubkeyAcceptedAlgorithms="rsa-sha2-256")


def key_that_others_can_read(sshd, agent):
    sshd.user_key.chmod(0o640)
    return sshd.config


def stale_public_half(sshd, agent):
    Path(f"{sshd.user_key}.pub").write_text(public(sshd.host_key))
    return sshd.config


def known_key_under_the_wrong_type(sshd, agent):
    sshd.known_hosts.write_text(sshd.known_hosts.read_text().replace("ssh-ed25519", "ssh-rsa"))
    return sshd.config


def key_revoked_by_a_command(sshd, agent):
    return sshd.client_config(KnownHostsCommand=f"/bin/echo @revoked {ALIAS} {public(sshd.host_key)}")


def unknown_token(sshd, agent):
    return sshd.client_config("IdentityFile /keys/%z")


def unset_variable(sshd, agent):
    return sshd.client_config("IdentityFile ${CONDORTOP_UNSET}/key")


REFUSALS = {
    short_user_key: "rsa has 1024 bits, and RequiredRSASize is 2048",
    short_key_in_the_agent: "A key in the agent has 1024 bits",
    short_host_key: "Its RSA host key has 1024 bits",
    key_type_not_accepted: "which PubkeyAcceptedAlgorithms does not allow",
    agents_key_type_not_accepted: "which PubkeyAcceptedAlgorithms does not allow",
    no_signature_in_common: "was refused",
    key_that_others_can_read: "chmod 600",
    stale_public_half: "does not match",
    known_key_under_the_wrong_type: "host key",
    key_revoked_by_a_command: "KnownHostsCommand",
    unknown_token: "ssh rejects",
    unset_variable: "ssh rejects",
}


@pytest.mark.parametrize("case", REFUSALS, ids=lambda case: case.__name__)
def test_no_login_where_ssh_refuses(sshd, agent, dialers, case):
    config = case(sshd, agent)
    assert not ssh_gets_in(config)
    error = failure(dialers(config, "paramiko"))
    assert REFUSALS[case] in str(error) and not error.retry
    assert sshd.logins() == 0


@pytest.mark.parametrize("case", [short_user_key, short_host_key, key_that_others_can_read])
def test_the_systems_ssh_names_the_cause(sshd, dialers, case):
    error = failure(dialers(case(sshd, None), "ssh"))
    assert ("chmod 600" if case is key_that_others_can_read else "RequiredRSASize") in str(error) and not error.retry


def test_a_short_key_is_left_out_after_its_passphrase(sshd, dialers):
    config = sshd.client_config(IdentityFile=rsa_user_key(sshd, passphrase="open up"), RequiredRSASize=2048)
    assert "has 1024 bits" in str(failure(dialers(config, "paramiko", Answers("open up"))))


def test_a_key_at_the_limits_is_used(sshd, dialers):
    options = {"RequiredRSASize": 1024, "PubkeyAcceptedAlgorithms": "rsa-sha2-256"}
    config = sshd.client_config(IdentityFile=rsa_user_key(sshd), **options)
    assert works(dialers(config, "paramiko").connect(Target("ap1")))


def test_the_connection_hash_names_a_key(sshd, dialers, tmp_path):
    config = sshd.client_config(IdentityFile=tmp_path / "%C-100%%")
    digest = resolve(Target("ap1"), sshd.client_config(ControlPath="%C")).get("controlpath")
    sshd.user_key.rename(tmp_path / f"{digest}-100%")
    assert ssh_gets_in(config)
    assert works(dialers(config, "paramiko").connect(Target("ap1")))


def test_another_key_for_the_address_is_left_to_ssh(sshd):
    sshd.known_hosts.write_text(f"192.0.2.7 {public(sshd.user_key)}\n")
    known_key, other_key = (public(key).split()[1] for key in (sshd.user_key, sshd.host_key))
    checking, lax = (
        KnownHost(resolve(Target("ap1"), sshd.client_config(port=22, CheckHostIP=v))) for v in ("yes", "no")
    )
    lax.check_address("192.0.2.7", other_key)
    checking.check_address("192.0.2.7", known_key)
    checking.check_address("192.0.2.8", other_key)
    with pytest.raises(NeedsSystemSsh):
        checking.check_address("192.0.2.7", other_key)


@pytest.mark.parametrize(
    ("listed", "expected"),
    [
        (None, ["aes128-ctr", "aes256-ctr"]),
        ("+3des-cbc", ["aes128-ctr", "aes256-ctr", "3des-cbc"]),
        ("-aes128*", ["aes256-ctr"]),
        ("3des-cbc", ["3des-cbc"]),
    ],
)
def test_algorithm_lists_as_ssh_config_writes_them(listed, expected):
    settings = Settings(Target("ap1"), [], {"ciphers": [listed]} if listed else {})
    assert allowed(settings, "ciphers", ["aes128-ctr", "aes256-ctr", "3des-cbc"]) == expected


@pytest.mark.parametrize(
    ("greeting", "cause"), [("Not allowed at this time", "PerSourcePenalties"), ("Exceeded MaxStartups", "MaxStartups")]
)
def test_a_server_that_turns_us_away_is_no_network_fault(sshd, dialer, greeting, cause):
    def drop():
        with server.accept()[0] as connection:
            connection.sendall(f"{greeting}\r\n".encode())

    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=drop, daemon=True).start()
        error = failure(dialer(sshd.client_config(port=server.getsockname()[1])))
    assert cause in str(error) and "network" not in str(error) and error.retry
