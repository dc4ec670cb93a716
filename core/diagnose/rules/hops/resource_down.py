"""Grid resources that do not answer. One outage is one finding, with the jobs that wait on it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from condortop.core.correlate.hops.links import quoted
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, INFO, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, host_rule
from condortop.core.diagnose.sentence import ITS, JOB, WAITS, ByCount
from condortop.core.diagnose.subject import say
from condortop.core.evidence.span import Role, all_of, last_of
from condortop.core.need import Logs, Need, Time
from condortop.core.wording import lasted, moment
from condortop.parsers.address import host_in
from condortop.parsers.record import GRIDMANAGER, Record
from condortop.parsers.tools.grid_ids import resource_name
from condortop.parsers.tools.job_ad import date

declare_kind(
    "grid-resource-down",
    Topic.HOPS,
    "The schedd or batch system that `grid_resource` names does not answer, or cannot be found. Info once it is back",
    "Event 026, `GridResourceUnavailableTime`, `resource NAME is now down`",
    owner_can_fix=False,
)

_QUEUED = ("idle", "running", "unknown")
_SAME_MOMENT = 5


@dataclass
class _Outage:
    since: float
    evidence: list[Record]
    until: float = 0
    grid_resource: str = ""
    jobs: list[Job] = field(default_factory=list)


def _grid_jobs(case: Case) -> Iterator[tuple[Job, Job, str]]:
    """Each job in view with that of its ids which is in the grid universe, and that one's `grid_resource`."""
    for job in case.jobs:
        if job.untroubled and job.attempts[0].shadow and not job.hops:
            continue
        for part in job.parts:
            event = last_of(part.marks(Role.EVENTS), "grid-submitted", "resource-down")
            if resource := part.ad.text("GridResource") or (event and event.get("resource")):
                yield job, part, resource


def _changes_of_state(case: Case) -> Iterator[Need]:
    """They name no job."""
    for _, part, resource in _grid_jobs(case):
        logs = Logs(GRIDMANAGER, host_in(part.schedd))
        yield Need(logs, Time(part.first // 3600 * 3600 - 3600), texts=(f"resource {resource_name(resource)} is now",))


@host_rule("grid-resource-down", rank=Rank.FAULT, needs=_changes_of_state)
def resources_down(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    logged: dict[tuple[str, str], list[Record]] = defaultdict(list)
    for reader in case.readers:
        if reader.origin.kind == GRIDMANAGER:
            for record in reader.noted("resource-down", "resource-up"):
                logged[reader.origin.host, record.get("resource")].append(record)
    outages: dict[tuple[str, str, bool], _Outage] = {}
    for job, part, resource in _grid_jobs(case):
        place = host_in(part.schedd), resource_name(resource)
        if outage := _of_job(part, logged.get(place, []), case):
            outage.grid_resource = resource
            shared = outages.setdefault((*place, bool(outage.until)), outage)
            shared.since = min(shared.since, outage.since)
            shared.evidence = proof(*shared.evidence[:20], *outage.evidence)
            shared.jobs.append(job)
    if case.about_pool:
        for place, records in logged.items():
            if (last := max(records, key=case.time)).is_a("resource-down") and case.covers(case.time(last)):
                outages.setdefault((*place, False), _Outage(case.time(last), [last]))
    for (host, name, _), outage in outages.items():
        if case.about_jobs or not outage.until:
            yield _finding(case, host, name, outage)


def _of_job(job: Job, logged: list[Record], case: Case) -> _Outage | None:
    """Its latest outage. The job's own event log and ad come first, as each user has a gridmanager of their own."""
    told = all_of(job.marks(Role.EVENTS), "resource-down", "resource-up")
    own_logs = {span.origin for span in job.spans}
    logged = [record for record in logged if record.origin in own_logs]
    if job.state not in _QUEUED:
        logged = [record for record in logged if job.first <= case.time(record) <= job.last]
    if job.dossier and job.state in _QUEUED and (stamp := date(job.ad, "GridResourceUnavailableTime")):
        since = stamp + case.model.clocks.shift(job.dossier.origin, stamp)
        lines = [record for record in told + logged if abs(case.time(record) - since) <= _SAME_MOMENT]
        if not any(record.is_a("resource-up") and case.time(record) > since for record in told):
            return _Outage(since, [*lines, quoted(job, "GridResource", "GridResourceUnavailableTime")])
    changes = sorted(told + logged, key=case.time)
    down = last_of(changes, "resource-down")
    if not down:
        return None
    since = case.time(down)
    same = [record for record in all_of(changes, "resource-down") if since - case.time(record) <= _SAME_MOMENT]
    if back := all_of(changes[changes.index(down) :], "resource-up"):
        return _Outage(since, [*same, back[0]], case.time(back[0])) if case.time(back[0]) > job.first else None
    return _Outage(since, same) if job.state in _QUEUED else None


def _finding(case: Case, host: str, name: str, outage: _Outage) -> Finding:
    labels = [job.label for job in outage.jobs]
    finding = Finding("grid-resource-down", ERROR, "", "", outage.evidence, 1, host or None, jobs=labels)
    finding.time, finding.gist = outage.since, WAITS + f" for {quote(name, 60)}, which is down"
    finding.about = name
    subject = f"The grid resource {quote(name)}"
    if outage.until:
        finding.severity, finding.gist = INFO, ""
        finding.summary = f"{subject} did not answer for {lasted(outage.until - outage.since)}, and then came back."
        finding.advice = "Jobs there went on meanwhile. Only news of them was late."
        return finding
    finding.since, finding.lasting = outage.since, True
    finding.at_fault = next((hop.label for job in outage.jobs for hop in job.hops[::-1] if hop.via == "grid"), "")
    since = moment(outage.since, case.now)
    if outage.jobs and not any(job.hops or job.attempts for job in outage.jobs):
        waiting = JOB + " cannot be submitted there, and " + ByCount("stays", "stay") + " idle"
        finding.summary = f"{subject} is down or unknown: it could not be reached since {since}. "
    else:
        waiting = JOB + " may still show " + ITS + " last known state"
        finding.summary = f"{subject} has been down since {since}: the gridmanager{case.on(host)} gets no answer. "
    sentence = say(case, waiting, labels) if labels else ""
    finding.summary = (finding.summary + (f"{sentence[0].upper()}{sentence[1:]}." if sentence else "")).rstrip()
    finding.advice = _advice(outage.grid_resource)
    return finding


def _advice(grid_resource: str) -> str:
    goes_on = "The gridmanager goes on by itself once it answers."
    match grid_resource.split():
        case [kind, schedd, pool] if kind.lower() == "condor":
            listing = Command("condor_status", "-pool", pool, "-schedd", schedd)
            return f"If {listing} lists nothing, the name in `grid_resource` is wrong or that schedd is off. {goes_on}"
    return f"Check that it runs, and that `grid_resource` names it rightly. {goes_on}"
