"""The pool screen on many hosts at rest."""

from __future__ import annotations

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psutil

from benchmarks.logs import MB, THREE_HOSTS
from benchmarks.measure import CONDORTOP, Result, require, require_memory
from benchmarks.terminal import Terminal
from benchmarks.workbench import Workbench
from tests.support.sshd import free_port

_MB_A_SESSION = 30
"""Two sshd processes, a shell and a probe."""
_MB_A_STAND_IN = 1.5
"""In the client and in the stand-in server."""


@contextmanager
def _pool_screen(bench: Workbench, config: Path, count: int) -> Iterator[Terminal]:
    """One access point, and execute hosts that all show the same folder of logs."""
    pool, hosts = bench.pool(THREE_HOSTS, 1), bench.folder / "hosts"
    hosts.write_text(f"ap1:{pool.folder / 'ap1'}\nep[1-{count - 1}]:{pool.folder / 'ep1'}\n")
    with Terminal([CONDORTOP, "-F", config, "-f", hosts], bench.folder) as terminal:
        terminal.painted(f" {count:,}/{count:,} hosts", 900)
        time.sleep(min(count / 10, 30))  # all hosts read their past at once, and starve the client of these same cores
        terminal.settle()
        yield terminal


def _shares_of_a_core(processes: list[psutil.Process], seconds: float) -> list[float]:
    before = [sum(process.cpu_times()[:4]) for process in processes]
    time.sleep(seconds)
    after = [sum(process.cpu_times()[:4]) for process in processes]
    return [(late - early) * 100 / seconds for early, late in zip(before, after, strict=True)]


def idle_hosts(bench: Workbench) -> Iterator[Result]:
    count, seconds = max(bench.scaled(200), 2), max(bench.scaled(60), 10)
    require_memory(count * _MB_A_SESSION, f"{count} sshd sessions")
    with _pool_screen(bench, bench.sshd.config, count) as terminal:
        probes = [process for process in bench.sshd.processes() if process.cmdline()[-1:] == ["condortop"]]
        require(len(probes) == count, f"{len(probes)} probes run, not {count}")
        client, *shares = _shares_of_a_core([terminal.process, *probes], seconds)
        own, probe = terminal.megabytes(), max(process.memory_info().rss for process in probes) / MB
    yield Result(f"{count} idle hosts: the client", f"{client:.1f}% of a core, {own:.0f} MB")
    figure = f"{max(shares):.2f}% of a core, {probe:.0f} MB"
    yield Result("... the costliest probe", figure, "", "under 1% and 20 MB", max(shares) < 1 and probe < 20)


@contextmanager
def stand_in_server(bench: Workbench) -> Iterator[Path]:
    """Gives an ssh_config that reaches it."""
    port, sshd = free_port(), bench.sshd
    command = [sys.executable, "-m", "benchmarks.stand_in", str(port), sshd.host_key, sshd.authorized_keys]
    with subprocess.Popen(command, stdout=subprocess.PIPE, cwd=Path(__file__).parent.parent) as server:
        try:
            require(server.stdout and server.stdout.readline(), "the stand-in server did not start")
            yield sshd.client_config(port=port)
        finally:
            server.kill()


def thousand_hosts(bench: Workbench) -> Iterator[Result]:
    count, seconds = max(bench.scaled(1000), 2), max(bench.scaled(60), 10)
    require_memory(count * _MB_A_STAND_IN, f"{count:,} connections")
    with stand_in_server(bench) as config, _pool_screen(bench, config, count) as terminal:
        before = _connections(terminal.process)
        (client,) = _shares_of_a_core([terminal.process], seconds)
        kept = len(before & _connections(terminal.process))
        require(kept == count, f"{kept} of {count} hosts stayed connected")
        megabytes = terminal.megabytes()
    work = f"{count:,} idle hosts over SSH, on stand-in servers: the client"
    figure = f"{client:.1f}% of a core, {megabytes:.0f} MB"
    yield Result(work, figure, "", "at most 25% and 450 MB", client <= 25 and megabytes <= 450)


def _connections(process: psutil.Process) -> set[int]:
    """By our own port, which changes if a host is lost and connected to again."""
    return {each.laddr.port for each in process.net_connections("tcp") if each.status == psutil.CONN_ESTABLISHED}
