"""The terminal UI, driven through a pseudo-terminal and fed over SSH."""

from __future__ import annotations

import random
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from statistics import median

from benchmarks.logs import CLUSTERS_A_ROUND, ONE_HOST, THREE_HOSTS, Pool, cluster
from benchmarks.measure import CONDORTOP, Command, Result, p95, ratio, require
from benchmarks.terminal import COLUMNS, Terminal
from benchmarks.workbench import Workbench, remote
from condortop.core.story.builder import MOST_LINES
from condortop.core.views.slot import SlotView

LINES_A_SECOND = 10_000
LINES_A_MB = 11_400
JOBS_A_MB = 170
_BATCH = 100


def _slot_screen(bench: Workbench, pool: Pool) -> Terminal:
    """The partitionable slot, whose screen shows all of StartLog and every StarterLog."""
    command = [CONDORTOP, "-F", bench.sshd.config, *remote(pool), "--slot", "slot1@ap1", "--since", "40d"]
    return Terminal(command, bench.folder)


def _catch_up(terminal: Terminal, pool: Pool) -> None:
    terminal.painted(pool.mark(), 600)
    terminal.settle()


def first_frame(bench: Workbench) -> Iterator[Result]:
    def seconds(command: Command, pattern: str) -> float:
        with Terminal(command, bench.folder) as terminal:
            return terminal.painted(pattern) - terminal.began

    ours = [CONDORTOP, "-F", bench.sshd.config, *remote(bench.pool(THREE_HOSTS, 1))]
    empty = [sys.executable, "-c", "from textual.app import App; App().run()"]
    turns = [(seconds(ours, "q quit"), seconds(empty, " " * COLUMNS)) for _ in range(10)][1:]
    mine, theirs = map(median, zip(*turns, strict=True))
    yield ratio("First frame", mine, "an empty Textual app", theirs)


@contextmanager
def _flood(pool: Pool, rate: int = LINES_A_SECOND) -> Iterator[None]:
    stop = threading.Event()
    began, written = time.monotonic(), 0

    def write() -> None:
        nonlocal written
        while not stop.is_set():
            for batch in pool.next_round(_BATCH):
                for path, text in batch.items():
                    pool.append(path, text)
                    written += text.count(b"\n")
                time.sleep(max(began + written / rate - time.monotonic(), 0))

    writer = threading.Thread(target=write)
    writer.start()
    try:
        yield
    finally:
        stop.set()
        writer.join()
    require(written > 0.95 * rate * (time.monotonic() - began), "the lines could not be written fast enough")


def _presses(terminal: Terminal, keys: list[tuple[str, str]], count: int) -> list[float]:
    """Each key comes with the text that shows that it was painted."""
    delays = []
    for key, sign in keys * count:
        time.sleep(random.uniform(0.05, 0.15))
        pressed = terminal.press(key)
        delays.append(terminal.painted(sign) - pressed)
    return delays


def _add_job(pool: Pool) -> str:
    """Writes another round, and gives the id of a job in it that ran."""
    pool.fill(1)
    started = re.findall(rb"Started shadow for job (\S+)", (pool.folder / "ap1" / "SchedLog").read_bytes())
    return str(started[-1].decode())


def key_to_paint(bench: Workbench) -> Iterator[Result]:
    for name in "job", "slot", "pool":
        yield _key_to_paint(bench, name)


def _key_to_paint(bench: Workbench, name: str) -> Result:
    pool = bench.pool(ONE_HOST, 1e6 / LINES_A_MB)
    arguments = {"job": ["--job", _add_job(pool)], "slot": ["--slot", "slot1@ap1"], "pool": []}[name]
    # A page up and back to the end redraws the panes. On the pool screen the hosts are sorted one way and the other.
    keys = [("S", "HOSTS▼"), ("S", "HOSTS▲")] if name == "pool" else [("\x1b[5~", "paused"), ("G", "following")]
    command = [CONDORTOP, "-F", bench.sshd.config, *remote(pool), *arguments, "--since", "40d"]
    with Terminal(command, bench.folder) as terminal:
        terminal.painted("1/1 host", 600)
        terminal.settle()
        terminal.press("2s" if name == "pool" else "G")
        idle = p95(_presses(terminal, keys, 30))
        with _flood(pool):
            busy = p95(_presses(terminal, keys, max(bench.scaled(100), 30)))
        ended = time.perf_counter()
        behind = terminal.painted(_last_news(pool, name, arguments), 600) - ended
    return Result(
        f"Key to paint on the {name} screen, p95, with {LINES_A_SECOND:,} new lines a second",
        f"{busy * 1000:.0f} ms, {busy / idle:.1f} times (the last line showed after {behind:.1f} s)",
        f"idle: {idle * 1000:.0f} ms",
        "at most 3 times",
        busy <= 3 * idle,
    )


