"""A probe that answers nonsense: its host is reported, and the others go on."""

import json
import random
import sys
import time

import pytest

from condortop.core.host import FAILED, OK, Host
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.sources.source import Source
from condortop.core.views.job import JobScope
from condortop.core.views.pool import PoolScope
from condortop.core.views.slot import SlotScope
from condortop.parsers.user_input.selectors import job_selector, slot_selector
from condortop.remote.errors import SourceError
from condortop.remote.links.frame_reader import checked_header
from condortop.remote.links.local_link import LocalLink
from condortop.remote.probe import site
from condortop.remote.probe.stream import LENGTHS
from tests.faults.rig import NumberedLog, number
from tests.ssh.helpers import eventually

IMPOSTOR = f"""#!{sys.executable}
import os, re, sys, zlib
program = zlib.decompress(sys.stdin.buffer.read(int(re.search(r"read.(\\d+)", sys.argv[-2])[1])))
marker = re.findall(rb"condortop-[0-9a-f]+", program)[-1]
sys.stdout.buffer.write(marker + open(os.path.expanduser("~/answer"), "rb").read())
sys.stdout.flush()
sys.stdin.buffer.read()
"""


def frame(text):
    return LENGTHS.pack(len(text), 0) + text.encode()


ANSWERS = [
    b"Segmentation fault (core dumped)\n",
    frame("not JSON"),
    frame("[" * 100_000),
    frame('["hello"]'),
    frame('{"type": "hello"}'),
    frame('{"type": "up", "transport": "x"}'),
    frame('{"type": "beat", "now": NaN, "clock": 1, "stalled": 0}'),
    frame('{"type": "done", "id": 99}'),
]


@pytest.mark.slow
def test_over_ssh(machines):
    good, bad = machines(), [machines() for _ in ANSWERS]
    for machine, answer in zip(bad, ANSWERS, strict=True):
        machine.script("python3", IMPOSTOR)
        (machine.folder / "answer").write_bytes(answer)
    ways = [Ssh(machine.config) for machine in (good, *bad)]
    sources = [open_sources([f"ep{n}:{good.log.path.parent}"], ssh)[0] for n, ssh in enumerate(ways)]
    snapshot = Session(sources, ways[0], follow=False).read(SlotScope(slot_selector("slot1@ep0")))
    assert [number(line.text) for line in snapshot.stories[0].lines] == good.log.all
    assert [(host.status, "nonsense" in host.error) for host in snapshot.hosts[1:]] == [(FAILED, True)] * len(bad)


ODD = [None, True, -1, 0, 1, 2, 2**63, 1e9, -9e9, 9e9, 1e300, "", "x", "%c%k", "\udc80", [], [[]], {}]
ODD += ["hello", "log", "data", "gap", "done", "beat"]


def spoil(rng, value):
    """One part of it replaced or left out."""
    if not value or not isinstance(value, dict | list) or rng.random() < 0.05:
        alike = [odd for odd in ODD if type(odd) is type(value)]
        return rng.choice(alike if alike and rng.random() < 0.7 else ODD)
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = spoil(rng, value[key])
    return value


class LyingLink(LocalLink):
    """A true probe whose frames are spoilt on their way, then checked as those that come over SSH are."""

    def __init__(self, folder, seed):
        super().__init__(site.Machine(str(folder)), live=True)
        self.rng, self.lies = random.Random(seed), 0

    def open(self, deliver):
        def spoilt(header, data):
            try:
                if header["type"] not in ("up", "down"):
                    header, lie = json.loads(json.dumps(header)), self.rng.random() < 0.3
                    self.lies += lie
                    header = checked_header(json.dumps(spoil(self.rng, header) if lie else header).encode())
                deliver(header, data)
            except SourceError as error:
                self._report_down(error)
                self.close()

        super().open(spoilt)


@pytest.mark.parametrize("about", ["pool", "job", "slot"])
@pytest.mark.slow
def test_no_spoilt_frame_stops_the_model(tmp_path, monkeypatch, about):
    row = [7, 1, "condor", "S", time.time(), 0.5, 9, "condor_starter -a slot1"]
    monkeypatch.setattr(site.Machine, "processes", lambda _: [row])
    log = NumberedLog(tmp_path / "StartLog")
    log.write()
    (tmp_path / "ShadowLog").write_bytes(log.path.read_bytes().replace(b"slot1:", b"(7.0) (41):"))
    links = [
        LocalLink(site.Machine(str(tmp_path)), live=True),
        *(LyingLink(tmp_path, f"{about}{n}") for n in range(60)),
    ]
    sources = [Source(Host(f"ep{n}", live=True), lambda _, link=link: link) for n, link in enumerate(links)]
    scope = {"job": JobScope(job_selector("7.0")), "slot": SlotScope(slot_selector("slot1"))}.get(about, PoolScope())
    session, snapshots = Session(sources, Ssh(), follow=True), []
    session.on_failure = snapshots.append
    session.start()
    session.open(scope, snapshots.append)
    try:
        assert eventually(lambda: session.failure or sum(link.lies for link in links[1:]) > 50)
        count = len(snapshots)
        assert eventually(lambda: session.failure or (len(snapshots) > count + 2 and snapshots[-1].hosts[0].heard))
    finally:
        session.close()
    if session.failure:
        raise session.failure
    assert snapshots[-1].hosts[0].status == OK and FAILED in {host.status for host in snapshots[-1].hosts}
