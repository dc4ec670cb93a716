"""The test pool, filled to the size of a big one, and the CPU that its hosts spend. It needs root."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import NamedTuple

from benchmarks.logs import MB
from benchmarks.measure import require, require_memory
from tests.pool.handle import Pool, own_pool

PROCS, GROUPS, LARGEST_GROUP = 95, 50, 125
IDLE = sum(range(LARGEST_GROUP - GROUPS + 1, LARGEST_GROUP + 1))
_FILLED, _WATCHING = "/var/local/filled", "/var/local/watching"
_COST = """
for pid in $(pgrep -o -x 'condor_(schedd|collecto)r?') 1 $(pgrep -o -x sshd) $(pgrep -u admin); do
    cut -d' ' -f14-17 /proc/$pid/stat || true
done
awk '/eth/ {print $10}' /proc/net/dev
"""
_MEGABYTES = 2000
# HTCondor's own timers, where the test pool has short ones. The copied slots have no startd to take a job.
_CONFIG = """
SCHEDD_INTERVAL = 300
PERIODIC_EXPR_INTERVAL = 60
NEGOTIATOR_INTERVAL = 60
NEGOTIATOR_CYCLE_DELAY = 20
NEGOTIATOR_SLOT_CONSTRAINT = IsCopy =!= true
MAX_HISTORY_LOG = 1000000000
CONDOR_FSYNC = false
"""


class Size(NamedTuple):
    clusters: int = 1000
    """Of held jobs."""
    ads: int = 50_000
    slots: int = 20_000

    def scaled(self, scale: float) -> Size:
        return Size(*(round(count * scale) for count in self))

    @property
    def held(self) -> int:
        return self.clusters * PROCS


class Cost(NamedTuple):
    """What one host has spent: CPU seconds, and bytes."""

    daemon: float
    """By its schedd or collector itself."""
    forks: float
    """By the children that the daemon forks to answer queries."""
    logins: float
    """By all that sshd has run: the probe and HTCondor's tools."""
    sent: float

    @property
    def of_daemon(self) -> float:
        return self.daemon + self.forks

    def since(self, earlier: Cost, shares: float = 1) -> Cost:
        return Cost(*((now - then) / shares for now, then in zip(self, earlier, strict=True)))


def cost(pool: Pool, host: str) -> Cost:
    """A process's children count once it has reaped them. Process 1 reaps a probe that outlives its session."""
    time.sleep(1)
    *ticks, sent = pool.on(host, _COST).splitlines()
    daemon, *logins = ([int(each) / os.sysconf("SC_CLK_TCK") for each in line.split()] for line in ticks)
    return Cost(sum(daemon[:2]), sum(daemon[2:]), sum(map(sum, logins)), int(sent))


@contextmanager
def peak_megabytes(pool: Pool, host: str, program: str) -> Iterator[Callable[[], float]]:
    """Gives a function to call afterwards, for the largest that any process of that name has grown."""
    watch = f"""
        touch {_WATCHING}
        while [ -e {_WATCHING} ]; do
            for pid in $(pgrep -x {program}); do awk '/VmHWM/ {{print $2}}' /proc/$pid/status; done
            sleep 0.2
        done"""
    with ThreadPoolExecutor() as threads:
        sizes = threads.submit(pool.on, host, watch)
        pool.on(host, f"until [ -e {_WATCHING} ]; do sleep 0.1; done")
        try:
            yield lambda: max(map(int, sizes.result().split())) * 1024 / MB
        finally:
            pool.on(host, f"rm {_WATCHING}")


def fill(pool: Pool, host: str, arguments: str, user: str = "root") -> None:
    """Run a function of fill.py."""
    program = shlex.quote(Path(__file__).with_name("fill.py").read_text())
    pool.on(host, f"runuser -u {user} -- python3 -c {program} {arguments}")


def fill_history(pool: Pool, ads: int) -> tuple[str, str]:
    """Gives the schedd and id of the one real job in it, which is the latest."""
    schedd, job = pool.play("exit-nonzero")["exit-nonzero"][0]
    pool.on(schedd, "while condor_q -allusers -af JobStatus | grep -q .; do sleep 1; done")
    fill(pool, schedd, f"history {ads} $(condor_config_val HISTORY JOB_EPOCH_HISTORY)")
    return schedd, job


def _make_big(pool: Pool, size: Size) -> None:
    pool.up()
    if filled := pool.on("ap1", f"cat {_FILLED} 2>/dev/null || true").strip():
        require(filled == repr(size), f"the pool {pool.name} was filled to another size; take it down first")
        return
    require_memory(_MEGABYTES * size.slots / Size().slots, "the daemons")
    with ThreadPoolExecutor() as threads:
        fill_history(pool, size.ads)
        for host in "cm", "ap1":
            pool.on(host, f"echo {shlex.quote(_CONFIG)} > /etc/condor/config.d/60-big.config && condor_reconfig")
        slots = threads.submit(fill, pool, "cm", f"slots {size.slots}")
        fill(pool, "ap1", f"held_jobs {size.clusters} {PROCS}", "astro")
        fill(pool, "ap1", f"idle_jobs {GROUPS} {LARGEST_GROUP}", "bio")
        slots.result()
    pool.on("ap1", f"echo {shlex.quote(repr(size))} > {_FILLED}")


@contextmanager
def big_pool(size: Size) -> Iterator[Pool]:
    """The pool that POOL_NAME names, which stays up; without that, one that lasts for this row."""
    require(os.geteuid() == 0, "the test pool needs root")
    with nullcontext(Pool(name)) if (name := os.environ.get("POOL_NAME")) else own_pool("bench") as pool:
        _make_big(pool, size)
        yield pool
