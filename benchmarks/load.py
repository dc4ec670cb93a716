"""What condortop costs the real daemons of a big pool. It needs root, for the test pool."""

from __future__ import annotations

import json
import shlex
import time
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from benchmarks.big_pool import GROUPS, IDLE, LARGEST_GROUP, Cost, Size, big_pool, cost, peak_megabytes
from benchmarks.fill import FIRST_OLD_CLUSTER
from benchmarks.logs import MB
from benchmarks.measure import CONDORTOP, Command, Result, Run, ratio, require, run
from benchmarks.terminal import Terminal
from benchmarks.workbench import Workbench
from condortop.core.evidence import collector
from condortop.core.queries.history import MOST_SCANNED
from tests.pool.handle import Pool

_HOSTS = "cm", "ap1", "ep1", "ep2", "ep3"
_RUNS = 3
_OPEN_SECONDS = 120
_NOT_FOUND = 1


def big_daemons(bench: Workbench) -> Iterator[Result]:
    size = Size().scaled(bench.scale)
    with big_pool(size) as pool:
        load = Load(bench, pool, size)
        for row in load.pool_view, load.pool_screen, load.one_slot, load.idle_groups, load.mistyped_id:
            yield from row()


class Load:
    def __init__(self, bench: Workbench, pool: Pool, size: Size) -> None:
        self._bench, self._pool, self._size = bench, pool, size

    def pool_view(self) -> Iterator[Result]:
        def view() -> None:
            answer = json.loads(self._run(*_HOSTS, "--json").output)
            counts = answer["counts"]
            require((counts["held"], counts["idle"]) == (self._size.held, IDLE), f"the pool's view counts {counts}")
            require(not answer["unchecked"], f"the pool's view left unchecked: {answer['unchecked']}")

        totals = self._cost("ap1", lambda: self._pool.on("ap1", "condor_q -allusers -totals"), 10)
        before = cost(self._pool, "cm")
        ours = self._cost("ap1", view, _RUNS)
        of_collector = cost(self._pool, "cm").since(before, _RUNS)
        work = f"The pool view with {self._size.held + IDLE:,} jobs: CPU of the schedd's forks"
        yield ratio(work, ours.forks, "`condor_q -totals`", totals.forks, 5)
        yield Result("... of the collector's forks", f"{of_collector.forks:.2f} s")
        yield Result("... of the probe and the tools on the access point", f"{ours.logins:.2f} s")

    def pool_screen(self) -> Iterator[Result]:
        seconds = max(self._bench.scaled(_OPEN_SECONDS), 30)
        with Terminal(self._command(*_HOSTS), self._bench.folder) as terminal:
            terminal.painted(f"{self._size.held:,} held", 120)
            terminal.settle()
            shown = self._each_second(seconds)
            # No log has it as held, so the count falls only if the screen still asks.
            self._pool.on("ap1", "runuser -u astro -- condor_release 2.1")
            try:
                terminal.painted(f"{self._size.held - 1:,} held", 330)
            finally:
                self._pool.on("ap1", "runuser -u astro -- condor_hold 2.1")
        alone = self._each_second(seconds // 2)
        for host, name in ("ap1", "schedd"), ("cm", "collector"):
            # What a daemon does by itself, such as negotiating, is in both.
            share = shown[host].of_daemon - alone[host].of_daemon
            work = f"The pool screen left open for {seconds} s: what it adds to the {name}"
            beside = f"the {name} alone: {alone[host].of_daemon:.1%}"
            yield Result(work, f"{share:.1%} of a core", beside, "under 2%", share < 0.02)
        yield Result("... the tools on the access point", f"{shown['ap1'].logins:.1%} of a core")

    def one_slot(self) -> Iterator[Result]:
        def view() -> None:
            answer = json.loads(self._run("ep2", "--slot", "slot1@ep2", "--json").output)
            require([slot["state"] for slot in answer["slots"]] == ["Unclaimed"], f"the slots are {answer['slots']}")
            require(not answer["unchecked"], f"the slot's view left unchecked: {answer['unchecked']}")

        whole = self._cost("cm", lambda: self._pool.on("ep2", shlex.join(collector.QUERY)), _RUNS)
        ours = self._cost("cm", view, _RUNS)
        yield Result(
            f"`--slot` among {self._size.slots:,} slots: CPU of the collector's forks, and what it sends",
            f"{ours.forks:.2f} s, {ours.sent / MB:.2f} MB",
            f"every slot: {whole.forks:.2f} s, {whole.sent / MB:.2f} MB",
            "under a tenth of the bytes",
            ours.sent < whole.sent / 10,
        )

    def idle_groups(self) -> Iterator[Result]:
        before = cost(self._pool, "ap1")
        printed = self._run("ap1", "--user", "bio", "--json")
        tools = cost(self._pool, "ap1").since(before).logins
        answer = json.loads(printed.output)
        told = _groups_told(answer)
        require(told and told == list(range(len(told))), f"the groups that were answered are {told}")
        is_listed = any(f"largest of {GROUPS} groups" in each["why"] for each in answer["unchecked"])
        require(is_listed or len(told) == GROUPS, f"{len(told)} groups were answered, and the others are not listed")
        work = f"{GROUPS} groups of idle jobs among {self._size.slots:,} slots: a printed answer"
        figure = f"{printed.seconds:.1f} s for the {len(told)} largest"
        yield Result(work, figure, f"CPU on the access point: {tools:.1f} s", "within 10 s", printed.seconds <= 10)

        before = cost(self._pool, "cm")
        with (
            peak_megabytes(self._pool, "ap1", "condor_q") as peak,
            Terminal(self._command("ap1", "--user", "bio"), self._bench.folder) as terminal,
        ):
            signs = "ask for more memory", f"{IDLE:,} ask for more memory"
            first, every = (when - terminal.began for when in terminal.all_painted(signs, 900))
        beside = f"all: {every:.0f} s, for {cost(self._pool, 'cm').since(before).forks:.0f} CPU s of the collector"
        yield Result("... the largest on the screen", f"{first:.1f} s", beside, "within 10 s", first <= 10)
        yield Result("... memory of `condor_q`", f"{peak():.0f} MB", "", "under 200 MB", peak() < 200)

    def mistyped_id(self) -> Iterator[Result]:
        def seek(cluster: int, status: int) -> Run:
            return self._run("ap1", "--job", f"{cluster}.0", "--batch", status=status)

        runs: list[Run] = []
        spent = self._cost("ap1", lambda: runs.append(seek(9 * FIRST_OLD_CLUSTER, _NOT_FOUND)), 1)
        said = (runs[0].output + runs[0].errors).decode()
        require(f"the last {MOST_SCANNED:,} ads of the history" in said, f"the answer names no bound: {said!r}")
        if self._size.ads >= MOST_SCANNED:
            # The one real job is the latest, so these are the last ad within the bound and the first beyond it.
            seek(FIRST_OLD_CLUSTER + MOST_SCANNED - 1, 0)
            seek(FIRST_OLD_CLUSTER + MOST_SCANNED, _NOT_FOUND)
        work = f"A mistyped id with {self._size.ads:,} ads in the history: CPU on the access point"
        figure = f"{spent.of_daemon + spent.logins:.1f} s; it stops at {MOST_SCANNED:,} ads, and says so"
        yield Result(work, figure, "", "a stated bound that holds")

    def _command(self, *arguments: str) -> Command:
        return [*self._pool.console, CONDORTOP, "-F", self._pool.ssh_config, *arguments]

    def _run(self, *arguments: str, status: int = 0) -> Run:
        return run(self._command(*arguments), self._bench.folder, status)

    def _cost(self, host: str, work: Callable[[], object], times: int) -> Cost:
        before = cost(self._pool, host)
        for _ in range(times):
            work()
        return cost(self._pool, host).since(before, times)

    def _each_second(self, seconds: float) -> dict[str, Cost]:
        began, before = time.monotonic(), {host: cost(self._pool, host) for host in ("ap1", "cm")}
        time.sleep(seconds)
        took = time.monotonic() - began
        return {host: cost(self._pool, host).since(earlier, took) for host, earlier in before.items()}


def _groups_told(answer: dict[str, Any]) -> list[int]:
    """By rank of size, those of which all jobs are said to ask for too much memory."""
    told = (finding["jobs"] for finding in answer["findings"] if "request_memory is" in finding["summary"])
    sizes = Counter(label.partition(".")[0] for labels in told for label in labels)
    return sorted(LARGEST_GROUP - size for size in sizes.values())
