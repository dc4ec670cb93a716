"""Jobs that ran, and whose output is not where their owner looks for it."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, quote
from condortop.core.diagnose.command import JOB_IDS, Command
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule, job_rule
from condortop.core.diagnose.sentence import HAS, ITS, JOB
from condortop.core.evidence.span import all_of
from condortop.parsers.tools.job_ad import date, status_of

_SPOOLED = declare_kind(
    "output-in-spool",
    Topic.ENDING,
    "A job that was submitted with `-spool` or `-remote` has ended, and nobody has fetched its output",
    "`StageInFinish` without `StageOutFinish`, in the queue",
    owner_can_fix=True,
)
_SHARED = declare_kind(
    "output-shared",
    Topic.MANY_JOBS,
    "Jobs of one cluster have the same `output` file, and so overwrite each other's",
    "`Iwd` and `Out` in their ads",
    owner_can_fix=True,
)
_LEFT = declare_kind(
    "output-left-behind",
    Topic.ENDING,
    "A job succeeded, and a folder in its sandbox was not sent back",
    "`Skipping dir`, with `STARTER_DEBUG = D_FULLDEBUG`",
    owner_can_fix=True,
)
_HTCONDORS_FOLDERS = ("tmp", "var")
"""MOUNT_UNDER_SCRATCH makes them."""


@job_rule(_LEFT)
def folder_left_behind(job: Job, case: Case) -> Iterator[Cause]:
    """Only for a job that was opened alone. The ads of many are read without the names of their input."""
    last = job.attempts[-1] if job.attempts and case.about_jobs and len(case.jobs) == 1 else None
    said = all_of(last.starter, "dir-skipped") if last and last.starter and last.succeeded else []
    if not said:
        return
    inputs = {part for path in job.ad.text("TransferInput").split(",") for part in path.strip().split("/")}
    skipped = {record.get("name"): record for record in said}
    names = sorted(name for name in skipped.keys() - {*inputs, *_HTCONDORS_FOLDERS} if not name.startswith("."))
    if names:
        yield Cause(
            _LEFT,
            JOB + " succeeded, but HTCondor did not send back the folders in " + ITS + " sandbox",
            "By default only files at the top of the sandbox come back. If a folder holds output, name it in "
            "`transfer_output_files`, with all other output, and run the job again.",
            [skipped[name] for name in names],
            listed(f"`{quote(name)}`" for name in names),
            INFO,
            attempt=last,
            gist="left a folder behind",
        )


@job_rule(_SPOOLED)
def left_in_the_spool(job: Job, case: Case) -> Iterator[Cause]:
    ad, record = job.ad, job.dossier.job_ad if job.dossier else None
    if not record or not date(ad, "StageInFinish") or date(ad, "StageOutFinish"):
        return
    if record.file != "condor_q" or status_of(ad) != "completed":
        return
    if ad.text("SubmitterGlobalJobId") or ad.text("RoutedFromJobId"):
        return  # the gridmanager or the job router fetches it
    yield Cause(
        _SPOOLED,
        JOB + " ended, and " + ITS + " output waits in the schedd's spool",
        "That is so after `condor_submit -spool` or `-remote`. As the owner, run "
        + Command("condor_transfer_data", JOB_IDS)
        + " to fetch it. By default it is deleted after 10 days.",
        [replace(record, rest=ad.lines("Iwd", "StageInFinish"), given=None)],
        severity=INFO,
        gist=HAS + " output to fetch",
    )


@host_rule(_SHARED)
def one_output_file(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    by_file: dict[tuple[str, str, str], list[Job]] = defaultdict(list)
    for job in case.jobs if case.about_jobs else ():
        name = job.ad.text("Out")
        # `$$(...)` is filled in at the match, and the nodes of a parallel job fill in `#pArAlLeLnOdE#`.
        if job.attempts and name not in ("", "/dev/null", "NUL") and "$$(" not in name and "#" not in name:
            by_file[job.schedd, job.cluster, posixpath.join(job.ad.text("Iwd"), name)].append(job)
    for (schedd, cluster, path), jobs in by_file.items():
        if len(jobs) > 1:
            yield Finding(
                _SHARED,
                INFO,
                f"{len(jobs):,} jobs of cluster {cluster} have the same `output` file, so each overwrites what the "
                f"others printed: {quote(path)}.",
                "To keep all of it, put `$(Process)` in the names of `output` and `error`, and submit them again.",
                count=len(jobs),
                time=max(job.last for job in jobs),
                about=(schedd, cluster, path),
            )
