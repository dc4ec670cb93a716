"""Taking a pool down ends its own processes, and no others. One namespace stands for the pool here."""

import secrets
import subprocess as sp
import sys
from contextlib import ExitStack

import pytest

from tests.pool import handle
from tests.pool.handle import REPOSITORY, Pool, PoolError, own_pool
from tests.pool.util import sh, until

pytestmark = pytest.mark.pool
ADD = "from tests.pool.hosts import add_ns; add_ns('cm')"
RUN = "from tests.pool.handle import own_pool\nwith own_pool('test') as pool: print(pool.name, flush=True); input()"


@pytest.fixture
def inhabit(tmp_path, monkeypatch):
    """Makes a pool's namespace, as the pool in `home` would, and returns a process that sleeps in it."""
    monkeypatch.setattr(handle, "HOME", tmp_path)
    monkeypatch.setenv("POOL_HOME", str(tmp_path))

    def inhabit(name, home=tmp_path):
        sh("env", f"POOL_NAME={name}", f"POOL_HOME={home}", sys.executable, "-c", ADD, cwd=REPOSITORY)
        stack.callback(sp.run, ["ip", "netns", "delete", f"{name}.cm"], capture_output=True)
        sleeper = stack.enter_context(sp.Popen(["nsenter", f"--net=/run/netns/{name}.cm", "sleep", "600"]))
        stack.callback(sleeper.kill)
        until(lambda: sh("ip", "netns", "pids", f"{name}.cm"), "the process to enter", 60)
        return sleeper

    with ExitStack() as stack:
        yield inhabit


def test_a_namespace_of_the_same_name_that_another_made_is_left_alone(inhabit, tmp_path):
    name = f"test-{secrets.token_hex(4)}"
    sleeper = inhabit(name, home=tmp_path / "another")
    with pytest.raises(PoolError, match="nothing was ended"):
        Pool(name).down()
    assert sleeper.poll() is None


def test_a_run_ends_the_pool_of_a_killed_run_and_no_other(inhabit):
    with sp.Popen([sys.executable, "-c", RUN], cwd=REPOSITORY, stdin=sp.PIPE, stdout=sp.PIPE, text=True) as run:
        of_the_run, by_hand = inhabit(run.stdout.readline().strip()), inhabit(f"test-{secrets.token_hex(4)}")
        with own_pool("test"):
            assert of_the_run.poll() is None
        run.kill()
    with own_pool("test"):
        assert of_the_run.wait(60) == -9 and by_hand.poll() is None
