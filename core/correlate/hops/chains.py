"""The third stage of correlation: jobs of different ids, joined along their links.

Like the join, it is a pure function of what was read. A job with no link and no pilot is passed on as it is.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from condortop.core.correlate.hops.pilots import Pilot, Pilots
from condortop.core.correlate.hops.walk import Walk
from condortop.core.correlate.hops.whole import drop_echoes, whole, with_pilots
from condortop.core.correlate.host_names import Names
from condortop.core.correlate.job import Attempt, Job


class Chains:
    def __init__(self, jobs_with_id: Callable[[str], list[Job]], job_ids: Collection[str], names: Names) -> None:
        """`jobs_with_id` gives jobs as their own evidence tells them."""
        self._jobs_with_id, self._job_ids = jobs_with_id, job_ids
        self._linked: dict[str, set[str]] = defaultdict(set)
        self._by_parts: dict[Hashable, list[Job]] = {}
        """Each chain under all its ids, by what it was made from. One that has not changed keeps its causes."""
        self.start_over(names)

    def start_over(self, names: Names) -> None:
        """Some job has changed, which may change any chain."""
        self._walk = Walk(self._jobs_with_id, self._linked, names)
        self._pilots: Pilots | None = None
        self._whole: dict[Job, Job] = {}
        self._earlier, self._by_parts = self._by_parts, {}

    def link(self, pairs: Iterable[tuple[str, str]]) -> None:
        for one, other in pairs:
            self._linked[one].add(other)
            self._linked[other].add(one)

    def forget(self, job_id: str) -> None:
        for other in self._linked.get(job_id, set()).copy():
            if other not in self._job_ids:
                self._linked.pop(other, None)
                self._linked[job_id].discard(other)
        if not self._linked.get(job_id):
            self._linked.pop(job_id, None)

    def whole(self, job: Job) -> Job:
        """The job with the story of its whole chain, and with its pilots."""
        if job.id not in self._linked and not any(attempt.startd_name for attempt in job.attempts):
            return job
        if job not in self._whole:
            self._join(job)
        return self._whole[job]

    def _join(self, job: Job) -> None:
        hops = self._walk.hops(job)
        members = [hop.job for hop in hops]
        pilots = {run: self._pilot_of(run) for member in members for run in member.attempts if run.startd_name}
        parts = (*(hop.job if hop.known else hop.label for hop in hops), *pilots.values())
        made = self._earlier.get(parts)
        if not made:
            for hop in hops:
                hop.job = with_pilots(hop.job, pilots)
            drop_echoes(hops)
            made = [whole(hop, hops) for hop in hops] if len(hops) > 1 else [hops[0].job]
        self._by_parts[parts] = made
        self._whole.update(zip(members, made, strict=True))

    def _pilot_of(self, payload: Attempt) -> Pilot | None:
        if not self._pilots:
            self._pilots = Pilots(job for job_id in list(self._job_ids) for job in self._jobs_with_id(job_id))
        if not (run := self._pilots.around(payload)):
            return None
        job = next(job for job in self._jobs_with_id(run.job) if run in job.attempts)
        return Pilot(run, self._walk.originals(job))
