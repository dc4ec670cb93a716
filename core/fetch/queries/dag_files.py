"""A DAG's own files on its access point: DAGMan's log, read on as it grows, and the input files that the log names.

The log is read by offset and not by the probe's follower, as a home folder that hangs must not stop the daemons' logs.
"""

from __future__ import annotations

import posixpath
import time
from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial

from condortop.core.correlate.dag_paths import inputs_named_in_log, log_path, options_of, parts_named_in_input
from condortop.core.correlate.job import Job
from condortop.core.evidence.kinds import evidence_of
from condortop.core.fetch.queries.intake import Intake
from condortop.core.queries.files import DAG_INPUT, DAGMAN_LOG
from condortop.core.queries.query import MOST_BYTES, FileEnd, OwnedFile, Question
from condortop.core.queries.reply import Answered, Reply
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.runner import Runner
from condortop.parsers.address import host_in
from condortop.parsers.logs.dag_file import SUBMIT_FILE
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
    has_more: bool = True
    parts: int = 0
    """How often a reply has left more to read."""


class DagFiles:
    def __init__(self, runner: Runner, intake: Intake, follow: bool) -> None:
        self._runner, self._intake, self._follow = runner, intake, follow
        self._logs: dict[tuple[str, str], _Log] = {}
        self._outermost: Job | None = None
        self._inputs: set[tuple[str, str]] = set()

    def has_tried(self, job: Job) -> bool:
        log = self._logs.get((host_in(job.schedd), log_path(job, self._outermost)))
        return bool(log and not log.has_more)

    def ask(self, client: ProbeClient, dagman_jobs: list[Job]) -> None:
        """One request reads on in the logs of all these jobs. The first is that of the outermost DAG."""
        self._outermost = next(iter(dagman_jobs), None)
        host = client.host.name
        if len(dagman_jobs) > MOST_DAGS:
            self._runner.skip(Question(DAGMAN_LOG, host, ()), f"only those of {MOST_DAGS} sub-DAGs were read")
        # A sub-DAG that was retried has several jobs and one log.
        for log, job in {self._log_of(job, host): job for job in dagman_jobs[:MOST_DAGS]}.items():
            # Its last lines come just before it leaves the queue, so a change of state reads it once more.
            period = time.monotonic() // _AGAIN if job.state == "running" else job.state
            file = OwnedFile(log.origin.path, log.owner, MOST_BYTES, start=log.offset)
            question = DAGMAN_LOG.of(file, host=host, version=(log.parts, self._follow and (job.id, period)))
            self._runner.ask(question, partial(self._take_log, client, log))

    def _log_of(self, job: Job, host: str) -> _Log:
        path = log_path(job, self._outermost)
        if (host, path) not in self._logs:
            origin = Origin(host, path, DAGMAN, posixpath.basename(path), absolute=True)
            owner = job.account
            self._logs[host, path] = _Log(origin, owner, job.ad.text("Iwd"), options_of(job, self._outermost))
        return self._logs[host, path]

    def _take_log(self, client: ProbeClient, log: _Log, reply: Reply[FileEnd]) -> None:
        log.has_more = False
        if isinstance(reply, Answered):
            records = self._read_on(client, log, reply.value)
            log.parts += log.has_more
            self._ask_for_inputs(client, log.owner, inputs_named_in_log(records, log.folder, log.options))

    def _read_on(self, client: ProbeClient, log: _Log, end: FileEnd) -> list[Record]:
        if end.size < log.offset or end.size - log.offset > _MOST_LOG_BYTES:  # replaced, or too long
            log.offset, log.has_more, log.splitter = max(end.size - _MOST_LOG_BYTES, 0), True, None
            if log.offset:
                why = f"only the last {_MOST_LOG_BYTES >> 20} MiB of {log.origin.path} were read"
                self._runner.skip(Question(DAGMAN_LOG, client.host.name, (log.origin.path,)), why)
            return []
        log.splitter = log.splitter or evidence_of(DAGMAN).new_splitter(log.origin, client.stamp_reader(end.mtime))
        records = log.splitter.feed(log.origin.name, log.offset, end.data) + log.splitter.flush()
        log.offset += len(end.data)
        log.has_more = bool(end.data) and log.offset < end.size
        self._intake.on_records(log.origin, records)
        return records

    def _ask_for_inputs(self, client: ProbeClient, owner: str, inputs: Iterable[tuple[str, str]]) -> None:
        """Each input is the folder in which DAGMan reads it, and its path."""
        for folder, path in inputs:
            if len(self._inputs) < 5 * MOST_DAGS:
                self._inputs.add((client.host.name, path))
                file = OwnedFile(path, owner, MOST_BYTES)
                question = DAG_INPUT.of(file, host=client.host.name, listed=not path.endswith(SUBMIT_FILE))
                self._runner.ask(question, partial(self._take_input, client, owner, folder, path))

    def _take_input(self, client: ProbeClient, owner: str, folder: str, path: str, reply: Reply[FileEnd]) -> None:
        """One that cannot be read only leaves the nodes that never ran without names."""
        if isinstance(reply, Answered):
            origin = Origin(client.host.name, path, DAG_FILE, posixpath.basename(path), absolute=True)
            splitter = evidence_of(DAG_FILE).new_splitter(origin, client.stamp_reader(reply.value.mtime))
            records = splitter.feed(origin.name, 0, reply.value.data) + splitter.flush(final=True)
            self._intake.on_records(origin, records)
            self._ask_for_inputs(client, owner, parts_named_in_input(records, folder))
