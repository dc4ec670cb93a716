"""The histories of single runs: the access point's epochs, and each startd's own."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import partial

from condortop.core.correlate.job import Attempt, Job
from condortop.core.fetch.queries.runner import FEW_JOBS, Errands
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.address import short
from condortop.parsers.record import Record
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import ESSENTIAL, date

_MOST_JOBS = 200
_MOST_EPOCHS = 2000
_MOST_STARTDS = 8
_MOST_SCANNED = 5000
_SECONDS = 6
_SLACK = 300
"""Seconds by which a node's clock may be behind."""
_PROJECTION = ("-long", "-attributes", ",".join(ESSENTIAL))
_NO_EPOCHS = "No Job Run Instance recordings"
_PLAIN = re.compile(r"\w[\w.@#-]*", re.A)


def ask_for_epochs(errands: Errands, peer: ProbeClient, schedd: str, jobs: list[Job]) -> None:
    """The job's own ad tells its last run, so among many jobs only those that ran more than once need epochs."""
    least = 1 if len(jobs) <= FEW_JOBS else 2
    wanted = [job for job in jobs if _runs_over(job) >= least][:_MOST_JOBS]
    wanted = [job for job in wanted if errands.is_new(("epochs", job.label), _runs_over(job))]
    if not wanted or ("epochs", schedd) in errands.notes:
        return
    submitted = min(date(job.ad, "QDate") for job in wanted)
    most = min(sum(map(_runs_over, wanted)), _MOST_EPOCHS)
    argv = ["condor_history", *peer.host.schedd_options(schedd), "-epochs", *(job.id for job in wanted), *_PROJECTION]
    argv += ["-match", str(most), "-scanlimit", str(10 * _MOST_SCANNED), "-since", f"EpochWriteDate < {submitted}"]
    global_ids = {job.ad.text("GlobalJobId") for job in wanted} if submitted else None

    def answered(output: str, error: str) -> None:
        errands.take_ads(peer.host.name, output, "condor_history -epochs", partial(_is_one_of, global_ids))
        if error and any(_runs_over(job) > 1 for job in wanted):
            why = "JOB_EPOCH_HISTORY is not set there" if _NO_EPOCHS in error else error.rstrip(".")
            errands.notes["epochs", schedd] = f"{schedd} gave no ads of earlier attempts: {why}."

    errands.run(peer, argv, _SECONDS, answered)


def _runs_over(job: Job) -> int:
    """Without the job's ad, as when the schedd is down, the epochs are the one way to learn of its files."""
    started = job.ad.number("NumShadowStarts")
    if started is None or not (job.dossier and job.dossier.job_ad):
        return sum(attempt.outcome != "running" for attempt in job.attempts)
    return started - 1 if job.state == "running" else started


def _is_one_of(global_ids: set[str] | None, record: Record) -> bool:
    return global_ids is None or Ad(record.given or {}).text("GlobalJobId") in global_ids


def ask_startds(errands: Errands, peer: ProbeClient, jobs: list[Job]) -> None:
    """Any user may ask a startd for its history, over the network. Each is asked once for all its runs."""
    by_startd: dict[str, list[tuple[Job, Attempt]]] = defaultdict(list)
    for job in jobs:
        for attempt in reversed(job.attempts):
            if _may_add_to(attempt, few=len(jobs) <= FEW_JOBS) and _PLAIN.fullmatch(job.ad.text("GlobalJobId")):
                by_startd[startd_of(attempt)].append((job, attempt))
    startds = [name for name in by_startd if _PLAIN.fullmatch(name)]
    for startd in startds[:_MOST_STARTDS]:
        runs = by_startd[startd][:_MOST_JOBS]
        if errands.is_new(("startd", startd), max(run.end or 0 for _, run in runs)):
            _ask_startd(errands, peer, startd, runs)


def _may_add_to(attempt: Attempt, few: bool) -> bool:
    if not attempt.end or not attempt.slot or attempt.outcome == "refused":
        return False
    if few:
        return not (attempt.untroubled and attempt.startd)
    return not attempt.startd and attempt.outcome in ("lost", "evicted", "shadow_exception")


def startd_of(attempt: Attempt) -> str:
    """Its name in the collector. The attempt's `host` may be only what the user calls it."""
    slots = [attempt.ad_run.slot] if attempt.ad_run else []
    slots += [record.get("slot") for record in attempt.shadow + attempt.events + attempt.sched]
    return next((slot.partition("@")[2] for slot in slots if "@" in slot), "")


def _ask_startd(errands: Errands, peer: ProbeClient, startd: str, runs: list[tuple[Job, Attempt]]) -> None:
    global_ids = dict.fromkeys(job.ad.text("GlobalJobId") for job, _ in runs)
    constraint = " || ".join(f'GlobalJobId == "{global_id}"' for global_id in global_ids)
    began = int(min(attempt.seen for _, attempt in runs)) - _SLACK
    argv = ["condor_history", "-startd", "-name", startd, "-constraint", constraint, *_PROJECTION]
    argv += ["-since", f"CompletionDate < {began}", "-match", str(_MOST_EPOCHS), "-scanlimit", str(_MOST_SCANNED)]
    troubled = any(not attempt.untroubled and not attempt.startd for _, attempt in runs)

    def answered(output: str, error: str) -> None:
        name = short(startd.rpartition("@")[2])
        errands.take_ads(peer.host.name, output, f"condor_history -startd -name {startd}")
        errands.notes.pop(("startd", startd), None)
        if error and troubled:
            errands.notes["startd", startd] = f"The startd on {name} gave no history: {error.rstrip('.')}."

    errands.run(peer, argv, _SECONDS, answered)
