"""What the collector and the negotiator are asked."""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from condortop.core.evidence import collector
from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.classad import parse_ads, parse_table

RESOURCES = ("Cpus", "Memory", "Disk", "GPUs")
_TOTALS = ",".join(f"TotalSlot{name}" for name in RESOURCES)
_SELDOM = 300
SLOTS_AT_ONCE = 5000
"""To analyse a job, condor_q takes about 22 KB for each slot."""


class SlotTotals(NamedTuple):
    largest: dict[str, int]
    """The most of each resource that any slot has in all."""
    slots: int
    parts: list[str]
    """Constraints that divide the slots into parts of about `SLOTS_AT_ONCE`. One empty one if they are no more."""


def _totals(output: str) -> SlotTotals:
    slots = parse_ads(output)
    largest = {name: max(slot.number(f"TotalSlot{name}") or 0 for slot in slots) for name in RESOURCES if slots}
    # ClassAds compare strings without case.
    names = sorted(name for slot in slots if re.fullmatch(r"[\w.@-]+", name := slot.text("Name").lower(), re.A))
    bounds = ["", *names[SLOTS_AT_ONCE::SLOTS_AT_ONCE], ""]
    tests = ([low and f'Name >= "{low}"', high and f'Name < "{high}"'] for low, high in pairwise(bounds))
    return SlotTotals(largest, len(slots), [" && ".join(filter(None, each)) for each in tests])


SLOTS = Query(
    what="the collector's slots", command=collector.QUERY, parse=collector.slot_ads, daemon="collector", pace=PACE
)

SLOT_TOTALS = Query(
    what="the sizes of the slots",
    command=("condor_status", "-constraint", "DynamicSlot =!= true", "-long", "-attributes", f"Name,{_TOTALS}"),
    parse=_totals,
    daemon="collector",
    seconds=20,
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
