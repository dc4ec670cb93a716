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
_JOB_ATTRIBUTE = re.compile(r'\b(?:ClusterId|ProcId|JobStatus)(?: = |" ?: ?)\d', re.I)
_LONGEST_AD = 4 << 20
_LONGEST_VALUE = 128 << 10
"""The end of a longer value is cut off, so that it cannot crowd out the rest of its ad."""
_LONG_LINE = re.compile(rf"(?m)^(.{{{_LONGEST_VALUE + 1000}}}).+")
_JSON_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*(?P<end>"|\\?\Z)', re.S)
_JSON_CHARACTERS = re.compile(rf"(?:[^\\]|\\u....|\\.){{0,{_LONGEST_VALUE + 1}}}", re.S)


class Ad(NamedTuple):
    """A ClassAd. Nothing is evaluated.

    Names have no case, but are looked up as the manual spells them: HTCondor answers a query in the spelling that was
    asked for, and `known_part` gives that spelling to an ad from a file.
    """

    attributes: dict[str, str]
    """Each value as HTCondor prints it, so a string is in quotes."""

    def text(self, name: str) -> str:
        """A string without its quotes, any other expression as written, and "" for what is undefined."""
        value = self.attributes.get(name, "undefined")
        if value[0] == '"' and _STRING.fullmatch(value):
            return value[1:-1].replace('\\"', '"')
        return "" if value.lower() == "undefined" else value

    def number(self, name: str) -> int | None:
        """The whole part of `real`."""
        value = self.real(name)
        return None if value is None else int(value)

    def real(self, name: str) -> float | None:
        """A number, also where the value only names another attribute."""
        value = self.attributes.get(name, "")
        if value.isidentifier():
            value = next((other for named, other in self.attributes.items() if named.lower() == value.lower()), "")
        return float(value) if _NUMBER.fullmatch(value) else None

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


def is_start_of_long_ad(text: str) -> bool:
    """Whether the text may be the start of an ad that has a long attribute, and goes on after the text."""
    if max(map(len, text.split("\n"))) < 1000:
        return False
    if _JSON_START.match(text):
        return not _json_ads(text)[0]
    return text.lstrip().partition(" = ")[0].isidentifier() and not _BETWEEN_ADS.search(text.lstrip())


def whole_ads(text: str) -> tuple[list[Ad], str]:
    """The ads that end within the text, and the rest of it."""
    if _JSON_START.match(text):
        return _json_ads(text)
    *blocks, rest = _BETWEEN_ADS.split(text)
    return [ad for ad in map(_long_ad, blocks) if ad.attributes], _LONG_LINE.sub(r"\1", rest)[-_LONGEST_AD:]


def _long_ad(text: str) -> Ad:
    attributes = {}
    for line in text.split("\n"):
        name, _, value = line.strip().partition(" = ")
        if value and name.isidentifier():
            attributes[name] = _shortened(value)
    return Ad(attributes)


def _json_ads(text: str) -> tuple[list[Ad], str]:
    ads, decoder, end = [], json.JSONDecoder(strict=False), 0
    while (start := text.find("{", end)) >= 0:
        try:
            values, end = decoder.raw_decode(text, start)
            ads.append(Ad({name: _shortened(_expression(value)) for name, value in values.items()}))
        except (ValueError, RecursionError):
            end = text.find("\n{", start)
            if end < 0:
                return ads, _JSON_STRING.sub(_json_string_start, text[start:])[:_LONGEST_AD]
    return ads, ""


def _json_string_start(string: re.Match[str]) -> str:
    """As much of it as `_shortened` will look at."""
    if len(string[0]) <= _LONGEST_VALUE:
        return string[0]
    inside = string.string[string.start() + 1 : string.start("end")]
    start = _JSON_CHARACTERS.match(inside)
    return f'"{start[0] if start else ""}{string["end"]}'


def _shortened(value: str) -> str:
    if len(value) <= _LONGEST_VALUE:
        return value
    return value[:_LONGEST_VALUE].rstrip("\\") + " [... cut: longer than 128 KiB]" + ('"' if value[0] == '"' else "")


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


def cells_of(text: str, columns: int) -> list[list[str]]:
    """The rows of `-af:t`, each with so many cells. A cell that is undefined or missing is ""."""
    rows = ([cell.strip() for cell in line.split("\t")] for line in text.splitlines() if line.strip())
    return [["" if cell == "undefined" else cell for cell in (row + [""] * columns)[:columns]] for row in rows]


def number_in(text: str) -> float | None:
    return float(text) if _NUMBER.fullmatch(text.strip()) else None


def parse_totals(text: str) -> dict[str, int]:
    """The counts of the whole queue, from `condor_q -totals`."""
    text = text.partition("Total for all users:")[2]
    return {state: int(count) for count, state in re.findall(r"(\d{1,12}) (idle|running|held)", text)}
