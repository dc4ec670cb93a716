"""What condor_q, condor_history and condor_status print."""

from __future__ import annotations

import re


def parse_ad(text: str) -> dict[str, str]:
    """The first ad of `-long` output. Strings lose their quotes; expressions stay as written."""
    import pyparsing as pp

    value = pp.QuotedString('"', esc_char="\\") + pp.FollowedBy(pp.LineEnd()) | pp.Regex(r".+")
    attribute = pp.LineStart() + pp.Regex(r"\w+") + pp.Suppress("=") + value
    return dict(attribute.search_string(text.strip().partition("\n\n")[0]).as_list())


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
