"""What an access point asks of a node's daemons."""

from __future__ import annotations

from dataclasses import replace

from condortop.core.queries.query import Query

FETCH_LOG = Query(
    what="a node's logs",
    command=("condor_fetchlog",),
    parse=str,
    daemon="master",
    seconds=60,
    means_empty=("no log file by that name", "server was unable to access it"),
    is_kept=False,
)
FETCH_LOG_BRIEFLY = replace(FETCH_LOG, seconds=10)

OWN_SLOTS = Query(
    what="a startd's slots",
    command=("condor_status", "-af", "Name", "-direct"),
    parse=str.split,
    daemon="startd",
    seconds=10,
)
