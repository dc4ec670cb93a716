"""The line of a job's error file that says most. Kept apart from the patterns that find it, which load slowly."""

from typing import NamedTuple

OUTPUT_FILE = "OutputFile"
"""The kind of a line from a job's output. An attempt holds it among those of its error file."""


class ErrorLine(NamedTuple):
    line: str
    is_error: bool
    """False if no line reads like an error, and this is only the last thing that the job said."""
    is_fatal: bool = False
    """Whether the file ends in a traceback or a fatal error, so that a program died there."""
    in_output: bool = False
    """Whether it is from the output file, as the error file said nothing."""


class JobFile(NamedTuple):
    """What the end of a job's error file says, or else that of its output file."""

    path: str
    lines: list[str]
    problem: str = ""
    """Why the error file tells nothing, as a sentence."""
    error_line: ErrorLine | None = None
