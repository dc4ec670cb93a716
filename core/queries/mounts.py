"""How a host's file systems are mounted."""

from __future__ import annotations

from condortop.core.queries.query import PACE, Query


def _is_noexec(output: str) -> bool | None:
    """Of several mounts at one place, the last hides the others."""
    mounts = output.split()
    return "noexec" in mounts[-1].split(",") if mounts else None


IS_NOEXEC = Query(
    what="whether a folder is mounted noexec",
    command=("findmnt", "-n", "-o", "OPTIONS", "-T"),
    parse=_is_noexec,
    pace=10 * PACE,
)
