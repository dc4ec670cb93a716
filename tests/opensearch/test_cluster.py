"""A real OpenSearch, loaded by rsyslog, gives the answers that the files give."""

import os
import tarfile
import time
import uuid
from contextlib import closing, contextmanager, suppress

import pytest

from condortop.core.export import document
from condortop.core.host import LOST, OK
from condortop.core.session import Session
from condortop.core.sources.demo import RECORDING, open_demo
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.sources.stores.opensearch import catalog, cluster, searches, store
from condortop.core.sources.stores.opensearch.settings import Fields, OpenSearchSettings
from condortop.core.views import tracing
from condortop.core.views.choice import scope_of
from tests.support import opensearch
from tests.support.logs import grow, snapshot_of, write
from tests.support.opensearch import wait_for
from tests.support.relay import Relay
from tests.support.runs import NOON, Logs

pytestmark = pytest.mark.opensearch


@pytest.fixture(scope="module")
def server():
    with opensearch.running() as running:
        yield running


@pytest.fixture
def index():
    return uuid.uuid4().hex


@pytest.fixture(autouse=True)
def never_read_whole(monkeypatch):
    monkeypatch.setattr(tracing, "SMALL", 0)


@pytest.fixture(scope="module")
def demo(server, tmp_path_factory):
    """The URL of the packaged recording, shipped by each of its hosts from that host's zone."""
    folder, index, hosts = tmp_path_factory.mktemp("demo"), uuid.uuid4().hex, []
    with tarfile.open(RECORDING) as archive:
        write(folder, {member.name: archive.extractfile(member).read() for member in archive if "/" in member.name})
    for source in open_demo():
        name, east = source.host.name, source.site.facts["zone"][-1][1]
        zone = f"POOL{'-' if east > 0 else '+'}{abs(east) // 3600}:{abs(east) // 60 % 60:02}"
        hosts.append((f"{name}.pool.example", folder / name, zone))
    with opensearch.shipping(server, index, hosts):
        pass
    return server.source(index), folder


def told(snapshot):
    """Without the names of files, which a shipper sees before they rotate."""
    jobs = [document.job(job, snapshot.clocks) for job in snapshot.jobs]
    lines = [[(line.host, line.time, line.text) for line in story.lines] for story in snapshot.stories]
    return jobs, lines, [(finding.kind, finding.summary, finding.count) for finding in snapshot.findings]


def shipped(url, *scope, settings=None, **limits):
    return snapshot_of(open_sources([url], Ssh(), opensearch=settings), *scope, **limits)


def as_files(folder):
    """The recording's logs and zones, without its saved ads and processes."""
    sources, zones = open_sources([str(folder)], Ssh()), {each.host.name: each.site.facts for each in open_demo()}
    for source in sources:
        source.site.facts.update({key: zones[source.host.name][key] for key in ("zone", "names")})
    return sources


