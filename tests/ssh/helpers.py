import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from condortop.remote.errors import SourceError
from condortop.remote.transports.ssh.connection import Target


def read_all(channel):
    return b"".join(iter(lambda: channel.recv(65536, 20), b""))


def works(connection):
    return read_all(connection.start("echo ok")) == b"ok\n"


def failure(dialer, target="ap1"):
    with pytest.raises(SourceError) as caught:
        dialer.connect(Target(target) if isinstance(target, str) else target)
    return caught.value


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.01)
    return condition()


class Answers:
    """A Prompter that gives these answers in turn, and then cancels."""

    def __init__(self, *answers):
        self._answers = list(answers)
        self.asked = []

    def __call__(self, host, question, secret):
        self.asked.append((host, question, secret))
        return self._answers.pop(0) if self._answers else None


def connect_all(dialer, count):
    """A connection or a SourceError for each of `count` hosts, dialled at once."""
    with ThreadPoolExecutor(count) as pool:
        futures = [pool.submit(dialer.connect, Target(f"node{n}")) for n in range(count)]
    return [future.exception() or future.result() for future in futures]
