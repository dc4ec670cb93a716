"""Ranges in names: ep[01-40,52], and Ansible's ep[01:40]."""

from __future__ import annotations

import re
from itertools import product
from math import prod
from typing import NamedTuple

from condortop.parsers.errors import UsageError

MOST_HOSTS = 20_000
_EXAMPLE = "write it like ep[01-40]"
# Not pyparsing, which takes 4 MB and 90 ms to load.
_PLAIN = re.compile(r"[^\[\]]+")
_IPV6 = re.compile(r"\[(?=[0-9a-fA-F:.]{0,45}::|(?:[0-9a-fA-F]{1,4}:){6})[0-9a-fA-F:.]{2,45}\]")
_NUMBERS = re.compile(r"\s*(?P<first>[0-9]{1,9})(?:[-:–](?P<last>[0-9]{1,9})(?::(?P<step>[1-9][0-9]{0,8}))?)?\s*")
_LETTERS = re.compile(r"\s*(?P<first>[a-z])[-:](?P<last>[a-z])\s*")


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


def _parts(text: str) -> list[str | list[_Range]]:
    """Plain texts, and the ranges in each pair of brackets."""
    parts: list[str | list[_Range]] = []
    at = 0
    while at < len(text):
        if plain := _PLAIN.match(text, at) or _IPV6.match(text, at):
            parts.append(plain[0])
            at = plain.end()
        else:
            ranges, at = _bracket(text, at)
            parts.append(ranges)
    return parts


def _bracket(text: str, at: int) -> tuple[list[_Range], int]:
    """The ranges in the brackets that open at this place, and where the text goes on."""
    ranges: list[_Range] = []
    while text.startswith("," if ranges else "[", at):
        at += 1
        found = _NUMBERS.match(text, at) or _LETTERS.match(text, at)
        if not found:
            break
        step = found.groupdict().get("step") or 1
        ranges.append(_Range(found["first"], found["last"] or found["first"], int(step)))
        at = found.end()
        if text.startswith("]", at):
            return ranges, at + 1
    raise UsageError(f"{text!r} has a bad range at character {at + 1}; {_EXAMPLE}")


def expand(text: str) -> list[str]:
    """`ep[08-10,12]` to four names."""
    parts = _parts(text)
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