def test_the_pool_a_slot_a_cluster_and_troubled_jobs_are_as_in_the_files(demo, monkeypatch):
    url, folder = demo
    monkeypatch.setattr(searches, "PAGE", 700)
    pool = snapshot_of(as_files(folder))
    assert [host.name for host in shipped(url).hosts] == [host.name for host in pool.hosts]
    troubled = {job.id.partition(".")[0]: job.id for job in pool.jobs if not job.untroubled}
    assert len(troubled) > 8
    middle = pool.jobs[len(pool.jobs) // 2].last
    assert told(shipped(url, until=middle)) == told(snapshot_of(as_files(folder), until=middle))
    for scope in (), (None, "slot1@ep2"), (max(troubled, key=int),), *((job,) for job in list(troubled.values())[::2]):
        assert told(shipped(url, *scope)) == told(snapshot_of(as_files(folder), *scope)), scope


def test_a_missing_index_is_named(server):
    for name, words in ("absent", "there is no index absent"), ("absent-*", "no index matches absent-*"):
        (host,) = shipped(server.source(name)).hosts
        assert words in host.error


def filebeat(files, lag=0):
    """Documents as Filebeat nests them, with each record's offset at its start."""
    for path, text in files.items():
        host, _, name = path.partition("/")
        offset = 0
        for line in text.splitlines():
            second = time.mktime(time.strptime(line[:17], "%m/%d/%y %H:%M:%S")) + lag
            where = {"file": {"path": f"/var/log/condor/{name}"}, "offset": offset}
            moment = time.strftime("%Y-%m-%dT%H:%M:%S.250Z", time.gmtime(second))
            yield {"@timestamp": moment, "node": f"{host}.site.test", "log": where, "message": line}
            offset += len(line) + 1


def test_other_field_names_no_mapping_late_times_and_records_shipped_twice(server, index, tmp_path):
    logs = Logs()
    logs.claim(0)
    for proc in range(80):  # more procs than the 50 words that a phrase's prefix would try
        logs.run(f"5.{proc}", proc * 100, proc * 100 + 90, shadow=400 + proc, starter=700 + 2 * proc)
    write(tmp_path, logs.files)
    twice = {f"{path}.old": text for path, text in logs.files.items()}
    server.add(index, [*filebeat(logs.files, lag=7), *filebeat(twice, lag=7)])
    for job in "5", "5.40":
        answer = shipped(server.source(index), job, settings=OpenSearchSettings(Fields(host="node")))
        assert told(answer) == told(snapshot_of(open_sources([str(tmp_path)], Ssh()), job))


def one_run():
    logs = Logs()
    logs.claim(0)
    logs.run("5.0", 0, 90, code=3)
    return logs.files


BY_NODE = OpenSearchSettings(Fields(host="node"))


def test_a_pattern_may_match_an_index_of_something_else(server, index, tmp_path):
    write(tmp_path, one_run())
    server.add(f"{index}-condor", filebeat(one_run()))
    server.add(f"{index}-other", [{"visitors": 3}])
    for scope in (), ("5.0",):
        answer = shipped(server.source(f"{index}-*"), *scope, settings=BY_NODE)
        assert told(answer) == told(snapshot_of(open_sources([str(tmp_path)], Ssh()), *scope))
    server.add(f"{index}-clash", [{"log": {"offset": "far"}}])
    (host,) = shipped(server.source(f"{index}-*"), settings=BY_NODE).hosts
    assert f"is text in {index}-clash; " in host.error and "PATTERN,-INDEX" in host.error
    assert shipped(server.source(f"{index}-*,-{index}-clash"), settings=BY_NODE).jobs


def test_the_answers_are_the_same_where_expensive_queries_are_refused(server, demo):
    url, folder = demo
    job = next(job.id for job in snapshot_of(as_files(folder)).jobs if not job.untroubled)
    server.call("PUT", "_cluster/settings", {"transient": {"search.allow_expensive_queries": False}})
    try:
        for scope in (job,), (job.partition(".")[0],):
            assert told(shipped(url, *scope)) == told(snapshot_of(as_files(folder), *scope))
    finally:
        server.call("PUT", "_cluster/settings", {"transient": {"search.allow_expensive_queries": None}})


@pytest.mark.parametrize(("lag", "warns"), [(5, False), (905, True), (1805, True), (3605, True)])
def test_a_steady_delay_in_shipping_does_not_pass_for_a_zone(server, index, lag, warns):
    server.add(index, filebeat(one_run(), lag=lag))
    answer = shipped(server.source(index), "5.0", settings=BY_NODE)
    said = [*answer.notes, *(host.error or "" for host in answer.hosts)]
    assert any("take the time from each stamp" in each for each in said) == warns


def test_a_large_index_is_read_for_its_last_hour_and_a_job_for_all_time(server, index, monkeypatch):
    monkeypatch.setattr(catalog, "_MOST_RECORDS_READ_WHOLE", 10)
    logs = Logs()
    for number, at in enumerate((0, 9000, 20000)):
        logs.claim(at)
        logs.run(f"{number}.0", at, at + 60, shadow=400 + number, starter=700 + 2 * number)
        logs.release(at + 61)
    server.add(index, filebeat(logs.files))
    url, settings = server.source(index), OpenSearchSettings(Fields(host="node"))
    pool = shipped(url, settings=settings)
    assert ([job.id for job in pool.jobs], "last hour" in pool.window) == (["2.0"], True)
    assert [job.id for job in shipped(url, settings=settings, since=NOON + 8000).jobs] == ["1.0", "2.0"]
    assert shipped(url, "0.0", settings=settings).jobs[0].attempts[0].starter_pid == 700


def test_a_job_keeps_its_end_when_there_is_too_much(server, index, monkeypatch):
    logs = Logs()
    logs.claim(0)
    logs.run("7.0", 0, 5000, code=3)
    for at in range(1, 4999, 10):
        logs.say("ap1/ShadowLog", at, "(7.0) (400): Inside RemoteResource::updateFromStarter()")
    server.add(index, filebeat({"ap1/ShadowLog": logs.files["ap1/ShadowLog"]}))
    read = searches.Searches.read
    monkeypatch.setattr(searches.Searches, "read", lambda self, logs, what: read(self, logs, what._replace(most=100)))
    answer = shipped(server.source(index), "7.0", settings=OpenSearchSettings(Fields(host="node")))
    assert answer.jobs[0].attempts[0].exit_code == 3
    assert "too much was found in ShadowLog" in answer.window


@contextmanager
def following(url, scope, settings=None):
    snapshots = []
    with closing(Session(open_sources([url], Ssh(), True, settings), Ssh(), follow=True)) as session:
        session.start()
        session.open(scope, snapshots.append)
        wait_for(lambda: snapshots and snapshots[-1].ready, "the past", 60)
        yield lambda: snapshots[-1]


def texts(snapshot):
    return [line.text for story in snapshot.stories for line in story.lines]


def test_a_job_is_followed_through_a_rotation_a_new_file_and_a_lost_connection(server, index, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "RETRY", 0.5)
    logs = Logs(start=int(time.time()) - 100)
    logs.claim(0)
    logs.run("7.0", 0, 10, code=1)
    write(tmp_path, logs.files)
    zone = os.environ.get("TZ", ":/etc/localtime")
    hosts = [(f"{name}.site.test", tmp_path / name, zone) for name in ("ap1", "ep1")]
    with (
        opensearch.shipping(server, index, hosts),
        Relay(server.port) as relay,
        following(server.source(index, relay.port), scope_of("7.0"), OpenSearchSettings(timeout=5)) as latest,
    ):
        before = logs.files
        (tmp_path / "ep1/StartLog").rename(tmp_path / "ep1/StartLog.old")
        logs.claim(20, slot="slot2")
        logs.run("7.0", 20, 30, slot="slot2", shadow=401, starter=800)
        relay.freeze()
        wait_for(lambda: latest().hosts[0].status == LOST, "the cluster to count as lost", 60)
        relay.thaw()
        grow(tmp_path, {**logs.files, "ep1/StartLog": logs.files["ep1/StartLog"].removeprefix(before["ep1/StartLog"])})
        due = texts(snapshot_of(open_sources([str(tmp_path)], Ssh()), "7.0"))
        with suppress(TimeoutError):
            wait_for(lambda: len(texts(latest())) >= len(due), "the second run", 25)
        assert texts(latest()) == due
        assert {host.status for host in latest().hosts} == {OK}


def test_a_late_record_takes_its_place_and_one_that_never_comes_is_a_gap(server, index, monkeypatch):
    monkeypatch.setattr(cluster, "POLL", 0.2)
    monkeypatch.setattr(store, "PATIENCE", 5)
    logs = Logs(start=int(time.time()) - 100)
    for at in range(6):
        logs.say("ep1/StartLog", at * 5, f"slot1: line {at} " + "." * (100 + 80 * at))
    lines = list(filebeat(logs.files))
    server.add(index, lines[:1])
    with following(server.source(index), scope_of(slot="slot1@ep1"), OpenSearchSettings(Fields(host="node"))) as latest:
        server.add(index, lines[2:3])
        time.sleep(1)
        server.add(index, lines[1:2])
        wait_for(lambda: len(texts(latest())) == 3, "three lines", 60)
        server.add(index, lines[4:])
        wait_for(lambda: len(texts(latest())) == 6, "the rest", 60)
    shown = [text[:3] if text.startswith("gap") else text for text in texts(latest())]
    assert shown == [*(line["message"] for line in lines[:3]), "gap", *(line["message"] for line in lines[4:])]
