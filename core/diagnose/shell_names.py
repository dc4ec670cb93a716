"""Many names of machines or slots, as few words that the shell expands to exactly those names."""

from __future__ import annotations

import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby

_SHORT_LIST = 200
"""Characters. A plain list is easier to check, so it is kept up to this length."""
_NUMBER = re.compile(r"[0-9]{1,9}")
_MOST_NUMBERS = 4


def shell_names(names: Sequence[str]) -> str:
    """Such as `ep{001..300}.example.org`, for bash and zsh."""
    plain = shlex.join(names)
    if len(plain) <= _SHORT_LIST:
        return plain
    return min(plain, *(" ".join(_by_number(names, nth)) for nth in range(_MOST_NUMBERS)), key=len)


def _by_number(names: Sequence[str], nth: int) -> Iterator[str]:
    """One word for the names that differ only in their nth number."""
    alike: dict[tuple[str, str], list[str]] = defaultdict(list)
    for name in dict.fromkeys(names):
        found = list(_NUMBER.finditer(name))[nth:]
        if found and shlex.quote(name) == name and "," not in name:
            alike[name[: found[0].start()], name[found[0].end() :]].append(found[0][0])
        else:
            yield shlex.quote(name)
    for (before, after), numbers in alike.items():
        runs = list(_runs(numbers))
        yield before + (runs[0] if len(runs) == 1 else "{" + ",".join(runs) + "}") + after


def _runs(numbers: list[str]) -> Iterator[str]:
    """The ends of a range have one width, so the shell pads with zeros just as the names do."""
    ordered = sorted(numbers, key=lambda number: (len(number), number))
    for _, pairs in groupby(enumerate(ordered), lambda pair: (len(pair[1]), int(pair[1]) - pair[0])):
        run = [number for _, number in pairs]
        yield from [f"{{{run[0]}..{run[-1]}}}"] if len(run) > 2 else run
