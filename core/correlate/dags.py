"""DAGs, joined from DAGMan's logs and input files: every node by name, and each sub-DAG under its node."""

from __future__ import annotations

import math
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, cast

from condortop.core.correlate.dag_inputs import DagInputs
from condortop.core.correlate.dag_paths import input_file, options_of
from condortop.core.correlate.job import Job
from condortop.core.correlate.model import Model
from condortop.core.evidence.dag_file import DagFileReader
from condortop.core.evidence.dag_run import DagRun, NodeRun, NodeState
from condortop.core.evidence.dagman import DagmanReader
from condortop.parsers.logs.dag_file import SUBMIT_FILE
from condortop.parsers.record import DAGMAN, Record
from condortop.parsers.tools.dagman_arguments import DagOptions

DagState = Literal["idle", "held", "running", "succeeded", "failed", "removed", "unknown"]
DEEPEST_SUB_DAG = 100
"""A DAG that loops by running itself as a sub-DAG nests once for each round."""
SEEN_BY_DAGMAN = 60
"""Seconds after a job's end by which DAGMan has read of it."""
_STARTS_WITHIN = 5
_JOIN_NODE = "_condor_join_node"


@dataclass(eq=False, slots=True)
class DagNode:
    run: NodeRun
    state: NodeState
    dag: Dag | None = None
    """The sub-DAG that it runs."""
    too_deep: Dag | None = None
    """The same, where it lies below the deepest that is shown."""

    @property
    def name(self) -> str:
        return self.run.name


@dataclass(eq=False)
class Dag:
    run: DagRun
    id: str
    """Of its DAGMan job; empty if no log gives it."""
    nodes: list[DagNode] = field(default_factory=list)
    unnamed: Counter[NodeState] = field(default_factory=Counter)
    """Nodes that DAGMan counts, and that no file at hand names."""
    services: list[NodeRun] = field(default_factory=list)
    """DAGMan does not count them among its nodes, and their failure is not the DAG's."""
    joins: Counter[NodeState] = field(default_factory=Counter)
    """DAGMan adds one between several parents and several children, and counts it. Its user never wrote it."""
    parent: Dag | None = None
    options: DagOptions = field(default_factory=DagOptions)
    folder: str = ""
    """In which it was submitted, if its ad was read."""
    has_config_command: bool | None = None
    """None if its input files were not read."""
    may_have_appended_lines: bool = True
    """False if DAGMan's submit file was read, and has none."""
    told_by_ads: DagState | None = None
    """Its state, if its log was not read or its DAGMan job does not run."""
    runs_by_its_ad: bool = False

    @property
    def has_log(self) -> bool:
        return self.run.origin.kind == DAGMAN

    @property
    def name(self) -> str:
        if self.run.files:
            return posixpath.basename(self.run.files[0])
        file = self.run.origin.name
        return file.removesuffix("dagman.out").rstrip(".") if file.endswith("dagman.out") else ""

    @property
    def state(self) -> DagState:
        if self.told_by_ads:
            return self.told_by_ads
        if self.run.removed:
            return "removed"
        if self.run.exit:
            return "idle" if not self.run.is_over else "failed" if self.run.exit.number("code") else "succeeded"
        gave_up = self.run.rescue_written or self.run.listed_failures
        if gave_up and not self.tally["running"] and self.tally["failed"]:
            return "failed"
        # An excerpt may stop anywhere. DAGMan's own file stops where DAGMan is now.
        is_own_file = self.run.is_whole and self.run.origin.name.endswith(".dagman.out")
        return "running" if is_own_file or self.runs_by_its_ad else "unknown"

    @property
    def tally(self) -> Counter[NodeState]:
        return Counter(node.state for node in self.nodes) + self.unnamed

    def with_sub_dags(self) -> Iterator[Dag]:
        yield self
        for node in self.nodes:
            if node.dag:
                yield from node.dag.with_sub_dags()


def dags_of(model: Model) -> list[Dag]:
    """Every DAG that was read, sub-DAGs too, oldest first."""
    readers = model.readers_of(DagmanReader)
    if not readers:
        return []
    version = [(reader, reader.taken) for reader in readers], model.readers_of(DagFileReader), model.clocks
    if "dags" not in model.memo or model.memo["dags"][0] != version:
        model.memo["dags"] = version, _joined(readers, model)
    return cast(list[Dag], model.memo["dags"][1])


def _joined(readers: list[DagmanReader], model: Model) -> list[Dag]:
    files = DagInputs(model.readers_of(DagFileReader))
    dags = [_dag(run, reader, files) for reader in readers for run in _latest_runs(reader)]
    dags.sort(key=lambda dag: model.clocks.time(dag.run.first))
    _put_under_their_nodes(dags)
    return dags


