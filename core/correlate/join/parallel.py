"""A parallel job: one shadow and one attempt, with a starter on each of several slots."""

from __future__ import annotations

import math
from collections.abc import Iterator

from condortop.core.correlate.clocks.fit import NOISE, Clocks
from condortop.core.correlate.job import Attempt, Job, NodeEnd
from condortop.core.correlate.join.location import lifetime
from condortop.core.correlate.join.outcome import told_to_stop
from condortop.core.correlate.join.sources import Sources
from condortop.core.correlate.join.submit_side import when_seen
from condortop.core.correlate.timeline import Timeline
from condortop.core.evidence.span import Role, all_of
from condortop.parsers.address import address, host_in, short, split_slot

_SHUTDOWN_SIGNALS = (3, 9, 15)


def gather_nodes(attempts: list[Attempt], runs: list[Attempt], sources: Sources) -> list[Attempt]:
    """Make the runs that no attempt has taken the nodes of their parallel attempts. Returns those that are left."""
    for attempt in attempts:
        _add_requested_nodes(attempt, sources)
    if not runs:
        return runs
    timeline = Timeline((attempt for attempt in attempts if attempt.nodes or attempt.is_parallel), when_seen)
    left = []
    for run in runs:
        then = timeline.latest(run.seen + NOISE)
        if then and _is_node_of(then, run, sources):
            _add_node(then, run)
        else:
            left.append(run)
    groups = _side_by_side([run for run in left if run.is_parallel], sources)
    return [run for run in left if not run.is_parallel] + [_as_one(group, sources) for group in groups]


def _add_requested_nodes(attempt: Attempt, sources: Sources) -> None:
    """The shadow activates each node's claim in turn. From the second on, it logs the host but seldom the slot."""
    for accepted in all_of(attempt.shadow, "accepted")[1:]:
        slot, host = split_slot(accepted.get("slot"))
        startd = address(accepted.get("address"))
        host = sources.names.canonical(host, startd.alias, startd.ip)
        began = sources.clocks.time(accepted)
        attempt.nodes += (Attempt(host=host, slot=slot, start=began, seen=began),)


def _is_node_of(attempt: Attempt, run: Attempt, sources: Sources) -> bool:
    if run.schedd in sources.hosts and sources.names.differ(host_in(attempt.schedd), run.schedd):
        return False
    return run.seen <= lifetime(attempt, sources.clocks)[1] + NOISE


def _add_node(attempt: Attempt, run: Attempt) -> None:
    """The run takes the place of a node on its host that only the shadow had told of."""
    awaited = [node for node in attempt.nodes if not node.spans]
    requested = next((node for node in awaited if node.host == run.host), awaited[0] if awaited else None)
    attempt.nodes = (*(node for node in attempt.nodes if node is not requested), run)
    attempt.spans += run.spans
    attempt.owner = attempt.owner or run.owner


def _side_by_side(runs: list[Attempt], sources: Sources) -> list[list[Attempt]]:
    """Without the access point's logs, the nodes of one attempt are the runs that began before any of them ended."""
    groups: list[list[Attempt]] = []
    first_end = -math.inf
    for run in sorted(runs, key=when_seen):
        if run.seen > first_end or sources.names.differ(groups[-1][0].schedd, run.schedd):
            groups.append([])
            first_end = math.inf
        groups[-1].append(run)
        if run.spans[-1].closed:
            first_end = min(first_end, sources.clocks.time(run.spans[-1].last))
    return groups


def _as_one(group: list[Attempt], sources: Sources) -> Attempt:
    """The first node's exit ends a parallel job, so of those that ended by themselves it is the last."""

    def own_end(run: Attempt) -> float:
        if told_to_stop(run):
            return 0
        return sources.clocks.time(run.reaped) if run.reaped else math.inf

    first = max(group, key=own_end)
    for run in group:
        if run is not first:
            _add_node(first, run)
    return first


def node_ends(job: Job, clocks: Clocks) -> tuple[NodeEnd, ...]:
    """Of its last attempt, without node 0 and the nodes that were stopped because it had ended."""
    last = job.attempts[-1]
    by_starters = (NodeEnd(run.reaped, run.exit_code, run.signal, place=run.place) for run in last.nodes if run.reaped)
    return tuple(_ends_by_events(job, clocks)) or tuple(by_starters)


def _ends_by_events(job: Job, clocks: Clocks) -> Iterator[NodeEnd]:
    """A quick node may end before event 001, with which the attempt's own events begin."""
    earlier = max((run.end or run.seen for run in job.attempts[:-1]), default=0)
    slots: dict[str, str] = {}
    is_shutting_down = False
    for event in all_of(job.marks(Role.EVENTS), "node-executing", "node-terminated"):
        number, signal = event.get("node_number"), event.number("signal")
        if event.is_a("node-executing"):
            slot, host = split_slot(event.get("slot"))
            slots[number] = f"{slot}@{short(host)}" if slot else ""
        elif clocks.time(event) <= earlier:
            continue
        elif number == "0":
            is_shutting_down = True
        elif not (is_shutting_down and signal in _SHUTDOWN_SIGNALS):
            yield NodeEnd(event, event.number("code"), signal, number, slots.get(number, ""))
