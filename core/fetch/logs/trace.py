"""Gathers what the kinds of evidence need in order to tell the story of some jobs.

Every host is searched for the ids. What those lines reveal (a shadow's pid, a slot, a time) leads to the rest.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from condortop.core.correlate.job import Job
from condortop.core.correlate.model import Model
from condortop.core.evidence.kinds import evidence_of
from condortop.core.evidence.leads import Sighting
from condortop.core.evidence.span import first_of
from condortop.core.fetch.logs.feed import Feed
from condortop.core.host import LogInfo
from condortop.core.need import Need
from condortop.parsers.labels import cluster_in
from condortop.parsers.user_input.selectors import JobSelector


class Trace:
    """Asked again after each answer, until no need is new. It remembers what it has gone through."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._seen: dict[Feed, set[object]] = defaultdict(set)

    def _is_new(self, feed: Feed, lead: object) -> bool:
        seen = self._seen[feed]
        if lead in seen:
            return False
        seen.add(lead)
        return True

    def forget(self, feed: Feed) -> None:
        self._seen.pop(feed, None)

    def needs(self, feeds: dict[str, Feed], selectors: Sequence[JobSelector], jobs: list[Job]) -> Iterator[Need]:
        """`feeds` are those of the hosts that can be asked now."""
        for feed in feeds.values():
            for selector in selectors:
                if self._is_new(feed, selector):
                    yield from self._of_job(feed, selector)
        yield from self._of_spans(feeds, selectors)
        for name, found in sightings(feeds, jobs).items():
            for log in feeds[name].logs:
                leads = evidence_of(log.origin.kind).leads
                if not feeds[name].store.holds_whole(log):
                    for sighting in found:
                        yield from leads.of_sighting(log, sighting)

    def _of_job(self, feed: Feed, selector: JobSelector) -> Iterator[Need]:
        host = feed.client.host
        by_kind: dict[str, list[LogInfo]] = defaultdict(list)
        for log in feed.logs:
            by_kind[log.origin.kind].append(log)
        for kind, logs in by_kind.items():
            leads = evidence_of(kind).leads
            yield from leads.of_job_in(logs, host, selector)
            if not host.zone_known:
                yield from (need for log in logs for need in leads.of_clock(log))

    def _of_spans(self, feeds: dict[str, Feed], selectors: Sequence[JobSelector]) -> Iterator[Need]:
        for job_id in ids_meant(selectors, self._model.spans):
            for span in self._model.spans[job_id]:
                origin = span.origin
                feed = feeds.get(origin.host)
                if not feed:
                    continue
                # The logs of a loose host may have two clocks, and then a change in either changes a time's place.
                shift = self._model.clocks.shift(origin, span.first.time) if feed.client.host.loose else 0
                if self._is_new(feed, (origin, job_id, span.first.position, span.last.position, shift)):
                    yield from evidence_of(origin.kind).leads.of_span(span, feed.client.host)


def ids_meant(selectors: Sequence[JobSelector], job_ids: Iterable[str]) -> list[str]:
    clusters = {str(selector.cluster) for selector in selectors if selector.proc is None}
    procs = {f"{selector.cluster}.{selector.proc}" for selector in selectors}
    return [job_id for job_id in job_ids if job_id in procs or cluster_in(job_id) in clusters]


def sightings(feeds: dict[str, Feed], jobs: list[Job]) -> dict[str, list[Sighting]]:
    """By host: the attempts that the access point puts there, and whose id the startd's own lines do not have."""
    loose = [name for name, feed in feeds.items() if feed.client.host.loose]
    found: dict[str, list[Sighting]] = defaultdict(list)
    for job in jobs:
        for attempt in job.attempts:
            if attempt.submit_side and not first_of(attempt.startd, "job-id"):
                began = attempt.start or attempt.seen
                sighting = Sighting(attempt.slot, began, attempt.end or began, attempt.outcome == "refused")
                for name in {attempt.host, *loose} & feeds.keys():
                    found[name].append(sighting)
    return found
