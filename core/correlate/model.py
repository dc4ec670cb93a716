"""All that a view has read, kept joined as more comes in."""

from __future__ import annotations

import time
from collections import defaultdict
from collections.abc import Hashable, Iterator
from typing import TypeVar

from condortop.core.correlate.clocks.fit import Clocks
from condortop.core.correlate.hops.chains import Chains
from condortop.core.correlate.host_names import Names
from condortop.core.correlate.job import Job
from condortop.core.correlate.join.nameless import HostAndSlot, Nameless
from condortop.core.correlate.join.sources import Sources
from condortop.core.correlate.join.steps import join
from condortop.core.evidence.kinds import evidence_of
from condortop.core.evidence.reader import Reader, Wanted
from condortop.core.evidence.span import Span
from condortop.core.give_way import give_way, giving_way
from condortop.core.host import Host
from condortop.core.queries.replies import Replies
from condortop.parsers.record import Origin

R = TypeVar("R", bound=Reader)


class Model:
    def __init__(self, hosts: dict[str, Host], wanted: Wanted | None = None) -> None:
        self.hosts = hosts
        self.wanted = wanted
        self.readers: dict[Origin, Reader] = {}
        self.names = Names(hosts)
        self.clocks = Clocks(hosts)
        self.spans: dict[str, dict[Span, None]] = defaultdict(dict)
        """By job id."""
        self.nameless = Nameless()
        self.replies = Replies()
        self.cluster_sizes: dict[str, dict[str, int]] = {}
        """By schedd and cluster, where a queue has told them without the jobs' ads."""
        self.memo: dict[Hashable, tuple[object, object]] = {}
        """Costly parts of findings, each with what it was made from."""
        self.joined_at = 0.0
        """When a job was last joined, on the monotonic clock."""
        self._cleared: set[Origin] = set()
        """Logs whose spans are yet to be dropped. One sweep serves all, as a round of fetching may clear thousands."""
        self._jobs: dict[str, list[Job]] = {}
        self._chains = Chains(self._joined, self.spans, self.names)
        self._stale: set[str] = set()
        self._lately_on: dict[HostAndSlot, list[str]] = defaultdict(list)

    def reader(self, origin: Origin) -> Reader:
        if origin not in self.readers:
            self.readers[origin] = evidence_of(origin.kind).reader(origin, self.wanted)
        return self.readers[origin]

    def readers_of(self, kind: type[R]) -> list[R]:
        found = [reader for reader in self.readers.values() if isinstance(reader, kind)]
        return sorted(found, key=lambda reader: (reader.origin.host, reader.origin.path))

    def clear(self, origin: Origin) -> None:
        """Forget a log, in order to read it again."""
        if self.readers.pop(origin, None):
            self._cleared.add(origin)

    def refresh(self, thorough: bool = False) -> bool:
        """Take in what the readers have found; True if anything changed. `thorough` also redoes names and clocks."""
        changed = thorough or bool(self._cleared)
        if self._cleared:
            self._sweep()
        for reader in self.readers.values():
            changed = changed or bool(reader.touched)
            self._chains.link(reader.links)
            reader.links.clear()
            for span in reader.touched:
                self._index(span)
            reader.touched.clear()
        if thorough:
            own = [(origin.host, address) for origin, reader in self.readers.items() for address in reader.addresses]
            self.names, self.clocks = Names(self.hosts, own), Clocks(self.hosts)
            set_back = [reader.set_back for reader in self.readers.values() if reader.set_back]
            self.clocks.calibrate(self.spans, self.names, set_back)
            self._stale.update(self.spans)
        if changed:
            self._chains.start_over(self.names)
        return bool(self._stale)

    def _sweep(self) -> None:
        cleared, self._cleared = self._cleared, set()
        for spans in self.spans.values():
            for span in [span for span in spans if span.origin in cleared]:
                del spans[span]
        self.nameless.discard_where(lambda span: span.origin in cleared)
        self._stale.update(self.spans)

    def _index(self, span: Span) -> None:
        place = span.origin.host, span.slot
        if span.job:
            self.nameless.discard(span)
            self.spans[span.job][span] = None
            self._stale.add(span.job)
            if span.slot and span.job not in self._lately_on[place]:
                self._lately_on[place] = [*self._lately_on[place][-3:], span.job]
        else:
            self.nameless.add(span)
            self._stale.update(self._lately_on[place])

    @property
    def unjoined(self) -> int:
        return len(self._stale)

    def jobs_with_id(self, job_id: str) -> list[Job]:
        """Each with the story of its whole chain."""
        return list(map(self._chains.whole, self._joined(job_id)))

    def _joined(self, job_id: str) -> list[Job]:
        if job_id in self._stale:
            give_way()
            self._stale.discard(job_id)
            self.joined_at = time.monotonic()
            sources = Sources(self.hosts, self.names, self.clocks, self.nameless)
            self._jobs[job_id] = join(job_id, list(self.spans.get(job_id, ())), sources)
        return self._jobs.get(job_id, [])

    def jobs(self) -> Iterator[Job]:
        """A job that went by several ids counts once, by the first."""
        for job_id in giving_way(list(self.spans)):
            for job in self.jobs_with_id(job_id):
                if not job.is_copy:
                    yield job

    def prune(self, most: int) -> int:
        """Drop the jobs that have been quiet longest, down to `most` ids. Returns how many went."""
        if len(self.spans) <= most + most // 10:
            return 0
        idle = []
        unwanted = [job_id for job_id in self.spans if not (self.wanted and self.wanted(job_id))]
        for job_id in giving_way(unwanted):
            jobs = self.jobs_with_id(job_id)
            if self.wanted or not any(job.state == "running" for job in jobs):
                idle.append((max((job.last for job in jobs), default=0), job_id))
        dropped = sorted(idle)[: len(self.spans) - most]
        for _, job_id in giving_way(dropped):
            self._jobs.pop(job_id, None)
            for span in self.spans.pop(job_id):
                self.readers[span.origin].forget(span)
            self._chains.forget(job_id)
        if dropped and not self.wanted:
            horizon = dropped[-1][0]
            self.nameless.discard_where(lambda span: _is_over(span) and self.clocks.time(span.last) < horizon)
        return len(dropped)


def _is_over(span: Span) -> bool:
    return span.closed or span.first is span.last
