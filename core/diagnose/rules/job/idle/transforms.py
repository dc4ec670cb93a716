"""A condition or a request that is not in the submit file, because a transform or a route made it."""

from __future__ import annotations

import re
from collections.abc import Iterator

from condortop.core.correlate.hops.links import quoted
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.rules.job.idle.questions import access_point, waiting_jobs
from condortop.core.need import END_OF_LOG, Logs, Need, before
from condortop.core.queries.idle import TRANSFORMS
from condortop.core.queries.query import Question
from condortop.core.queries.reply import whatever_came
from condortop.parsers.record import SCHED, Record
from condortop.parsers.tools.requirements import squeezed
from condortop.parsers.tools.transforms import edits_in, is_matched_on

_MOST_CLUSTERS = 20


def _transforms(job: Job) -> Question[dict[str, str]]:
    return TRANSFORMS.of(host=job.schedd, listed=False)


def _unmatched(case: Case) -> list[Job]:
    return [job for job in waiting_jobs(case) if not (analysis := job.analysis) or not analysis.matching]


def transform_questions(case: Case) -> Iterator[Question[dict[str, str]]]:
    return (_transforms(job) for job in _unmatched(case) if job.analysis)


def transform_lines(case: Case) -> Iterator[Need]:
    clusters = dict.fromkeys((access_point(job), job.cluster) for job in _unmatched(case))
    for host, cluster in list(clusters)[:_MOST_CLUSTERS]:
        yield Need(Logs(SCHED, host), texts=(f"job_transforms for {cluster}.0",), most=10)
        for applied in _noted(case, host, cluster):
            for name in _names(applied):
                text = f"JOB_TRANSFORM_{name} setup as"
                yield Need(applied.origin, before(END_OF_LOG, text), texts=(text,), most=10)


def _noted(case: Case, host: str, cluster: str) -> list[Record]:
    logs = [reader for reader in case.readers if reader.origin.host == host]
    return [each for log in logs for each in log.noted("transforms-applied") if each.get("cluster") == cluster]


def _names(applied: Record) -> list[str]:
    return re.findall(r"\w+", applied.get("name"))


def _edits(job: Job, case: Case) -> Iterator[tuple[str, str, str, list[Record]]]:
    """The transform, the attribute, the value and the evidence, for each edit that is known to have been made."""
    configured = whatever_came(case.reply(_transforms(job)), {})
    for applied in _noted(case, access_point(job), job.cluster)[-1:]:
        rules = {each.get("name").lower(): each for each in case.model.reader(applied.origin).noted("transform-rule")}
        for name in _names(applied):
            rule = rules.get(name.lower())
            for attribute, value in edits_in(rule.text if rule else configured.get(name.lower(), "")):
                yield name, attribute, value, proof(applied, rule)


def blame_a_transform(cause: Cause, job: Job, case: Case, attribute: str, condition: str = "") -> Cause:
    """If one set this attribute, to something that holds this condition."""
    for name, edited, value, evidence in _edits(job, case):
        if edited.lower() != attribute.lower() or squeezed(condition) not in squeezed(value):
            continue
        what = "added that condition" if condition else "set that request"
        cause.detail += f"; the schedd's transform {name} {what}"
        host, edit = case.host_name(access_point(job)), Command("condor_qedit", JOB_IDS, attribute, "VALUE")
        cause.advice = (
            f"The submit file is not at fault. Ask the administrator of {host} about JOB_TRANSFORM_{name}. "
            "Transforms act only at submission, so " + edit + " changes a job that is in the queue."
        )
        cause.evidence += evidence
        cause.signature = f"{cause.signature} {name}"
        cause.transforms += (name,)
        return cause
    return _blame_its_route(cause, job, case, attribute, condition)


def _blame_its_route(cause: Cause, job: Job, case: Case, attribute: str, condition: str) -> Cause:
    """If the job is a routed copy, and its original did not ask for this."""
    route = quote(job.ad.text("RouteName"))
    if not route:
        return cause
    hops = (hop for each in case.jobs for hop in each.hops)
    original = next((hop.before.job for hop in hops if hop.label == job.label and hop.before), None)
    if not original or not (asked := original.ad.text(attribute)):
        cause.advice = f"The route {route} may have set that: see JOB_ROUTER_ROUTE_{route}. If not: " + cause.advice
        return cause
    asked, asks, sought = squeezed(asked), squeezed(job.ad.text(attribute)), squeezed(condition)
    if (sought in asks and sought not in asked) if condition else asks != asked:
        host = case.host_name(access_point(job)) or "the job router"
        cause.detail += f"; it got that {'condition' if condition else 'request'} when it took the route {route}"
        cause.advice = (
            f"The submit file is not at fault. Ask the administrator of {host} "
            f"about JOB_ROUTER_ROUTE_{route}, and the transforms that run before and after it."
        )
        cause.evidence += [quoted(original, attribute), quoted(job, "RouteName", attribute)]
        cause.signature = f"{cause.signature} {route}"
    return cause


def mention_transforms(cause: Cause, job: Job, case: Case) -> Cause:
    """Without an analysis it is not known which condition fails, only that the submit file does not have them all."""
    for name, edited, value, evidence in _edits(job, case):
        if is_matched_on(edited):
            cause.detail += f"; the schedd's transform {name} set {edited} to `{quote(value, 120)}`"
            cause.evidence += evidence
            cause.transforms += (name,)
    return cause
