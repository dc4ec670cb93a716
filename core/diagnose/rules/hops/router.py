"""Jobs that the job router could not copy, and a router that has no routes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import OF_WAITING, Cause, proof, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import Rank, host_rule, job_rule
from condortop.core.diagnose.sentence import FITS, ITS, JOB, WAS
from condortop.core.evidence.leads import BANNER
from condortop.core.evidence.reader import Reader
from condortop.core.evidence.span import Role, all_of, last_of
from condortop.core.need import END_OF_LOG, Logs, Need, before
from condortop.parsers.address import host_in
from condortop.parsers.record import ROUTER, Record
from condortop.parsers.shapes.names import shapes

declare_kind(
    "route-failed",
    Topic.HOPS,
    "The job router could not make a job's copy, has no route for the job, or the route is full",
    "`JobRouter failure` and the line before it; `no route found`. On a live host: the routes' requirements",
    owner_can_fix=False,
)

_CONFIGURED = shapes("no-routes", "old-routes", "bad-route")
_READ_ITS_ROUTES = (BANNER, "Got SIGHUP")


@job_rule("route-failed", reads=("route-failed", "no-route"))
def route_failed(job: Job, case: Case) -> Iterator[Cause]:
    said = [record for record in job.marks(Role.REMARKS) if record.origin.kind == ROUTER]
    last = last_of(said, "route-failed", "no-route", "routed")
    failed = last_of(said, "route-failed")
    stuck = job.state in ("idle", "unknown") and not job.ad.text("RoutedToJobId")
    if last and last.is_a("no-route") and stuck and takes_no_slot(job) and not _is_analysed(job):
        yield no_route([last])
    elif failed and not failed.get("copy"):
        yield _not_copied(failed, said, ERROR if stuck and failed is last else INFO)
    elif failed and failed is last:
        head = "The job router had trouble with the copy of " + JOB
        advice = "The lines before this one in JobRouterLog say more."
        yield Cause("route-failed", head, advice, [failed], quote(failed.get("reason")), WARNING if stuck else INFO)


def takes_no_slot(job: Job) -> bool:
    """`requirements = false` keeps a job off the slots until it is routed. condor_submit adds more conditions."""
    analysis = job.analysis
    if analysis and any(condition.text == "false" for condition in analysis.unmet):
        return True
    return bool(re.match(r"(?i)\(*false\)*\s*(?:&&|$)", job.ad.text("Requirements")))


def _is_analysed(job: Job) -> bool:
    """The routes themselves are then asked for, and say more."""
    return bool(job.dossier and job.dossier.analysis)


@job_rule("removed", reads=("copy-removed",))
def copy_removed(job: Job, case: Case) -> Iterator[Cause]:
    """Where the copy's own logs or ad were read, their reason takes the place of this."""
    for record in all_of(job.marks(Role.REMARKS), "copy-removed"):
        head = "The router's copy of " + JOB + " was removed, so that the job had to be routed again"
        advice = f"{Command('condor_history', record.get('copy'), '-af', 'RemoveReason')} says who removed it."
        yield Cause("removed", head, advice, [record], gist="lost " + ITS + " routed copy")


def _not_copied(failed: Record, said: list[Record], severity: str) -> Cause:
    reason = last_of(said[: said.index(failed)][-1:], "route-reason")
    route = quote(failed.get("route"))
    head = "The job router could not copy " + JOB + (f" to the route {route}" if route else "")
    advice = "It tries again at each poll, until the route or the job is changed so that the copy is accepted."
    if route:
        advice += f" {Command('condor_config_val', f'JOB_ROUTER_ROUTE_{route}')} shows what the route does to the job."
    detail = quote((reason or failed).get("reason"))
    evidence = proof(failed, reason, all_of(said, "route-failed")[0])
    cause = Cause("route-failed", head, advice, evidence, detail, severity, gist=WAS + " not routed")
    cause.in_place_of = OF_WAITING if severity == ERROR else ()
    return cause


def no_route(evidence: list[Record], detail: str = "") -> Cause:
    head = JOB + " " + FITS + " no route of the job router, and " + ITS + " requirements are false"
    advice = "Give the job what one route's REQUIREMENTS ask for, or add a route."
    gist = FITS + " no route"
    return Cause("route-failed", head, advice, evidence, detail, WARNING, gist=gist, in_place_of=OF_WAITING)


def _unrouted(case: Case) -> Iterator[tuple[Job, Job]]:
    """Each job in view that has not run, with the latest of its ids, unless that is a routed copy's."""
    for job in case.jobs:
        if job.state in ("idle", "unknown") and not job.attempts and not any(hop.via == "router" for hop in job.hops):
            yield job, job.hops[-1].job if job.hops else job


def _configuration(case: Case) -> Iterator[Need]:
    """What the router said of its routes when it last read them."""
    for host in {host_in(job.schedd) for _, job in _unrouted(case)}:
        texts = (*_READ_ITS_ROUTES, "JobRouter WARNING", "CONFIGURATION ERROR", "JOB_ROUTER_ROUTE_", " is not valid")
        yield Need(Logs(ROUTER, host), before(END_OF_LOG, *_READ_ITS_ROUTES), texts=texts)


@host_rule("config-error", rank=Rank.SYMPTOM, reads=_CONFIGURED, needs=_configuration)
def router_misconfigured(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    for reader in case.readers:
        host = reader.origin.host
        if not (complaints := _standing_complaints(reader)) or not (case.about_pool or case.about_jobs):
            continue
        # Only a job that no slot may take is surely meant for the router.
        waiting = [(job, last) for job, last in _unrouted(case) if last.schedd == host]
        labels = [job.label for job, last in waiting if takes_no_slot(last) or not last.dossier]
        if labels or case.about_pool:
            finding = _misconfigured(case, host, complaints, labels if case.about_jobs else [])
            if any(takes_no_slot(last) and not last.marks(Role.REMARKS) for _, last in waiting):
                finding.severity = ERROR
            yield finding


def _standing_complaints(reader: Reader) -> list[Record]:
    last_read = last_of(reader.noted("banner", "reconfig"), "banner", "reconfig")
    complaints = reader.noted(*_CONFIGURED)
    return [record for record in complaints if not last_read or record.position > last_read.position]


def _misconfigured(case: Case, host: str, complaints: list[Record], labels: list[str]) -> Finding:
    none, old = last_of(complaints, "no-routes"), last_of(complaints, "old-routes")
    bad = all_of(complaints, "bad-route")[:2]  # what is wrong, and then which route is left out for it
    told = old or (bad or complaints)[0]
    reasons = (record.get("reason").removesuffix(". New configuration") for record in ([old] if old else bad or [told]))
    state = "has no routes, and so routes no job" if none else "ignores a route"
    summary = f"The job router{case.on(host)} {state}: {'; '.join(map(quote, reasons))}."
    advice = "Define each route as JOB_ROUTER_ROUTE_<name>, list it in JOB_ROUTER_ROUTE_NAMES, and reconfigure."
    if bad and not old and not none:
        advice = "Correct the route, and run `condor_reconfig` there."
    if old and "JOB_ROUTER_USE_DEPRECATED_ROUTER_ENTRIES" in old.text:
        advice += " Until then, JOB_ROUTER_USE_DEPRECATED_ROUTER_ENTRIES = True makes this version use the old routes."
    evidence = proof(told, *complaints[-10:])
    severity = ERROR if none else WARNING
    return Finding(
        "config-error", severity, summary, advice, evidence, 1, host, jobs=labels, time=case.time(told), lasting=True
    )
