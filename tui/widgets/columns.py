"""How jobs, runs and slots read in a table."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from condortop.core.diagnose.finding import ERROR, WARNING, Finding
from condortop.core.summary.tally import standing
from condortop.core.wording import clock, lasted, result
from condortop.parsers.address import user_in
from condortop.parsers.codes import signal_name
from condortop.tui.text import Piece, Row, width_of
from condortop.tui.widgets.table import Column, Item, Table

if TYPE_CHECKING:
    from condortop.core.correlate.job import Attempt, Job
    from condortop.core.rows import SlotRow

Now = Callable[[], float]
JobName = Callable[[str], str]
"""From a job's label to what a screen calls it."""
_STATE_INKS = {"running": "accent", "held": "error", "idle": "warning", "unknown": "muted"}
_SLOT_INKS = {
    "Claimed/Busy": "good",
    "Unclaimed/Idle": "muted",
    "Owner/Idle": "muted",
    "gone": "muted",
    "not known": "muted",
    "broken": "error",
}
_LONGEST_RESULT = 24


def severity(finding: Finding) -> Piece:
    return {ERROR: Piece("✗", "error"), WARNING: Piece("!", "warning")}.get(finding.severity, Piece("i", "accent"))


def run_mark(run: Attempt) -> Piece:
    if run.outcome == "running":
        return Piece("▶", "accent")
    if run.outcome == "evicted":
        return Piece("↻", "warning")
    if run.failed:
        return Piece("✗", "error")
    if run.succeeded:
        return Piece("✓", "good")
    return Piece("-" if run.outcome == "removed" else "?", "muted")


def run_strip(runs: Sequence[Attempt], most: int) -> Row:
    return [run_mark(run) for run in runs[-most:]]


def ending(run: Attempt) -> Row:
    mark = run_mark(run)
    return [mark, Piece(f" {result(run)}", mark.ink)]


def _short_ending(run: Attempt) -> Row:
    """Without the meaning of its code."""
    text = result(run)
    if run.signal is not None:
        text = signal_name(run.signal)
    elif run.exit_code is not None:
        text = f"exit status {run.exit_code}"
    elif run.hold_code is not None:
        text = "held"
    mark = run_mark(run)
    return [mark, Piece(f" {text}", mark.ink)]


def age(length: float | None) -> str:
    return "" if length is None else lasted(length)


def job_state(job: Job) -> Piece:
    return Piece(job.state, _STATE_INKS.get(job.state, ""))


def verdicts(findings: list[Finding]) -> dict[str, Finding]:
    """The worst finding of each job that has one, by label."""
    return {label: finding for finding in reversed(findings) for label in finding.jobs}


def _why(finding: Finding | None, briefly: bool = False) -> Row:
    if finding is None:
        return []
    text = (finding.label or finding.kind.replace("-", " ")) if briefly else finding.summary
    return [severity(finding), Piece(f" {text}")]


def why_column(finding_of: Callable[[Item], Finding | None]) -> Column[Item]:
    return Column(
        "WHY", lambda item: _why(finding_of(item)), widest=30, instead=lambda item: _why(finding_of(item), briefly=True)
    )


def _result(attempt: Attempt) -> Row:
    """A long one would be cut, and leave no room for why."""
    whole = ending(attempt)
    return whole if width_of(whole) <= _LONGEST_RESULT else _short_ending(attempt)


def job_identity(job: Job) -> Hashable:
    """One schedd may have used an id twice."""
    return job.schedd, job.id, job.attempts[0].seen if job.attempts else 0


def job_table(title: str, verdict: Callable[[str], Finding | None], name: JobName = str) -> Table[Job]:
    wide, narrow = job_columns(title, verdict, name)
    return Table("jobs", wide, job_identity, when_narrow=narrow)


def job_columns(
    title: str, verdict: Callable[[str], Finding | None], name: JobName
) -> tuple[list[Column[Job]], list[Column[Job]]]:
    """For a wide terminal, and for a narrow one."""
    label: Column[Job] = Column(title, lambda job: name(job.label), lambda job: job.order)
    owner: Column[Job] = Column("OWNER", lambda job: user_in(job.owner), widest=12)
    state: Column[Job] = Column("STATE", job_state)
    tries: Column[Job] = Column("TRIES", lambda job: str(job.tries), lambda job: job.tries, figures=True)
    slot: Column[Job] = Column("SLOT", lambda job: job.attempts[-1].place if job.attempts else "")
    last: Column[Job] = Column("LAST", lambda job: Piece(clock(job.last), "muted"), lambda job: job.last, figures=True)
    whole: Column[Job] = Column("RESULT", lambda job: _result(job.attempts[-1]) if job.attempts else "", widest=44)
    short: Column[Job] = Column("RESULT", lambda job: _short_ending(job.attempts[-1]) if job.attempts else "")
    why: Column[Job] = why_column(lambda job: verdict(job.label))
    return (
        [label, owner, state, tries, slot, last, whole, why],
        [label, state, short, replace(why, widest=34), owner, slot, tries, last],
    )


def outcome_table(verdict: Callable[[str], Finding | None], name: JobName, now: Now) -> Table[Job]:
    """For jobs that were submitted together, where what differs is how each ended."""

    def outcome(job: Job) -> Row:
        if job.state != "running" and (finding := verdict(job.label)) and finding.gist and standing(job) != "succeeded":
            return _why(finding, briefly=True)
        return ending(job.attempts[-1]) if job.attempts else _why(verdict(job.label), briefly=True)

    def length(job: Job) -> float | None:
        return job.attempts[-1].seconds_by(now()) if job.attempts else None

    columns: list[Column[Job]] = [
        Column("JOBS", lambda job: name(job.label), lambda job: job.order),
        Column("STATE", job_state),
        Column("RESULT", outcome, widest=60),
        Column("SLOT", lambda job: job.attempts[-1].place if job.attempts else ""),
        Column("RAN FOR", lambda job: age(length(job)), lambda job: length(job) or 0, figures=True),
        Column("TRIES", lambda job: str(job.tries), lambda job: job.tries, figures=True),
        Column("LAST", lambda job: Piece(clock(job.last), "muted"), lambda job: job.last, figures=True),
    ]
    return Table("jobs", columns, job_identity)


def run_table(now: Now, name: JobName) -> Table[Attempt]:
    columns: list[Column[Attempt]] = [
        Column("RUNS", lambda run: name(run.label)),
        Column("OWNER", lambda run: user_in(run.owner), widest=12),
        Column("SLOT", lambda run: run.slot),
        Column("START", lambda run: clock(run.start)),
        Column("FOR", lambda run: age(run.seconds_by(now())), figures=True),
        Column("RESULT", ending, instead=_short_ending),
    ]
    return Table("runs", columns, lambda run: (run.job, run.slot, run.seen))


def slot_state(slot: SlotRow) -> Piece:
    return Piece(slot.state_text, _SLOT_INKS.get(slot.state_text, "warning"))


def busy(slots: list[SlotRow]) -> str:
    """Dynamic slots come and go, so there is no total to give for them."""
    count = sum(slot.busy for slot in slots)
    if any("_" in slot.name for slot in slots):
        return f"{count} busy"
    return f"{count}/{sum(slot.state != 'Delete' for slot in slots)} busy"
