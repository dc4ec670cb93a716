"""A submit folder that is followed. Event logs appear as jobs are submitted, and the jobs' files as they end."""

from __future__ import annotations

import os
import time
from contextlib import suppress
from typing import Any

from condortop.core.host import ErrorFiles
from condortop.core.sources.saved import submit_folder
from condortop.core.sources.saved.found import Found
from condortop.core.sources.saved.gather import found_in, gather
from condortop.parsers.logs.error_line import JobFile
from condortop.parsers.record import EVENT
from condortop.remote.errors import SourceError
from condortop.remote.probe.contents import UnreadableError
from condortop.remote.probe.rotation import family
from condortop.remote.probe.saved import Saved
from condortop.remote.probe.tree import Tree

_LONGEST_WAIT = 30


class FollowedSite(Saved):
    """An event log may have any name and lie in any subfolder, so each new file is looked into once."""

    def __init__(self, facts: dict[str, Any], top: str) -> None:
        super().__init__(facts)
        self._top = os.path.abspath(top)
        self._seen: set[str] = set()
        self._next_look = 0.0

    def look_for_logs(self) -> None:
        if (began := time.monotonic()) < self._next_look:
            return
        with suppress(OSError):  # the probe reports a folder that is gone
            for relative, stat in Tree(self._top).files:
                if stat.size and relative not in self._seen:
                    self._seen.add(relative)
                    self._look_into(found_in(self._top, relative, stat.mtime))
        now = time.monotonic()
        self._next_look = now + min(max(1, 100 * (now - began)), _LONGEST_WAIT)

    def _look_into(self, file: Found) -> None:
        path = f"{file.folder}/{family(file.name)}"
        with suppress(OSError, UnreadableError):
            if path not in self.named and submit_folder.is_event_log(file):
                self.disk.hidden.discard(file.path)
                self.named[path] = EVENT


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
        return os.path.isfile(path) and os.path.getmtime(path) != self._changed.get(path)

    def _take(self, files: list[Found]) -> None:
        self._changed = {file.path: file.mtime for file in files if file.data is None}
        self._job_files = submit_folder.split(files)[1]
