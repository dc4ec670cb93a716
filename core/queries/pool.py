"""What the collector and the negotiator are asked."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial

from condortop.core.evidence import collector
from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.classad import parse_ads, parse_table

RESOURCES = ("Cpus", "Memory", "Disk", "GPUs")
_TOTALS = ",".join(f"TotalSlot{name}" for name in RESOURCES)
_SELDOM = 300


def _largest(output: str) -> dict[str, int]:
    slots = parse_ads(output)
    return {name: max(slot.number(f"TotalSlot{name}") or 0 for slot in slots) for name in RESOURCES if slots}


SLOTS = Query(
    what="the collector's slots", command=collector.QUERY, parse=collector.slot_ads, daemon="collector", pace=PACE
)

LARGEST_SLOTS = Query(
    what="the sizes of the slots",
    command=("condor_status", "-constraint", "DynamicSlot =!= true", "-long", "-attributes", _TOTALS),
    parse=_largest,
    daemon="collector",
    seconds=20,
    pace=_SELDOM,
)

NEGOTIATORS = Query(
    what="whether there is a negotiator",
    command=("condor_status", "-negotiator", "-af", "Name"),
    parse=str.split,
    daemon="collector",
    pace=_SELDOM,
)

LIMITS = Query(
    what="the concurrency limits",
    command=("condor_config_val", "-negotiator", "-dump", "LIMIT"),
    parse=str,
    daemon="negotiator",
    pace=_SELDOM,
)

MACHINES = Query(
    what="the pool's hosts",
    command=("condor_status", "-any", "-af:t", "MyType", "Machine", "-pool"),
    parse=partial(parse_table, attributes=("MyType", "Machine")),
    daemon="collector",
    seconds=20,
)

ONE_MACHINE = Query(
    what="the collector",
    command=("condor_status", "-limit", "1", "-af", "Machine"),
    parse=str.split,
    daemon="collector",
    seconds=10,
)


def on_machines(names: Iterable[str]) -> str:
    """A constraint for the slots of these machines, with or without a domain."""
    labels = sorted({name.partition(".")[0].lower() for name in names})
    quoted = ", ".join(f'"{label}"' for label in labels if re.fullmatch(r"[\w-]+", label, re.A))
    return f'member(split(Machine, ".")[0], {{{quoted}}})'
