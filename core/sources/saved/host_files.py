"""One host's files to the site that a probe reads."""

from __future__ import annotations

import re

from condortop.core.evidence.kinds import log_by_file_name
from condortop.core.sources.saved import prefixed
from condortop.core.sources.saved.archives import needs_unpacking
from condortop.core.sources.saved.found import Found, Skipped
from condortop.core.sources.saved.kinds import Sample, kind_of, sample_of
from condortop.core.sources.saved.pastes import kind_of_part, read_paste
from condortop.parsers.logs.identify import kind_by_name
from condortop.parsers.paste import mail
from condortop.parsers.paste.jobs import may_tell_of_jobs
from condortop.parsers.stamps import DAY, LocalZone, StampReader
from condortop.remote.probe.contents import NOT_UTF_8, refusal
from condortop.remote.probe.saved import Saved

LARGEST_PASTE = 16 << 20
NO_LINES = (
    "has no HTCondor log line in it; give a daemon's log, a job's event log, a hold reason, the output of "
    "`condor_q -hold` or `-better-analyze`, or a mail that quotes them"
)
_TOO_LARGE = (
    f"is not a plain log, and mails are read only up to {LARGEST_PASTE >> 20} MiB; cut out the part with the logs"
)
_NOT_UNDERSTOOD = "has no line that begins with a time stamp condortop knows; check DEBUG_TIME_FORMAT"
_TOO_DEEP = "lies inside too many archives; unpack the outer ones first"
TIME_OF_DAY = re.compile(r"\d\d:\d\d:\d\d")


class SiteBuilder:
    def __init__(self, site: Saved, watched: bool, skipped: list[Skipped]) -> None:
        self.skipped = list(skipped)
        self._site, self._watched = site, watched

    def build(self, files: list[Found]) -> None:
        for file in files:
            self._add(file, alone=len(files) == 1)
        if not self._watched:
            self._site.disk.only = {file.path for file in files}

    def remarks(self) -> list[str]:
        """A sentence for each thing that was skipped."""
        return [f"{'/'.join([*folders, name]) or 'the folder'} {reason}" for folders, name, reason in self.skipped]

    def _add(self, file: Found, alone: bool) -> None:
        sample = sample_of(file)
        if stated := self._site.facts.get("kinds", {}).get(file.name):  # by a bundle
            self._add_log(file, sample, stated)
            return
        named = log_by_file_name(sample.name)
        may_hold_logs = alone or bool(named or TIME_OF_DAY.search(sample.text.replace("\0", "")))
        head = file.sample(512)
        reason = _TOO_DEEP if needs_unpacking(head) else refusal(head[:16])
        if not reason and (kind := kind_of(file)):
            self._add_log(file, sample, kind)
            return
        self._site.disk.hidden.add(file.path)
        is_binary = "\0\0" in sample.text or "\0" in sample.text[:4]
        if reason and (may_hold_logs or reason != NOT_UTF_8):
            self._skip(file, reason)
        elif named or (not is_binary and (may_hold_logs or may_tell_of_jobs(sample.text))):
            self._add_paste(file, sample, alone)

    def _add_log(self, file: Found, sample: Sample, kind: str) -> None:
        site = self._site
        site.named.setdefault(f"{file.folder}/{sample.name}", kind)
        if file.data is not None:
            site.disk.memory[file.path] = file.data, file.mtime
        elif self._watched and file.folder not in site.folders:
            site.folders.append(file.folder)

    def _add_paste(self, file: Found, sample: Sample, alone: bool) -> None:
        named = kind_by_name(sample.name)
        data = file.read(LARGEST_PASTE + 1)
        if len(data) > LARGEST_PASTE and named:  # no paste is this long, whatever its first lines look like
            self._site.disk.hidden.remove(file.path)
            self._add_log(file, sample, named)
            return
        too_large = len(data) > LARGEST_PASTE
        text = prefixed.without_prefixes(sample.text if too_large else mail.plain_text(data))
        stamps = StampReader(LocalZone(), self._site.facts.get("latest") or file.mtime + 2 * DAY)
        paste = read_paste(text, stamps, sample.name if named else None)
        logs = paste.files
        if too_large:
            if logs or alone:
                self._skip(file, _TOO_LARGE)
            return
        if named and not logs and not alone:
            self._skip(file, _NOT_UNDERSTOOD)
        if paste.problem:
            self._skip(file, paste.problem)
        if paste.analyses:
            self._site.facts["analyses"] = [*self._site.facts.get("analyses", ()), *paste.analyses]
        for name, lines in logs.items():
            path = f"{file.path}/{name}"
            self._site.disk.memory[path] = lines.encode(errors="replace"), file.mtime
            self._site.named[path] = kind_of_part(name)

    def _skip(self, file: Found, reason: str) -> None:
        self.skipped.append(Skipped(file.folders, file.name, reason))
