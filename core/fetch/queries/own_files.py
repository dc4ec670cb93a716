"""A job's own event log and error file, at the paths that its ad gives."""

from __future__ import annotations

import posixpath
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import cache, partial

from condortop.core.correlate.job import Job
from condortop.core.evidence.error_file import ErrorFile, Tail, error_file_of, read_ends
from condortop.core.evidence.kinds import evidence_of
from condortop.core.evidence.span import Role
from condortop.core.fetch.queries.intake import FEW_JOBS, Intake
from condortop.core.queries.files import ERROR_FILE, EVENT_LOG, OUTPUT_FILE
from condortop.core.queries.query import FileEnd, FileQuery, OwnedFile, Question
from condortop.core.queries.reply import Answered, Reply
from condortop.core.sources.probe_client import ProbeClient
from condortop.core.sources.runner import Runner
from condortop.parsers.logs.error_line import JobFile
from condortop.parsers.record import EVENT, Origin, Record
from condortop.parsers.tools.job_ad import date

_MOST_ERROR_FILES = 2000
_ERROR_BYTES, _ERROR_BYTES_FOR_FEW = 16 << 10, 256 << 10
_MOST_EVENT_JOBS = 200
_EVENT_BYTES = 4 << 20
_AGAIN = 30
_NO_FILE = ("", "/dev/null", "NUL")


class OwnFiles:
    def __init__(self, runner: Runner, intake: Intake) -> None:
        self._runner, self._intake = runner, intake
        self._unread: dict[str, tuple[object, ...]] = {}
        """By label, the stage at which a job was told why its error file is not read."""
        self._event_logs = cache(_event_log)
        self._events_taken: dict[Origin, Counter[str]] = defaultdict(Counter)

    def ask_for_events(self, client: ProbeClient, jobs: list[Job]) -> None:
        """Among many jobs, only for those that did not simply run well."""
        few = len(jobs) <= FEW_JOBS
        if len(jobs) > _MOST_EVENT_JOBS:
            jobs = [job for job in jobs if job.attempts and not job.untroubled][:_MOST_EVENT_JOBS]
        by_file: dict[tuple[str, str], list[Job]] = defaultdict(list)
        for job in jobs:
            own, of_nodes = _path(job, "UserLog"), _path(job, "DAGManNodesLog")
            if (own or of_nodes) and not _is_in_a_followed_log(job, client):
                by_file[own or of_nodes, job.account].append(job)
            if own and of_nodes not in ("", own) and _has_failed(job):  # only this has its POST script's end
                by_file[of_nodes, job.account].append(job)
        for (path, owner), its_jobs in by_file.items():
            file = OwnedFile(path, owner, _EVENT_BYTES, tuple(job.id for job in its_jobs))
            stages = tuple((job.id, _stage(job, few)) for job in its_jobs)
            question = EVENT_LOG.of(file, host=client.host.name, version=stages, listed=few)
            self._runner.ask(question, partial(self._take_events, client, path, its_jobs))

    def _take_events(self, client: ProbeClient, path: str, jobs: list[Job], reply: Reply[FileEnd]) -> None:
        if not isinstance(reply, Answered):
            return
        end = reply.value
        origin = self._event_logs(client.host.name, path)
        splitter = evidence_of(EVENT).new_splitter(origin, client.stamp_reader(end.mtime))
        submitted = {job.id: date(job.ad, "QDate") for job in jobs}
        taken, counted = self._events_taken[origin], Counter[str]()
        position = taken.total()
        fresh: list[Record] = []
        for record in splitter.feed(path, 0, end.data):
            # A log that is appended to for years holds earlier jobs with the same ids.
            if record.job in submitted and record.time >= submitted[record.job] - 3600:
                counted[record.text] += 1
                if counted[record.text] > taken[record.text]:
                    taken[record.text] += 1
                    record.position = record.at = position + len(fresh)
                    fresh.append(record)
        self._intake.on_records(origin, fresh)

    def ask_for_error_files(self, client: ProbeClient, jobs: list[Job]) -> None:
        """Among many jobs, for those that failed, and then for those that ended well and may hide a failure."""
        few = len(jobs) <= FEW_JOBS
        wanted = sorted((job for job in jobs if few or _has_failed(job) or job.state == "completed"), key=_has_failed)
        wanted.reverse()
        host = client.host.name
        if len(wanted) > _MOST_ERROR_FILES:
            why = f"only those of {_MOST_ERROR_FILES:,} jobs were read, the failed ones first"
            self._runner.skip(Question(ERROR_FILE, host, ()), why)
        by_end = sorted(jobs, key=_last_ended) if wanted else []
        last_writers = {path: job for job in by_end for path in (_output_path(job), _error_path(job))}
        for job in wanted[:_MOST_ERROR_FILES]:
            path, stage = _error_path(job), _stage(job, few)
            may_read_output = _has_failed(job) and _output_path(job) not in ("", path)
            take = partial(self._take_error, host, job, few, may_read_output and last_writers[_output_path(job)] is job)
            if path and last_writers[path] is job:
                self._ask_for_tail(ERROR_FILE, "error", path, host, job, few, take)
            elif self._unread.get(job.label) != stage:
                self._unread[job.label] = stage
                problem = "The job has no error file; add `error =` to its submit file."
                if path:
                    writer = last_writers[path].id
                    problem = f"Job {writer} wrote to {path} later. Put $(Process) in the name of the error file."
                take(Tail(path, problem=problem), 0)

    def _ask_for_tail(
        self,
        query: FileQuery,
        stream: str,
        path: str,
        host: str,
        job: Job,
        few: bool,
        then: Callable[[Tail, float], object],
    ) -> None:
        """`then` also gets the time at which the file last changed."""

        def take(reply: Reply[FileEnd]) -> None:
            if isinstance(reply, Answered):
                then(Tail(path, reply.value.data, reply.value.size > len(reply.value.data)), reply.value.mtime)
            else:
                then(Tail(path, problem=f"Its {stream} file {path} was not read: {reply.why}."), 0)

        file = OwnedFile(path, job.account, _ERROR_BYTES_FOR_FEW if few else _ERROR_BYTES)
        listed = _has_failed(job) and query is ERROR_FILE
        self._runner.ask(query.of(file, host=host, subject=job.label, version=_stage(job, few), listed=listed), take)

    def _take_error(self, host: str, job: Job, few: bool, has_output: bool, error: Tail, written: float) -> None:
        def show(output: Tail | None, output_written: float) -> JobFile:
            file = read_ends(error, lambda: output) or JobFile(error.path, [])
            when = output_written if file.error_line and file.error_line.in_output else written
            self._file(job, error_file_of(file if few else file._replace(lines=[]), host, job.id, when))
            return file

        error_line = show(None, 0).error_line
        if has_output and not (error_line and error_line.is_error):
            self._ask_for_tail(OUTPUT_FILE, "output", _output_path(job), host, job, few, show)

    def _file(self, job: Job, error_file: ErrorFile) -> None:
        if job.dossier:
            job.dossier.error_file = error_file
            self._intake.amended(job.dossier)


