"""One job out of the several that a chain holds: the attempts of the copies that really ran, and the lines of all."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

from condortop.core.correlate.hops.pilots import Pilot
from condortop.core.correlate.job import Attempt, Hop, Job, JobState
from condortop.core.evidence.span import all_of
from condortop.parsers.codes import SPOOLING
from condortop.parsers.record import ERROR_FILE
from condortop.parsers.tools.job_ad import status_of

_SETTLED = ("completed", "removed", "held")


def with_pilots(job: Job, pilots: Mapping[Attempt, Pilot | None]) -> Job:
    """A copy, with attempts of its own that may be changed."""
    attempts = []
    for each in job.attempts:
        run, originals = pilots.get(each) or (None, ())
        attempts.append(replace(each, pilot=run, pilots_originals=originals))
    return replace(job, attempts=attempts)


def drop_echoes(hops: list[Hop]) -> None:
    """A job that was handed on repeats its copy's runs, late and with no slot. That counts where nothing else tells."""
    for hop in reversed(hops):
        real = sorted((run for later in hop.later(hops) for run in later.job.attempts), key=lambda run: run.seen)
        if not real:
            continue
        echoes = [run for run in hop.job.attempts if _is_echo(run) and not (run.end and run.end < real[0].seen)]
        hop.job.attempts = [run for run in hop.job.attempts if run not in echoes]
        if echoes:
            _complete(real[-1], echoes[-1])


def _is_echo(attempt: Attempt) -> bool:
    return not (attempt.slot or attempt.sched or attempt.shadow or attempt.startd or attempt.starter)


def _complete(last: Attempt, echo: Attempt) -> None:
    """The exit status and the error file come back to the first job, and the far end's logs may lack them."""
    if echo.outcome not in ("exited", "signalled") or last.outcome not in ("exited", "signalled"):
        return
    if last.exit_code is None and last.signal is None:
        last.outcome, last.exit_code, last.signal = echo.outcome, echo.exit_code, echo.signal
        last.events = [*last.events, *all_of(echo.events, "terminated")]
    if echo.of(ERROR_FILE) and not last.of(ERROR_FILE):
        last.put(ERROR_FILE, echo.of(ERROR_FILE))


def whole(asked: Hop, hops: list[Hop]) -> Job:
    """The chain's story, under one of its ids."""
    jobs = [hop.job for hop in hops if hop.known]
    return replace(
        asked.job,
        attempts=sorted((run for job in jobs for run in job.attempts), key=lambda run: run.seen),
        spans=[span for job in jobs for span in job.spans],
        state=_state(asked, hops),
        owner=asked.job.owner or next((job.owner for job in jobs if job.owner), ""),
        first=min((job.first for job in jobs if job.first), default=0),
        last=max(job.last for job in jobs),
        error_file=asked.job.error_file or next((job.error_file for job in jobs if job.error_file), None),
        hops=hops,
    )


def _state(hop: Hop, hops: list[Hop]) -> JobState:
    """Its own queue has the last word on a hold or an end. Until then it stands as its latest copy does."""
    job, copies = hop.job, [later for later in hops if later.before is hop]
    if job.state == "removed" and job.ad.number("CompletionDate"):
        return "completed"  # it lingered in the queue for the router or the gridmanager, and was removed meanwhile
    if job.state in _SETTLED or not copies:
        return job.state
    there = _state(copies[-1], hops)
    if there in ("unknown", "removed") or copies[-1].job.ad.number("HoldReasonCode") == SPOOLING:
        return job.state
    still_queued = there == "completed" and job.dossier and job.dossier.job_ad and status_of(job.ad)
    return job.state if still_queued else there
