"""What only HTCondor's own tools can say. Each query has a time limit, and the logs do not wait for it."""

from __future__ import annotations

from collections.abc import Callable

from condortop.core.sources.probe_client import ProbeClient
from condortop.parsers.secrets import mask
from condortop.remote.frames import Reply

TOTALS = ["condor_q", "-allusers", "-totals"]
_MOST_OUTPUT = 64 << 20


def run(peer: ProbeClient, argv: list[str], seconds: float, then: Callable[[str, str], None]) -> None:
    """`then` gets the output and the error."""

    parts: list[str] = []

    def answered(frame: Reply, _: bytes) -> None:
        if frame["type"] == "done":
            parts.append(frame.get("output", ""))
            if not frame.get("goes_on"):
                then(mask("".join(parts)), frame.get("error") or "")

    peer.request("run", answered, argv=argv, seconds=seconds, most=_MOST_OUTPUT)
