"""Idle jobs that no slot here matches, but that a route, another pool or a pilot may take."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from condortop.core.correlate.hops.links import quoted
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import OF_WAITING, Cause, listed, quote
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import INFO, WARNING
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.hops.router import no_route, takes_no_slot
from condortop.core.diagnose.sentence import FITS, IS, ITS, JOB, WAITS, ByCount
from condortop.core.evidence.ads import FAR_ADS
from condortop.core.evidence.job_router import routes_in
from condortop.core.evidence.span import Role, last_of
from condortop.core.host import Host
from condortop.core.need import END_OF_LOG, Logs, Moved, Need, before
from condortop.core.queries.hops import FLOCKED_ANALYSIS, ROUTES, ROUTES_FITTING, options_to_reach
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, whatever_came
from condortop.core.wording import plural
from condortop.parsers.address import host_in, is_pilot_name
from condortop.parsers.record import ROUTER, SCHED, Record
from condortop.parsers.tools.analysis import Analysis, parse_analyses

_MOST_ASKED = 10
"""Of clusters for their routes, and of kinds of job in each other pool."""
_MOST_ROUTES = 5
_RECENT_LINES = 200_000
_TABLE = "Checking for candidate jobs"
_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_ATTRIBUTE = re.compile(r"\b[A-Za-z_]\w*\b(?![.(]| \()")
_KEYWORDS = ("true", "false", "undefined", "error", "is", "isnt")


def flocks_to(host: Host | None) -> list[str]:
    return re.findall(r"[^\s,]+", host.knob("FLOCK_TO")) if host else []


def pool_host(collector: str) -> str:
    return collector.partition(":")[0].partition(".")[0].lower()


def _host_of(job: Job, case: Case) -> Host | None:
    return case.model.hosts.get(host_in(job.schedd))


def _unmatched(job: Job) -> Analysis | None:
    """Its analysis, if it is idle and no slot of its own pool matches it."""
    analysis = job.analysis if job.state == "idle" else None
    return analysis if analysis and not analysis.matching and not job.ad.text("RoutedToJobId") else None


def _has_router(job: Job, case: Case) -> bool:
    host = _host_of(job, case)
    is_listed = host is not None and "JOB_ROUTER" in host.knob("DAEMON_LIST").upper()
    return is_listed and not job.ad.text("RoutedFromJobId")


def _fitting(job: Job, routes: dict[str, str]) -> Question[dict[str, list[str]]]:
    tests = (f"({expression})" for expression in routes.values())
    return ROUTES_FITTING.of(job.cluster, "-af:jt", *tests, host=job.schedd, subject=job.cluster)


def _tested_attributes(routes: dict[str, str]) -> list[str]:
    names = (name for test in routes.values() for name in _ATTRIBUTE.findall(_STRING.sub("", test)))
    return [name for name in dict.fromkeys(names) if name.lower() not in _KEYWORDS][:_MOST_ASKED]


def _values(job: Job, routes: dict[str, str]) -> Question[dict[str, list[str]]]:
    """Of the attributes that the routes test, which are mostly the site's own."""
    arguments = job.cluster, "-af:jtV", *_tested_attributes(routes)
    return ROUTES_FITTING.of(*arguments, host=job.schedd, subject=f"values of {job.cluster}")


def _routes(job: Job) -> Question[dict[str, str]]:
    return ROUTES.of(host=host_in(job.schedd))


def _schedd_name(job: Job) -> str:
    return job.ad.text("GlobalJobId").partition("#")[0]


def _in_other_pools(job: Job, analysis: Analysis, case: Case) -> dict[str, Question[str]]:
    schedd, host = _schedd_name(job), host_in(job.schedd)
    ways = {pool: options_to_reach(schedd, pool) for pool in flocks_to(_host_of(job, case))}
    return {
        pool: replace(FLOCKED_ANALYSIS.of(*way, analysis.job, host=host), about=pool)
        for pool, way in ways.items()
        if way
    }


