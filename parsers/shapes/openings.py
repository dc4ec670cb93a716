"""The letters with which a pattern's matches begin, by which a table passes over most shapes without trying them."""

from __future__ import annotations

import re

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\(\?P<\w+>|\(\?:|\(\?|.", re.S)
_GROUP_OPENERS = ("(?:", "(?P<")
_SPECIAL = frozenset(".^$*+?{}|()")


def openings(pattern: str) -> list[str]:
    """Texts, one of which begins every match. "" stands for a match that may begin with anything."""
    return _of_alternatives(_TOKEN.findall(pattern))


def _of_alternatives(tokens: list[str]) -> list[str]:
    found: list[str] = []
    depth = start = 0
    for index, token in enumerate(tokens):
        depth += _depth_change(token)
        if token == "|" and depth == 0:
            found += _of_sequence(tokens[start:index])
            start = index + 1
    return found + _of_sequence(tokens[start:])


def _of_sequence(tokens: list[str]) -> list[str]:
    if tokens and (tokens[0] == "(" or tokens[0].startswith(_GROUP_OPENERS)):
        end = _closing(tokens)
        inside, rest = _of_alternatives(tokens[1:end]), tokens[end + 1 :]
        if rest[:1] in (["?"], ["*"]):
            return inside + _of_sequence(rest[1:])
        return [""] if _may_be_absent(rest) else inside
    letters = ""
    for index, token in enumerate(tokens):
        letter = _literal(token)
        if not letter or _may_be_absent(tokens[index + 1 : index + 3]):
            break
        letters += letter
    return [letters]


def _literal(token: str) -> str:
    if len(token) == 1 and token not in _SPECIAL:
        return token
    if token[0] == "\\" and not token[-1].isalnum():
        return token[-1]
    return ""


def _may_be_absent(following: list[str]) -> bool:
    return following[:1] in (["?"], ["*"]) or following[:2] in (["{", "0"], ["{", ","])


def _depth_change(token: str) -> int:
    if token[0] == "(":
        return 1
    return -1 if token == ")" else 0


def _closing(tokens: list[str]) -> int:
    """Where the group that the first token opens ends."""
    depth = 0
    for index, token in enumerate(tokens):
        depth += _depth_change(token)
        if depth == 0:
            return index
    raise ValueError(f"a group is not closed in the pattern {''.join(tokens)}")
