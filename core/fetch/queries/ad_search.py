"""Finding jobs' own ads: in the queue, and for those that have left it, in the history."""

from __future__ import annotations

import time
from collections import Counter
from typing import NamedTuple

from condortop.core.fetch.queries.runner import FEW_JOBS, Answered, Errands
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.record import Record
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import ATTRIBUTES, ESSENTIAL

MOST_ADS = 25_000
_MOST_SCANNED = 50_000
_SECONDS, _SECONDS_FOR_FEW = 20, 6
"""A screen waits the longer time for any search, as it shows the logs meanwhile."""
_HEAD_START = 1.5
"""After so long without the schedd's answer, the history is asked too. It is a file, so it needs no schedd."""
_SOONEST, _AGAIN = 3.0, 30.0
_REST = 20
"""While following, a search rests at least so many times as long as it took."""
_WRITTEN = "(JobFinishedHookDone ?: EnteredCurrentStatus)"
"""About when an ad went into the history."""


class JobQuery(NamedTuple):
    """Which jobs to ask a schedd for. Give one of `ids`, `owner` and `constraint`."""

    ids: tuple[str, ...] = ()
    """Of jobs or clusters."""
    owner: str = ""
    constraint: str = ""
    since: float = 0.0
    """The history is read back to this time. Without `ids` it is all that keeps the search short."""
    schedd: str = ""
    """Empty for every access point among the sources."""

    @property
    def is_of_few(self) -> bool:
        return 0 < len(self.ids) <= FEW_JOBS and all("." in each for each in self.ids)


class AdSearch:
    """One query of one schedd. While following it is made again: soon after a change, and otherwise now and then."""

    def __init__(self, query: JobQuery, errands: Errands, follow: bool) -> None:
        self.query, self._errands, self._follow = query, errands, follow
        self.queue_error = self.history_error = ""
        self._queued: set[str] = set()
        """The ids that were in the queue."""
        self._left: set[str] = set()
        """Those found in the history."""
        self._began = self._ended = 0.0
        self._awaits_queue = self._awaits_history = self._asked_history = self._stirred = False
        self._since = query.since

    @property
    def pending(self) -> bool:
        """A slow schedd is not waited for once the history has all the jobs."""
        return self._awaits_history or (self._awaits_queue and not self._is_over)

    @property
    def is_slow(self) -> bool:
        """Whether the history has answered, without the jobs, and the schedd still has not."""
        return self._awaits_queue and self._asked_history and not self._awaits_history

    @property
    def _is_over(self) -> bool:
        return bool(self.query.ids) and self._left.issuperset(self.query.ids)

    def stir(self) -> None:
        """The logs say that a job has changed."""
        self._stirred = True

    def step(self) -> None:
        peer, now = self._errands.peer_of(self.query.schedd), time.monotonic()
        if not peer:
            return
        if self._awaits_queue:
            if now - self._began > _HEAD_START and not self._ended:
                self._ask_history(peer)
        elif not self._began or (self._follow and not self._awaits_history and self._is_due(now)):
            self._began, self._awaits_queue, self._asked_history = now, True, False
            stirred, self._stirred = self._stirred, False
            argv = ["condor_q", "-allusers", *self._arguments(peer), "-limit", str(MOST_ADS)]
            self._run(peer, argv, lambda output, error: self._on_queue(peer, output, error, stirred))

    def _is_due(self, now: float) -> bool:
        rest = max(_SOONEST if self._stirred else _AGAIN, (self._ended - self._began) * _REST)
        return not self._is_over and now - self._ended >= min(rest, 10 * _AGAIN)

    def _arguments(self, peer: ProbeClient) -> list[str]:
        query = self.query
        which = [*query.ids, *filter(None, [query.owner])] or ["-constraint", query.constraint]
        attributes = ",".join(ATTRIBUTES if query.is_of_few else ESSENTIAL)
        return [*peer.host.schedd_options(query.schedd), *which, "-long", "-attributes", attributes]

    def _run(self, peer: ProbeClient, argv: list[str], then: Answered) -> None:
        seconds = _SECONDS_FOR_FEW if self.query.is_of_few and not self._follow else _SECONDS
        self._errands.run(peer, argv, seconds, then, awaited=False)

    def _on_queue(self, peer: ProbeClient, output: str, error: str, stirred: bool) -> None:
        is_first = not self._ended
        self._awaits_queue, self._ended, self.queue_error = False, time.monotonic(), error
        records = self._errands.take_ads(peer.host.name, output, "condor_q")
        queued = {record.job or "" for record in records}
        some_left, self._queued = bool(self._queued - queued), queued
        if (is_first or stirred or some_left) and not self._has_all(records):
            self._ask_history(peer)
        self._note(len(records))

    def _has_all(self, queued: list[Record]) -> bool:
        ads = [Ad(record.given or {}) for record in queued]
        sizes = {ad.text("ClusterId"): ad.number("TotalSubmitProcs") for ad in ads}
        found = self._queued | self._left
        counts = Counter(job_id.partition(".")[0] for job_id in found)
        return bool(self.query.ids) and all(each in found or counts[each] == sizes.get(each) for each in self.query.ids)

    def _ask_history(self, peer: ProbeClient) -> None:
        if self._asked_history:
            return
        self._asked_history = self._awaits_history = True
        most = len(self.query.ids) if self.query.is_of_few else MOST_ADS
        argv = ["condor_history", *self._arguments(peer), "-match", str(most), "-scanlimit", str(_MOST_SCANNED)]
        if self._since:
            argv += ["-since", f"{_WRITTEN} < {int(self._since + peer.host.skew)}"]
        asked = time.time()

        def answered(output: str, error: str) -> None:
            self._awaits_history, self.history_error = False, error
            # While the queue has a job, an ad with its id in the history is of an earlier queue's job.
            records = self._errands.take_ads(peer.host.name, output, "condor_history", self._has_left)
            self._left.update(record.job or "" for record in records)
            if self._awaits_queue and self._is_over:
                self.queue_error = f"condor_q had not answered after {time.monotonic() - self._began:.0f} s"
            if not error:
                self._since = asked - 60
            self._note(len(records))

        self._run(peer, argv, answered)

    def _has_left(self, record: Record) -> bool:
        return record.job not in self._queued

    def _note(self, found: int) -> None:
        notes, schedd = self._errands.notes, self.query.schedd
        if found >= MOST_ADS:
            notes["most ads", schedd] = f"Only the ads of {MOST_ADS:,} jobs were read from {schedd}."
        notes.pop(("history", schedd), None)
        silent = self._errands.reader(schedd.rpartition("@")[2]).silent_schedds
        silent.pop(schedd, None)
        if self.queue_error:
            silent[schedd] = self.queue_error
        if self.history_error:
            notes["history", schedd] = f"The history on {schedd} was not read: {self.history_error.rstrip('.')}."
