"""The pictures of a real pool: `python -m screenshots.live`, as root. Brings up a test pool, and takes it down."""

from contextlib import AbstractContextManager

from screenshots.terminal import CONDORTOP, FOLDER, READ, Terminal, terminal
from tests.pool.handle import Pool, own_pool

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


def condortop(pool: Pool, *arguments: str, height: int) -> AbstractContextManager[Terminal]:
    command = [*pool.console, CONDORTOP, "-F", str(pool.ssh_config), "-f", str(pool.hosts_file), *arguments]
    return terminal(command, 120, height)


def submit(pool: Pool, user: str, program: str, count: int, cores: int, memory: int) -> None:
    script = f"""echo "import time; {program}" > job.py
condor_submit executable=/usr/bin/python3 arguments=job.py transfer_executable=false transfer_input_files=job.py \\
    should_transfer_files=yes request_cpus={cores} request_memory={memory} request_disk=10M \\
    'requirements=regexp("ep1", Machine)' -queue {count} < /dev/null"""
    run_as(pool, user, script)


def run_as(pool: Pool, user: str, script: str) -> None:
    pool.on("ap1", f"su - {user} -s /bin/bash <<'END'\n{script}\nEND")


def slot_with_graphs(pool: Pool) -> None:
    """It must come first, as the band begins with the slot's first line."""
    with condortop(pool, "--slot", "slot1_1@ep1", height=44) as screen:
        screen.wait_for(READ)
        run_as(pool, "astro", _SUBMIT_FIT)
        screen.wait_for(r"(?s)gone for .*went over the memory limit.*MEM \d+M of 256M", 240)
        screen.save(FOLDER / "live-slot.png")
    pool.on("ap1", "condor_rm astro")


def users(pool: Pool) -> None:
    """astro asks for far more than its jobs use."""
    pool.play("black-hole", "missing-input", "missing-output")
    submit(pool, "astro", "time.sleep(600)", count=3, cores=2, memory=2048)
    submit(pool, "bio", "data = bytearray(b'x') * 200_000_000; time.sleep(600)", count=2, cores=1, memory=256)
    with condortop(pool, height=9) as screen:
        screen.wait_for(READ)
        screen.press("U")
        screen.wait_for(r"astro +3 +6 +3 .* of 6\.0G.*\n +bio +2 +2 +2 .* \d{3}M of 512M", 400)
        screen.save(FOLDER / "users.png")


def main() -> None:
    with own_pool("screenshots") as pool:
        pool.up()
        slot_with_graphs(pool)
        users(pool)


if __name__ == "__main__":
    main()
