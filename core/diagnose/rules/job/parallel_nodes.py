"""A node of a parallel job that failed, where HTCondor goes by the first node and counts a success."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.job.failures import Failure
from condortop.core.diagnose.sentence import JOB
from condortop.core.evidence.span import Role, all_of
from condortop.parsers.address import short, split_slot

_SHUTDOWN_SIGNALS = (3, 9, 15)
_ADVICE = (
    "HTCondor takes node 0's status as the job's result, so check the output. With `$(Node)` in the name of `error`, "
    "each node has an error file of its own."
)


class _FailedNode(NamedTuple):
    number: str
    place: str
    failure: Failure

    @property
    def words(self) -> str:
        name = f"node {self.number}" if self.number else "a node"
        return f"{name}{f' on {self.place}' if self.place else ''} {self.failure.words}"


@job_rule("job-failed")
def other_node_failed(job: Job, case: Case) -> Iterator[Cause]:
    last = job.attempts[-1] if job.attempts else None
    if not last or not (last.nodes or last.events) or not last.succeeded:
        return
    nodes = list(_by_events(job, last, case)) or list(_by_starters(last))
    if nodes:
        yield Cause(
            "job-failed",
            JOB + " counted as a success, but not on every node",
            _ADVICE,
            proof(*(node.failure.record for node in nodes), last.ending),
            listed(node.words for node in nodes),
            attempt=last,
            gist="failed on one of several nodes",
        )


def _by_events(job: Job, last: Attempt, case: Case) -> Iterator[_FailedNode]:
    """A quick node may end before event 001, with which the attempt's own events begin."""
    earlier = max((run.end or run.seen for run in job.attempts[:-1]), default=0)
    slots: dict[str, str] = {}
    is_shutting_down = False
    for event in all_of(job.marks(Role.EVENTS), "node-executing", "node-terminated"):
        number, failure = event.get("node_number"), Failure(event, event.number("code"), event.number("signal"))
        if event.is_a("node-executing"):
            slot, host = split_slot(event.get("slot"))
            slots[number] = f"{slot}@{short(host)}" if slot else ""
        elif case.time(event) <= earlier:
            continue
        elif number == "0":
            is_shutting_down = True
        elif _is_bad(failure, last) and not (is_shutting_down and failure.number in _SHUTDOWN_SIGNALS):
            yield _FailedNode(number, slots.get(number, ""), failure)


def _by_starters(last: Attempt) -> Iterator[_FailedNode]:
    for node in last.nodes:
        if node.reaped and _is_bad(failure := Failure(node.reaped, node.exit_code, node.signal), last):
            yield _FailedNode("", node.place, failure)


def _is_bad(failure: Failure, attempt: Attempt) -> bool:
    return failure.signal is not None or failure.code not in (None, 0, attempt.success_code)
