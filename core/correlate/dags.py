"""DAGs, joined from DAGMan's logs and input files: every node by name, and each sub-DAG under its node."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, cast

from condortop.core.correlate.job import Job
from condortop.core.correlate.model import Model
from condortop.core.evidence.dag_file import DagFileReader, file_named_by
from condortop.core.evidence.dag_run import DagRun, NodeRun, NodeState
from condortop.core.evidence.dagman import DagmanReader
from condortop.parsers.record import Record

DagState = Literal["running", "succeeded", "failed", "removed"]
_DEEPEST = 20
"""Of splices within splices. A file that splices itself would have no end."""
_STARTS_WITHIN = 5


@dataclass(eq=False, slots=True)
class DagNode:
    run: NodeRun
    state: NodeState
    dag: Dag | None = None
    """The sub-DAG that it runs."""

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
    parent: Dag | None = None
    told_by_ads: DagState | None = None
    """Its state, if its log was not read."""

    @property
    def name(self) -> str:
        if self.run.files:
            return posixpath.basename(self.run.files[0])
        return self.run.origin.name.removesuffix("dagman.out").rstrip(".")

    @property
    def state(self) -> DagState:
        if self.told_by_ads:
            return self.told_by_ads
        if self.run.removed:
            return "removed"
        if self.run.exit:
            return "failed" if self.run.exit.number("code") else "succeeded"
        return "failed" if self.run.rescue_written and not self.tally["running"] and self.tally["failed"] else "running"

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
    files = _Files(model)
    dags = [_dag(run, reader, files) for reader in readers for run in _latest_runs(reader)]
    dags.sort(key=lambda dag: model.clocks.time(dag.run.first))
    _put_under_their_nodes(dags)
    return dags


def dag_in_ads(dagman: Job, model: Model) -> Dag | None:
    """What the ads of its nodes' jobs tell, for a DAG whose log cannot be read. They know nothing of scripts."""
    ad = dagman.dossier.job_ad if dagman.dossier else None
    if not ad:
        return None
    dag = Dag(DagRun(ad.origin, ad, ad), dagman.id, told_by_ads=_state_in_ads(dagman))
    dag.run.files = [posixpath.basename(dagman.ad.text("Err")).removesuffix(".lib.err")]
    runs: dict[str, NodeRun] = {}
    jobs = [job for job in model.jobs() if job.dag == dagman.id and job.schedd == dagman.schedd and job.dossier]
    for job in sorted(jobs, key=lambda job: job.order):
        assert job.dossier
        run = runs.setdefault(job.node, NodeRun(job.node))
        if run.jobs and job.order[1] == 0:
            run.retry(run.retries + 1)
        run.submitted(job.id)
        run.last = job.dossier.last
        if (state := _state_in_ads(job)) != "running":
            run.job_ended(job.id, None if state == "succeeded" else run.last)
    dag.nodes = [DagNode(run, run.state) for run in runs.values()]
    return dag


def _state_in_ads(job: Job) -> DagState:
    if job.state == "completed":
        return "failed" if job.attempts and job.attempts[-1].failed else "succeeded"
    return "removed" if job.state == "removed" else "running"


def _latest_runs(reader: DagmanReader) -> list[DagRun]:
    """A DAGMan job that is restarted tells all again, so only its last run counts."""
    by_job = {run.job or str(index): run for index, run in enumerate(reader.runs)}
    return [run for run in by_job.values() if run.exit or run is reader.runs[-1]]


def _dag(run: DagRun, reader: DagmanReader, files: _Files) -> Dag:
    dag = Dag(run, run.job)
    over = bool(run.exit or run.removed)
    not_begun: NodeState = "never-run" if over else "waiting"
    declared = dict(files.nodes(run))
    done_before = {name for name, line in declared.items() if line.get("how")} | _rescued(run, reader, files)
    for name in dict.fromkeys([*declared, *sorted(done_before), *run.nodes]):
        if node := run.nodes.get(name):
            cut_short = over and node.state in ("running", "waiting")
            dag.nodes.append(DagNode(node, _when_cut_short(run) if cut_short else node.state))
        else:
            dag.nodes.append(DagNode(NodeRun(name), "done" if name in done_before else not_begun))
    unnamed = max((run.size or 0) - len(dag.nodes), 0)
    succeeded = run.exit is not None and not run.exit.number("code") and not dag.tally["failed"]
    dag.unnamed["done"] = unnamed if succeeded else min(max(run.done - dag.tally["done"], 0), unnamed)
    dag.unnamed[not_begun] = unnamed - dag.unnamed["done"]
    return dag


def _when_cut_short(run: DagRun) -> NodeState:
    return "failed" if run.removed or run.aborted or (run.exit and run.exit.number("code")) else "done"


def _rescued(run: DagRun, reader: DagmanReader, files: _Files) -> set[str]:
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


class _Files:
    """The DAG files that were read. One is found by its name, as the folder may have been copied."""

    def __init__(self, model: Model) -> None:
        self._by_name: dict[str, list[DagFileReader]] = {}
        for reader in model.readers_of(DagFileReader):
            self._by_name.setdefault(reader.origin.name, []).append(reader)

    def lines(self, run: DagRun, path: str) -> list[Record]:
        """Of several files of that name, those of the one nearest to DAGMan's log."""

        def nearness(reader: DagFileReader) -> int:
            return len(posixpath.commonprefix([reader.origin.path, posixpath.dirname(run.origin.path) + "/" + path]))

        nearest = max(self._by_name.get(posixpath.basename(path), ()), key=nearness, default=None)
        return nearest.lines if nearest else []

    def nodes(self, run: DagRun) -> Iterator[tuple[str, Record]]:
        """Each node's full name, and the line that declares it. With several input files, DAGMan numbers them."""
        for number, path in enumerate(run.files):
            yield from self._nodes_in(run, "", (path,), f"{number}." if len(run.files) > 1 else "")

    def _nodes_in(self, run: DagRun, folder: str, paths: tuple[str, ...], prefix: str) -> Iterator[tuple[str, Record]]:
        """`paths` leads from the outermost file to the one that is meant."""
        for line in self.lines(run, paths[-1]):
            if line.is_a("node-declared"):
                yield prefix + line.get("node"), line
            elif line.is_a("dag-part"):
                inner_folder, path = file_named_by(line, folder)
                splice = f"{line.get('node')}+" if line.get("node") else ""
                if path not in paths and len(paths) < _DEEPEST:
                    yield from self._nodes_in(run, inner_folder, (*paths, path), prefix + splice)
