"""Nodes that take no jobs, each with its reason and since when."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import OF_WAITING, Cause, listed
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.rules.machine.awaited import (
    is_only_a_guess,
    jobs_kept_waiting,
    machines_in_question,
    stops_every_job,
)
from condortop.core.diagnose.rules.machine.closed import false_start
from condortop.core.diagnose.rules.machine.config import awaits_restart, bad_settings, tiny_memory, unreadable_config
from condortop.core.diagnose.rules.machine.daemons import stopped_daemon
from condortop.core.diagnose.rules.machine.execute_disk import full_execute
from condortop.core.diagnose.rules.machine.slots import broken_slots, draining, slots_left_out
from condortop.core.diagnose.rules.machine.state import Machine, Trouble, machines_of
from condortop.core.diagnose.rules.machine.updates import gone_from_collector
from condortop.core.diagnose.sentence import Subject, Words, render
from condortop.core.diagnose.subject import full_name, job_words
from condortop.core.wording import moment, natural, plural

declare_kind(
    "node-draining",
    Topic.NO_JOBS,
    "It is draining, or waiting for its jobs before it shuts down",
    "The request with its reason, and the jobs left. On a live host: `Draining` in the collector",
    owner_can_fix=False,
)
declare_kind(
    "slot-broken",
    Topic.NO_JOBS,
    "The startd marked slots broken",
    "A bad `EXECUTE`, slot types that do not fit, a job that could not be cleaned up. On a live host: "
    "`SlotBrokenReason`",
    owner_can_fix=False,
)
declare_kind(
    "node-missing",
    Topic.NO_JOBS,
    "The collector does not hear from the node, or its master, startd, schedd, collector or negotiator is not running",
    "Updates that keep failing, and why: DNS, the network, authentication or authorization; `condor_off`, or an exit "
    "with no start in the next minute. On a live host: a startd that has run for a minute and has no ad; the "
    "process list, compared with `DAEMON_LIST`",
    owner_can_fix=False,
)
declare_kind(
    "config-error",
    Topic.NO_JOBS,
    "HTCondor refuses a setting, `MEMORY` is under 128 MB, or `NUM_CPUS` or `MEMORY` has changed without a restart",
    "An invalid expression, or a fatal error about a knob. On a live host: the file and line that "
    "`condor_config_val` cannot read",
    owner_can_fix=False,
)
declare_kind(
    "node-closed",
    Topic.NO_JOBS,
    "`START` is false for every job. It gives the values behind that, and a health check's own reason",
    "On a live host: the expression, from the collector. One that tests the job with `=?=` or a function is not judged",
    owner_can_fix=False,
)


_FEW_NODES = 3
"""More machines than this with one reason are told as one finding: the fault is then the pool's."""
_OF_SLOTS = broken_slots, slots_left_out, draining, false_start


