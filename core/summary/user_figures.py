"""The pool's users, in words and in JSON. The screen shows the same cells."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from typing import NamedTuple

from condortop.core.export.document import Json
from condortop.core.export.report import headed_table
from condortop.core.summary.users import UserRow
from condortop.core.wording import lasted, size

_MOST_USERS = 20
STALE = "RUN, IDLE and HELD are stale"
EACH_ID = "As in condor_q, a routed or Condor-C job counts once for each of its ids."


class Figure(NamedTuple):
    title: str
    value: Callable[[UserRow], float | None]
    """What it is sorted by."""
    words: Callable[[UserRow], str] | None = None

    def text(self, user: UserRow) -> str:
        """Empty if it is not known."""
        if (value := self.value(user)) is None:
            return ""
        return self.words(user) if self.words else f"{value:,.0f}"


def _unused(used: float | None, requested: int | None) -> float | None:
    return None if used is None or requested is None else requested - used


FIGURES = (
    Figure("SLOTS", lambda user: user.slots),
    Figure("CORES", lambda user: user.cores),
    Figure("RUN", lambda user: user.running),
    Figure("IDLE", lambda user: user.idle),
    Figure("HELD", lambda user: user.held),
    Figure("PRIO", lambda user: user.priority),
    Figure("LOST", lambda user: user.lost_seconds, lambda user: lasted(user.lost_seconds or 0)),
    Figure(
        "CORES USED",
        lambda user: _unused(user.cores_used, user.cores_requested),
        lambda user: f"{user.cores_used:,.1f} of {user.cores_requested:,}",
    ),
    Figure(
        "MEM USED",
        lambda user: _unused(user.memory_used, user.memory_requested),
        lambda user: f"{size(user.memory_used or 0)} of {size(user.memory_requested or 0)}",
    ),
)


def users_section(users: Sequence[UserRow], are_stale: bool) -> Iterator[str]:
    remarks = [STALE] if are_stale else []
    if len(users) > _MOST_USERS:
        remarks.append(f"the first {_MOST_USERS} of {len(users):,}; --json has all")
    if users:
        yield f"\nUsers ({'; '.join(remarks)})" if remarks else "\nUsers"
    rows = [[user.name, *(figure.text(user) for figure in FIGURES)] for user in users[:_MOST_USERS]]
    yield from headed_table(["USER", *(figure.title for figure in FIGURES)], rows)


def user_json(user: UserRow) -> Json:
    return {key: round(value, 2) if isinstance(value, float) else value for key, value in asdict(user).items()}
