"""Every finding that bears on a view, worst first."""

from __future__ import annotations

from collections.abc import Hashable

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.attempts import causes_of_all
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import ERROR, INFO, MOST_EVIDENCE, SEVERITIES, Finding, number_namesakes
from condortop.core.diagnose.grouping import finding_of, groups
from condortop.core.diagnose.incidents import as_incidents
from condortop.core.diagnose.registry import Rank
from condortop.core.diagnose.rulebook import rulebook
from condortop.core.diagnose.rules.dag.forgiven import with_forgiveness, with_later_successes
from condortop.core.diagnose.rules.job.last_success import with_hint
from condortop.core.diagnose.rules.job.matching import in_a_full_pool
from condortop.core.diagnose.rules.job.named_policies import with_policy_names
from condortop.core.diagnose.rules.job.noexec import with_mounts
from condortop.core.diagnose.rules.machine.one_machine import with_differences
from condortop.core.diagnose.rules.unnamed import unnamed_causes
from condortop.core.diagnose.success_code import add_doubt
from condortop.core.give_way import give_way
from condortop.parsers.record import AD, Record


def diagnose(case: Case) -> list[Finding]:
    causes = with_mounts(in_a_full_pool(_causes_in_view(case), case), case)
    causes = with_policy_names(causes, case)
    findings: list[Finding] = []
    replaced: set[tuple[Attempt | None, str]] = set()
    waiting: set[tuple[str, str]] = set()
    for rule in rulebook().hosts:
        if rule.reads and all(rule.reads.isdisjoint(reader.notes) for reader in case.readers):
            continue
        give_way()
        for finding in rule.judge(case, causes):
            finding.about = rule.name, finding.about or finding.slot
            findings.append(finding)
            replaced.update((attempt, kind) for kind in rule.replaces for attempt in finding.explains)
            if finding.lasting:
                waiting.update((label, kind) for kind in rule.replaces for label in finding.jobs)
    if waiting:  # what still holds these jobs up comes before all else that they wait for
        causes = [cause for cause in causes if cause.attempt or (cause.label, cause.kind) not in waiting]
    causes = [cause for cause in causes if (cause.attempt, cause.kind) not in replaced]
    findings, causes = as_incidents(findings, causes, case)
    verdicts = {finding for finding in findings if finding.explains and finding.severity != INFO}
    for group in groups(with_later_successes(with_forgiveness(causes, case), case), case):
        # In a pool's long list, what only followed from another finding is noise.
        follows = all(cause.aside and cause.severity == INFO for cause in group)
        if follows and not case.about_jobs and not case.excerpts:
            continue
        give_way()
        finding = finding_of(group, case)
        findings.append(finding)
        if not group[0].aside:
            verdicts.add(finding)
    shown_as = {label: job.label for job in case.jobs if job.hops for label in job.labels}
    for finding in findings:
        if shown_as:  # a rule about hosts names jobs by the ids under which they ran
            finding.at_fault = finding.at_fault or "".join(finding.jobs[:1])
            finding.jobs = list(dict.fromkeys(shown_as.get(label, label) for label in finding.jobs))
        finding.evidence = _once_each(finding.evidence)[:MOST_EVIDENCE]
    add_doubt(findings, case)
    number_namesakes(findings)
    compared = list(with_differences(_worst_first(findings, verdicts, case), case))
    return list(with_hint(compared, case))


def _once_each(evidence: list[Record]) -> list[Record]:
    """Each job has its own copy of an analysis or an event that it shares with others."""
    first: dict[Hashable, Record] = {}
    for record in evidence:
        origin = record.origin
        said = record.text if origin.kind == AD else (int(record.time), record.message)
        first.setdefault((origin.host, origin.kind, record.kind, said) if record.shape else record, record)
    return list(first.values())


def _causes_in_view(case: Case) -> list[Cause]:
    causes = [cause for cause in causes_of_all(case.jobs, case) if case.has_attempt(cause.attempt)]
    if case.scope.since or case.scope.until:
        causes = [cause for cause in causes if case.covers(cause.time)]
    if not case.about_jobs or (case.excerpts and case.puzzling):
        told = {record for cause in causes if cause.kind != "job-failed" for record in cause.evidence}
        causes += unnamed_causes(case, told)
    return causes


def _worst_first(findings: list[Finding], verdicts: set[Finding], case: Case) -> list[Finding]:
    """`verdicts` are those that say why an attempt ended."""
    roots = [kind for rule in rulebook().hosts if rule.rank == Rank.FAULT for kind in rule.kinds]

    def order(finding: Finding) -> tuple[int, int, bool, int, float, str]:
        is_root = finding.kind in roots and finding.severity == ERROR
        root = roots.index(finding.kind) if is_root else len(roots)
        # A job's verdict is what last went wrong; in the pool, what went wrong most comes first.
        size = 0 if case.about_jobs else -finding.count
        if finding.kind == "over-used" and finding.severity == INFO:  # of the notes, only it can end the job
            root -= 1
        return SEVERITIES.index(finding.severity), root, finding not in verdicts, size, -finding.time, finding.summary

    return sorted(findings, key=order)
