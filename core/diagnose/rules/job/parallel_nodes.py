"""A node of a parallel job that failed, where HTCondor goes by the first node and counts a success."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Job, NodeEnd
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.rules.job.failures import Failure
from condortop.core.diagnose.sentence import JOB

_ADVICE = (
    "HTCondor takes node 0's status as the job's result, and so counts a success. Check the output. With `$(Node)` in "
    "the name of `error`, each node has an error file of its own."
)


@job_rule("job-failed")
def other_node_failed(job: Job, case: Case) -> Iterator[Cause]:
    last = job.attempts[-1] if job.attempts else None
    if last and (nodes := last.failed_nodes):
        yield Cause(
            "job-failed",
            JOB + " failed, though not on node 0",
            _ADVICE,
            proof(*(node.record for node in nodes), last.ending),
            listed(map(_words, nodes)),
            attempt=last,
            gist="failed on one of several nodes",
        )


def _words(node: NodeEnd) -> str:
    name = f"node {node.number}" if node.number else "a node"
    return f"{name}{f' on {node.place}' if node.place else ''} {Failure(node.record, node.code, node.signal).words}"
