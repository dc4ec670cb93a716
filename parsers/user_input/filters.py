"""The filter language: `owner:bio exit:!0 host:ep* since:30m`. All terms must hold; a comma means or."""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

import pyparsing as pp

from condortop.parsers.errors import UsageError

STATES = ("idle", "running", "completed", "held", "removed", "unknown", "done", "failed", "waiting", "never-run")
"""The last four are those of a DAG's nodes. A completed job is also `done` or `failed`."""
_SEVERITIES = ("error", "warning", "info")
_NAMES = ("owner", "host", "slot", "schedd", "job", "kind")
KEYS = (*_NAMES, "state", "severity", "exit", "attempts", "since")


class Term(NamedTuple):
    key: str
    """Empty for a bare word, which is looked for in every field."""
    negated: bool
    values: list[str]

    def __str__(self) -> str:
        key = f"{self.key}:" if self.key else ""
        negation = "!" if self.negated else ""
        return key + negation + ",".join(self.values)


class FilterError(UsageError):
    def __init__(self, text: str, column: int, expected: str) -> None:
        self.column, self.expected = column, expected
        super().__init__(f"the filter has a mistake; expected {expected}\n  {text}\n  {' ' * (column - 1)}^")


@cache
def _grammar() -> pp.ParserElement:
    def term(keys: tuple[str, ...], value: str, expected: str) -> pp.ParserElement:
        one = pp.Regex(rf"(?:{value})(?![^\s,])").set_name(expected)
        values = pp.Group(one + pp.ZeroOrMore(pp.Suppress(",") - one))
        rest = (pp.Opt("!", default="") + values).leave_whitespace()
        return pp.Regex(rf"(?i)(?:{'|'.join(keys)}):") - rest

    word = r"[^\s:,!]+"
    known = (
        term(_NAMES, word, "a name, which may hold * or ?")
        | term(("state",), "|".join(STATES), f"one of {', '.join(STATES)}")
        | term(("severity",), "|".join(_SEVERITIES), f"one of {', '.join(_SEVERITIES)}")
        | term(("exit", "attempts"), r"[<>]?-?[0-9]{1,12}", "a number, such as 0, !0 or >1")
        | term(("since",), r"(?:[0-9]{1,9}[smhdw])+", "a duration, such as 30m or 2d")
    )
    bare = pp.Regex(rf"!?{word}(?!\S)").set_parse_action(lambda tokens: _term_without_key(tokens[0]))
    end = pp.StringEnd().set_name(f"a word, or one of {', '.join(key + ':' for key in KEYS)}")
    return pp.ZeroOrMore(pp.Group(known | bare)) + end


def _term_without_key(word: str) -> list[str | list[str]]:
    """A bare word, in the three parts that a term with a key has."""
    negation = "!" if word.startswith("!") else ""
    return [":", negation, [word.lstrip("!")]]


def parse_filter(text: str) -> list[Term]:
    try:
        parsed = _grammar().parse_string(text).as_list()
    except pp.ParseBaseException as error:
        raise FilterError(text, error.column, error.msg.removeprefix("Expected ")) from None
    return [Term(key[:-1].lower(), bool(negated), values) for key, negated, values in parsed]
