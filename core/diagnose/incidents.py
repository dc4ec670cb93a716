"""One incident is one finding: what several logs say of it is joined, and the jobs that suffered are listed under it.

A rule takes part by giving its finding an `Incident`.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Blame, Cause, listed
from condortop.core.diagnose.finding import INFO, SEVERITIES, Finding, Incident
from condortop.core.diagnose.grouping import finding_of, groups
from condortop.core.evidence.span import first_of
from condortop.core.wording import plural
from condortop.parsers.address import host_in

_EFFECTS = (
    *("disconnected", "lease-expired", "reconnect-job-not-found", "startd-unresponsive", "claim-lost"),
    *("shadow-died", "shadow-exceptions", "starter-died", "queue-update-failed"),
)
_SAME_MOMENT = 60
_SLACK = 5
_LEASE = 2400
"""The default JobLeaseDuration: for so long after an outage, a run can still end of it."""


def as_incidents(findings: list[Finding], causes: list[Cause], case: Case) -> tuple[list[Finding], list[Cause]]:
    """The findings about hosts, joined, and the causes that none of them accounts for.

    Someone who asks about a job is told what befell that job, so there its causes stay.
    """
    if case.about_jobs or any(map(case.model.names.is_loose, case.excerpts)):
        return list(_joined(findings)), causes
    effects = list(filter(_is_an_effect, causes))
    findings = [_with_jobs(finding, _take(effects, finding.incident, case)) for finding in _joined(findings)]
    findings += _cuts(effects, case)
    left = set(effects)
    return findings, [cause for cause in causes if cause in left or not _is_an_effect(cause)]


def _is_an_effect(cause: Cause) -> bool:
    if not cause.attempt or not cause.label:
        return False
    is_unexplained = cause.kind == "evicted" and cause.blame == Blame.UNKNOWN
    return cause.kind in _EFFECTS or cause.blame == Blame.CONNECTION or is_unexplained


def _joined(findings: list[Finding]) -> Iterator[Finding]:
    by_subject: dict[tuple[str, str], list[list[Finding]]] = defaultdict(list)
    for finding in sorted(findings, key=lambda each: each.incident.rank if each.incident else 0):
        if not (incident := finding.incident) or not incident.sort:
            yield finding
            continue
        known = by_subject[incident.sort, incident.host]
        if same := next((each for each in known if any(_overlap(incident, other.incident) for other in each)), None):
            same.append(finding)
        else:
            known.append([finding])
    for first, *rest in (each for known in by_subject.values() for each in known):
        yield _with_witnesses(first, rest) if rest else first


def _overlap(one: Incident, other: Incident | None) -> bool:
    return other is not None and any(
        start <= other_end + _SAME_MOMENT and other_start <= end + _SAME_MOMENT
        for start, end in one.periods
        for other_start, other_end in other.periods
    )


def _with_witnesses(first: Finding, rest: list[Finding]) -> Finding:
    witnesses = listed(each.incident.witness for each in rest if each.incident and each.incident.witness)
    logs = "logs" if len(rest) > 1 else "log"
    others = [record for each in rest for record in each.evidence[:3]]
    return replace(
        first,
        severity=min((each.severity for each in (first, *rest)), key=SEVERITIES.index),
        summary=f"{first.summary} It also shows in the {logs} of {witnesses}." if witnesses else first.summary,
        evidence=[*first.evidence[:3], *others, *first.evidence[3:]],
        jobs=list(dict.fromkeys(label for each in (first, *rest) for label in each.jobs)),
    )


def _take(effects: list[Cause], incident: Incident | None, case: Case) -> list[Cause]:
    """Moves what followed from the incident out of `effects`."""
    if not incident or not (incident.executes or incident.submits):
        return []
    taken = [cause for cause in effects if _follows(cause, incident, case)]
    _remove(effects, taken)
    return taken


def _remove(effects: list[Cause], taken: list[Cause]) -> None:
    gone = set(taken)
    effects[:] = [cause for cause in effects if cause not in gone]


def _follows(cause: Cause, incident: Incident, case: Case) -> bool:
    run = cause.attempt
    assert run
    submitted_there = incident.submits and host_in(run.schedd) == incident.host
    if not (submitted_there or (incident.executes and run.host == incident.host)):
        return False
    if cause.kind == "evicted" and not submitted_there and incident.sort != "killed" and not _lost_touch(run, case):
        return False  # the shadow heard of the eviction, so the machine was within reach then
    told = _next_start(run, case) if cause.kind == "shadow-died" and not run.end else cause.time
    return any(run.seen <= end and start - _SLACK <= told <= end + _LEASE for start, end in incident.periods)


def _next_start(run: Attempt, case: Case) -> float:
    """A shadow that died unseen has only its start for evidence. It was gone by the job's next run."""
    jobs = (job for job in case.model.jobs_with_id(run.job) if job.schedd == run.schedd)
    return min((each.seen for job in jobs for each in job.attempts if each.seen > run.seen), default=case.now)


def _with_jobs(finding: Finding, effects: list[Cause]) -> Finding:
    if not effects:
        return finding
    harmed = [cause for cause in effects if cause.severity != INFO and not cause.aside]
    labels = list(dict.fromkeys([*(cause.label for cause in effects), *finding.jobs]))
    kinds = Counter(kind for kind, _ in dict.fromkeys((cause.kind, cause.label) for cause in harmed))
    counts = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    suffered = (
        f" {plural(len({cause.label for cause in harmed}), 'job')} suffered from it ({counts})." if harmed else ""
    )
    return replace(
        finding,
        summary=finding.summary + suffered,
        jobs=labels,
        evidence=[*finding.evidence, *(record for cause in effects for record in cause.evidence[:1])],
        explains=[*finding.explains, *(cause.attempt for cause in harmed if cause.attempt)],
    )


def _cuts(effects: list[Cause], case: Case) -> Iterator[Finding]:
    """A cut in the network leaves no line of its own. Runs on one machine lose touch together, and end in many ways."""
    by_host: dict[str, list[tuple[float, Cause]]] = defaultdict(list)
    for cause in effects:
        if cause.attempt and cause.attempt.host and (lost := _lost_touch(cause.attempt, case)):
            by_host[cause.attempt.host].append((lost, cause))
    for losses in by_host.values():
        losses.sort(key=lambda each: each[0])
        while losses:
            together = [cause for lost, cause in losses if lost <= losses[0][0] + _SAME_MOMENT]
            del losses[: len(together)]
            told = [each for each in groups(together, case) if not all(cause.severity == INFO for cause in each)]
            if len(told) > 1 and len({cause.label for cause in together}) > 1:
                first = max(told, key=lambda each: (each[0].kind == "lease-expired", len(each)))
                finding = finding_of(first, case)
                finding.severity = min((cause.severity for cause in together), key=SEVERITIES.index)
                finding.summary += " Other runs there lost touch at the same time, so it was one outage."
                finding.slot = None
                _remove(effects, together)
                yield _with_jobs(finding, together)


def _lost_touch(run: Attempt, case: Case) -> float | None:
    loss = first_of(run.shadow, "starter-lost") or first_of(run.events, "disconnected")
    return case.time(loss) if loss else None