def with_its_ad(dag: Dag, dagman: Job) -> Dag:
    """The log does not say that DAGMan's job is held or waits to start, nor always with which options it runs."""
    if not dagman.dossier or not dagman.dossier.job_ad:
        return dag
    waits = dagman.state if dagman.state == "idle" or dagman.state == "held" else None
    state = waits if waits and not dag.run.is_over else dag.told_by_ads
    options = dag.options if dag.options.given else options_of(dagman)
    runs = dagman.state == "running"
    return replace(dag, told_by_ads=state, runs_by_its_ad=runs, options=options, folder=dagman.ad.text("Iwd"))


def dag_in_ads(dagman: Job, others: Iterable[Job]) -> Dag | None:
    """What the ads of its nodes' jobs tell, for a DAG whose log cannot be read. They know nothing of scripts."""
    ad = dagman.dossier.job_ad if dagman.dossier else None
    if not ad:
        return None
    dag = Dag(DagRun(ad.origin, ad, ad), dagman.id, told_by_ads=_state_in_ads(dagman))
    dag.run.files = options_of(dagman).files or [input_file(dagman)]
    runs: dict[str, NodeRun] = {}
    ended: dict[str, float] = {}
    jobs = [job for job in others if job.dag == dagman.id and job.schedd == dagman.schedd and job.dossier]
    for job in sorted(jobs, key=lambda job: job.order):
        assert job.dossier
        run = runs.setdefault(job.node, NodeRun(job.node))
        if run.jobs and job.order[1] == 0:
            run.retry(run.retries + 1)
        run.submitted(job.id)
        run.last, ended[job.node] = job.dossier.last, job.ad.number("EnteredCurrentStatus") or math.inf
        if (state := _state_in_ads(job)) != "running":
            run.job_ended(job.id, None if state == "succeeded" else run.last)
    dag.nodes = [DagNode(run, run.state) for run in runs.values()]
    if dagman.state == "completed":
        _hold_against_its_ad(dag, dagman)
    elif dagman.ad.number("DAG_NodesFailed") == 0:
        reported = dagman.ad.number("DAG_AdUpdateTime") or 0
        is_settled = not any(dagman.ad.number(f"DAG_Nodes{name}") for name in ("Ready", "Prerun", "Postrun"))
        for node in dag.nodes:
            if node.state == "failed" and reported > ended[node.name] + SEEN_BY_DAGMAN:
                node.state = "done" if is_settled else "running"
    return dag


def _hold_against_its_ad(dag: Dag, dagman: Job) -> None:
    """A job may fail and its node succeed, and the other way round. DAGMan leaves its last counts in its ad."""
    total, done, failed = (dagman.ad.number(f"DAG_Nodes{name}") for name in ("Total", "Done", "Failed"))
    if failed == 0 or (failed is None and dag.state == "succeeded"):
        for node in dag.nodes:
            node.state = "done"
    if total is None or done is None or failed is None:
        return
    if dag.tally["done"] > done:  # a POST script failed some, and the ads do not say which
        dag.nodes = [node for node in dag.nodes if node.state != "done"]
    dag.run.size, dag.run.done, dag.run.failed = total, done, failed
    _count_the_unnamed(dag, "never-run")


def _state_in_ads(job: Job) -> DagState:
    if job.state == "completed":
        return "failed" if job.attempts and job.attempts[-1].failed else "succeeded"
    return "removed" if job.state == "removed" else "running"


def _latest_runs(reader: DagmanReader) -> list[DagRun]:
    """A DAGMan job that is restarted tells all again, so only its last run counts."""
    by_job = {run.job or str(index): run for index, run in enumerate(reader.runs)}
    return [run for run in by_job.values() if run.exit or run is reader.runs[-1]]


def _dag(run: DagRun, reader: DagmanReader, files: DagInputs) -> Dag:
    dag = Dag(run, run.job, options=DagOptions.of(run.arguments))
    not_begun: NodeState = "never-run" if run.is_over or run.listed_failures else "waiting"
    commands = files.commands(run, dag.options)
    if _is_another_dags(commands, run):
        commands = []
    dag.has_config_command = any(line.is_a("dag-config") for _, line in commands) if commands else None
    if run.files and (submitted := files.lines(run, run.files[0] + SUBMIT_FILE)):
        dag.may_have_appended_lines = any(line.is_a("dag-appended") for line in submitted)
    services = {name for name, line in commands if line.is_a("node-service")}
    services |= {name for name, node in run.nodes.items() if node.role == "service"}
    dag.services = [node for name, node in run.nodes.items() if name in services]
    declared = {name: line for name, line in commands if line.is_a("node-declared")}
    done_before = {name for name, line in commands if line.get("how") or line.is_a("node-premarked")}
    done_before |= _rescued(run, reader, files)
    for name in dict.fromkeys([*declared, *sorted(done_before), *run.nodes]):
        if name in services:
            continue
        if node := run.nodes.get(name):
            dag.nodes.append(DagNode(node, _state_of(node, run)))
        else:
            dag.nodes.append(DagNode(NodeRun(name), "done" if name in done_before else not_begun))
    _count_the_unnamed(dag, not_begun)
    _set_joins_apart(dag, set(declared) if files.are_whole(run, commands) else None)
    return dag


