"""Ways for a rule to say what it needs beyond the lines of the jobs in view."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from condortop.core.diagnose.case import Case, JobsCase
from condortop.core.evidence.kinds import evidence_of
from condortop.core.need import Logs, Need, Time
from condortop.parsers.stamps import HOUR
from condortop.parsers.user_input.selectors import JobSelector

_MOST_OUTLINE = 16_000


def periods(times: Iterable[float], margin: float) -> list[tuple[Time, Time]]:
    """From `margin` seconds before each time to as many after it, merged where they meet."""
    merged: list[list[float]] = []
    for time in sorted(times):
        if merged and time - margin <= merged[-1][1]:
            merged[-1][1] = time + margin
        else:
            merged.append([time - margin, time + margin])
    return [(Time(start), Time(end + 1)) for start, end in merged]


def outlines(times: Iterable[tuple[Logs, float]], margin: float) -> Iterator[Need]:
    """How every job's runs began and ended in some logs, around some times."""
    by_logs: dict[Logs, set[float]] = defaultdict(set)
    for logs, time in times:
        by_logs[logs].add(time // 60 * 60 + 30)  # so that a time that is known better later asks for nothing new
    for logs, its_times in by_logs.items():
        texts = evidence_of(logs.kind).leads.outline
        for start, end in periods(its_times, margin + 30):
            yield Need(logs, start, end, texts, most=_MOST_OUTLINE * len(its_times))


def lines_of_cluster(case: Case, cluster: int, kinds: tuple[str, ...], time: float, margin: float) -> Iterator[Need]:
    """The lines that name any job of a cluster, around a time."""
    ((start, end),) = periods([time // HOUR * HOUR], margin)
    for host in case.model.hosts.values():
        for log in host.logs_of(*kinds):
            for need in evidence_of(log.origin.kind).leads.of_job(log, host, JobSelector("", cluster, None)):
                yield replace(need, start=start, end=end, context=False, most=_MOST_OUTLINE * 4)


def lines_near_trouble(case: Case) -> Iterator[Need]:
    """For a rule that reads `case.noted`: the lines of no job that bear on the jobs in view."""
    if not isinstance(case, JobsCase):
        return
    hosts = case.model.hosts
    if case.puzzling:
        yield from (Need(log.origin) for name in case.excerpts for log in hosts[name].logs.values())
    loose = [name for name, host in hosts.items() if host.loose]
    times: dict[str, list[float]] = defaultdict(list)
    for attempt in case.troubled:
        for name in {attempt.host, *loose} & hosts.keys():
            times[name] += filter(None, (attempt.seen, attempt.end))
    for name, its_times in times.items():
        for kind in {log.origin.kind for log in hosts[name].logs.values()}:
            for start, end in periods(its_times, case.near):
                yield Need(Logs(kind, name), start, end, most=_MOST_OUTLINE)
