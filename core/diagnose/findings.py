"""Every finding that bears on a view, worst first."""

from __future__ import annotations

from collections.abc import Iterable

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose import hosts
from condortop.core.diagnose.answers import with_answers
from condortop.core.diagnose.attempts import causes_of
from condortop.core.diagnose.black_hole import black_holes, eaten
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.claims import backlogs, claimed_idle
from condortop.core.diagnose.crashes import daemon_deaths
from condortop.core.diagnose.desktop_heap import desktop_heaps
from condortop.core.diagnose.finding import ERROR, INFO, MOST_EVIDENCE, SEVERITIES, Finding
from condortop.core.diagnose.grouping import finding_of, groups
from condortop.core.diagnose.matching import refused_claims
from condortop.core.diagnose.security import refused_peers
from condortop.core.diagnose.unnamed import unnamed_causes

# Faults that explain other findings, and so stand before them.
_ROOTS = ("desktop-heap", "black-hole", "disk-full", "daemon-crash", "daemon-exception")


def _causes(jobs: Iterable[Job], case: Case) -> list[Cause]:
    causes: list[Cause] = []
    for job in jobs:
        if job.causes is None:
            job.causes = causes_of(job, case)
        causes += job.causes
    return causes


def _in_view(case: Case) -> list[Cause]:
    causes = [cause for cause in _causes(case.jobs, case) if case.has_attempt(cause.attempt)]
    if case.scope.since or case.scope.until:
        causes = [cause for cause in causes if case.covers(cause.time)]
    answers = (
        {job.label: case.answers[job.label] for job in case.jobs if job.label in case.answers} if case.answers else {}
    )
    return with_answers(causes, answers, case.now)


def _of_nodes(case: Case, causes: list[Cause]) -> list[tuple[Finding, list[Attempt]]]:
    found = list(desktop_heaps(case, causes))
    quick = {cause.attempt: cause for cause in causes if cause.attempt and cause.label and eaten(cause)}
    if quick and not case.whole:
        every = {c.attempt: c for c in _causes(case.model.jobs(), case) if c.attempt and eaten(c)}
        found += black_holes(case, every, set(quick))
    elif quick:
        found += black_holes(case, quick, set(quick))
    return found


def diagnose(case: Case) -> list[Finding]:
    causes = _in_view(case)
    told = {record for cause in causes if cause.kind != "job-failed" for record in cause.evidence}
    if not case.about_jobs or (case.excerpts and case.puzzling):
        causes += unnamed_causes(case, told)
        told.update(record for cause in causes if not cause.label for record in cause.evidence)
    nodes = _of_nodes(case, causes)
    # The node's finding says all that these would.
    explained = {(run, "job-failed") for _, runs in nodes for run in runs}
    explained |= {(run, "shadow-exceptions") for node, runs in nodes if node.kind == "desktop-heap" for run in runs}
    findings = [
        *(finding for finding, _ in nodes),
        *daemon_deaths(case),
        *hosts.full_disks(case, told),
        *refused_peers(case),
        *refused_claims(case),
        *backlogs(case, [cause for cause in causes if cause.kind == "shadow-backlog"]),
        *claimed_idle(case, causes),
        *hosts.skewed_clocks(case),
        *hosts.leaked_processes(case),
    ]
    verdicts = set()
    rest = (c for c in causes if c.kind != "shadow-backlog" and (c.attempt, c.kind) not in explained)
    for group in groups(rest, case):
        # In a pool's long list, what only followed from another finding is noise.
        if not case.about_jobs and not case.excerpts and all(c.aside and c.severity == INFO for c in group):
            continue
        findings.append(finding := finding_of(group, case))
        if not group[0].aside:
            verdicts.add(finding)
    for finding in findings:
        finding.evidence = list(dict.fromkeys(finding.evidence))[:MOST_EVIDENCE]

    def rank(finding: Finding) -> tuple[int, int, bool, int, float, str]:
        root = _ROOTS.index(finding.kind) if finding.kind in _ROOTS and finding.severity == ERROR else len(_ROOTS)
        # A job's verdict is what last went wrong; in the pool, what went wrong most comes first.
        size = 0 if case.about_jobs else -finding.count
        return SEVERITIES.index(finding.severity), root, finding not in verdicts, size, -finding.time, finding.summary

    return sorted(findings, key=rank)
