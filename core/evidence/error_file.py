"""The end of the file that a job's standard error went to, and that of its output file if the first says nothing."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

from condortop.core.host import SavedErrorFile
from condortop.parsers.logs.error_line import OUTPUT_FILE, ErrorLine, JobFile
from condortop.parsers.record import ERROR_FILE, Origin, Record
from condortop.parsers.shapes.shape import Shape

_SANDBOX = re.compile(r"(?:/[\w.-]+)*/dir_\d+/(?:scratch/)?")
"""It differs from run to run, and says nothing."""
_ERROR_LINE = Shape("error-line", "", "ModuleNotFoundError: No module named 'tensorflow'")
_LAST_LINE = Shape("error-line", "", "Reading sample 12")
_FATAL_LINE = Shape("error-line", "", "ZeroDivisionError: division by zero")
_LINES_KEPT = 500


class Tail(NamedTuple):
    """The last bytes of a file, or why they could not be had."""

    path: str
    data: bytes = b""
    is_cut: bool = False
    problem: str = ""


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


def read_ends(error: Tail | None, output: Callable[[], Tail | None]) -> JobFile | None:
    """`output` is called only if the error file names no error."""
    from_error = _read(error, in_output=False) if error else None
    if from_error and from_error.error_line and from_error.error_line.is_error:
        return from_error
    tail = output()
    from_output = _read(tail, in_output=True) if tail else None
    if (
        from_output
        and from_output.error_line
        and (from_output.error_line.is_error or not (from_error and from_error.error_line))
    ):
        return from_output._replace(problem=from_error.problem if from_error else "")
    return from_error


def _read(tail: Tail, in_output: bool) -> JobFile:
    if tail.problem:
        return JobFile(tail.path, [], tail.problem)
    lines, error_line = _parse(tail.data, tail.is_cut, in_output)
    if not lines:
        return JobFile(tail.path, [], f"Its error file {tail.path} is empty.")
    problem = "" if error_line else f"Its error file {tail.path} ends with nothing but warnings or progress bars."
    return JobFile(tail.path, lines, problem, error_line)


@lru_cache(maxsize=16)  # the jobs of a sweep often fail with the very same words
def _parse(data: bytes, is_cut: bool, in_output: bool) -> tuple[list[str], ErrorLine | None]:
    from condortop.parsers.logs.error_file import plain_lines, telling_line

    lines = plain_lines(data.decode("utf-8-sig", "replace"))
    lines = lines[1:] if is_cut and len(lines) > 1 else lines
    return lines[-_LINES_KEPT:], telling_line(lines, in_output)


def error_file_of(file: JobFile, host: str, job_id: str, written: float) -> ErrorFile:
    mark = _mark(host, file.path, job_id, written, file.error_line) if file.error_line else None
    return ErrorFile(file.path, file.lines, file.problem, mark)


def job_file_in(saved: SavedErrorFile) -> JobFile:
    error_line = ErrorLine(
        saved["line"], saved["is_error"], saved.get("is_fatal", False), saved.get("in_output", False)
    )
    return JobFile(
        saved["path"],
        [error_line.line] if error_line.line else [],
        saved["problem"],
        error_line if error_line.line else None,
    )


def _mark(host: str, path: str, job_id: str, written: float, error_line: ErrorLine) -> Record:
    """A line that reads like no error is not given as the reason, only as the last that the job said."""
    kind, stream = (OUTPUT_FILE, "output") if error_line.in_output else (ERROR_FILE, "error")
    origin = Origin(host, path, kind, path.rpartition("/")[2], absolute=True)
    shape, reason = _FATAL_LINE if error_line.is_fatal else _ERROR_LINE, _SANDBOX.sub("", error_line.line)
    if not error_line.is_error:
        shape, reason = _LAST_LINE, f'its {stream} file ends with "{reason}"'
    return Record(origin, path, 0, 0, written, error_line.line, job=job_id, shape=shape, given={"reason": reason})


def error_line_of(mark: Record) -> ErrorLine:
    return ErrorLine(
        mark.text, mark.shape is not _LAST_LINE, mark.shape is _FATAL_LINE, mark.origin.kind == OUTPUT_FILE
    )
