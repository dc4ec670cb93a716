"""Giving a job the error file that lies beside its event log or its ad."""

from __future__ import annotations

from condortop.core.correlate.job import Job
from condortop.core.correlate.join.sources import Sources
from condortop.core.evidence.error_file import error_file_of
from condortop.parsers.record import ERROR_FILE


def add_saved_error_file(job: Job, sources: Sources) -> None:
    """Each run overwrites the file, so it speaks only of the last."""
    ran = [attempt for attempt in job.attempts if attempt.outcome != "refused"]
    if job.error_file or not ran:
        return
    paths, has_ended = [span.origin.path for span in job.spans], ran[-1].outcome != "running"
    for host in dict.fromkeys(span.origin.host for span in job.spans):
        files = sources.hosts[host].job_files
        if files and (found := files.of(job.id, paths, ran[-1].failed, has_ended)):
            job.error_file = error_file_of(found, host, job.id, ran[-1].end or ran[-1].seen)
            # While a job runs, the file is mostly still that of the run before.
            if job.error_file.mark and has_ended:
                ran[-1].put(ERROR_FILE, [job.error_file.mark])
            return
