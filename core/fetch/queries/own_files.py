"""A job's own event log and error file, at the paths that its ad gives."""

from __future__ import annotations

import posixpath
import time
from collections import Counter, defaultdict
from functools import cache, partial

from condortop.core.correlate.job import Job
from condortop.core.evidence.error_file import ErrorFile, error_line
from condortop.core.evidence.kinds import evidence_of
from condortop.core.evidence.span import Role
from condortop.core.fetch.queries.runner import FEW_JOBS, Errands
from condortop.core.sources.owned import FileEnd, OwnedFile
from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.logs.error_line import ErrorLine
from condortop.parsers.record import EVENT, Origin, Record
from condortop.parsers.tools.job_ad import date

_MOST_ERROR_FILES = 2000
_ERROR_BYTES, _ERROR_BYTES_FOR_FEW = 16 << 10, 256 << 10
_LINES_KEPT = 500
_MOST_EVENT_JOBS = 200
_EVENT_BYTES = 4 << 20
_AGAIN = 30
_NO_FILE = ("", "/dev/null", "NUL")


class OwnFiles:
    def __init__(self, errands: Errands) -> None:
        self._errands = errands
        self._event_logs = cache(_event_log)
        self._events_taken: dict[Origin, Counter[str]] = defaultdict(Counter)

    def ask_for_events(self, peer: ProbeClient, jobs: list[Job]) -> None:
        """Among many jobs, only for those that did not simply run well."""
        few = len(jobs) <= FEW_JOBS
        if len(jobs) > _MOST_EVENT_JOBS:
            jobs = [job for job in jobs if job.attempts and not job.untroubled][:_MOST_EVENT_JOBS]
        by_file: dict[tuple[str, str], list[Job]] = defaultdict(list)
        for job in jobs:
            path = _path(job, "UserLog") or _path(job, "DAGManNodesLog")
            is_needed = path and not _is_in_a_followed_log(job, peer)
            if is_needed and self._errands.is_new(("events", job.label), _stage(job, few)):
                by_file[path, _account(job)].append(job)
        files = [OwnedFile(*file, _EVENT_BYTES, tuple(job.id for job in its)) for file, its in by_file.items()]

        def answered(ends: list[FileEnd]) -> None:
            for file, its_jobs, end in zip(files, by_file.values(), ends, strict=True):
                self._take_events(peer, file.path, its_jobs, end)
                self._errands.notes.pop(("events", file.path), None)
                if end.error and few:
                    self._errands.notes["events", file.path] = f"The event log {file.path} was not read: {end.error}."

        if files:
            self._errands.read(peer, files, answered)

    def _take_events(self, peer: ProbeClient, path: str, jobs: list[Job], end: FileEnd) -> None:
        origin = self._event_logs(peer.host.name, path)
        splitter = evidence_of(EVENT).new_splitter(origin, peer.stamp_reader(end.mtime))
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
        self._errands.on_records(origin, fresh)

    def ask_for_error_files(self, peer: ProbeClient, jobs: list[Job]) -> None:
        """Among many jobs, only for those that failed."""
        few = len(jobs) <= FEW_JOBS
        failed = [job for job in jobs if few or any(attempt.failed for attempt in job.attempts)]
        if len(failed) > _MOST_ERROR_FILES:
            note = f"Only the error files of the first {_MOST_ERROR_FILES:,} failed jobs were read."
            self._errands.notes["most error files"] = note
        wanted = [
            job for job in failed[:_MOST_ERROR_FILES] if self._errands.is_new(("error", job.label), _stage(job, few))
        ]
        last_writers = {_error_path(job): job for job in sorted(jobs, key=_last_ended)} if wanted else {}
        to_read = []
        for job in wanted:
            path = _error_path(job)
            if not path:
                self._file(job, ErrorFile("", problem="The job has no error file; add `error =` to its submit file."))
            elif (writer := last_writers[path]) is not job:
                problem = f"Job {writer.id} wrote to {path} later. Put $(Process) in the name of the error file."
                self._file(job, ErrorFile(path, problem=problem))
            else:
                to_read.append(job)
        most = _ERROR_BYTES_FOR_FEW if few else _ERROR_BYTES
        files = [OwnedFile(_error_path(job), _account(job), most) for job in to_read]
        if files:
            self._errands.read(peer, files, partial(self._take_error_files, peer, to_read, few))

    def _take_error_files(self, peer: ProbeClient, jobs: list[Job], few: bool, ends: list[FileEnd]) -> None:
        read = cache(_lines_and_telling)  # the jobs of a sweep often fail with the very same words
        for job, end in zip(jobs, ends, strict=True):
            path = _error_path(job)
            lines, telling = read(end.data, end.size > len(end.data))
            if end.error:
                problem = f"Its error file {path} was not read: {end.error}."
            elif not lines:
                problem = f"Its error file {path} is empty."
            elif not telling:
                problem = f"Its error file {path} ends with nothing but warnings or progress bars."
            else:
                problem = ""
            mark = error_line(peer.host.name, path, job.id, end.mtime, telling) if telling else None
            self._file(job, ErrorFile(path, lines if few else [], problem, mark))

    def _file(self, job: Job, error_file: ErrorFile) -> None:
        if job.dossier:
            job.dossier.error_file = error_file
            self._errands.amended(job.dossier)


def _stage(job: Job, few: bool) -> tuple[object, ...]:
    """Changes whenever the job may have written more. The files of a few running jobs are also read now and then."""
    outcome = job.attempts[-1].outcome if job.attempts else ""
    period = time.monotonic() // _AGAIN if few and job.state == "running" else 0
    return outcome, period, *map(job.ad.text, ("JobStatus", "EnteredCurrentStatus", "NumShadowStarts"))


def _lines_and_telling(data: bytes, cut: bool) -> tuple[list[str], ErrorLine | None]:
    from condortop.parsers.logs.error_file import plain_lines, telling_line

    lines = plain_lines(data.decode("utf-8", "replace"))
    lines = lines[1:] if cut and len(lines) > 1 else lines
    return lines[-_LINES_KEPT:], telling_line(lines)


def _event_log(host: str, path: str) -> Origin:
    return Origin(host, path, EVENT, posixpath.basename(path), absolute=True)


def _is_in_a_followed_log(job: Job, peer: ProbeClient) -> bool:
    """The global event log tells the same."""
    logs = peer.host.logs
    return any(span.role is Role.EVENTS and span.origin.path in logs and span.find("submitted") for span in job.spans)


def _account(job: Job) -> str:
    return job.ad.text("OsUser") or job.ad.text("Owner")


def _error_path(job: Job) -> str:
    return _path(job, "MATCH_EXP_Err") or _path(job, "Err")


def _path(job: Job, attribute: str) -> str:
    name = job.ad.text(attribute)
    return "" if name in _NO_FILE else posixpath.join(job.ad.text("Iwd"), name)


def _last_ended(job: Job) -> float:
    return max((attempt.end or 0 for attempt in job.attempts), default=0)
