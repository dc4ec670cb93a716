"""One process that answers SSH for a thousand hosts, since a thousand sshd sessions and Pythons do not fit in memory.

Each session gets a real probe. Only its code is not loaded again, and its list of processes is a fixed one.
Usage: python -m benchmarks.stand_in PORT HOST_KEY AUTHORIZED_KEYS
"""

from __future__ import annotations

import ast
import asyncio
import json
import random
import re
import resource
import sys
import time
import zlib
from contextlib import suppress
from typing import Any

import asyncssh

from condortop.remote.probe.scheduler import Scheduler
from condortop.remote.probe.server import Probe
from condortop.remote.probe.site import Machine
from condortop.remote.probe.stream import encode

_TURNS = Scheduler()
_BOOTED = time.time() - 86400
_DAEMONS = "condor_master", "condor_procd", "condor_shared_port", "condor_startd"


class _IdleNode(Machine):
    def processes(self) -> list[list[Any]]:
        return [[900 + n, 900 if n else 1, "condor", "S", _BOOTED, 5, 9 << 20, name] for n, name in enumerate(_DAEMONS)]


async def _serve(session: asyncssh.SSHServerProcess[bytes]) -> None:
    size = int(re.findall(r"read\((\d+)\)", session.command or "")[0])
    program = zlib.decompress(await session.stdin.readexactly(size)).decode()
    folder, marker = ast.literal_eval(program.splitlines()[-1].removeprefix("main"))
    loop = asyncio.get_running_loop()

    def write(data: bytes) -> None:
        with suppress(OSError):
            session.stdout.write(data)

    probe = Probe(_IdleNode(folder), lambda header, data: loop.call_soon_threadsafe(write, encode(header, data)))
    write(marker.encode())
    _TURNS.add(probe, lambda error: print(repr(error), file=sys.stderr))
    heart = asyncio.create_task(_beat(probe))
    try:
        while line := await session.stdin.readline():
            _TURNS.ask(probe, json.loads(line))
    finally:
        heart.cancel()
        _TURNS.remove(probe)


async def _beat(probe: Probe) -> None:
    await asyncio.sleep(random.random())
    while True:
        await asyncio.sleep(probe.beat_interval)
        probe.beat()


async def _main(port: str, host_key: str, authorized_keys: str) -> None:
    await asyncssh.listen(
        "127.0.0.1",
        int(port),
        server_host_keys=[host_key],
        authorized_client_keys=authorized_keys,
        process_factory=_serve,
        encoding=None,
        config=None,
    )
    print("listening", flush=True)
    await asyncio.Event().wait()


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    asyncio.run(_main(*sys.argv[1:]))
