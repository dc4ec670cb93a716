"""The line of a job's error file that says most. Kept apart from the patterns that find it, which load slowly."""

from typing import NamedTuple


class ErrorLine(NamedTuple):
    line: str
    is_error: bool
    """False if no line reads like an error, and this is only the last thing that the job said."""
