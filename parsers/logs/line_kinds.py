"""Which log a file is, by its lines."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable

from condortop.parsers.header import EVENT_HEADER, header
from condortop.parsers.logs.identify import LOG_OF
from condortop.parsers.record import DAGMAN, EVENT, SHADOW, START, STARTER
from condortop.parsers.shapes.table import OWN_SHAPES, table_for

_STRUCTURED_EVENT = re.compile(r'"EventTypeNumber"\s*[:>]')
_OF_DAGMAN = re.compile(
    r"\s*(?:Event: ULOG_|Node \S+ job|Node (?:Name|Status|return val):|(?:PRE|POST) (?:Script of|for Node) "
    r"|(?:Submitting|Retrying) (?:(?:HT)?Condor )?[Nn]ode |Running (?:PRE|POST) script of |assigned (?:HT)?Condor ID"
    r"|DAG status: |Of \d+ nodes total|Dag contains |DAG Input file|DAGMAN_\w+ setting|\d+ job proc\(s\) currently"
    r"|Number of idle job procs|Currently monitoring \d|Just submitted \d|submit error: |(?:Job|Node) submit (?:fa|try)"
    r"|ERROR: the following \w+\(s\) failed|Aborting DAG|Writing Rescue DAG|ERROR: \S+ \(line \d+\)|From submit:"
    r"|Processing error at |ERROR: submit attempt failed|\*\*.{0,100}\((?i:condor_dagman)\))"
)
"""Messages that no other daemon writes."""


def is_structured_event_log(sample: str) -> bool:
    return sample.lstrip().startswith(("<", "{")) and bool(_STRUCTURED_EVENT.search(sample))


def kind_of_line(line: str) -> str | None:
    """The one log that can hold this line, if there is just one."""
    if EVENT_HEADER.match(line):
        return EVENT
    if (found := header().match(line)) and _OF_DAGMAN.match(line, found.end()):
        return DAGMAN
    kinds = set()
    for kind, own in OWN_SHAPES.items():
        found = header(kind).match(line)
        if not found:
            return None
        shape = table_for(kind).find(line, found.end())
        if found[6] or (found[7] and re.match(r"(?:slot|vm)\d", found[7])):
            return kind
        if shape in own:
            kinds.add(kind)
        elif shape and shape.name in ("banner", "exit") and (named := shape.regex.match(line, found.end())):
            return LOG_OF.get(named["daemon"])
    if kinds == {SHADOW, STARTER}:  # a shadow's line would have carried its job id
        return STARTER
    return kinds.pop() if len(kinds) == 1 else None


def is_about_the_collector(line: str) -> bool:
    """Any daemon logs such lines. They are taken for a startd's only where nothing says otherwise."""
    found = header(START).match(line)
    shape = table_for(START).find(line, found.end()) if found else None
    return shape is not None and shape.name == "update-failed"


def kinds_of_lines(lines: Iterable[str]) -> Counter[str]:
    return Counter(filter(None, map(kind_of_line, lines)))
