"""One pasted text to the files that a host would have had."""

from __future__ import annotations

from dataclasses import dataclass

from condortop.core.evidence.kinds import log_by_file_name
from condortop.core.host import SavedAnalysis
from condortop.parsers.paste.jobs import PastedJobs, find_jobs
from condortop.parsers.paste.logs import UNKNOWN_LOG, extract
from condortop.parsers.record import AD, NOTES
from condortop.parsers.stamps import StampReader

_OF_NO_JOB = "has a part of an analysis that names no job; paste all that `condor_q -better-analyze` printed"


@dataclass
class Paste:
    files: dict[str, str]
    """Their text, by name."""
    analyses: list[SavedAnalysis]
    problem: str
    """Why a part of it was left out."""


def read_paste(text: str, stamps: StampReader, log: str | None) -> Paste:
    """`log` says which log all its lines are from, where that is known."""
    files = extract(text, stamps, log)
    jobs = find_jobs(text, "".join(files.values()), stamps)
    if jobs.ads:
        files[AD] = "\n".join(jobs.ads) + "\n"
    if jobs.notes:
        files[NOTES] = "\n\n".join([files.get(NOTES, ""), *jobs.notes]).lstrip() + "\n"
    analyses = [SavedAnalysis(jobs=[job], text=analysis, largest={}) for job, analysis in jobs.analyses.items()]
    return Paste(files, analyses, _problem_of(jobs))


def _problem_of(jobs: PastedJobs) -> str:
    if jobs.refusals is None:
        return _OF_NO_JOB if jobs.has_analysis_of_no_job else ""
    unmet = f", whose condition `{jobs.refusals[0]}` no job meets" if jobs.refusals else ""
    return f"has the analysis of a slot{unmet}; only a job's is read, which `condor_q` prints without `-reverse`"


def kind_of_part(name: str) -> str:
    """Of one of a paste's files."""
    return AD if name == AD else log_by_file_name(name) or UNKNOWN_LOG