@host_rule(
    "config-error",
    "node-missing",
    "slot-broken",
    "node-draining",
    "node-closed",
    "disk-full",
    rank=Rank.FAULT,
    outranks=("daemon_deaths",),
    replaces=OF_WAITING,
)
def machines_that_take_no_jobs(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    alike: dict[tuple[str, str, str], list[tuple[Machine, Trouble]]] = defaultdict(list)
    for machine in machines_in_question(case) if case.about_jobs else machines_of(case):
        if case.about_jobs and is_only_a_guess(machine, case):
            yield from _if_unlisted(case, machine)
            continue
        for trouble in _troubles(machine):
            if not case.about_jobs or trouble.kind == "slot-broken" or stops_every_job(machine, trouble):
                alike[trouble.kind, trouble.state, trouble.reason].append((machine, trouble))
    stopped = {pair[0].host.name for group in alike.values() for pair in group if stops_every_job(*pair)}
    waiting = jobs_kept_waiting(case, stopped)
    for group in alike.values():
        for told in [group] if len(group) > _FEW_NODES else [[pair] for pair in group]:
            finding = _of_many(case, told) if len(told) > 1 else _of_one(case, *told[0])
            _add_jobs(case, finding, {pair[0].host.name for pair in told if stops_every_job(*pair)}, waiting)
            yield finding


def _if_unlisted(case: Case, machine: Machine) -> Iterator[Finding]:
    """A note beside a job that fits no slot: with no ad, this machine was left out of its analysis."""
    for trouble in _troubles(machine)[:1] if machine.case.census and not machine.ads else ():
        finding = _of_one(case, machine, trouble)
        finding.severity, finding.incident = INFO, None
        finding.summary += " The collector lists none of its slots, so it may have what no listed slot has."
        yield finding


def _add_jobs(case: Case, finding: Finding, stopped: set[str], waiting: dict[str, set[str]]) -> None:
    finding.jobs = [label for label, hosts in waiting.items() if hosts & stopped]
    if not finding.jobs:
        return
    jobs = job_words(finding.jobs[0], case) if len(finding.jobs) == 1 else plural(len(finding.jobs), "idle job")
    hosts = sorted({host for label in finding.jobs for host in waiting[label]}, key=natural)
    finding.summary += f" {jobs[0].upper()}{jobs[1:]} can run only on {listed(hosts)}."


def _troubles(machine: Machine) -> list[Trouble]:
    config = unreadable_config(machine)
    if config and "master" not in (machine.running or ()):
        return [config]
    if stopped := stopped_daemon(machine):
        return [stopped]
    full = full_execute(machine)
    troubles = [config, *bad_settings(machine), awaits_restart(machine), gone_from_collector(machine), full]
    troubles.append(tiny_memory(machine))
    # With no disk to share out, the startd finds that no slot fits.
    for check in (draining, false_start) if full and full.since else _OF_SLOTS:
        troubles.append(check(machine))
    return [trouble for trouble in troubles if trouble]


def _since(trouble: Trouble, now: float) -> str:
    if not trouble.since:
        return ""
    return f" since {moment(trouble.since, now)}{' or earlier' if trouble.or_earlier else ''}"


def _of_one(case: Case, machine: Machine, trouble: Trouble) -> Finding:
    name = case.host_name(machine.host.name) or "The node"
    whole_name = full_name(case, machine.host.name)
    summary = f"{name} has {trouble.state}{_since(trouble, case.now)}: {trouble.reason}. {trouble.remark}"
    return Finding(
        trouble.kind,
        trouble.severity,
        summary.rstrip(),
        render(trouble.advice, Subject(host=whole_name, machine=whole_name)),
        trouble.evidence,
        host=machine.host.name,
        hosts=[machine.host.name],
        slot=trouble.slot or None,
        time=trouble.since or case.now,
        since=trouble.since,
        evidence_only_dates_it=trouble.evidence_only_dates_it,
        lasting=True,
        gist=trouble.gist,
        incident=trouble.incident,
        settings=trouble.settings,
        about=(trouble.gist, trouble.slot),
    )


def _of_many(case: Case, group: list[tuple[Machine, Trouble]]) -> Finding:
    machine, first = min(group, key=lambda pair: pair[1].since or case.now)
    hosts = sorted((machine.host.name for machine, _ in group), key=natural)
    finding = _of_one(case, machine, first)
    since = _since(first, case.now)
    earliest = f", the first{since}" if since else ""
    finding.summary = f"{len(hosts):,} nodes have {first.state}{earliest}: "
    finding.summary += f"{first.reason}. They are {listed(hosts, 5)}."
    finding.advice = _advice_for_all(case, group)
    finding.evidence = [record for _, trouble in group for record in trouble.evidence[:2]]
    finding.count, finding.host, finding.hosts, finding.slot = len(hosts), None, hosts, None
    finding.incident = None
    return finding


def _advice_for_all(case: Case, group: list[tuple[Machine, Trouble]]) -> str:
    """One reason can call for different steps, as when EXECUTE is not the same folder everywhere."""
    by_advice: dict[Words, list[str]] = defaultdict(list)
    for machine, trouble in group:
        by_advice[trouble.advice].append(full_name(case, machine.host.name))
    sentences = []
    for advice, names in by_advice.items():
        names.sort(key=natural)
        host = "each of them" if len(names) > 1 else names[0]
        words = render(advice, Subject(host=host, machine=names[0], machines=tuple(names)))
        sentences.append(f"For {listed(names, 5)}: {words}" if len(by_advice) > 1 else words)
    return " ".join(sentences)
