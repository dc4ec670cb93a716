"""Which failures within one cluster are the same, going by what their error files say."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator

from condortop.core.diagnose.cause import Cause, pattern_of
from condortop.parsers.labels import cluster_label

_NAME = re.compile(r"(?<!\w)'[^']*'|\"[^\"]*\"|‘[^’]*’|(?<= )\S*(?:/|\w\.\w)\S*")
_KILLED_COMMAND = re.compile(
    r": (?:line )?\d+: (?:\d+ )?(?:Segmentation fault|Bus error|Illegal instruction|Floating point exception|Killed"
    r"|Aborted|Terminated)(?: \(core dumped\))? (?:\w+=\S* )*\S+(?:(?: -\w)* \S+\.(?:py|R|r|sh|pl|jl|jar)\b)?"
)
"""A shell's report, up to the program or the script that it runs."""
_MANY_NAMES = 3
_FEW_ENDINGS = 4


def pattern_of_error(line: str) -> str:
    """Without numbers, and without the arguments of a command that was killed."""
    killed = _KILLED_COMMAND.search(line)
    return pattern_of(line[: killed.end()] if killed else line)


def by_wording(groups: Iterable[list[Cause]]) -> Iterator[list[Cause]]:
    """Each group holds the causes of one cluster that have the same head and error line, apart from numbers."""
    apart_from_names: dict[Hashable, list[list[Cause]]] = defaultdict(list)
    for group in groups:
        first = group[0]
        if first.kind not in ("job-failed", "hidden-failure"):
            yield group
        elif first.in_cluster:
            cluster = cluster_label(first.label)
            apart_from_names[cluster, first.kind, first.head, _NAME.sub("", first.in_cluster)].append(group)
        else:
            yield from _by_last_words(group)
    # Where each proc names its own sample or file, the name is not the cause.
    for alike in apart_from_names.values():
        if len(alike) >= _MANY_NAMES:
            yield [cause for group in alike for cause in group]
        else:
            yield from alike


def _by_last_words(group: list[Cause]) -> Iterable[list[Cause]]:
    """No line reads like an error. A few different last lines are different causes, but many are only progress."""
    last_words = {cause.label: pattern_of(cause.detail) for cause in group if cause.detail}
    parts: dict[str, list[Cause]] = defaultdict(list)
    for cause in group:
        parts[last_words.get(cause.label, "")].append(cause)
    return parts.values() if len(parts) <= _FEW_ENDINGS else [group]
