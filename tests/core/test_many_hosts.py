"""More hosts than can each have a thread, or a connection."""

import subprocess
import sys
import threading

import pytest

from condortop.core.session import Session
from condortop.core.sources import opening
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from condortop.remote import limits
from tests.ssh.helpers import eventually
from tests.support.logs import write
from tests.support.runs import Logs
from tests.support.sshd import Sshd, available


def test_folders_share_a_few_threads(tmp_path):
    logs = Logs()
    for number in range(60):
        logs.run(f"{number}.0", number, number + 1, ep=f"ep{number}", shadow=400 + number)
    write(tmp_path, logs.files)
    before = set(threading.enumerate())
    session = Session(open_sources([str(tmp_path)], Ssh()), Ssh(), follow=False)
    try:
        snapshot = session.read(scope_of("59.0"))
        started = set(threading.enumerate()) - before
    finally:
        session.close()
    assert [(attempt.host, attempt.job_pid) for attempt in snapshot.jobs[0].attempts] == [("ep59", 701)]
    assert len(started) <= 8  # four that read, each with its watchdog
    assert eventually(lambda: not any(thread.is_alive() for thread in started))


@pytest.mark.skipif(not available(), reason="needs sshd")
def test_an_access_point_far_down_the_list_is_found(tmp_path, monkeypatch):
    monkeypatch.setattr(opening, "MOST_CONNECTED", 1)
    logs = Logs()
    for number in 1, 2, 3:
        logs.run(f"{number}.0", number, number + 1, ep=f"ep{number}", shadow=400 + number)
    write(tmp_path, logs.files)
    with Sshd(tmp_path) as sshd:
        ssh = Ssh(sshd.config)
        specs = [f"{name}:{tmp_path}/{name}" for name in ("ep1", "ep2", "ep3", "ap1")]
        session = Session(open_sources(specs, ssh), ssh, follow=False)
        try:
            snapshot = session.read(scope_of("3.0"))
        finally:
            session.close()
    assert [(job.label, job.attempts[0].job_pid) for job in snapshot.jobs] == [("ap1#3.0", 701)]
    assert {host.name: host.status for host in snapshot.hosts} == {
        "ep1": "ok",
        "ep2": "standby",
        "ep3": "ok",
        "ap1": "ok",
    }


@pytest.mark.parametrize(("count", "seconds"), [(1, 3), (99, 3), (100, 4), (175, 7), (1000, 7)])
def test_many_links_beat_less_often(monkeypatch, count, seconds):
    monkeypatch.setattr(limits, "_make_room", lambda links: None)
    links = limits.OpenLinks()
    for link in range(count + 1):
        links.add(link)
    links.remove(0)
    assert links.beat == seconds


def test_many_links_raise_the_limit_on_open_files():
    code = """if True:
        import os, resource
        from condortop.remote.limits import OpenLinks
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 2000))
        links = OpenLinks()
        for link in range(1000):
            links.add(link)
            os.dup(1)"""
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
