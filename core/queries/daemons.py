"""Small questions that show whether a daemon still answers."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from condortop.core.queries.query import PACE, Query
from condortop.parsers.tools.classad import cells_of, number_in

SILENCE = "time() - LastHeardFrom"
"""Seconds since the collector had an update of an ad."""


class Negotiator(NamedTuple):
    """As the collector has it, which may be minutes old."""

    machine: str
    silence: float | None
    cycle_seconds: float | None
    failed_submitters: list[str]
    """Those with whose schedd it could not negotiate."""
    rested: float | None
    """Seconds from the end of its last cycle to the making of this ad."""


def _negotiators(output: str) -> list[Negotiator]:
    return [
        Negotiator(machine, number_in(silence), number_in(cycle), failed.replace(",", " ").split(), number_in(rest))
        for machine, silence, cycle, failed, rest in cells_of(output, 5)
    ]


NEGOTIATORS = Query(
    what="whether there is a negotiator",
    command=(
        *("condor_status", "-negotiator", "-af:t", "Machine", SILENCE),
        *("LastNegotiationCycleDuration0", "LastNegotiationCycleSubmittersFailed0"),
        "MyCurrentTime - LastNegotiationCycleEnd0",
    ),
    parse=_negotiators,
    daemon="collector",
    pace=PACE,
)
"""So cheap that only a collector in trouble fails to answer it in time."""

NEGOTIATOR_INTERVAL = Query(
    what="whether the negotiator runs cycles",
    command=("condor_config_val", "-negotiator", "NEGOTIATOR_INTERVAL"),
    parse=number_in,
    daemon="negotiator",
    seconds=8,
    pace=PACE,
)
"""A negotiator answers between cycles and between two requests of a schedd, but not while it fetches or sorts ads."""

OWN_STARTD = Query(
    what="whether the startd answers",
    command=("condor_config_val", "-startd", "UPDATE_INTERVAL"),
    parse=number_in,
    daemon="startd",
    seconds=8,
    pace=PACE,
)
FAR_STARTD = replace(OWN_STARTD, command=(*OWN_STARTD.command, "-name"))
