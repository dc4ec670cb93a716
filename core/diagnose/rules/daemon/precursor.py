"""What a daemon's crashes have in common: a message that comes just before them, and seldom otherwise."""

from __future__ import annotations

import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache
from math import comb
from typing import NamedTuple

from condortop.parsers.record import Record

WINDOW = 10
_BY_CHANCE = 0.02
"""How often unrelated crashes may seem to have a precursor."""
_OPENING = 3
_MOST_LIVES = 12


class Precursor(NamedTuple):
    message: str
    """With N for numbers."""
    records: list[Record]
    """The last before each crash that has one."""
    crashes: int
    usual: int
    """In how many of the other windows it occurs."""
    windows: int


def _forms(record: Record) -> tuple[str, ...]:
    """A message without its numbers; and its opening, for one that also holds names."""
    if record.kind in ("crash", "fatal") or record.message.startswith("**"):
        return ()
    return _forms_of(record.message[:300].partition("\n")[0])


@lru_cache(maxsize=4096)
def _forms_of(message: str) -> tuple[str, ...]:
    text = re.sub(r"<[\d\[][^>]*>", "<...>", message)
    words = re.sub(r"0x[0-9a-fA-F]+|\d+(?:\.\d+)*", "N", text).split()
    return (" ".join(words), " ".join(words[:_OPENING]) + " ...") if len(words) > _OPENING else (" ".join(words),)


def _windows(life: list[Record]) -> dict[int, dict[str, Record]]:
    """The forms in each stretch that has a line at all, counted back from the last line."""
    windows: dict[int, dict[str, Record]] = defaultdict(dict)
    for record in life:
        windows[max(int((life[-1].time - record.time) // (WINDOW + 0.001)), 0)].update(
            dict.fromkeys(_forms(record), record)
        )
    return windows


def _tail(hits: int, tries: int, chance: float) -> float:
    return sum(comb(tries, n) * chance**n * (1 - chance) ** (tries - n) for n in range(hits, tries + 1))


def precursors(lives: list[list[Record]], calm: Iterable[Record] = ()) -> list[Precursor]:
    """The likeliest first. `lives` holds the lines before each crash, and `calm` lines that no crash followed."""
    lives = [life for life in lives if life][-_MOST_LIVES:]
    last: dict[str, list[Record]] = defaultdict(list)
    lead: Counter[str] = Counter()
    others = list(_windows(list(calm)).values())
    for life in lives:
        windows = _windows(life)
        for form, record in windows.pop(0).items():
            last[form].append(record)
            lead[form] += life[-1].at - record.at
        others += windows.values()
    usual = Counter(form for window in others for form in window)
    # Among many messages, one comes before every crash by luck; so the bar rises with their number.
    rivals = len({tuple(records) for records in last.values() if len(records) > 1})
    ranked = sorted(
        (chance, lead[form] // len(records), -len(form), form)
        for form, records in last.items()
        if form
        and len(records) > max(1, len(lives) / 2)
        and (chance := _tail(len(records), len(lives), (usual[form] + 1) / (len(others) + 2))) * rivals <= _BY_CHANCE
    )
    distinct = {tuple(last[form]): form for *_, form in reversed(ranked)}
    forms = [form for *_, form in ranked if form in distinct.values()]
    return [Precursor(form, last[form], len(lives), usual[form], len(others)) for form in forms[:3]]
