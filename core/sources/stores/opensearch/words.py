"""Finding a need's texts in a store that indexes words. The cluster narrows the records down, and we check each."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache
from typing import Any

_LAST_WORD = re.compile(r"(?:\d+\.)+$|[^\W\d]\w*$")


def query(field: str, texts: tuple[str, ...], prefixes: bool) -> dict[str, Any]:
    """Matches at least every record that holds one of the texts. Without `prefixes` it matches many more."""
    return {"bool": {"should": [_query(field, text, prefixes) for text in texts], "minimum_should_match": 1}}


def _query(field: str, text: str, prefixes: bool) -> dict[str, Any]:
    """A phrase matches whole words alone, but the last word of `Got SIG` or of `job 12.` goes on.

    match_phrase_prefix would lose records, as it tries only the first 50 words that begin so.
    """
    unfinished = None if text[-1].isdigit() else _LAST_WORD.search(text)
    phrase = text[: unfinished.start()] if unfinished else text
    parts: list[dict[str, Any]] = [{"match_phrase": {field: {"query": phrase, "zero_terms_query": "all"}}}]
    if unfinished and prefixes:
        parts.append({"prefix": {field: unfinished[0].lower()}})
    return {"bool": {"filter": parts}}


@cache
def holds(texts: tuple[str, ...]) -> Callable[[str], object]:
    """The check of a record's text, by the rule of `Need.texts`."""
    patterns = []
    for text in texts:
        not_after = r"(?<!\d)(?<!\d\.)" if text[0].isdigit() else ""
        not_before = r"(?!\.?\d)" if text[-1].isdigit() else ""
        patterns.append(not_after + re.escape(text) + not_before)
    return re.compile("|".join(patterns)).search
