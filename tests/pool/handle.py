"""A pool as tests see it. It drives the command line, because the other modules are bound to one pool at import."""

import fcntl
import json
import os
import secrets
import subprocess as sp
import sys
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

from tests.pool.settings import HOME

# `python -m tests.pool` from any folder, without a PYTHONPATH that the console's command would inherit.
LAUNCH = "import runpy, sys; sys.path.insert(0, sys.argv.pop(1)); runpy.run_module('tests.pool', run_name='__main__')"
REPOSITORY = Path(__file__).resolve().parents[2]


class PoolError(Exception):
    """A command of the harness failed."""


class Playing(sp.Popen):
    """Scenarios playing in the background."""

    def __init__(self, argv):
        # Files, not pipes: nobody has to read them for the scenarios to go on.
        self._folder = tempfile.TemporaryDirectory(prefix="pool-playing-")
        self._out, self._err = Path(self._folder.name, "out"), Path(self._folder.name, "err")
        with self._out.open("w") as out, self._err.open("w") as err:
            super().__init__(argv, stdin=sp.DEVNULL, stdout=out, stderr=err)

    def jobs(self):
        """The jobs submitted so far, as {scenario: [(schedd, job), ...]}."""
        found = {}
        for line in self._out.read_text().split("\n")[:-1]:  # the last line may be half written
            scenario, schedd, job = line.split()
            found.setdefault(scenario, []).append((schedd, job))
        return found

    def result(self, timeout=None):
        """Wait for the scenarios to play out, and return their jobs."""
        if self.wait(timeout):
            raise PoolError(f"scenarios ended with status {self.returncode}: {self._err.read_text()}")
        return self.jobs()

    def close(self):
        self.kill()
        self.wait()
        self._folder.cleanup()


class Pool:
    def __init__(self, name):
        self.name = name
        self.ssh_config = HOME / "pools" / name / "ssh_config"
        self.hosts_file = HOME / "pools" / name / "hosts"
        # The variables are in the argv, so it works under tmux or with a changed HOME.
        variables = [f"POOL_NAME={name}", f"POOL_HOME={HOME}"]
        self._argv = ["env", *variables, sys.executable, "-c", LAUNCH, os.fspath(REPOSITORY)]
        self.console = [*self._argv, "console", "--"]
        self._started = []

    def _run(self, *args):
        done = sp.run([*self._argv, *args], stdin=sp.DEVNULL, capture_output=True, text=True, errors="replace")
        if done.returncode:
            raise PoolError(f"`{' '.join(args)}` ended with status {done.returncode}: {done.stderr}")
        return done.stdout

    def up(self):
        self._run("up")

    def down(self):
        try:
            # They run outside the namespaces, where `down` does not look.
            while self._started:
                self._started.pop().close()
        finally:
            self._run("down")

    def start(self, *scenarios):
        self._started.append(Playing([*self._argv, "scenario", *scenarios]))
        return self._started[-1]

    def play(self, *scenarios):
        """Play scenarios side by side to their end; return {scenario: [(schedd, job), ...]}."""
        return self.start(*scenarios).result()

    def on(self, host, script):
        """Run a bash script as root on a host; return what it printed."""
        return self._run("on", host, "--", "bash", "-c", script)

    def truth(self):
        with tempfile.TemporaryDirectory(prefix="pool-recording-") as folder:
            self._run("record", folder)
            return json.loads(Path(folder, "truth.json").read_text())


@contextmanager
def own_pool(purpose):
    """A pool, not up yet, that lasts as long as this process needs it. If the process is killed, the next ends it."""
    end_abandoned_pools()
    pool, runs = Pool(f"{purpose}-{secrets.token_hex(4)}"), HOME / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    with open(runs / f"{pool.name}.new", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the kernel frees it however the process ends
        path = Path(lock.name).rename(runs / f"{pool.name}.lock")  # so it is never seen unlocked
        try:
            yield pool
        finally:
            pool.down()
            path.unlink()


def end_abandoned_pools():
    """A pool that was brought up by hand has no lock file, and stays."""
    for path in (HOME / "runs").glob("*.lock"):
        with suppress(BlockingIOError, FileNotFoundError), path.open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            try:
                Pool(path.stem).down()
            except PoolError as error:
                print(f"an abandoned pool is left: {error}", file=sys.stderr)
            else:
                path.unlink()
