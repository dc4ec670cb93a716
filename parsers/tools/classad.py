"""What condor_q, condor_history and condor_status print."""

from __future__ import annotations

import json
import re
from typing import Any, NamedTuple

_BETWEEN_ADS = re.compile(r"\n(?:\*\*\*.*|[ \t\r]*)\n")
"""A blank line in `-long` output, and a banner in a history file."""
_STRING = re.compile(r'"(?:[^"\\]|\\.|\\(?="$))*"')
_NUMBER = re.compile(r"-?[0-9]{1,15}(?:\.[0-9]{0,20})?(?:[eE][-+]?[0-9]{1,2})?")
_JSON_START = re.compile(r"[\s,\]]*(?:\[\s*)?\{")
_JOB_ATTRIBUTE = re.compile(r'\b(?:ClusterId|ProcId|JobStatus)(?: = |" ?: ?)\d')
_LONGEST_AD = 4 << 20


class Ad(NamedTuple):
    """A ClassAd. Nothing is evaluated."""

    attributes: dict[str, str]
    """Each value as HTCondor prints it, so a string is in quotes."""

    def text(self, name: str) -> str:
        """A string without its quotes, any other expression as written, and "" for what is undefined."""
        value = self.attributes.get(name, "undefined")
        if value[0] == '"' and _STRING.fullmatch(value):
            return value[1:-1].replace('\\"', '"')
        return "" if value == "undefined" else value

    def number(self, name: str) -> int | None:
        """The whole part of a number, also where the value only names another attribute."""
        value = self.attributes.get(name, "")
        value = self.attributes.get(value, value)
        return int(float(value)) if _NUMBER.fullmatch(value) else None

    def flag(self, name: str) -> bool:
        return self.attributes.get(name, "").lower() == "true"

    def lines(self, *names: str) -> str:
        """These attributes, or all, as `-long` prints them."""
        chosen = names or self.attributes
        return "\n".join(f"{name} = {self.attributes[name]}" for name in chosen if name in self.attributes)


def parse_ads(text: str) -> list[Ad]:
    """The ads of `-long`, `-json` or `-jsonl` output, or of a history file."""
    return whole_ads(text + "\n\n")[0]


def holds_job_ads(lines: list[str]) -> bool:
    """Whether a file that begins with these lines is ads of jobs, and little else."""
    text = "\n".join(lines)
    if _JSON_START.match(text):
        return bool(_JOB_ATTRIBUTE.search(text))
    if text.count(" = ") < 0.7 * sum(map(bool, lines)):  # a quick way out for the thousands of logs in a folder
        return False
    attributes = sum(line.strip().partition(" = ")[0].isidentifier() for line in lines)
    return attributes >= 0.7 * sum(map(bool, lines)) and bool(_JOB_ATTRIBUTE.search(text))


def whole_ads(text: str) -> tuple[list[Ad], str]:
    """The ads that end within the text, and the rest of it."""
    if _JSON_START.match(text):
        return _json_ads(text)
    *blocks, rest = _BETWEEN_ADS.split(text)
    return [ad for ad in map(_long_ad, blocks) if ad.attributes], rest[-_LONGEST_AD:]


def _long_ad(text: str) -> Ad:
    attributes = {}
    for line in text.split("\n"):
        name, _, value = line.strip().partition(" = ")
        if value and name.isidentifier():
            attributes[name] = value
    return Ad(attributes)


def _json_ads(text: str) -> tuple[list[Ad], str]:
    ads, decoder, end = [], json.JSONDecoder(strict=False), 0
    while (start := text.find("{", end)) >= 0:
        try:
            values, end = decoder.raw_decode(text, start)
            ads.append(Ad({name: _expression(value) for name, value in values.items()}))
        except (ValueError, RecursionError):
            end = text.find("\n{", start)
            if end < 0:
                return ads, text[start : start + _LONGEST_AD]
    return ads, ""


def _expression(value: Any) -> str:
    if isinstance(value, str):
        text = value.replace("\n", " ")
        if text.startswith("/Expr(") and text.endswith(")/"):
            return text[6:-2].strip() or "undefined"
        return '"' + text.replace('"', '\\"') + '"'
    if isinstance(value, dict):
        return "[ " + "; ".join(f"{name} = {_expression(inner)}" for name, inner in value.items()) + " ]"
    if isinstance(value, list):
        return "{ " + ",".join(map(_expression, value)) + " }"
    return "undefined" if value is None else json.dumps(value)


def parse_table(text: str, attributes: tuple[str, ...]) -> list[dict[str, str]]:
    """The rows of `-af:t`, with "" for what is undefined."""
    rows = ([cell.strip() for cell in line.split("\t")] for line in text.splitlines())
    return [
        {name: "" if cell == "undefined" else cell for name, cell in zip(attributes, row, strict=True)}
        for row in rows
        if len(row) == len(attributes)
    ]


def parse_totals(text: str) -> dict[str, int]:
    """The counts in the last line of `condor_q -totals`."""
    return {state: int(count) for count, state in re.findall(r"(\d{1,12}) (idle|running|held)", text)}
