"""What the queues and the collector say of the present. No log tells of a condor_rm, or of a node that fell silent."""

from __future__ import annotations

import math
import time
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from weakref import WeakKeyDictionary

from condortop.core.correlate.job import Job, JobState
from condortop.core.evidence import collector
from condortop.core.evidence.collector import Census
from condortop.core.give_way import giving_way
from condortop.core.host import OK
from condortop.core.sources import queries
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.tools.classad import parse_table, parse_totals

PACE = 30
"""Seconds between two questions to one schedd or to the collector."""
_SLOW_PACE = 20
"""A daemon that is slow to answer is left alone for so many times as long."""
_QUERY_SECONDS = 5
_MOST_TRIES = 3
_MOST_CLUSTERS = 1000
COUNTED = ("running", "idle", "held")
_STATUS_COLUMNS = ("ClusterId", "ProcId", "JobStatus")
_STATES: dict[str, JobState] = {"1": "idle", "2": "running", "3": "removed", "4": "completed", "5": "held"}


class Poll:
    """One question at a time, asked again at the pace while the view follows."""

    def __init__(self, follow: bool, on_change: Callable[[], None]) -> None:
        self.pending = False
        self._follow, self._on_change = follow, on_change
        self._next = 0.0

    @property
    def due(self) -> bool:
        return not self.pending and time.monotonic() >= self._next

    def rest(self, at_least: float = 0) -> None:
        self._next = time.monotonic() + max(PACE, at_least) if self._follow else math.inf

    def ask(self, peer: ProbeClient, argv: list[str], then: Callable[[str, str], None]) -> None:
        began, self.pending = time.monotonic(), True

        def answered(output: str, error: str) -> None:
            self.pending = False
            self.rest(_SLOW_PACE * (time.monotonic() - began))
            then(output, error)
            self._on_change()

        queries.run(peer, argv, _QUERY_SECONDS, answered)


class CollectorPoll(Poll):
    census: Census | None = None
    """None unless the last question was answered: an old answer would pass for the present."""

    def step(self, peers: Iterable[ProbeClient], pool: str | None) -> None:
        if self.due:
            live = [peer for peer in peers if peer.host.live and peer.host.status == OK]
            # A host with a wrong COLLECTOR_HOST must not speak for the pool.
            votes = Counter(peer.host.knob("COLLECTOR_HOST") for peer in live)
            votes[""] = 0
            live.sort(key=lambda peer: (-votes[peer.host.knob("COLLECTOR_HOST")], not peer.host.submits))
            self._ask_first(live[:_MOST_TRIES], pool)

    def _ask_first(self, peers: list[ProbeClient], pool: str | None) -> None:
        asked = time.time()

        def answered(output: str, error: str) -> None:
            name = "" if pool else peers[0].host.knob("COLLECTOR_HOST")
            self.census = None if error else Census(name, asked, collector.slot_ads(output))
            # Another host may have the tool; but a collector that is slow for one is slow for all.
            if error and time.time() - asked < _QUERY_SECONDS:
                self._ask_first(peers[1:], pool)

        if peers:
            self.ask(peers[0], [*collector.QUERY, *(["-pool", pool] if pool else [])], answered)


class QueuePoll:
    """One schedd's totals, and the status of those of its jobs that the logs show as unfinished."""

    def __init__(self, peer: ProbeClient, schedd: str, follow: bool, on_change: Callable[[], None]) -> None:
        self._peer, self._schedd = peer, schedd
        self._totals_poll, self._status_poll = Poll(follow, on_change), Poll(follow, on_change)
        self._totals: dict[str, int] = {}
        self._logged_then: Counter[str] | None = None
        self._asked = 0.0
        self._clusters: set[int] = set()
        self._states: dict[str, JobState] = {}
        self._corrected: WeakKeyDictionary[Job, Job] = WeakKeyDictionary()

    @property
    def pending(self) -> bool:
        return self._totals_poll.pending or self._status_poll.pending

    def _command(self, *options: str) -> list[str]:
        return ["condor_q", *self._peer.host.schedd_options(self._schedd), "-allusers", *options]

    def ask_for_totals(self) -> None:
        def answered(output: str, _: str) -> None:
            self._totals, self._logged_then = parse_totals(output), None

        if self._totals_poll.due and self._peer.host.status == OK:
            self._totals_poll.ask(self._peer, self._command("-totals"), answered)

    @property
    def wants_jobs(self) -> bool:
        return self._status_poll.due and self._peer.host.status == OK

    def ask_about(self, jobs: list[Job]) -> None:
        """`jobs` come with the most recent last."""
        unfinished = [job for job in jobs if job.schedd == self._schedd and job.state not in ("completed", "removed")]
        clusters = set(list(dict.fromkeys(job.order[0] for job in reversed(unfinished)))[:_MOST_CLUSTERS])
        asked = time.time()

        def answered(output: str, error: str) -> None:
            if not error:
                rows = parse_table(output, _STATUS_COLUMNS)
                # The other statuses, transferring output and suspended, are those of a job on its slot.
                self._states = {f"{r['ClusterId']}.{r['ProcId']}": _STATES.get(r["JobStatus"], "running") for r in rows}
                self._clusters, self._asked = clusters, asked

        if clusters:
            constraint = f"member(ClusterId, {{{','.join(map(str, sorted(clusters)))}}})"
            options = "-constraint", constraint, "-af:t", *_STATUS_COLUMNS
            self._status_poll.ask(self._peer, self._command(*options), answered)
        else:
            self._status_poll.rest()

    def corrected(self, job: Job) -> Job:
        """The job as the queue has it, unless the logs have said something since."""
        if job.state in ("completed", "removed") or job.last > self._asked or job.order[0] not in self._clusters:
            return job
        state = self._states.get(job.id)
        if state is None:
            # A job that waits or is held can leave the queue only by being removed.
            state = "removed" if job.state in ("held", "idle") else "unknown"
        # The logs tell of a start or an eviction sooner than the last answer could.
        if state in (job.state, "running") or (state, job.state) == ("idle", "running"):
            return job
        if job not in self._corrected or self._corrected[job].state != state:
            self._corrected[job] = replace(job, state=state)
        return self._corrected[job]

    def counts(self, logged: Counter[str], settled: bool) -> Counter[str]:
        """The totals, moved on by what the logs have said since they were given."""
        if not self._totals:
            return logged
        if settled and self._logged_then is None:
            self._logged_then = logged
        then = logged if self._logged_then is None else self._logged_then
        return Counter({state: max(self._totals.get(state, 0) + logged[state] - then[state], 0) for state in COUNTED})


def queue_counts(jobs: list[Job], polls: dict[str, QueuePoll], settled: bool) -> dict[str, int]:
    """How many jobs are running, idle and held. `jobs` are as the logs have them."""
    logged: dict[str, Counter[str]] = {schedd: Counter() for schedd in polls}
    for job in giving_way(jobs):
        logged.setdefault(job.schedd, Counter())[job.state] += 1
    total: Counter[str] = Counter()
    for schedd, counts in logged.items():
        total += polls[schedd].counts(counts, settled) if schedd in polls else counts
    return {state: total[state] for state in COUNTED}
