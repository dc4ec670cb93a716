"""What a bundle keeps of the witnesses that are no logs, and taking it up again."""

from __future__ import annotations

import re

from condortop.core.correlate.job import Job
from condortop.core.diagnose.finding import Finding
from condortop.core.evidence.ads import Dossier
from condortop.core.evidence.error_file import error_file_of, error_line_of, job_file_in
from condortop.core.fetch.queries.intake import Intake
from condortop.core.host import Host, SavedAnalysis, SavedErrorFile
from condortop.core.snapshot import Snapshot
from condortop.parsers.logs.error_line import ErrorLine
from condortop.parsers.record import AD
from condortop.parsers.tools.analysis import parse_analyses
from condortop.parsers.tools.classad import parse_ads

_UNQUOTED = re.compile(r"-?[0-9.]+|undefined|true|false")
_EXPRESSIONS = ("Requirements", "MemoryUsage", "RequestCpus", "RequestMemory", "RequestDisk")


def error_files_to_save(host: Host, snapshot: Snapshot) -> list[SavedErrorFile]:
    explained = {label for finding in snapshot.findings if _quotes_an_error_file(finding) for label in finding.jobs}
    saved: list[SavedErrorFile] = []
    for label, job in ((whole.label, part) for whole in snapshot.jobs for part in whole.parts):
        file, told_by = job.error_file, job.dossier or next(iter(job.spans), None)
        if not file or not told_by or told_by.origin.host != host.name or (file.mark and label not in explained):
            continue
        error_line = error_line_of(file.mark) if file.mark else ErrorLine("", is_error=False)
        saved.append(
            SavedErrorFile(
                job=job.id,
                path=file.path,
                problem=file.problem,
                line=error_line.line,
                is_error=error_line.is_error,
                is_fatal=error_line.is_fatal,
                in_output=error_line.in_output,
                written=file.mark.time if file.mark else 0,
            )
        )
    return saved


def _quotes_an_error_file(finding: Finding) -> bool:
    """A finding about many jobs has the evidence of only some, though it stands for the line of each."""
    return any(record.is_a("error-line") for record in finding.evidence)


def analyses_to_save(host: Host, snapshot: Snapshot) -> list[SavedAnalysis]:
    saved: dict[str, SavedAnalysis] = {}
    for job in _jobs_of(host, snapshot.jobs):
        if job.dossier and (analysis := job.dossier.analysis):
            new = SavedAnalysis(jobs=[], text=analysis.text, largest=analysis.largest)
            saved.setdefault(analysis.job, new)["jobs"].append(job.id)
    return list(saved.values())


def _jobs_of(host: Host, jobs: list[Job]) -> list[Job]:
    parts = (part for job in jobs for part in job.parts)
    return [job for job in parts if job.dossier and job.dossier.origin.host == host.name]


def restore_dossiers(intake: Intake, host: Host) -> None:
    """Put the saved error lines and analyses back with their jobs' ads."""

    def dossiers(job_id: str) -> list[Dossier]:
        spans = intake.model.spans.get(job_id, ())
        return [span for span in spans if isinstance(span, Dossier) and span.origin.host == host.name]

    for file in host.facts.get("error_files", ()):
        for dossier in dossiers(file["job"]):
            dossier.error_file = error_file_of(job_file_in(file), host.name, file["job"], file["written"])
            intake.amended(dossier)
    for saved in host.facts.get("analyses", ()):
        analysis = next(iter(parse_analyses(saved["text"], saved["largest"]).values()), None)
        for dossier in [dossier for job_id in saved["jobs"] for dossier in dossiers(job_id)]:
            dossier.analysis = analysis
            intake.amended(dossier)


def restore_answers(intake: Intake, host: Host) -> list[str]:
    """The labels of the jobs that were asked about. A bundle of format 1 has their ads nowhere else."""
    labels = []
    for answer in host.facts.get("answers", ()):
        label, ad = answer.get("job"), answer.get("ad")
        job_id = re.search(r"#([0-9]{1,12})\.([0-9]{1,9})$", str(label))
        if not job_id or not isinstance(ad, dict):
            continue
        labels.append(str(label))
        if not host.logs_of(AD):
            lines = [f"{name} = {_as_printed(name, str(value))}" for name, value in ad.items()]
            lines += [f"ClusterId = {job_id[1]}", f"ProcId = {job_id[2]}"]
            # Its ads have no date, so the job is taken to have stood so since its last line.
            last_lines = [job.last for job in intake.model.jobs_with_id(job_id[0][1:])]
            lines.append(f"EnteredCurrentStatus = {max(last_lines, default=host.facts.get('now', 0)):.0f}")
            intake.take_ads(host.name, parse_ads("\n".join(lines)), str(answer.get("source")))
            intake.model.refresh()
            analysis = SavedAnalysis(jobs=[job_id[0][1:]], text=str(answer.get("analysis")), largest={})
            host.facts["analyses"] = [analysis, *host.facts.get("analyses", ())]
    return labels


def _as_printed(name: str, value: str) -> str:
    if name in _EXPRESSIONS or _UNQUOTED.fullmatch(value):
        return value
    return '"' + value.replace('"', '\\"') + '"'
