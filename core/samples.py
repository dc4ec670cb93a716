"""What a run's processes used over time. There is one sample for each time that its host listed its processes."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from condortop.core.process import Process

_MOST, _MOST_IF_RARE = 160, 12
"""Samples kept of a run. They are rare where there are many hosts, and then there are many runs."""
_RARE = 10.0
"""Seconds between samples."""
_IDLE_CORES = 0.01
_TIME = attrgetter("time")


class Sample(NamedTuple):
    """Of the job's processes together, without its starter. An old one may stand for several, and has their peaks."""

    time: float
    cpu_seconds: float
    """Since the run began, with those of the processes that have ended. It never falls."""
    memory: int
    """Resident bytes. A page that several processes share counts for each."""
    processes: int
    states: str
    """Those that its processes were in, as sorted letters of `ps`, such as "RS"."""


class Samples(NamedTuple):
    """Those of one run. They begin when condortop first looked, and end when the run did."""

    starter_began: float
    began: float
    """When the oldest process of the first sample began."""
    taken: tuple[Sample, ...] = ()
    """Oldest first."""
    cpu_listed: float = 0.0
    """The CPU seconds that the last list showed, which fall when an orphan ends."""

    @property
    def latest(self) -> Sample:
        return self.taken[-1]

    def with_sample(self, time: float, processes: Sequence[Process]) -> Samples:
        listed, last = sum(process.cpu_seconds for process in processes), self.taken[-1] if self.taken else None
        sample = Sample(
            time=time,
            cpu_seconds=(last.cpu_seconds if last else 0) + max(listed - self.cpu_listed, 0),
            memory=sum(process.memory for process in processes),
            processes=len(processes),
            states=_letters([process.state for process in processes]),
        )
        most = _MOST_IF_RARE if self._rare(time) else _MOST
        return self._replace(taken=_thinned((*self.taken, sample), most), cpu_listed=listed)

    def _rare(self, time: float) -> bool:
        """One long pause, as while a host was lost, does not make them rare."""
        times = [*map(_TIME, self.taken[-3:]), time]
        return all(later - earlier > _RARE for earlier, later in pairwise(times))

    def cpu_seconds_by(self, time: float) -> float:
        """Between two samples, and before the first, the CPU is taken to have been used evenly."""
        index = bisect_left(self.taken, time, key=_TIME)
        if index == len(self.taken):
            return self.latest.cpu_seconds
        after = self.taken[index]
        since, used = self.taken[index - 1][:2] if index else (self.began, 0.0)
        return used + (after.cpu_seconds - used) * (time - since) / (after.time - since) if time > since else used

    def cores(self, start: float, end: float) -> float:
        """The mean number of cores in use, in as much of that time as the samples cover."""
        start, end = max(start, self.began), min(end, self.latest.time)
        return (self.cpu_seconds_by(end) - self.cpu_seconds_by(start)) / (end - start) if end > start else 0.0

    def worked(self, earlier: float, later: float) -> bool:
        """Whether it used a hundredth of a core between two samples, or between its start and the first."""
        # Over ten seconds or more, as CPU time is counted in ticks, and one tick is a hundredth of a second.
        start = min(earlier, later - 10)
        # What it used before the first sample may have been used long before.
        seen_from = max(start, min(earlier, self.taken[0].time))
        return self.cpu_seconds_by(later) - self.cpu_seconds_by(seen_from) >= _IDLE_CORES * (later - start)

    @property
    def idle_since(self) -> float | None:
        """From when it has used under a hundredth of a core. One sample tells, if it never used more."""
        times, since = [self.began, *map(_TIME, self.taken)], None
        for earlier, later in reversed(list(pairwise(times))):
            if self.worked(earlier, later):
                break
            since = earlier
        return since


def _letters(states: Sequence[str]) -> str:
    return "".join(sorted(set("".join(states))))


def _thinned(samples: tuple[Sample, ...], most: int) -> tuple[Sample, ...]:
    """The first and the newest quarter stay. The others are merged, evenly over their time."""
    if len(samples) <= most:
        return samples
    first, older, newest = samples[0], samples[1 : -most // 4], samples[-most // 4 :]
    step = (older[-1].time - first.time) / (most // 2) or 1
    groups = [list(group) for _, group in groupby(older, lambda sample: (sample.time - first.time) // step)]
    return first, *map(_merged, groups), *newest


def _merged(group: list[Sample]) -> Sample:
    return group[-1]._replace(
        memory=max(sample.memory for sample in group),
        processes=max(sample.processes for sample in group),
        states=_letters([sample.states for sample in group]),
    )
