"""A cause: one thing that went wrong with one job, before similar ones are grouped into a finding."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.finding import WARNING
from condortop.core.diagnose.sentence import Words
from condortop.parsers.address import address, short
from condortop.parsers.record import Record

OF_WAITING = ("never-matched", "waiting")
"""The kinds that say why a job has no slot."""
_LONG_QUOTE = 260
_LONGEST_READ = 8000
_CLAUSE = re.compile(r".+?(?:[.:;,] | (?=&& |\|\| )|$)")
_TELLING = re.compile(
    r"\w/\w|://|\\\w|\b[45]\d\d\b|\d ?[kKMGT]i?[bB]|\d [mg]\w+bytes|errno|evaluated to|(?i:denied|no such|not found)"
)


class Blame(Enum):
    """Where the fault can lie. Rules about many jobs choose their causes by it."""

    JOB_OR_MACHINE = auto()
    """Only other runs can tell which."""
    MACHINE = auto()
    CONNECTION = auto()
    POLICY = auto()
    UNKNOWN = auto()
    ELSEWHERE = auto()
    """With the job alone, the access point, or a person."""


class Program(NamedTuple):
    owner: str
    executable: str = ""
    folder: str = ""
    """Of the job's event log, where the executable is not known."""


@dataclass(eq=False, slots=True)
class Cause:
    kind: str
    head: Words
    """The sentence. It is built of pieces such as `JOB` and `WHERE`, so that it can speak of many jobs."""
    advice: Words
    evidence: list[Record]
    detail: str = ""
    """Follows the head after a colon."""
    severity: str = WARNING
    aside: bool = False
    """Whether it only accompanies the reason why the attempt ended."""
    attempt: Attempt | None = None
    label: str = ""
    time: float = 0.0
    key: tuple[str, Words, str] = ("", "", "")
    """Causes with one key are one finding. Unless the rule gives a `signature`, details may differ only in numbers."""

    blame: Blame = Blame.ELSEWHERE
    gist: Words = ""
    """A few words that read after a number of jobs, for a tally."""
    signature: str | None = None
    """What must be the same in two causes for them to be one."""
    in_cluster: str | None = None
    """What must be the same within one cluster, where less will do than between clusters."""
    program: Program | None = None
    """Whose executable the job ran, and which. Known only with `in_cluster`."""
    host: str = ""
    """Where it happened, if not on the attempt's machine."""
    knobs: tuple[str, ...] = ()
    """The machine's settings that the advice names. Their values are shown where they are known."""
    transforms: tuple[str, ...] = ()
    """The schedd's transforms that it names."""
    denied: str = ""
    """The path of the program that the starter was not permitted to execute."""
    edit: tuple[str, ...] = ()
    """The attribute and the value that condor_qedit must set to fix a held job."""
    about_edit: str = ""
    """Goes before the commands, where the new value is only a guess."""
    peak_memory: int = 0
    memory_limit: int = 0
    """Both in MB, where the reason gives them."""
    sequel: Words = ""
    """The end of `head`, if it tells what followed the job's own failure."""
    in_place_of: tuple[str, ...] = ()
    """The kinds of the job's other causes that it shows to be wrong."""
    at_fault: str = ""
    """The label of the copy or pilot that it befell."""
    held: bool = False
    """Whether the job is on hold for this now."""
    held_as: str = ""
    """The label of the copy that was held, which is the one to edit."""
    released_as: tuple[str, ...] = ()
    """The labels that must all be released for that copy to run."""


def proof(*records: Record | None) -> list[Record]:
    return list(dict.fromkeys(filter(None, records)))


def quote(text: str, most: int = _LONG_QUOTE) -> str:
    """A log's words, fit to stand in a sentence. A long one loses the clauses that name no file, error or limit."""
    if not text:
        return ""
    text = " ".join(text[:_LONGEST_READ].split())
    text = re.sub(r"^(?:Error from (?:starter on )?\S+: )+", "", text)
    text = re.sub(r"<[\w.:\[\]-]+:\d+(?:\?[^<>]*)?>", lambda found: short(address(found[0]).host), text).rstrip(". ")
    return text if len(text) <= most else _shortened(text, most)


def opening(text: str, most: int) -> str:
    """For words whose beginning tells the most, such as a program's error or a reason that a person wrote."""
    text = quote(text, _LONGEST_READ)
    return text if len(text) <= most else f"{text[:most].rsplit(' ', 1)[0].rstrip(',:;')} …"


def _shortened(text: str, most: int) -> str:
    clauses = list(dict.fromkeys(_CLAUSE.findall(text)))

    def worth(index: int) -> tuple[bool, bool, int]:
        return bool(_TELLING.search(clauses[index])), index in (0, len(clauses) - 1), -index

    kept, length = set(), 0
    for index in sorted(range(len(clauses)), key=worth, reverse=True):
        # What tells may run to twice the limit.
        if length + len(clauses[index]) <= (2 * most if worth(index)[0] else most):
            kept.add(index)
            length += len(clauses[index])
    if not kept:  # one endless clause
        return text[:most] + "..."
    parts = [clause if index in kept else "... " for index, clause in enumerate(clauses)]
    return re.sub(r"(?:\.\.\. ){2,}", "... ", "".join(parts)).rstrip(" ,;:")


def pattern_of(text: str) -> str:
    """Without what differs from job to job: numbers, and hashes or random names that hold a digit."""
    return re.sub(r"\b(?=[a-f-]*\d)[0-9a-f-]{8,}\b|\d+", "N", text[:_LONGEST_READ]) if text else ""


def marks(attempt: Attempt) -> list[Record]:
    """Its records in every kind of evidence."""
    return [*attempt.sched, *attempt.shadow, *attempt.startd, *attempt.starter, *attempt.events, *attempt.other_marks]


def saying(records: Iterable[Record], *phrases: str) -> Record | None:
    """The first record with one of these lower-case phrases, however a mail wrapped it."""
    for record in records:
        text = " ".join(record.message.lower().split())
        if any(phrase in text for phrase in phrases):
            return record
    return None


def advice_for(text: str, by_phrase: Mapping[str, Words], otherwise: Words) -> Words:
    """The advice under the first pattern that an error's text holds. Words may refine a cause, but never choose it."""
    return next((advice for pattern, advice in by_phrase.items() if re.search(pattern, text, re.I)), otherwise)


def words(record: Record) -> str:
    return record.get("reason") or record.message


def listed(names: Iterable[str], most: int = 3) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > most:
        return f"{', '.join(distinct[:most])} and {len(distinct) - most:,} more"
    if len(distinct) > 1:
        return f"{', '.join(distinct[:-1])} and {distinct[-1]}"
    return "".join(distinct)
