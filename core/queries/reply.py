"""What a query gave. Only `Answered` has a `value`, so mypy refuses code that forgets the other four."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Generic, TypeAlias, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class Answered(Generic[T]):
    """The whole answer. Only this one supports "never", "nothing" or "all"."""

    value: T
    host: str = ""
    """The source on which it ran."""
    asked: float = field(default=0.0, compare=False)
    """When, on our clock."""


@dataclass(frozen=True)
class CutShort(Generic[T]):
    """It stopped at a limit. What is in `part` is true, and there may be more."""

    part: T
    why: str


@dataclass(frozen=True)
class Refused:
    """The tool failed, as when its daemon is down or denies the request, or the file could not be read."""

    why: str


@dataclass(frozen=True)
class TimedOut:
    why: str


@dataclass(frozen=True)
class NotAsked:
    """No host could ask it, the view does not ask, or the first reply is still to come."""

    why: str


Reply: TypeAlias = Answered[T] | CutShort[T] | Refused | TimedOut | NotAsked


def whatever_came(reply: Reply[T], otherwise: T) -> T:
    """For code that only adds what it finds, and concludes nothing from what it does not."""
    if isinstance(reply, Answered):
        return reply.value
    return reply.part if isinstance(reply, CutShort) else otherwise
