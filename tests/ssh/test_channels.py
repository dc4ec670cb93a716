"""Commands and SFTP on a host that has let us in."""

import os
import threading

import pytest

from condortop.remote.errors import SourceError
from condortop.remote.transports.ssh.connection import Target
from tests.ssh.helpers import read_all, works
from tests.support.relay import Relay


def test_output_errors_and_status(sshd, dialer, transport):
    connection = dialer(sshd.config).connect(Target("ap1"))
    channel = connection.start("echo out; echo err >&2; exit 3")
    assert read_all(channel) == b"out\n"
    assert channel.outcome() == (3, "err\n")
    assert connection.transport == transport


def test_any_bytes_go_both_ways_at_once(sshd, dialer):
    data = b"\n~.\n" + os.urandom(5_000_000)
    channel = dialer(sshd.config).connect(Target("ap1")).start(f"head -c {len(data)}")
    threading.Thread(target=channel.send, args=[data]).start()
    assert read_all(channel) == data


def test_a_flood_of_errors_neither_blocks_nor_is_kept(sshd, dialer):
    channel = dialer(sshd.config).connect(Target("ap1")).start("head -c 3000000 /dev/zero >&2; echo ok")
    assert read_all(channel) == b"ok\n"
    assert len(channel.outcome()[1]) == 4096


def test_silence_times_out_and_close_wakes_the_reader(sshd, dialer):
    channel = dialer(sshd.config).connect(Target("ap1")).start("cat")
    with pytest.raises(TimeoutError):
        channel.recv(1, 0.05)
    threading.Timer(0.05, channel.close).start()
    assert channel.recv(1, 20) == b""
    with pytest.raises(OSError):
        channel.send(b"x")


def test_sftp_and_commands_share_one_login(sshd, dialer, tmp_path):
    (tmp_path / "StartLog").write_bytes(b"line\n" * 20000)
    connection = dialer(sshd.config).connect(Target("ap1"))
    with connection.sftp() as sftp, sftp.open(str(tmp_path / "StartLog")) as file:
        assert "StartLog" in sftp.listdir(str(tmp_path))
        assert file.read() == b"line\n" * 20000
    assert works(connection)
    assert sshd.logins() == 1


def test_a_host_without_sftp(sshds, dialer):
    connection = dialer(sshds("Subsystem other /bin/false").config).connect(Target("ap1"))
    with pytest.raises(SourceError, match="SFTP did not start") as caught:
        connection.sftp()
    assert not caught.value.retry


def test_a_cut_link_has_no_status_and_can_be_dialled_again(sshd, dialer):
    with Relay(sshd.port) as relay:
        dial = dialer(sshd.client_config(port=relay.port))
        connection = dial.connect(Target("ap1"))
        channel = connection.start("echo up; cat")
        assert channel.recv(9, 20) == b"up\n"
        relay.cut()
        assert read_all(channel) == b""
        assert channel.outcome()[0] is None
        with pytest.raises(SourceError) as caught:
            connection.start("true")
        assert caught.value.retry
        assert works(dial.connect(Target("ap1")))


def test_close_does_not_wait_for_a_frozen_host(sshd, dialer):
    with Relay(sshd.port) as relay:
        dial = dialer(sshd.client_config(port=relay.port))
        channel = dial.connect(Target("ap1")).start("cat")
        relay.freeze()
        dial.close()
        assert channel.recv(1, 20) == b""
        with pytest.raises(SourceError, match="cancelled"):
            dial.connect(Target("ap1"))
