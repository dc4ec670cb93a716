import subprocess

import pytest

from tests.pool.handle import PoolError

pytestmark = pytest.mark.pool


def test_the_console_reaches_every_host_from_any_folder(pool, tmp_path):
    hosts = pool.hosts_file.read_text().split()
    assert len(hosts) == 6
    for host in hosts:
        argv = [*pool.console, "ssh", "-n", "-F", pool.ssh_config, host, "whoami; hostname"]
        assert subprocess.check_output(argv, cwd=tmp_path, text=True) == "admin\n" + pool.on(host, "hostname")


def test_the_truth_knows_how_played_jobs_ended(pool):
    background = pool.start("signalled")
    exited = pool.play("exit-nonzero")["exit-nonzero"]
    signalled = background.result()["signalled"]
    last = {(job["schedd"], job["job"]): job["attempts"][-1] for job in pool.truth()["jobs"] if job["attempts"]}
    assert [last[job]["exit_code"] for job in exited] == [1, 2, 3]
    assert [last[job]["signal"] for job in signalled] == [11, 9]


def test_failures_are_raised(pool):
    with pytest.raises(PoolError, match="status 3: broken"):
        pool.on("cm", "echo broken >&2; exit 3")
    with pytest.raises(PoolError, match="usage"):
        pool.play("no-such-scenario")