def after_a_flood(bench: Workbench) -> Iterator[Result]:
    pool, seconds = bench.pool(ONE_HOST, 1e6 / LINES_A_MB), bench.scaled(30)
    with Terminal([CONDORTOP, "-F", bench.sshd.config, *remote(pool), "--since", "40d"], bench.folder) as terminal:
        terminal.painted(_last_news(pool, "pool", []), 600)
        terminal.settle(percent=5)  # on a busy machine, a small share of a core may be all that it gets
        with _flood(pool):
            time.sleep(seconds)
        ended, before = time.perf_counter(), sum(terminal.process.cpu_times()[:2])
        behind = terminal.painted(_last_news(pool, "pool", []), 600) - ended
        beside = f"its CPU meanwhile: {sum(terminal.process.cpu_times()[:2]) - before:.1f} s"
    work = f"The pool screen after {seconds} s of {LINES_A_SECOND:,} lines a second: the last line shows"
    yield Result(work, f"{behind:.1f} s", beside, "within 3 s", behind <= 3)


def _last_news(pool: Pool, name: str, arguments: list[str]) -> str:
    """Writes something that the screen must show, to prove that it kept reading. Gives its pattern."""
    if name == "slot":
        return pool.mark()
    if name == "job":
        return pool.mark_job(arguments[-1])
    _add_job(pool)
    newest_clusters = (str(cluster(recorded, pool.rounds - 1)) for recorded in range(1, CLUSTERS_A_ROUND))
    return f"#({'|'.join(newest_clusters)})"


def line_to_screen(bench: Workbench) -> Iterator[Result]:
    pool = bench.pool(ONE_HOST, 10)
    tail = ["ssh", "-F", bench.sshd.config, "ap1", "tail", "-F", pool.folder / "ap1" / "StartLog"]
    with _slot_screen(bench, pool) as ours, Terminal(tail, bench.folder) as theirs:
        _catch_up(ours, pool)
        delays = []
        for _ in range(60):
            time.sleep(random.uniform(0, 0.3))
            written, word = time.perf_counter(), pool.mark()
            delays.append([terminal.painted(word) - written for terminal in (ours, theirs)])
    mine, peer = map(p95, zip(*delays, strict=True))
    work, beside = "A line written on a host to the screen, p95", f"`ssh host tail -F`: {peer * 1000:.0f} ms"
    yield Result(work, f"{mine * 1000:.0f} ms", beside, "within 250 ms of it", mine - peer <= 0.25)


def long_follow(bench: Workbench) -> Iterator[Result]:
    # The screen keeps so many lines and so many jobs; about half of all lines are the slot's.
    buffer = max(2 * MOST_LINES, SlotView.most_jobs / JOBS_A_MB * LINES_A_MB)
    pool, rate, sizes = bench.pool(ONE_HOST, 1), LINES_A_SECOND, []
    with _slot_screen(bench, pool) as terminal:
        _catch_up(terminal, pool)
        with _flood(pool, rate):
            for _ in range(10):
                time.sleep(buffer * bench.scale / rate)
                terminal.forget()
                sizes.append(terminal.megabytes())
        _catch_up(terminal, pool)
        last = terminal.megabytes()
    work = f"Memory after following {10 * bench.scale:g} times the buffer, at {rate:,} lines a second"
    beside = f"after each tenth: {', '.join(f'{size:.0f}' for size in sizes)} MB"
    yield Result(work, f"{last:.0f} MB", beside, "within 10% of the third", last <= 1.1 * sizes[2])
