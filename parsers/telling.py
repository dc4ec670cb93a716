"""What a job's error file comes to. It lies apart from the patterns that find it, which most commands never need."""

from typing import NamedTuple


class Telling(NamedTuple):
    line: str
    is_error: bool
    """False if no line reads like an error, and this is only the last thing that the job said."""
