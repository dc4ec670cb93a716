"""Host lists: one source a line, comments, and ranges such as ep[01-40]."""

from __future__ import annotations

import re
from functools import cache
from itertools import product
from math import prod
from typing import TYPE_CHECKING

from condortop.parsers.errors import UsageError

if TYPE_CHECKING:
    from pyparsing import ParserElement

MOST_HOSTS = 20_000
LARGEST_LIST = 4 << 20


def entries(data: bytes) -> list[tuple[int, str]]:
    """Each source of a saved list, with its line number."""
    if len(data) > LARGEST_LIST:
        raise UsageError(f"is larger than {LARGEST_LIST >> 20} MiB, which no host list is")
    if b"\0" in data.rstrip(b"\0"):
        raise UsageError("is not UTF-8 text (UTF-16?); save it as UTF-8")
    text = re.sub("[\ufeff\ufffd\u200b\0\x1a]", "", data.decode("utf-8", "replace"))
    lines = (re.sub(r"(?:^|\s)#.*", "", line).strip().strip("\"'") for line in text.splitlines())
    return [(number, line) for number, line in enumerate(lines, 1) if line]


@cache
def _grammar() -> ParserElement:
    import pyparsing as pp

    number = pp.Regex("[0-9]{1,9}").set_name("a number")
    span = pp.Group(number + pp.Opt(pp.Suppress("-") - number))
    ranges = pp.Group(pp.Suppress("[") - pp.DelimitedList(span) - pp.Suppress("]"))
    ipv6 = pp.Regex(r"\[[0-9a-fA-F]*:[0-9a-fA-F:.]*\]")
    return pp.OneOrMore(ipv6 | ranges | pp.CharsNotIn("[]"))


def expand(text: str) -> list[str]:
    """`ep[08-10,12]` to four names. Leading zeros set the width."""
    if "[" not in text and "]" not in text:
        return [text]
    from pyparsing import ParseBaseException

    try:
        parts = _grammar().parse_string(text, parse_all=True).as_list()
    except ParseBaseException as error:
        raise UsageError(f"{text!r} has a bad range at character {error.column}; write it like ep[01-40]") from None
    spans = [
        [(s[0], range(int(s[0]), int(s[-1]) + 1)) for s in part] if isinstance(part, list) else [] for part in parts
    ]
    if any(not numbers for part in spans for _, numbers in part):
        raise UsageError(f"{text!r} has a range that runs backwards; write it like ep[01-40]")
    if prod(sum(len(numbers) for _, numbers in part) or 1 for part in spans) > MOST_HOSTS:
        raise UsageError(f"{text!r} names more than {MOST_HOSTS:,} hosts; use --pool for a pool of that size")
    choices = [
        [str(n).zfill(len(first)) for first, numbers in span for n in numbers] or [part]
        for part, span in zip(parts, spans, strict=True)
    ]
    return ["".join(choice) for choice in product(*choices)]
