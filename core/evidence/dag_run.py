"""One run of DAGMan, and where each of its nodes stands, as its log tells line by line."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

from condortop.parsers.record import Origin, Record

NodeState = Literal["done", "running", "failed", "waiting", "never-run"]
_MOST_ERRORS = 20


@dataclass(eq=False, slots=True)
class NodeRun:
    """A node runs its PRE script, then its jobs, then its POST script. The last of these decides whether it failed."""

    name: str
    state: NodeState = "waiting"
    jobs: list[str] = field(default_factory=list)
    """The ids of its jobs, of every try."""
    queued: dict[str, None] = field(default_factory=dict)
    """Those that have not left the queue."""
    retries: int = 0
    script: Record | None = None
    """Where the script began that is running now."""
    failed_script: Record | None = None
    unstarted_script: Record | None = None
    """Why its last script could not be started. DAGMan then reports an exit status that the script never gave."""
    failed_job: Record | None = None
    """Where the first job of this try failed or was removed."""
    failed_id: str = ""
    submit_errors: list[Record] = field(default_factory=list)
    listed_error: Record | None = None
    """What DAGMan says of it in the list of failed nodes."""
    commands: dict[str, str] = field(default_factory=dict)
    """Of its PRE and POST scripts, if that list gives them."""
    sub_dag: str = ""
    """The input file of the DAG that it runs."""
    last: Record | None = None

    def submitted(self, job: str) -> None:
        if job not in self.queued and job not in self.jobs[-1:]:
            self.jobs.append(job)
        self.queued[job] = None
        self.state, self.submit_errors = "running", []

    def mention(self, job: str) -> None:
        """An excerpt may tell of a job without its submission."""
        if job not in self.queued and job not in self.jobs:
            self.submitted(job)

    def job_ended(self, job: str, failure: Record | None) -> None:
        self.mention(job)
        self.queued.pop(job, None)
        if failure and not self.failed_job:
            self.failed_job, self.failed_id = failure, job
        if self.failed_job:
            self.state = "failed"
        elif not self.queued:
            self.state = "done"

    def script_ended(self, record: Record) -> None:
        self.script = None
        if record.is_a("node-script-failed"):
            self.state, self.failed_script = "failed", record
        elif record.get("which") == "POST":
            self.state, self.failed_script, self.failed_job = "done", None, None

    def retry(self, number: int) -> None:
        self.state, self.retries = "running", number
        self.failed_job = self.failed_script = None
        self.queued.clear()


@dataclass(eq=False)
class DagRun:
    origin: Origin
    first: Record
    last: Record
    job: str = ""
    """The id of its DAGMan job. The log of a sub-DAG on HTCondor 25 gives it only if the sub-DAG fails."""
    files: list[str] = field(default_factory=list)
    """Its input files, as they were given to it."""
    size: int | None = None
    done: int = 0
    """How many nodes are done by DAGMan's own count, which takes in those of earlier runs."""
    nodes: dict[str, NodeRun] = field(default_factory=dict)
    rescue_used: str = ""
    rescue_written: Record | None = None
    halted: Record | None = None
    removed: Record | None = None
    aborted: Record | None = None
    aborted_by: str = ""
    errors: list[Record] = field(default_factory=list)
    exit: Record | None = None

    def __post_init__(self) -> None:
        self._batch = ""
        self._next_sub_dag = ""
        self._current: NodeRun | None = None
        """The node of lines that do not name theirs."""
        self._listing = False

    def take(self, record: Record) -> NodeRun | None:
        """Read the next line of a known shape. Returns the node that it is about."""
        self.last = record
        if self._take_own(record):
            return None
        if name := record.get("node") or (record.get("name") if record.is_a("node-unsubmitted") else ""):
            self._current = self.nodes.get(name) or self.nodes.setdefault(name, NodeRun(name))
        if self._current:
            self._current.last = record
            self._take_of_node(record, self._current)
        return self._current

    def _take_own(self, record: Record) -> bool:
        match record.kind:
            case "banner":
                self.job = record.get("job")
            case "exit":
                self.job, self.exit = record.get("job") or self.job, record
            case "dag-batch":
                self._batch = record.get("job")
            case "dag-outermost":  # a sub-DAG has the batch id of the outermost DAG
                self.job = self.job or self._batch
            case "dag-cleanup":
                self.job = f"{record.get('cluster')}.0"
            case "dag-input":
                self.files = list(dict.fromkeys([*self.files, record.get("name")]))
            case "dag-size":
                self.size = record.number("count")
            case "dag-progress":
                self.done = record.number("count") or 0
            case "rescue-used":
                self.rescue_used = record.get("name")
            case "rescue-written":
                self.rescue_written = record
            case "dag-halted" | "dag-unhalted":
                self.halted = record if record.is_a("dag-halted") else None
            case "dag-removed":
                self.removed = record
            case "dag-aborted":
                self.aborted, self.aborted_by = record, self._current.name if self._current else ""
            case "dag-error":
                self.errors = [*self.errors[-_MOST_ERRORS:], record]
            case "node-list":
                self._listing = True
            case "node-sub-dag" if not record.get("node"):  # it comes just before the node is named
                self._next_sub_dag = record.get("name")
            case _:
                return False
        return True

    def _take_of_node(self, record: Record, node: NodeRun) -> None:
        match record.kind:
            case "node-submitting":
                node.state, node.submit_errors = "running", []
                node.sub_dag, self._next_sub_dag = self._next_sub_dag or node.sub_dag, ""
            case "node-sub-dag":
                node.sub_dag = record.get("name")
            case "node-assigned" | "submitted":
                node.submitted(record.get("job"))
            case "executing" | "evicted" | "released" | "node-event":
                node.mention(record.get("job"))
            case "terminated":
                failed = record.number("code") or record.get("signal")
                node.job_ended(record.get("job"), record if failed else None)
            case "aborted":
                node.job_ended(record.get("job"), record)
            case "node-script-started":
                node.state, node.script, node.unstarted_script = "running", record, None
            case "node-script-unstarted":
                node.unstarted_script = record
            case "node-script-done" | "node-script-failed":
                node.script_ended(record)
            case "node-skipped":
                node.state, node.script, node.failed_script = "done", None, None
            case "node-retry":
                node.retry(record.number("count") or 0)
            case "node-submit-error":
                node.submit_errors.append(record)
            case "node-unsubmitted":
                node.state, node.submit_errors = "failed", node.submit_errors or [record]
            case "node-listed" if self._listing:
                node.state = "failed"
            case "node-listed-error" if self._listing:
                node.listed_error = record
            case "node-listed-job" if not node.jobs:
                node.jobs.append(record.get("job"))
            case "node-listed-script":
                node.commands[record.get("which")] = record.get("command")
