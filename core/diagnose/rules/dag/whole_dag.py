"""What befell a DAG as a whole. `nodes.py` tells of its nodes, in the DAG's own view."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from condortop.core.correlate.dag_paths import is_dagman
from condortop.core.correlate.dags import Dag, dag_in_ads, dags_of
from condortop.core.correlate.job import Attempt, Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import Cause, listed, proof, quote, words
from condortop.core.diagnose.command import Command
from condortop.core.diagnose.finding import ERROR, INFO, WARNING, Finding
from condortop.core.diagnose.kind import Topic, declare_kind
from condortop.core.diagnose.registry import host_rule
from condortop.core.diagnose.rules.dag.resume import how_to_resume
from condortop.core.wording import plural
from condortop.parsers.record import Record

declare_kind(
    "dag-failed",
    Topic.MANY_JOBS,
    "[A node](jobs.md#a-dag) or the whole DAG failed",
    "`dagman.out`, and the evidence of the node's job",
    owner_can_fix=True,
)
declare_kind(
    "dag-waiting",
    Topic.MANY_JOBS,
    "A node's job or script is still running. It is a warning if the DAG is halted, or DAGMan is stopped or "
    "keeps failing to submit a job",
    "`dagman.out`",
    owner_can_fix=False,
)
_RESCUED = declare_kind(
    "dag-rescued",
    Topic.MANY_JOBS,
    "A DAG succeeded without running the nodes that its rescue file marks as done",
    "`USING RESCUE DAG`",
    owner_can_fix=True,
)


_MOST_QUOTED = 3
_GIST = "failed as a DAG"


@host_rule("dag-failed", replaces=("job-failed",))
def failed_dags(case: Case, causes: list[Cause]) -> Iterator[Finding]:
    """In the pool's list and a user's, one finding leads to each DAG that failed."""
    if not case.about_pool and not case.user:
        return
    told: set[str] = set()
    for dag in dags_of(case.model):
        if dag.parent or dag.state != "failed" or not case.covers(case.time(dag.run.last)):
            continue
        finding = ending_of(dag, case) or _of_failed_nodes(dag, case)
        jobs = [job for each in dag.with_sub_dags() for job in case.model.jobs_with_id(each.id)]
        if case.user and not any(map(case.has_job, finding.jobs)):
            continue
        told.update(job.label for job in jobs)
        finding.gist = _GIST
        finding.severity, finding.explains = WARNING, [attempt for job in jobs for attempt in job.attempts]
        yield finding
    ended = (cause.attempt for cause in causes if cause.kind == "job-failed" and cause.label not in told)
    yield from _failed_by_their_ads({run for run in ended if run and run.exit_code}, case)


def _failed_by_their_ads(failed: set[Attempt], case: Case) -> Iterator[Finding]:
    """Only a DAG's own view reads its log on a live host."""
    dagmen = [job for job in case.jobs if job.attempts and job.attempts[-1] in failed and is_dagman(job)]
    nodes: dict[str, list[Job]] = defaultdict(list)
    for job in case.jobs if dagmen else ():
        nodes[job.dag].append(job)
    for dagman in dagmen:
        dag = dag_in_ads(dagman, nodes[dagman.id])
        if not dag or dag.state != "failed":
            continue
        run, names = dagman.attempts[-1], [node.name for node in dag.nodes if node.state == "failed"]
        summary = f"{_title(dag)} failed" + (f" in {plural(dag.run.failed, 'node')}" if dag.run.failed else "")
        if names and len(names) == dag.run.failed:
            summary += f": {listed(names)}"
        advice = f"Open the DAG, with Enter or {Command('--job', dagman.label)}, to see why and how to go on."
        finding = _finding(dag, case, f"{summary}.", advice, proof(run.ending))
        finding.severity, finding.jobs, finding.explains = WARNING, [dagman.label], [run]
        finding.gist = _GIST
        yield finding


def _of_failed_nodes(dag: Dag, case: Case) -> Finding:
    failed = [node for node in dag.nodes if node.state == "failed"]
    summary = f"{_title(dag)} failed in {plural(len(failed), 'node')}: {listed(node.name for node in failed)}."
    return _finding(dag, case, summary, how_to_resume(dag), proof(dag.run.exit, *(node.run.last for node in failed)))


