"""Hosts that a log or the collector names, on a real sshd that stands for all of them."""

import time
from dataclasses import replace

import pytest

from condortop.core.export import document
from condortop.core.session import Session
from condortop.core.sources import discovery
from condortop.core.sources.opening import Ssh, open_sources
from condortop.core.views.choice import scope_of
from tests.support.logs import write
from tests.support.runs import Logs
from tests.support.sshd import Sshd, available

pytestmark = pytest.mark.skipif(not available(), reason="needs sshd")


@pytest.fixture
def sshd(tmp_path, monkeypatch):
    """Each host's condor_config_val names ep1's folder, and the collector knows three hosts."""
    logs = Logs(int(time.time()))
    logs.run("1.0", -20, -10)
    logs.run("1.0", -8, -5, ap="ap2", starter=710)
    logs.run("2.0", -20, -10, ep="-oProxyCommand=x", shadow=401)
    scripts = {
        "bin/condor_config_val": f"#!/bin/sh\necho 'LOG = {tmp_path}/ep1'\n",
        "bin/condor_status": "#!/bin/sh\nprintf 'Machine\\t%s.site.test\\n' ep1 ep2 ep3\n",
    }
    write(tmp_path, {**logs.files, **scripts})
    for name in scripts:
        (tmp_path / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:/usr/bin:/bin")
    with Sshd(tmp_path, PATH=f"{tmp_path}/bin:/usr/bin:/bin") as server:
        yield server


def read(config, specs, job=None, collector=None):
    ssh = Ssh(config)
    session = Session(open_sources(specs, ssh), ssh, follow=False, collector=collector)
    try:
        return session.read(scope_of(job))
    finally:
        session.close()


def test_a_host_from_a_log_is_read_where_its_key_is_known(sshd, tmp_path):
    snapshot = read(sshd.config, [f"ap1:{tmp_path}/ap1"], "1.0")
    assert [(host.name, host.status, host.error, host.given) for host in snapshot.hosts] == [
        ("ap1", "ok", None, True),
        ("ep1", "ok", None, False),
    ]
    assert [job.attempts[0].job_pid for job in snapshot.jobs] == [701]


def test_with_an_unknown_key_it_is_only_offered(sshd, tmp_path):
    config = sshd.client_config("Host ep1*\n  HostKeyAlias stranger\n  StrictHostKeyChecking no")
    snapshot = read(config, [f"ap1:{tmp_path}/ap1"], "1.0")
    assert snapshot.hosts[1].status == "offered" and "no login" in snapshot.stories[0].empty["StartLog"]
    assert sshd.logins() == 1
    offered = snapshot.hosts[1]
    assert document.source(offered)["error"] == "Its host key is not in known_hosts"
    assert document.source(replace(offered, given=True))["error"].endswith("; connect to it by name to see the key.")


def test_a_name_that_is_no_host_name_and_any_name_in_a_file_are_not_connected_to(sshd, tmp_path):
    assert [host.name for host in read(sshd.config, [f"ap1:{tmp_path}/ap1"], "2.0").hosts] == ["ap1"]
    assert [host.name for host in read(sshd.config, [f"{tmp_path}/ap1"], "1.0").hosts] == ["ap1"]
    assert sshd.logins() == 1


def test_past_the_limit_the_collector_s_hosts_wait_until_they_are_needed(sshd, monkeypatch):
    monkeypatch.setattr(discovery, "MOST_CONNECTED", 2)
    snapshot = read(sshd.config, [], collector="cm")
    assert [(host.name, host.status) for host in snapshot.hosts] == [("ep1", "ok"), ("ep2", "ok"), ("ep3", "standby")]
