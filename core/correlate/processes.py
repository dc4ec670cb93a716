"""A host's processes, tied to their slots and jobs."""

from __future__ import annotations

import math
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

from condortop.core.evidence.span import all_of
from condortop.core.process import Process
from condortop.core.samples import Samples
from condortop.parsers.address import host_in, user_in
from condortop.parsers.secrets import mask

if TYPE_CHECKING:
    from condortop.core.correlate.clocks.fit import Clocks
    from condortop.core.correlate.job import Attempt
    from condortop.remote.frames import ProcessRow

_PROGRAM = re.compile(r"(?i)(?:\S*[/\\])?condor_(\w+)")
_SLOT = re.compile(r" -a (\S+)")
_SLOT_ACCOUNT = re.compile(r"nobody|.*slot\d.*|cndrusr\d+")
_STATES = {"T": "stopped", "Z": "zombie"}
_SHADOW_GONE = ("lost", "shadow_exception", "held", "removed", "evicted")
_SAME_RUN = 120
"""Seconds between the start of a run and that of its starter. If they are more, the pid has come round again."""
_ENDED_RUNS = 16
"""Of a host, whose samples are kept."""


class ProcessList:
    """The last listing of one host. A process with no role is an orphan, which may or may not be a job's."""

    def __init__(self, host: str) -> None:
        self.host = host
        self.processes: list[Process] | None = None
        self.samples: Mapping[int, Samples] = {}
        """By the pid of a run's starter. It is replaced and never changed, as snapshots hold it."""
        self.asked = float("-inf")
        self.waiting = self.answered = False
        self._taken = 0.0
        self._starters: dict[tuple[int, int], Process] = {}
        """The starter under which each process was last seen, by pid and start."""

    def take(self, rows: list[ProcessRow] | None, now: float, skew: float) -> None:
        if rows is None:
            self.processes = None
            return
        before = {process.pid: process for process in self.processes or ()}
        found = {
            int(pid): Process(
                host=self.host,
                pid=int(pid),
                ppid=int(ppid),
                user=sys.intern(str(user)),
                state=str(state),
                started=start - skew,
                cpu_seconds=float(cpu),
                memory=int(memory),
                command=sys.intern(mask(str(command))),  # most hosts run the same daemons
            )
            for pid, ppid, user, state, start, cpu, memory, command in rows
        }
        children = defaultdict(list)
        # The CPU time of a child that has ended now counts for its parent, but has been shown already.
        reaped: dict[int, float] = defaultdict(float)
        for old in reversed(before.values()):  # children first
            if old.pid not in found and old.role == "job":
                reaped[old.ppid] += old.cpu_seconds + reaped[old.pid]
        for process in found.values():
            has_parent = process.ppid in found and process.ppid != process.pid
            children[process.ppid if has_parent else None].append(process)
            earlier = before.get(process.pid)
            if earlier and abs(earlier.started - process.started) < 2 and now > self._taken:
                process.started = earlier.started
                used = process.cpu_seconds - earlier.cpu_seconds - reaped[process.pid]
                process.cpu = 100 * max(used, 0) / (now - self._taken)
            else:
                process.cpu = 100 * process.cpu_seconds / max(now - skew - process.started, 1)
        ordered, starters = [], {}
        waiting: list[tuple[Process, Process | None, Process | None]] = [(p, None, None) for p in children[None][::-1]]
        while waiting:
            process, parent, starter = waiting.pop()
            _classify(process, parent)
            if process.role == "starter" and not starter:
                starter = process
            if under := starter or self._starters.get(_identity(process)):
                starters[_identity(process)] = under
            ordered.append(process)
            waiting += [(child, process, starter) for child in children[process.pid][::-1]]
        self.processes, self._starters, self._taken = ordered, starters, now
        self._sample(ordered, now - skew)

    def _sample(self, processes: list[Process], now: float) -> None:
        running = {_identity(process): process for process in processes if process.role == "starter"}
        of_starter: dict[tuple[int, int], list[Process]] = defaultdict(list)
        for process in processes:
            starter = self._starters.get(_identity(process))
            if starter and process.role != "starter" and _identity(starter) in running:
                of_starter[_identity(starter)].append(process)
        sampled = {}
        for identity, own in of_starter.items():
            starter = running[identity]
            samples = self.samples.get(starter.pid)
            if not samples or samples.starter_began != starter.started:
                samples = Samples(starter.started, min(process.started for process in own))
            sampled[starter.pid] = samples.with_sample(now, own)
        ended = [(pid, samples) for pid, samples in self.samples.items() if pid not in sampled]
        self.samples = dict(ended[-_ENDED_RUNS:]) | sampled

    def tied(self, attempts: Iterable[Attempt], clocks: Clocks, now: float, all_known: bool) -> Iterator[Process]:
        """Those that are HTCondor's or a job's. `all_known` says that `attempts` are all of the host's."""
        shadows, starters, here = {}, {}, []
        for attempt in sorted(attempts, key=lambda attempt: attempt.seen):
            if attempt.outcome == "running" and host_in(attempt.schedd) == self.host:
                shadows[attempt.shadow_pid] = attempt
            if attempt.host == self.host:
                starters[attempt.starter_pid] = attempt
                here.append(attempt)
        done: dict[int, Process] = {}
        for process in map(replace, self.processes or ()):
            parent, starter = done.get(process.ppid), self._starters.get(_identity(process))
            run = starters.get(starter.pid) if starter else None
            if run and starter and run.start and abs(run.start - starter.started) > _SAME_RUN:
                run = None
            if not process.role and parent:
                process.role, process.slot, process.job = parent.role, parent.slot, parent.job
            elif not process.role:
                _adopt(process, run, [each for each in here if _began_under(process, each, clocks)], all_known)
            elif process.role == "shadow" and (run := shadows.get(process.pid)):
                process.job = run.label
            elif run and starter:
                process.job, process.slot = run.label, process.slot or run.slot
                if process.role == "starter" and run.outcome in _SHADOW_GONE and run.end and now - run.end > 5:
                    process.mark = "its shadow is gone" if run.submit_side else ""
            if process.role:
                process.mark = _STATES.get(process.state, process.mark)
                done[process.pid] = process
                yield process


