"""Which of the records that a view has read go into its bundle."""

from __future__ import annotations

from collections.abc import Iterator, Mapping

from condortop.core.correlate.model import Model
from condortop.core.host import Host
from condortop.core.snapshot import Snapshot
from condortop.parsers.labels import id_in
from condortop.parsers.record import AD, MASTER, NEGOTIATOR, SCHED, START, Origin, Record
from condortop.parsers.shapes.names import shapes

Kept = Mapping[Origin, list[Record]]

_OF_THE_DAEMON = shapes(
    *("banner", "banner-pid", "own-address", "version", "platform", "shutdown", "exit"),
    *("daemon-started", "daemon-stopped", "daemon-exit", "daemon-died"),
)


def everything(snapshot: Snapshot, kept: Kept) -> set[Record]:
    """All that the answer was worked out from."""
    told = {line.record for story in snapshot.stories for line in story.lines} | _evidence(snapshot)
    labels = {job.label for job in snapshot.jobs}
    compares_with_others = any(label not in labels for finding in snapshot.findings for label in finding.jobs)
    # A search for a job passes through hosts that have no part in it.
    hosts = _hosts_of_jobs(snapshot) | {record.origin.host for record in told}
    chosen: set[Record] = set()
    for origin, records in kept.items():
        if origin.kind == NEGOTIATOR and snapshot.scope.about_jobs:  # the rest is of other schedds' jobs
            chosen |= told.intersection(records) | _matches(snapshot, origin)
        elif snapshot.scope.about_pool or compares_with_others or origin.host in hosts:
            chosen.update(records)
    return chosen


def narrowest_first(snapshot: Snapshot, kept: Kept, hosts: dict[str, Host]) -> Iterator[set[Record]]:
    """For a filtered view: the jobs shown, and then also those with which its findings may compare them."""
    shown = {job.label for job in snapshot.jobs}
    of_findings = {label for finding in snapshot.findings for label in finding.jobs}
    clusters = {_cluster(label) for label in of_findings}
    ids = {id_in(label) for label in shown}
    cluster_ids = {id_in(cluster) for cluster in clusters}
    model = Model(hosts, lambda job_id: job_id in ids or _cluster(job_id) in cluster_ids)
    for origin, records in kept.items():
        model.reader(origin).feed(records)
    model.refresh(thorough=True)
    of_same_clusters = {job.label for job in model.jobs() if _cluster(job.label) in clusters}
    tried: list[set[str]] = []
    for labels in shown, shown | of_findings, shown | of_findings | of_same_clusters:
        if labels not in tried:
            tried.append(labels)
            chosen = _of_jobs(model, kept, labels) | _evidence(snapshot)
            yield chosen | _surroundings(snapshot, kept, {record.origin.host for record in chosen})


def _cluster(label: str) -> str:
    return label.rpartition(".")[0]


def _evidence(snapshot: Snapshot) -> set[Record]:
    return {record for finding in snapshot.findings for record in finding.evidence}


def _matches(snapshot: Snapshot, origin: Origin) -> set[Record]:
    return {mark for job in snapshot.jobs for span in job.spans if span.origin is origin for mark in span.marks}


def _hosts_of_jobs(snapshot: Snapshot) -> set[str]:
    schedd_hosts = {job.schedd.rpartition("@")[2] for job in snapshot.jobs}
    return schedd_hosts | {span.origin.host for job in snapshot.jobs for run in job.attempts for span in run.spans}


def _of_jobs(model: Model, kept: Kept, labels: set[str]) -> set[Record]:
    jobs = [job for job in model.jobs() if job.label in labels]
    spans = [span for job in jobs for span in (*job.spans, *(span for run in job.attempts for span in run.spans))]
    chosen = {record for span in spans for record in (*span.marks, *(span.lines or ()))}
    with_ads = {(span.origin, span.job) for span in spans if span.origin.kind == AD}
    ads = (record for origin, records in kept.items() if origin.kind == AD for record in records)
    return chosen | {ad for ad in ads if (ad.origin, ad.job) in with_ads}


def _surroundings(snapshot: Snapshot, kept: Kept, hosts: set[str]) -> set[Record]:
    """What the daemons of these and the shown hosts say of themselves, and the last state of each slot shown."""
    hosts = hosts | {host.name for host in snapshot.hosts}
    slots = {(row.host, row.name) for row in snapshot.slots}
    chosen: set[Record] = set()
    for origin, records in kept.items():
        if origin.host in hosts and origin.kind in (SCHED, START, MASTER):
            chosen.update(record for record in records if record.kind in _OF_THE_DAEMON)
            last_states = {record.slot or "": record for record in records if record.is_a("state")}
            chosen.update(record for slot, record in last_states.items() if (origin.host, slot) in slots)
    return chosen
