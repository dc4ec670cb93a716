"""One job's story, beside grep and lnav."""

from __future__ import annotations

import json
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from benchmarks.logs import MB, ONE_HOST, THREE_HOSTS, cluster, pid
from benchmarks.measure import CONDORTOP, Command, Result, Run, ratio, require, run, side_by_side
from benchmarks.workbench import Workbench, remote
from tests.support.relay import Relay

RUNS = 9
# Two jobs as the recorded pool's own history has them: host, slot, starter's pid, job's pid, outcome.
ATTEMPTS = {
    10: [("ep1", "slot1_4", 3057, 3059, "lost"), ("ep1", "slot1_1", 3076, 3080, "exited")],
    11: [("ep2", "slot2", 3664, 3679, "held"), ("ep1", "slot1_6", 3090, 3092, "exited")],
}


class Traced:
    """A job from the middle of generated logs."""

    def __init__(self, bench: Workbench, hosts: dict[str, str], megabytes: float) -> None:
        self.bench, self.hosts, self.pool = bench, hosts, bench.pool(hosts, megabytes)
        self.recorded, self.round = 11 if "ep2" in hosts else 10, self.pool.rounds // 2
        self.id = f"{cluster(self.recorded, self.round)}.0"

    def condortop(self, *sources: str | Path) -> Command:
        return [CONDORTOP, *sources, "--job", self.id, "--json"]

    def over_ssh(self, config: Path) -> tuple[Run, Run]:
        greps = [
            ["ssh", "-F", str(config), host, "grep", "-rF", self.id, str(self.pool.folder / host)]
            for host in self.pool.hosts
        ]
        grep = greps[0] if len(greps) == 1 else ["sh", "-c", " && ".join(map(shlex.join, greps))]
        ours, theirs = side_by_side([self.condortop("-F", config, *remote(self.pool)), grep], self.bench.folder, RUNS)
        self.check(ours, theirs)
        return ours, theirs

    def check(self, ours: Run, peer: Run) -> None:
        jobs = json.loads(ours.output)["jobs"]
        attempts = [attempt for job in jobs if job["schedd"] == "ap1" for attempt in job["attempts"]]
        expected = [
            (self.hosts[host], slot, pid(starter, self.round), pid(job, self.round), outcome)
            for host, slot, starter, job, outcome in ATTEMPTS[self.recorded]
        ]
        got = [(a["host"], a["slot"], a["starter_pid"], a["job_pid"], a["outcome"]) for a in attempts]
        require(got == expected, f"job {self.id} has the attempts {got}, not {expected}")
        lines = _lines(ours)
        named = set(re.findall(rf"\d\d/\d\d/\d\d .*\b{re.escape(self.id)}\b.*", peer.output.decode()))
        require(named, f"the peer found no line of job {self.id}")
        missing = named - {line for _, text in lines for line in text.splitlines()}
        require(not missing, f"job {self.id} lacks lines that name it: {missing}")
        require(lines == _lines(self._alone()), f"job {self.id} has other lines than in its own round's logs")

    def _alone(self) -> Run:
        """The answer from three rounds, where a search has next to nothing to skip."""
        few = self.bench.pool(self.hosts, 0)
        few.began, few.rounds = self.pool.began, max(self.round - 1, 0)
        while few.rounds < min(self.round + 2, self.pool.rounds):
            few.fill(1)
        return run(self.condortop(few.folder), self.bench.folder)


def _lines(answer: Run) -> list[tuple[str, str]]:
    return sorted((line["log"], line["text"]) for job in json.loads(answer.output)["jobs"] for line in job["lines"])


def one_host(bench: Workbench) -> Iterator[Result]:
    return _over_ssh(bench, 300, 1.4)


def ten_times_the_logs(bench: Workbench) -> Iterator[Result]:
    return _over_ssh(bench, 3000, 0.6)


def _over_ssh(bench: Workbench, megabytes: int, most: float) -> Iterator[Result]:
    traced = Traced(bench, ONE_HOST, megabytes)
    ours, grep = traced.over_ssh(bench.sshd.config)
    yield ratio(f"Trace a job over SSH in {bench.size(megabytes)}", ours.seconds, "`ssh host grep`", grep.seconds, most)
    yield Result("... memory", f"{ours.megabytes:.0f} MB")
    with Relay(bench.sshd.port) as relay:
        run(traced.condortop("-F", bench.sshd.client_config(port=relay.port), *remote(traced.pool)), bench.folder)
        wire = (relay.bytes_up + relay.bytes_down) / MB
    yield Result("... over the wire, both ways", f"{wire:.2f} MB")


def three_hosts(bench: Workbench) -> Iterator[Result]:
    with Relay(bench.sshd.port, delay=0.025) as relay:
        ours, grep = Traced(bench, THREE_HOSTS, 300).over_ssh(bench.sshd.client_config(port=relay.port))
    work = f"Trace a job over three hosts, 50 ms round trips, {bench.size(300)} in all"
    yield ratio(work, ours.seconds, "`ssh host grep` on each", grep.seconds)


def local(bench: Workbench) -> Iterator[Result]:
    traced = Traced(bench, ONE_HOST, 300)
    lnav = ["lnav", "-n", "-c", f":filter-in {re.escape(traced.id)}", *traced.pool.paths()]
    ours, theirs = side_by_side([traced.condortop(traced.pool.folder), lnav], bench.folder, 3)
    traced.check(ours, theirs)
    yield ratio(f"Trace a job in {bench.size(300)} of local files", ours.seconds, "lnav", theirs.seconds)
    peer = f"lnav: {theirs.megabytes:.0f} MB"
    yield Result("... memory", f"{ours.megabytes:.0f} MB", peer)