def _stage(job: Job, few: bool) -> tuple[object, ...]:
    """Changes whenever the job may have written more. The files of a few running jobs are also read now and then."""
    outcome = job.attempts[-1].outcome if job.attempts else ""
    period = time.monotonic() // _AGAIN if few and job.state == "running" else 0
    return outcome, period, *map(job.ad.text, ("JobStatus", "EnteredCurrentStatus", "NumShadowStarts"))


def _has_failed(job: Job) -> bool:
    return any(attempt.failed for attempt in job.attempts)


def _event_log(host: str, path: str) -> Origin:
    return Origin(host, path, EVENT, posixpath.basename(path), absolute=True)


def _is_in_a_followed_log(job: Job, client: ProbeClient) -> bool:
    """The global event log tells the same."""
    logs = client.host.logs
    return any(span.role is Role.EVENTS and span.origin.path in logs and span.find("submitted") for span in job.spans)


def _error_path(job: Job) -> str:
    return _path(job, "MATCH_EXP_Err") or _path(job, "Err")


def _output_path(job: Job) -> str:
    return _path(job, "MATCH_EXP_Out") or _path(job, "Out")


def _path(job: Job, attribute: str) -> str:
    name = job.ad.text(attribute)
    return "" if name in _NO_FILE else posixpath.join(job.ad.text("Iwd"), name)


def _last_ended(job: Job) -> float:
    return max((attempt.end or 0 for attempt in job.attempts), default=0)
