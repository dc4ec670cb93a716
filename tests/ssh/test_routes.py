"""Jump hosts, proxy commands, and many hosts at once."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import pytest

from condortop.remote.transports.ssh import builtin
from condortop.remote.transports.ssh.connection import Target
from condortop.remote.transports.ssh.dialer import PER_SERVER
from condortop.remote.transports.ssh.gate import Gate
from tests.ssh.helpers import Answers, connect_all, eventually, failure, works
from tests.support.relay import Relay
from tests.support.sshd import free_port, keygen, public


def test_a_chain_of_jump_hosts_is_shared(sshd, dialer):
    config = sshd.client_config(f"Host node*\nProxyJump outer,inner:{sshd.port}")
    assert all(map(works, connect_all(dialer(config), 3)))
    assert sshd.logins() == 2 + 3


@pytest.mark.slow
def test_a_jump_host_that_died_or_froze_is_dialled_again(sshd, dialer, monkeypatch):
    monkeypatch.setattr(builtin, "_PING_SECONDS", 1)
    with Relay(sshd.port) as relay:
        dial = dialer(sshd.client_config(f"Host node*\nProxyJump gate:{relay.port}\nConnectTimeout 1"))
        dial.connect(Target("node1"))
        relay.cut()
        assert works(dial.connect(Target("node1")))
        relay.freeze(new_too=False)
        assert eventually(lambda: not isinstance(connect_all(dial, 1)[0], Exception))
        assert relay.connections == 3


def test_a_dead_host_leaves_the_jump_host_up(sshd, dialer):
    dial = dialer(sshd.client_config(f"Host dead\nPort {free_port()}\nHost dead node*\nProxyJump gate"))
    connection = dial.connect(Target("node1"))
    error = failure(dial, "dead")
    assert "Cannot connect" in str(error) and error.retry
    assert works(connection) and sshd.logins() == 2


def test_a_refusing_jump_host_is_named(sshd, dialer):
    error = failure(dialer(sshd.client_config("Host ap1\nProxyJump no-such-user@gate")))
    assert str(error).startswith("Jump host gate: Login as no-such-user was refused") and not error.retry


def test_a_loop_of_jump_hosts(sshd, dialer):
    assert "loop" in str(failure(dialer(sshd.client_config("Host ap1\nProxyJump gate\nHost gate\nProxyJump ap1"))))


def test_paramiko_behind_a_jump_host_that_needs_ssh(sshd, dialers):
    config = sshd.client_config("Host node*\nProxyJump gate\nHost gate\nBindAddress 127.0.0.1")
    connections = connect_all(dialers(config), 2)
    assert all(connection.transport == "paramiko" and works(connection) for connection in connections)
    assert sshd.logins() == 3


def test_a_proxy_command_can_ask_questions(sshd, dialer, tmp_path):
    key = keygen(tmp_path / "locked", passphrase="open up")
    sshd.authorized_keys.write_text(f"{public(sshd.user_key)}\n{public(key)}\n")
    config = sshd.client_config(ProxyCommand=f"ssh -F {sshd.client_config(IdentityFile=key)} -W %h:%p gate")
    assert works(dialer(config, Answers("open up")).connect(Target("ap1")))
    assert not failure(dialer(config)).retry


def test_a_proxy_command_that_exits_is_quoted(sshd, dialer):
    error = failure(dialer(sshd.client_config(ProxyCommand="sh -c 'echo no route >&2'")))
    assert "no route" in str(error) and error.retry


@pytest.mark.slow
def test_handshakes_with_one_server_are_bounded(sshds, dialer):
    sshd = sshds("MaxStartups 10")
    with Relay(sshd.port) as relay, ThreadPoolExecutor() as pool:
        relay.freeze()
        dialling = pool.submit(
            connect_all, dialer(sshd.client_config(port=relay.port, KexAlgorithms="ecdh-sha2-nistp256")), 14
        )
        assert eventually(lambda: relay.connections >= PER_SERVER)
        threading.Event().wait(0.3)
        assert relay.connections == PER_SERVER
        relay.thaw()
        assert all(map(works, dialling.result()))


def test_stalled_holders_stop_counting():
    gate = Gate(2, patience=0.05)
    passed = threading.Event()

    def pass_thrice():
        with ExitStack() as held:
            for _ in range(3):
                held.enter_context(gate.passage())
            passed.set()

    threading.Thread(target=pass_thrice, daemon=True).start()
    assert passed.wait(20)
