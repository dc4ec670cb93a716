"""The view of a DAG: where its nodes stand, and why each one failed or keeps it waiting."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from condortop.core.correlate.dag_paths import is_dagman, log_path
from condortop.core.correlate.dags import Dag, DagNode, dag_in_ads, dags_of, with_its_ad
from condortop.core.correlate.job import Job, JobState
from condortop.core.diagnose.case import Case, JobsCase
from condortop.core.diagnose.finding import INFO, Finding
from condortop.core.diagnose.rules.dag.nodes import by_node, deciding_ids, standings
from condortop.core.evidence.dag_run import NodeState
from condortop.core.export import document, report
from condortop.core.fetch.queries.ad_search import JobQuery
from condortop.core.fetch.queries.dag_files import MOST_DAGS, DagFiles
from condortop.core.need import Logs, Need
from condortop.core.queries.schedd import in_ranges
from condortop.core.scope import DagScope
from condortop.core.snapshot import Snapshot, Story
from condortop.core.story.job import JobStory
from condortop.core.summary.tally import tally_of
from condortop.core.views import missing_lines
from condortop.core.views.many import ManyJobsSnapshot
from condortop.core.views.rows import host_rows
from condortop.core.views.tracing import TracingView
from condortop.core.views.view import shows
from condortop.core.wording import plural
from condortop.parsers.labels import id_in, job_label
from condortop.parsers.record import DAG_FILE, DAGMAN
from condortop.parsers.tools.job_ad import SCHEDULER_UNIVERSE, date
from condortop.parsers.user_input.selectors import JobSelector, job_selector

_MOST_TRACED = 50
"""Nodes whose jobs are searched for in the daemons' logs. The others are judged by their ads and events."""
_MOST_ROWS = 30
_WORST_FIRST: tuple[NodeState, ...] = ("failed", "running", "waiting", "never-run", "done")
_IN_TALLY: tuple[NodeState, ...] = ("done", "running", "failed", "waiting", "never-run")
_IN_HEADLINE = ("done", "running", "unfinished", "idle", "held", "failed", "waiting", "never run")
_JOB_STATES: dict[str, JobState] = {"idle": "unknown", "unknown": "unknown", "running": "running", "removed": "removed"}
_NOT_A_SUCCESS = f"(JobStatus != 4 || ExitCode =!= 0 || JobUniverse == {SCHEDULER_UNIVERSE})"


def _in_words(state: NodeState, dag: Dag) -> str:
    return "unfinished" if state == "running" and dag.state == "unknown" else state.replace("-", " ")


def _state_of(node: DagNode, dag: Dag, jobs: Mapping[str, Job]) -> str:
    """To DAGMan a node runs as soon as its job is submitted."""
    if node.state == "running" and dag.state == "running":
        states = {jobs[job_id].state for job_id in deciding_ids(node) if job_id in jobs}
        if "held" in states:
            return "held"
        if "idle" in states and states.isdisjoint(("running", "unknown")):
            return "idle"
    return _in_words(node.state, dag)


class NodeRow(NamedTuple):
    name: str
    """With the sub-DAG nodes above it, as in `inner/fit`."""
    node: DagNode
    label: str
    """Of the job that decides it; empty if it has had none."""
    why: Finding | None
    state: str
    """In words."""

    @property
    def tries(self) -> int:
        return self.node.run.retries + 1 if self.node.run.last else 0


@dataclass(frozen=True, kw_only=True)
class DagSnapshot(ManyJobsSnapshot):
    """`jobs` holds the DAGMan jobs, and those that decide the nodes that have failed or still run."""

    dag: Dag | None
    dagman: Job | None
    rows: list[NodeRow]
    """Failures first."""
    schedd: str
    states: Counter[str]
    """How many of its own nodes are in each state, in words."""

    @property
    def title(self) -> str:
        if not self.dag:
            return f"DAG {self.scope}"
        owner = f" of {self.dagman.owner}" if self.dagman and self.dagman.owner else ""
        job = f" (job {self.dag.id})" if self.dag.id else ""
        return f"DAG {self.dag.name}".strip() + job + owner

    @property
    def headline(self) -> str:
        if not self.dag:
            return ""
        tally = self.dag.tally
        counts = ", ".join(f"{self.states[state]:,} {state}" for state in _IN_HEADLINE if self.states[state])
        state = "These lines do not show how it ended" if self.dag.state == "unknown" else self.dag.state.title()
        if not counts:
            return f"{state}."
        stale = " (stale)" if self.counts_are_stale else ""
        is_excerpt = self.dag.has_log and not self.dag.run.is_whole and self.dag.run.size is None
        return f"{state}. {'At least ' * is_excerpt}{plural(tally.total(), 'node')}: {counts}{stale}."

    def overview(self) -> Iterator[str]:
        if not self.rows:
            return
        shown = self.rows[:_MOST_ROWS]
        some = f" ({len(shown)} of {len(self.rows):,}; --json has all)" if len(shown) < len(self.rows) else ""
        yield f"\nNodes, failures first{some}"
        cells = [
            [row.name, row.state, row.tries or "", id_in(row.label), row.why.gist if row.why else ""] for row in shown
        ]
        yield from report.table([["NODE", "STATE", "TRIES", "JOB", "WHY"], *cells])

    def job_list(self, room: int) -> Iterator[str]:
        return iter(())

    def json_fields(self) -> document.Json:
        if not self.dag:
            return {"counts_stale": self.counts_are_stale}
        nodes = self._nodes(self.dag)
        story = self.stories[0] if self.stories else None
        jobs = [document.job(self.dagman, self.clocks, story) | {"nodes": nodes}] if self.dagman else []
        rescue = self.dag.run.rescue_written
        counts = {state: self.dag.tally[state] for state in _IN_TALLY}
        about = {"name": self.dag.name, "state": self.dag.state, "rescue": rescue.get("name") if rescue else None}
        return {
            "jobs": jobs,
            "tally": {"summary": self.headline, "counts": counts},
            "counts_stale": self.counts_are_stale,
            "dag": about if jobs else about | {"nodes": nodes},
        }

    def _nodes(self, dag: Dag) -> list[document.Json]:
        told = []
        for node in dag.nodes:
            jobs = [job_label(self.schedd, job) for job in node.run.jobs]
            told.append({"name": node.name, "state": node.state, "jobs": jobs, "retries": node.run.retries})
            if node.dag:
                told[-1]["nodes"] = self._nodes(node.dag)
        return told

    def saved_as(self) -> dict[str, str]:
        return {"job": self.dagman.label} if self.dagman else {}


