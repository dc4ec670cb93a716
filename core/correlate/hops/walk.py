"""From any job to all the ids of its chain. Ids repeat across schedds and over time, so each link is checked."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Set

from condortop.core.correlate.clocks.anchors import WIDEST
from condortop.core.correlate.hops.links import Link, backward, onward
from condortop.core.correlate.host_names import Names
from condortop.core.correlate.job import Hop, Job
from condortop.parsers.address import host_in, short

_MOST_HOPS = 100
"""A job that the router keeps copying anew keeps its first id and its latest copies."""
_DEEPEST = 8


class Walk:
    def __init__(self, jobs_with_id: Callable[[str], list[Job]], linked: Mapping[str, Set[str]], names: Names) -> None:
        """`jobs_with_id` gives jobs as their own evidence tells them. `linked` has the ids that each may be tied to."""
        self._jobs_with_id, self._linked, self._names = jobs_with_id, linked, names
        self._unseen: dict[tuple[str, str], Job] = {}
        """Stand-ins for the jobs that only a link names."""

    def hops(self, job: Job) -> list[Hop]:
        """The first id, and then each id before those that carry it on."""
        hops = [Hop((job, *self.originals(job))[-1])]
        self._add_later(hops[0], hops, _DEEPEST)
        return hops if any(hop.job is job for hop in hops) else [Hop(job)]

    def originals(self, job: Job) -> tuple[Job, ...]:
        """The jobs that it carries on, the nearest first."""
        chain = [job]
        while len(chain) <= _DEEPEST and (earlier := self._before(chain[-1])) and earlier is not job:
            chain.append(earlier)
        return tuple(chain[1:])

    def _add_later(self, hop: Hop, hops: list[Hop], depth: int) -> None:
        for job, link in self._after(hop.job)[-_MOST_HOPS:] if depth else ():
            if len(hops) < _MOST_HOPS * 2 and not any(known.job is job for known in hops):
                there = link.other if link.other.id == job.id else None
                route = link.route or (job.ad.text("RouteName") if link.via == "router" else "")
                hops.append(Hop(job, hop, link.via, link.witness, route, there))
                self._add_later(hops[-1], hops, depth - 1)

    def _neighbours(self, job: Job) -> Iterator[Job]:
        for job_id in sorted(self._linked.get(job.id, ())):
            yield from (other for other in self._jobs_with_id(job_id) if other is not job)

    def _before(self, job: Job) -> Job | None:
        if link := backward(job):
            return self._earlier(job, link)
        for other in self._neighbours(job):
            if any(link.other.id == job.id and self._later(other, link) is job for link in onward(other)):
                return other
        return None

    def _after(self, job: Job) -> list[tuple[Job, Link]]:
        later: dict[Job, Link] = {}
        for link in onward(job):
            later.setdefault(self._later(job, link), link)
        for other in self._neighbours(job):
            if (back := backward(other)) and back.other.id == job.id and self._earlier(other, back) is job:
                later.setdefault(other, back)
        if all(link.via == "router" for link in later.values()):  # a schedd numbers its jobs in order
            return sorted(later.items(), key=lambda pair: pair[0].order)
        return list(later.items())

    def _later(self, job: Job, link: Link) -> Job:
        """The job that carries `job` on."""
        if link.other.batch_system:
            return self._stand_in(link.other.batch_system, link.other.id)
        candidates = []
        for other in self._jobs_with_id(link.other.id):
            back = backward(other)
            if back:
                fits = back.other.id == job.id and self._may_be(job, other, back)
            else:
                fits = not _has_whole_ad(other) and self._may_be(other, job, link)
            if fits:
                candidates.append(other)
        return self._nearest(candidates, job, link)

    def _earlier(self, job: Job, link: Link) -> Job:
        """The job that `job` carries on."""
        candidates = [other for other in self._jobs_with_id(link.other.id) if self._may_be(other, job, link)]
        return self._nearest(candidates, job, link)

    def _may_be(self, other: Job, job: Job, link: Link) -> bool:
        """Whether `other` can be the job that a link of `job` names."""
        if other is job:
            return False
        named, own = job.ad.text("SubmitterGlobalJobId"), other.ad.text("GlobalJobId")
        if link.via == "grid" and own and link.other.id == other.id and f"#{other.id}#" in named:
            return own == named
        older = min(job, other, key=lambda each: each.last)
        if older.state in ("completed", "removed") and _apart(job, other) > WIDEST:
            return False  # the id of another time
        if link.via == "router" and job.id in (other.ad.text("RoutedToJobId"), other.ad.text("RoutedFromJobId")):
            return not self._names.differ(_machine(job.schedd), _machine(other.schedd)) or _agree(job, other)
        if not other.schedd or self._names.is_loose(other.schedd):
            return link.via == "router" or other.schedd != job.schedd
        # An entry point's router copies jobs to a second schedd on its machine.
        return same_machine(self._schedd(job, link), other.schedd) or (
            link.via == "router" and (not job.schedd or self._names.is_loose(job.schedd))
        )

    def _nearest(self, candidates: list[Job], job: Job, link: Link) -> Job:
        schedd = self._schedd(job, link)
        if not candidates:
            return self._stand_in(schedd, link.other.id)
        return min(candidates, key=lambda other: (_apart(job, other) // 3600, other.schedd != schedd, -other.first))

    def _schedd(self, job: Job, link: Link) -> str:
        return self._names.schedd_called(link.other.schedd) if link.other.schedd else job.schedd

    def _stand_in(self, schedd: str, job_id: str) -> Job:
        return self._unseen.setdefault((schedd, job_id), Job(schedd, job_id))


def _has_whole_ad(job: Job) -> bool:
    """Its ad would name the job that it carries on, unless only some attributes were saved."""
    return bool(job.dossier and job.dossier.job_ad and job.ad.text("GlobalJobId"))


def _agree(one: Job, other: Job) -> bool:
    """Whether two ads name each other as original and copy."""
    return any(
        (original.ad.text("RoutedToJobId"), copy.ad.text("RoutedFromJobId")) == (copy.id, original.id)
        for original, copy in ((one, other), (other, one))
    )


def _apart(one: Job, other: Job) -> float:
    """Seconds between the last that is known of one and the first of the other."""
    if not one.first or not other.first:
        return 0
    return max(one.first - other.last, other.first - one.last, 0)


def _machine(schedd: str) -> str:
    """A machine can be a source twice, as `ce1` and as `ce1/var/log/condor-ce`."""
    return host_in(schedd.partition("/")[0]).lower()


def same_machine(one: str, other: str) -> bool:
    one, other = _machine(one), _machine(other)
    return one == other or (short(one) == short(other) and not ("." in one and "." in other))
