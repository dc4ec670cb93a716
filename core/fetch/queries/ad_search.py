"""Finding jobs' own ads: in the queue, and for those that have left it, in the history."""

from __future__ import annotations

import time
from collections import Counter
from functools import partial
from typing import NamedTuple

from condortop.core.fetch.queries.intake import FEW_JOBS, Intake
from condortop.core.queries.history import HISTORY, HISTORY_BRIEFLY, MOST_SCANNED, written_before
from condortop.core.queries.query import Question
from condortop.core.queries.reply import Answered, CutShort, Reply, whatever_came
from condortop.core.queries.schedd import MOST_ADS, QUEUE, QUEUE_BRIEFLY
from condortop.core.sources.runner import Runner
from condortop.parsers.labels import cluster_in
from condortop.parsers.record import Record
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import ATTRIBUTES, OF_MANY_JOBS

_HEAD_START = 1.5
"""After so long without the schedd's answer, the history is asked too. It is a file, so it needs no schedd."""


class JobQuery(NamedTuple):
    """Which jobs to ask a schedd for. Give `ids` or `constraint`."""

    ids: tuple[str, ...] = ()
    """Of jobs or clusters."""
    constraint: str = ""
    since: float = 0.0
    """The history is read back to this time. Without `ids` it is all that keeps the search short."""
    schedd: str = ""
    """Empty for every access point among the sources."""

    @property
    def is_of_few(self) -> bool:
        return 0 < len(self.ids) <= FEW_JOBS and all("." in each for each in self.ids)