def _questions(case: Case) -> Iterator[Question[Any]]:
    clusters: set[tuple[str, str]] = set()
    kinds: set[tuple[str, str]] = set()
    for job in (part for each in case.jobs if each.state == "idle" for part in each.parts):
        if not (analysis := _unmatched(job)):
            continue
        if _has_router(job, case) and len(clusters) < _MOST_ASKED:
            clusters.add((job.schedd, job.cluster))
            yield _routes(job)
            if routes := whatever_came(case.reply(_routes(job)), {}):
                yield _fitting(job, routes)
                verdicts = _route_verdicts(job, case)
                if verdicts and "true" not in verdicts.values() and takes_no_slot(job) and _tested_attributes(routes):
                    yield _values(job, routes)
        if len(kinds) < _MOST_ASKED and (job.schedd, analysis.job) not in kinds:
            kinds.add((job.schedd, analysis.job))
            yield from _in_other_pools(job, analysis, case).values()


def _lines(case: Case) -> Iterator[Need]:
    """How full the routes are, and whether this schedd's jobs run in pilots."""
    idle = (part for job in case.jobs if job.state == "idle" for part in job.parts)
    for host in {host_in(job.schedd) for job in idle if _unmatched(job)}:
        yield Need(Logs(ROUTER, host), before(END_OF_LOG, _TABLE), texts=(_TABLE,))
        yield Need(Logs(SCHED, host), Moved(END_OF_LOG, -_RECENT_LINES), texts=("@glidein_",), most=20)


@job_rule("waiting", "route-failed", needs=_lines, asks=_questions)
def taken_elsewhere(job: Job, case: Case) -> Iterator[Cause]:
    if analysis := _unmatched(job):
        has_failed = last_of(job.marks(Role.REMARKS), "route-failed")
        cause = _by_a_route(job, case) if _has_router(job, case) and not has_failed else None
        if cause := cause or _in_another_pool(job, analysis, case):
            cause.in_place_of = OF_WAITING
            yield cause


def _route_verdicts(job: Job, case: Case) -> dict[str, str] | None:
    """What each route's requirements come to for the job. None unless all are known."""
    routes = case.reply(_routes(job))
    if not isinstance(routes, Answered):
        return None
    values = whatever_came(case.reply(_fitting(job, routes.value)), {}).get(job.id, []) if routes.value else []
    return dict(zip(routes.value, values, strict=True)) if len(values) == len(routes.value) else None


def _by_a_route(job: Job, case: Case) -> Cause | None:
    verdicts = _route_verdicts(job, case) or {}
    fitting = [name for name, value in verdicts.items() if value == "true"]
    evidence = [quoted(job, "JobStatus", "RoutedToJobId")]
    if not fitting:
        if not verdicts or "error" in verdicts.values() or not takes_no_slot(job):
            return None
        routes = whatever_came(case.reply(_routes(job)), {})
        detail = listed((f"{name} asks for {quote(test, 80)}" for name, test in routes.items()), _MOST_ROUTES)
        values = whatever_came(case.reply(_values(job, routes)), {}).get(job.id, [])
        if values and len(values) == len(names := _tested_attributes(routes)):
            has = (f"{name} = {quote(value, 80)}" for name, value in zip(names, values, strict=True))
            detail = f"the job has {listed(has, len(names))}, while {detail}"
        return no_route(evidence, detail)
    table = _last_table(job, case)
    rows = [row for row in routes_in(table) if row.name in fitting] if table else []
    if table and len(rows) == len(fitting) and all(row.full for row in rows):
        row = rows[0]
        detail = f"it has {row.jobs:,} jobs, and MaxJobs is {row.most_jobs:,}"
        if row.jobs < row.most_jobs:
            detail = f"it has {row.idle:,} idle jobs, and MaxIdleJobs is {row.most_idle:,}"
        head = JOB + " " + WAITS + f" for the route {row.name} of the job router, which is full"
        advice = f"It is routed when the route has room. JOB_ROUTER_ROUTE_{row.name} sets the limit."
        gist = WAITS + " for a full route"
        return Cause("route-failed", head, advice, [table, *evidence], detail, WARNING, gist=gist, signature="")
    head = JOB + " " + WAITS + f" for the job router to take the route {fitting[0]}"
    advice = "The router takes it at its next poll. If it does not, JobRouterLog says why."
    return Cause("waiting", head, advice, evidence, "", INFO, gist=WAITS + " for the job router")


def _last_table(job: Job, case: Case) -> Record | None:
    logs = [reader for reader in case.readers if reader.origin.host == host_in(job.schedd)]
    return next(filter(None, (reader.facts.get("route-table") for reader in logs)), None)


