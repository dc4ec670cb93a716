"""Seeded: the daemon writes and rotates between any two looks at the disk by the probe, which is also restarted."""

import random
from collections import deque

import pytest

from condortop.core.fetch.logs.feed import Feed
from condortop.core.host import Host
from condortop.core.need import START_OF_LOG
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.source import Source
from condortop.remote.errors import SourceError
from condortop.remote.probe.disk import Disk, Stat
from condortop.remote.probe.server import Probe
from condortop.remote.probe.site import Site

pytestmark = pytest.mark.slow


class RestlessDisk(Disk):
    def __init__(self, rng, scheme, inodes):
        self.rng, self.inodes, self.restless = rng, inodes, 0.0
        self.files, self.written, self.made = {}, 0, 0
        self._steps = self._daemon(scheme)
        next(self._steps)

    def _daemon(self, scheme):
        while True:
            if "StartLog" not in self.files:
                self._create("StartLog")
            log = self.files["StartLog"][1]
            for _ in range(self.rng.randrange(1, 8)):
                for _ in range(self.rng.choice([1, 1, 30])):
                    line = f"01/02/25 03:04:05 line {self.written:06}\n".encode()
                    log += line[:25]
                    if len(log) > 25 and self.rng.random() < 0.02:
                        yield
                    log += line[25:]
                    self.written += 1
                yield
            name = f"StartLog.20250102T{self.written:06}" if scheme == "dated" else "StartLog.old"
            if scheme == "copy":
                self._create(name)
                for part in log[: len(log) // 2], log[len(log) // 2 :]:
                    yield
                    self.files[name][1].extend(part)
                yield
                log.clear()
            else:
                self.files[name] = self.files.pop("StartLog")
            yield

    def _create(self, name):
        self.made += 1
        self.files[name] = self.made * self.inodes, bytearray()

    def stir(self):
        while self.rng.random() < self.restless and self.made < 12:
            next(self._steps)

    def scan(self, folder):
        found = {}
        for name in self.rng.sample(sorted(self.files), len(self.files)):
            self.stir()
            if name in self.files:
                inode, data = self.files[name]
                found[name] = Stat(inode, len(data), 1735787045 + int(data[23:29].strip() or 0))
        return found

    def read(self, path, ranges):
        self.stir()
        if path[5:] not in self.files:
            raise FileNotFoundError
        data, parts = self.files[path[5:]][1], []
        for offset, size in ranges:
            parts.append(bytes(data[offset : offset + size]))
            self.stir()
        return parts


class Bench(Site):
    """The probe's site, the client's link and the feed's sink, all in one thread."""

    def __init__(self, disk):
        super().__init__(disk)
        self.folders, self.seen, self.frames = ["/log"], [], deque()
        self.client = ProbeClient(Source(Host("ep1"), lambda _: self))
        self.feed = Feed(self.client, self, lambda log: True, follow=True)
        self.client.connect(None, True)

    def survey(self):
        return {}

    def open(self, _=None):
        self.probe = Probe(self, lambda *frame: self.frames.append(frame))
        self.client.take({"type": "up", "transport": "test", "send": self.probe.answer}, b"")

    def restart(self, log=None):
        self.frames.clear()
        self.client.take({"type": "down", "error": SourceError("cut"), "retry_in": 1}, b"")
        self.open()

    def records(self, log, records):
        self.seen += ["gap" if r.shape and r.shape.tone == "gap" else int(r.message[5:]) for r in records]

    def gap(self, log, *_):
        self.seen.append("gap")

    def turn(self, most=1000):
        self.probe.follow()
        while self.frames and (most := most - 1):
            self.client.take(*self.frames.popleft())
            self.feed.keep_up()


@pytest.mark.parametrize("inodes", [True, False], ids=["local", "sftp"])
@pytest.mark.parametrize("scheme", ["dated", "old", "copy"])
def test_each_line_comes_once_or_lies_in_a_marked_gap(scheme, inodes):
    for seed in [*range(80), 676]:  # in the last, files move while the probe describes them
        rng = random.Random(seed)
        disk = RestlessDisk(rng, scheme, inodes)
        bench = Bench(disk)
        bench.turn()
        bench.feed.stream(lambda log: START_OF_LOG, "")
        bench.turn()
        disk.restless = rng.choice([0.1, 0.3, 0.5])
        for _ in range(30):
            bench.turn(rng.choice([1000, 1000, 2]))
            if rng.random() < 0.1:
                bench.restart()
        disk.restless = 0
        for _ in range(len(disk.files) + 5):
            bench.turn()
        whole = b"".join(data[: data.rfind(b"\n") + 1] for _, data in disk.files.values())
        assert {int(line[-6:]) for line in whole.splitlines()} <= set(bench.seen), seed
        last, marked = -1, False
        for item in bench.seen:
            if item != "gap":
                assert item > last if marked else item == last + 1, (seed, last, item)
                last = item
            marked = item == "gap"
        assert scheme != "dated" or "gap" not in bench.seen, seed
