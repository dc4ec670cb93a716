"""Which runs use no CPU, and since when. One that works in bursts is not told of at every pause."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.rules.running.on_slot import (
    IDLE_MILLICORES,
    OnSlot,
    current_samples,
    on_our_clock,
    on_slots,
    slots_have_answered,
)
from condortop.core.samples import Samples

_LONG_ENOUGH = 90
_SETTLED = 60
"""Seconds into a run before which a slot's report says nothing. The first always has no use of the CPU."""


class Idle(NamedTuple):
    since: float
    seconds: float
    at_least: bool = False
    """Whether it may have begun before anyone looked."""


@dataclass(slots=True)
class _Reports:
    """What a slot's reports have shown so far. Each tells only of the last few seconds."""

    idle_from: float | None = None
    has_worked: bool = False
    longest_pause: float = 0

    def take(self, each: OnSlot, case: Case) -> None:
        use = each.use
        if slot_reports_idle(each, case):
            self.idle_from = self.idle_from or _reported(each, case)
        # Of many slots the collector sends only the odd ones, so one that it leaves out is at work.
        elif (use.millicores or 0) >= IDLE_MILLICORES if use else slots_have_answered(case):
            if self.idle_from:
                self.longest_pause = max(self.longest_pause, case.now - self.idle_from)
            self.idle_from, self.has_worked = None, True


def idle_runs(case: Case) -> Iterator[tuple[OnSlot, Idle]]:
    kept: dict[tuple[str, float], _Reports] = case.remembered("slots' reports", None, dict)
    before = kept.copy()
    kept.clear()
    for each in on_slots(case):
        key = each.run.label, each.run.seen
        reports = kept[key] = before.get(key) or _Reports()
        reports.take(each, case)
        samples = current_samples(case, each.run)
        idle = _by_samples(each, samples, case) if samples else _by_ads(each, reports, case)
        if idle and (idle := _without_suspensions(idle, each, case)):
            yield each, idle


def _without_suspensions(idle: Idle, each: OnSlot, case: Case) -> Idle | None:
    continued = case.time(each.suspensions[-1]) if each.suspensions else 0
    if continued <= idle.since:
        return idle
    seconds = idle.since + idle.seconds - continued
    return Idle(continued, seconds) if seconds >= _LONG_ENOUGH else None


def _is_a_stall(seconds: float, longest_pause: float) -> bool:
    return seconds >= max(_LONG_ENOUGH, 2 * longest_pause)


def _by_samples(each: OnSlot, samples: Samples, case: Case) -> Idle | None:
    first, now = samples.taken[0].time, samples.latest.time
    since = samples.idle_since
    if since is not None and _is_a_stall(now - since, _longest_pause(samples, since)):
        return Idle(since, now - since, at_least=since == first)
    # One that worked before anyone looked has CPU time, so at first only its slot can tell that it has stopped.
    unchanged = since == first or (len(samples.taken) == 1 and "R" not in samples.latest.states)
    if unchanged and slot_reports_idle(each, case):
        return Idle(first, now - first, at_least=True)
    return None


def _longest_pause(samples: Samples, before: float) -> float:
    """Of those from which it came back."""
    longest, began = 0.0, samples.began
    for earlier, later in pairwise([samples.began, *(sample.time for sample in samples.taken)]):
        if later <= before and samples.worked(earlier, later):
            longest, began = max(longest, earlier - began), later
    return longest


def _by_ads(each: OnSlot, reports: _Reports, case: Case) -> Idle | None:
    if not reports.idle_from or not slot_reports_idle(each, case):
        return None
    seconds = case.now - reports.idle_from
    if reports.has_worked and not _is_a_stall(seconds, reports.longest_pause):
        return None
    ad, began = each.run.ad, _run_began(each, case)
    # The job's ad lags by up to a quarter of an hour, and has CpusUsage only once it has been updated.
    mean = None if reports.has_worked else ad.real("CpusUsage")
    used = (ad.real("RemoteUserCpu") or 0) + (ad.real("RemoteSysCpu") or 0)
    if began and mean is not None and 1000 * max(mean, used / (case.now - began)) < IDLE_MILLICORES:
        return Idle(began, case.now - began)
    return Idle(reports.idle_from, seconds, at_least=True)


def slot_reports_idle(each: OnSlot, case: Case) -> bool:
    use = each.use
    if not (use and use.processes) or use.millicores is None or use.millicores >= IDLE_MILLICORES:
        return False
    began = _run_began(each, case)
    if not began or case.now - began < _LONG_ENOUGH or use.activity not in ("Busy", "Retiring"):
        return False
    return _reported(each, case) - began >= _SETTLED


def _reported(each: OnSlot, case: Case) -> float:
    return on_our_clock(case, each.run, each.use.reported) if each.use and each.use.reported else 0


def _run_began(each: OnSlot, case: Case) -> float | None:
    record = each.start_record
    return case.time(record) if record else each.run.start
