"""A log may be among the sources twice, once as a copy under another name. Its spans must count once."""

from __future__ import annotations

from condortop.core.correlate.host_names import Names
from condortop.core.evidence.span import Span


def without_copies(spans: list[Span], names: Names) -> list[Span]:
    """Of spans that begin with the same line in two sources of one machine, the fullest is kept."""
    kept: dict[object, Span] = {}
    for span in spans:
        machine = names.machine(span.origin.host)
        key: object = machine, span.role, span.slot, span.pid, span.first.text
        twin = kept.get(key)
        if twin and twin.origin.host == span.origin.host:
            key, twin = span, None
        if twin is None or _worth(span, machine) > _worth(twin, machine):
            kept[key] = span
    return list(kept.values())


def _worth(span: Span, machine: str) -> tuple[int, bool]:
    return len(span.marks), span.origin.host == machine
