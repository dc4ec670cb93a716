"""Views of hosts that are running, with this machine's probe on folders."""

import os
import time
from contextlib import closing

import pytest

from condortop.core.evidence.span import Role
from condortop.core.host import Host
from condortop.core.scope import PoolScope
from condortop.core.session import Session
from condortop.core.sources.opening import Ssh
from condortop.core.sources.source import local_source
from condortop.core.views.job import JobScope
from condortop.parsers.user_input.selectors import job_selector
from condortop.remote.probe.site import Machine
from tests.support.logs import grow, read, snapshot_of, write
from tests.support.runs import NOON, Logs

DAY = 86400


def live(folder, *names):
    return [local_source(Host(name, live=True), Machine(str(folder / name))) for name in names]


@pytest.fixture
def tools(tmp_path, monkeypatch):
    """Stand-ins for HTCondor's tools; tests/pool has the real ones."""

    def install(**scripts):
        for name, script in scripts.items():
            write(tmp_path, {f"bin/{name}": f"#!/bin/sh\n{script}\n"})
            (tmp_path / "bin" / name).chmod(0o755)

    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")
    return install


@pytest.fixture
def weekend(tmp_path):
    logs = Logs(int(time.time()))
    logs.run("5.0", -4 * DAY, -4 * DAY + 60, slot="slot3", shadow=399, starter=600)
    logs.claim(-3 * DAY)
    logs.run("1.0", -3 * DAY)
    logs.claim(-2 * DAY, slot="slot2", owner="bio")
    logs.run("2.0", -2 * DAY, -2 * DAY + 60, slot="slot2", shadow=401, starter=710, owner="bio")
    logs.run("6.0", -600, -500, slot="slot3", shadow=402, starter=720)
    write(tmp_path, logs.files)
    return tmp_path


def test_what_began_before_the_window_and_goes_on_is_shown(weekend):
    snapshot = snapshot_of(live(weekend, "ap1", "ep1"))
    rows = {row.name: row for row in snapshot.slots}
    assert "last hour" in snapshot.window and "5.0" not in [job.id for job in snapshot.jobs]
    assert (rows["slot1"].activity, rows["slot1"].job, rows["slot1"].owner) == ("Busy", "ap1#1.0", "ada")
    assert (rows["slot2"].state, rows["slot2"].activity, rows["slot2"].owner) == ("Claimed", "Idle", "bio")
    assert round((snapshot.now - rows["slot2"].since) / DAY) == 2
    assert ("claimed-idle", "slot2") in [(finding.kind, finding.slot) for finding in snapshot.findings]


def test_no_end_of_an_earlier_starter_is_read_with_the_last_one(tmp_path):
    logs = Logs(int(time.time()))
    logs.run("1.0", -3 * DAY, -3 * DAY + 60)
    logs.run("2.0", -2 * DAY, shadow=401, starter=710)
    write(tmp_path, logs.files)
    with closing(Session(live(tmp_path, "ep1"), Ssh(), follow=False)) as session:
        session.read(PoolScope())
        model = session.views[0].model
    assert list(model.spans) == ["2.0"]
    assert [span for span in model.nameless.of_host("ep1") if span.role is Role.STARTER_RUN] == []


def test_since_reaches_further_back(weekend):
    assert "5.0" in [job.id for job in snapshot_of(live(weekend, "ap1", "ep1"), since=time.time() - 5 * DAY).jobs]


def test_until_shows_the_pool_as_it_stood(weekend):
    then = time.time() - 2 * DAY + 30
    snapshot = snapshot_of(live(weekend, "ap1", "ep1"), until=then)
    assert {job.id: job.state for job in snapshot.jobs} == {"1.0": "running", "2.0": "running"} and snapshot.now == then
    (story,) = snapshot_of(live(weekend, "ap1", "ep1"), "2.0", until=then).stories
    assert story.lines and max(line.time for line in story.lines) < then


def test_until_holds_for_files_whose_zones_are_only_fitted(tmp_path):
    logs = Logs(ep1=-6 * 3600)
    logs.run("1.0", 0, 50)
    logs.run("2.0", 100, 150, code=1, starter=710)
    snapshot = read(tmp_path, logs.files, until=NOON + 120)
    assert {job.id: job.state for job in snapshot.jobs} == {"1.0": "completed", "2.0": "running"}
    assert ([row.activity for row in snapshot.slots], snapshot.findings) == (["Busy"], [])


def test_the_collector_and_the_queue_add_what_no_log_says(weekend, tools):
    unset = r"\tundefined" * 13
    tools(
        condor_status=rf"printf 'slot4@ep1\tep1\tClaimed\tBusy\t1700000000\tap1#9.0#1\tzoe@site.test{unset}\n'",
        condor_q="echo 'Total for all users: 9 jobs; 0 completed, 0 removed, 5 idle, 2 running, 2 held, 0 suspended'",
    )
    snapshot = snapshot_of(live(weekend, "ap1", "ep1"))
    row = snapshot.slots[-1]
    assert (row.name, row.activity, row.job, row.owner, row.from_collector) == ("slot4", "Busy", "ap1#9.0", "zoe", True)
    assert snapshot.counts == {"running": 2, "idle": 5, "held": 2}


@pytest.mark.parametrize(
    ("queue", "source", "state"),
    [
        ("printf 'ClusterId = 77\\nProcId = 0\\nJobStatus = 5\\nHoldReason = \"x\"\\n'", "condor_q", "held"),
        ("exit 1", "condor_history", "removed"),
    ],
)
def test_a_job_that_is_in_no_log_can_be_asked_about(weekend, tools, queue, source, state):
    tools(condor_q=queue, condor_history="printf 'ClusterId = 77\\nProcId = 0\\nJobStatus = 3'")
    session = Session(live(weekend, "ap1", "ep1"), Ssh(), follow=False)
    session.prints_ads = True
    snapshot = session.read(JobScope(job_selector("77.0")))
    session.close()
    assert [(job.label, job.state) for job in snapshot.jobs] == [("ap1#77.0", state)]
    assert snapshot.answers["ap1#77.0"].source == source


def test_a_followed_job_gains_an_attempt_on_another_host(tmp_path):
    logs = Logs(int(time.time()))
    logs.run("1.0", -60)
    logs.say("ep2/StartLog", -60, "slot1: Changing state: Owner -> Unclaimed")
    write(tmp_path, logs.files)
    session, seen = Session(live(tmp_path, "ap1", "ep1", "ep2"), Ssh(), follow=True), []
    session.open(JobScope(job_selector("1.0")), seen.append)
    deadline = time.monotonic() + 30

    def wait_for(holds):
        session.run(lambda: (seen and holds(seen[-1])) or time.monotonic() > deadline)

    wait_for(lambda snapshot: snapshot.ready)
    logs.say("ap1/SchedLog", -2, "Shadow pid 400 for job 1.0 exited with status 107")
    logs.claim(-1, ep="ep2")
    logs.run("1.0", -1, 0, ep="ep2", shadow=410)
    logs.run("2.0", 0, slot="slot2", ep="ep2", shadow=411, starter=710)
    grow(tmp_path, logs.files)
    (due,) = snapshot_of(live(tmp_path, "ap1", "ep1", "ep2"), "1.0").stories
    wait_for(lambda snapshot: len(snapshot.stories[0].lines) >= len(due.lines))
    session.close()
    (story,) = seen[-1].stories
    assert [(attempt.host, attempt.outcome) for attempt in story.job.attempts] == [
        ("ep1", "evicted"),
        ("ep2", "exited"),
    ]
    assert sorted(line.text for line in story.lines) == sorted(line.text for line in due.lines)