@shows(DagScope)
class DagView(TracingView):
    scope: DagScope

    def prepare(self) -> None:
        super().prepare()
        self._files = DagFiles(self.runner, self.job_ads.intake, self.follow)
        self._dag: Dag | None = None
        self._dagman: Job | None = None
        self._queries: list[JobQuery] = []
        self._asked_about: set[str] = set()
        """The DAGMan jobs, this DAG's and its sub-DAGs', for whose nodes' ads there is a query."""

    def lines_wanted(self) -> Callable[[str], bool]:
        return self.scope.job.has if self.scope.job else lambda _: False

    def selectors(self) -> list[JobSelector]:
        troubled = [job for job in self.jobs if job.state != "running" or not job.untroubled]
        own = [self.scope.job] if self.scope.job else []
        ids = [job.id for job in troubled[:_MOST_TRACED]] or self._deciding_ids()[:_MOST_TRACED]
        return own + [job_selector(job_id) for job_id in ids]

    def needs(self, case: Case) -> list[Need]:
        return [Need(Logs(kind), most=None) for kind in (DAGMAN, DAG_FILE)]

    def job_queries(self) -> list[JobQuery]:
        if not self.scope.job:
            return []
        own_id = str(self.scope.job._replace(schedd=""))
        schedds = [schedd for schedd in self.schedds() if self.is_of_schedd(self.scope.job, schedd)]
        return [JobQuery(ids=(own_id,), schedd=schedd) for schedd in schedds] + self._queries

    def advance(self) -> bool:
        done = super().advance()
        if self._dagman and not self.session.logs_only and (client := self.runner.client_of(self._dagman.schedd)):
            dagman_jobs = [job for job in self.jobs if is_dagman(job)]
            self._files.ask(client, dagman_jobs)
            if self._dag:
                self._ask_for_nodes(self._dagman, dagman_jobs)
            self.job_ads.search(self._queries)
        return done

    def _ask_for_nodes(self, dagman: Job, dagman_jobs: list[Job]) -> None:
        """One query for all sub-DAGs found at once. DAGMan's log tells enough of the jobs that succeeded."""
        new = [job for job in dagman_jobs[:MOST_DAGS] if job.id not in self._asked_about and self._files.has_tried(job)]
        if not new:
            return
        self._asked_about.update(job.id for job in new)
        clusters = [job.order[0] for job in new]
        # The ranges spare the schedd the costly member() on nearly all other jobs.
        constraint = (
            f"({in_ranges('DAGManJobId', clusters)}) && member(DAGManJobId, {{{','.join(map(str, clusters))}}})"
        )
        if self._dag and self._dag.has_log:
            constraint += f" && {_NOT_A_SUCCESS}"
        self._queries.append(JobQuery(constraint=constraint, since=date(dagman.ad, "QDate") - 60, schedd=dagman.schedd))

    def select(self) -> list[Job]:
        """The DAGMan jobs, and the jobs that decide the nodes that have failed or still run."""
        self._dag, self._dagman = self._find()
        if not self._dag:
            return [self._dagman] if self._dagman else []
        if self._dagman:
            self._dag = with_its_ad(self._dag, self._dagman)
        # A sub-DAG's job is known by its ad before its log has been read.
        sub_dags = [
            job_id
            for dag in self._dag.with_sub_dags()
            for node in dag.nodes
            for job_id in node.run.jobs[-1:]
            if node.run.sub_dag or node.dag
        ]
        jobs = map(self._job, dict.fromkeys([*self._deciding_ids(), *sub_dags]))
        return list(filter(None, [self._dagman, *jobs]))

    def _deciding_ids(self) -> list[str]:
        nodes = [node for dag in self._dag.with_sub_dags() for node in dag.nodes] if self._dag else []
        return [
            job for state in _WORST_FIRST[:2] for node in nodes if node.state == state for job in deciding_ids(node)
        ]

    def _find(self) -> tuple[Dag | None, Job | None]:
        dags, asked = dags_of(self.model), self.scope.job
        if not asked:
            dag = next((dag for dag in reversed(dags) if not dag.parent), None)
            return dag, _job_of(dag, self.model.jobs_with_id(dag.id)) if dag else None
        jobs = self.model.jobs_with_id(f"{asked.cluster}.0")
        jobs = [job for job in jobs if self.is_of_schedd(asked, job.schedd)]
        for dag in reversed(dags):
            if dag.id == f"{asked.cluster}.0" and jobs:
                return dag, _job_of(dag, jobs)
        dagman = next((job for job in reversed(jobs) if is_dagman(job)), None)
        if not dagman or not (self._files.has_tried(dagman) or self.was_saved_live(dagman.schedd)):
            return None, dagman
        # The log of a sub-DAG may not say which job wrote it.
        began = date(dagman.ad, "JobCurrentStartDate")
        for dag in dags:
            if not dag.id and dag.run.origin.path == log_path(dagman) and abs(dag.run.first.time - began) < 60:
                return replace(dag, id=dagman.id), dagman
        return dag_in_ads(dagman, self.model.jobs()), dagman

    def _job(self, job_id: str) -> Job | None:
        """Other schedds may have used the id too."""
        jobs = self.model.jobs_with_id(job_id)
        own = [job for job in jobs if self._dagman and job.schedd == self._dagman.schedd]
        return next(reversed(own or [job for job in jobs if job.node]), None)

    def snapshot(self) -> Snapshot:
        self.jobs = self.select()
        dag, dagman = self._dag, self._dagman
        case = JobsCase(self.model, self.scope, self.jobs, self.now())
        findings = self.diagnose(case)
        tally = tally_of(case, findings)
        schedd = dagman.schedd if dagman else ""
        rows: list[NodeRow] = []
        states: Counter[str] = Counter()
        if dag:
            jobs = {job.id: job for job in self.jobs}
            nodes = list(standings(dag, jobs))
            states.update(_state_of(node, dag, jobs) for node in dag.nodes)
            states.update({_in_words(state, dag): count for state, count in dag.unnamed.items()})
            findings, reasons = by_node(dag, nodes, tally.verdicts, findings, case)
            rows = sorted(_rows(dag, "", schedd, reasons, jobs), key=_worst_first)
            if dagman and not dagman.dossier:  # no ad says where it stands, but its own log does
                dagman = replace(dagman, state=_JOB_STATES.get(dag.state, "completed"))
        if self.terms:
            rows, findings = self._filtered(rows, findings, case)
        return DagSnapshot(
            **self.common_fields(),
            now=case.now,
            window=missing_lines.window(self, None),
            hosts=host_rows(self, [], case.now),
            jobs=[dagman, *self.jobs[1:]] if dagman else self.jobs,
            dagman=dagman,
            findings=findings,
            stories=[self._story(dagman)] if dagman and not self.follow else [],
            tally=tally,
            dag=dag,
            rows=rows,
            schedd=schedd,
            states=states,
            missing="The sources hold no log of this DAG." if self.ready and not (dag or dagman) else "",
        )

    def _filtered(
        self, rows: list[NodeRow], findings: list[Finding], case: Case
    ) -> tuple[list[NodeRow], list[Finding]]:
        from condortop.core.summary.filtering import Filter

        chosen = Filter(self.terms, findings, case.now)
        labels = {job.label for job in chosen.jobs(case.jobs)}
        rows = [row for row in rows if chosen.keeps_node(row.name, row.node.state, row.label in labels)]
        reasons = {row.why for row in rows}
        return rows, [finding for finding in findings if finding in reasons or not labels.isdisjoint(finding.jobs)]

    def _story(self, dagman: Job) -> Story:
        story = JobStory(self.model.clocks, False, self.scope)
        story.update(dagman, ())
        return story.builder.story([dagman], {}, dagman)


def _job_of(dag: Dag, jobs: list[Job]) -> Job | None:
    told = [job for job in jobs if any(span.origin is dag.run.origin for span in job.spans)]
    return next(reversed(told or jobs), None)


def _worst_first(row: NodeRow) -> tuple[int, bool]:
    return _WORST_FIRST.index(row.node.state), row.state != "held"


def _rows(
    dag: Dag, above: str, schedd: str, reasons: dict[DagNode, Finding], jobs: Mapping[str, Job]
) -> Iterator[NodeRow]:
    for node in dag.nodes:
        job_id = "".join(deciding_ids(node)[:1])
        why = reasons.get(node)
        is_news = why and (why.severity != INFO or why.gist)
        label = job_label(schedd, job_id) if job_id else ""
        yield NodeRow(above + node.name, node, label, why if is_news else None, _state_of(node, dag, jobs))
        if node.dag:
            yield from _rows(node.dag, f"{above}{node.name}/", schedd, reasons, jobs)
