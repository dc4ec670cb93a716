"""A node's POST script decides whether the node failed, even when its job succeeded."""

from __future__ import annotations

from collections.abc import Iterator

from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause
from condortop.core.diagnose.finding import ERROR, INFO
from condortop.core.diagnose.registry import job_rule
from condortop.core.diagnose.sentence import ITS, JOB
from condortop.core.evidence.dagman import NodeSpan
from condortop.core.evidence.span import Role, last_of
from condortop.parsers.codes import signal_text
from condortop.parsers.record import Record

SCRIPT_ADVICE = "DAGMan keeps a script's output only if its line reads `SCRIPT DEBUG FILE ALL ...`."


def script_result(record: Record) -> str:
    if (signal := record.number("signal")) is not None:
        return f"was killed by {signal_text(signal)}"
    return f"exited with status {record.get('code')}"


@job_rule("dag-failed", reads=("post-script", "node-script-failed"))
def post_script_failed(job: Job, case: Case) -> Iterator[Cause]:
    # A DAGMan job's own log tells of all its nodes' scripts.
    of_its_node = [record for span in job.spans if isinstance(span, NodeSpan) for record in span.marks]
    ended = last_of(job.marks(Role.EVENTS), "post-script") or last_of(of_its_node, "node-script-failed")
    if not ended or not (ended.number("code") or ended.get("signal")):
        return
    detail = f"the POST script of node {job.node or 'unknown'} {script_result(ended)}"
    gist = "failed in the POST script"
    if job.attempts and not job.attempts[-1].failed and job.state == "completed":
        head = JOB + " succeeded, but DAGMan counts " + ITS + " node as failed"
        advice = f"Fix what the POST script checks, then submit the DAG again. {SCRIPT_ADVICE}"
        yield Cause("dag-failed", head, advice, [ended], detail, ERROR, gist=gist)
    else:
        head = "DAGMan counts the node of " + JOB + " as failed"
        yield Cause("dag-failed", head, "", [ended], detail, INFO, aside=True, gist=gist)
