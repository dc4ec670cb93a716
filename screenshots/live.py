"""The pictures of a real pool: `python -m screenshots.live`, as root. Brings up a test pool, and takes it down."""

import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from screenshots.terminal import CONDORTOP, FOLDER, READ, Terminal, terminal
from tests.pool.handle import Pool, own_pool

_STARTER_ENDS = (
    "until p=$(pgrep -x condor_starter); do sleep 0.02; done; while [ -e /proc/$p ]; do sleep 0.005; done; date +%s.%N"
)
_SUBMIT_FIT = """cat > fit.py <<'PYTHON'
import os, time
for _ in range(6):
    if not os.fork():
        time.sleep(600)
        os._exit(0)
data = []
for second in range(65):
    data.append(b"x" * (4 << 20))
    end = time.time() + 1
    while time.time() < end:
        time.sleep(0 if second % 20 < 12 else 0.1)
time.sleep(600)
PYTHON
condor_submit <<'SUBMIT'
executable = /usr/bin/python3
arguments = fit.py
transfer_executable = false
transfer_input_files = fit.py
should_transfer_files = yes
request_memory = 256
request_disk = 10M
requirements = regexp("ep1", Machine)
queue
SUBMIT"""
"""A job that works in bursts, and outgrows its memory."""


def condortop(pool: Pool, *arguments: str, height: int = 32) -> AbstractContextManager[Terminal]:
    command = [*pool.console, CONDORTOP, "-F", str(pool.ssh_config), "-f", str(pool.hosts_file), *arguments]
    return terminal(command, 120, height)


def starter_killed(pool: Pool) -> None:
    """Also prints how long after the starter's end the screen showed it."""
    with condortop(pool, "--slot", "slot1@ep1") as screen, ThreadPoolExecutor() as threads:
        screen.wait_for("No starter or job is running")
        ended = threads.submit(pool.on, "ep1", _STARTER_ENDS)
        playing = pool.start("starter-killed")
        before = screen.wait_for(r"starter .* (\d+) +\w+ .*condor_starter", 120)
        screen.wait_for("sleep 300")
        picture = screen.capture()
        pid = re.findall(r"starter .* (\d+) +\w+ .*condor_starter", before)[0]
        signs = {"the line": rf"Starter pid {pid} died", "the process gone": rf"(?s)\A(?!.* {pid} +\w+ +\d+%)"}
        seen: dict[str, float] = {}
        deadline = time.monotonic() + 60
        while len(seen) < len(signs) and time.monotonic() < deadline:
            text = screen.text()
            seen = {name: time.time() for name, sign in signs.items() if re.search(sign, text)} | seen
            time.sleep(0.01)
        screen.save(FOLDER / "live-starter-killed.png")
        screen.save(FOLDER / "live-starter-running.png", picture)
        for name in signs:
            print(f"{name}: {seen[name] - float(ended.result()):.2f} s after the starter's end")
        playing.result()


def slot_with_graphs(pool: Pool) -> None:
    """It must come first, as the band begins with the slot's first line."""
    with condortop(pool, "--slot", "slot1_1@ep1", height=44) as screen:
        screen.wait_for(READ)
        pool.on("ap1", f"su - astro -s /bin/bash <<'END'\n{_SUBMIT_FIT}\nEND")
        screen.wait_for(r"(?s)gone for .*went over the memory limit.*MEM \d+M of 256M", 240)
        screen.save(FOLDER / "live-slot.png")
    pool.on("ap1", "condor_rm astro")


def black_hole(pool: Pool) -> None:
    playing = pool.start("black-hole")
    time.sleep(15)
    with condortop(pool) as screen:
        screen.wait_for(READ)
        screen.wait_for(r"(?s)ep3 is a black hole.*ep3 ✗", 120)
        screen.save(FOLDER / "live-black-hole.png")
    playing.result()


def main() -> None:
    with own_pool("screenshots") as pool:
        pool.up()
        slot_with_graphs(pool)
        starter_killed(pool)
        black_hole(pool)


if __name__ == "__main__":
    main()
