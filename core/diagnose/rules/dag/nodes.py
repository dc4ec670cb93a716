"""Why a DAG failed or what it waits for, by node name: a job's verdict, a script or a submission."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, replace

from condortop.core.correlate.dags import DEEPEST_SUB_DAG, Dag, DagNode
from condortop.core.correlate.job import Job
from condortop.core.diagnose.case import Case
from condortop.core.diagnose.cause import listed, opening, pattern_of, proof, quote, words
from condortop.core.diagnose.finding import ERROR, INFO, MOST_EVIDENCE, SEVERITIES, WARNING, Finding, number_namesakes
from condortop.core.diagnose.rules.dag.resume import how_to_resume
from condortop.core.diagnose.rules.dag.scripts import SCRIPT_ADVICE, script_result
from condortop.core.diagnose.rules.dag.whole_dag import ending_of, skipped_nodes
from condortop.core.diagnose.sentence import Words
from condortop.core.evidence.dag_run import UNNAMED, NodeRun
from condortop.core.wording import lasted, plural
from condortop.parsers.labels import id_in
from condortop.parsers.record import Record

_UNSTARTED = "Correct the script's path in the DAG file. The script must be executable and begin with a #! line."
_FEW = 5
"""Every node's job is a cluster of its own. More findings than this with one gist are told as one."""


@dataclass
class Standing:
    """A node that has failed or still runs, with the job that decides it."""

    name: str
    """With the names of the sub-DAG nodes above it, as in `inner/fit`."""
    node: DagNode
    dag: Dag
    job: Job | None


def standings(dag: Dag, jobs: Mapping[str, Job], above: str = "") -> Iterator[Standing]:
    """A sub-DAG's own nodes speak for it, where any of them can."""
    for node in dag.nodes:
        if node.state not in ("failed", "running"):
            continue
        inner = list(standings(node.dag, jobs, f"{above}{node.name}/")) if node.dag else []
        yield from inner
        if not inner or node.run.failed_script:
            deciding = [jobs[job_id] for job_id in deciding_ids(node) if job_id in jobs]
            held = [job for job in deciding if job.state == "held"]
            yield Standing(above + node.name, node, dag, next(iter(held + deciding), None))


def deciding_ids(node: DagNode) -> list[str]:
    if node.run.failed_job and node.state == "failed":
        return [node.run.failed_id]
    if node.run.submit_errors or (node.run.failed_script and node.run.failed_script.get("which") == "PRE"):
        return []
    return list(node.run.queued) or node.run.jobs[-1:]


def by_node(
    dag: Dag, nodes: list[Standing], verdicts: Mapping[str, Finding], findings: list[Finding], case: Case
) -> tuple[list[Finding], dict[DagNode, Finding]]:
    """The DAG's findings, worst first, and the one that tells of each node. `verdicts` are its jobs', by label."""
    teller = _Teller(dag, verdicts, case)
    groups: dict[Hashable, list[Standing]] = defaultdict(list)
    for standing in nodes:
        groups[teller.key(standing)].append(standing)
    told = {teller.finding(group): group for group in groups.values()}
    of_dags = [finding for each in dag.with_sub_dags() if (finding := ending_of(each, case))]
    of_dags += [finding for each in dag.with_sub_dags() for finding in _failed_services(each, case)]
    of_dags += filter(None, [skipped_nodes(dag, case)])
    retold = {verdicts.get(standing.job.label) for standing in nodes if standing.job}
    dagman_ids = {each.id for each in dag.with_sub_dags()}
    others = [
        finding
        for finding in findings
        if finding not in retold and finding.kind != "dag-failed" and not _is_dagmans_exit(finding, dagman_ids)
    ]
    number_namesakes([*of_dags, *told, *others])
    worst_first = sorted([*of_dags, *told, *others], key=lambda finding: SEVERITIES.index(finding.severity))
    return worst_first, {standing.node: finding for finding, group in told.items() for standing in group}


def _failed_services(dag: Dag, case: Case) -> Iterator[Finding]:
    for node in dag.services:
        if (end := node.failed_job) and end.is_a("terminated") and node.state == "failed":
            summary = f"Job {node.failed_id} of the service node {node.name} {script_result(end)}."
            yield Finding(
                kind="job-failed",
                severity=WARNING,
                summary=f"{summary} DAGMan does not count that as a failed node.",
                advice="If the other nodes need the service, fix it or give the node a RETRY line.",
                evidence=[end],
                about=node.name,
                time=case.time(end),
            )


def _is_dagmans_exit(finding: Finding, dagman_ids: set[str]) -> bool:
    ids = {id_in(label) for label in finding.jobs}
    return finding.kind in ("job-failed", "removed") and ids <= dagman_ids


