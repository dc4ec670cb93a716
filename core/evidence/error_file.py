"""The end of the file that a job's standard error went to."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from condortop.parsers.logs.error_line import ErrorLine
from condortop.parsers.record import ERROR_FILE, Origin, Record
from condortop.parsers.shapes.shape import Shape

_SANDBOX = re.compile(r"(?:/[\w.-]+)*/dir_\d+/(?:scratch/)?")
"""It differs from run to run, and says nothing."""
_ERROR_LINE = Shape("error-line", "", "ModuleNotFoundError: No module named 'tensorflow'")
_LAST_LINE = Shape("error-line", "", "Reading sample 12")


@dataclass(frozen=True)
class ErrorFile:
    path: str
    """Empty if the job has none."""
    lines: list[str] = field(default_factory=list)
    """Its last lines, without colour codes and secrets."""
    problem: str = ""
    """Why it tells nothing, as a sentence."""
    mark: Record | None = None
    """The line that tells why the job failed, if it did. Its time is when the file last changed."""


def error_line(host: str, path: str, job_id: str, written: float, telling: ErrorLine) -> Record:
    """A line that reads like no error is not given as the reason, only as the last that the job said."""
    origin = Origin(host, path, ERROR_FILE, path.rpartition("/")[2], absolute=True)
    shape, reason = _ERROR_LINE, _SANDBOX.sub("", telling.line)
    if not telling.is_error:
        shape, reason = _LAST_LINE, f'its error file ends with "{reason}"'
    return Record(origin, path, 0, 0, written, telling.line, job=job_id, shape=shape, given={"reason": reason})


def telling_of(mark: Record) -> ErrorLine:
    return ErrorLine(mark.text, is_error=mark.shape is not _LAST_LINE)
