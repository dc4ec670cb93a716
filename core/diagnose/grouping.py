"""Causes that are the same, as one finding."""

from __future__ import annotations

import re
import shlex
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import takewhile

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, quote
from condortop.core.diagnose.finding import MOST_EVIDENCE, SEVERITIES, Finding
from condortop.core.diagnose.same_words import by_wording
from condortop.core.wording import lasted, plural
from condortop.parsers.labels import id_in, split_label

_FEW_HOSTS = 5
"""A machine's fault is told host by host, unless more hosts than this have it and so the fault is the pool's."""
_MANY_CLUSTERS = 5
_MOST_IDS = 6


def groups(causes: Iterable[Cause], case: Case) -> Iterator[list[Cause]]:
    alike: dict[Hashable, list[Cause]] = defaultdict(list)
    in_cluster: dict[Hashable, list[Cause]] = defaultdict(list)
    for cause in causes:
        if cause.in_cluster is None:
            alike[cause.key, cause.aside].append(cause)
        else:
            in_cluster[cause.label.rpartition(".")[0], cause.kind, cause.head, cause.in_cluster].append(cause)
    by_program: dict[Hashable, list[list[Cause]]] = defaultdict(list)
    for group in by_wording(in_cluster.values()):
        first = group[0]
        if first.key[2] and all(cause.key == first.key for cause in group):
            alike[first.key, first.aside] += group
        elif first.program:
            by_program[first.kind, first.head, first.in_cluster, first.program].append(group)
        else:
            yield group
    # A workflow makes each job a cluster of its own.
    for clusters in by_program.values():
        if len(clusters) >= _MANY_CLUSTERS:
            yield [cause for cluster in clusters for cause in cluster]
        else:
            yield from clusters
    for group in alike.values():
        yield from _by_host(group, case)


def _by_host(group: list[Cause], case: Case) -> Iterable[list[Cause]]:
    if case.about_jobs or group[0].blame not in (Blame.MACHINE, Blame.CONNECTION, Blame.UNKNOWN):
        return [group]
    by_host: dict[str, list[Cause]] = defaultdict(list)
    for cause in group:
        by_host[_host(cause)].append(cause)
    return by_host.values() if len(by_host) <= _FEW_HOSTS else [group]


def _host(cause: Cause) -> str:
    return cause.host or (cause.attempt.host if cause.attempt else "")


