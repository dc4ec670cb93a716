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


def condortop(pool: Pool, *arguments: str) -> AbstractContextManager[Terminal]:
    command = [*pool.console, CONDORTOP, "-F", str(pool.ssh_config), "-f", str(pool.hosts_file), *arguments]
    return terminal(command, 120, 32)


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
        starter_killed(pool)
        black_hole(pool)


if __name__ == "__main__":
    main()
