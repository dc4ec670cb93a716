"""Whom to log in to, and how to ask the user a question on the way."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Target:
    """A host as `ssh` would be given it."""

    host: str
    user: str | None = None
    port: int | None = None
    trusted: bool = True
    """False for a name from a log or the collector, until the user agrees to it."""


class Prompter(Protocol):
    """Puts a question to the user, from any thread. None means cancelled."""

    def __call__(self, host: str, question: str, secret: bool) -> str | None: ...
