"""Searching must give what reading everything gives, whichever host answers first."""

import random
import tarfile
import time

import pytest

from condortop.core.export import document
from condortop.core.sources.demo import RECORDING
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.sources.source import local_source
from condortop.core.views import tracing
from condortop.remote.links.local_link import LocalLink
from tests.support.logs import snapshot_of, write


class Dawdling(LocalLink):
    def __init__(self, site, chance):
        super().__init__(site)
        self.chance = chance

    def open(self, deliver):
        def late(frame, data):
            time.sleep(self.chance.random() / 200 * (frame["type"] != "data"))
            deliver(frame, data)

        super().open(late)


def shuffled(sources, seed):
    """As live hosts, each is read as soon as it answers."""
    chance = random.Random(seed)
    chance.shuffle(sources)
    for source in sources:
        source.link = lambda _, site=source.site: Dawdling(site, random.Random(chance.random()))
        source.host.live = source.host.facts.get("zone") is not None
        source.site.now = time.time
    return sources


def stories(snapshot):
    return [document.job(story.job, snapshot.clocks, story) for story in snapshot.stories]


@pytest.fixture(scope="module")
def sample():
    """Every troubled job of the recording but the black hole's many, and some of the rest."""
    jobs = snapshot_of(open_sources([str(RECORDING)], Ssh())).jobs
    troubled = {job.id: None for job in jobs if not job.untroubled and not job.id.startswith("15.")}
    return [*troubled, *random.Random(1).sample(sorted({job.id for job in jobs}), 6)]


@pytest.fixture(scope="module")
def bare_logs(tmp_path_factory):
    """The same logs with nothing to say their zones or names."""
    folder = tmp_path_factory.mktemp("logs")
    with tarfile.open(RECORDING) as archive:
        write(folder, {member.name: archive.extractfile(member).read() for member in archive if "/" in member.name})
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("zones_known", [True, False])
def test_a_trace_equals_reading_everything(sample, bare_logs, monkeypatch, zones_known):
    opened = open_sources([str(RECORDING if zones_known else bare_logs)], Ssh())

    def sources():
        return [local_source(type(s.host)(s.host.name, facts=dict(s.site.facts)), s.site) for s in opened]

    for seed, job in enumerate(sample[zones_known::2]):
        monkeypatch.setattr(tracing, "SMALL", 1 << 40)
        everything = stories(snapshot_of(sources(), job))
        monkeypatch.setattr(tracing, "SMALL", 0)
        assert everything
        assert stories(snapshot_of(shuffled(sources(), seed), job)) == everything, job