def _analyses(job: Job, analysis: Analysis, case: Case) -> dict[str, Analysis | None]:
    """For each pool of FLOCK_TO; None where it gave none."""
    questions = _in_other_pools(job, analysis, case)
    texts = {pool: whatever_came(case.reply(question), "") for pool, question in questions.items()}
    return {pool: parse_analyses(texts.get(pool, ""), {}).get(analysis.job) for pool in flocks_to(_host_of(job, case))}


def _in_another_pool(job: Job, analysis: Analysis, case: Case) -> Cause | None:
    pools = {pool: there for pool, there in _analyses(job, analysis, case).items() if there}
    for pool, there in pools.items():
        if there.matching:
            return _waits_there(job, pool, there)
    for pool, there in pools.items():
        if there.unwilling and not analysis.unwilling:
            return _refused_there(job, pool, there)
    return None


def _waits_there(job: Job, pool: str, there: Analysis) -> Cause:
    head = JOB + f" can run in the pool of {pool}, by flocking, and must wait " + ITS + " turn there"
    detail = f"{plural(there.matching, 'slot')} there can run such a job, and none in this pool"
    advice = "It starts when a slot there is free and that pool's priorities allow."
    if there.willing and there.tries_draining:  # older versions count busy slots as willing
        head = JOB + " " + FITS + f" the pool of {pool}, by flocking, but " + IS + " not running there"
        detail = f"{plural(there.willing, 'free slot')} there can run such a job, and none in this pool"
        advice = (
            "A schedd takes some negotiation cycles to turn to another pool. If the job stays idle, ask that pool's "
            "administrator whether its FLOCK_FROM names this access point, and whether it accepts its token."
        )
    evidence = [_analysis_there(job, pool, there)]
    return Cause("waiting", head, advice, evidence, detail, INFO, gist=WAITS + " in another pool", signature="")


def _refused_there(job: Job, pool: str, there: Analysis) -> Cause:
    head = JOB + " " + FITS + f" no slot of this pool, and those that fit in the pool of {pool} refuse"
    detail = f"the START expression of {plural(there.unwilling, 'slot')} there is false"
    why = Command("condor_q", "-better-analyze:reverse", "-pool", pool, "-name", _schedd_name(job), there.job)
    advice = f"Ask that pool's administrator, or widen `requirements`. {why} shows which condition turns the job down."
    evidence = [_analysis_there(job, pool, there)]
    return Cause("never-matched", head, advice, evidence, detail, gist=IS + " refused in another pool", signature="")


def _analysis_there(job: Job, pool: str, there: Analysis) -> Record:
    said = {"message": f"Analysis of job {there.job} in {pool}: {'; '.join(there.key_lines)}"}
    source = f"condor_q -better-analyze -pool {pool}"
    return replace(quoted(job, "JobStatus"), file=source, rest="\n".join(there.key_lines), given=said)


def without_false_nevers(job: Job, causes: list[Cause], case: Case) -> None:
    """That no slot of this pool matches is not "never", while something that was not ruled out may take the job."""
    if not (analysis := _unmatched(job)):
        return
    verdicts = _route_verdicts(job, case) if _has_router(job, case) else {}
    pools = _analyses(job, analysis, case)
    unasked = [f"the pool of {pool}" for pool, there in pools.items() if not there]
    if verdicts is None or "error" in verdicts.values():
        unasked.append("the job router's routes")
    if job.dossier and job.dossier.origin.name == FAR_ADS:
        unasked.append("whether its schedd routes jobs, or lets them flock")
    for cause in causes:
        if cause.kind != "never-matched" or cause.severity == INFO or not analysis.slots:
            continue
        if cause.in_place_of:  # it already speaks of another pool
            cause.advice = f"Not checked: {listed(unasked)}. " * bool(unasked) + cause.advice
        elif unasked:
            cause.head = JOB + " " + ByCount("matches", "match") + " no slot of this pool"
            cause.advice = f"Not checked: {listed(unasked)}. " + cause.advice
        elif not takes_no_slot(job) and _runs_in_pilots(job, case):
            cause.head = JOB + " " + ByCount("matches", "match") + " none of the slots that the pool has just now"
            cause.advice = "Pilots come and go, and a later one may match. If none does: " + cause.advice
        elif pools:
            cause.head += f", or on those of {listed(pools)}"
        cause.key = cause.kind, cause.head, cause.key[2]


def _runs_in_pilots(job: Job, case: Case) -> bool:
    if is_pilot_name(job.ad.text("Requirements")):
        return True
    return any(attempt.in_pilot and attempt.schedd == job.schedd for attempt in case.neighbours)