def _set_joins_apart(dag: Dag, declared: set[str] | None) -> None:
    """`declared` are the nodes of its input files, if all were read. What DAGMan counts beyond those, it added."""
    joins = {node for node in dag.nodes if _JOIN_NODE in node.name and node.state != "failed"}
    dag.joins.update(node.state for node in joins)
    dag.nodes = [node for node in dag.nodes if node not in joins]
    if declared and not dag.unnamed["failed"] and all(node.name in declared for node in dag.nodes):
        dag.joins, dag.unnamed = dag.joins + dag.unnamed, Counter()


def _is_another_dags(commands: Iterable[tuple[str, Record]], run: DagRun) -> bool:
    """An input file may have been written anew since the run. Then it declares more nodes, and none that ran."""
    declared = {name for name, line in commands if line.is_a("node-declared")}
    return bool(run.size and run.nodes) and declared.isdisjoint(run.nodes) and len(declared) >= (run.size or 0)


def _state_of(node: NodeRun, run: DagRun) -> NodeState:
    if not run.is_over:
        return node.state
    succeeded = not (run.removed or run.aborted or (run.exit and run.exit.number("code")))
    if node.state in ("running", "waiting"):  # DAGMan stops a provisioner when it needs it no more
        return "done" if succeeded or node.role == "provisioner" else "failed"
    return "done" if succeeded and node.only_a_job_failed and not run.failed else node.state


def _count_the_unnamed(dag: Dag, not_begun: NodeState) -> None:
    run, named = dag.run, dag.tally
    left = max((run.size or run.done + run.failed) - len(dag.nodes), 0)
    failed = min(max(run.failed - named["failed"], 0), left)
    left -= failed
    all_done = dag.state == "succeeded" and not (failed or named["failed"] or run.aborted)
    done = left if all_done else min(max(run.done - named["done"], 0), left)
    dag.unnamed.update({"failed": failed, "done": done, not_begun: left - done})


def _rescued(run: DagRun, reader: DagmanReader, files: DagInputs) -> set[str]:
    """The nodes that the rescue file marks as done. Without that file, those that the earlier runs finished."""
    if not run.rescue_used:
        return set()
    if lines := files.lines(run, run.rescue_used):
        return {line.get("node") for line in lines if line.is_a("node-premarked")}
    done: set[str] = set()
    for earlier in reversed(reader.runs[: reader.runs.index(run)]):
        done.update(name for name, node in earlier.nodes.items() if node.state == "done")
        if not earlier.rescue_used:
            break
    return done


def _put_under_their_nodes(dags: list[Dag]) -> None:
    by_id = {(dag.run.origin.host, dag.id): dag for dag in dags if dag.id}
    by_name: dict[str, list[Dag]] = {}
    for dag in dags:
        by_name.setdefault(dag.name, []).append(dag)
    for dag in dags:
        for node in dag.nodes:
            if node.run.jobs and node.run.last:
                known = by_id.get((dag.run.origin.host, node.run.jobs[-1]))
                namesakes = by_name.get(posixpath.basename(node.run.sub_dag), []) if node.run.sub_dag else []
                inner = known or _run_by(node, dag, namesakes)
                if inner and not inner.parent and not _is_above(inner, dag):
                    node.dag, inner.parent, inner.id = inner, dag, node.run.jobs[-1]
    level = [dag for dag in dags if not dag.parent]
    for _ in range(DEEPEST_SUB_DAG):
        level = [node.dag for dag in level for node in dag.nodes if node.dag]
    for node in (node for dag in level for node in dag.nodes):
        if node.dag:
            node.too_deep, node.dag = node.dag, None


def _run_by(node: DagNode, outer: Dag, namesakes: list[Dag]) -> Dag | None:
    """Among the DAGs whose file has the right name, the latest that began while the node ran."""
    assert node.run.last
    until = float("inf") if node.state == "running" else node.run.last.time + _STARTS_WITHIN
    fitting = [
        dag
        for dag in namesakes
        if dag.id in ("", node.run.jobs[-1]) and not dag.parent and outer.run.first.time <= dag.run.first.time <= until
    ]
    return fitting[-1] if fitting else None


def _is_above(dag: Dag, other: Dag | None) -> bool:
    while other and other is not dag:
        other = other.parent
    return other is dag
