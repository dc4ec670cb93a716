"""Causes that are the same, as one finding."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import takewhile

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, pattern_of, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import INFO, MOST_EVIDENCE, SEVERITIES, Finding
from condortop.core.diagnose.new_request import NewRequest, new_request
from condortop.core.diagnose.same_words import by_wording
from condortop.core.diagnose.sentence import Subject, Words, render
from condortop.core.diagnose.subject import say, subject_of
from condortop.core.wording import lasted, plural
from condortop.parsers.address import host_in, is_ip
from condortop.parsers.labels import cluster_label, split_label

_FEW_HOSTS = 5
"""A machine's fault is told host by host, unless more hosts than this have it and so the fault is the pool's."""
_MANY_CLUSTERS = 5


def groups(causes: Iterable[Cause], case: Case) -> Iterator[list[Cause]]:
    alike: dict[Hashable, list[Cause]] = defaultdict(list)
    in_cluster: dict[Hashable, list[Cause]] = defaultdict(list)
    for cause in causes:
        if cause.in_cluster is None:
            alike[cause.key, cause.aside].append(cause)
        else:
            in_cluster[cluster_label(cause.label), cause.kind, cause.head, cause.in_cluster].append(cause)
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
            yield from _of_one_executable(clusters)
    for group in alike.values():
        yield from _by_host(group, case)


def _of_one_executable(clusters: list[list[Cause]]) -> Iterable[list[Cause]]:
    """A few clusters are one if their executable is known, and their error files do not end differently."""
    program = clusters[0][0].program
    if not program or not program.executable:
        return clusters
    by_last_words: dict[frozenset[str], list[Cause]] = defaultdict(list)
    for cluster in clusters:
        by_last_words[frozenset(pattern_of(cause.detail) for cause in cluster)] += cluster
    return by_last_words.values()


def _by_host(group: list[Cause], case: Case) -> Iterable[list[Cause]]:
    if any(map(_site, group)):  # pilots come and go on hosts that nobody here can look at
        by_site: dict[str, list[Cause]] = defaultdict(list)
        for cause in group:
            by_site[_site(cause)].append(cause)
        if len(by_site) <= _FEW_HOSTS and group[0].blame not in (Blame.ELSEWHERE, Blame.JOB_OR_MACHINE):
            return by_site.values()
    if case.about_jobs or group[0].blame not in (Blame.MACHINE, Blame.CONNECTION, Blame.UNKNOWN):
        return [group]
    by_host: dict[str, list[Cause]] = defaultdict(list)
    for cause in group:
        by_host[_host(cause)].append(cause)
    return by_host.values() if len(by_host) <= _FEW_HOSTS else [group]


def _site(cause: Cause) -> str:
    """Of a pilot: what it says, or else its host's domain."""
    attempt = cause.attempt
    if not attempt or not attempt.in_pilot or cause.host:
        return ""
    return attempt.site or ("" if is_ip(attempt.host) else attempt.host.partition(".")[2])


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
    if startds := {cause.attempt.startd_name for cause in group if cause.attempt and not cause.host} - {""}:
        where = _in_pilots(group, startds, host, slot, case) or where
    if hosts and not all(map(_host, group)) and all(cause.label for cause in group):
        where = ""  # it also befell jobs that were not running
    each = max(2, MOST_EVIDENCE // len(group))
    advice, release = _advice(group, labels, case)
    return Finding(
        kind=latest.kind,
        severity=min({cause.severity for cause in group}, key=SEVERITIES.index),
        summary=_summary(group, labels, where, case),
        advice=f"{advice} {release}".strip(),
        around_guess=("", release),
        evidence=[record for cause in group[:MOST_EVIDENCE] for record in cause.evidence[:each]],
        count=len(group),
        host=host or None,
        slot=slot or None,
        jobs=labels,
        time=latest.time,
        at_fault=latest.at_fault,
        transforms=frozenset(latest.transforms),
        gist=_shared_gist(group),
        about=_about(group[-1]),
    )


def _about(first: Cause) -> Hashable:
    """While the trouble goes on, the head may say how long it has lasted."""
    is_over = first.attempt and first.attempt.end
    cluster = "" if first.in_cluster is None else cluster_label(first.label)
    return first.head if is_over else first.gist, first.key[2], first.aside, cluster, _site(first)


def _summary(group: list[Cause], labels: list[str], where: str, case: Case) -> str:
    latest = group[0]
    jobs = len(labels) + sum(not cause.label for cause in group)
    subject = replace(_subject(group, labels, case), count=jobs, where=where, after=_after(group))
    summary = render(latest.head, replace(subject, job=plural(jobs, "job")) if jobs > 1 else subject)
    if len(group) > jobs:
        summary += f" ({len(group):,} times)"
    if latest.detail:
        differ = any(cause.detail != latest.detail for cause in group)
        summary += f", for example: {latest.detail}" if differ else f": {latest.detail}"
    return f"{summary[0].upper()}{summary[1:]}."


def _subject(group: list[Cause], labels: list[str], case: Case) -> Subject:
    subject = subject_of(case, labels, _host(group[0]))
    return replace(subject, host="those machines") if len(set(map(_host, group))) > 1 else subject


def _shared_gist(group: list[Cause]) -> Words:
    """It is shown beside each job of the group, so it must not hold what only one of them said."""
    gists = list(dict.fromkeys(cause.gist for cause in group))
    texts = [render(gist, Subject(count=len(group))).split() for gist in gists]
    shared = takewhile(lambda words: len(set(words)) == 1, zip(*texts, strict=False))
    opening = " ".join(words[0] for words in shared)
    return f"{opening} …" if len(gists) > 1 and opening else gists[0]


def _advice(group: list[Cause], labels: list[str], case: Case) -> tuple[str, str]:
    """The latest cause's advice, and how to release the jobs that are held."""
    latest, subject = group[0], _subject(group, labels, case)
    advice = render(latest.advice, subject)
    if source := case.model.hosts.get(_host(latest)):
        policy = source.facts.get("policy", {})
        values = [f"{knob} = {quote(str(value))}" for knob, value in policy.items() if knob in latest.knobs and value]
        advice += f" {subject.machine} now has {' and '.join(values)}." if values else ""
    is_unexplained = latest.kind == "job-failed" and latest.severity != INFO and not latest.detail
    if is_unexplained and not case.about_jobs and _can_be_asked(latest, case):
        advice = f"Open the job, with Enter or {Command('--job', latest.label)}, to see its own error. {advice}"
    if request := new_request(group, case):
        advice += f" {request.advice}"
    held = [cause for cause in group if cause.held]
    release = _how_to_release(held, request, case) if held else ""
    return advice.strip(), release


def _how_to_release(held: list[Cause], request: NewRequest | None, case: Case) -> str:
    # The largest new request, so that no job is left with less than it had.
    edit = max((cause.edit for cause in held), key=lambda edit: int(edit[1]) if edit and edit[1].isdecimal() else 0)
    edit = request.edit if request else edit
    to_edit = [cause.held_as or cause.label for cause in held]
    to_release = [label for cause in held for label in cause.released_as or [cause.label]]
    first = say(case, Command("condor_qedit", JOB_IDS, *edit), to_edit) + ", then " if edit else ""
    release = say(case, Command("condor_release", JOB_IDS), to_release)
    return f"{held[0].about_edit} To try again, run {first}{release}.".strip()


def _can_be_asked(cause: Cause, case: Case) -> bool:
    """Only a job's own view reads its error file, or a DAG's log."""
    source = case.model.hosts.get(host_in(split_label(cause.label)[0]))
    return bool(source and source.live and source.facts.get("tools"))


def _in_pilots(group: list[Cause], startds: set[str], host: str, slot: str, case: Case) -> str:
    """A slot goes by its startd's whole name, and several pilots by their site."""
    sites = set(map(_site, group))
    site = f" at {quote(sites.pop(), 60)}" if len(sites) == 1 and all(sites) else ""
    if len(startds) == 1 and all(cause.attempt and cause.attempt.startd_name for cause in group):
        return case.on(host, "@".join(filter(None, (slot, *startds)))) + (
            site if group[0].attempt and group[0].attempt.site else ""
        )
    if all(cause.attempt and cause.attempt.in_pilot for cause in group):
        return f" in {len(startds):,} pilots{site or (case.on(host) if host else '')}"
    return case.on(host) if host else ""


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
