"""A quiet host over paramiko needs no thread to read it, and yet nothing that it does is missed."""

import queue
import threading
from contextlib import closing
from functools import partial

import pytest

from condortop.remote.links.frame_reader import FrameReader
from condortop.remote.links.stream_link import StreamLink
from condortop.remote.probe.stream import encode
from condortop.remote.transports.ssh.connection import Target
from condortop.remote.transports.transport import Rest
from tests.ssh.helpers import eventually, read_all
from tests.support.relay import Relay

BEAT = {"type": "beat", "now": 1.0, "clock": 2.0, "stalled": 0.0}
DONE = {"type": "done", "id": 1}


@pytest.fixture
def start(sshd, dialers):
    return lambda command, config=sshd.config: dialers(config, "paramiko").connect(Target("ap1")).start(command)


def rest(channel, take=lambda data: True, patience=60):
    woken = threading.Event()
    assert channel.rest(Rest(take, woken.set, patience))
    return woken


@pytest.mark.parametrize("command", ["read line", "read line; echo no >&2; cat"])
def test_the_end_or_an_error_ends_a_rest(start, command):
    channel = start(command)
    woken = rest(channel)
    channel.send(b"\n")
    assert woken.wait(20)
    assert not channel.rest(Rest(bool, woken.set, 60))


def test_a_cut_link_ends_a_rest(sshd, start):
    with Relay(sshd.port) as relay:
        channel = start("cat", sshd.client_config(port=relay.port))
        woken = rest(channel)
        relay.cut()
        assert woken.wait(20) and read_all(channel) == b""


def test_silence_ends_a_rest(start):
    assert rest(start("cat"), patience=0).wait(20)


def test_what_a_rest_takes_does_not_use_up_the_window(sshds, start):
    size, pieces = 6_000_000, []
    channel = start(f"read line; head -c {size} /dev/zero", sshds("RekeyLimit 1M").config)
    woken = threading.Semaphore(0)
    taking = Rest(lambda data: not pieces.append(len(data)), woken.release, 60)
    assert channel.rest(taking)
    channel.send(b"\n")
    assert woken.acquire(timeout=20) and pieces
    while data := channel.recv(1 << 20, 20):
        pieces.append(len(data))
        assert not channel.rest(taking) or woken.acquire(timeout=20)
    assert sum(pieces) == size


@pytest.mark.parametrize(
    ("sent", "frames"),
    [
        (encode(DONE, b""), [(DONE, b"")]),
        (encode(BEAT, b"") + encode(DONE, b"x"), [(BEAT, b""), (DONE, b"x")]),
    ],
)
def test_only_a_lone_heartbeat_is_taken_during_a_rest(start, sent, frames):
    channel, beats, woken = start("cat"), queue.Queue(), threading.Event()
    reader = FrameReader(channel)
    assert reader.rest(beats.put, woken.set)
    channel.send(encode(BEAT, b""))
    assert beats.get(timeout=20) == BEAT and not woken.is_set()
    channel.send(sent)
    assert woken.wait(20)
    assert [reader.read() for _ in frames] == frames and beats.empty()


@pytest.mark.parametrize("route", ["", "Host ep1\nProxyJump gate"])
def test_a_quiet_link_has_no_thread_and_still_answers(sshd, dialers, tmp_path, route):
    before, frames = set(threading.enumerate()), queue.Queue()

    def link_threads():
        return [thread for thread in set(threading.enumerate()) - before if thread.name == "link"]

    def next_frame(kind):
        return next(frame for frame in iter(partial(frames.get, timeout=20), None) if frame["type"] == kind)

    connect = partial(dialers(sshd.client_config(route), "paramiko").connect, Target("ep1"))
    with closing(StreamLink(connect, str(tmp_path), None, reconnect=True)) as link:
        link.open(lambda frame, data: frames.put(frame))
        send = next_frame("up")["send"]
        for number in 1, 2:
            send({"op": "processes", "id": number})
            assert next_frame("done")["id"] == number
            assert eventually(lambda: not link_threads())
