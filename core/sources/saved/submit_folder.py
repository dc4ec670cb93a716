"""A submit folder holds jobs' event logs and their own files. It has no hosts, and those files are not logs."""

from __future__ import annotations

import posixpath
import re

from condortop.core.evidence.kinds import log_by_file_name
from condortop.core.host import ErrorFiles
from condortop.core.sources.saved.file_names import is_submit_file, stream_by_name
from condortop.core.sources.saved.found import Found, Gathered
from condortop.core.sources.saved.job_files import JobFiles
from condortop.core.sources.saved.kinds import kind_of
from condortop.parsers.logs.identify import kind_by_name
from condortop.parsers.paste.logs import UNKNOWN_LOG
from condortop.parsers.record import AD, DAG_FILE, DAGMAN, EVENT
from condortop.parsers.tools.classad import is_start_of_long_ad

_OF_A_USER = (EVENT, AD, DAGMAN, DAG_FILE, UNKNOWN_LOG, None)
_SIGN_OF_HTCONDOR = re.compile(rb"\(\d+\.\d+\.\d+\)|EventTypeNumber|ClusterId|DAG|Script of ")
"""An event log, an ad or DAGMan's log has one of these, whatever it is called."""


def as_one_host(gathered: Gathered, follow: bool = False) -> Gathered:
    """Changes only a submit folder. Its data and programs may be of any kind, so those that are skipped go unsaid."""
    has_more = any(file.folders for file in gathered.files) or gathered.skipped
    if has_more and _kinds_if_submit_folder(gathered.files, awaited=follow):
        for file in gathered.files:
            file.folders = ()
        gathered.skipped[:] = [
            each._replace(folders=(), name="/".join([*each.folders, each.name]))
            for each in gathered.skipped
            if not each.name or each.name.endswith(".log") or log_by_file_name(each.name)
        ]
    return gathered


def is_one(files: list[Found]) -> bool:
    """Also before its first job is submitted."""
    return bool(_kinds_if_submit_folder(files, awaited=True))


def is_event_log(file: Found) -> bool:
    return not _is_only_a_jobs_output(file) and kind_of(file) == EVENT


def split(files: list[Found]) -> tuple[list[Found], ErrorFiles | None]:
    """The files that may hold logs, and the jobs' own."""
    kinds = _kinds_if_submit_folder(files) if len(files) > 1 else None
    if not kinds:
        return files, None
    by_kind = list(zip(files, kinds, strict=True))
    logs = [(file, kind) for file, kind in by_kind if kind in (EVENT, AD)]
    others = [file for file, kind in by_kind if kind not in (EVENT, AD, DAGMAN)]
    top = posixpath.commonpath([file.folder or "/" for file in files])
    to_read = [file for file, kind in by_kind if kind != UNKNOWN_LOG and (kind or _may_be_a_paste(file))]
    return to_read, JobFiles(logs, others, top) if others else None


def _kinds_if_submit_folder(files: list[Found], awaited: bool = False) -> list[str | None] | None:
    if any(kind_by_name(file.name) or file.name == "history" for file in files if not stream_by_name(file)):
        return None
    kinds = []
    for file in files:
        kind = UNKNOWN_LOG if _is_only_a_jobs_output(file) else kind_of(file)
        if kind not in _OF_A_USER and not stream_by_name(file):  # a pilot's output holds its daemons' logs
            return None
        kinds.append(kind if kind in _OF_A_USER else UNKNOWN_LOG)
    has_ads_to_follow = AD in kinds and any(stream_by_name(file) or is_submit_file(file) for file in files)
    has_jobs = EVENT in kinds or DAGMAN in kinds or has_ads_to_follow
    return kinds if has_jobs or (awaited and any(map(is_submit_file, files))) else None


def _is_only_a_jobs_output(file: Found) -> bool:
    """A folder has thousands of these, and telling a file's kind line by line is slow."""
    is_named_so = stream_by_name(file) and not file.name.endswith(".log") and not log_by_file_name(file.name)
    if not is_named_so:
        return False
    sample = file.sample()
    return not _SIGN_OF_HTCONDOR.search(sample) and not is_start_of_long_ad(sample.decode("utf-8-sig", "replace"))


def _may_be_a_paste(file: Found) -> bool:
    """A script, a submit file or a README may quote a hold reason that no job ever had."""
    if file.name.endswith(".log") or log_by_file_name(file.name):
        return True
    head = file.sample(512)
    is_authored = head.startswith(b"#!") or is_submit_file(file) or file.name.upper().startswith("README")
    return b"\0" not in head and not is_authored and not stream_by_name(file)
