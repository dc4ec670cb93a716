"""Sentences that are written before it is known how many jobs, and which, they will speak of.

Join text and the pieces below with `+`, as in `JOB + " " + WAS + " evicted" + WHERE`. Text is never searched or
rewritten, so a quotation from a log comes out as it went in.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple


class Queue(NamedTuple):
    """Some jobs of one schedd, and how a tool reaches them."""

    jobs: tuple[str, ...]
    """The arguments that select exactly these jobs."""
    options: tuple[str, ...] = ()
    """The arguments that select the schedd."""
    is_ce: bool = False
    where: str = ""
    """` on ap1`, if the command could be run on the wrong access point."""


@dataclass(frozen=True, kw_only=True)
class Subject:
    """What a sentence speaks of."""

    count: int = 1
    job: str = ""
    where: str = ""
    after: str = ""
    host: str = ""
    machine: str = ""
    machines: tuple[str, ...] = ()
    """If a command must act on several, all of them."""
    job_id: str = ""
    queues: Callable[[], list[Queue]] = list
    """That of `job_id` comes first. They are worked out only for advice that has a command."""


class Phrase(ABC):
    """Words that depend on their subject."""

    @abstractmethod
    def about(self, subject: Subject) -> str: ...

    def is_known(self, subject: Subject) -> bool:
        return True

    def __add__(self, other: Words) -> Words:
        return _joined(self, other)

    def __radd__(self, other: str) -> Words:
        return _joined(other, self)

    def __format__(self, spec: str) -> str:
        raise TypeError("a phrase has no text until it has a subject: join it with +, not in an f-string")


Words = str | Phrase


def render(words: Words, subject: Subject) -> str:
    return words if isinstance(words, str) else words.about(subject)


def is_known(words: Words, subject: Subject) -> bool:
    return isinstance(words, str) or words.is_known(subject)


@dataclass(frozen=True)
class Sentence(Phrase):
    pieces: tuple[Words, ...]

    def about(self, subject: Subject) -> str:
        return "".join(render(piece, subject) for piece in self.pieces)

    def is_known(self, subject: Subject) -> bool:
        return all(is_known(piece, subject) for piece in self.pieces)


def pieces_of(words: Words) -> tuple[Words, ...]:
    return words.pieces if isinstance(words, Sentence) else (words,)


@lru_cache(maxsize=4096)  # thousands of causes then share one sentence
def _joined(left: Words, right: Words) -> Sentence:
    """Neighbouring texts become one, so that sentences which read alike are equal."""
    pieces: list[Words] = []
    for piece in (*pieces_of(left), *pieces_of(right)):
        if isinstance(piece, str) and pieces and isinstance(pieces[-1], str):
            pieces[-1] += piece
        elif piece:
            pieces.append(piece)
    return Sentence(tuple(pieces))


@dataclass(frozen=True, eq=False)
class Blank(Phrase):
    """One fact of the subject."""

    fact: Callable[[Subject], str]
    otherwise: str = ""

    def about(self, subject: Subject) -> str:
        return self.fact(subject) or self.otherwise

    def is_known(self, subject: Subject) -> bool:
        return bool(self.fact(subject))


@dataclass(frozen=True)
class ByCount(Phrase):
    """A word that agrees with the number of jobs."""

    one: str
    many: str

    def about(self, subject: Subject) -> str:
        return self.one if subject.count == 1 else self.many


@dataclass(frozen=True)
class IfKnown(Phrase):
    """Left out unless every job and machine in it can be named. A command is of no use without them."""

    words: Words

    def about(self, subject: Subject) -> str:
        return render(self.words, subject) if is_known(self.words, subject) else ""


JOB = Blank(lambda subject: subject.job, "an unnamed job")
"""`job 12.0`, or `3 jobs`."""
WHERE = Blank(lambda subject: subject.where)
"""` on slot1@ep1`, ` on 3 hosts`, or nothing."""
AFTER = Blank(lambda subject: subject.after)
"""` after 5s`, or nothing."""
HOST = Blank(lambda subject: subject.host or "that machine")
"""`ep1`, or `those machines`."""
MACHINE = Blank(lambda subject: subject.machine, "HOST")
"""A machine's name, for a command. The command then covers all the subject's `machines`."""
JOB_ID = Blank(lambda subject: subject.job_id, "JOB")
"""The id of one job. For HTCondor's tools use `JOB_IDS`, which knows the schedd."""
WAS, IS = ByCount("was", "were"), ByCount("is", "are")
IT, ITS = ByCount("it", "they"), ByCount("its", "their")
HAS, FITS, WAITS = ByCount("has", "have"), ByCount("fits", "fit"), ByCount("waits", "wait")
