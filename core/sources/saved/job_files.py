"""The ends of the error and output files in a submit folder. Nothing is read until a job is asked about."""

from __future__ import annotations

import os
import posixpath
import re
from collections import defaultdict
from functools import cached_property

from condortop.core.evidence.error_file import Tail, job_file_in, read_ends
from condortop.core.evidence.kinds import evidence_of
from condortop.core.host import SavedErrorFile
from condortop.core.sources.saved.file_names import Candidates, FileNames, LoggedJob, Stream, stream_by_name
from condortop.core.sources.saved.found import Found
from condortop.parsers.logs.error_line import JobFile
from condortop.parsers.record import AD, Origin, Record
from condortop.parsers.stamps import DAY, LocalZone, StampReader
from condortop.parsers.tools.classad import Ad
from condortop.parsers.tools.job_ad import date

_LARGEST_LOG = 256 << 20
_BYTES_READ = 64 << 10
_ZONE_STEP, _SAME_MOMENT = 900, 60
_AFTER_THE_END = 300
_SURELY_LATER = 5
"""Seconds. Two jobs that end closer together may have sent their files in either order."""
_SENT_OUTPUT = re.compile(r"\s[1-9]\d*\s+-\s+Run Bytes Sent By Job")
_ENDINGS = ("executing", "terminated", "evicted", "shadow-exception", "remote-error")


