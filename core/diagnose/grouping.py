"""Like causes, as one finding."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import MOST_EVIDENCE, SEVERITIES, Finding
from condortop.core.wording import lasted, plural

# Told host by host, unless so many hosts have them that the fault is the pool's.
_OF_A_HOST = frozenset(
    ("starter-died", "disk-full", "account-failed", "lease-expired", "claim-lost", "startd-unresponsive", "evicted")
)
_FEW_HOSTS = 5


def groups(causes: Iterable[Cause], case: Case) -> Iterator[list[Cause]]:
    alike: dict[tuple[str, str, str], list[Cause]] = defaultdict(list)
    for cause in causes:
        alike[cause.key].append(cause)
    for (kind, _, _), group in alike.items():
        by_host: dict[str, list[Cause]] = defaultdict(list)
        for cause in group if kind in _OF_A_HOST and not case.about_jobs else ():
            by_host[cause.attempt.host if cause.attempt else ""].append(cause)
        yield from by_host.values() if 1 < len(by_host) <= _FEW_HOSTS else [group]


def finding_of(group: list[Cause], case: Case) -> Finding:
    group.sort(key=lambda cause: (-cause.time, cause.label))
    latest = group[0]
    labels = list(dict.fromkeys(cause.label for cause in group if cause.label))
    attempts = [cause.attempt for cause in group if cause.attempt]
    hosts = Counter(attempt.host for attempt in attempts)
    slots = {attempt.slot for attempt in attempts} if len(hosts) == 1 else set()
    host, slot = next(iter(hosts)) if len(hosts) == 1 else "", slots.pop() if len(slots) == 1 else ""
    jobs = len(labels) + sum(not cause.label for cause in group)
    summary = (
        latest.head.replace("{job}", job_words(labels[0], case) if jobs == len(labels) == 1 else _some(jobs))
        .replace("{was}", "was" if jobs == 1 else "were")
        .replace("{where}", case.on(host, slot) if len(hosts) < 2 else _on_hosts(hosts, case))
        .replace("{after}", _after(attempts[0]) if len(group) == len(attempts) == 1 else "")
    )
    if len(group) > jobs:
        summary += f" ({len(group):,} times)"
    if latest.detail:
        differ = any(cause.detail != latest.detail for cause in group)
        summary += f"{'; the last' * differ}: {latest.detail}"
    evidence = [
        record for cause in group[:MOST_EVIDENCE] for record in cause.evidence[: max(2, MOST_EVIDENCE // len(group))]
    ]
    return Finding(
        latest.kind,
        min({cause.severity for cause in group}, key=SEVERITIES.index),
        f"{summary[0].upper()}{summary[1:]}.",
        latest.advice,
        evidence,
        len(group),
        host or None,
        slot or None,
        labels,
        latest.time,
    )


def job_words(label: str, case: Case) -> str:
    """The schedd is named only where it tells jobs apart."""
    schedd, _, job_id = label.rpartition("#")
    plain = len(case.jobs) == 1 or case.schedds < 2 or case.model.names.is_loose(schedd)
    return f"job {job_id if plain else label}"


def _some(jobs: int) -> str:
    return "an unnamed job" if jobs == 1 else plural(jobs, "job")


def _on_hosts(hosts: Counter[str], case: Case) -> str:
    host, count = hosts.most_common(1)[0]
    mostly = f" ({count:,}{case.on(host)})" if count > 2 and 2 * count > hosts.total() and case.on(host) else ""
    return f" on {len(hosts):,} hosts{mostly}"


def run_seconds(attempt: Attempt) -> float | None:
    """The job's own time where StarterLog has it, without the transfers."""
    spawned, reaped = attempt.spawned, attempt.reaped
    return reaped.time - spawned.time if spawned and reaped else attempt.seconds


def _after(attempt: Attempt) -> str:
    own = attempt.outcome in ("exited", "signalled") or attempt.seconds is None
    seconds = run_seconds(attempt) if own else attempt.seconds
    return "" if seconds is None else f" after {lasted(seconds)}" if seconds >= 1 else " at once"
