"""Words for what could not be read."""

from __future__ import annotations

_MOST_NAMED = 5


def first_few(remarks: list[str], between: str) -> str:
    named = between.join(remarks[:_MOST_NAMED])
    if len(remarks) <= _MOST_NAMED:
        return named
    return f"{named} (and {len(remarks) - _MOST_NAMED:,} more, which --check lists)"


def skipped_text(remarks: list[str]) -> str | None:
    """Each remark names a file and says what is wrong with it."""
    return f"skipped: {first_few(remarks, '. ')}" if remarks else None
