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
from tests.support.logs import diagnosed, snapshot_of, write
from tests.support.runs import Logs, sinful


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


def test_a_refusal_is_found_by_its_time_on_a_host_whose_clock_is_wrong(tmp_path):
    """No line of StartLog names the job. `diagnosed` sets that host's clock back, and also asks through the planner."""
    logs = Logs()
    for n, at in enumerate((0, 200, 600, 800)):
        logs.claim(at)
        logs.run(f"{10 + n}.0", at, at + 100, shadow=500 + n, starter=700 + 2 * n)
        logs.release(at + 100)
    logs.claim(400)
    request = f"(7.0) (400): Request to run on slot1@ep1.site.test {sinful('ep1')} was REFUSED"
    logs.say("ap1/ShadowLog", 401, "Initializing a VANILLA shadow for job 7.0", request)
    logs.say("ap1/ShadowLog", 401, "(7.0) (400): **** condor_shadow (condor_SHADOW) pid 400 EXITING WITH STATUS 108")
    said = "slot1: Got activate_claim request from shadow (10.0.0.1)", "slot1: Machine Requirements check failed!"
    logs.say("ep1/StartLog", 401, *said)
    logs.release(402)
    (finding,) = diagnosed(tmp_path, logs.files, "7.0").findings
    assert any("Requirements check failed" in line.text for line in finding.evidence)
