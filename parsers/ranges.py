"""Ranges in names: ep[01-40,52], and Ansible's ep[01:40]."""

from __future__ import annotations

from functools import cache
from itertools import product
from math import prod
from typing import TYPE_CHECKING, NamedTuple

from condortop.parsers.errors import UsageError

if TYPE_CHECKING:
    from pyparsing import ParserElement

MOST_HOSTS = 20_000
_EXAMPLE = "write it like ep[01-40]"


class _Range(NamedTuple):
    first: str
    last: str
    step: int

    @property
    def values(self) -> range:
        if self.first.isdigit():
            return range(int(self.first), int(self.last) + 1, self.step)
        return range(ord(self.first), ord(self.last) + 1, self.step)

    def texts(self) -> list[str]:
        """Leading zeros set the width."""
        if self.first.isdigit():
            return [str(number).zfill(len(self.first)) for number in self.values]
        return [chr(letter) for letter in self.values]


@cache
def _grammar() -> ParserElement:
    import pyparsing as pp

    numbers = pp.Regex(r"(?P<first>[0-9]{1,9})(?:[-:–](?P<last>[0-9]{1,9})(?::(?P<step>[1-9][0-9]{0,8}))?)?")
    letters = pp.Regex(r"(?P<first>[a-z])[-:](?P<last>[a-z])")
    one = (numbers | letters).set_parse_action(
        lambda found: _Range(found.first, found.last or found.first, int(found.step or 1))
    )
    ranges = pp.Group(pp.Suppress("[") - pp.DelimitedList(one) - pp.Suppress("]"))
    ipv6 = pp.Regex(r"\[(?=[0-9a-fA-F:.]{0,45}::|(?:[0-9a-fA-F]{1,4}:){6})[0-9a-fA-F:.]{2,45}\]")
    return pp.OneOrMore(ipv6 | ranges | pp.CharsNotIn("[]"))


def expand(text: str) -> list[str]:
    """`ep[08-10,12]` to four names."""
    if "[" not in text and "]" not in text:
        return [text]
    from pyparsing import ParseBaseException

    try:
        parts = _grammar().parse_string(text, parse_all=True).as_list()
    except ParseBaseException as error:
        raise UsageError(f"{text!r} has a bad range at character {error.column}; {_EXAMPLE}") from None
    brackets = [part for part in parts if isinstance(part, list)]
    if any(not each.values for ranges in brackets for each in ranges):
        raise UsageError(f"{text!r} has a range that runs backwards; {_EXAMPLE}")
    check_count(prod(sum(len(each.values) for each in ranges) for ranges in brackets))
    return ["".join(choice) for choice in product(*map(_choices, parts))]


def check_count(hosts: int) -> None:
    if hosts > MOST_HOSTS:
        raise UsageError(f"that is more than {MOST_HOSTS:,} hosts; use --pool for a pool of that size")


def _choices(part: str | list[_Range]) -> list[str]:
    return [part] if isinstance(part, str) else [text for each in part for text in each.texts()]