class _Teller:
    def __init__(self, dag: Dag, verdicts: Mapping[str, Finding], case: Case) -> None:
        self._dag, self._verdicts, self._case = dag, verdicts, case
        self._alike: dict[tuple[str, Words], int] = defaultdict(int)
        for verdict in set(verdicts.values()):
            self._alike[verdict.kind, verdict.gist] += 1

    def _verdict(self, standing: Standing) -> Finding | None:
        verdict = self._verdicts.get(standing.job.label) if standing.job else None
        has_own_failure = standing.node.state == "running" or standing.node.run.failed_job
        return verdict if verdict and verdict.kind != "dag-failed" and has_own_failure else None

    def key(self, standing: Standing) -> Hashable:
        """Nodes with one key are one finding."""
        run, state = standing.node.run, standing.node.state
        if standing.dag.run.aborted_by == run.name:
            return standing.node
        if _was_stopped(standing):
            return "stopped"
        if verdict := self._verdict(standing):
            gist = verdict.kind, verdict.gist
            return state, gist if self._alike[gist] > _FEW else verdict
        if run.failed_script and not run.failed_job:
            return state, _script_outcome(run, run.failed_script), _beside_the_script(run, run.failed_script)
        if run.submit_errors:
            return state, pattern_of(_submit_error(run))
        if state == "running":
            return run.script.get("which") if run.script else standing.job and standing.job.state
        return pattern_of(words(reason)) if (reason := run.listed_error or run.failed_job) else state

    def finding(self, group: list[Standing]) -> Finding:
        first = group[0]
        if _was_stopped(first):
            finding = self._new(group, "removed", f"DAGMan stopped {_named(group)} when it gave the DAG up.", "")
            return replace(finding, severity=INFO, gist="stopped")
        finding = self._failed(group) if first.node.state == "failed" else self._waiting(group)
        if first.dag.run.aborted and first.dag.run.aborted_by == first.node.name:
            finding.summary += " That is its ABORT-DAG-ON value, so DAGMan aborted the DAG."
            finding.evidence.append(first.dag.run.aborted)
        return finding

    def _failed(self, group: list[Standing]) -> Finding:
        run = group[0].node.run
        head = f"{_named(group, 'Node')} failed"
        if len(group) == 1 and run.retries:
            head += f" {run.retries + 1} times"
        its = "Its" if len(group) == 1 else "Their"
        script = run.failed_script
        if verdict := self._verdict(group[0]):
            finding = self._retold(group, verdict, "dag-failed", head)
            if script and len(group) == 1:
                finding.summary += f" Its POST script then {_script_outcome(run, script)}."
        elif script and not run.failed_job:
            which = script.get("which")
            command = f" `{run.commands[which]}`" if which in run.commands and len(group) == 1 else ""
            outcome = _script_outcome(run, script) + _beside_the_script(run, script)
            summary = f"{head}. {its} {which} script{command} {outcome}."
            advice = _UNSTARTED if run.unstarted_script else f"Fix what the script checks. {SCRIPT_ADVICE}"
            if _job_failure_in_list(run):
                advice = f"Begin with the job's own error file, as the job failed first. {SCRIPT_ADVICE}"
            finding = self._new(group, "dag-failed", summary, advice)
            finding.gist = f"failed in the {which} script"
        elif run.submit_errors:
            summary = f"{head}. {its} job could not be submitted: {_submit_error(run)}."
            finding = self._new(group, "dag-failed", summary, "Fix the node's submit description.")
            finding.gist = "not submitted"
        else:
            reason = run.listed_error or run.failed_job
            summary = f"{head}: {quote(words(reason))}." if reason else f"{head}."
            advice = "Fix the node first. Its job's error file, or its script's output, should say what went wrong."
            finding = self._new(group, "dag-failed", summary, advice)
            finding.gist = opening(words(reason), 60) if reason else "failed"
        if deepest := group[0].node.too_deep:
            finding.summary += f" Its sub-DAG lies more than {DEEPEST_SUB_DAG} deep, and is not shown."
            finding.advice = f"To see it, open {deepest.run.origin.path}."
        if run.role == "provisioner" and self._dag.run.errors:
            finding.summary += f" DAGMan then said: {quote(words(self._dag.run.errors[-1])).rstrip('!')}."
        finding.severity, finding.advice = ERROR, f"{finding.advice} {how_to_resume(self._dag)}".strip()
        if self._dag.state == "running" and not group[0].dag.has_log:
            finding.summary += " Only DAGMan's log, which was not read, tells whether a POST script forgave that."
        if self._dag.state == "succeeded":  # a FINAL node or ABORT-DAG-ON decides how the DAG ends
            finding.severity = WARNING
            finding.summary += " DAGMan counts the DAG as a success all the same."
        return finding

    def _waiting(self, group: list[Standing]) -> Finding:
        first, head = group[0], f"The DAG waits for {_named(group)}"
        if is_cut_short := first.dag.state == "unknown":
            head = f"Where these lines end, the DAG waits for {_named(group)}"
        run, its = first.node.run, "Its" if len(group) == 1 else "Their"
        if verdict := self._verdict(first):
            return self._retold(group, verdict, verdict.kind, head)
        if run.submit_errors:
            again = "" if run.name == UNNAMED else ", and DAGMan tries again"
            summary = f"{head}. {its} job could not be submitted{again}: {_submit_error(run)}."
            finding = self._new(group, "dag-waiting", summary, "Fix the node's submit description.")
            return replace(finding, severity=WARNING, gist="not submitted")
        if run.role == "provisioner" and not first.dag.run.done and len(first.dag.run.nodes) == 1:
            doing = "It is the provisioner, and no other node starts until its job sets ProvisionerState to 2."
        elif run.script and is_cut_short:
            doing = f"{its} {run.script.get('which')} script had begun."
        elif run.script:
            seconds = self._case.now - self._case.time(run.script)
            doing = f"{its} {run.script.get('which')} script has run for {lasted(seconds)}."
        elif first.job and first.job.state in ("running", "idle", "held"):
            one, many = ("was", "were") if is_cut_short else ("is", "are")
            who = f"Job {first.job.id} {one}" if len(group) == 1 else f"They {many}"
            doing = f"{who} {first.job.state}."
        else:
            doing = ""
        finding = replace(self._new(group, "dag-waiting", f"{head}. {doing}".strip(), ""), severity=INFO)
        if (ready := first.dag.run.ready) and (deferrals := first.dag.run.deferrals) and not is_cut_short:
            finding.summary += (
                f" DAGMan has {plural(ready, 'more node')} ready, and has been putting nodes off because of "
                f"{listed(map(quote, deferrals))}."
            )
            finding.advice = (
                "To run more at once, raise that limit (a category's is its MAXJOBS line in the DAG file) before you "
                "next submit the DAG."
            )
            finding.evidence += deferrals.values()
        return finding

    def _retold(self, group: list[Standing], verdict: Finding, kind: str, head: str) -> Finding:
        all_the_same = all(self._verdict(standing) is verdict for standing in group)
        summary = f"{head}. {verdict.summary}" if all_the_same else f"{head} alike. For example: {verdict.summary}"
        own = self._new(group, kind, summary, verdict.advice)
        evidence = proof(*verdict.evidence, *own.evidence)[:MOST_EVIDENCE]
        gist = verdict.gist and verdict.gist_for(2)
        return replace(
            verdict, kind=kind, summary=summary, evidence=evidence, count=len(group), jobs=own.jobs, gist=gist
        )

    def _new(self, group: list[Standing], kind: str, summary: str, advice: str) -> Finding:
        evidence = proof(*(record for standing in group[:MOST_EVIDENCE] for record in _lines_of(standing.node)))
        return Finding(
            kind=kind,
            severity=ERROR,
            summary=summary,
            advice=advice,
            evidence=evidence[:MOST_EVIDENCE],
            count=len(group),
            about=group[0].node.name,
            jobs=[standing.job.label for standing in group if standing.job],
            time=max(map(self._case.time, evidence), default=self._case.now),
        )