def samples_of(run: Attempt, of_its_host: Mapping[int, Samples]) -> Samples | None:
    """None unless its processes were seen. Those of a Docker job are not, as they run under Docker's daemon."""
    samples = of_its_host.get(run.starter_pid or 0)
    if not samples or abs((run.start or run.seen) - samples.starter_began) > _SAME_RUN or run.process.in_docker:
        return None
    return samples


def _identity(process: Process) -> tuple[int, int]:
    return process.pid, int(process.started)


def _classify(process: Process, parent: Process | None) -> None:
    program = _PROGRAM.match(process.command.lstrip("["))
    process.depth = parent.depth + 1 if parent else 0
    if parent and parent.role in ("starter", "job"):  # a glidein's daemons are its job's processes too
        forked_starter = parent.role == "starter" and process.command == parent.command
        process.role = "starter" if forked_starter else "job"
        process.slot = parent.slot
    elif program:
        process.role = program[1] if program[1] in ("shadow", "starter") else "daemon"
        slot = _SLOT.search(process.command) if process.role == "starter" else None
        process.slot = slot[1] if slot else ""
    elif parent:
        process.role = parent.role


def _adopt(orphan: Process, seen_under: Attempt | None, runs: list[Attempt], all_known: bool) -> None:
    """An unprivileged user cannot read a process's environment, so `runs` go by its account and start time."""
    certain = seen_under or next((run for run in runs if run.job_pid == orphan.pid), None)
    runs = [certain] if certain else runs
    if ended := [run for run in runs if run.outcome != "running"]:
        orphan.role = "leaked"
        if certain:
            orphan.mark = f"left behind by {certain.label}; certain, as it was that job's process"
        elif len(runs) == 1 and all_known:
            orphan.mark = f"left behind by {ended[0].label}; likely, going by its account and start time"
        else:
            labels = " or ".join(run.label for run in ended[:3])
            orphan.mark = f"possibly left behind by {labels}; other jobs' account and times may fit too"
            orphan.doubtful = True
    elif len(runs) == 1 and (certain or all_known):
        orphan.role, orphan.mark = "job", "outside its starter's tree"
    candidates = ended or runs
    if orphan.role and len(candidates) == 1:
        orphan.slot, orphan.job = candidates[0].slot, candidates[0].label


def _began_under(orphan: Process, run: Attempt, clocks: Clocks) -> bool:
    spawned, reaped = run.spawned, run.reaped
    end = clocks.time(reaped) if reaped else run.end or math.inf
    # Stamps are cut to the second, and so is the boot time from which psutil counts.
    if not spawned or not clocks.time(spawned) - 1 <= orphan.started <= end + 1.1:
        return False
    if named := [record.get("user") for record in all_of(run.starter, "account")]:
        return orphan.user in named
    return orphan.user == user_in(run.owner) or bool(_SLOT_ACCOUNT.fullmatch(orphan.user))
