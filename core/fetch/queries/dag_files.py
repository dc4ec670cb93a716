"""A DAG's own files on its access point: DAGMan's log, read on as it grows, and the input files that the log names."""

from __future__ import annotations

import posixpath
import time
from dataclasses import dataclass
from functools import partial

from condortop.core.correlate.dag_paths import inputs_named_in_log, log_path, options_of, parts_named_in_input
from condortop.core.correlate.job import Job
from condortop.core.evidence.kinds import evidence_of
from condortop.core.fetch.queries.runner import Errands
from condortop.core.sources.owned import MOST_BYTES, FileEnd, OwnedFile
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.logs.splitter import Splitter
from condortop.parsers.record import DAG_FILE, DAGMAN, Origin, Record
from condortop.parsers.tools.dagman_arguments import DagOptions

MOST_DAGS = 200
"""Sub-DAGs whose logs are read, and input files that are read."""
_MOST_LOG_BYTES = 8 * MOST_BYTES
_AGAIN = 2.0


@dataclass(eq=False)
class _Log:
    origin: Origin
    owner: str
    folder: str
    """In which DAGMan runs."""
    options: DagOptions
    splitter: Splitter | None = None
    offset: int = 0
    may_grow: bool = True
    has_more: bool = True


class DagFiles:
    def __init__(self, errands: Errands, follow: bool) -> None:
        self._errands, self._follow = errands, follow
        self._logs: dict[tuple[str, str], _Log] = {}
        self._outermost: Job | None = None
        self._inputs: set[tuple[str, str]] = set()
        self._asked_at: dict[str, float] = {}
        """By host; infinite while it has not answered."""

    def has_tried(self, job: Job) -> bool:
        log = self._logs.get((job.schedd.rpartition("@")[2], log_path(job, self._outermost)))
        return bool(log and not log.has_more)

    def ask(self, peer: ProbeClient, dagman_jobs: list[Job]) -> None:
        """One request reads on in the logs of all these jobs. The first is that of the outermost DAG."""
        self._outermost = next(iter(dagman_jobs), None)
        host = peer.host.name
        waited = time.monotonic() - self._asked_at.get(host, 0)
        if waited < 0:
            return
        if len(dagman_jobs) > MOST_DAGS:
            self._errands.notes["most DAGs"] = f"Only the logs of {MOST_DAGS} sub-DAGs were read."
        due = []
        for job in dagman_jobs[:MOST_DAGS]:
            log = self._log_of(job, host)
            # Its last lines come just before it leaves the queue.
            grew = log.may_grow or job.state == "running"
            if log not in due and (log.has_more or (self._follow and grew and waited > _AGAIN)):
                log.may_grow = job.state == "running"
                due.append(log)
        if due:
            self._asked_at[host] = float("inf")
            files = [OwnedFile(log.origin.path, log.owner, MOST_BYTES, start=log.offset) for log in due]
            self._errands.read(peer, files, partial(self._take_logs, peer, due, dagman_jobs))

    def _log_of(self, job: Job, host: str) -> _Log:
        path = log_path(job, self._outermost)
        if (host, path) not in self._logs:
            origin = Origin(host, path, DAGMAN, posixpath.basename(path), absolute=True)
            owner = job.ad.text("OsUser") or job.ad.text("Owner")
            self._logs[host, path] = _Log(origin, owner, job.ad.text("Iwd"), options_of(job, self._outermost))
        return self._logs[host, path]

    def _take_logs(self, peer: ProbeClient, logs: list[_Log], dagman_jobs: list[Job], ends: list[FileEnd]) -> None:
        self._asked_at[peer.host.name] = time.monotonic()
        inputs: list[tuple[_Log, str, str]] = []
        for log, end in zip(logs, ends, strict=True):
            records = self._take_log(peer, log, end)
            inputs += [(log, *named) for named in inputs_named_in_log(records, log.folder, log.options)]
        self._ask_for_inputs(peer, inputs)
        self.ask(peer, dagman_jobs)

    def _take_log(self, peer: ProbeClient, log: _Log, end: FileEnd) -> list[Record]:
        path, notes = log.origin.path, self._errands.notes
        log.has_more = False
        notes.pop(("dagman", path), None)
        if end.error:
            notes["dagman", path] = (
                f"DAGMan's log {path} was not read: {end.error}. "
                "Without it, nothing is known of scripts or of nodes that had no job."
            )
            return []
        if end.size < log.offset or end.size - log.offset > _MOST_LOG_BYTES:  # replaced, or too long
            log.offset, log.has_more, log.splitter = max(end.size - _MOST_LOG_BYTES, 0), True, None
            if log.offset:
                notes["long", path] = f"Only the last {_MOST_LOG_BYTES >> 20} MiB of {path} were read."
            return []
        log.splitter = log.splitter or evidence_of(DAGMAN).new_splitter(log.origin, peer.stamp_reader(end.mtime))
        records = log.splitter.feed(log.origin.name, log.offset, end.data) + log.splitter.flush()
        log.offset += len(end.data)
        log.has_more = bool(end.data) and log.offset < end.size
        self._errands.on_records(log.origin, records)
        return records

    def _ask_for_inputs(self, peer: ProbeClient, inputs: list[tuple[_Log, str, str]]) -> None:
        """Each input comes with the log of its DAG, the folder in which DAGMan reads it, and its path."""
        new = []
        for log, folder, path in inputs:
            if (peer.host.name, path) not in self._inputs and len(self._inputs) < 5 * MOST_DAGS:
                self._inputs.add((peer.host.name, path))
                new.append((log, folder, path))
        if new:
            files = [OwnedFile(path, log.owner, MOST_BYTES) for log, _, path in new]
            self._errands.read(peer, files, partial(self._take_inputs, peer, new))

    def _take_inputs(self, peer: ProbeClient, inputs: list[tuple[_Log, str, str]], ends: list[FileEnd]) -> None:
        """One that cannot be read only leaves the nodes that never ran without names."""
        parts: list[tuple[_Log, str, str]] = []
        for (log, folder, path), end in zip(inputs, ends, strict=True):
            origin = Origin(peer.host.name, path, DAG_FILE, posixpath.basename(path), absolute=True)
            splitter = evidence_of(DAG_FILE).new_splitter(origin, peer.stamp_reader(end.mtime))
            records = splitter.feed(origin.name, 0, end.data) + splitter.flush(final=True)
            self._errands.on_records(origin, records)
            parts += [(log, *named) for named in parts_named_in_input(records, folder)]
        self._ask_for_inputs(peer, parts)