def ending_of(dag: Dag, case: Case) -> Finding | None:
    """Why it stopped, where that is not a node's failure."""
    run = dag.run
    if run.removed:
        finding = _finding(dag, case, f"{_title(dag)} was removed from the queue.", how_to_resume(dag), [run.removed])
        finding.kind, finding.severity = "removed", WARNING
        return finding
    if run.halted and dag.state in ("running", "unknown"):
        # Older versions lack the command. Newer ones still halt for the file, but do not go on when it is deleted.
        way = f"run {Command('htcondor', 'dag', 'resume', dag.id.partition('.')[0] or 'ID')}"
        if "halt file" in run.halted.message:
            way = f"delete {dag.name}.halt"
        elif "DAG_STATUS_HALTED" in run.halted.message:
            way = f"delete {dag.name}.halt if it exists, and {way}"
        advice = f"To let it go on, {way}."
        finding = _finding(dag, case, f"{_title(dag)} is halted, so it starts no more nodes.", advice, [run.halted])
        finding.kind, finding.severity = "dag-waiting", WARNING
        return finding
    if dag.state in ("idle", "held"):
        return _not_running(dag, case)
    if dag.state != "failed" or (dag.tally["failed"] and not dag.unnamed["failed"]):
        return None
    if not dag.has_log or dag.unnamed["failed"]:
        return _cause_unknown(dag, case)
    if run.halted and not run.errors:
        summary = (
            f"{_title(dag)} stopped because it was halted, by a file {dag.name}.halt or by `htcondor dag halt`. "
            "No node failed."
        )
        return _finding(dag, case, summary, how_to_resume(dag), proof(run.halted, run.exit))
    if run.cycle:
        return _has_a_cycle(dag, case)
    errors = run.errors[-_MOST_QUOTED - 1 :]
    reasons = "; ".join(dict.fromkeys(quote(words(record)).rstrip("!") for record in errors))
    status = f"DAGMan exited with status {run.exit.get('code')}" if run.exit else "DAGMan gave up"
    none_ran = run.is_whole and not run.nodes
    when = " before any node ran" if none_ran else ""
    advice = f"Fix {dag.name or 'the DAG file'}, then submit it again." if none_ran else how_to_resume(dag)
    return _finding(dag, case, f"{_title(dag)} failed{when}: {reasons or status}.", advice, proof(*errors, run.exit))


def _has_a_cycle(dag: Dag, case: Case) -> Finding:
    stuck = listed(node.name for node in dag.nodes if node.state == "never-run")
    summary = f"{_title(dag)} failed because its PARENT and CHILD lines form a cycle"
    summary += f", among the nodes that never ran: {stuck}." if stuck else "."
    advice = f"Take out the dependency that makes a node wait for its own descendant. {how_to_resume(dag)}"
    return _finding(dag, case, summary, advice.strip(), proof(dag.run.cycle, dag.run.exit))


def skipped_nodes(dag: Dag, case: Case) -> Finding | None:
    """condor_submit_dag picks up a rescue file unasked, so a success may rest on the results of an earlier run."""
    skipped = [node.name for node in dag.nodes if node.state == "done" and node.name not in dag.run.nodes]
    if dag.state != "succeeded" or not (dag.run.rescue_used and dag.run.is_whole and skipped):
        return None
    summary = (
        f"{_title(dag)} went on from {quote(dag.run.rescue_used)}, and did not run what was done before: "
        f"{listed(skipped)}."
    )
    advice = "If their programs or inputs have changed since, run every node anew with `condor_submit_dag -force`."
    finding = _finding(dag, case, summary, advice, [])
    finding.kind, finding.severity = _RESCUED, INFO
    return finding


def _not_running(dag: Dag, case: Case) -> Finding:
    """Why its job is held or idle is a finding of its own."""
    if dag.told_by_ads:
        summary = f"{_title(dag)} is not running: its DAGMan job is {dag.state}, so no node is started."
    else:
        summary = f"{_title(dag)} is not running: DAGMan was stopped, and its log shows no restart."
    advice = "It goes on by itself once the schedd starts that job."
    if not dag.told_by_ads:
        advice += " If the job is held, release it."
    finding = _finding(dag, case, summary, advice, proof(dag.run.exit))
    finding.kind, finding.severity = "dag-waiting", WARNING if dag.run.exit else INFO
    return finding


def _cause_unknown(dag: Dag, case: Case) -> Finding:
    unnamed = dag.unnamed["failed"]
    counted = f" DAGMan counts {plural(unnamed, 'failed node')} that these sources do not name." if unnamed else ""
    if dag.has_log:
        lack, advice = "only a part of DAGMan's log was read", "Give the whole of its dagman.out as a source."
    else:
        lack, advice = (
            "DAGMan's log was not read",
            "Run condortop as the DAG's owner, or give its dagman.out as a source.",
        )
    summary = f"{_title(dag)} failed.{counted} The cause is unknown, as {lack}."
    return _finding(dag, case, summary, f"{advice} {how_to_resume(dag)}".strip(), proof(dag.run.last))


def _title(dag: Dag) -> str:
    return f"{'Sub-DAG' if dag.parent else 'DAG'} {dag.name}" if dag.name else "The DAG"


def _finding(dag: Dag, case: Case, summary: str, advice: str, evidence: list[Record]) -> Finding:
    jobs = [job for job in case.model.jobs_with_id(dag.id) if any(span.origin is dag.run.origin for span in job.spans)]
    return Finding(
        kind="dag-failed",
        severity=ERROR,
        summary=summary,
        advice=advice,
        evidence=evidence,
        jobs=[job.label for job in jobs],
        time=case.time(dag.run.last),
    )
