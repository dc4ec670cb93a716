"""A table of jobs in which those that fared alike share a row."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from condortop.parsers.address import short
from condortop.tui.text import Piece, Row
from condortop.tui.widgets.columns import JobName, job_columns, job_identity
from condortop.tui.widgets.table import Column, Table

if TYPE_CHECKING:
    from condortop.core.correlate.job import Job
    from condortop.core.diagnose.finding import Finding


class LikeJobs(Table["Job"]):
    """The first of them stands for the rest, until the user unfolds them."""

    def __init__(self, title: str, verdict: Callable[[str], Finding | None], name: JobName) -> None:
        self._verdict, self._job_name = verdict, name
        self._folded: dict[Job, list[Job]] = {}
        self._unfolded: set[Hashable] = set()
        cells = {title: self._label, "SLOT": self._slot}

        def folding(columns: list[Column[Job]]) -> list[Column[Job]]:
            return [replace(column, cell=cells.get(column.title, column.cell)) for column in columns]

        wide, narrow = job_columns(title, verdict, name)
        super().__init__("jobs", folding(wide), self._identity, when_narrow=folding(narrow))

    def _likeness_of(self, job: Job) -> Hashable:
        """Jobs without a problem are alike only within a cluster."""
        last, finding = job.attempts[-1] if job.attempts else None, self._verdict(job.label)
        ending = last and (last.outcome, last.exit_code, last.signal, last.hold_code)
        why = finding.identity if finding else job.cluster
        return job.schedd, job.owner, job.state, len(job.attempts), ending, why

    def _identity(self, job: Job) -> Hashable:
        """A newer job may come to stand for a folded row."""
        return self._likeness_of(job) if job in self._folded else job_identity(job)

    def arranged(self, items: Sequence[Job]) -> Sequence[Job]:
        alike: dict[Hashable, list[Job]] = defaultdict(list)
        for job in super().arranged(items):
            alike[self._likeness_of(job)].append(job)
        self._unfolded &= alike.keys()
        self._folded = {jobs[0]: jobs for key, jobs in alike.items() if len(jobs) > 1 and key not in self._unfolded}
        return [job for jobs in alike.values() for job in (jobs[:1] if jobs[0] in self._folded else jobs)]

    def toggle(self) -> None:
        if job := self.selected:
            key = self._likeness_of(job)
            self._unfolded ^= {key}
            self.show(self._given)
            self.select(next(index for index, each in enumerate(self.items) if self._likeness_of(each) == key))

    def _label(self, job: Job) -> Row:
        more = f" +{len(self._folded[job]) - 1:,}" if job in self._folded else ""
        return [Piece(self._job_name(job.label)), Piece(more, "accent")]

    def _slot(self, job: Job) -> Row:
        runs = [each.attempts[-1] for each in self._folded.get(job, [job]) if each.attempts]
        hosts, slots = {run.host for run in runs}, {(run.host, run.slot) for run in runs}
        if len(slots) < 2:
            return [Piece(runs[0].place)] if runs else []
        return [Piece(f"{len(hosts):,} hosts" if len(hosts) > 1 else short(runs[0].host))]
