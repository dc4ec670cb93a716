"""Words for what both the screens and the printed output show."""

from __future__ import annotations

import re
import time
from functools import lru_cache
from typing import Protocol

from condortop.parsers.codes import exit_text, hold_text, signal_text
from condortop.parsers.record import Record

# Controls, and the marks that reverse the direction of text.
_ACTIVE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def harmless(text: str) -> str:
    """Text that cannot act on a terminal. Line breaks and tabs stay."""
    return _ACTIVE.sub(lambda found: ascii(found[0])[1:-1], text)


def plural(count: int, noun: str) -> str:
    if count == 1:
        return f"1 {noun}"
    ending = "es" if noun.endswith(("s", "h")) else "s"
    return f"{count:,} {noun}{ending}"


def lasted(seconds: float) -> str:
    minutes, seconds = divmod(max(round(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    days, hours = divmod(hours, 24)
    if days:
        return f"{days}d{hours:02}h"
    if hours:
        return f"{hours}h{minutes:02}m"
    return f"{minutes}m{seconds:02}s" if minutes else f"{seconds}s"


def clock(moment: float | None, date: bool = False) -> str:
    """In this machine's zone."""
    return time.strftime("%Y-%m-%d %H:%M:%S" if date else "%H:%M:%S", time.localtime(moment)) if moment else "?"


def moment(then: float, now: float) -> str:
    """A time of day, with its date if that is not today's."""
    return clock(then, date=clock(then, date=True)[:10] != clock(now, date=True)[:10])


def size(count: float) -> str:
    for unit in "B", "K", "M", "G":
        if count < 1000:
            decimals = 1 if count < 10 and unit != "B" else 0
            return f"{count:.{decimals}f}{unit}"
        count /= 1024
    return f"{count:.1f}T"


class Ended(Protocol):
    """An attempt, as far as its result goes."""

    signal: int | None
    exit_code: int | None
    success_code: int
    hold_code: int | None
    ending: Record | None

    @property
    def outcome(self) -> str: ...


def result(attempt: Ended) -> str:
    """How it ended, with codes spelled out."""
    if attempt.signal is not None:
        return f"killed by {signal_text(attempt.signal)}"
    if attempt.exit_code and attempt.exit_code == attempt.success_code:
        return f"exited with status {attempt.exit_code}, its success_exit_code"
    if attempt.exit_code is not None:
        return f"exited with {exit_text(attempt.exit_code)}"
    if attempt.hold_code is not None:
        reason = attempt.ending.get("reason") if attempt.ending else ""
        return f"held with {hold_text(attempt.hold_code, reason)}"
    return attempt.outcome.replace("_", " ")


def job_ranges(names: list[str], most: int = 12) -> str:
    """Such as "3.1, 3.4-9 and 2 more". The schedd is left out if all have the same."""
    parts = [re.fullmatch(r"(.*#)?(\d+)\.(\d+)", name) for name in names]
    jobs = sorted((found[1] or "", int(found[2]), int(found[3])) for found in parts if found)
    several_schedds = len({schedd for schedd, _, _ in jobs}) > 1
    runs: list[list[tuple[str, int, int]]] = []
    for schedd, cluster, proc in jobs:
        if runs and runs[-1][-1] == (schedd, cluster, proc - 1):
            runs[-1].append((schedd, cluster, proc))
        else:
            runs.append([(schedd, cluster, proc)])
    texts = []
    for run in runs[:most]:
        schedd, cluster, proc = run[0]
        first = f"{schedd}{cluster}.{proc}" if several_schedds else f"{cluster}.{proc}"
        texts.append(f"{first}-{run[-1][2]}" if len(run) > 1 else first)
    left_out = sum(map(len, runs[most:]))
    return f"{', '.join(texts)} and {left_out:,} more" if left_out else ", ".join(texts)


def event_name(kind: str) -> str:
    """Of a claim event. A bare "released" would read as condor_release."""
    return "claim released" if kind == "released" else kind.replace("-", " ")


@lru_cache(maxsize=4096)
def natural(name: str) -> tuple[tuple[str, int], ...]:
    """Puts slot2 before slot10."""
    return tuple((text, int(number or 0)) for text, number in re.findall(r"(\D*)(\d{0,18})", name))
