"""What a job transform sets, in its own syntax or in the older one of a ClassAd."""

from __future__ import annotations

import re

_SETS = re.compile(r"(?im)(?:^\s*(?:EVAL)?SET\s+|\b(?:eval_)?set_)(\w+)\s*=?\s*([^;\n]*)")
_MATCHED_ON = ("requirements", "requestmemory", "requestcpus", "requestdisk", "requestgpus")


def edits_in(transform: str) -> list[tuple[str, str]]:
    """Each attribute with its new value."""
    return [(attribute, value.strip()) for attribute, value in _SETS.findall(transform)]


def is_matched_on(attribute: str) -> bool:
    return attribute.lower() in _MATCHED_ON
