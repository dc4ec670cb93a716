"""What evidence, rules and scopes ask to have fetched. A need is put in text and time; only a store knows bytes."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import NamedTuple

from condortop.parsers.record import Origin, Record

MOST_LINES = 250_000
"""About the most that one need brings, unless it says otherwise."""


class Edge(Enum):
    START = "start"
    END = "end"


START_OF_LOG, END_OF_LOG = Edge.START, Edge.END


@dataclass(frozen=True, slots=True)
class Time:
    """The first record from this moment on."""

    seconds: float
    """On the common clock, as an attempt's times are."""
    clock_of: Origin | None = None
    """Set if `seconds` is instead a stamp in this log."""


@dataclass(frozen=True, slots=True)
class Stamp:
    """The same on the clock of the log that is read. The planner turns each `Time` into one."""

    seconds: float


@dataclass(frozen=True, slots=True)
class At:
    """A record that has been read. Make it with `at`."""

    position: int
    stamp: float


@dataclass(frozen=True, slots=True)
class Before:
    """The last record before a place that holds one of the texts, or else the log's start."""

    place: Place
    texts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class After:
    """The first record after a place that holds one of the texts, or else the log's end."""

    place: Place
    texts: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class Moved:
    """About so many lines on from a place, or back if below 0."""

    place: Place
    lines: int


@dataclass(frozen=True, slots=True)
class Latest:
    places: tuple[Place, ...]


@dataclass(frozen=True, slots=True)
class Earliest:
    places: tuple[Place, ...]


Place = Edge | Time | Stamp | At | Before | After | Moved | Latest | Earliest


def at(record: Record) -> At:
    return At(record.position, record.time)


def before(place: Place, *texts: str) -> Before:
    return Before(place, texts)


def after(place: Place, *texts: str) -> After:
    return After(place, texts)


def latest(*places: Place) -> Latest:
    return Latest(places)


def earliest(*places: Place) -> Earliest:
    return Earliest(places)


class Logs(NamedTuple):
    """Every log of one kind."""

    kind: str
    host: str = ""
    """Empty for every host."""


@dataclass(frozen=True, slots=True)
class Need:
    """The records of some logs from one place to another. A store may bring more, but never less in silence.

    An end that is a record (`At`, `Before`, `After`) is included. An end that is a time is not.
    """

    logs: Logs | Origin
    start: Place = START_OF_LOG
    end: Place = END_OF_LOG
    texts: tuple[str, ...] = ()
    """With these, only the records that hold one. Case counts, and `1.0` is not found in `21.0` or `1.05`.

    A text must not begin inside a word, because a store that indexes words could not find it.
    """
    context: bool = False
    """Also the lines around each such record that a reader may tie to it."""
    most: int | None = MOST_LINES
    """About the most lines to bring. Past that the middle is left out. 1 brings the first alone."""
