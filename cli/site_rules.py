"""Checking the `[[rules]]` of config.toml."""

from __future__ import annotations

import re
from pathlib import Path

from condortop.core.diagnose.finding import ERROR, SEVERITIES
from condortop.core.diagnose.rules.job.configured import GROUP, LOGS, SiteRule, site_advice
from condortop.parsers.errors import UsageError

_REQUIRED = ("log", "pattern", "sentence", "advice")
_MOST_RULES = 200


def site_rules(tables: object, path: Path) -> list[SiteRule]:
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise UsageError(f"{path}: rules must be a list of tables; begin each rule with [[rules]]")
    if len(tables) > _MOST_RULES:
        raise UsageError(f"{path}: rules has {len(tables)} entries, and the limit is {_MOST_RULES}")
    return [_rule(table, f"{path}: rules[{number}]") for number, table in enumerate(tables, start=1)]


def _rule(table: dict[str, object], place: str) -> SiteRule:
    texts = {"severity": ERROR}
    for key, value in table.items():
        if key not in (*_REQUIRED, "severity"):
            raise UsageError(f"{place} has the unknown key {key!r}; the keys are {', '.join(_REQUIRED)} and severity")
        if not isinstance(value, str) or not value.strip(". "):
            raise UsageError(f"{place}.{key} must be text in quotes, and not empty")
        texts[key] = value
    for key in _REQUIRED:
        if key not in texts:
            raise UsageError(f"{place}.{key} is missing; each rule needs {', '.join(_REQUIRED)}")
    log = next((log for log in LOGS if log.lower() == texts["log"].lower()), None)
    if not log:
        raise UsageError(f"{place}.log is {texts['log']!r}; use one of {', '.join(LOGS)}")
    if texts["severity"] not in SEVERITIES:
        raise UsageError(f"{place}.severity is {texts['severity']!r}; use one of {', '.join(SEVERITIES)}")
    pattern = _pattern(texts["pattern"], place)
    groups = {*pattern.groupindex, *map(str, range(pattern.groups + 1))}
    for name in GROUP.findall(texts["sentence"]):
        if name not in groups:
            raise UsageError(f"{place}.sentence uses {{{name}}}, and the pattern has no such group")
    sentence, advice = (" ".join(texts[key].split()) for key in ("sentence", "advice"))
    return SiteRule(log, pattern, sentence, site_advice(advice), texts["severity"])


def _pattern(text: str, place: str) -> re.Pattern[str]:
    try:
        pattern = re.compile(text)
    except (re.error, RecursionError, OverflowError) as error:
        raise UsageError(f"{place}.pattern is not a regular expression: {error}") from None
    if pattern.search(""):
        raise UsageError(f"{place}.pattern matches every line; make it require some words")
    return pattern
