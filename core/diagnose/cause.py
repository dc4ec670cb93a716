"""A cause: one thing that went wrong with one job, before like ones are grouped into a finding."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass

from condortop.core.correlate.job import Attempt
from condortop.core.diagnose.finding import WARNING
from condortop.parsers.address import address, short
from condortop.parsers.record import Record

_LONGEST_QUOTE = 170


@dataclass(eq=False, slots=True)
class Cause:
    kind: str
    head: str
    """The sentence, with `{job}`, `{was}`, `{where}` and `{after}` left open, so that it can speak of many jobs."""
    advice: str
    evidence: list[Record]
    detail: str = ""
    """Follows the head after a colon. Causes are alike if their details differ only in numbers."""
    severity: str = WARNING
    aside: bool = False
    """Whether it only accompanies the reason why the attempt ended."""
    attempt: Attempt | None = None
    label: str = ""
    time: float = 0.0
    key: tuple[str, str, str] = ("", "", "")


def proof(*records: Record | None) -> list[Record]:
    return list(dict.fromkeys(filter(None, records)))


def quote(text: str, most: int = _LONGEST_QUOTE) -> str:
    """A log's words, fit to stand in a sentence."""
    text = " ".join(text[:4000].split())
    text = re.sub(r"^(?:Error from (?:starter on )?\S+: )+", "", text)
    text = re.sub(r"<[\w.:\[\]-]+:\d+(?:\?[^<>]*)?>", lambda found: short(address(found[0]).host), text).rstrip(". ")
    # The end of a long message holds the errno.
    return text if len(text) <= most else f"{text[: most // 2]}...{text[-most // 2 :]}"


def pattern_of(text: str) -> str:
    return re.sub(r"\d+", "N", text)


def marks(attempt: Attempt) -> list[Record]:
    return attempt.starter + attempt.shadow + attempt.events + attempt.startd + attempt.sched


def saying(records: Iterable[Record], *phrases: str) -> Record | None:
    """The first record with one of these lower-case phrases, however a mail wrapped it."""
    for record in records:
        text = " ".join(record.message.lower().split())
        if any(phrase in text for phrase in phrases):
            return record
    return None


def words(record: Record) -> str:
    return record.get("reason") or record.message


def listed(names: Iterable[str], most: int = 3) -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) > most:
        return f"{', '.join(distinct[:most])} and {len(distinct) - most:,} more"
    return " and ".join(filter(None, (", ".join(distinct[:-1]), *distinct[-1:])))
