"""The few machines that alone can take an idle job. What stops them is why the job waits."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.rules.job.idle import questions
from condortop.core.diagnose.rules.machine.state import Machine, Trouble, machines_of
from condortop.core.evidence.collector import Census, SlotAd
from condortop.core.host import Host
from condortop.core.queries.pool import SLOTS
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.queries.schedd import REQUIREMENTS
from condortop.parsers.address import is_ip
from condortop.parsers.labels import job_label
from condortop.parsers.tools.requirements import as_constraint, machines_required

_FEW = 3
"""For one job."""
_MOST = 10
"""For one view."""
_MOST_NAMED = 100
"""In one question to a schedd."""


def awaited_by(job: Job, case: Case) -> list[str]:
    """The machines that its requirements name, or else all those with a slot that fits, unless they are just busy."""
    analysis = job.analysis
    machines = machines_required(as_constraint(analysis.text) if analysis else job.ad.text("Requirements"))
    if not machines and analysis:
        refusing = whatever_came(case.reply(questions.refusing_slots(job, analysis)), [])
        fitting = whatever_came(case.reply(questions.fitting_slots(job, analysis)), [])
        if refusing or any(slot.is_free for slot in fitting):
            machines = sorted({slot.machine for slot in refusing} | {slot.machine for slot in fitting})
    return machines if all(map(_is_plain, machines)) and len(machines) <= _FEW else []


def awaited_machines(case: Case) -> dict[str, Job]:
    """Each with a job that waits for it, or may."""
    awaited = {name: job for job in questions.waiting_jobs(case) for name in awaited_by(job, case)}
    if unfit := next((job for job in questions.waiting_jobs(case) if _fits_no_listed_slot(job, case)), None):
        nodes = [host for host in case.model.hosts.values() if host.executes and host.facts.get("names")]
        if len(nodes) <= _MOST:
            awaited = dict.fromkeys(filter(_is_plain, (min(_full_names(host)) for host in nodes)), unfit) | awaited
    return dict(list(awaited.items())[-_MOST:])


def _fits_no_listed_slot(job: Job, case: Case) -> bool:
    """The machine that it needs, such as the only one with a GPU, may be one that the collector has lost."""
    analysis = job.analysis
    return bool(analysis and analysis.unmet and not analysis.matching and not awaited_by(job, case))


def is_only_a_guess(machine: Machine, case: Case) -> bool:
    """Whether no job in view is known to need it."""
    needed = (name for job in questions.waiting_jobs(case) for name in awaited_by(job, case))
    return machine.host.name not in map(case.model.names.source, needed)


def _is_plain(name: str) -> bool:
    return bool(re.fullmatch(r"\w[\w.-]*", name, re.A))


def machines_in_question(case: Case) -> list[Machine]:
    """For a view of jobs: the awaited machines, each as the pool's view would see it."""
    awaited = awaited_machines(case)
    hosts = {case.model.names.source(name) for name in awaited} - {None}
    if not hosts:
        return []
    access_point = questions.access_point(next(iter(awaited.values())))
    constraint = " || ".join(f'Machine == "{name}"' for name in sorted(awaited))
    question = SLOTS.of("-constraint", constraint, host=access_point, subject="awaited", version=constraint)
    reply, census = case.ask(replace(question, listed=False)), None
    if isinstance(reply, Answered):
        census = Census(case.model.hosts[access_point].knob("COLLECTOR_HOST"), reply.asked, reply.value)
    whole = Case(case.model, case.scope, [], case.now, hosts=case.hosts, census=census, asked=case.asked)
    whole.process_lists = case.process_lists
    machines = [machine for machine in machines_of(whole) if machine.host.name in hosts]
    # The collector was asked by the job's spelling. One that is wrong finds no ad, though the machine is sound.
    spelled = {name.lower() for name in awaited}
    return [each for each in machines if each.ads or _full_names(each.host) & spelled]


def _full_names(host: Host) -> set[str]:
    names = {name.lower() for name in host.facts.get("names", ()) if not is_ip(name)}
    return {name for name in names if "." in name} or names or {host.name.lower()}


def stops_every_job(machine: Machine, trouble: Trouble) -> bool:
    if trouble.kind in ("node-draining", "node-closed"):
        return True
    if trouble.kind == "node-missing" and trouble.daemon in ("", "startd"):
        return True
    has_no_startd = machine.running is not None and "startd" not in machine.running
    return has_no_startd or (machine.case.census is not None and all(map(_is_shut, machine.ads)))


def _is_shut(ad: SlotAd) -> bool:
    return ad.dynamic or bool(ad.broken_reason)


def jobs_kept_waiting(case: Case, stopped: set[str]) -> dict[str, set[str]]:
    """The hosts that each job waits for, by its label, if all of them are among the stopped."""
    if not stopped:
        return {}
    awaited = dict(_pinned_in_queues(case, stopped)) if case.about_pool else {}
    awaited |= {job.label: awaited_by(job, case) for job in questions.waiting_jobs(case)}
    hosts_of = {label: {case.model.names.source(name) or "" for name in names} for label, names in awaited.items()}
    return {label: hosts for label, hosts in hosts_of.items() if hosts and hosts <= stopped}


def _pinned_in_queues(case: Case, stopped: set[str]) -> Iterator[tuple[str, list[str]]]:
    """The pool's view has no job's ad, so the schedds are asked for the idle jobs that name one of these hosts."""
    hosts = case.model.hosts
    names = sorted(name for host in stopped for name in _full_names(hosts[host]) if _is_plain(name))[:_MOST_NAMED]
    constraint = f'JobStatus == 1 && regexp("{"|".join(names)}", unparse(Requirements), "i")'
    moved_on = {job.label for job in case.jobs if job.state not in ("idle", "unknown")}
    required = cache(machines_required)  # the jobs of a cluster share their Requirements
    for host in hosts.values() if names and not case.scope.until else ():
        for schedd in host.schedd_labels if host.submits and (host.live or host.facts.get("was_live")) else ():
            question = REQUIREMENTS.of(constraint, host=schedd, subject="pinned", version=constraint, listed=False)
            for row in whatever_came(case.ask(question), []):
                if (label := job_label(schedd, f"{row['ClusterId']}.{row['ProcId']}")) not in moved_on:
                    yield label, required(row["Requirements"])
