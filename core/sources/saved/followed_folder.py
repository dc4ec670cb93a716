"""A submit folder that is followed. Its jobs' files appear as they end."""

from __future__ import annotations

import os

from condortop.core.host import ErrorFiles
from condortop.core.sources.saved import submit_folder
from condortop.core.sources.saved.found import Found
from condortop.core.sources.saved.gather import gather
from condortop.parsers.logs.error_line import JobFile
from condortop.remote.errors import SourceError


class FollowedFolder:
    def __init__(self, top: str, files: list[Found]) -> None:
        self._top = top
        self._changed: dict[str, float] = {}
        self._job_files: ErrorFiles | None = None
        self._take(files)

    def of(self, job_id: str, log_paths: list[str], failed: bool, has_ended: bool) -> JobFile | None:
        """HTCondor logs a run's end after its files came back, so only that is a reason to look again."""
        try:
            if has_ended and any(map(self._has_changed, log_paths)):
                self._take(gather(self._top).files)
        except (OSError, SourceError):  # the view reports a log that is gone
            return None
        return self._job_files.of(job_id, log_paths, failed, has_ended) if self._job_files else None

    def of_no_job(self) -> list[str]:
        return self._job_files.of_no_job() if self._job_files else []

    def _has_changed(self, path: str) -> bool:
        return path in self._changed and os.path.getmtime(path) != self._changed[path]

    def _take(self, files: list[Found]) -> None:
        self._changed = {file.path: file.mtime for file in files if file.data is None}
        self._job_files = submit_folder.split(files)[1]
