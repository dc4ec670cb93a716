"""Ending what a test started, before the folder that it writes to is removed."""

import time
from contextlib import suppress

import psutil


def has_ended(process):
    """An orphan stays a zombie until process 1 reaps it, which in a container can take long."""
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def end(processes, seconds=60):
    """Kills the processes, and returns only when they have ended."""
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    deadline = time.monotonic() + seconds
    while left := [process for process in processes if not has_ended(process)]:
        if time.monotonic() > deadline:
            raise TimeoutError(f"still running {seconds} s after being killed: {left}")
        time.sleep(0.005)
