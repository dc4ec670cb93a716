"""A host whose log holds numbered lines, and a session that watches it."""

import os
import re
import shutil
import sys
import time
from contextlib import closing, contextmanager, suppress
from itertools import pairwise

import psutil

from condortop.core.host import Host
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.sources.source import Source
from condortop.core.views.log import LogScope
from condortop.core.views.pool import PoolScope
from condortop.remote.links.local_link import LocalLink
from condortop.remote.probe import site
from tests.ssh.helpers import eventually
from tests.support.relay import Relay
from tests.support.sshd import Sshd


class NumberedLog:
    """Writes as dprintf does: whole lines, appended."""

    def __init__(self, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path, self.count, self.ahead, self._rotations = path, 0, 0, 0

    def lines(self, count):
        stamp = time.strftime("%m/%d/%y %H:%M:%S", time.gmtime(time.time() + self.ahead))
        first, self.count = self.count, self.count + count
        return "".join(f"{stamp} slot1: line {n} {spelled(n)}\n" for n in range(first, self.count)).encode()

    def append(self, data, suffix=""):
        with open(f"{self.path}{suffix}", "ab") as file:
            file.write(data)

    def write(self, count=20):
        self.append(self.lines(count))

    def rotate(self, keep_all=False):
        self._rotations += 1
        self.path.rename(f"{self.path}.{f'20250102T03{self._rotations:04}' if keep_all else 'old'}")

    def copy_and_truncate(self):
        shutil.copy(self.path, f"{self.path}.old")
        os.truncate(self.path, 0)

    @property
    def all(self):
        return list(range(self.count))


def spelled(number):
    """Keeps lines from being folded as repeats."""
    return str(number).translate(str.maketrans("0123456789", "ghijklmnop"))


class Machine:
    """An sshd behind a relay. Commands find only what is put into `bin`."""

    def __init__(self, folder, python=sys.executable, sshd_config="", **environment):
        self.folder, self.bin = folder, folder / "bin"
        self.bin.mkdir(parents=True)
        self.install("sh", "ps")
        if python:
            (self.bin / "python3").symlink_to(os.path.realpath(python))
        self.log = NumberedLog(folder / "log" / "StartLog")
        self.log.write()
        variables = {"HOME": folder, "PATH": self.bin, "TZ": "UTC", "CONDOR_CONFIG": folder / "condor_config"}
        self.sshd = Sshd(folder, sshd_config, **variables | environment)
        self.sshd.start()
        self.relay = Relay(self.sshd.port)
        self.config = self.sshd.client_config(port=self.relay.port)
        self.spec = f"ep1:{self.log.path.parent}"

    def install(self, *programs):
        for program in filter(shutil.which, programs):
            (self.bin / program).symlink_to(shutil.which(program))

    def script(self, name, text):
        (self.bin / name).unlink(missing_ok=True)
        (self.bin / name).write_text(text if text.startswith("#!") else f"#!/bin/sh\n{text}\n")
        (self.bin / name).chmod(0o755)

    def probes(self):
        found = []
        for process in self.sshd.processes():
            with suppress(psutil.Error):
                found += [process] * (process.cmdline()[-1:] == ["condortop"])
        return found

    @contextmanager
    def paused(self):
        """What happens meanwhile happens between two polls."""
        processes = self.sshd.processes()
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
        try:
            yield
        finally:
            for process in processes:
                with suppress(psutil.NoSuchProcess):
                    process.resume()

    def read(self, spec=None, scope=None, **options):
        ssh = Ssh(self.config, **options)
        with closing(Session(open_sources([spec or self.spec], ssh), ssh, follow=False)) as session:
            return session.read(scope or PoolScope())

    def close(self):
        self.relay.close()
        self.sshd.stop()


class Watch:
    """A live view of one log. Without a `config` it reads this machine."""

    def __init__(self, log, config=None, transport="auto", **options):
        ssh, folder = Ssh(config, transport, reconnect=True, **options), str(log.path.parent)
        here = Source(Host("ep1", live=True), lambda _: LocalLink(site.Machine(folder), live=True))
        self.log, self.snapshot, self.states = log, None, set()
        self.session = Session(open_sources([f"ep1:{folder}"], ssh) if config else [here], ssh, follow=True)
        self.session.start()
        self.session.open(LogScope("ep1", str(log.path)), self._take)

    def _take(self, snapshot):
        self.snapshot = snapshot
        self.states.add(snapshot.hosts[0].status)

    @property
    def host(self):
        assert eventually(lambda: self.snapshot)
        return self.snapshot.hosts[0]

    @property
    def lines(self):
        return self.snapshot.stories[0].lines if self.snapshot and self.snapshot.stories else []

    @property
    def seen(self):
        """The number of each line in the order shown, and "gap" for each gap."""
        return ["gap" if line.tone == "gap" else number(line.text) for line in self.lines]

    def catch_up(self):
        """What is shown once the last line written has come."""
        assert eventually(lambda: self.log.count - 1 in self.seen), (self.host, runs(self.seen))
        return self.seen

    def reaches(self, status):
        return eventually(lambda: self.host.status == status)


def number(text):
    found = re.fullmatch(r"\S+ \S+ slot1: line (\d+) (\w+)", text)
    return int(found[1]) if found and found[2] == spelled(found[1]) else text


def runs(seen):
    """Where the count breaks, for a readable failure."""
    return [(a, b) for a, b in pairwise([None, *seen, None]) if not isinstance(a, int) or b != a + 1]