class JobFiles:
    def __init__(self, logs: list[tuple[Found, str]], others: list[Found], top: str) -> None:
        """`logs` are the event logs and ads, each with its kind. No file outside `top` is read."""
        self._logs, self._others, self._top = logs, others, top
        self._last_stamps: dict[str, float] = {}
        self._read: dict[tuple[LoggedJob, bool], JobFile | None] = {}

    def of(self, job_id: str, log_paths: list[str], failed: bool, has_ended: bool) -> JobFile | None:
        """`log_paths` tell apart the jobs that have one id. Output is read only for one that `failed`."""
        jobs = self._jobs.get(job_id, [])
        if len(jobs) > 1:
            jobs = [job for job in jobs if any(log.path in log_paths for log in job.logs)]
        if len(jobs) != 1 or not jobs[0].began:
            return None
        (job,) = jobs
        if (job, failed) not in self._read:
            error = self._end(job, "error")
            self._read[job, failed] = read_ends(error, lambda: self._end(job, "output") if failed else None)
        return self._read[job, failed]

    def of_no_job(self) -> list[str]:
        errors = (file for file in self._others if stream_by_name(file) == "error" and file.path not in self._writers)
        return [posixpath.relpath(file.path, self._top) for file in errors if file.sample(64).strip()]

    def _end(self, job: LoggedJob, stream: Stream) -> Tail | None:
        found = self._candidates[stream][job]
        if not found.files:
            is_missing = found.named and found.named != "/dev/null"
            return Tail("", problem=f"Its {stream} file {found.named} is not in this folder.") if is_missing else None
        names = [posixpath.relpath(file.path, self._top) for file in found.files]
        file, writers = found.files[0], self._writers[found.files[0].path]
        if len(names) > 1 or (found.is_a_guess and len(writers) > 1):
            which = (
                f"one of {', '.join(names[:3])}{', ...' * (len(names) > 3)}"
                if len(names) > 1
                else f"{names[0]}, but so may another job's"
            )
            return Tail("", problem=f"Its {stream} file may be {which}, so none is quoted.")
        *earlier, last = self._last_writers[file.path]
        advice = f"Put $(Cluster).$(Process) in the {stream} file's name."
        if earlier and _wrote_together(earlier[0], last) and _wrote_together(job, last):
            other = earlier[0] if job is last else last
            problem = f"Job {other.id} wrote to {names[0]} at the same time, so it is not quoted. {advice}"
            return Tail(names[0], problem=problem)
        if last is not job:
            return Tail(names[0], problem=f"Job {last.id} wrote to {names[0]} later. {advice}")
        if self._is_of_another_time(file, job):
            problem = f"Its {stream} file {names[0]} last changed while it was not running, and may be another job's."
            return Tail(names[0], problem=problem)
        try:
            return Tail(names[0], *self._tail(file))
        except OSError as error:
            return Tail(names[0], problem=f"Its {stream} file {names[0]} was not read: {error.strerror}.")

    def _tail(self, file: Found) -> tuple[bytes, bool]:
        if file.data is not None:
            return file.data[-_BYTES_READ:], len(file.data) > _BYTES_READ
        if not os.path.realpath(file.path).startswith(os.path.join(os.path.realpath(self._top), "")):
            raise OSError(0, "it is a link that leads out of the folder")
        start = max(os.path.getsize(file.path) - _BYTES_READ, 0)
        return file.disk.read(file.path, [(start, _BYTES_READ)])[0], start > 0

    def _is_of_another_time(self, file: Found, job: LoggedJob) -> bool:
        """Copying a folder changes its files' times. They count only where the event log's own time is still right."""
        log = job.logs[0]
        offset = log.mtime - self._last_stamps[log.path]
        if abs(offset) < DAY and (offset + _SAME_MOMENT) % _ZONE_STEP < 2 * _SAME_MOMENT:
            is_later = job.ended > job.began and file.mtime - offset > job.ended + _AFTER_THE_END
            return is_later or file.mtime - offset < job.began - _AFTER_THE_END
        return DAY * 3650 < file.mtime < job.began - DAY  # an archive may set all times to 1970 or 1980

    @cached_property
    def _candidates(self) -> dict[Stream, dict[LoggedJob, Candidates]]:
        names = FileNames(self._others)
        ran = [job for jobs in self._jobs.values() for job in jobs if job.began]
        streams: tuple[Stream, ...] = ("error", "output")
        return {stream: {job: names.of(job, stream) for job in ran} for stream in streams}

    @cached_property
    def _writers(self) -> dict[str, set[LoggedJob]]:
        writers = defaultdict(set)
        for by_job in self._candidates.values():
            for job, found in by_job.items():
                for file in found.files if len(found.files) == 1 else ():
                    writers[file.path].add(job)
        return writers

    @cached_property
    def _last_writers(self) -> dict[str, list[LoggedJob]]:
        """Of each file, the last two to end."""

        def order(job: LoggedJob) -> tuple[float, ...]:
            return job.ended, *map(int, job.id.split("."))

        return {path: sorted(jobs, key=order)[-2:] for path, jobs in self._writers.items()}

    @cached_property
    def _jobs(self) -> dict[str, list[LoggedJob]]:
        """A job's own log, its DAG's and its ad tell of one job if they agree on when it was submitted."""
        jobs: dict[str, dict[float, LoggedJob]] = defaultdict(dict)
        for log, kind in sorted(self._logs, key=lambda each: each[1] == AD):
            current: dict[str, LoggedJob] = {}
            for record in _records(log, kind):
                self._last_stamps[log.path] = record.time
                if not record.job:
                    continue
                known = jobs[record.job]
                if record.is_a("submitted"):
                    current[record.job] = known.setdefault(record.time // 1, LoggedJob(record.job))
                elif record.job not in current:
                    only = next(iter(known.values())) if len(known) == 1 else None
                    current[record.job] = only or known.setdefault(0, LoggedJob(record.job))
                _note(current[record.job], record, log)
        return {job_id: list(known.values()) for job_id, known in jobs.items()}


def _wrote_together(job: LoggedJob, last: LoggedJob) -> bool:
    """`last` ended no earlier than `job`."""
    return last.ended - job.ended < _SURELY_LATER if last.sent_output else last.began < job.ended or job is last


def _records(log: Found, kind: str) -> list[Record]:
    stamps = StampReader(LocalZone(), log.mtime + 2 * DAY)
    splitter = evidence_of(kind).new_splitter(Origin("", log.path, kind, log.name), stamps)
    try:
        return splitter.feed(log.name, 0, log.read(_LARGEST_LOG)) + splitter.flush(final=True)
    except OSError:  # the view reports a log that cannot be read
        return []


def _note(job: LoggedJob, record: Record, log: Found) -> None:
    if not job.logs or job.logs[-1] is not log:
        job.logs.append(log)
    if record.origin.kind == AD:
        job.ad = Ad(record.given or {})
        if not job.began:
            job.began, job.ended = date(job.ad, "JobCurrentStartDate"), record.time
    elif node := record.is_a("submitted") and re.search(r"DAG Node: ([^\s\"<]+)", record.text):
        job.node = node[1]
    elif record.kind in _ENDINGS or (record.is_a("hold") and job.began == job.ended > 0):
        job.began = record.time if record.is_a("executing") or not job.began else job.began
        job.ended, job.sent_output = record.time, bool(_SENT_OUTPUT.search(record.text))


class QuotedLines:
    """Of each error file, a bundle holds only the line that a finding quoted."""

    def __init__(self, saved: list[SavedErrorFile]) -> None:
        self._files = {file["job"]: job_file_in(file) for file in saved}

    def of(self, job_id: str, log_paths: list[str], failed: bool, has_ended: bool) -> JobFile | None:
        return self._files.get(job_id)

    def of_no_job(self) -> list[str]:
        return []
