"""The histories of single runs: the access point's epochs, and each startd's own."""

from __future__ import annotations

import re
from collections import defaultdict
from dataclasses import replace
from functools import cache, partial

from condortop.core.correlate.job import Attempt, Job
from condortop.core.fetch.queries.intake import FEW_JOBS, Intake
from condortop.core.queries.history import EPOCHS, STARTD_HISTORY
from condortop.core.queries.reply import Reply, whatever_came
from condortop.core.sources.runner import Runner
from condortop.parsers.address import host_in, is_plain_name, short
from condortop.parsers.record import Record
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import date

_MOST_JOBS = 200
_MOST_STARTDS = 8
_SLACK = 300
"""Seconds by which a node's clock may be behind."""
_GLOBAL_JOB_ID = re.compile(r"\w[\w.@#-]*", re.A)


class Histories:
    def __init__(self, runner: Runner, intake: Intake) -> None:
        self._runner, self._intake = runner, intake
        self._global_ids: dict[tuple[str, str], str] = {}
        """By schedd and id. Empty for a job without an ad."""
        self._taker_of_epochs = cache(lambda schedd: partial(self._take_epochs, schedd))

    def ask_for_epochs(self, schedd: str, jobs: list[Job]) -> None:
        """The job's own ad tells its last run, so among many jobs only those that ran more than once need epochs."""
        least = 1 if len(jobs) <= FEW_JOBS else 2
        for job in [job for job in jobs if _runs_over(job) >= least][:_MOST_JOBS]:
            runs, submitted = _runs_over(job), int(date(job.ad, "QDate"))
            self._global_ids[schedd, job.id] = job.ad.text("GlobalJobId") if submitted else ""
            arguments = job.id, str(runs), str(submitted)
            question = EPOCHS.of(*arguments, host=schedd, subject=job.id, version=runs, listed=runs > 1)
            self._runner.ask(question, self._taker_of_epochs(schedd))

    def _take_epochs(self, schedd: str, reply: Reply[list[Ad]]) -> None:
        def is_wanted(record: Record) -> bool:
            return self._global_ids.get((schedd, record.job or "")) in ("", Ad(record.given or {}).text("GlobalJobId"))

        self._intake.take_ads(schedd, whatever_came(reply, []), "condor_history -epochs", is_wanted)

    def ask_startds(self, via: str, jobs: list[Job]) -> None:
        """Any user may ask a startd for its history, over the network. Each is asked once for all its runs."""
        by_startd: dict[str, list[tuple[Job, Attempt]]] = defaultdict(list)
        for job in jobs:
            for attempt in reversed(job.attempts):
                if _may_add_to(attempt, few=len(jobs) <= FEW_JOBS) and _GLOBAL_JOB_ID.fullmatch(
                    job.ad.text("GlobalJobId")
                ):
                    by_startd[startd_of(attempt)].append((job, attempt))
        for startd in [name for name in by_startd if is_plain_name(name)][:_MOST_STARTDS]:
            self._ask_startd(via, startd, by_startd[startd][:_MOST_JOBS])

    def _ask_startd(self, via: str, startd: str, runs: list[tuple[Job, Attempt]]) -> None:
        def take(reply: Reply[list[Ad]]) -> None:
            self._intake.take_ads(via, whatever_came(reply, []), f"condor_history -startd -name {startd}")

        global_ids = dict.fromkeys(job.ad.text("GlobalJobId") for job, _ in runs)
        constraint = " || ".join(f'GlobalJobId == "{global_id}"' for global_id in global_ids)
        began = int(min(attempt.seen for _, attempt in runs)) - _SLACK
        question = STARTD_HISTORY.of(
            *("-name", startd, "-constraint", constraint, "-since", f"CompletionDate < {began}"),
            host=via,
            subject=startd,
            version=max(attempt.end or 0 for _, attempt in runs),
            listed=any(not attempt.untroubled and not attempt.startd for _, attempt in runs),
        )
        self._runner.ask(replace(question, about=short(host_in(startd))), take)


def _runs_over(job: Job) -> int:
    """Without the job's ad, as when the schedd is down, the epochs are the one way to learn of its files."""
    started = job.ad.number("NumShadowStarts")
    if started is None or not (job.dossier and job.dossier.job_ad):
        return sum(attempt.outcome != "running" for attempt in job.attempts)
    return started - 1 if job.state == "running" else started


def _may_add_to(attempt: Attempt, few: bool) -> bool:
    if not attempt.end or not attempt.slot or attempt.outcome == "refused" or attempt.in_pilot:
        return False
    if few:
        return not (attempt.untroubled and attempt.startd)
    return not attempt.startd and attempt.outcome in ("lost", "evicted", "shadow_exception")


def startd_of(attempt: Attempt) -> str:
    """Its name in the collector. The attempt's `host` may be only what the user calls it."""
    slots = [attempt.ad_run.slot] if attempt.ad_run else []
    slots += [record.get("slot") for record in attempt.shadow + attempt.events + attempt.sched]
    return next((slot.partition("@")[2] for slot in slots if "@" in slot), "")
