"""A one-host HTCondor pool in a real podman container, with a store, a socket and settings of its own."""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import psutil
import pytest

from tests.pool.lifecycle import build
from tests.pool.settings import HOME, SUITE
from tests.support.processes import end

POOL_OF_ONE = """
cat > /etc/condor/config.d/50-mini <<END
CONDOR_HOST = 127.0.0.1
NETWORK_INTERFACE = 127.0.0.1
DAEMON_LIST = MASTER COLLECTOR NEGOTIATOR SCHEDD STARTD
BASE_CGROUP =
ENABLE_KERNEL_TUNING = false
RUNBENCHMARKS = false
ENABLE_URL_TRANSFERS = false
STARTD_DETECT_GPUS =
NEGOTIATOR_INTERVAL = 2
NEGOTIATOR_CYCLE_DELAY = 1
NUM_CPUS = 4
END
id astro || useradd -m astro
install -d -o condor -g condor /run/condor /run/lock/condor /var/log/condor /var/spool/condor /var/lib/condor/execute
exec condor_master -f
"""


class Podman:
    def __init__(self, folder):
        (folder / "storage.conf").write_text(
            f'[storage]\ndriver = "vfs"\ngraphroot = "{folder}/store"\nrunroot = "{folder}/run"\n'
        )
        engine = 'runtime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "file"'
        (folder / "containers.conf").write_text(f'[engine]\n{engine}\ntmp_dir = "{folder}/tmp"\n')
        self.store = folder / "store"
        self.socket = folder / "api.sock"
        self.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "CONTAINERS_STORAGE_CONF": str(folder / "storage.conf"),
            "CONTAINERS_CONF": str(folder / "containers.conf"),
            "DOCKER_HOST": f"unix://{self.socket}",
        }

    def __call__(self, *arguments):
        done = subprocess.run(["podman", *arguments], env=self.environment, capture_output=True, text=True)
        assert not done.returncode, done.stderr
        return done.stdout

    def start(self, name, script):
        """On the test pool's Debian root, which stays as it is."""
        limits = ["--ulimit", "nofile=4096:4096", "--ulimit", "nproc=4096:4096"]
        options = ["--name", name, "--hostname", name, "--network", "none", *limits]
        self("run", "-d", *options, "--rootfs", f"{HOME}/root-{SUITE}:O", "sh", "-c", script)

    def helpers(self):
        """The conmon of each of our containers and execs, and the `podman container cleanup` that it ends with."""
        return [p for p in psutil.process_iter(["cmdline"]) if str(self.store) in (p.info["cmdline"] or ())]

    def close(self):
        self("rm", "--all", "--force", "--time=0")
        # A cleanup makes the store's folders again, and the one for a Docker exec comes five minutes later.
        while helpers := self.helpers():
            end(helpers)

    def wait_until(self, condition):
        """`condition` is a shell command, run in `mini`."""
        self("exec", "mini", "timeout", "180", "sh", "-c", f"until {condition}; do sleep 0.5; done")

    def submit(self, script):
        """Runs a shell script as a job in `mini`, and returns the job's id."""
        job = f"executable = /bin/sh\ntransfer_executable = false\narguments = \"-c '{script}'\"\nqueue\n"
        submit = 'printf %s "$1" | condor_submit -terse -'
        return self("exec", "--user", "astro", "-w", "/home/astro", "mini", "sh", "-c", submit, "-", job).split()[0]


@pytest.fixture(scope="session")
def podman():
    missing = [program for program in ("podman", "runc", "docker") if not shutil.which(program)]
    assert not missing, f"these tests need {', '.join(missing)}"
    HOME.mkdir(parents=True, exist_ok=True)
    build()
    with tempfile.TemporaryDirectory(prefix="podman-", dir=HOME) as folder:
        podman = Podman(Path(folder))
        service = ["podman", "system", "service", "--time=0", f"unix://{podman.socket}"]
        with subprocess.Popen(service, env=podman.environment, stderr=subprocess.DEVNULL) as server:
            try:
                podman.start("mini", POOL_OF_ONE)
                podman.wait_until("condor_q && condor_status -af Name | grep slot")
                assert podman.socket.exists()
                yield podman
            finally:
                server.kill()
                server.wait()
                podman.close()
