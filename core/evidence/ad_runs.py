"""What one ad says of a run and of where the job stands, as records that the rules can read.

An ad keeps much from earlier runs: a clean rerun still has the last one's ExitSignal and LastVacateTime. So a value
counts only if a date or a flag shows that it is this run's.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from condortop.parsers.record import Record
from condortop.parsers.shapes.shape import Shape
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import date, status_of

_EXECUTING = Shape("executing", "", "the job began to run")
_TERMINATED = Shape("terminated", "", "the job ended")
_TRANSFER = Shape("transfer", "", "a transfer began")
_EVICTED = Shape("evicted", "", "the job was evicted")
_HOLD = Shape("hold", "", "the job was held", "error")
_ABORTED = Shape("aborted", "", "the job was removed")
_RECONNECT_FAILED = Shape("reconnect-failed", "", "the shadow could not reconnect", "error")
_SHADOW_EXCEPTION = Shape("shadow-exception", "", "the shadow failed", "error")
_STARTER_EXIT = Shape("starter-exit", "", "the starter ended badly", "error")

_FIRST_VACATE_CODE = 1000
_BY_VACATE_CODE = {1002: _SHADOW_EXCEPTION, 1008: _RECONNECT_FAILED}
_DRAINING = 1014
_SIGTERM = 15


@dataclass(eq=False, slots=True)
class AdRun:
    """One attempt, as one ad tells it. Times are on the access point's clock."""

    record: Record
    began: float
    """When its shadow did."""
    ended: float | None
    """None while it runs."""
    slot: str
    marks: list[Record] = field(default_factory=list)

    @property
    def ad(self) -> Ad:
        return Ad(self.record.given or {})

    def date(self, name: str) -> int:
        """0 unless it lies in this run."""
        seconds = date(self.ad, name)
        return seconds if seconds >= self.began else 0

    def outline(self) -> Record:
        """One line for a run of which a startd's history has nothing bad to say."""
        shape = Shape("startd-ad", "", "its starter ended normally")
        return _mark(self.record, shape, self.record.time, self.ad.lines("StarterExitStatus", "JobPid"), {})

    def about(self, name: str) -> Record:
        """The evidence for one of its dates."""
        return _mark(self.record, _TRANSFER, self.date(name), self.ad.lines(name), {})


def run_in(record: Record) -> AdRun | None:
    """None if the job has not run."""
    ad = Ad(record.given or {})
    began = date(ad, "JobCurrentStartDate")
    if not began:
        return None
    run = AdRun(record, began, record.time or began, ad.text("RemoteHost"))
    if record.kind == "startd-ad":
        run.marks = _as_the_startd_saw_it(run)
        return run
    if record.kind == "job-ad":
        run.slot = run.slot or ad.text("LastRemoteHost")
        run.ended = _end_of_last_run(run)
    elif not record.time:
        run.ended = max(run.date("LastVacateTime"), run.date("JobCurrentStartTransferOutputDate"), began)
    if executing := run.date("JobCurrentStartExecutingDate"):
        slot = "RemoteHost" if ad.text("RemoteHost") else "LastRemoteHost"
        run.marks.append(_quoted(record, _EXECUTING, executing, slot=slot))
    if run.ended:
        run.marks += _ending(run, run.ended)
    return run


def standing_in(record: Record) -> list[Record]:
    """Why the job is held or was removed. It may have been idle then."""
    status = status_of(Ad(record.given or {}))
    if status == "held":
        return [_hold(record, record.time, "HoldReason")]
    if status == "removed":
        return [_quoted(record, _ABORTED, record.time, reason="RemoveReason")]
    return []


def last_hold_in(record: Record, time: float) -> Record | None:
    """The reason for a hold that is over. The ad does not say when that was."""
    return _hold(record, time, "LastHoldReason") if Ad(record.given or {}).text("LastHoldReason") else None


def _end_of_last_run(run: AdRun) -> float | None:
    status, lasted = status_of(run.ad), run.ad.number("LastRemoteWallClockTime")
    if status == "running":
        return None
    if ended := run.date("CompletionDate") or _vacated(run):
        return ended
    return run.ended if lasted is None else min(run.began + max(lasted, 0), run.record.time)


