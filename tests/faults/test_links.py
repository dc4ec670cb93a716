"""What happens to the connection and the probe."""

import queue
import sys
import time
from itertools import pairwise

import pytest

from condortop.core.host import FAILED, LOST, OK
from condortop.core.sources.probe_client import ProbeClient
from condortop.remote.errors import SourceError
from condortop.remote.links.frame_reader import SILENCE
from condortop.remote.links.stream_link import StreamLink
from tests.ssh.asking_server import AskingServer
from tests.ssh.helpers import Answers, eventually

pytestmark = pytest.mark.slow

TRANSPORTS = ["paramiko", "ssh"]
WAYS = [*TRANSPORTS, "paramiko+sftp", "ssh+sftp"]
NOTICED_WITHIN = 10


def all_lost(pairs):
    began = time.monotonic()
    for _, watch in pairs:
        assert eventually(lambda watch=watch: LOST in watch.states), watch.host
    return time.monotonic() - began < NOTICED_WITHIN


def test_sshd_killed_and_the_log_rotated_meanwhile(watching):
    pairs = [watching(way) for way in WAYS]
    for machine, _ in pairs:
        machine.sshd.stop()
    killed = time.time()
    assert all_lost(pairs)
    for machine, watch in pairs:
        assert watch.host.error and watch.host.heard <= killed + 1
        watch.log.write()
        watch.log.rotate()
        watch.log.write()
        machine.sshd.start()
    for _, watch in pairs:
        assert watch.catch_up() == watch.log.all
        assert (watch.host.status, watch.host.error) == (OK, None)


def test_a_frozen_link_is_noticed_and_a_quiet_one_is_not(watching):
    pairs, quiet = [watching(way) for way in WAYS], [watching(way) for way in ("paramiko", "paramiko+sftp")]
    began = time.time()
    for machine, watch in pairs:
        machine.relay.freeze(new_too=False)
        watch.log.write()
    assert all_lost(pairs)
    for _, watch in pairs:
        assert watch.catch_up() == watch.log.all
    for _, watch in quiet:
        assert LOST not in watch.states
        assert eventually(lambda watch=watch: watch.host.heard > began + 2)


@pytest.mark.parametrize("way", TRANSPORTS)
def test_a_killed_probe_is_started_again(watching, way):
    machine, watch = watching(way)
    (probe,) = machine.probes()
    probe.kill()
    watch.log.write()
    assert watch.catch_up() == watch.log.all
    assert LOST in watch.states and len(machine.probes()) == 1


@pytest.mark.parametrize("way", TRANSPORTS)
def test_a_link_cut_in_the_middle_of_a_line_resumes_at_that_byte(watching, way, monkeypatch):
    sizes, take = [], ProbeClient.take

    def counting(client, frame, data, *rest):
        sizes.append(len(data))
        take(client, frame, data, *rest)

    monkeypatch.setattr(ProbeClient, "take", counting)
    machine, watch = watching(way)
    before = machine.relay.bytes_down
    watch.log.append(watch.log.lines(1)[:-1] + b"x" * 1_000_000)
    assert eventually(lambda: sum(sizes) > 900_000)  # what is still on its way at the cut must be sent again
    machine.relay.cut()
    watch.log.append(b"\n")
    watch.log.write()
    seen = watch.catch_up()
    assert "line 20 " in seen.pop(20) and seen == [n for n in watch.log.all if n != 20]
    assert machine.relay.bytes_down < before + 1_500_000


@pytest.mark.parametrize("way", TRANSPORTS)
def test_lines_rotated_away_while_disconnected_leave_one_gap(watching, way):
    machine, watch = watching(way)
    machine.sshd.stop()
    for _ in range(2):
        watch.log.write()
        watch.log.rotate()
    watch.log.write()
    machine.sshd.start()
    assert watch.catch_up() == [*range(20), "gap", *range(40, 80)]


ODD_PYTHON = f"""#!{sys.executable}
import os, sys, time
listdir, now, flag = os.listdir, time.time, os.path.expanduser("~/flag")
def hanging(folder):
    while os.path.exists(flag + "-hang"):
        time.sleep(0.01)
    return listdir(folder)
os.listdir, time.time = hanging, lambda: now() - 300 * os.path.exists(flag + "-step")
time.sleep = lambda seconds, sleep=time.sleep: sleep(min(seconds, 0.1))
exec(sys.argv[-2])
"""


@pytest.fixture
def odd(machines):
    """A host that beats quickly, and whose disk hangs or whose clock steps while a file is there."""
    machine = machines()
    machine.script("python3", ODD_PYTHON)
    return machine


def test_a_hung_file_system_is_not_a_quiet_log(odd, watches, monkeypatch):
    monkeypatch.setattr("condortop.core.sources.probe_client._STALLED", 0.5)
    monkeypatch.setattr("condortop.remote.links.link._PATIENCE", 0.5)
    watch = watches(odd.log, odd.config)
    watch.catch_up()
    (odd.folder / "flag-hang").touch()
    assert eventually(lambda: "may be hung" in (watch.host.error or ""))
    assert "may be hung" in odd.read().hosts[0].error
    odd.log.write()
    (odd.folder / "flag-hang").unlink()
    assert watch.catch_up() == odd.log.all
    assert eventually(lambda: not watch.host.error)


def test_a_clock_that_is_set_is_skew_and_not_lag(odd, watches):
    watch = watches(odd.log, odd.config)
    watch.catch_up()
    host = watch.session.hosts["ep1"]
    heard = host.heard
    assert eventually(lambda: host.heard > heard + 0.3)
    (odd.folder / "flag-step").touch()
    assert eventually(lambda: host.skew == pytest.approx(-300, abs=5))
    assert host.lag < 60


def test_retries_back_off(monkeypatch):
    def unreachable():
        raise SourceError("no route", retry=True)

    monkeypatch.setattr("random.uniform", lambda *_: 0)
    frames, link = queue.Queue(), StreamLink(unreachable, None, None, reconnect=True)
    link.open(lambda frame, _: frames.put(frame["retry_in"]))
    pauses = [frames.get(timeout=20) for _ in range(8)]
    link.close()
    assert pauses == [0.5, 1, 2, 4, 8, 16, 30, 30]


def test_a_refused_password_is_never_retried(watching, watches, tmp_path):
    server, answers = AskingServer(tmp_path, ["password"]), Answers(*["wrong"] * 20)
    watch = watches(watching("local")[1].log, server.config, "paramiko", prompter=answers)
    assert watch.reaches(FAILED)
    server.stop()
    assert LOST not in watch.states and len(server.received) == len(answers.asked) <= 3


def test_a_probe_among_many_beats_slowly_and_is_not_taken_for_frozen(watching, monkeypatch):
    monkeypatch.setattr("condortop.remote.limits.OpenLinks.beat", 9)
    watch, heard = watching("paramiko")[1], set()

    def was_silent_for_long():
        heard.add(watch.host.heard)
        return any(late - early > SILENCE for early, late in pairwise(sorted(heard)))

    assert eventually(was_silent_for_long, 60)
    assert LOST not in watch.states