class AdSearch:
    """One query of one schedd: its queue, and its history whenever jobs may have left."""

    def __init__(self, query: JobQuery, runner: Runner, intake: Intake, follow: bool) -> None:
        self.query, self._runner, self._intake, self._follow = query, runner, intake, follow
        self.queue_error = self.history_error = ""
        self._is_brief = query.is_of_few and not follow
        self._queued: set[str] = set()
        """The ids that were in the queue."""
        self._left: set[str] = set()
        """Those found in the history."""
        self._began = time.monotonic()
        self._changes = self._changes_asked = 0
        """How often the logs have said that a job changed: by now, and by the queue's last reply."""
        self._queue_replies = self._history_replies = 0
        self._wants_history = self._awaits_history = self._was_bounded = self._tries_again = False
        self._since = query.since

    @property
    def pending(self) -> bool:
        """Whether the history is yet to be asked. A view that follows waits only once, as a repeat may rest long."""
        is_repeat = self._follow and self._history_replies
        return self._wants_history and not is_repeat and self._runner.client_of(self.query.schedd) is not None

    @property
    def has_ended(self) -> bool:
        return bool(self._queue_replies) and not (self._wants_history or self._awaits_history)

    @property
    def is_slow(self) -> bool:
        """Whether the history has answered, and the schedd still has not."""
        return bool(self._history_replies) and not self._queue_replies

    @property
    def _is_over(self) -> bool:
        return bool(self.query.ids) and self._left.issuperset(self.query.ids)

    def where_sought(self) -> str:
        """A sentence for when no ad was found. It claims only what was read whole."""
        history = f"the last {MOST_SCANNED:,} ads of the history" if self._was_bounded else "the history"
        errors = {"the queue": self.queue_error, history: self.history_error}
        sentences = [f"{place.capitalize()} could not be searched: {why}." for place, why in errors.items() if why]
        if searched := " or ".join(place for place, why in errors.items() if not why):
            sentences.insert(0, f"No ad of it is in {searched} on {self.query.schedd}.")
        return " ".join(sentences)

    def stir(self) -> None:
        """The logs say that a job has changed."""
        self._changes += self._follow

    def step(self, has_all_logs: bool) -> None:
        client = self._runner.client_of(self.query.schedd)
        if not client or self._awaits_history:
            return
        is_late = time.monotonic() - self._began > _HEAD_START
        if is_late and not self._queue_replies and not self._history_replies:
            self._wants_history = True
        if self._was_bounded and not self._left and not self._queued and self._is_known():
            self._wants_history, self._since = True, self.query.since
        if self._wants_history and (has_all_logs or is_late or not self.query.ids or self._is_known()):
            self._ask_history(client.host.skew)
        if not self._is_over:
            self._runner.ask(self._of_the_queue(), partial(self._on_queue, self._changes))

    def _is_known(self) -> bool:
        """Whether the queue or a log has named each of the ids."""
        known = self._queued | self._intake.model.spans.keys()
        known |= {cluster_in(job_id) for job_id in known}
        return known.issuperset(self.query.ids)

    def _options(self, by_constraint: bool = False) -> list[str]:
        query = self.query
        which = list(query.ids) or ["-constraint", query.constraint]
        if by_constraint:
            which = ["-constraint", " || ".join(map(_constraint_of, query.ids))]
        return [*which, "-attributes", ",".join(ATTRIBUTES if query.is_of_few else OF_MANY_JOBS)]

    def _of_the_queue(self) -> Question[list[Ad]]:
        query = QUEUE_BRIEFLY if self._is_brief else QUEUE
        return query.of(*self._options(), host=self.query.schedd, subject=repr(self.query), version=self._changes)

    def _on_queue(self, changes: int, reply: Reply[list[Ad]]) -> None:
        self.queue_error = "" if isinstance(reply, Answered) else reply.why.rstrip(".")
        records = self._intake.take_ads(self.query.schedd, whatever_came(reply, []), "condor_q")
        queued = {record.job or "" for record in records}
        is_unread = not self._history_replies and not self._awaits_history and not self._queue_replies
        may_have_left = is_unread or changes != self._changes_asked or bool(self._queued - queued)
        self._queued, self._changes_asked = queued, changes
        self._queue_replies += 1
        self._wants_history = (self._wants_history or may_have_left or self._tries_again) and not self._has_all(records)

    def _has_all(self, queued: list[Record]) -> bool:
        ads = [Ad(record.given or {}) for record in queued]
        sizes = {ad.text("ClusterId"): ad.number("TotalSubmitProcs") for ad in ads}
        found = self._queued | self._left
        counts = Counter(cluster_in(job_id) for job_id in found)
        return bool(self.query.ids) and all(each in found or counts[each] == sizes.get(each) for each in self.query.ids)

    def _ask_history(self, skew: float) -> None:
        # A search by id is quick but has no bound, so an id that may be mistyped is sought by a constraint.
        is_bounded = bool(self.query.ids) and not self._is_known()
        most = len(self.query.ids) if self.query.is_of_few else MOST_ADS
        options = [*self._options(by_constraint=is_bounded), "-match", str(most)]
        if is_bounded:  # the tool does not say when it stops there, so other searches end by their date or time limit
            options += ["-scanlimit", str(MOST_SCANNED)]
        if self._since:
            options += ["-since", written_before(int(self._since + skew))]
        query = HISTORY_BRIEFLY if self._is_brief and not is_bounded else HISTORY
        subject, version = repr(self.query), self._history_replies
        question = query.of(*options, host=self.query.schedd, subject=subject, version=version)
        if self._runner.is_due(question):
            self._wants_history, self._awaits_history, self._was_bounded = False, True, is_bounded
            self._runner.keep_only(self, [question])
            self._runner.ask(question, self._on_history)

    def _on_history(self, reply: Reply[list[Ad]]) -> None:
        self._awaits_history = False
        self._history_replies += 1
        self._tries_again = self._follow and not isinstance(reply, Answered | CutShort)
        self.history_error = "" if isinstance(reply, Answered) else reply.why.rstrip(".")
        records = self._intake.take_ads(self.query.schedd, whatever_came(reply, []), "condor_history", self._has_left)
        self._left.update(record.job or "" for record in records)
        if isinstance(reply, Answered):
            self._since = reply.asked - 60
        if self._is_over and not self._queue_replies:
            self.queue_error = f"condor_q had not answered after {time.monotonic() - self._began:.0f} s"
            self._runner.stop_waiting(self._of_the_queue(), self.queue_error)

    def _has_left(self, record: Record) -> bool:
        """While the queue has a job, an ad with its id in the history is of an earlier queue's job."""
        return record.job not in self._queued


def _constraint_of(job_id: str) -> str:
    cluster, _, proc = job_id.partition(".")
    return f"ClusterId == {cluster} && ProcId == {proc}" if proc else f"ClusterId == {cluster}"
