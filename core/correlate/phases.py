"""Where an attempt's time went: waiting in the queue, input transfer, running, and output transfer."""

from __future__ import annotations

from bisect import bisect_right
from typing import Literal, NamedTuple

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.job import Attempt, Job
from condortop.core.evidence.span import Role, all_of, first_of
from condortop.parsers.logs.event_details import TransferStep, transfer_step
from condortop.parsers.record import Record
from condortop.parsers.tools.job_ad import date

PhaseName = Literal["queued", "input", "run", "output"]
PHASE_NAMES: tuple[PhaseName, ...] = ("queued", "input", "run", "output")


class Phase(NamedTuple):
    name: PhaseName
    start: float
    end: float | None
    """None while it goes on."""
    witness: Record | None = None
    """What timed a transfer. Without one, the phase is all between the activation and the job's own start or end."""
    is_timed: bool = True
    """False if the clocks may have changed during it."""

    @property
    def seconds(self) -> float | None:
        return self.end - self.start if self.end is not None and self.is_timed else None


class _Moment(NamedTuple):
    time: float
    witness: Record | None = None


def phases_of(job: Job, clocks: Clocks) -> list[list[Phase]]:
    """For each attempt, the phases that are known, in order."""
    entered = _entered_the_queue(job, clocks)
    all_phases = []
    for index, attempt in enumerate(job.attempts):
        phases = phases_on_the_slot(attempt, clocks)
        since = _idle_since(job.attempts[index - 1] if index else None, attempt, entered)
        if since:
            until = phases[0].start if phases else attempt.seen
            is_timed = not _is_in_doubt(attempt, since, until, clocks)
            phases.insert(0, Phase("queued", min(since, until), until, None, is_timed))
        all_phases.append(phases)
    return all_phases


def _is_in_doubt(attempt: Attempt, start: float, end: float, clocks: Clocks) -> bool:
    return attempt.origin is not None and clocks.may_hide_a_change(attempt.origin, start, end)


def _entered_the_queue(job: Job, clocks: Clocks) -> list[float]:
    """When it was submitted and released, in order."""
    times = [clocks.time(record) for record in all_of(job.marks(Role.EVENTS, Role.QUEUE), "submitted", "released")]
    if job.dossier and (submitted := date(job.ad, "QDate")):
        times.append(submitted + clocks.shift(job.dossier.origin, submitted))
    return sorted(times)


def _idle_since(before: Attempt | None, attempt: Attempt, entered: list[float]) -> float | None:
    index = bisect_right(entered, attempt.seen + NOISE)
    latest = entered[index - 1] if index else 0
    if not before:
        earlier_runs = (attempt.ad.number("NumShadowStarts") or 1) > 1
        return None if earlier_runs else latest
    if not before.end:
        return None
    if latest >= before.end:
        return latest
    return None if before.outcome == "held" else before.end


def phases_on_the_slot(attempt: Attempt, clocks: Clocks) -> list[Phase]:
    if attempt.outcome == "refused":
        return []
    moments = _Moments(attempt, clocks)
    input_began, executing = moments.input_began(), moments.executing()
    phases: list[Phase] = []

    def add(name: PhaseName, start: float, end: float | None, witness: Record | None = None) -> None:
        # Two hosts' stamps may disagree by a second, but phases never overlap.
        start = max(start, phases[-1].end or 0) if phases else start
        if end and attempt.end:  # a starter that has lost its shadow runs on, but the attempt is over
            end = min(end, attempt.end)
        if (end or attempt.outcome == "running") and start <= (attempt.end or start):
            is_timed = attempt.clock_change == 0 or not _is_in_doubt(attempt, start, end or start, clocks)
            phases.append(Phase(name, start, max(start, end) if end else None, witness, is_timed))

    if input_began:
        add("input", input_began.time, moments.input_ended() or executing or attempt.end, input_began.witness)
    elif attempt.start and executing and attempt.spawned:
        add("input", attempt.start, executing)
    if not executing:
        return phases
    output_began = moments.output_began()
    exited = moments.of(attempt.reaped) or (output_began and output_began.time)
    add("run", executing, exited or attempt.end)
    if output_began:
        add("output", output_began.time, moments.output_ended() or attempt.end, output_began.witness)
    elif exited and attempt.submit_side and attempt.outcome in ("exited", "signalled", "running"):
        add("output", exited, attempt.end)
    return phases


class _Moments:
    """Each from the event log if it is there, else from the ad, else from the daemons' logs. 0 where unknown."""

    def __init__(self, attempt: Attempt, clocks: Clocks) -> None:
        self._attempt, self._clocks = attempt, clocks
        self._steps: dict[TransferStep | None, Record] = {transfer_step(event): event for event in attempt.events}

    def of(self, record: Record | None) -> float:
        return self._clocks.time(record) if record else 0

    def _in_ad(self, attribute: str) -> float:
        run = self._attempt.ad_run
        stamp = run.date(attribute) if run else 0
        return stamp + self._clocks.shift(run.record.origin, stamp) if run and stamp else 0

    def _began(self, step: TransferStep, attribute: str) -> _Moment | None:
        if event := self._steps.get(step):
            return _Moment(self.of(event), event)
        run, time = self._attempt.ad_run, self._in_ad(attribute)
        return _Moment(time, run.about(attribute)) if run and time else None

    def input_began(self) -> _Moment | None:
        return self._began("input-started", "JobCurrentStartTransferInputDate")

    def input_ended(self) -> float:
        return self.of(self._steps.get("input-finished")) or self._in_ad("JobCurrentFinishTransferInputDate")

    def executing(self) -> float:
        attempt = self._attempt
        logged = self.of(attempt.spawned) or self.of(first_of(attempt.events, "executing"))
        return logged or self._in_ad("JobCurrentStartExecutingDate")

    def output_began(self) -> _Moment | None:
        """A checkpoint is logged as an output transfer too, but the job then runs on."""
        began = self._began("output-started", "JobCurrentStartTransferOutputDate")
        ended, attempt = self.output_ended(), self._attempt
        if began and began.time <= ended and attempt.outcome not in ("exited", "signalled"):
            return began if attempt.end and attempt.end - ended <= NOISE else None
        return began

    def output_ended(self) -> float:
        started, finished = self._steps.get("output-started"), self._steps.get("output-finished")
        if started:
            return self.of(finished) if finished and finished.position > started.position else 0
        return self._in_ad("JobCurrentFinishTransferOutputDate")