def _script_outcome(run: NodeRun, failure: Record) -> str:
    if not run.unstarted_script:
        return script_result(failure)
    reason = run.unstarted_script.get("reason")
    error = re.search(r"errno[ =]+\d+ \((.+?)\)", reason)
    return f"could not be started ({quote(error[1] if error else reason)})"


def _job_failure_in_list(run: NodeRun) -> Record | None:
    error = run.listed_error
    return error if error and (error.get("code") or error.get("signal")) else None


def _beside_the_script(run: NodeRun, script: Record) -> str:
    """What is known of the node's job."""
    if script.get("which") == "PRE":
        return ", so no job was submitted"
    if failure := _job_failure_in_list(run):
        return f", after the job {script_result(failure)}"
    return ", though the job had succeeded" if run.job_succeeded else ""


def _submit_error(run: NodeRun) -> str:
    """The last error is the most exact. condor_submit may go on with it in the next line."""
    goes_on = run.submit_errors[-1].is_a("node-submit-output")
    return quote(" ".join(words(record) for record in run.submit_errors[-2 if goes_on else -1 :]))


def _lines_of(node: DagNode) -> list[Record]:
    run = node.run
    failures = (
        run.failed_job,
        run.unstarted_script,
        run.failed_script,
        _job_failure_in_list(run),
        *run.submit_errors[-2:],
    )
    return proof(*failures, run.script) or proof(run.last)


def _was_stopped(standing: Standing) -> bool:
    """Whether the node failed only because DAGMan removed its job on the way out."""
    node, dag = standing.node.run, standing.dag.run
    gave_up = dag.aborted or dag.removed
    if not gave_up or standing.node.state != "failed" or dag.aborted_by == node.name:
        return False
    if node.failed_job:
        return node.failed_job.is_a("aborted") and node.failed_job.position > gave_up.position
    return node.state != "failed"


def _named(group: list[Standing], noun: str = "node") -> str:
    names = [standing.name for standing in group]
    if names == [UNNAMED]:
        return f"{'a' if noun.islower() else 'A'} node that these lines do not name"
    if len(names) > 3:
        return f"{plural(len(names), 'node')} ({listed(names)})"
    return f"{noun}s {listed(names)}" if len(names) > 1 else f"{noun} {names[0]}"
