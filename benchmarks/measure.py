"""Timing whole processes, and the lines of the table."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import NamedTuple

import psutil

from benchmarks.logs import MB

Command = Sequence[str | Path]
CONDORTOP = Path(sys.executable).with_name("condortop")


class BenchmarkError(Exception):
    """A command failed or gave a wrong answer, so its time means nothing."""


class Result(NamedTuple):
    work: str
    ours: str
    peer: str = ""
    goal: str = ""
    reached: bool = True


@dataclass
class Run:
    seconds: float
    cpu: float
    megabytes: float
    output: bytes
    errors: bytes = b""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise BenchmarkError(complaint)


def require_memory(megabytes: float, what: str) -> None:
    """With as much again to spare, so that the machine never starts to kill processes."""
    free = psutil.virtual_memory().available / MB
    advice = f"{what} need {2 * megabytes:,.0f} MB of free memory, and there is {free:,.0f} MB; try a smaller --scale"
    require(free >= 2 * megabytes, advice)


def environment(home: Path) -> dict[str, str]:
    """Bytecode is cached, as it is for a user; the settings of whoever runs this are out of reach."""
    kept = {name: value for name, value in os.environ.items() if name in ("PATH", "TZ", "USER", "LOGNAME")}
    return kept | {"HOME": str(home), "LANG": "C.UTF-8", "TERM": "xterm-256color"}


def run(command: Command, home: Path, expected_status: int = 0) -> Run:
    # Output goes to a pipe: GNU grep stops at the first hit when it writes to /dev/null.
    with tempfile.NamedTemporaryFile("r") as figures:
        stopwatch = [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py"), figures.name]
        done = subprocess.run(
            [*stopwatch, *command], stdin=subprocess.DEVNULL, capture_output=True, env=environment(home)
        )
        seconds, cpu, kilobytes, status = map(float, figures.read().split() or (0, 0, 0, 127))
    require(status == expected_status, f"{command[0]} ended with status {status:g}: {done.stderr.decode()[-500:]}")
    return Run(seconds, cpu, kilobytes * 1024 / MB, done.stdout, done.stderr)


def side_by_side(commands: Sequence[Command], home: Path, times: int, warm_up: bool = True) -> list[Run]:
    """Each command's medians. They take turns, so that a change in load falls on all alike."""
    turns = [[run(command, home) for command in commands] for _ in range(warm_up + times)][warm_up:]
    return [
        Run(*(median(getattr(r, name) for r in runs) for name in ("seconds", "cpu", "megabytes")), runs[-1].output)
        for runs in zip(*turns, strict=True)
    ]


def p95(samples: Sequence[float]) -> float:
    return sorted(samples)[round(0.95 * (len(samples) - 1))]


def ratio(work: str, ours: float, name: str, theirs: float, most: float | None = None) -> Result:
    figure = f"{ours:.2f} s, {ours / theirs:.2f} times"
    result = Result(work, figure, f"{name}: {theirs:.2f} s")
    return result._replace(goal=f"at most {most:g} times", reached=ours <= most * theirs) if most else result