def finding_of(group: list[Cause], case: Case) -> Finding:
    group.sort(key=lambda cause: (-cause.time, cause.label))
    latest = group[0]
    labels = list(dict.fromkeys(cause.label for cause in group if cause.label))
    hosts = Counter(filter(None, map(_host, group)))
    if len(hosts) == 1 and hosts.total() < len(group):  # some were idle, or ran where no line says
        hosts.clear()
    host = next(iter(hosts)) if len(hosts) == 1 else ""
    slots = {cause.attempt.slot if cause.attempt and not cause.host else "" for cause in group}
    slot = slots.pop() if len(slots) == 1 and len(hosts) < 2 else ""
    where = case.on(host, slot) if len(hosts) < 2 else _on_hosts(hosts, case)
    if hosts and not all(map(_host, group)) and all(cause.label for cause in group):
        where = ""  # it also befell jobs that were not running
    each = max(2, MOST_EVIDENCE // len(group))
    return Finding(
        kind=latest.kind,
        severity=min({cause.severity for cause in group}, key=SEVERITIES.index),
        summary=_summary(group, labels, where, case),
        advice=advice_of(group, case),
        evidence=[record for cause in group[:MOST_EVIDENCE] for record in cause.evidence[:each]],
        count=len(group),
        host=host or None,
        slot=slot or None,
        jobs=labels,
        time=latest.time,
        gist=_shared_gist(group),
    )


def _summary(group: list[Cause], labels: list[str], where: str, case: Case) -> str:
    latest = group[0]
    jobs = len(labels) + sum(not cause.label for cause in group)
    if jobs > 1:
        who = plural(jobs, "job")
    elif labels:
        who = job_words(labels[0], case)
    else:
        who = "an unnamed job"
    summary = latest.head.replace("{job}", who).replace("{was}", "was" if jobs == 1 else "were")
    summary = summary.replace("{after}", _after(group)).replace("{where}", where)
    summary = summary.replace("{named}", f" {case.host_name(latest.host)}".rstrip() if latest.host else "")
    if jobs > 1:
        summary = summary.replace("{its}", "their").replace("{it}", "they")
    summary = summary.replace("{its}", "its").replace("{it}", "it")
    if len(group) > jobs:
        summary += f" ({len(group):,} times)"
    if latest.detail:
        differ = any(cause.detail != latest.detail for cause in group)
        summary += f", for example: {latest.detail}" if differ else f": {latest.detail}"
    return f"{summary[0].upper()}{summary[1:]}."


def _shared_gist(group: list[Cause]) -> str:
    """It is shown beside each job of the group, so it must not hold what only one of them said."""
    gists = list(dict.fromkeys(cause.gist for cause in group))
    shared = takewhile(lambda words: len(set(words)) == 1, zip(*map(str.split, gists), strict=False))
    opening = " ".join(words[0] for words in shared)
    return f"{opening} …" if len(gists) > 1 and opening else gists[0]


def advice_of(group: list[Cause], case: Case) -> str:
    """The first cause's advice, with the real job and machine, and how to release the jobs that are held."""
    latest = group[0]
    hosts = set(map(_host, group))
    name = case.host_name(_host(latest)) if _host(latest) else ""
    # A command is of no use without the real job and machine.
    unknown = [field for field, value in (("{id}", latest.label), ("{name}", name)) if not value]
    sentences = re.split(r"(?<=\.) (?=[A-Z`])", latest.advice)
    advice = " ".join(sentence for sentence in sentences if not any(field in sentence for field in unknown))
    advice = advice or latest.advice
    advice = advice.replace("{id}", id_in(latest.label) or "JOB").replace("{name}", shlex.quote(name or "HOST"))
    advice = advice.replace("{host}", "those machines" if len(hosts) > 1 else name or "that machine")
    if source := case.model.hosts.get(_host(latest)):
        policy = source.facts.get("policy", {})
        values = [f"{knob} = {quote(str(value))}" for knob, value in policy.items() if knob in latest.knobs and value]
        advice += f" {name} now has {' and '.join(values)}." if values else ""
    if latest.kind == "job-failed" and not latest.detail and not case.about_jobs and _can_be_asked(latest, case):
        advice = f"Open the job, with Enter or `--job {shlex.quote(latest.label)}`, to see its own error. {advice}"
    held = list(dict.fromkeys(id_in(cause.label) for cause in group if cause.held))
    return f"{advice} {_release(held, latest.edit)}" if held else advice


def _can_be_asked(cause: Cause, case: Case) -> bool:
    """Only a job's own view reads its error file, or a DAG's log."""
    source = case.model.hosts.get(split_label(cause.label)[0].rpartition("@")[2])
    return bool(source and source.live and source.facts.get("tools"))


def _release(ids: list[str], edit: str) -> str:
    ids.sort(key=lambda job_id: tuple(map(int, job_id.split("."))))
    some = " ".join(ids[:_MOST_IDS])
    rest = f" Do the same for the other {len(ids) - _MOST_IDS:,}." if len(ids) > _MOST_IDS else ""
    if edit:
        return f"To try again, run `condor_qedit {some} {edit}`, then `condor_release {some}`.{rest}"
    return f"To try again, run `condor_release {some}`.{rest}"


def job_words(label: str, case: Case) -> str:
    """The schedd is named only where it tells jobs apart."""
    schedd, job_id = split_label(label)
    plain = len(case.jobs) == 1 or case.schedds < 2 or case.model.names.is_loose(schedd)
    return f"job {job_id if plain else label}"


def _on_hosts(hosts: Counter[str], case: Case) -> str:
    host, count = hosts.most_common(1)[0]
    mostly = f" ({count:,}{case.on(host)})" if count > 2 and 2 * count > hosts.total() and case.on(host) else ""
    return f" on {len(hosts):,} hosts{mostly}"


def run_seconds(attempt: Attempt) -> float | None:
    """The job's own time where StarterLog has it, without the transfers."""
    spawned, reaped = attempt.spawned, attempt.reaped
    return reaped.time - spawned.time if spawned and reaped else attempt.seconds


def _after(group: list[Cause]) -> str:
    """How long the runs lasted, if they have that in common."""
    lengths = []
    for cause in group:
        seconds = cause.attempt.seconds if cause.attempt else None
        if seconds is None and cause.attempt:
            seconds = run_seconds(cause.attempt)
        if seconds is None:
            return ""
        lengths.append(seconds)
    shortest, longest = min(lengths), max(lengths)
    if longest < 1:
        return " at once"
    if len(group) == 1:
        return f" after {lasted(longest)}"
    return f" after {lasted(shortest)} each" if longest - shortest <= 0.02 * longest else ""
