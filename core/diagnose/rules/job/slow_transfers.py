"""Runs that held their slot mostly to move files."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Attempt, Job
from condortop.core.correlate.phases import Phase, phases_on_the_slot
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, proof
from condortop.core.diagnose.finding import INFO, WARNING
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.sentence import IS, ITS, JOB, WAS, WHERE, ByCount
from condortop.core.wording import clock, lasted, size

declare_kind(
    "slow-transfer",
    Topic.RUNNING,
    "A transfer took 10 s or more and over half of an attempt, or has gone on for 10 minutes",
    "The attempt's times",
    owner_can_fix=False,
)


_LEAST_SECONDS = 10
_STILL_GOING = 600
"""Seconds after which a transfer that has not ended is worth a warning."""
_ADVICE = {
    "input": "Send fewer or smaller files in `transfer_input_files`, fetch them from a nearer server or cache, or "
    "give each job more work for the same input.",
    "output": "Name only the files that you need in `transfer_output_files`, or pack many small files into one.",
}


@job_rule("slow-transfer")
def slow_transfer(job: Job, case: Case) -> Iterator[Cause]:
    for attempt in job.attempts:
        if not attempt.start or not (attempt.events or attempt.ad_run):
            continue
        on_the_slot = (attempt.end or case.now) - attempt.start
        if on_the_slot < _LEAST_SECONDS:
            continue
        phases = phases_on_the_slot(attempt, case.model.clocks)
        for phase in phases:
            seconds = (phase.end or case.now) - phase.start
            if phase.witness and seconds >= _LEAST_SECONDS and seconds > on_the_slot / 2:
                if _was_removed_in(phase, attempt, job):
                    cause: Cause | None = _given_up(phase, seconds)
                else:
                    cause = _ended(attempt, phase, phases) if phase.end else _going_on(phase, seconds)
                if cause:
                    cause.attempt = attempt
                    yield cause


def _was_removed_in(phase: Phase, attempt: Attempt, job: Job) -> bool:
    return job.state == "removed" and attempt.outcome in ("removed", "running") and phase.end == attempt.end


def _given_up(phase: Phase, seconds: float) -> Cause:
    head = f"The {phase.name} transfer of " + JOB + WHERE + " had not ended when " + ByCount("it", "they") + " "
    advice = (
        f"Before you submit again, check that every file system and server of the {phase.name} files answers. "
        f"If they do, the transfer was only slow. {_ADVICE[phase.name]}"
    )
    return Cause(
        "slow-transfer",
        head + WAS + " removed",
        advice,
        proof(phase.witness),
        f"it had gone on for {lasted(seconds)}",
        WARNING if seconds >= _STILL_GOING else INFO,
        gist=WAS + f" removed in {phase.name} transfer",
        signature="",
    )


def _ended(attempt: Attempt, phase: Phase, phases: list[Phase]) -> Cause:
    detail = f"{lasted(phase.seconds or 0)} of {lasted(max(attempt.seconds or 0, phase.seconds or 0))}"
    moved = attempt.ad.number("BytesRecvd" if phase.name == "input" else "BytesSent")
    if moved and moved >= 1 << 20 and attempt.ad.number("NumShadowStarts") == 1:  # the count covers all attempts
        detail += f", for {size(moved)}"
    for run in phases:
        if run.name == "run" and run.seconds is not None:
            detail += f"; the program itself ran for {lasted(run.seconds)}"
    head = JOB + " spent most of " + ITS + " time" + WHERE + f" in {phase.name} transfer"
    gist = WAS + f" slowed by {phase.name} transfer"
    advice, evidence = _ADVICE[phase.name], proof(phase.witness)
    return Cause("slow-transfer", head, advice, evidence, detail, INFO, aside=True, gist=gist, signature="")


def _going_on(phase: Phase, seconds: float) -> Cause | None:
    if seconds < _STILL_GOING:
        return None
    head = f"The {phase.name} transfer of " + JOB + WHERE + " has not ended"
    detail = f"it began at {clock(phase.start, date=True)}"
    gist = IS + f" still in {phase.name} transfer"
    return Cause("slow-transfer", head, _ADVICE[phase.name], proof(phase.witness), detail, WARNING, gist=gist)