def _vacated(run: AdRun) -> int:
    """A rerun can begin in the very second in which the run before was vacated."""
    seconds = run.date("LastVacateTime")
    return seconds if seconds > run.began else 0


def _ending(run: AdRun, ended: float) -> list[Record]:
    ad, record = run.ad, run.record
    completed = status_of(ad) == "completed"
    interruption = None if completed else _interruption(run, ended)
    marks = []
    # A job that was told to stop dies of that signal. One that went on to send its output had ended by itself.
    sent_output = 0 < run.date("JobCurrentStartExecutingDate") <= run.date("JobCurrentStartTransferOutputDate")
    was_stopped = ad.flag("ExitBySignal") and ad.number("ExitSignal") == _SIGTERM
    undisturbed = record.kind == "epoch-ad" and not interruption and run.date("JobCurrentStartExecutingDate")
    if completed or undisturbed or (sent_output and not was_stopped):
        if ad.flag("ExitBySignal") and ad.number("ExitSignal") is not None:
            marks.append(_quoted(record, _TERMINATED, ended, signal="ExitSignal"))
        elif ad.number("ExitCode") is not None:
            marks.append(_quoted(record, _TERMINATED, ended, code="ExitCode"))
    return [*marks, interruption] if interruption else marks


def _interruption(run: AdRun, ended: float) -> Record | None:
    ad, record = run.ad, run.record
    if record.kind == "epoch-ad" and ad.text("HoldReason"):
        return _hold(record, ended, "HoldReason")
    if record.kind == "epoch-ad" and ad.text("RemoveReason"):
        return _quoted(record, _ABORTED, ended, reason="RemoveReason")
    code = ad.number("VacateReasonCode")
    if code and code < _FIRST_VACATE_CODE:
        # The schedd turns these into holds. While that lasts, the ad has it as its HoldReason.
        return None if status_of(ad) == "held" else _hold(record, ended, "VacateReason")
    if code is not None or ad.text("VacateReason") or _vacated(run):
        return _vacate(record, ended)
    return None


def _as_the_startd_saw_it(run: AdRun) -> list[Record]:
    ad, record = run.ad, run.record
    marks = []
    if wait_status := ad.number("StarterExitStatus"):
        signal = wait_status & 0x7F
        result = {"signal": str(signal)} if signal else {"code": str(wait_status >> 8)}
        marks.append(_mark(record, _STARTER_EXIT, record.time, ad.lines("StarterExitStatus"), result))
    if (ad.number("VacateReasonCode") or 0) >= _FIRST_VACATE_CODE:
        marks.append(_vacate(record, record.time))
    elif ad.flag("BadputCausedByDraining"):
        text = ad.lines("BadputCausedByDraining")
        marks.append(_mark(record, _EVICTED, record.time, text, {"hold": str(_DRAINING)}))
    return marks


def _hold(record: Record, time: float, reason: str) -> Record:
    return _quoted(record, _HOLD, time, reason=reason, hold=f"{reason}Code", subcode=f"{reason}SubCode")


def _vacate(record: Record, time: float) -> Record:
    shape = _BY_VACATE_CODE.get(Ad(record.given or {}).number("VacateReasonCode") or 0, _EVICTED)
    return _quoted(record, shape, time, reason="VacateReason", hold="VacateReasonCode", subcode="VacateReasonSubCode")


def _quoted(record: Record, shape: Shape, time: float, **attributes: str) -> Record:
    """A record of some of an ad's attributes, each given under the name of the field that it fills."""
    ad = Ad(record.given or {})
    fields = {}
    for name, attribute in attributes.items():
        if name in ("reason", "slot"):
            fields[name] = ad.text(attribute)
        elif (number := ad.number(attribute)) is not None:
            fields[name] = str(number)
    return _mark(record, shape, time, ad.lines(*attributes.values()) or ad.lines("JobStatus", "LastVacateTime"), fields)


def _mark(record: Record, shape: Shape, time: float, text: str, fields: dict[str, str]) -> Record:
    source = record.shape.example if record.shape else ""
    message = f"{source}: {shape.example}; {'; '.join(text.splitlines())}"
    return replace(record, time=time, rest=text, shape=shape, given={**fields, "message": message})
