"""Which of the records that a view has read go into its bundle."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from condortop.core.correlate.job import Job
from condortop.core.correlate.model import Model
from condortop.core.host import Host
from condortop.core.scope import DagScope
from condortop.core.snapshot import Snapshot
from condortop.parsers.address import host_in
from condortop.parsers.labels import cluster_label, id_in
from condortop.parsers.record import AD, DAG_FILE, DAGMAN, EVENT, MASTER, NEGOTIATOR, SCHED, START, Origin, Record
from condortop.parsers.shapes.names import shapes

Kept = Mapping[Origin, list[Record]]

_OF_THE_DAEMON = shapes(
    *("banner", "banner-pid", "own-address", "version", "platform", "shutdown", "exit"),
    *("daemon-started", "daemon-stopped", "daemon-exit", "daemon-died"),
)
_NEAR = 3600
"""Seconds around the jobs shown in which a finding may have compared them with others."""


class Selection:
    def __init__(self, snapshot: Snapshot, kept: Kept, hosts: dict[str, Host], counted: Sequence[Job]) -> None:
        """`counted` has the jobs of a tally, which counts those that a filter hides too."""
        self._snapshot, self._kept, self._hosts = snapshot, kept, hosts
        self._jobs = [*snapshot.jobs, *counted]
        self._told = {line.record for story in snapshot.stories for line in story.lines}
        self._told |= {record for finding in snapshot.findings for record in finding.evidence}

    def narrowest_first(self, is_filtered: bool) -> Iterator[set[Record]]:
        """The jobs shown, and then ever more of those with which a finding may have compared them."""
        snapshot = self._snapshot
        shown = {label for job in self._jobs for label in (*job.labels, *_pilots(job))}
        of_findings = shown | {label for finding in snapshot.findings for label in finding.jobs}
        clusters = {cluster_label(label) for label in of_findings}
        jobs = self._jobs_with_lines({id_in(cluster) for cluster in clusters})
        if is_filtered or not snapshot.scope.about_pool:
            for labels in shown, of_findings, {job.label for job in jobs if cluster_label(job.label) in clusters}:
                chosen = self._of_jobs([job for job in jobs if job.label in labels]) | self._told | self._of_the_dag()
                yield chosen | self._surroundings({record.origin.host for record in chosen})
        needed = self._of_jobs([job for job in jobs if job.label in of_findings]) | self._told
        daemons = {record for record in self.everything() if record.origin.kind not in (AD, EVENT) or not record.job}
        near = self._in_window(daemons) if snapshot.scope.about_pool else self._nearby(jobs, of_findings)
        yield needed | self._of_the_dag() | near | self._surroundings({record.origin.host for record in near})
        yield needed | daemons

    def everything(self) -> set[Record]:
        """All that the answer was worked out from."""
        snapshot = self._snapshot
        labels = {job.label for job in self._jobs}
        compares_with_others = any(label not in labels for finding in snapshot.findings for label in finding.jobs)
        # A search for a job passes through hosts that have no part in it.
        hosts = _hosts_of(self._jobs) | {record.origin.host for record in self._told}
        matches = {mark for job in self._jobs for span in job.spans for mark in span.marks}
        chosen: set[Record] = set()
        for origin, records in self._kept.items():
            if origin.kind == NEGOTIATOR and snapshot.scope.about_jobs:  # the rest is of other schedds' jobs
                chosen.update(record for record in records if record in self._told or record in matches)
            elif snapshot.scope.about_pool or compares_with_others or origin.host in hosts:
                chosen.update(records)
        return chosen

    def _jobs_with_lines(self, clusters: set[str]) -> list[Job]:
        """A view of many jobs has let their lines go, so they are joined again."""
        model = Model(self._hosts, lambda job_id: cluster_label(job_id) in clusters)
        for origin, records in self._kept.items():
            model.reader(origin).feed(records)
        model.refresh(thorough=True)
        return list(model.jobs())

    def _of_jobs(self, jobs: list[Job]) -> set[Record]:
        spans = [span for job in jobs for span in (*job.spans, *(span for run in job.attempts for span in run.spans))]
        chosen = {record for span in spans for record in (*span.marks, *(span.lines or ()))}
        with_ads = {_job_of_ad(span.first) for span in spans if span.origin.kind == AD}
        ads = (record for origin, records in self._kept.items() if origin.kind == AD for record in records)
        return chosen | {ad for ad in ads if _job_of_ad(ad) in with_ads}

    def _of_the_dag(self) -> set[Record]:
        if not isinstance(self._snapshot.scope, DagScope):
            return set()
        return {record for log, records in self._kept.items() if log.kind in (DAGMAN, DAG_FILE) for record in records}

    def _in_window(self, records: set[Record]) -> set[Record]:
        scope, time = self._snapshot.scope, self._snapshot.clocks.time
        return {record for record in records if not record.time or scope.covers(time(record), time(record) + _NEAR)}

    def _nearby(self, jobs: list[Job], labels: set[str]) -> set[Record]:
        """What else happened while these jobs lived."""
        hours = {
            hour
            for job in jobs
            if job.label in labels and job.first
            for hour in range(int(job.first // _NEAR) - 1, int(job.last // _NEAR) + 2)
        }
        time = self._snapshot.clocks.time
        return {record for record in self.everything() if time(record) // _NEAR in hours}

    def _surroundings(self, hosts: set[str]) -> set[Record]:
        """What the daemons of these and the shown hosts say of themselves, and the last state of each slot shown."""
        if self._snapshot.scope.about_pool:
            hosts = hosts | {host.name for host in self._snapshot.hosts}
        slots = {(row.host, row.name) for row in self._snapshot.slots}
        chosen: set[Record] = set()
        for origin, records in self._kept.items():
            if origin.host in hosts and origin.kind in (SCHED, START, MASTER):
                chosen.update(record for record in records if record.kind in _OF_THE_DAEMON)
                last_states = {record.slot or "": record for record in records if record.is_a("state")}
                chosen.update(record for slot, record in last_states.items() if (origin.host, slot) in slots)
        return chosen


def _job_of_ad(ad: Record) -> tuple[object, ...]:
    """One history can hold several jobs with one id."""
    return ad.origin, ad.job, (ad.given or {}).get("GlobalJobId")


def _hosts_of(jobs: list[Job]) -> set[str]:
    spans = (span for job in jobs for span in (*job.spans, *(span for run in job.attempts for span in run.spans)))
    hosts = {span.origin.host for span in spans if span.origin.kind != NEGOTIATOR}
    pilots = [run.pilot for job in jobs for run in job.attempts if run.pilot]
    hosts |= {name for pilot in pilots for name in (pilot.host, host_in(pilot.schedd))}
    return hosts | {host_in(part.schedd) for job in jobs for part in job.parts}


def _pilots(job: Job) -> list[str]:
    return [attempt.pilot.label for attempt in job.attempts if attempt.pilot]
